"""Cuts a word-level function into steps, fusing as much into each as the registers allow.

Rotations cost nothing: they become offsets at which a later step reads.
"""

import itertools
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from ...ir.builder import Builder
from ...ir.nodes import U32, Function, Kind, Node, Op, Region, Statement, nodes, statements
from ...ir.taint import PUBLIC
from ...passes.words.represent import lane_rotation
from ...program.steps import (
    LANES,
    SUMS,
    Array,
    CarriedArray,
    Loop,
    PlanItem,
    SliceOp,
    Step,
    StepPlan,
    Term,
    fill,
    read,
)

_GATES = {Op.XOR: SliceOp.XOR, Op.AND: SliceOp.AND, Op.ADD: SliceOp.ADD, Op.SUB: SliceOp.SUB}
_SCALAR_OPS = (Op.ADD, Op.AND, Op.LOAD)  # all that cursors need; junk above a word does no harm
_MOST_READS, _MOST_SCALARS = 4, 2  # in one step, so that 14 registers hold them
View = tuple[int, int]  # a rotation of the word, and one of the lanes


def plan_steps(function: Function, groups: int = 1) -> StepPlan:
    """Plan a function whose results, and params other than pointers, lie in the work area."""
    pointers = [param for param in function.params if param.type.kind is Kind.ADDRESS]
    words = [param for param in function.params if param not in pointers]
    cutter = _Cutter(function, _sliced_values(function, words))
    inputs = _in_work_area(words)
    cutter.terms |= zip(words, map(read, inputs), strict=True)
    cutter.walk(function.body)
    cutter.label = ""
    # All are in the frame before any is copied out, as the output overwrites the input.
    ends = [cutter.in_frame(cutter.term(result), result.type.bits) for result in function.results]
    results = list(map(fill, _in_work_area(function.results), ends))
    return StepPlan(pointers, inputs, cutter.items, results, groups)


def _in_work_area(words: Sequence[Node]) -> list[Array]:
    starts = itertools.accumulate((word.type.bits for word in words), initial=0)
    return [Array(word.type.bits, at, word.taint) for word, at in zip(words, starts, strict=False)]


def _sliced_values(function: Function, words: Sequence[Node]) -> set[Node]:
    """Find all but the scalars: the public values that are the same for every block."""
    sources: dict[Node, Sequence[Node]] = {}
    sliced = set(words)
    for each in statements(function.body):
        if isinstance(each, Region):
            for param, result, *ends in zip(
                each.params, each.results, each.inits, each.nexts, strict=True
            ):
                sources[param], sources[result] = ends, [param]
        else:
            sources[each] = each.args
            if each.op not in _SCALAR_OPS:
                sliced.add(each)
    sliced.update(node for node in sources if node.taint != PUBLIC or node.type.size > U32.size)
    count = 0
    while count < len(sliced):
        count = len(sliced)
        sliced.update(node for node, args in sources.items() if not sliced.isdisjoint(args))
    return sliced


def _view(node: Node) -> tuple[Node, View]:
    """Find the word that `node` only reads in another order, and that order."""
    if node.op is Op.ROR:
        root, (bits, lanes) = _view(node.args[0])
        return root, (bits + node.amount, lanes)
    if node.type.lanes > 1 and (amount := lane_rotation(node)) is not None:
        root, (bits, lanes) = _view(node.args[0])
        return root, (bits, lanes + amount)
    return node, (0, 0)


def _count(term: Term, *gates: SliceOp) -> int:
    return sum(each.gate in gates for each in term.walk())


def _nonlinear(term: Term) -> int:
    return sum(each.is_nonlinear for each in term.walk())


def _scalar(word: Node) -> Term:
    return Term(SliceOp.SCALAR, word=word)


def _is_stored(term: Term) -> bool:
    return term.gate in (SliceOp.READ, SliceOp.ROTATE)


class _Cutter:
    def __init__(self, function: Function, sliced: set[Node]) -> None:
        self.sliced = sliced
        self.items: list[PlanItem] = []
        self.terms: dict[Node, Term] = {}
        self.label, self.constants = "", Builder()
        self.uses = Counter(_view(result)[0] for result in function.results)
        for each in statements(function.body):
            if isinstance(each, Region):
                self.uses.update(_view(node)[0] for node in (*each.inits, *each.nexts))
            elif _view(each)[0] is each:
                self.uses.update(_view(arg)[0] for arg in each.args)

    def walk(self, body: Sequence[Statement]) -> None:
        for each in body:
            if isinstance(each, Region):
                self.loop(each)
                continue
            self.label = each.origin.label
            if each not in self.sliced:
                self.items.append(each)
            elif each.op not in (Op.LOAD, Op.RUNS) and _view(each)[0] is each:
                term = self.compute(each)
                # A word that reads a RUNS is made at once, since that array is large.
                is_kept = self.uses[each] > 1 or any(arg.op is Op.RUNS for arg in each.args)
                self.terms[each] = self.materialize(term, each.type.bits) if is_kept else term

    def term(self, node: Node) -> Term:
        root, view = _view(node)
        bits = root.type.bits
        if root.op is Op.RUNS:  # a long word, in parts; made afresh, since an array is large
            array, count = Array(bits), bits // len(root.args)
            for at, part in enumerate(root.args):
                span = range(at * count, (at + 1) * count)
                self.items.append(Step(span, [(array, _scalar(part))], label=self.label))
            return self.viewed(read(array), view, bits)
        return self.viewed(self.terms.get(root) or _scalar(root), view, bits)

    def viewed(self, term: Term, view: View, bits: int) -> Term:
        offset, lanes = view[0] % bits, view[1] % LANES
        if offset and _count(term, *SUMS, SliceOp.SCALAR):
            term = self.materialize(term, bits)
        term = _shifted(term, offset)
        if term.gate is SliceOp.ROTATE:
            term, lanes = term.operands[0], (lanes + term.offset) % LANES
        return Term(SliceOp.ROTATE, (term,), offset=lanes) if lanes else term

    def constant(self, like: Node, value: int) -> Term:
        """Make a constant as wide as `like`, and the same in all its lanes."""
        type = like.type._replace(lanes=1)
        if type.bits <= U32.bits and like.type.lanes == 1:
            return _scalar(self.constants.const(type, value))
        whole = self.constants.const(like.type, like.type.splat(value & type.mask))
        return self.term(in_parts(self.constants, whole))

    def compute(self, node: Node) -> Term:
        bits = node.type.bits
        if node.op is Op.SHUFFLE:
            return self.shuffle(node)
        if node.op in (Op.SHL, Op.SHR):
            right, by, ones = node.op is Op.SHR, node.amount, (1 << bits) - 1
            rotated = self.viewed(self.term(node.args[0]), (by if right else -by, 0), bits)
            kept = self.constant(node, ones >> by if right else ones << by)
            return self.combine(SliceOp.AND, [rotated, kept], bits)
        operands = [self.term(arg) for arg in node.args]
        if node.op is not Op.OR:
            return self.combine(_GATES[node.op], operands, bits)

        def inverse(term: Term) -> Term:
            return self.combine(SliceOp.XOR, [term, self.constant(node, -1)], bits)

        return inverse(self.combine(SliceOp.AND, list(map(inverse, operands)), bits))

    def combine(self, gate: SliceOp, operands: list[Term], bits: int) -> Term:
        """Apply a gate, after giving operands steps of their own until the rest fits in one."""
        if gate is not SliceOp.SUB and operands[0].word and not operands[1].is_public:
            operands.reverse()  # a scalar goes second
        while True:
            term = Term(gate, tuple(operands))
            fits = _count(term, SliceOp.READ) <= _MOST_READS
            if fits and _count(term, SliceOp.SCALAR) <= _MOST_SCALARS and _nonlinear(term) <= 1:
                return term
            at = max(range(2), key=lambda at: (_nonlinear(operands[at]), len(operands[at].walk())))
            operands[at] = self.materialize(operands[at], bits)

    def shuffle(self, node: Node) -> Term:
        sources = []
        for arg in node.args:
            term = self.term(arg)
            sources.append(
                term if term.gate is SliceOp.READ else self.materialize(term, arg.type.bits)
            )
        array = Array(node.type.bits)
        for at, pick in enumerate(node.picks):
            term = _scalar(self.constants.const(U32, 0))
            if pick:
                term = _shifted(sources[pick[0]], 8 * (pick[1] - at))
            self.items.append(Step(range(8 * at, 8 * at + 8), [(array, term)], label=self.label))
        return read(array)

    def materialize(self, term: Term, bits: int) -> Term:
        """Put a term into an array, in the last step if it can share that one's work."""
        array = Array(bits)
        last = next((item for item in reversed(self.items) if not isinstance(item, Node)), None)
        if isinstance(last, Step) and (fused := _fused(last, term, bits)):
            last.outputs.append((array, fused))
            self.items.remove(last)  # it now needs the scalar work that followed it
            self.items.append(last)
        else:
            self.items.append(fill(array, term, self.label))
        return read(array)

    def in_frame(self, term: Term, bits: int) -> Term:
        return term if term.array and term.array.work_at is None else self.materialize(term, bits)

    def store_roots(self, values: Iterable[Node]) -> None:
        """Compute now the words of which `values` are views."""
        for root in dict.fromkeys(_view(node)[0] for node in values):
            if root in self.terms and not _is_stored(self.terms[root]):
                self.terms[root] = self.materialize(self.terms[root], root.type.bits)

    def loop(self, region: Region) -> None:
        sliced = [at for at, param in enumerate(region.params) if param in self.sliced]
        loop = Loop(region, [at for at in range(len(region.params)) if at not in sliced])
        views = dict.fromkeys(region.params, (0, 0))
        for _ in region.params:  # each param is held as its next value comes
            for at in sliced:
                root, (bits, lanes) = _view(region.nexts[at])
                earlier = views.get(root, (0, 0))
                views[region.params[at]] = bits + earlier[0], lanes + earlier[1]

        def settled(node: Node, param: Node) -> Array:
            bits, (offset, lanes) = param.type.bits, views[param]
            term = self.viewed(self.term(node), (-offset, -lanes), bits)
            array = (self.materialize if term.offset else self.in_frame)(term, bits).array
            assert array
            return array

        inits = [settled(region.inits[at], region.params[at]) for at in sliced]
        params = [replace(init) for init in inits]
        for at, array in zip(sliced, params, strict=True):
            held = self.viewed(read(array), views[region.params[at]], array.bits)
            self.terms[region.params[at]] = self.terms[region.results[at]] = held
        # What the loop reads from outside is computed once, before it.
        self.store_roots(
            [*(arg for node in nodes(region.body) for arg in node.args), *region.nexts]
        )
        outer, self.items = self.items, loop.body
        self.walk(region.body)
        self.store_roots(region.nexts[at] for at in sliced)
        nexts = [settled(region.nexts[at], region.params[at]) for at in sliced]
        loop.carried = list(map(CarriedArray, inits, params, nexts))
        self.items = outer
        self.items.append(loop)


def in_parts(builder: Builder, leaf: Node) -> Node:
    """Cut a long constant or key into 32-bit words, each of which gives a run of slices.

    If it has several lanes, each word has one byte of each.
    """
    size, lanes = leaf.type.bits // 8, leaf.type.lanes
    if lanes > 1:
        picks = [[(leaf, lane * size + at) for lane in range(lanes)] for at in range(size)]
    else:
        picks = [[(leaf, at + byte) for byte in range(U32.size)] for at in range(0, size, U32.size)]
    return builder.make(Op.RUNS, leaf.type, [builder.shuffle(U32, each) for each in picks])


def _shifted(term: Term, offset: int) -> Term:
    """Copy a term, to read so many slices further on."""
    if term.array:
        return read(term.array, term.offset + offset)
    return replace(term, operands=tuple(_shifted(each, offset) for each in term.operands))


def _fused(step: Step, term: Term, bits: int) -> Term | None:
    """Make `term` a further output of `step`, if it needs only the slices that are then at hand."""
    made, terms = dict(step.outputs), term.walk()
    near = [each for each in terms if each.array in made]
    fits = len(step.reads) + _count(term, SliceOp.READ) - len(near) <= _MOST_READS
    fits &= sum(each.gate is SliceOp.SCALAR for each in (*terms, *step.terms)) <= _MOST_SCALARS
    simple = not _nonlinear(term) and not any(each.offset for each in near)
    whole = step.span == range(bits) and all(array.bits == bits for array in made)
    if not (near and fits and simple and whole):
        return None

    def linked(each: Term) -> Term:
        if each.array and each.array in made:
            return made[each.array]
        return replace(each, operands=tuple(map(linked, each.operands)))

    return linked(term)

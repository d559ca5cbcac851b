"""Cuts a word-level function into steps, fusing as much into each as the registers allow.

Rotations cost nothing: they become offsets at which a later step reads.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from ...ir.builder import Builder
from ...ir.nodes import U32, Function, Mark, Node, Op, Region, Statement, statements
from ...passes.words.represent import lane_rotation
from .steps import LANES, Array, Carried, Gate, Item, Loop, Step, Term, read

_GATES = {Op.XOR: Gate.XOR, Op.AND: Gate.AND, Op.ADD: Gate.ADD, Op.SUB: Gate.SUB}
_MOST_READS, _MOST_SCALARS = 4, 2
View = tuple[int, int]  # a rotation of the word, and one of the lanes


def _view(node: Node) -> tuple[Node, View]:
    """What `node` is only another way of reading."""
    if node.op is Op.ROR:
        root, (bits, lanes) = _view(node.args[0])
        return root, (bits + node.attr, lanes)
    if node.type.lanes > 1 and (turn := lane_rotation(node)) is not None:
        root, (bits, lanes) = _view(node.args[0])
        return root, (bits, lanes + turn)
    return node, (0, 0)


def _count(term: Term, *gates: Gate) -> int:
    return sum(each.gate in gates for each in term.walk())


class Planner:
    """The first `addresses` params are pointers. The rest, and results, lie in the work area."""

    def __init__(self, function: Function, addresses: int, masked: bool) -> None:
        self.function, self.masked = function, masked
        self.items: list[Item] = []
        self.terms: dict[Node, Term] = {}
        self.public = set(function.params[:addresses])
        self.label, self.constants = "", Builder()
        self.uses = Counter(_view(result)[0] for result in function.results)
        for each in statements(function.body):
            if isinstance(each, Region):
                self.uses.update(_view(node)[0] for node in (*each.inits, *each.nexts))
            elif _view(each)[0] is each:
                self.uses.update(_view(arg)[0] for arg in each.args)

    def plan(self, secret_input: bool) -> list[Item]:
        at = 0
        for param in (each for each in self.function.params if each not in self.public):
            self.terms[param] = term = read(Array(param.type.bits, plain_at=at))
            at += param.type.bits
            if self.masked and secret_input:
                term.refreshed = True
                self.terms[param] = self.materialize(term, param.type.bits, Mark.MASKING)
        self.walk(self.function.body)
        self.label, at, ends = "", 0, []
        for result in self.function.results:  # first, as the output overwrites the input
            term, bits = self.term(result), result.type.bits
            if self.masked:  # while it is still in shares, all that nobody asked for becomes zero
                term = self.combine(Gate.AND, [term, Term(Gate.WANTED, offset=at // 8)], bits)
            is_safe = term.gate is Gate.READ and term.array and term.array.plain_at is None
            ends.append(term if is_safe else self.materialize(term, bits))
            at += bits
        at = 0
        for result, term in zip(self.function.results, ends, strict=True):
            output = Array(result.type.bits, plain_at=at), term
            self.items.append(
                Step(range(result.type.bits), [output], mark=Mark.REVEALED * self.masked)
            )
            at += result.type.bits
        return self.items

    def walk(self, body: Sequence[Statement]) -> None:
        for each in body:
            if isinstance(each, Region):
                self.loop(each)
                continue
            self.label = each.origin.label
            if each.op is Op.STORE:
                store = each, self.term(each.args[2])
                self.items.append(Step(range(8 * each.attr.size), store=store))
            elif self.is_public(each):
                self.public.add(each)
                self.items.append(each)
            elif each.op not in (Op.LOAD, Op.RUNS) and _view(each)[0] is each:
                term = self.compute(each)
                # An array of key bits is not kept waiting.
                shared = self.uses[each] > 1 or any(arg.op is Op.RUNS for arg in each.args)
                self.terms[each] = self.materialize(term, each.type.bits) if shared else term

    def is_public(self, node: Node) -> bool:
        if node in self.public or node.op in (Op.CONST, Op.TABLE):
            return True
        if node.op is Op.LOAD:
            return node.attr.table is not None
        is_cursor = node.op in (Op.ADD, Op.AND) and node.type.size <= U32.size
        return is_cursor and all(
            arg in self.public or (not arg.args and self.is_public(arg)) for arg in node.args
        )

    def scalar(self, word: Node) -> Term:
        return Term(Gate.SCALAR, word=word, is_key=not self.is_public(word))

    def term(self, node: Node) -> Term:
        root, view = _view(node)
        bits = root.type.bits
        if root.op is Op.RUNS:  # a long word, in parts; made afresh, since an array is large
            array, count = Array(bits), bits // len(root.args)
            for at, part in enumerate(root.args):
                span = range(at * count, (at + 1) * count)
                self.items.append(Step(span, [(array, self.scalar(part))], label=self.label))
            return self.viewed(read(array), view, bits)
        return self.viewed(self.terms.get(root) or self.scalar(root), view, bits)

    def viewed(self, term: Term, view: View, bits: int) -> Term:
        offset, turn = view[0] % bits, view[1] % LANES
        if offset and _count(term, Gate.ADD, Gate.SUB, Gate.SCALAR):
            term = self.materialize(term, bits)
        term = _copy(term, offset)
        if term.gate is Gate.TURN:
            term, turn = term.operands[0], (turn + term.offset) % LANES
        return Term(Gate.TURN, (term,), offset=turn) if turn else term

    def constant(self, like: Node, value: int) -> Term:
        """Of the same width as `like`, and the same in all its lanes."""
        type = like.type._replace(lanes=1)
        if type.bits <= U32.bits and like.type.lanes == 1:
            return self.scalar(self.constants.const(type, value))
        whole = self.constants.const(like.type, like.type.splat(value & type.mask))
        return self.term(in_parts(self.constants, whole))

    def compute(self, node: Node) -> Term:
        bits = node.type.bits
        if node.op is Op.SHUFFLE:
            return self.shuffle(node)
        if node.op in (Op.SHL, Op.SHR):
            right, ones = node.op is Op.SHR, (1 << bits) - 1
            turned = self.viewed(
                self.term(node.args[0]), (node.attr if right else -node.attr, 0), bits
            )
            kept = self.constant(node, ones >> node.attr if right else ones << node.attr)
            return self.combine(Gate.AND, [turned, kept], bits)
        operands = [self.term(arg) for arg in node.args]
        if node.op is not Op.OR:
            return self.combine(_GATES[node.op], operands, bits)
        inverted = [
            self.combine(Gate.XOR, [each, self.constant(node, -1)], bits) for each in operands
        ]
        return self.combine(
            Gate.XOR, [self.combine(Gate.AND, inverted, bits), self.constant(node, -1)], bits
        )

    def combine(self, gate: Gate, operands: list[Term], bits: int) -> Term:
        if gate is not Gate.SUB and operands[1].is_masked > operands[0].is_masked:
            operands.reverse()
        while True:
            term = Term(gate, tuple(operands))
            reads, scalars = _count(term, Gate.READ), _count(term, Gate.SCALAR)
            if (
                reads <= _MOST_READS
                and scalars <= _MOST_SCALARS
                and sum(t.is_gadget for t in term.walk()) <= 1
            ):
                return term
            at = max(
                range(2),
                key=lambda at: (
                    any(t.is_gadget for t in operands[at].walk()),
                    len(operands[at].walk()),
                ),
            )
            operands[at] = self.materialize(operands[at], bits)

    def shuffle(self, node: Node) -> Term:
        sources = []
        for arg in node.args:
            term = self.term(arg)
            sources.append(
                term if term.gate is Gate.READ else self.materialize(term, arg.type.bits)
            )
        array = Array(node.type.bits, masked=any(source.is_masked for source in sources))
        for at, pick in enumerate(node.attr):
            term = self.scalar(self.constants.const(U32, 0))
            if pick:
                term = _copy(sources[pick[0]], 8 * (pick[1] - at))
            self.items.append(Step(range(8 * at, 8 * at + 8), [(array, term)], label=self.label))
        return read(array)

    def materialize(self, term: Term, bits: int, mark: str = "") -> Term:
        array = Array(bits, masked=term.is_masked)
        last = next((item for item in reversed(self.items) if not isinstance(item, Node)), None)
        if isinstance(last, Step) and not mark and (fused := _fused(last, term, bits)):
            last.outputs.append((array, fused))
            self.items.remove(last)  # it now needs the scalar work that followed it
            self.items.append(last)
        else:
            self.items.append(Step(range(bits), [(array, term)], label=self.label, mark=mark))
        return read(array)

    def loop(self, region: Region) -> None:
        public = [at for at, param in enumerate(region.params) if self.is_cursor(region, at)]
        loop, outer = Loop(region, public), self.items
        sliced = [at for at in range(len(region.params)) if at not in public]
        views = dict.fromkeys(region.params, (0, 0))
        for _ in region.params:  # each param is held as its next value comes
            for at in sliced:
                root, (bits, lanes) = _view(region.nexts[at])
                views[region.params[at]] = (
                    bits + views.get(root, (0, 0))[0],
                    lanes + views.get(root, (0, 0))[1],
                )

        def settled(node: Node, param: Node, must_mask: bool) -> Array:
            bits, (offset, turn) = param.type.bits, views[param]
            term = self.viewed(self.term(node), (-offset, -turn), bits)
            term.refreshed |= must_mask and not term.is_masked
            is_bare = term.gate is Gate.READ and not term.offset and not term.refreshed
            if not (is_bare and term.array and term.array.plain_at is None):
                term = self.materialize(term, bits)
            assert term.array
            return term.array

        has_gadgets = any(
            isinstance(n, Node) and n.op in (Op.ADD, Op.SUB, Op.AND, Op.OR) for n in region.body
        )
        inits = [
            settled(region.inits[at], region.params[at], self.masked and has_gadgets)
            for at in sliced
        ]
        params = [replace(init) for init in inits]
        self.public.update(nodes[at] for at in public for nodes in (region.params, region.results))
        for at, array in zip(sliced, params, strict=True):
            held = self.viewed(read(array), views[region.params[at]], array.bits)
            self.terms[region.params[at]] = self.terms[region.results[at]] = held
        self.pin_outer_terms(region)
        self.items = loop.body
        self.walk(region.body)
        for at in sliced:  # each is made as the word itself, and only then viewed
            root = _view(region.nexts[at])[0]
            if root in self.terms and self.terms[root].gate not in (Gate.READ, Gate.TURN):
                self.terms[root] = self.materialize(self.terms[root], root.type.bits)
        nexts = [settled(region.nexts[at], region.params[at], False) for at in sliced]
        loop.carried = list(map(Carried, inits, params, nexts))
        self.items = outer
        self.items.append(loop)

    def pin_outer_terms(self, region: Region) -> None:
        """What a loop reads from outside is computed once, before it."""
        read_inside = [arg for node in region.body if isinstance(node, Node) for arg in node.args]
        for root in dict.fromkeys(_view(node)[0] for node in read_inside + region.nexts):
            if root in self.terms and self.terms[root].gate not in (Gate.READ, Gate.TURN):
                self.terms[root] = self.materialize(self.terms[root], root.type.bits)

    def is_cursor(self, region: Region, at: int) -> bool:
        following = region.nexts[at]
        counts = following.op is Op.ADD and following.args[0] is region.params[at]
        is_short = following.type.size <= U32.size
        return (
            counts
            and is_short
            and following.args[1].op is Op.CONST
            and self.is_public(region.inits[at])
        )


def in_parts(builder: Builder, leaf: Node) -> Node:
    """A long constant or key as 32-bit words, each for a run of slices: one byte of each lane, if
    it has several lanes.
    """
    size, lanes = leaf.type.bits // 8, leaf.type.lanes
    if lanes > 1:
        picks = [[(leaf, lane * size + at) for lane in range(lanes)] for at in range(size)]
    else:
        picks = [[(leaf, at + byte) for byte in range(U32.size)] for at in range(0, size, U32.size)]
    return builder.make(Op.RUNS, leaf.type, [builder.shuffle(U32, each) for each in picks])


def _copy(term: Term, offset: int) -> Term:
    """Read so many slices further on. Each use has its own terms, so each can be refreshed."""
    if term.array:
        return replace(term, offset=(term.offset + offset) % term.array.bits)
    return replace(term, operands=tuple(_copy(each, offset) for each in term.operands))


def _fused(step: Step, term: Term, bits: int) -> Term | None:
    """`term` as a further output of `step`, if it needs only the slices that are then at hand."""
    made, terms = dict(step.outputs), term.walk()
    near = [each for each in terms if each.array in made]
    fits = len(step.reads) + _count(term, Gate.READ) - len(near) <= _MOST_READS
    fits &= sum(each.gate is Gate.SCALAR for each in (*terms, *step.terms)) <= _MOST_SCALARS
    simple = not any(each.is_gadget for each in terms) and not any(
        t.offset or t.refreshed for t in near
    )
    whole = step.span == range(bits) and all(array.bits == bits for array in made)
    if not (near and fits and simple and whole) or step.mark:
        return None

    def linked(each: Term) -> Term:
        if each.array and each.array in made:
            return made[each.array]
        return replace(each, operands=tuple(map(linked, each.operands)))

    return linked(term)

"""Fits a mode's traced functions to one module: its lengths, its inner forms, and closed loops."""

from collections.abc import Mapping, Sequence
from functools import cached_property, reduce
from operator import and_, or_

from ...constructions.arithmetic import is_multiple
from ...constructions.expressions import (
    BITWISE_OPERATIONS,
    Expr,
    LoopParts,
    ModeGraph,
    Operation,
    Walk,
    pieces_in,
    reachable,
)
from ...constructions.fields import FiniteField, PrimeField
from ...program.forms import FieldForm
from .bodies import LoopBody
from .folding import ExprMaker
from .pairing import independent_calls, paired
from .toolbox import Toolbox

LengthBounds = Mapping[str, tuple[int, int]]


class Specializer:
    """Remakes graphs through one `maker`, so that they share what they have in common."""

    def __init__(self, tools: Toolbox) -> None:
        self.tools, self.construction, self.maker = tools, tools.construction, ExprMaker()
        self._field_forms: dict[FiniteField, FieldForm] = {}
        self._images: dict[Expr, Expr] = {}
        self._results: dict[Expr, Sequence[Expr]] = {}  # of each old loop

    def graph(self, old: ModeGraph, bounds: LengthBounds) -> ModeGraph:
        self._images = {}
        for expr in reachable(old.roots):
            image = self._translate(expr, bounds)
            self._images[expr] = self._by_inner_form(image) if expr in self._absorbing else image
        return ModeGraph([self._images[write] for write in old.writes], self._images[old.result])

    def _translate(self, old: Expr, bounds: LengthBounds) -> Expr:
        maker, args = self.maker, [self._images[arg] for arg in old.args]
        is_known = all(arg.is_constant for arg in args)
        match old.op:
            case Operation.LENGTH:
                least, most = bounds[old.attr]
                length = Expr(old.op, (), old.attr, bounds=(least, most))
                return maker.known(least) if least == most else maker.shared(length)
            case Operation.CIPHER if self.construction.permutations:
                return self._permuted(old, args[0])
            case Operation.FIELD_SUM if not is_known:
                return self._horner(old.attr, args, maker.constant(b"\x01"))
            case Operation.FIELD_PRODUCT if not is_known:
                return self._product(old)
            case Operation.LOOP:
                return self._loop(old, LoopParts.of(Expr(old.op, args)))
            case Operation.READ if self.tools.engine.form and self.tools.habits.in_registers:
                return self._known_if_empty(maker.like(old, args))
            case Operation.RESULT:
                return self._results[old.args[0]][int(old.attr)]
        return maker.like(old, args)

    def _permuted(self, old: Expr, state: Expr) -> Expr:
        maker, form = self.maker, self.tools.engine.form
        if state.is_constant:
            return maker.constant(self.construction.primitive_on(b"", state.value, old.attr))
        if not form:
            return maker.like(old, [state])
        return maker.leave(maker.like(old, [maker.enter(state, form)]), form, old.size)

    def _known_if_empty(self, string: Expr) -> Expr:
        """Let a last block that is all padding be a constant, which needs no conversion."""
        maker = self.maker
        if string.op is Operation.JOIN:
            return maker.join(list(map(self._known_if_empty, string.args)))
        if string.op is not Operation.READ:
            return string
        first, *padding = pieces_in(string.args[0])
        count = first.args[1]
        if count.least or not padding or not all(a.is_constant for p in padding for a in p.args):
            return string
        alone = b"".join(each.args[0].value[: each.args[1].value] for each in padding)
        constant = maker.constant(alone.ljust(string.size, b"\0")[: string.size])
        return maker.make(Operation.CHOOSE, [count, string, constant])

    @cached_property
    def _absorbing(self) -> set[Expr]:
        """The bitwise operations that lead from a state to the next permutation.

        They are done in the inner form in any case. Output that is cut from one then converts that
        result, and not each term of it.
        """

        def terms(expr: Expr) -> Sequence[Expr]:
            return expr.args if expr.op in BITWISE_OPERATIONS else ()

        def is_state(expr: Expr) -> bool:
            is_carried = expr.op is Operation.VARIABLE and expr.attr is not None
            return is_carried or expr.op in (Operation.CIPHER, Operation.RESULT)

        permuted = (each.args[0] for each in self._traced if each.op is Operation.CIPHER)
        mixes = filter(terms, reachable(permuted, terms))
        return {each for each in mixes if any(map(is_state, reachable([each], terms)))}

    def _by_inner_form(self, plain: Expr) -> Expr:
        form = self.tools.engine.form
        if not form or plain.is_constant:
            return plain
        return self.maker.leave(self.maker.enter(plain, form), form, plain.size)

    def _product(self, old: Expr) -> Expr:
        factor, multiplier = _factors(old)
        is_sum = factor.op is (
            Operation.FIELD_SUM if isinstance(old.attr, PrimeField) else Operation.XOR
        )
        is_sum = is_sum and factor.attr in (None, old.attr)
        terms = [self._images[each] for each in (factor.args if is_sum else [factor])]
        return self._horner(old.attr, terms, self._images[multiplier])

    def _horner(self, field: FiniteField, terms: Sequence[Expr], multiplier: Expr) -> Expr:
        """The product of one term, or of the sum of two. One of them may be in the inner form."""
        maker, form = self.maker, self._field_form(field)

        def is_plain(term: Expr) -> bool:
            is_carried = term.op is Operation.VARIABLE and term.attr is not None
            return not is_carried and maker.form_of(term) is not form

        padded = (maker.extended(each, field.size) for each in (*terms, maker.constant(b"")))
        element, addend, *_ = sorted(padded, key=is_plain)
        multiplier = maker.extended(multiplier, field.size)
        prepared = maker.make(Operation.PREPARE, [multiplier], form, form.prepared_size)
        operands = maker.enter(element, form), addend, prepared
        return maker.leave(
            maker.make(Operation.HORNER, operands, form, operands[0].size), form, field.size
        )

    def _field_form(self, field: FiniteField) -> FieldForm:
        if field not in self._field_forms:
            products = (
                e for e in self._traced if e.op is Operation.FIELD_PRODUCT and e.attr == field
            )
            ones = reduce(or_, (self._ones[_factors(each)[1]] for each in products), 0)
            ones |= isinstance(field, PrimeField)  # a sum alone is a product with one
            self._field_forms[field] = self.tools.field_form(
                field, ones.to_bytes(field.size, "little")
            )
        return self._field_forms[field]

    @cached_property
    def _traced(self) -> list[Expr]:
        return list(
            reachable(r for graph in self.construction.graphs.values() for r in graph.roots)
        )

    @cached_property
    def _ones(self) -> dict[Expr, int]:
        """The bits that each string can have set, as a little-endian number."""
        ones: dict[Expr, int] = {}
        for expr in self._traced:
            every, masks = (1 << 8 * expr.size) - 1, [ones[arg] for arg in expr.args]
            match expr.op:
                case Operation.CONSTANT:
                    every = int.from_bytes(expr.value, "little")
                case Operation.AND | Operation.OR | Operation.XOR:
                    every = reduce(and_ if expr.op is Operation.AND else or_, masks)
                case Operation.CUT:
                    every &= masks[0] >> 8 * expr.attr
                case Operation.JOIN:
                    every = masks[0] | masks[1] << 8 * expr.args[0].size
            ones[expr] = every
        return ones

    def _loop(self, old: Expr, parts: LoopParts) -> Expr:
        """Carry each value in its best form, and pass in all that the trips do not change."""
        maker, forms = self.maker, [self.maker.form_of(each) for each in parts.nexts]
        inits = [maker.enter(e, f) if f else e for e, f in zip(parts.inits, forms, strict=True)]
        variables = [maker.variable(at, init.size) for at, init in enumerate(inits)]

        def plain(values: Sequence[Expr]) -> list[Expr]:
            ends = zip(values, forms, parts.inits, strict=True)
            return [maker.leave(value, f, like.size) if f else value for value, f, like in ends]

        olds = [maker.variable(at, init.size) for at, init in enumerate(parts.inits)]
        images = dict(zip(olds, plain(variables), strict=True))
        roots = maker.substitute([*parts.nexts, *parts.writes], images)
        nexts = [maker.enter(e, f) if f else e for e, f in zip(roots, forms, strict=False)]
        block = maker.variable(None, old.attr.block)
        body, arguments = self._closed(block, variables, nexts, roots[len(nexts) :])
        for chain in [parts.chain] if body.writes else self._runs(parts.chain, old.attr):
            repeat = maker.repeat(chain, parts.position, inits, arguments, (old.attr, body))
            inits = maker.results(repeat)
        self._results[old] = plain(inits) if parts.chain.args[0].most else parts.inits
        return repeat

    def _runs(self, chain: Expr, walk: Walk) -> list[Expr]:
        """Each piece of the chain by itself, if no block can lie in two of them."""
        pieces = pieces_in(chain)
        are_whole = [is_multiple(piece.args[1], walk.block) for piece in pieces]
        is_aligned = all(are_whole[:-1]) or (not walk.pads and are_whole.count(False) == 1)
        if len(pieces) < 2 or not is_aligned:
            return [chain]
        return [self.maker.span(*piece.args) for piece in pieces]

    def _closed(
        self, block: Expr, variables: Sequence[Expr], nexts: Sequence[Expr], writes: Sequence[Expr]
    ) -> tuple[LoopBody, list[Expr]]:
        """The body, with an ARGUMENT for each value from outside; and those values."""
        inner, outer = {each: each for each in (block, *variables)}, dict[Expr, Expr]()

        def image(expr: Expr) -> Expr:
            if expr in inner or expr.is_constant:
                return inner.get(expr, expr)
            argument = Expr(Operation.ARGUMENT, (), len(outer), expr.size, expr.bounds)
            return outer.setdefault(expr, self.maker.shared(argument))

        for expr in reachable([*nexts, *writes]):
            if any(arg in inner for arg in expr.args):
                closed = Expr(expr.op, list(map(image, expr.args)), expr.attr, expr.size)
                inner[expr] = self.maker.shared(closed)
        roots: Sequence[Expr] = [image(each) for each in (*nexts, *writes)]
        if independent_calls(roots) and self.tools.engine.pair_kernel():
            roots = paired(self.maker, roots)
        ends = tuple(roots[: len(nexts)]), tuple(roots[len(nexts) :])
        return LoopBody(block, tuple(variables), tuple(outer.values()), *ends), list(outer)


def _factors(product: Expr) -> tuple[Expr, Expr]:
    """The factor that changes, and the multiplier: the second, unless only the first is fixed."""

    def changes(factor: Expr) -> bool:
        operands = reachable([factor], lambda e: () if e.op is Operation.RESULT else e.args)
        return any(each.op is Operation.VARIABLE for each in operands)

    a, b = product.args
    return (b, a) if changes(b) and not changes(a) else (a, b)

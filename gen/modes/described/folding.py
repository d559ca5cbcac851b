"""Makes a mode's expressions, simplifying each, and sharing those that are equal.

It also keeps values in their inner forms: ENTER moves towards the inputs until a LEAVE cancels it.
"""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from itertools import accumulate
from typing import NoReturn

from ...constructions.arithmetic import number_expr
from ...constructions.expressions import (
    BITWISE_OPERATIONS,
    Expr,
    Operation,
    Walk,
    fixed,
    known,
    pieces_in,
    reachable,
)
from ...constructions.meanings import string_value
from ...program.forms import InnerForm
from .bodies import LoopBody

_COMPUTED_EARLY = BITWISE_OPERATIONS | {
    *(Operation.JOIN, Operation.CUT, Operation.SUM, Operation.DIGITS, Operation.WORDS),
    *(Operation.FIELD_SUM, Operation.FIELD_PRODUCT, Operation.FIELD_DOUBLE),
}
_KEEP_A_FORM = BITWISE_OPERATIONS | {Operation.JOIN, Operation.CUT}
_HARMLESS = _KEEP_A_FORM | {Operation.CONSTANT, Operation.DIGITS, Operation.CHOOSE}
_READ_STEP = 8  # bytes; a READ ends at a multiple of this, so that whole words follow it


class ExprMaker:
    def __init__(self) -> None:
        self._made: dict[Hashable, Expr] = {}
        self._forms: dict[Expr, InnerForm] = {}  # of the values with some words in an inner form

    def shared(self, expr: Expr) -> Expr:
        """The first expression that was made like this one."""
        found = self._made.setdefault((expr.op, expr.args, expr.attr, expr.size, expr.bounds), expr)
        if expr.op is Operation.LEAVE and expr.attr.word_bytes:
            self._forms[found] = expr.attr
        for arg in expr.args if expr.op in _KEEP_A_FORM else ():
            if arg in self._forms:
                self._forms[found] = self._forms[arg]
        return found

    def constant(self, value: bytes) -> Expr:
        return self.shared(fixed(value))

    def number(self, op: Operation, *args: Expr, attr: Hashable = None) -> Expr:
        return self.shared(number_expr(op, args, attr))

    def like(self, old: Expr, args: Sequence[Expr]) -> Expr:
        """The same operation on other operands."""
        if old.bounds and args:
            return self.number(old.op, *args, attr=old.attr)
        return self.make(old.op, args, old.attr, old.size) if args else self.shared(old)

    def substitute(self, roots: Iterable[Expr], images: Mapping[Expr, Expr]) -> list[Expr]:
        roots, made = list(roots), dict(images)
        for expr in reachable(roots, lambda expr: () if expr in images else expr.args):
            if expr not in images:
                made[expr] = self.like(expr, [made[arg] for arg in expr.args])
        return [made[root] for root in roots]

    def make(
        self, op: Operation, args: Sequence[Expr], attr: Hashable = None, size: int = 0
    ) -> Expr:
        expr = Expr(op, args, attr, size)
        if op in _COMPUTED_EARLY and all(arg.is_constant for arg in args):
            return self.constant(string_value(expr, [arg.value for arg in args], _no_cipher))
        match op:
            case Operation.JOIN:
                return self.join(args)
            case Operation.CUT:
                return self.cut(args[0], expr.attr, size)
            case Operation.ENTER:
                return self.enter(args[0], expr.attr)
            case Operation.CHOOSE:
                return self._choose(*args)
            case Operation.READ:
                return self._read(expr)
            case Operation.CHAIN:
                expr.args = args[0], *(piece for piece in args[1:] if piece.args[1].most)
            case Operation.PIECE if _is_of_numbers(args[0]):
                expr.args = self._first_bytes(*args), args[1]
            case Operation.PIECE if form := self._forms.get(args[0]):
                used = args[1].most + -args[1].most % form.word_bytes
                expr.args = self.cut(args[0], 0, min(used, args[0].size)), args[1]
            case Operation.SKIP if not args[1].most:
                return args[0]
            case Operation.XOR | Operation.OR if any(map(_is_zero, args)):
                return args[_is_zero(args[0])]
        return self.shared(expr)

    def variable(self, number: int | None, size: int) -> Expr:
        return self.shared(Expr(Operation.VARIABLE, (), number, size))

    def span(self, place: Expr, count: Expr) -> Expr:
        """A chain of one piece."""
        return self.make(Operation.CHAIN, [count, self.make(Operation.PIECE, [place, count])])

    def repeat(
        self,
        chain: Expr,
        position: Expr,
        inits: Sequence[Expr],
        arguments: Sequence[Expr],
        attr: tuple[Walk, LoopBody],
    ) -> Expr:
        lists = [self.shared(Expr(Operation.LIST, each)) for each in (inits, arguments)]
        size = sum(each.size for each in inits)
        return self.shared(Expr(Operation.REPEAT, (chain, position, *lists), attr, size))

    def results(self, repeat: Expr) -> list[Expr]:
        inits = enumerate(repeat.args[2].args)
        return [self.make(Operation.RESULT, [repeat], at, init.size) for at, init in inits]

    def join(self, parts: Sequence[Expr]) -> Expr:
        merged: list[Expr] = []
        for part in (p for each in parts for p in _parts_of(each) if p.size):
            if merged and merged[-1].is_constant and part.is_constant:
                part = self.constant(merged.pop().value + part.value)
            elif merged and _follows(merged[-1], part):
                first = merged.pop()
                part = self.cut(part.args[0], first.attr, first.size + part.size)
            merged.append(part)
        if len(merged) < 2:
            return merged[0] if merged else self.constant(b"")
        return self.shared(Expr(Operation.JOIN, merged, None, sum(each.size for each in merged)))

    def cut(self, whole: Expr, start: int, size: int) -> Expr:
        if size == whole.size:
            return whole
        if whole.is_constant or not size:
            return self.constant(whole.value[start : start + size] if size else b"")
        if whole.op is Operation.CUT:
            return self.cut(whole.args[0], whole.attr + start, size)
        if whole.op is Operation.JOIN:
            offsets = accumulate((part.size for part in whole.args), initial=0)
            return self.join(
                [
                    self._overlap(part, start - at, size)
                    for part, at in zip(whole.args, offsets, strict=False)
                ]
            )
        if form := self._forms.get(whole):  # so that only the words in use are converted
            if whole.op in BITWISE_OPERATIONS:
                return self.make(
                    whole.op, [self.cut(a, start, size) for a in whole.args], None, size
                )
            first, end = (
                start - start % form.word_bytes,
                start + size + -(start + size) % form.word_bytes,
            )
            whole = self.leave(self.cut(whole.args[0], first, end - first), form, end - first)
            start -= first
        return (
            whole if size == whole.size else self.shared(Expr(Operation.CUT, [whole], start, size))
        )

    def extended(self, string: Expr, size: int) -> Expr:
        return self.join([string, self.constant(bytes(size - string.size))])

    def leave(self, inner: Expr, form: InnerForm, size: int) -> Expr:
        return self.shared(Expr(Operation.LEAVE, [inner], form, size))

    def enter(self, plain: Expr, form: InnerForm) -> Expr:
        if plain.op is Operation.LEAVE and plain.attr is form:
            return plain.args[0]
        if plain.is_constant:
            return self.constant(form.of_constant(plain.value))
        word, size = form.word_bytes, form.inner_size(plain.size)
        if word and plain.op is Operation.CHOOSE and plain.args[2].is_constant:
            return self._choose(plain.args[0], *(self.enter(side, form) for side in plain.args[1:]))
        if word and not any(arg.size % word for arg in plain.args):
            is_mixed = plain.op in BITWISE_OPERATIONS and self._forms.get(plain) is form
            if is_mixed or plain.op is Operation.JOIN:
                return self.make(plain.op, [self.enter(a, form) for a in plain.args], None, size)
        return self.shared(Expr(Operation.ENTER, [plain], form, size))

    def form_of(self, expr: Expr) -> InnerForm | None:
        """The inner form in which the value is best kept, if any."""
        form = expr.attr if expr.op is Operation.LEAVE else self._forms.get(expr)
        return form if form and not (form.word_bytes and expr.size % form.word_bytes) else None

    def _overlap(self, part: Expr, start: int, size: int) -> Expr:
        first, end = max(start, 0), min(start + size, part.size)
        return self.cut(part, first, end - first) if first < end else self.constant(b"")

    def _choose(self, test: Expr, chosen: Expr, other: Expr) -> Expr:
        if test.is_constant or chosen is other:
            return chosen if test.value else other
        form = self.form_of(chosen) or self.form_of(other)
        if form and form.word_bytes:
            sides = self.enter(chosen, form), self.enter(other, form)
            return self.leave(self._choose(test, *sides), form, chosen.size)
        return self.shared(Expr(Operation.CHOOSE, (test, chosen, other), None, chosen.size))

    def _first_bytes(self, string: Expr, count: Expr) -> Expr:
        """A simpler string that begins with the same `count` bytes."""
        if _are_chosen_together(string, count) and not count.args[2].most:
            return self._first_bytes(string.args[1], count.args[1])
        return self._shortened(string, min(count.most, string.size))

    def _shortened(self, string: Expr, size: int) -> Expr:
        if string.op is not Operation.CHOOSE:
            return self.cut(string, 0, size)
        test, *sides = string.args
        return self._choose(test, *(self._shortened(side, size) for side in sides))

    def _read(self, read: Expr) -> Expr:
        """Leave to a READ only what is not known now: no fixed start, and no zeros at its end."""
        (chain,), size = read.args, read.size
        length, pieces = chain.args[0], pieces_in(chain)
        if not pieces or not size:
            return self.constant(bytes(size))
        place, count = pieces[0].args
        if len(pieces) == 1 and _are_chosen_together(place, count):
            chains = map(self.span, place.args[1:], count.args[1:])
            sides = [self.make(Operation.READ, [each], read.attr, size) for each in chains]
            return self._choose(count.args[0], *sides)
        if count.is_constant and (place.size or len(pieces) > 1):
            taken = min(count.value, size)
            first = self.shared(Expr(Operation.CHAIN, (count, pieces[0])))
            head = self.cut(place, 0, taken) if place.size else self._plain_read(read, first, taken)
            left = self.number(Operation.MINUS, length, count)
            rest = self.shared(Expr(Operation.CHAIN, (left, *pieces[1:])))
            return self.join([head, self.make(Operation.READ, [rest], read.attr, size - taken)])
        used = length.most if length.is_constant else length.most + -length.most % _READ_STEP
        return self.extended(self._plain_read(read, chain, min(used, size)), size)

    def _plain_read(self, like: Expr, chain: Expr, size: int) -> Expr:
        return self.shared(Expr(Operation.READ, [chain], like.attr, size))

    def known(self, value: int) -> Expr:
        return self.shared(known(value))


def _no_cipher(*_: object) -> NoReturn:
    raise AssertionError("the primitive is not among the operations that are computed early")


def _is_zero(expr: Expr) -> bool:
    return expr.is_constant and not any(expr.value)


def _is_of_numbers(string: Expr) -> bool:
    """Whether only public numbers make it, so that making it in vain does no harm."""
    parts = reachable([string], lambda expr: () if expr.bounds else expr.args)
    return all(each.bounds or each.op in _HARMLESS for each in parts)


def _are_chosen_together(string: Expr, count: Expr) -> bool:
    return string.op is count.op is Operation.CHOOSE and string.args[0] is count.args[0]


def _parts_of(expr: Expr) -> Sequence[Expr]:
    return expr.args if expr.op is Operation.JOIN else [expr]


def _follows(first: Expr, second: Expr) -> bool:
    """Whether they are neighbouring cuts of one string."""
    are_cuts = first.op is second.op is Operation.CUT and first.args == second.args
    return are_cuts and first.attr + first.size == second.attr

"""Local routines that copy, clear, combine and compare any number of bytes, zero included."""

from collections.abc import Callable, Sequence

from ..abi.signatures import local
from ..ir.nodes import BYTE, U32, Node, Op, Relation, Type
from .program import Operand, Program, Var
from .routines import LocalRoutines

_COPY = local("copy_bytes", "Copies count bytes.", "out", "in", "#count")
_ZERO = local("zero_bytes", "Zeroes count bytes.", "out", "#count")
_COMPARE = local(
    "compare_bytes",
    "Returns 0 if count bytes are equal. Their values do not affect its time.",
    *("a", "b", "#count"),
    result="size_t",
)
_INCREMENT = local("increment", "Adds one to a big-endian number, in a fixed time.", "a", "#count")
_BYTE_SUM = Type(16)


class ByteRoutines:
    """Calls the routines from one function. If it `moves_words`, they take four bytes a trip."""

    def __init__(self, program: Program, routines: LocalRoutines, moves_words: bool) -> None:
        self.program, self.routines = program, routines
        self.types = (U32, BYTE) if moves_words else (BYTE,)

    def copy(self, out: Operand, source: Operand, count: Operand) -> None:
        def body(routine: Program) -> None:
            self._fill(routine, lambda type, source: routine.load(type, source, 0))

        self.routines.call(self.program, _COPY, body, out, source, count)

    def zero(self, out: Operand, count: Operand) -> None:
        def body(routine: Program) -> None:
            self._fill(routine, lambda type: routine.node(0, type))

        self.routines.call(self.program, _ZERO, body, out, count)

    def combine(self, op: Op, out: Operand, a: Operand, b: Operand, count: Operand) -> None:
        def body(routine: Program) -> None:
            def value(type: Type, *sources: Var) -> Node:
                return routine.compute(op, *(routine.load(type, each, 0) for each in sources))

            self._fill(routine, value)

        contract = f"Stores the {op.upper()} of count bytes at a and at b."
        signature = local(f"{op}_bytes", contract, "out", "a", "b", "#count")
        self.routines.call(self.program, signature, body, out, a, b, count)

    def compare(self, a: Operand, b: Operand, count: Operand) -> Node:
        """A size that is zero only if they are equal. It is no secret, so it may steer a branch."""

        def body(routine: Program) -> None:
            *pointers, left = routine.arguments
            difference = routine.var(0, self.types[0])

            def step(type: Type) -> None:
                pair = (routine.load(type, pointer, 0) for pointer in pointers)
                differing = routine.resize(routine.compute(Op.XOR, *pair), self.types[0])
                difference.node = routine.compute(Op.OR, difference, differing)

            self._walk(routine, pointers, left, step, difference)
            verdict = routine.builder.declassify(_folded(routine, difference.node))
            routine.result = Var(routine.resize(verdict, routine.setting.size))

        return self.routines.call(self.program, _COMPARE, body, a, b, count)

    def add(self, order: str, out: Operand, a: Operand, b: Operand, count: int) -> None:
        """Store the sum of two numbers of `count` bytes, which is not zero."""

        def body(routine: Program) -> None:
            total_out, *terms, left = routine.arguments
            carry, at = routine.var(0, _BYTE_SUM), routine.var(0)
            with routine.repeat_while((left, Relation.NE, 0), left, carry, at):
                routine.subtract(left, 1)
                place = left if order == "big" else at
                for term in terms:
                    _add_byte(routine, carry, routine.load(BYTE, term, place))
                routine.store(total_out, place, _take_byte(routine, carry))
                routine.add(at, 1)

        contract = f"Adds two {order}-endian numbers of count bytes."
        signature = local(f"add_{order}_endian", contract, "out", "a", "b", "#count")
        self.routines.call(self.program, signature, body, out, a, b, count)

    def increment(self, number: Operand, count: int) -> None:
        """Add one to a big-endian number of `count` bytes, which is not zero."""

        def body(routine: Program) -> None:
            digits, left = routine.arguments
            carry = routine.var(1, _BYTE_SUM)
            with routine.repeat_while((left, Relation.NE, 0), left, carry):
                routine.subtract(left, 1)
                _add_byte(routine, carry, routine.load(BYTE, digits, left))
                routine.store(digits, left, _take_byte(routine, carry))

        self.routines.call(self.program, _INCREMENT, body, number, count)

    def _fill(self, routine: Program, value: Callable[..., Node]) -> None:
        """Write a routine of `out`, some sources and a count, which stores `value` of them."""
        out, *sources, left = routine.arguments

        def step(type: Type) -> None:
            routine.store(out, 0, value(type, *sources))

        self._walk(routine, [out, *sources], left, step)

    def _walk(
        self,
        routine: Program,
        pointers: Sequence[Var],
        left: Var,
        step: Callable[[Type], None],
        *changing: Var,
    ) -> None:
        for type in self.types:
            enough = (left, Relation.NE, 0) if type == BYTE else (left, Relation.GE, type.size)
            with routine.while_(enough, *pointers, left, *changing):
                step(type)
                for pointer in pointers:
                    routine.add(pointer, type.size)
                routine.subtract(left, type.size)


def _add_byte(routine: Program, total: Var, byte: Node) -> None:
    routine.add(total, routine.builder.shuffle(_BYTE_SUM, [(byte, 0), None]))


def _take_byte(routine: Program, total: Var) -> Node:
    """Give the low byte of a sum, and leave its carry."""
    low = routine.builder.shuffle(BYTE, [(total.node, 0)])
    total.node = routine.builder.shuffle(_BYTE_SUM, [(total.node, 1), None])
    return low


def _folded(routine: Program, word: Node) -> Node:
    """The OR of a word's halves, which the narrowest size_t holds; or, if masked, of all its bits.

    The bits in which a forged tag is wrong would tell the right one.
    """
    if routine.setting.parts > 1:
        for span in (16, 8, 4, 2, 1):
            if span < word.type.bits:
                word = routine.compute(Op.OR, word, routine.builder.unary(Op.SHR, word, span))
        return routine.compute(Op.AND, word, 1)
    if word.type == BYTE:
        return word
    return routine.compute(Op.OR, word, routine.builder.unary(Op.SHR, word, 16))

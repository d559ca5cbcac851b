"""Multiplies in a prime field with loops, one row for each digit of the multiplier."""

from collections.abc import Callable

from ..abi.signatures import local
from ..constructions.fields import PrimeField
from ..ir.builder import part_of
from ..ir.nodes import BYTE, U32, Node, Op, Relation, Type
from ..program.forms import FieldForm
from ..program.program import Operand, Program, Var
from ..program.workspace import Area, Held, Workspace
from .masks import spread
from .setting import FieldSetting

_HALF = Type(16)


class RowForm(FieldForm):
    """An element is a little-endian number, with room for what one row adds to it.

    A digit is a byte where products take a fixed time, and otherwise a bit. To fold a number is to
    replace its part from 2^n up by c times that part.
    """

    def __init__(self, field: PrimeField, setting: FieldSetting) -> None:
        self.field, self.is_native = field, setting.habits.is_native
        self.digit_bits = 8 if setting.features and any(setting.features.products) else 1
        self.limb = BYTE if setting.habits.word_bytes == 1 else _HALF
        self.total = _HALF if (self.limb, self.digit_bits) == (BYTE, 1) else U32
        # A folded element plus an addend is less than 2^(8 size + 2).
        most_bits = 8 * field.size + 2 + self.digit_bits
        self.size = -(-most_bits // self.limb.bits) * self.limb.size
        self.prepared_size = max(1, len(setting.multiplier_ones.rstrip(b"\0")))

    def inner_size(self, size: int) -> int:
        return self.size

    def of_constant(self, value: bytes) -> bytes:
        return value.ljust(self.size, b"\0")

    def enter(self, space: Workspace, plain: Held) -> Held:
        return [*plain, *[0] * (self.size - len(plain))]

    def leave(self, space: Workspace, inner: Held) -> Held:
        """With c added, a number reaches 2^n just if it was p or more. A fold then takes p off."""
        element, deficit = space.writable(inner), self.field.deficit
        self._fold_and_add(space, space.address(element), deficit, 0)
        self._fold_and_add(space, space.address(element), -deficit, -1)
        return element[: self.field.size]

    def prepare(self, space: Workspace, multiplier: Held) -> Held:
        return space.gathered(multiplier[: self.prepared_size])  # once, and not for each loop

    def horner(self, space: Workspace, inner: Held, addend: Held, prepared: Held) -> Held:
        element = space.writable(inner)
        others = space.gathered(self.enter(space, addend), False), space.gathered(prepared, False)
        contract = "Adds to an element of the prime field, and multiplies it, in place."
        signature = local(self._name("horner"), contract, "element", "addend", "multiplier")

        def body(routine: Program) -> None:
            self._horner(Workspace(routine, space.habits, space.routines))

        space.routines.call(space.program, signature, body, *map(space.address, (element, *others)))
        return element

    def _name(self, job: str) -> str:
        return f"{job}_{self.field.bits}_{self.field.deficit}"

    def _fold_and_add(self, space: Workspace, element: Operand, first: int, others: int) -> None:
        """Fold an element. Then add `first` to its lowest limb, and `others` to the rest."""

        def body(routine: Program) -> None:
            element, term, later = routine.arguments

            def sum_at(at: Var) -> Node:
                added, term.node = routine.resize(term, self.total), later.node
                return routine.compute(Op.ADD, self._limb_at(routine, element, at), added)

            self._carry_through(routine, element, self._cut_top(routine, element), sum_at, term)

        contract = "Shortens an element of the prime field, and adds a small number to it."
        signature = local(self._name("fold"), contract, "element", "#first", "#others")
        terms = first & self.limb.mask, others & self.limb.mask
        space.routines.call(space.program, signature, body, element, *terms)

    def _horner(self, space: Workspace) -> None:
        routine = space.program
        element, addend, multiplier = routine.arguments
        factor = space.address(space.fresh(self.size))
        self._fold_and_add(space, element, 0, 0)
        space.bytes.add("little", factor, element, addend, self.size)
        space.store(Area(element.node, self.size).cells(), [0] * self.size)
        at = routine.var(self.prepared_size)
        with routine.repeat_while((at, Relation.NE, 0), at):
            routine.subtract(at, 1)
            byte = routine.load(BYTE, multiplier, at)
            if self.digit_bits == 8:
                self._row(routine, element, factor, byte)
            else:
                bits, left = Var(byte), routine.var(8, BYTE)
                with routine.repeat_while((left, Relation.NE, 0), bits, left):
                    self._row(routine, element, factor, bits.node)
                    bits.node = routine.builder.unary(Op.SHL, bits.node, 1)
                    routine.subtract(left, 1)

    def _row(self, routine: Program, element: Var, factor: Node, byte: Node) -> None:
        """Fold the element, move it up by a digit, and add the factor times the byte's top one."""
        builder = routine.builder
        digit, op = part_of(builder, byte, self.total), Op.MUL
        if self.digit_bits == 1:
            digit, op = spread(routine, digit, 7), Op.AND

        def sum_at(at: Var) -> Node:
            product = builder.binary(op, self._limb_at(routine, factor, at), digit)
            moved = builder.unary(Op.SHL, self._limb_at(routine, element, at), self.digit_bits)
            return builder.binary(Op.ADD, product, moved)

        carry = builder.unary(Op.SHL, self._cut_top(routine, element), self.digit_bits)
        self._carry_through(routine, element, carry, sum_at)

    def _cut_top(self, routine: Program, element: Var) -> Node:
        """Clear the part from 2^n up, and give c times that part."""
        builder, (first, kept) = routine.builder, divmod(self.field.bits, 8)
        last = (8 * self.field.size + 1 + self.digit_bits) // 8
        loaded = [routine.load(BYTE, element, at) for at in range(first, last + 1)]
        for at, byte in enumerate(loaded, first):
            routine.store(
                element, at, builder.binary(Op.AND, byte, (1 << kept) - 1 if at == first else 0)
            )
        refs = [(byte, 0) for byte in loaded], [None] * (self.total.size - len(loaded))
        top = builder.unary(Op.SHR, builder.shuffle(self.total, [*refs[0], *refs[1]]), kept)
        return routine.times(top, self.field.deficit)

    def _limb_at(self, routine: Program, number: Operand, at: Var) -> Node:
        limb = routine.load(self.limb, number, at, self.is_native)
        return part_of(routine.builder, limb, self.total)

    def _carry_through(
        self,
        routine: Program,
        element: Var,
        carry_in: Node,
        sum_at: Callable[[Var], Node],
        *changing: Var,
    ) -> None:
        """Store each limb's sum, and carry what does not fit to the next."""
        builder, carry, at = routine.builder, Var(carry_in), routine.var(0)
        with routine.repeat_while((at, Relation.NE, self.size), at, carry, *changing):
            routine.add(carry, sum_at(at))
            routine.store(element, at, part_of(builder, carry.node, self.limb), self.is_native)
            carry.node = builder.unary(Op.SHR, carry.node, self.limb.bits)
            routine.add(at, self.limb.size)

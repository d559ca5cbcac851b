"""Multiplies in a binary field a bit at a time. It is the shortest way, and the slowest."""

from ..abi.signatures import local
from ..constructions.fields import BinaryField
from ..ir.nodes import BYTE, Op, Relation
from ..program.forms import FieldForm
from ..program.program import Program, Var
from ..program.workspace import Area, Held, Workspace
from .doubling import double_at
from .masks import spread


class BitSerialForm(FieldForm):
    """Elements and multipliers stay as they are."""

    def __init__(self, field: BinaryField) -> None:
        self.field, self.prepared_size = field, field.size

    def inner_size(self, size: int) -> int:
        return size

    def of_constant(self, value: bytes) -> bytes:
        return value

    def enter(self, space: Workspace, plain: Held) -> Held:
        return plain

    def leave(self, space: Workspace, inner: Held) -> Held:
        return inner

    def prepare(self, space: Workspace, multiplier: Held) -> Held:
        return multiplier

    def horner(self, space: Workspace, inner: Held, addend: Held, prepared: Held) -> Held:
        field = self.field
        element = space.writable(space.bitwise(Op.XOR, inner, addend))
        multiplier = space.gathered(prepared, aligned=False)
        name = f"multiply_{field.bits}_{field.low_terms:x}_{field.order}"
        contract = f"Multiplies an element of {field.size} bytes by another, in place."
        signature = local(name, contract, "element", "multiplier")

        def body(routine: Program) -> None:
            self._multiply(Workspace(routine, space.habits, space.routines))

        space.routines.call(
            space.program, signature, body, *map(space.address, (element, multiplier))
        )
        return element

    def _multiply(self, space: Workspace) -> None:
        """Horner's rule on the bits of the multiplier, from the highest power of x."""
        routine, field = space.program, self.field
        element, multiplier = routine.arguments
        product = space.address(space.writable([0] * field.size))
        is_reflected = field.order == "reflected"
        highest, step = (0, 1) if field.order == "big" else (field.size - 1, -1)
        at, bytes_left = routine.var(highest), routine.var(field.size, BYTE)
        with routine.repeat_while((bytes_left, Relation.NE, 0), at, bytes_left):
            bits, left = Var(routine.load(BYTE, multiplier, at)), routine.var(8, BYTE)
            with routine.repeat_while((left, Relation.NE, 0), bits, left):
                double_at(space, field, product)
                mask = spread(routine, bits.node, 0 if is_reflected else 7)
                routine.each_byte(
                    product,
                    field.size,
                    lambda place: routine.compute(
                        Op.XOR,
                        routine.compute(Op.AND, routine.load(BYTE, element, place), mask),
                        routine.load(BYTE, product, place),
                    ),
                )
                bits.node = routine.builder.unary(Op.SHR if is_reflected else Op.SHL, bits.node, 1)
                routine.subtract(left, 1)
            routine.add(at, step)
            routine.subtract(bytes_left, 1)
        space.store(Area(element.node, field.size).cells(), Area(product, field.size).cells())

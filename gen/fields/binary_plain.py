"""What the forms of a binary field share: plain elements, and one routine for each job."""

from abc import abstractmethod
from collections.abc import Callable, Sequence

from ..abi.signatures import local
from ..constructions.fields import BinaryField
from ..ir.nodes import Node
from ..program.forms import FieldForm
from ..program.program import Program
from ..program.workspace import Area, Held, Workspace, start_of


class PlainBinaryForm(FieldForm):
    """An element stays as it is, in memory, since a product needs most of the registers."""

    inlines_in_loops = False  # if a call would be a large part of the cost

    def __init__(self, field: BinaryField) -> None:
        self.field, self.prepared_size = field, field.size

    @abstractmethod
    def multiply(self, space: Workspace, element: Area, addend: Area, prepared: Area) -> None:
        """Add `addend` to `element`, and multiply it, in place."""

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
        operands = {
            "element": space.writable(inner),
            "addend": space.gathered(addend, aligned=False),
            "multiplier": space.gathered(prepared),
        }

        def write(own: Workspace, addresses: Sequence[Node], is_stable: bool = True) -> None:
            element, term, multiplier = addresses
            self.multiply(
                own,
                Area(element, self.field.size),
                Area(term, self.field.size, is_aligned=False),
                Area(multiplier, self.prepared_size, is_stable=is_stable),
            )

        # Each loop is a local routine, and what is left in the exported functions runs once.
        if self.inlines_in_loops and not space.program.signature.is_public:
            start = start_of(operands["multiplier"])
            assert start
            write(space, list(map(space.address, operands.values())), start.area.is_stable)
        else:
            contract = (
                f"Adds to an element of {self.field.size} bytes, and multiplies it, in place."
            )
            self._call(space, "multiply", contract, write, operands)
        return operands["element"]

    def expanded(
        self, space: Workspace, multiplier: Held, expand: Callable[[Workspace, Area, Held], None]
    ) -> Held:
        """Prepare a multiplier in a routine. `expand` is given the place to fill, and its bytes."""

        def body(own: Workspace, addresses: Sequence[Node]) -> None:
            out, source = addresses
            expand(own, Area(out, self.prepared_size), Area(source, self.field.size).cells())

        operands = {"multiplier": space.gathered(multiplier)}
        prepared = space.fresh(self.prepared_size)
        contract = "Does the part of a product that depends only on its multiplier."
        self._call(space, "prepare", contract, body, {"out": prepared, **operands})
        return prepared

    def _call(
        self,
        space: Workspace,
        job: str,
        contract: str,
        body: Callable[[Workspace, Sequence[Node]], None],
        operands: dict[str, Held],
    ) -> None:
        def write(routine: Program) -> None:
            own = Workspace(routine, space.habits, space.routines)
            body(own, [each.node for each in routine.arguments])

        field = self.field
        signature = local(
            f"{job}_{field.bits}_{field.low_terms:x}_{field.order}", contract, *operands
        )
        space.routines.call(space.program, signature, write, *map(space.address, operands.values()))

"""The inner form of a permutation whose rounds hold the even and the odd bits of words apart."""

from collections.abc import Callable, Sequence

from ...abi.signatures import local
from ...ir.builder import Builder, ByteRef, bytes_of, words_of
from ...ir.nodes import BYTE, U32, U64, Relation
from ...passes.words.interleave import convert_in, convert_out
from ...program.forms import InnerForm
from ...program.program import Program
from ...program.workspace import Held, Workspace, in_values

WordConversion = Callable[[Builder, Sequence[ByteRef]], list[ByteRef]]


class InterleavedForm(InnerForm):
    """Each word is its even bits and then its odd bits. Plain words have the byte `order`."""

    word_bytes = U64.size

    def __init__(self, order: str) -> None:
        self.order = order

    def inner_size(self, size: int) -> int:
        return size

    def of_constant(self, value: bytes) -> bytes:
        builder = Builder()
        refs = bytes_of([builder.const(BYTE, byte) for byte in value])
        converted = in_values(self._each_word(builder, refs, self._entered))
        return bytes(cell for cell in converted if isinstance(cell, int))

    def enter(self, space: Workspace, plain: Held) -> Held:
        return self._converted(space, plain, "interleave", self._entered)

    def leave(self, space: Workspace, inner: Held) -> Held:
        return self._converted(space, inner, "deinterleave", self._left)

    def _entered(self, builder: Builder, word: Sequence[ByteRef]) -> list[ByteRef]:
        return bytes_of(convert_in(builder, words_of(builder, U64, word, self.order)[0]))

    def _left(self, builder: Builder, word: Sequence[ByteRef]) -> list[ByteRef]:
        return bytes_of([convert_out(builder, words_of(builder, U32, word))], self.order)

    def _each_word(
        self, builder: Builder, refs: Sequence[ByteRef], convert: WordConversion
    ) -> list[ByteRef]:
        words = (refs[at : at + U64.size] for at in range(0, len(refs), U64.size))
        return [ref for word in words for ref in convert(builder, word)]

    def _converted(self, space: Workspace, held: Held, name: str, convert: WordConversion) -> Held:
        if space.habits.in_registers:
            return in_values(self._each_word(space.program.builder, space.registers(held), convert))

        def body(routine: Program) -> None:
            out, source, left = routine.arguments
            with routine.repeat_while((left, Relation.NE, 0), out, source, left):
                word = convert(routine.builder, routine.read(source, U64.size))
                routine.write(out, word, native=True)
                routine.advance(out, source, left, U64.size)

        source = space.gathered(held, aligned=False)
        target = space.reusable(source) or space.fresh(len(held))
        contract = f"{name.capitalize()}s the bits of each 64-bit word in count bytes."
        signature = local(name, contract, "out", "in", "#count")
        addresses = map(space.address, (target, source))
        space.routines.call(space.program, signature, body, *addresses, len(held))
        return target

"""Adds SIMD registers to the Thumb-2 writer's frame."""

from collections.abc import Iterator

from ...gen.backend.machine import Slot
from ...gen.backend.writer import Outgoing
from ...gen.ir.simd import SIMD_BYTES
from ..thumb.instructions import REGISTER_NAMES
from ..thumb.writer import ThumbWriter, padding, stack_sum
from .simd import Q, Quad

FAR = 12  # reaches the parts of a frame that an offset cannot
_NEAR_BYTES = 1024
_PRESERVED = range(Q + 4, Q + 8)
_QUADS = tuple(map(Quad, range(16)))


class NeonWriter(ThumbWriter):
    """Writes one function.

    SIMD slots lie above the scalar ones. Saved SIMD registers take the first of them.
    """

    names = (*REGISTER_NAMES, *_QUADS)
    far = FAR

    @property
    def simd_start(self) -> int:
        return self.outgoing + super().slot_bytes()

    @property
    def saved_simd(self) -> list[int]:
        return [register for register in _PRESERVED if register in self.written]

    def slot_bytes(self) -> int:
        return super().slot_bytes() + SIMD_BYTES * (len(self.saved_simd) + self.code.slots[1])

    @property
    def is_near(self) -> bool:
        has_simd = not self.defined.isdisjoint(range(Q, 2 * Q))
        has_far_simd = has_simd and self.outgoing + self.slot_bytes() > _NEAR_BYTES
        return super().is_near and not has_far_simd

    def access_simd(self, verb: str, register: int, number: int) -> list[str]:
        name, offset = _QUADS[register - Q], self.simd_start + SIMD_BYTES * number
        if offset + SIMD_BYTES <= _NEAR_BYTES:
            return [
                f"v{verb}r {name.low}, [sp, #{offset}]",
                f"v{verb}r {name.high}, [sp, #{offset + 8}]",
            ]
        address = stack_sum("add", REGISTER_NAMES[FAR], offset)
        return [*address, f"v{verb}1.8 {{{name.low}, {name.high}}}, [{REGISTER_NAMES[FAR]}]"]

    def prologue(self) -> Iterator[str]:
        yield from super().prologue()
        top = self.stack_bytes - self.simd_start
        for number, register in enumerate(self.saved_simd):
            yield from self.access_simd("st", register, number)
            for half, name in enumerate((_QUADS[register - Q].low, _QUADS[register - Q].high)):
                yield f".cfi_offset {name}, {SIMD_BYTES * number + 8 * half - top}"

    def frame_unwinding(self) -> Iterator[str]:
        saved = [_QUADS[register - Q] for register in self.saved_simd]
        yield from padding(self.frame - self.simd_start - SIMD_BYTES * len(saved))
        yield from (f".vsave {{{quad.low}, {quad.high}}}" for quad in reversed(saved))
        yield from padding(self.simd_start)

    def epilogue(self) -> Iterator[str]:
        for number, register in enumerate(self.saved_simd):
            yield from self.access_simd("ld", register, number)
        yield from super().epilogue()

    def on_stack(self, stores: bool, register: int, place: Slot | Outgoing) -> list[str]:
        if register < Q:
            return super().on_stack(stores, register, place)
        number = len(self.saved_simd) + place.number
        return self.access_simd("st" if stores else "ld", register, number)

    def move(self, to: int, source: int) -> str:
        return ("v" if to >= Q else "") + super().move(to, source)

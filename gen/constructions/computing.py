"""Runs a mode's description on known bytes, as ordinary Python."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ..describe.recording import refuse
from .arithmetic import number_value
from .expressions import MESSAGE, OUTPUT, Counting, Expr, Operation, Walk, fixed, pieces_in
from .meanings import CipherOnBytes, string_value
from .running import ModeRun

_OVERWRITTEN = (
    "this reads input that a write may have replaced, since a caller may encrypt in place; "
    "read it before the write, or read packet.written"
)
_STREAM_BLOCKS = 1 << 32


class Excerpt(NamedTuple):
    """Where some bytes of a string are read from."""

    origin: Expr  # an input, or a fixed string
    offset: int
    size: int


def excerpts(chain: Expr, start: int, count: int) -> Iterator[Excerpt]:
    """Where at most `count` bytes lie, from `start` on, in a chain whose lengths are known."""
    for piece in pieces_in(chain):
        place, length = piece.args[0], piece.args[1].value
        offset = min(start, length)
        start -= offset
        if taken := min(length - offset, count):
            while place.op is Operation.SKIP:
                place, offset = place.args[0], offset + place.args[1].value
            yield Excerpt(place, offset, taken)
            count -= taken


def amount_written(count: int) -> Expr:
    """As when it is compiled, this is no constant to the description."""
    amount = Expr(Operation.LENGTH, (), OUTPUT, bounds=(0, 1 << 64))
    amount.value = count
    return amount


class Computing(ModeRun):
    """Computes each operation at once. `inputs` has the caller's buffers, and "key"."""

    reads_in_order = True  # so that a reading of the message after a write is a mistake

    def __init__(
        self, inputs: Mapping[str, bytes], lengths: Mapping[str, int], cipher: CipherOnBytes
    ) -> None:
        super().__init__()
        self.output = bytearray()
        self.inputs: Mapping[str, bytes | bytearray] = {**inputs, OUTPUT: self.output}
        self.lengths, self.cipher = lengths, cipher

    def made(self, expr: Expr) -> Expr:
        values = [arg.value for arg in expr.args]
        if expr.op is Operation.LENGTH:
            expr.value = self.lengths[expr.attr]
        elif expr.bounds:
            expr.value = number_value(expr.op, expr.attr, values)
        elif expr.op is Operation.KEY:
            return fixed(bytes(self.inputs["key"]))
        elif expr.op is Operation.READ:
            return fixed(self._read(expr.args[0], 0, expr.size).ljust(expr.size, b"\0"))
        elif expr.op not in (Operation.INPUT, Operation.SKIP, Operation.PIECE, Operation.CHAIN):
            return fixed(string_value(expr, values, self.cipher))
        return expr

    def loop(self, chain: Expr, walk: Walk) -> Iterator[Expr]:
        for start in range(0, chain.args[0].value, walk.block):
            yield fixed(self._read(chain, start, walk.block).ljust(walk.block, b"\0"))

    def write(self, write: Expr) -> None:
        chain = write.args[0]
        data = self._read(chain, 0, chain.args[0].value)
        if write.op is Operation.WRITE_XORED:
            stream = self._keystream(write.args[2].value, write.attr, len(data))
            data = (int.from_bytes(data) ^ int.from_bytes(stream)).to_bytes(len(data))
        self.output += data
        self.position = amount_written(len(self.output))

    def _keystream(self, start: bytes, counting: Counting, length: int) -> bytes:
        stream, number, width = bytearray(), 0, counting.counter_bytes
        while len(stream) < length:
            if width:
                count = (int.from_bytes(start[-width:]) + number) % 256**width
                stream += self.cipher(start[:-width] + count.to_bytes(width), ())
            else:
                stream += self.cipher(start, (counting.first + number) % _STREAM_BLOCKS)
            number += 1
        return bytes(stream[:length])

    def _read(self, chain: Expr, start: int, count: int) -> bytes:
        """At most `count` bytes of a chain, from `start` on."""
        return b"".join(map(self._bytes_of, excerpts(chain, start, count)))

    def _bytes_of(self, excerpt: Excerpt) -> bytes:
        origin, offset, size = excerpt
        if origin.op is not Operation.INPUT:
            return bytes(origin.value[offset : offset + size])
        if self.reads_in_order and origin.attr == MESSAGE and offset < len(self.output):
            refuse(_OVERWRITTEN)
        return bytes(self.inputs[origin.attr][offset : offset + size])

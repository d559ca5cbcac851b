"""Runs a mode's description on known bytes, as ordinary Python."""

from collections.abc import Iterator, Mapping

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
        # As when it is compiled, the amount written is no constant to the description.
        self.position = Expr(Operation.LENGTH, (), OUTPUT, bounds=(0, 1 << 64))
        self.position.value = len(self.output)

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
        found = b""
        for piece in pieces_in(chain):
            place, length = piece.args[0], piece.args[1].value
            skipped = min(start, length)
            start -= skipped
            if taken := min(length - skipped, count - len(found)):
                found += self._bytes_at(place, skipped, taken)
        return found

    def _bytes_at(self, place: Expr, offset: int, count: int) -> bytes:
        while place.op is Operation.SKIP:
            place, offset = place.args[0], offset + place.args[1].value
        if place.op is not Operation.INPUT:
            return bytes(place.value[offset : offset + count])
        if self.reads_in_order and place.attr == MESSAGE and offset < len(self.output):
            refuse(_OVERWRITTEN)
        return bytes(self.inputs[place.attr][offset : offset + count])

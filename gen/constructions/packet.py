"""The two things that a mode's function is given: its primitive, and the packet to work on."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import dataclass

from ..describe.ciphers import NONCE_BYTES
from ..describe.recording import refuse
from ..describe.trace import Traced
from .expressions import MESSAGE, OUTPUT, Counting, Expr, Operation, known, pieces_in
from .numbers import Number
from .running import current_run, make
from .strings import Bytes, chain_of, fixed_expr, of_buffer, string_of, whole

_STREAM_BLOCKS = 1 << 32


@dataclass(frozen=True)
class Keystream:
    """An endless string, to XOR with a message."""

    start: Expr
    counting: Counting

    def __xor__(self, message: Bytes) -> XoredMessage:
        return XoredMessage(string_of(message), self)

    __rxor__ = __xor__


@dataclass(frozen=True)
class XoredMessage:
    """A message XORed with a keystream. It may be long, so it can only be written."""

    message: Bytes
    keystream: Keystream


class Underlying:
    """The primitive under a mode: a block or stream cipher with its key, or a permutation."""

    def __init__(self, cipher: Traced) -> None:
        self._kind = cipher.kind
        self.block_bytes = cipher.block_bytes

    def __call__(self, block: Bytes | bytes, *arguments: Hashable) -> Bytes:
        """Encrypt a block; or permute a state, passing on any `arguments`, such as its rounds.

        A stream cipher takes a nonce and a block's number, and gives that block of keystream.
        """
        attr: Hashable = arguments
        if self._kind == "stream":
            attr = self._block_number(arguments[0] if len(arguments) == 1 else None)
        elif self._kind == "block" and arguments:
            refuse("a block cipher takes one block, and nothing more")
        elif not all(isinstance(each, int | str) for each in arguments):
            refuse("a permutation's further arguments must be Python ints or strs")
        return whole(make(Operation.CIPHER, [self._input(block)], attr, self.block_bytes))

    def keystream(
        self, start: Bytes | bytes, *, counter_bytes: int | None = None, first_block: int = 0
    ) -> Keystream:
        """Counter mode from the block `start`, whose last `counter_bytes` count, or else all.

        For a stream cipher, `start` is the nonce, and `first_block` numbers the first block.
        """
        if self._kind == "permutation":
            refuse("a permutation has no keystream; write its state in a loop over blocks()")
        if self._kind == "stream":
            if counter_bytes is not None:
                refuse("a stream cipher counts by itself; drop counter_bytes")
            return Keystream(self._input(start), Counting(0, self._block_number(first_block)))
        width = self.block_bytes if counter_bytes is None else counter_bytes
        if first_block or not isinstance(width, int) or not 1 <= width <= self.block_bytes:
            refuse(f"counter mode takes a first block, and 1 to {self.block_bytes} counter_bytes")
        return Keystream(self._input(start), Counting(width, 0))

    def _input(self, block: Bytes | bytes) -> Expr:
        expr = fixed_expr(block, "the primitive")
        wanted = NONCE_BYTES if self._kind == "stream" else self.block_bytes
        if expr.size != wanted:
            refuse(
                f"this string has {expr.size} bytes, and the primitive takes {wanted}; "
                "use resize(), or give block_bytes if the mode is for one size of block"
            )
        return expr

    @staticmethod
    def _block_number(number: object) -> int:
        if not isinstance(number, int) or not 0 <= number < _STREAM_BLOCKS:
            refuse("a stream cipher takes a nonce, and a block's number as a Python int")
        return number


class Packet:
    """What the caller has passed. `bounds` are the least and most bytes in each of its buffers."""

    __slots__ = ("_key_bytes", "_lengths", "_opens")

    def __init__(self, bounds: Mapping[str, tuple[int, int]], key_bytes: int, opens: bool) -> None:
        run = current_run()
        self._lengths = {
            name: known(least)
            if least == most
            else run.made(Expr(Operation.LENGTH, (), name, bounds=(least, most)))
            for name, (least, most) in bounds.items()
        }
        self._key_bytes, self._opens = key_bytes, opens

    @property
    def input(self) -> Bytes:
        """The message: the plaintext in `seal`, and the ciphertext in `open`."""
        return of_buffer(MESSAGE, self._lengths[MESSAGE])

    @property
    def nonce(self) -> Bytes:
        return of_buffer("nonce", self._length("nonce", "a nonce"))

    @property
    def ad(self) -> Bytes:
        """The associated data."""
        return of_buffer("ad", self._length("ad", "associated data"))

    @property
    def tag_length(self) -> Number:
        """How many bytes of the tag are used."""
        return Number(self._length("tag", "a tag"))

    @property
    def tag(self) -> Bytes:
        """In `open`, the tag that came with the message. It has not been checked yet."""
        if not self._opens:
            refuse("only open is given a tag; return the one that this function computes")
        return of_buffer("tag", self._lengths["tag"])

    @property
    def key(self) -> Bytes:
        """The key of a mode over a permutation."""
        if not self._key_bytes:
            refuse(
                "only an Aead or a Mac over a permutation sees its key; "
                "over a cipher, derive a secret from a block, as in cipher(Bytes(16))"
            )
        return whole(make(Operation.KEY, (), None, self._key_bytes))

    @property
    def written(self) -> Bytes:
        """All the output so far."""
        return of_buffer(OUTPUT, current_run().position)

    def write(self, string: Bytes | bytes | XoredMessage) -> None:
        """Add to the output, which must end as long as the input."""
        self._length("ad", "output")
        run = current_run()
        data = string.message if isinstance(string, XoredMessage) else string_of(string)
        if not data._length.most:
            return
        chain = chain_of(data)
        if len(pieces_in(chain)) > 1:
            refuse("this write joins strings whose lengths vary; write them one by one")
        if isinstance(string, XoredMessage):
            start, counting = string.keystream.start, string.keystream.counting
            run.write(Expr(Operation.WRITE_XORED, (chain, run.position, start), counting))
        else:
            run.write(Expr(Operation.WRITE, (chain, run.position)))

    def _length(self, name: str, what: str) -> Expr:
        if name not in self._lengths:
            refuse(f"this kind of mode has no {what.removeprefix('a ')}; an Aead has")
        return self._lengths[name]

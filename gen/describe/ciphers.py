"""The three kinds of description."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field

from .recording import caller, refuse
from .words import ByteOrder, Word, check_order, check_width

NONCE_BYTES = 12
MAX_STATE_BYTES = 512

Keyed = Callable[[list[Word], list[Word]], Sequence[Word]]
Unkeyed = Callable[[list[Word]], Sequence[Word]]


@dataclass(frozen=True, kw_only=True)
class Vector:
    """A known answer, in hex: whole blocks, one state, or a stream cipher's message."""

    input: str
    output: str
    key: str = ""
    nonce: str = ""
    counter: int = 0
    source: str = ""


@dataclass(frozen=True, kw_only=True, eq=False)
class _Described:
    word_bits: int
    byte_order: ByteOrder = "little"
    vectors: Sequence[Vector] = ()
    _place: str = field(default="", init=False, repr=False)

    def _check(self, functions: Mapping[str, object], **counts: object) -> None:
        object.__setattr__(self, "_place", caller())
        check_width(self.word_bits, "word_bits")
        check_order(self.byte_order)
        for name, function in functions.items():
            if function is not None and not callable(function):
                refuse(f"{name} is a {type(function).__name__}; pass the function itself")
        most = MAX_STATE_BYTES * 8 // self.word_bits
        for name, count in counts.items():
            if not isinstance(count, int) or not 1 <= count <= most:
                refuse(f"{name} is {count!r}; use a whole number from 1 to {most}")
        listed = isinstance(self.vectors, Sequence)
        if not listed or not all(isinstance(vector, Vector) for vector in self.vectors):
            refuse("vectors must be a list of Vector(key=..., input=..., output=...)")

    def _check_vectors(self, key_words: int, block_words: int | None) -> None:
        """Check the known answers. `block_words` is None for a stream cipher's, of any length."""
        size = self.word_bits // 8
        for at, vector in enumerate(self.vectors):
            length = _hex_length(vector, at, "input")
            if block_words and (not length or length % (block_words * size)):
                refuse(f"vector {at}'s input has {length} bytes; use {block_words * size} a block")
            nonce_bytes = 0 if block_words else NONCE_BYTES
            wanted = {"key": key_words * size, "nonce": nonce_bytes, "output": length}
            for name, count in wanted.items():
                if (found := _hex_length(vector, at, name)) != count:
                    refuse(f"vector {at}'s {name} has {found} bytes; it needs {count}")
            if not isinstance(vector.counter, int) or not 0 <= vector.counter < 2**32:
                refuse(f"vector {at}'s counter is {vector.counter!r}; use 0 to 2**32 - 1")


def _hex_length(vector: Vector, at: int, name: str) -> int:
    try:
        return len(bytes.fromhex(getattr(vector, name)))
    except (TypeError, ValueError):
        refuse(f'vector {at}\'s {name} is not a string of hex bytes; write it as in "00ff"')


def _one_way_back(inverse: object, forward_only: bool) -> None:
    if inverse and forward_only:
        refuse("the inverse is supplied, yet forward_only is set; drop one of them")


@dataclass(frozen=True, eq=False)
class BlockCipher(_Described):
    """A block cipher: `encrypt(block, key)` maps lists of words to the new block's words."""

    encrypt: Keyed
    _: KW_ONLY
    block_words: int
    key_words: int
    decrypt: Keyed | None = None
    forward_only: bool = False
    reference: Callable[[bytes, bytes], bytes] | None = None  # (block, key)

    def __post_init__(self) -> None:
        functions = {"encrypt": self.encrypt, "decrypt": self.decrypt, "reference": self.reference}
        self._check(functions, block_words=self.block_words, key_words=self.key_words)
        self._check_vectors(self.key_words, self.block_words)
        _one_way_back(self.decrypt, self.forward_only)


@dataclass(frozen=True, eq=False)
class Permutation(_Described):
    """A permutation: `permute(state)` maps a list of words to the new state's words."""

    permute: Unkeyed
    _: KW_ONLY
    state_words: int
    inverse: Unkeyed | None = None
    forward_only: bool = False
    reference: Callable[[bytes], bytes] | None = None  # (state)

    def __post_init__(self) -> None:
        functions = {"permute": self.permute, "inverse": self.inverse, "reference": self.reference}
        self._check(functions, state_words=self.state_words)
        self._check_vectors(0, self.state_words)
        _one_way_back(self.inverse, self.forward_only)


@dataclass(frozen=True, eq=False)
class StreamCipher(_Described):
    """A stream cipher: `keystream(key, nonce, counter)` gives one block of words.

    The nonce has 12 bytes, and the counter 32 bits.
    """

    keystream: Callable[[list[Word], list[Word], Word], Sequence[Word]]
    _: KW_ONLY
    block_words: int
    key_words: int
    reference: Callable[[bytes, bytes, int], bytes] | None = None  # (key, nonce, counter)

    def __post_init__(self) -> None:
        functions = {"keystream": self.keystream, "reference": self.reference}
        self._check(functions, block_words=self.block_words, key_words=self.key_words)
        if self.word_bits == 64:
            refuse("a 12-byte nonce is not whole 64-bit words; use word_bits=32, and join() them")
        self._check_vectors(self.key_words, None)


Cipher = BlockCipher | Permutation | StreamCipher

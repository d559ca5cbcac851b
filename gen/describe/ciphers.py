"""The three kinds of description."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field

from .outline import NONCE_BYTES as NONCE_BYTES
from .outline import Outline
from .recording import caller, refuse
from .words import ByteOrder, Word, check_order, check_width

MAX_STATE_BYTES = 512

Keyed = Callable[[list[Word], list[Word]], Sequence[Word]]
Unkeyed = Callable[[list[Word]], Sequence[Word]]


@dataclass(frozen=True, kw_only=True)
class Vector:
    """A known answer, in hex: whole blocks, one state, or a message.

    A MAC's has a `tag` and no `output`. For a mode over any cipher, `cipher` names the one used.
    """

    input: str
    output: str = ""
    key: str = ""
    nonce: str = ""
    counter: int = 0
    source: str = ""
    ad: str = ""
    tag: str = ""
    cipher: str = ""


@dataclass(frozen=True, kw_only=True, eq=False)
class _Described:
    word_bits: int
    byte_order: ByteOrder = "little"
    vectors: Sequence[Vector] = ()
    _place: str = field(default="", init=False, repr=False)
    _member: str = field(default="", init=False, repr=False)  # its name in a CipherFamily
    _family_place: str = field(default="", init=False, repr=False)

    def _listed(self, what: str, words: object, count: int) -> list[int]:
        """Check an argument of `run`."""
        found = list(words) if isinstance(words, Iterable) and not isinstance(words, str) else None
        if found is None or len(found) != count:
            refuse(
                f"the {what} must be a list of {count} integers of {self.word_bits} bits; "
                "for bytes, use roundsmith.encrypt() or roundsmith.permute()"
            )
        return [int(word) if isinstance(word, Word) else word for word in found]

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
            if count * self.word_bits % 8:
                refuse(
                    f"{name} is {count}, which makes {count * self.word_bits} bits; "
                    "a block, a state and a key must be whole bytes"
                )
        listed = isinstance(self.vectors, Sequence)
        if not listed or not all(isinstance(vector, Vector) for vector in self.vectors):
            refuse("vectors must be a list of Vector(key=..., input=..., output=...)")

    def _check_vectors(self, key_words: int, block_words: int | None) -> None:
        """Check the known answers. `block_words` is None for a stream cipher's, of any length."""
        block_bytes = (block_words or 0) * self.word_bits // 8
        for at, vector in enumerate(self.vectors):
            length = _hex_length(vector, at, "input")
            if block_words and (not length or length % block_bytes):
                refuse(f"vector {at}'s input has {length} bytes; use {block_bytes} a block")
            nonce_bytes = 0 if block_words else NONCE_BYTES
            wanted = {
                "key": key_words * self.word_bits // 8,
                "nonce": nonce_bytes,
                "output": length,
            }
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

    @property
    def _outline(self) -> Outline:
        sizes = self.word_bits, self.key_words, self.block_words
        return Outline("block", *sizes, self.encrypt, self.decrypt, not self.forward_only)

    def run(self, block: Sequence[int], key: Sequence[int]) -> list[int]:
        """Run `encrypt` as it is written, on these values of the words, so that it can print."""
        inputs = self._listed("key", key, self.key_words)
        inputs += self._listed("block", block, self.block_words)
        return self._outline.run(self.encrypt, inputs)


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

    @property
    def _outline(self) -> Outline:
        sizes = self.word_bits, 0, self.state_words
        return Outline("permutation", *sizes, self.permute, self.inverse, not self.forward_only)

    def run(self, state: Sequence[int]) -> list[int]:
        """Run `permute` as it is written, on these values of the words, so that it can print."""
        return self._outline.run(self.permute, self._listed("state", state, self.state_words))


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
        if 8 * NONCE_BYTES % self.word_bits:
            refuse(
                f"a 12-byte nonce is not whole {self.word_bits}-bit words; "
                "use a word_bits that divides 96, and join() them"
            )
        self._check_vectors(self.key_words, None)

    @property
    def _outline(self) -> Outline:
        return Outline("stream", self.word_bits, self.key_words, self.block_words, self.keystream)

    def run(self, key: Sequence[int], nonce: Sequence[int], counter: int) -> list[int]:
        """Run `keystream` as it is written, on these values of the words, so that it can print."""
        inputs = self._listed("key", key, self.key_words)
        inputs += self._listed("nonce", nonce, self._outline.data_words)
        return self._outline.run(self.keystream, [*inputs, counter])


Cipher = BlockCipher | Permutation | StreamCipher

"""The three kinds of mode that a description can define."""

import inspect
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Protocol

from ..describe.ciphers import Cipher, Permutation, Vector
from ..describe.outline import Outline
from ..describe.recording import caller, refuse
from ..options import ModeObject
from .expressions import MOST_BYTES
from .packet import Packet, Underlying
from .strings import Bytes

ModeFunction = Callable[[Underlying, Packet], Bytes]
"""Gives the whole tag, or the digest."""

AllowedLengths = int | Collection[int]

SHORTEST_TAG = 4


class BoundPrimitive(Protocol):
    """What a mode's `reference` is given: the primitive on plain bytes, under the key.

    It takes a block; a state and any further arguments; or a nonce and a block's number.
    """

    @property
    def block_bytes(self) -> int: ...

    def __call__(self, data: bytes, /, *arguments: Hashable) -> bytes: ...


@dataclass(frozen=True, kw_only=True, eq=False)
class _DescribedMode(ModeObject):
    over: Cipher | None = None  # its own primitive; None if it suits any block cipher
    block_bytes: AllowedLengths | None = None  # of the block ciphers that it suits; None for all
    vectors: Sequence[Vector] = ()
    reference: Callable[..., object] | None = None
    cautions: Sequence[str] = ()  # for the header
    _place: str = field(default="", init=False, repr=False)

    def _suits(self, cipher: Outline) -> bool:
        """Whether it can run over this cipher, if it has none of its own."""
        sizes = lengths_in(self.block_bytes or cipher.block_bytes)
        return cipher.kind == "block" and cipher.block_bytes in sizes

    def _check(self, functions: Mapping[str, object], key_bytes: object = 0) -> None:
        object.__setattr__(self, "_place", caller())
        for name, function in {**functions, "reference": self.reference or print}.items():
            if not callable(function):
                refuse(f"{name} is a {type(function).__name__}; pass the function itself")
        for name in (name for name, each in functions.items() if inspect.isbuiltin(each)):
            refuse(f"{name} is a function of Python itself; define your own, above this line")
        if not isinstance(self.over, Cipher | None):
            refuse(
                "over must be a BlockCipher, a Permutation or a StreamCipher; "
                "for a built-in one, use built_in_cipher(name)"
            )
        if self.block_bytes is not None:
            _check_lengths("block_bytes", self.block_bytes, 1)
        if not isinstance(key_bytes, int) or not 0 <= key_bytes <= MOST_BYTES:
            refuse(f"key_bytes is {key_bytes!r}; use a whole number up to {MOST_BYTES}")
        if not isinstance(self, Hash) and bool(key_bytes) != isinstance(self.over, Permutation):
            refuse(
                "give key_bytes if the mode is over a Permutation, which has no key, and only then"
            )
        for name, kind, example in (("vectors", Vector, "Vector(...)"), ("cautions", str, "str")):
            listed = getattr(self, name)
            is_list = isinstance(listed, Sequence) and not isinstance(listed, str)
            if not is_list or not all(isinstance(each, kind) for each in listed):
                refuse(f"{name} must be a list of {example}")
        if not all(isinstance(each.cipher, str) for each in self.vectors):
            refuse("a vector gives its cipher by name; write that between quotes")
        if any(not each.isprintable() or "*/" in each or "/*" in each for each in self.cautions):
            refuse("a caution goes in a C comment, so keep it to one line with no /* or */")


@dataclass(frozen=True, eq=False)
class Aead(_DescribedMode):
    """Authenticated encryption. Both functions write their output, and give the right tag.

    `reference(primitive, key, nonce, ad, plaintext, tag_bytes)` gives the ciphertext and the tag.
    """

    seal: ModeFunction
    open: ModeFunction
    _: KW_ONLY
    nonce_bytes: AllowedLengths
    tag_bytes: AllowedLengths | None = None  # None: from 4 bytes to the whole tag
    key_bytes: int = 0
    # The most bytes in a message, which may depend on the nonce's length, and in associated data.
    longest: int | Callable[[int], int] | None = None
    longest_ad: int | None = None

    def __post_init__(self) -> None:
        self._check({"seal": self.seal, "open": self.open}, self.key_bytes)
        _check_lengths("nonce_bytes", self.nonce_bytes, 0)
        _check_tags(self.tag_bytes)
        for name in ("longest", "longest_ad"):
            limit = getattr(self, name)
            if name == "longest" and callable(limit):
                if lengths_in(self.nonce_bytes)[-1] > MOST_BYTES:
                    refuse("longest can be a function only if nonce_bytes has an end")
            elif limit is not None and (not isinstance(limit, int) or limit < (name == "longest")):
                refuse(f"{name} is {limit!r}; use a number of bytes")


@dataclass(frozen=True, eq=False)
class Mac(_DescribedMode):
    """A message authentication code. `reference(primitive, key, message)` gives the whole tag."""

    mac: ModeFunction
    _: KW_ONLY
    tag_bytes: AllowedLengths | None = None  # None: from 4 bytes to the whole tag
    key_bytes: int = 0
    in_pieces: bool = True  # whether there are also `init`, `update` and `final`

    def __post_init__(self) -> None:
        self._check({"mac": self.mac}, self.key_bytes)
        _check_tags(self.tag_bytes)


@dataclass(frozen=True, eq=False)
class Hash(_DescribedMode):
    """A hash over a permutation. `reference(primitive, message)` gives the digest."""

    hash: ModeFunction
    _: KW_ONLY
    in_pieces: bool = True  # as for a Mac

    def __post_init__(self) -> None:
        self._check({"hash": self.hash})
        if not isinstance(self.over, Permutation):
            refuse("a hash has no key, so it needs over=, with a Permutation")


ModeDescription = Aead | Mac | Hash


def lengths_in(allowed: AllowedLengths) -> Sequence[int]:
    """The lengths in rising order. A range may be very long, and stays one."""
    if isinstance(allowed, range) and allowed.step == 1:
        return allowed
    return (allowed,) if isinstance(allowed, int) else tuple(sorted(set(allowed)))


def _check_lengths(name: str, allowed: object, least: int) -> None:
    ends: Collection[object] = [allowed]
    if isinstance(allowed, range):  # only one without gaps may be long
        ends = [*allowed[:1], *allowed[-1:]] if allowed.step != 1 else allowed[:1]
    elif isinstance(allowed, Collection) and not isinstance(allowed, str):
        ends = allowed
    if not ends or not all(isinstance(each, int) and least <= each <= MOST_BYTES for each in ends):
        refuse(
            f"{name} is {allowed!r}; use a number of bytes from {least} up, or a range or a list"
        )


def _check_tags(allowed: AllowedLengths | None) -> None:
    if allowed is not None:
        _check_lengths("tag_bytes", allowed, SHORTEST_TAG)

"""The right answers of a described mode: from its reference, or else from its description."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from ...constructions.construction import Computed, Construction
from ...describe.trace import blaming
from ...errors import CheckError, InputError
from ..oracle import referenced

_LONGEST_COMPARED = 1024  # beyond this, the reference alone answers


class ModeInputs(NamedTuple):
    """All that decides an output and its tag."""

    key: bytes
    nonce: bytes
    ad: bytes
    message: bytes  # the plaintext
    tag_length: int

    def __str__(self) -> str:
        names = ("key", "nonce", "ad", "message")
        given = [f"{name} {data.hex()}" for name in names if (data := getattr(self, name))]
        return ", ".join(given) or "the empty message"


@dataclass(frozen=True)
class _UnderKey:
    """The primitive, as a mode's reference is given it."""

    compute: Callable[..., bytes]
    key: bytes
    block_bytes: int

    def __call__(self, data: bytes, /, *arguments: Hashable) -> bytes:
        return self.compute(self.key, bytes(data), *arguments)


class ModeOracle:
    """With `also_interpret`, it holds the description to the reference on each short message.

    No error shows `secret_key`, or a result under it.
    """

    def __init__(
        self,
        construction: Construction,
        *,
        also_interpret: bool = False,
        secret_key: bytes | None = None,
    ) -> None:
        self._construction, self._secret_key = construction, secret_key
        self._also_interpret = also_interpret
        self._cipher_reference = referenced(construction.cipher)
        self._block, self.answer = cache(self._compute_block), cache(self._compute_answer)

    def described(self, inputs: ModeInputs) -> Computed:
        key, nonce, ad, message, tag_length = inputs
        function = next(iter(self._construction.functions))
        return self._construction.run(function, message, key, nonce, ad, tag_length)

    def referenced(self, inputs: ModeInputs) -> Computed:
        construction, (key, nonce, ad, message, tag_length) = self._construction, inputs
        mode, kind = construction.mode, construction.kind
        arguments = {
            "aead": (key, nonce, ad, message, tag_length),
            "mac": (key, message),
            "hash": (message,),
        }
        primitive = _UnderKey(self._block, key, construction.cipher.block_bytes)
        assert mode.reference
        with blaming(mode._place):
            result = mode.reference(primitive, *arguments[kind])
        sizes = (len(message), tag_length) if kind == "aead" else (0, construction.tag_size)
        pair = result if kind == "aead" else (b"", result)
        if not isinstance(pair, tuple | list) or tuple(map(_size, pair)) != sizes:
            wanted = f"a ciphertext of {sizes[0]} bytes, and " if kind == "aead" else ""
            raise InputError(
                f"{mode._place}: for a message of {len(message)} bytes, the reference must return "
                f"{wanted}a {'digest' if kind == 'hash' else 'tag'} of {sizes[1]} bytes"
            )
        return Computed(bytes(pair[0]), bytes(pair[1][:tag_length]))

    def _compute_answer(self, inputs: ModeInputs) -> Computed:
        mode = self._construction.mode
        if mode.reference is None:
            return self.described(inputs)
        right, is_short = (
            self.referenced(inputs),
            len(inputs.message + inputs.ad) <= _LONGEST_COMPARED,
        )
        if self._also_interpret and is_short and (found := self.described(inputs)) != right:
            verdict = (
                "the description and the reference disagree under the built-in key"
                if inputs.key == self._secret_key
                else f"the description gives {b''.join(found).hex()}, but the reference gives "
                f"{b''.join(right).hex()}, for {inputs}"
            )
            raise CheckError(
                f"{mode._place}: {verdict}; mend one, and add a Vector to tell which is right"
            )
        return right

    def _compute_block(self, key: bytes, data: bytes, *arguments: Hashable) -> bytes:
        construction = self._construction
        if construction.cipher.kind != "stream":
            if self._cipher_reference and not arguments:
                return self._cipher_reference(key, data, 0)
            return construction.primitive_on(key, data, arguments)
        (number,) = arguments
        if self._cipher_reference and isinstance(number, int):
            return self._cipher_reference(key, data, number)
        return construction.primitive_on(key, data, number)


def _size(value: object) -> int | None:
    return len(value) if isinstance(value, bytes | bytearray) else None

"""The computations that a vector may be for, and the answers that a cipher gives in each."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from ...abi.signatures import Signature
from ...describe.trace import Traced
from ..answers import KnownAnswer
from ..oracle import KeyedPrimitive, Oracle, interpreted, iv_bytes, referenced


class VectorMode(NamedTuple):
    """What a file means by a mode's name."""

    kind: str  # of the ciphers that it suits
    signature: Signature  # of a forward function that computes it
    home: str | None  # the --mode whose module has that function; None for the cipher's own


VectorModes = Mapping[str, VectorMode]
BuiltIn = Mapping[str, Callable[[], Traced]]  # by name, what traces each built-in cipher


class CipherInMode(NamedTuple):
    cipher: Traced
    mode: VectorMode

    @property
    def takes_iv(self) -> bool:
        return bool(iv_bytes(self.mode.signature.roles, self.cipher))

    def misfit(self, answer: KnownAnswer) -> str | None:
        return answer.misfit(self.cipher, self.mode.signature.roles)

    def output(self, answer: KnownAnswer, primitive: KeyedPrimitive | None = None) -> bytes:
        """The right output for the answer's input; or that of another `primitive`."""
        oracle = Oracle(self.cipher, primitive or primitive_of(self.cipher))
        given = answer.key, answer.input, answer.iv, answer.counter
        return oracle.example(self.mode.signature, *given).output

    def gives(self, answer: KnownAnswer) -> bool:
        return not self.misfit(answer) and self.output(answer) == answer.output


def primitive_of(cipher: Traced) -> KeyedPrimitive:
    return referenced(cipher) or interpreted(cipher)

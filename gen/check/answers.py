"""Known answers, whether from a description or from a file."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from ..describe.ciphers import NONCE_BYTES
from ..describe.trace import Traced
from ..errors import InputError
from .driver import Case
from .interface import SIGNATURES, STREAM_BLOCKS, functions_of

_MODES = {"block": ("ecb", "ctr"), "stream": ("stream",), "permutation": ("permute",)}
_FUNCTIONS = {
    "ecb": ("encrypt", "decrypt", "encrypt_blocks", "decrypt_blocks"),
    "ctr": ("ctr",),
    "stream": ("xor",),
    "permute": ("permute", "inverse"),
}
MODES = tuple(_FUNCTIONS)


class UnequalLengths(InputError):
    """An answer's input and output differ in length."""


@dataclass(frozen=True, kw_only=True)
class KnownAnswer:
    label: str  # such as "vector 3"
    mode: str
    key: bytes
    iv: bytes  # the counter block or the nonce
    counter: int
    input: bytes
    output: bytes

    def misfit(self, cipher: Traced) -> str | None:
        """Why this is not an answer for `cipher`, in words that follow "is"."""
        size = cipher.block_bytes
        iv_bytes = {"ctr": size, "stream": NONCE_BYTES}.get(self.mode, 0)
        if self.mode not in _MODES[cipher.kind]:
            return "for another mode"
        if len(self.key) != cipher.key_bytes:
            return f"for a key of {len(self.key)} bytes, not {cipher.key_bytes}"
        if len(self.iv) != iv_bytes:
            name = "a counter block" if self.mode == "ctr" else "a nonce"
            return f"for {name} of {len(self.iv)} bytes, not {iv_bytes}"
        if not self.input:
            return "empty"
        if not iv_bytes and len(self.input) % size:
            return f"not whole blocks of {size} bytes"
        if self.counter and self.mode != "stream":
            return "for a stream cipher, since it has a counter"
        if self.counter + -(-len(self.input) // size) > STREAM_BLOCKS:
            return "past the last block of the counter"
        return None

    def cases(self, cipher: Traced) -> Iterator[Case]:
        """A call of every function that can give this answer."""
        for function in (f for f in _FUNCTIONS[self.mode] if f in functions_of(cipher)):
            signature = SIGNATURES[function]
            given, wanted = self.input, self.output
            if signature.backward:
                given, wanted = wanted, given
            step = len(given) if signature.is_bulk else cipher.block_bytes
            for at in range(0, len(given), step):
                data, expected = given[at : at + step], wanted[at : at + step]
                yield Case(
                    function, self.key, data, expected, self.iv, self.counter, source=self.label
                )


def parse_answer(
    where: str, label: str, mode: str, counter: object, **fields: object
) -> KnownAnswer:
    """`fields` are the key, the input, the output, and the iv or nonce, in hex."""
    parsed = {name: _hex(text, f"{where}: the {name} of {label}") for name, text in fields.items()}
    if len(parsed["input"]) != len(parsed["output"]):
        raise UnequalLengths(
            f"{where}: {label} has {len(parsed['input'])} bytes of input and "
            f"{len(parsed['output'])} of output; give as many of each"
        )
    if type(counter) is not int or not 0 <= counter < STREAM_BLOCKS:
        raise InputError(f"{where}: the counter of {label} is {counter!r}; use 0 to 2^32 - 1")
    iv = parsed.pop("iv", b"") + parsed.pop("nonce", b"")
    return KnownAnswer(label=label, mode=mode, counter=counter, iv=iv, **parsed)


def _hex(text: object, what: str) -> bytes:
    if not isinstance(text, str):
        raise InputError(f"{what} is not a string; write it in hex, between quotes")
    try:
        return bytes.fromhex("".join(re.sub(r"\b0[xX]", "", text).split()))
    except ValueError:
        raise InputError(f"{what} is not hex; write two hex digits for each byte") from None


def own_answers(cipher: Traced) -> list[KnownAnswer]:
    """The description's vectors. Unlike a file's, each must fit the cipher."""
    answers = []
    for index, vector in enumerate(cipher.vectors):
        label, mode = f"vectors[{index}]", _MODES[cipher.kind][0]
        fields = {name: getattr(vector, name) for name in ("key", "nonce", "input", "output")}
        answer = parse_answer(cipher.place, label, mode, vector.counter, **fields)
        if misfit := answer.misfit(cipher):
            raise InputError(f"{cipher.place}: {label} is {misfit}; mend it, or the cipher's sizes")
        answers.append(answer)
    return answers

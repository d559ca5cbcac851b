"""Known answers, whether from a description or from a file."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from .. import names
from ..abi.module import STREAM_BLOCKS
from ..abi.signatures import Role
from ..constructions.construction import Construction
from ..describe.trace import Traced
from ..errors import InputError
from .oracle import iv_bytes

_IV_NAMES = {Role.COUNTER_BLOCK: "a counter block", Role.IV: "an IV"}


class UnequalLengths(InputError):
    """An answer's input and output differ in length."""

    lengths: tuple[int, int]


@dataclass(frozen=True, kw_only=True)
class KnownAnswer:
    label: str  # such as "vector 3"
    mode: str  # the `vector_mode` of the functions that give it; empty in a description
    key: bytes
    iv: bytes  # the counter block, the IV or the nonce
    counter: int
    input: bytes
    output: bytes  # empty for a MAC; the digest, for a hash
    ad: bytes = b""
    tag: bytes = b""
    must_fail: bool = False  # its lengths must be refused, or else its tag

    def misfit(self, cipher: Traced, roles: Collection[Role]) -> str | None:
        """Says why no function with these roles can give it, in words that follow "is"."""
        size, iv_size = cipher.block_bytes, iv_bytes(roles, cipher)
        if len(self.key) != cipher.key_bytes:
            return f"for a key of {len(self.key)} bytes, not {cipher.key_bytes}"
        if len(self.iv) != iv_size:
            name = next((_IV_NAMES[role] for role in roles if role in _IV_NAMES), "a nonce")
            return f"for {name} of {len(self.iv)} bytes, not {iv_size}"
        if not self.input and Role.IV not in roles:  # there, it shows that the IV is left alone
            return "empty"
        if Role.LENGTH not in roles and len(self.input) % size:
            return f"not whole blocks of {size} bytes"
        if self.counter and Role.NUMBER not in roles:
            return "for a stream cipher, since it has a counter"
        if self.counter + -(-len(self.input) // size) > STREAM_BLOCKS:
            return "past the last block of the counter"
        return None

    def misfit_in(self, construction: Construction) -> str | None:
        """The same, for a described mode. One that must fail may have any nonce and tag."""
        if len(self.key) != construction.key_bytes:
            return f"for a key of {len(self.key)} bytes, not {construction.key_bytes}"
        if construction.kind == "hash":
            size, found = construction.tag_size, len(self.output)
            return None if found == size else f"for a digest of {found} bytes, not {size}"
        if self.must_fail:
            return None
        if len(self.iv) not in construction.nonce_lengths:
            return f"for a nonce of {len(self.iv)} bytes, not {construction.allowed('nonce')}"
        if len(self.tag) not in construction.tag_lengths:
            return f"for a tag of {len(self.tag)} bytes, not {construction.allowed('tag')}"
        is_too_long = len(self.input) > construction.longest(len(self.iv))
        return "too long" if is_too_long or len(self.ad) > construction.longest_ad else None


def parse_answer(
    where: str, label: str, mode: str, counter: object, *, must_fail: bool = False, **fields: object
) -> KnownAnswer:
    """Read an answer. `fields` are its key, input, output, iv or nonce, ad and tag, in hex."""
    parsed = {name: _hex(text, f"{where}: the {name} of {label}") for name, text in fields.items()}
    parsed = dict.fromkeys(("key", "input", "output"), b"") | parsed
    has_ciphertext = mode not in ("mac", "hash") and not must_fail
    if has_ciphertext and len(parsed["input"]) != len(parsed["output"]):
        error = UnequalLengths(
            f"{where}: {label} has {len(parsed['input'])} bytes of input and "
            f"{len(parsed['output'])} of output; give as many of each"
        )
        error.lengths = len(parsed["input"]), len(parsed["output"])
        raise error
    if type(counter) is not int or not 0 <= counter < STREAM_BLOCKS:
        raise InputError(f"{where}: the counter of {label} is {counter!r}; use 0 to 2^32 - 1")
    iv = parsed.pop("iv", b"") + parsed.pop("nonce", b"")
    return KnownAnswer(
        label=label, mode=mode, counter=counter, iv=iv, must_fail=must_fail, **parsed
    )


def _hex(text: object, what: str) -> bytes:
    if not isinstance(text, str):
        raise InputError(f"{what} is not a string; write it in hex, between quotes")
    try:
        return bytes.fromhex("".join(re.sub(r"\b0[xX]", "", text).split()))
    except ValueError:
        raise InputError(f"{what} is not hex; write two hex digits for each byte") from None


def vector_roles(cipher: Traced) -> tuple[Role, ...]:
    """What a description's vector gives besides a key: whole blocks, or a numbered keystream."""
    return (Role.LENGTH, Role.NONCE, Role.NUMBER) if cipher.kind == "stream" else (Role.BLOCKS,)


def own_answers(cipher: Traced) -> list[KnownAnswer]:
    """The description's vectors. Unlike a file's, each must fit the cipher."""
    answers, roles = [], vector_roles(cipher)
    for index, vector in enumerate(cipher.vectors):
        label = f"vectors[{index}]"
        fields = {name: getattr(vector, name) for name in ("key", "nonce", "input", "output")}
        answer = parse_answer(cipher.place, label, "", vector.counter, **fields)
        if misfit := answer.misfit(cipher, roles):
            raise InputError(f"{cipher.place}: {label} is {misfit}; mend it, or the cipher's sizes")
        answers.append(answer)
    return answers


def mode_answers(construction: Construction) -> list[KnownAnswer]:
    """The vectors of a mode's description that are for the cipher under it."""
    answers, place = [], construction.mode._place
    for index, vector in enumerate(construction.mode.vectors):
        if vector.cipher and not names.find(vector.cipher, [construction.cipher.name]):
            continue
        label, given = f"vectors[{index}]", ("key", "nonce", "ad", "input", "output", "tag")
        fields = {name: getattr(vector, name) for name in given}
        answer = parse_answer(place, label, construction.kind, vector.counter, **fields)
        if misfit := answer.misfit_in(construction):
            raise InputError(f"{place}: {label} is {misfit}; mend it, or name its cipher")
        answers.append(answer)
    return answers

"""The C interface: each function's parameters and contract."""

from typing import NamedTuple


class Parameter(NamedTuple):
    name: str
    c_type: str  # with {P} for the prefix
    suffix: str = ""

    @property
    def is_pointer(self) -> bool:
        return "*" in self.c_type or bool(self.suffix)


class Signature(NamedTuple):
    name: str
    parameters: tuple[Parameter, ...]
    contract: str  # with {key} and {block} for their sizes in bytes
    result: str = "void"

    def declaration(self, prefix: str) -> str:
        listed = ", ".join(p.c_type.format(P=prefix) + p.name + p.suffix for p in self.parameters)
        return f"{self.result} {prefix}_{self.name}({listed})"


_OUT, _IN = Parameter("out", "uint8_t *"), Parameter("in", "const uint8_t *")
_LENGTH, _STATE = Parameter("length", "size_t "), Parameter("state", "uint8_t *")
_KEY = Parameter("k", "const {P}_key *")


def _direction(verb: str, key_type: str) -> list[Signature]:
    setter = Parameter("k", f"{key_type} *"), Parameter("key", "const uint8_t *")
    one = Parameter("k", f"const {key_type} *"), _OUT, _IN
    return [
        Signature(f"set_{verb}_key", setter, "Fills *k from the {key} bytes at key."),
        Signature(verb, one, f"{verb.title()}s one block of {{block}} bytes."),
        Signature(
            f"{verb}_blocks",
            (*one, Parameter("blocks", "size_t ")),
            f"{verb.title()}s blocks of {{block}} bytes, each on its own (ECB).",
        ),
    ]


SIGNATURES = {
    signature.name: signature
    for signature in (
        *_direction("encrypt", "{P}_key"),
        Signature(
            "ctr",
            (_KEY, _OUT, _IN, _LENGTH, Parameter("counter", "uint8_t *")),
            "Encrypts or decrypts length bytes in counter mode. The counter is one big-endian "
            "number of {block} bytes, which wraps; it advances by the number of blocks begun.",
        ),
        Signature(
            "xor",
            (
                *(_KEY, _OUT, _IN, _LENGTH),
                Parameter("nonce", "const uint8_t ", "[12]"),
                Parameter("counter", "uint32_t "),
            ),
            "Encrypts or decrypts length bytes, from the {block}-byte block numbered counter. "
            "Returns OK; or TOO_LONG, with nothing written, if it needs a block past 2^32 - 1.",
            "uint32_t",
        ),
        *_direction("decrypt", "{P}_decrypt_key"),
        Signature("permute", (_STATE,), "Permutes {block} bytes in place."),
        Signature("inverse", (_STATE,), "Undoes the permutation of {block} bytes, in place."),
    )
}

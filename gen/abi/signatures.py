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
    is_public: bool = True
    reports_faults: bool = False  # it checks for faults, and so does all that it calls

    def with_status(self) -> "Signature":
        if self.name.startswith("wipe"):
            return self  # they compute nothing that could be compared
        if self.name.endswith("_init"):
            return self._replace(reports_faults=True)  # in the state, for the next update to return
        return self._replace(result="uint32_t", reports_faults=True)

    def declaration(self, prefix: str) -> str:
        listed = ", ".join(p.c_type.format(P=prefix) + p.name + p.suffix for p in self.parameters)
        return f"{self.result} {prefix}_{self.name}({listed or 'void'})"


def local(name: str, contract: str, *parameters: str, result: str = "void") -> Signature:
    """A routine that only its own file calls. A parameter is a pointer unless it starts with #."""
    listed = [
        Parameter(p.lstrip("#"), "size_t " if p[0] == "#" else "uint8_t *") for p in parameters
    ]
    return Signature(name, tuple(listed), contract, result, is_public=False)


_OUT, _IN = Parameter("out", "uint8_t *"), Parameter("in", "const uint8_t *")
_LENGTH, _STATE = Parameter("length", "size_t "), Parameter("state", "uint8_t *")
_KEY = Parameter("k", "const {P}_key *")


def _direction(verb: str, key_type: str) -> list[Signature]:
    setter = Parameter("k", f"{key_type} *"), Parameter("key", "const uint8_t *")
    one = Parameter("k", f"const {key_type} *"), _OUT, _IN
    return [
        Signature(f"set_{verb}_key", setter, "Fills *k from the {key} bytes at key."),
        Signature(
            f"set_{verb}_key_shares",
            (setter[0], *(Parameter(f"share{n}", "const uint8_t *") for n in (0, 1))),
            "Fills *k from a key that is the XOR of two shares of {key} bytes.",
        ),
        Signature(verb, one, f"{verb.title()}s one block of {{block}} bytes."),
        Signature(
            f"{verb}_blocks",
            (*one, Parameter("blocks", "size_t ")),
            f"{verb.title()}s blocks of {{block}} bytes, each on its own (ECB).",
        ),
    ]


_NONCE, _NUMBER = Parameter("nonce", "const uint8_t ", "[12]"), Parameter("counter", "uint32_t ")
_STREAM = Parameter("s", "{P}_state *")
_PIECE = _KEY, _STREAM, _OUT, _IN, _LENGTH
_COMPANIONS = (
    Signature(
        "ctr_init",
        (_STREAM, Parameter("counter", "const uint8_t *")),
        "Starts a message in counter mode, from a counter of {block} bytes.",
    ),
    Signature(
        "ctr_update",
        _PIECE,
        "Encrypts or decrypts the next length bytes. Any split gives the one-shot result.",
    ),
    Signature("xor_init", (_STREAM, _NONCE, _NUMBER), "Starts a message."),
    Signature(
        "xor_update",
        _PIECE,
        "Encrypts or decrypts the next length bytes. Any split gives the one-shot result. "
        "Returns OK; or TOO_LONG, with nothing changed, if it needs a block past 2^32 - 1.",
        "uint32_t",
    ),
    Signature("wipe_key", (Parameter("k", "{P}_key *"),), "Zeroes *k."),
    Signature("wipe_decrypt_key", (Parameter("k", "{P}_decrypt_key *"),), "Zeroes *k."),
    Signature("wipe_state", (_STREAM,), "Zeroes *s, which holds keystream."),
    Signature("selftest", (), "Runs known answers. Returns OK if all are right.", "uint32_t"),
)
COMPANIONS = frozenset(signature.name for signature in _COMPANIONS)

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
            (_KEY, _OUT, _IN, _LENGTH, _NONCE, _NUMBER),
            "Encrypts or decrypts length bytes, from the {block}-byte block numbered counter. "
            "Returns OK; or TOO_LONG, with nothing written, if it needs a block past 2^32 - 1.",
            "uint32_t",
        ),
        *_direction("decrypt", "{P}_decrypt_key"),
        Signature("permute", (_STATE,), "Permutes {block} bytes in place."),
        Signature("inverse", (_STATE,), "Undoes the permutation of {block} bytes, in place."),
        *_COMPANIONS,
    )
}

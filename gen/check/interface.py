"""The C interface as data, from which calls and the header's check are both made."""

from enum import Enum, auto
from typing import NamedTuple

from ..abi.module import Module
from ..describe.trace import Traced

STREAM_BLOCKS = 1 << 32


class Role(Enum):
    """What a parameter is."""

    NEW_SCHEDULE = auto()
    SCHEDULE = auto()
    KEY = auto()  # or its first share
    SHARE = auto()
    OUT = auto()
    IN = auto()
    STATE = auto()
    BLOCKS = auto()
    LENGTH = auto()
    COUNTER_BLOCK = auto()
    NONCE = auto()
    COUNTER = auto()


class Signature(NamedTuple):
    roles: tuple[Role, ...]
    backward: bool = False
    has_status: bool = False

    @property
    def sets_key(self) -> bool:
        return Role.NEW_SCHEDULE in self.roles

    @property
    def is_bulk(self) -> bool:
        return Role.BLOCKS in self.roles or Role.LENGTH in self.roles

    @property
    def key_type(self) -> str | None:
        if Role.STATE in self.roles:
            return None
        return "decrypt_key" if self.backward else "key"

    @property
    def setter(self) -> str:
        return "set_decrypt_key" if self.backward else "set_encrypt_key"


_SET = (Role.NEW_SCHEDULE, Role.KEY)
_ONE = (Role.SCHEDULE, Role.OUT, Role.IN)
SIGNATURES = {
    "set_encrypt_key": Signature(_SET),
    "encrypt": Signature(_ONE),
    "encrypt_blocks": Signature((*_ONE, Role.BLOCKS)),
    "ctr": Signature((*_ONE, Role.LENGTH, Role.COUNTER_BLOCK)),
    "xor": Signature((*_ONE, Role.LENGTH, Role.NONCE, Role.COUNTER), has_status=True),
    "set_decrypt_key": Signature(_SET, backward=True),
    "decrypt": Signature(_ONE, backward=True),
    "decrypt_blocks": Signature((*_ONE, Role.BLOCKS), backward=True),
    "set_encrypt_key_shares": Signature((*_SET, Role.SHARE)),
    "set_decrypt_key_shares": Signature((*_SET, Role.SHARE), backward=True),
    "permute": Signature((Role.STATE,)),
    "inverse": Signature((Role.STATE,), backward=True),
}
_BY_KIND = {
    "block": [
        *("set_encrypt_key", "encrypt", "encrypt_blocks", "ctr"),
        *("set_decrypt_key", "decrypt", "decrypt_blocks"),
    ],
    "stream": ["set_encrypt_key", "xor"],
    "permutation": ["permute", "inverse"],
}


def functions_of(cipher: Traced) -> list[str]:
    """What the interface promises for `cipher`."""
    return [f for f in _BY_KIND[cipher.kind] if cipher.backward or not SIGNATURES[f].backward]


def promised_by(module: Module) -> list[str]:
    """What the interface promises for the module's cipher in the module's variant."""
    functions = functions_of(module.cipher)
    if module.takes_shares:
        functions += [f"{name}_shares" for name in functions if SIGNATURES[name].sets_key]
    return functions


def has_status(module: Module, function: str) -> bool:
    if function in SIGNATURES:
        return module.has_status or SIGNATURES[function].has_status
    return function in ("selftest", "xor_update") or (
        function == "ctr_update" and module.has_status
    )


def is_masked(module: Module) -> bool:
    return module.protection.startswith("masked")


def is_sliced(module: Module) -> bool:
    """Whether every call costs a whole batch."""
    return is_masked(module) or module.protection == "bitsliced"


def generator_of(module: Module) -> str:
    """The symbol of the function that the user supplies if the module needs randomness."""
    return f"{module.prefix}_random"


def key_sizes(module: Module) -> dict[str, int]:
    """The size of each key type that the module's functions take."""
    sizes = {"key": module.key_bytes, "decrypt_key": module.decrypt_key_bytes}
    used = {SIGNATURES[function].key_type for function in module.functions}
    return {name: size for name, size in sizes.items() if name in used}

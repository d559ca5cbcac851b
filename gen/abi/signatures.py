"""C signatures. Each parameter has a role, so that protections and checks need know no mode."""

from collections.abc import Callable, Sequence
from enum import Enum, auto
from typing import NamedTuple

BlockFunction = Callable[[bytes, int], bytes]
"""The primitive under one key, of a block, or of a nonce and a block's number."""

Reference = Callable[[BlockFunction, Sequence[bytes], bytes, int], tuple[bytes, bytes]]
"""What a function must do, in plain Python.

It takes the primitive, the message's blocks, the counter block, IV or nonce, and the first
block's number. It gives the output, and the counter block, IV or nonce as the call leaves it.
"""


class Role(Enum):
    """What a parameter is."""

    KEYS = auto()  # a key structure
    NEW_KEYS = auto()  # one to fill
    REFRESHED = auto()  # one whose shares get new masks
    KEY = auto()  # the key's own bytes, or its first share
    SHARE = auto()  # its second share
    OUT = auto()
    IN = auto()
    IN_PLACE = auto()  # one block, which the output replaces
    BLOCKS = auto()  # how long IN and OUT are; without this or LENGTH, they are one block
    LENGTH = auto()  # the same, in bytes
    COUNTER_BLOCK = auto()  # it is read, and left as the next call needs it
    IV = auto()  # likewise
    NONCE = auto()  # bytes that number the blocks, and are only read
    AD = auto()  # associated data
    AD_LENGTH = auto()
    TAG = auto()  # one to check
    NEW_TAG = auto()  # one to write, or a digest
    NONCE_LENGTH = auto()  # that a key is bound to
    TAG_LENGTH = auto()  # likewise
    NUMBER = auto()  # that of the first block
    STATE = auto()  # a message in progress
    NEW_STATE = auto()  # one to start
    LAST_STATE = auto()  # one that has had all its pieces, and is only read
    WIPED = auto()
    OTHER = auto()  # of a local routine


class Parameter(NamedTuple):
    name: str
    c_type: str  # with {P} for the prefix
    suffix: str = ""
    role: Role = Role.OTHER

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
    backward: bool = False  # it belongs to the inverse of the primitive
    is_companion: bool = False  # it only calls or serves the other functions
    may_refuse: bool = False  # it returns TOO_LONG for a message past the mode's limit
    reference: Reference | None = None
    undoes: Reference | None = None  # the reference of the forward function that it inverts
    vector_mode: str = ""  # what files of vectors call its computation, such as "ecb"
    is_serial: bool = False  # each block needs the one before it, so it fills no batch
    one_shot: "Signature | None" = None  # the function whose message it starts, or takes in pieces

    @property
    def roles(self) -> tuple[Role, ...]:
        return tuple(parameter.role for parameter in self.parameters)

    @property
    def sets_key(self) -> bool:
        return Role.NEW_KEYS in self.roles

    @property
    def is_bulk(self) -> bool:
        return Role.BLOCKS in self.roles or Role.LENGTH in self.roles

    @property
    def takes_message(self) -> bool:
        return Role.IN in self.roles or Role.IN_PLACE in self.roles

    @property
    def has_status(self) -> bool:
        return self.result != "void"

    @property
    def key_type(self) -> str | None:
        """The type of the key structure that it takes, without the prefix."""
        takes_one = any(parameter.c_type.endswith("key *") for parameter in self.parameters)
        return key_type(self.backward) if takes_one else None

    @property
    def takes_state(self) -> bool:
        return any(parameter.c_type.endswith("state *") for parameter in self.parameters)

    @property
    def setter(self) -> str:
        return f"set_{verb(self.backward)}_key"

    def with_status(self) -> "Signature":
        if Role.WIPED in self.roles:
            return self  # it computes nothing that could be compared
        if Role.NEW_STATE in self.roles:
            return self._replace(reports_faults=True)  # in the state, for the next call to return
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


def verb(backward: bool) -> str:
    return "decrypt" if backward else "encrypt"


def key_type(backward: bool) -> str:
    return "decrypt_key" if backward else "key"


KEYS = Parameter("k", "const {P}_key *", role=Role.KEYS)
DECRYPT_KEYS = Parameter("k", "const {P}_decrypt_key *", role=Role.KEYS)
OUT = Parameter("out", "uint8_t *", role=Role.OUT)
IN = Parameter("in", "const uint8_t *", role=Role.IN)
BLOCKS = Parameter("blocks", "size_t ", role=Role.BLOCKS)
LENGTH = Parameter("length", "size_t ", role=Role.LENGTH)
STATE = Parameter("s", "{P}_state *", role=Role.STATE)

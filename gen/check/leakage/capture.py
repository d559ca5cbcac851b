"""Records one call of a module's C interface, with its key, input and randomness left open."""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

from ...abi.module import STATUS_OK, Module
from ...abi.signatures import Role, Signature
from ...simulation.image import Image
from ...simulation.machine import Violation
from ..driver import CARRIED
from ..oracle import iv_bytes
from .memory import HEAP_START
from .recorder import HasLeakageModel, Recorder
from .tape import TapeWord


class Provenance(IntEnum):
    KEY = 0
    INPUT = 1
    MASK = 2  # the key's second share
    RANDOM = 3


class Source(NamedTuple):
    origin: Provenance
    word: int


@dataclass(frozen=True, eq=False)
class Capture:
    module: Module
    signature: Signature
    length: int  # of the input
    recorder: Recorder
    output: list[TapeWord]  # the message, or a setter's key structure
    random_bytes: int

    @property
    def secrets(self) -> tuple[Provenance, ...]:
        """What enters the cipher. A message that is only XORed with a keystream never does."""
        signature = self.signature
        takes_blocks = not signature.sets_key and Role.LENGTH not in signature.roles
        taken = {Provenance.KEY: bool(signature.key_type), Provenance.INPUT: takes_blocks}
        return tuple(origin for origin in taken if taken[origin])


def capture(module: Module, image: Image, function: str, length: int) -> Capture:
    """Record a call in place, on aligned buffers, from a public IV, nonce and counter of zero.

    The key is set unobserved.
    """
    caller, signature = _Caller(module, image), module.signatures[function]
    recorder, values = caller.recorder, {}
    if signature.key_type:
        size = module.key_sizes[signature.key_type]
        values[Role.KEYS] = values[Role.NEW_KEYS] = start = caller.reserve(size)
        setter = signature if signature.sets_key else module.setter(signature, from_shares=True)
        caller.call(setter, values | caller.key(Role.SHARE in setter.roles))
    if not signature.sets_key:
        size, start = length, caller.place(length, caller.sources(Provenance.INPUT, length))
        values |= dict.fromkeys((Role.IN, Role.OUT, Role.IN_PLACE), start)
        values |= {Role.LENGTH: length, Role.BLOCKS: length // module.cipher.block_bytes}
        iv = caller.zeros(iv_bytes(signature.roles, module.cipher))
        values |= dict.fromkeys((*CARRIED, Role.NONCE), iv)
        caller.call(signature, values | {Role.NUMBER: 0})
    output = recorder.memory.read_words(start, size)
    return Capture(module, signature, length, recorder, output, caller.random_bytes)


class _Caller:
    def __init__(self, module: Module, image: Image) -> None:
        self._module, self._symbols = module, image.symbols
        self.recorder = Recorder(image, module.source)
        self.random_bytes = 0
        platform = module.platform()
        assert isinstance(platform, HasLeakageModel)
        self._core = platform.interpreter(self.recorder)
        self._free = HEAP_START
        self._drawn = dict.fromkeys(Provenance, 0)

    def call(self, signature: Signature, values: dict[Role, int]) -> None:
        module, generator = self._module, self._symbols.get(self._module.generator)
        self.recorder.restart()
        self.random_bytes = 0
        status = self._core.call(
            self._symbols[f"{module.prefix}_{signature.name}"].value,
            [values[role] for role in signature.roles],
            {generator.value: self._generate} if generator else {},
        )
        if signature.has_status and status.value != STATUS_OK:
            raise Violation(f"{signature.name} returns {status.value:#x}, not OK")

    def key(self, in_shares: bool) -> dict[Role, int]:
        size = self._module.cipher.key_bytes
        key = self.sources(Provenance.KEY, size)
        if not in_shares:
            return {Role.KEY: self.place(size, key)}
        masks = self.sources(Provenance.MASK, size)
        masked = [word ^ mask for word, mask in zip(key, masks, strict=True)]
        return {Role.KEY: self.place(size, masked), Role.SHARE: self.place(size, masks)}

    def sources(self, origin: Provenance, size: int) -> list[TapeWord]:
        first = self._drawn[origin]
        self._drawn[origin] = end = first + -(-size // 4)
        return [self.recorder.tape.source(Source(origin, word)) for word in range(first, end)]

    def reserve(self, size: int) -> int:
        start, self._free = self._free, self._free + size + -size % 16 + 16
        return start

    def place(self, size: int, words: list[TapeWord]) -> int:
        start = self.reserve(size)
        self.recorder.memory.write_words(start, size, words)
        return start

    def zeros(self, size: int) -> int:
        start = self.reserve(size)
        self.recorder.memory.write_bytes(start, bytes(size))
        return start

    def _generate(self, buffer: int, size: int) -> None:
        self.random_bytes += size
        self.recorder.memory.write_words(buffer, size, self.sources(Provenance.RANDOM, size))

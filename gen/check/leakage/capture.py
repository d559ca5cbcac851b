"""Records one call of a module's C interface, with its key, input and randomness left open."""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

from ...abi.module import STATUS_OK, Module
from ...simulation.image import Image
from ...simulation.machine import Violation
from ..interface import SIGNATURES, Role, generator_of, has_status, key_sizes
from .memory import HEAP_START
from .recorder import HasLeakageModel, Recorder
from .tape import Word

_NONCE_BYTES = 12


class Origin(IntEnum):
    KEY = 0
    INPUT = 1
    MASK = 2  # the key's second share
    RANDOM = 3


class Source(NamedTuple):
    origin: Origin
    word: int


@dataclass(frozen=True, eq=False)
class Capture:
    module: Module
    function: str
    length: int  # of the input
    recorder: Recorder
    output: list[Word]  # the message, or a setter's key structure
    random_bytes: int

    @property
    def secrets(self) -> tuple[Origin, ...]:
        """A message that is only XORed with a keystream never enters the cipher."""
        signature = SIGNATURES[self.function]
        takes_blocks = not signature.sets_key and Role.LENGTH not in signature.roles
        return (Origin.KEY,) * bool(signature.key_type) + (Origin.INPUT,) * takes_blocks


def capture(module: Module, image: Image, function: str, length: int) -> Capture:
    """In place, on aligned buffers, from a zero nonce and counter. The key is set unobserved."""
    caller, signature = _Caller(module, image), SIGNATURES[function]
    recorder, values = caller.recorder, {}
    if signature.key_type:
        size = key_sizes(module)[signature.key_type]
        values[Role.SCHEDULE] = values[Role.NEW_SCHEDULE] = start = caller.reserve(size)
        in_shares = f"{signature.setter}_shares"
        setter = in_shares if in_shares in module.functions else signature.setter
        setter = function if signature.sets_key else setter
        caller.call(setter, values | caller.key(Role.SHARE in SIGNATURES[setter].roles))
    if not signature.sets_key:
        size, start = length, caller.place(length, caller.sources(Origin.INPUT, length))
        values |= dict.fromkeys((Role.IN, Role.OUT, Role.STATE), start)
        values |= {Role.LENGTH: length, Role.BLOCKS: length // module.cipher.block_bytes}
        values[Role.NONCE] = caller.zeros(_NONCE_BYTES)
        values[Role.COUNTER_BLOCK] = caller.zeros(module.cipher.block_bytes)
        caller.call(function, values | {Role.COUNTER: 0})
    output = recorder.memory.read_words(start, size)
    return Capture(module, function, length, recorder, output, caller.random_bytes)


class _Caller:
    def __init__(self, module: Module, image: Image) -> None:
        self._module, self._symbols = module, image.symbols
        self.recorder = Recorder(image, module.source)
        self.random_bytes = 0
        platform = module.platform()
        assert isinstance(platform, HasLeakageModel)
        self._core = platform.interpreter(self.recorder)
        self._free = HEAP_START
        self._drawn = dict.fromkeys(Origin, 0)

    def call(self, function: str, values: dict[Role, int]) -> None:
        module, generator = self._module, self._symbols.get(generator_of(self._module))
        self.recorder.restart()
        self.random_bytes = 0
        status = self._core.call(
            self._symbols[f"{module.prefix}_{function}"].value,
            [values[role] for role in SIGNATURES[function].roles],
            {generator.value: self._generate} if generator else {},
        )
        if has_status(module, function) and status.value != STATUS_OK:
            raise Violation(f"{function} returns {status.value:#x}, not OK")

    def key(self, in_shares: bool) -> dict[Role, int]:
        size = self._module.cipher.key_bytes
        key = self.sources(Origin.KEY, size)
        if not in_shares:
            return {Role.KEY: self.place(size, key)}
        masks = self.sources(Origin.MASK, size)
        masked = [word ^ mask for word, mask in zip(key, masks, strict=True)]
        return {Role.KEY: self.place(size, masked), Role.SHARE: self.place(size, masks)}

    def sources(self, origin: Origin, size: int) -> list[Word]:
        first = self._drawn[origin]
        self._drawn[origin] = end = first + -(-size // 4)
        return [self.recorder.tape.source(Source(origin, word)) for word in range(first, end)]

    def reserve(self, size: int) -> int:
        start, self._free = self._free, self._free + size + -size % 16 + 16
        return start

    def place(self, size: int, words: list[Word]) -> int:
        start = self.reserve(size)
        self.recorder.memory.write_words(start, size, words)
        return start

    def zeros(self, size: int) -> int:
        start = self.reserve(size)
        self.recorder.memory.write_bytes(start, bytes(size))
        return start

    def _generate(self, buffer: int, size: int) -> None:
        self.random_bytes += size
        self.recorder.memory.write_words(buffer, size, self.sources(Origin.RANDOM, size))

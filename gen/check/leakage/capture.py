"""Records one call of a module's C interface, with its key, input and randomness left open."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from ...abi.module import STATUSES, Module
from ...abi.signatures import Role, Signature
from ...simulation.image import Image
from ...simulation.machine import Violation
from ..driver import CARRIED
from ..oracle import iv_bytes
from .memory import HEAP_START, junk
from .recorder import HasLeakageModel, Recorder, Samples
from .request import ObservedCall, tag_maker
from .results import INPUT, KEY, RIGHT_TAG, SAME_KEY, WRONG_TAG
from .tape import TapeWord

_STATES = (Role.NEW_STATE, Role.STATE, Role.LAST_STATE)  # in the order of a message's calls
_Arguments = dict[Role, int | TapeWord]


class Provenance(IntEnum):
    KEY = 0
    INPUT = 1
    MASK = 2  # the key's second share, and all that its setter draws
    RANDOM = 3  # what any other call draws
    NONCE = 4  # or an IV, or a counter


class Source(NamedTuple):
    origin: Provenance
    word: int


@dataclass(frozen=True, eq=False)
class Capture:
    module: Module
    observed: ObservedCall
    recorder: Recorder
    output: list[TapeWord]  # the message, or else the key structure
    random_bytes: int

    @property
    def secrets(self) -> tuple[str, ...]:
        """The tests that suit the call.

        A message that is only XORed with a keystream never enters the cipher, so it has no test
        of its own.
        """
        module, signature = self.module, self.observed.signature
        has_key, has_input = bool(signature.key_type), self.observed.has_message
        enters = bool(module.construction) or Role.LENGTH not in signature.roles
        suits = {
            KEY: has_key,
            INPUT: has_input and enters,
            SAME_KEY: has_input and has_key and module.is_masked,
        }
        return tuple(secret for secret in suits if suits[secret])

    def samples(self, models: Collection[int]) -> Samples:
        """Those of these models, but for any that only a nonce and fresh randomness decide."""
        samples = self.recorder.samples
        parts = np.array(self.recorder.tape.secret_parts(_is_secret), np.uint64)
        is_reached = parts[samples["old"]] != parts[samples["new"]]
        chosen: Samples = samples[np.isin(samples["model"], list(models)) & is_reached]
        return chosen


def _is_secret(source: Hashable) -> bool:
    assert isinstance(source, Source)
    return source.origin not in (Provenance.RANDOM, Provenance.NONCE)


def capture(module: Module, image: Image, call: ObservedCall) -> Capture:
    """Record a call in place, on aligned buffers, with associated data of zeros.

    The calls that must come before it are not observed: those that set the key, make a right tag,
    or pass a message in pieces.
    """
    caller, signature = _Caller(module, image), call.signature
    values: _Arguments = {}
    if module.construction:
        values[Role.NONCE_LENGTH] = module.usual_length("nonce")
        values[Role.TAG_LENGTH] = module.usual_length("tag")
    if signature.key_type:
        size = module.key_sizes[signature.key_type]
        start = caller.reserve(size)
        values |= dict.fromkeys((Role.KEYS, Role.NEW_KEYS, Role.REFRESHED), start)
        setter = signature if signature.sets_key else module.setter(signature, from_shares=True)
        caller.call(setter, values | caller.key(Role.SHARE in setter.roles))
    if call.has_message:
        start, size = caller.reserve(call.length), call.length
        values |= caller.message(call, start)
    if signature.takes_state:
        values |= dict.fromkeys(_STATES, caller.reserve(module.state_bytes))
        for role in _STATES:
            if role in signature.roles:
                break
            caller.call(next(s for s in module.signatures.values() if role in s.roles), values)
    if call.tag == RIGHT_TAG:  # this leaves the ciphertext in place of the message
        caller.call(tag_maker(module, signature), values)
    if not signature.sets_key:
        caller.call(signature, values, "BAD_TAG" if call.tag == WRONG_TAG else "OK")
    output = caller.recorder.memory.read_words(start, size)
    return Capture(module, call, caller.recorder, output, caller.random_bytes)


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

    def call(self, signature: Signature, values: _Arguments, expected: str = "OK") -> None:
        module, generator = self._module, self._symbols.get(self._module.generator)
        origin = Provenance.MASK if signature.sets_key else Provenance.RANDOM

        def generate(buffer: int, size: int) -> None:
            self.random_bytes += size
            self.recorder.memory.write_words(buffer, size, self._sources(origin, size))

        self.recorder.restart()
        self.random_bytes = 0
        arguments = (values[role] for role in signature.roles)
        status = self._core.call(
            self._symbols[f"{module.prefix}_{signature.name}"].value,
            [TapeWord(each) if isinstance(each, int) else each for each in arguments],
            {generator.value: generate} if generator else {},
        )
        if signature.has_status and status.value != STATUSES[expected]:
            raise Violation(f"{signature.name} returns {status.value:#x}, not {expected}")

    def key(self, in_shares: bool) -> _Arguments:
        size = self._module.key_length
        key = self._sources(Provenance.KEY, size)
        if not in_shares:
            return {Role.KEY: self._place(size, key)}
        masks = self._sources(Provenance.MASK, size)
        masked = [word ^ mask for word, mask in zip(key, masks, strict=True)]
        return {Role.KEY: self._place(size, masked), Role.SHARE: self._place(size, masks)}

    def message(self, call: ObservedCall, start: int) -> _Arguments:
        """Place the message at `start`, and all that goes with it."""
        module, length = self._module, call.length
        roles = (call.signature.one_shot or call.signature).roles
        self.recorder.memory.write_words(start, length, self._sources(Provenance.INPUT, length))
        values: _Arguments = dict.fromkeys((Role.IN, Role.OUT, Role.IN_PLACE), start)
        values |= {Role.LENGTH: length, Role.BLOCKS: length // module.cipher.block_bytes}
        size = iv_bytes(roles, module.cipher)
        if construction := module.construction:
            size, ad_length = module.usual_length("nonce"), call.ad_length or 0
            values |= {Role.AD: self._zeros(ad_length), Role.AD_LENGTH: ad_length}
            # Until a call writes the right tag there, it is a wrong one, the same in every trace.
            words = [junk(at) for at in range(0, construction.tag_size, 4)]
            tag = self._place(construction.tag_size, words)
            values |= dict.fromkeys((Role.TAG, Role.NEW_TAG), tag)
        return values | self._public_data(size, roles, length)

    def _public_data(self, size: int, roles: Collection[Role], length: int) -> _Arguments:
        """The nonce, IV or counter. It varies in masked code, but never so that a branch does."""
        number: int | TapeWord = 0
        if self._module.is_masked:
            start = self._place(size, self._sources(Provenance.NONCE, size))
            if Role.COUNTER_BLOCK in roles:  # no carry leaves its last bytes
                blocks = -(-length // size)
                counting = min(size, -(-blocks.bit_length() // 8))
                self.recorder.memory.write_bytes(start + size - counting, bytes(counting))
            if Role.NUMBER in roles:  # far from the last block
                number = self._sources(Provenance.NONCE, 4)[0] >> 1
        else:
            start = self._zeros(size)
        return {**dict.fromkeys((*CARRIED, Role.NONCE), start), Role.NUMBER: number}

    def reserve(self, size: int) -> int:
        start, self._free = self._free, self._free + size + -size % 16 + 16
        return start

    def _sources(self, origin: Provenance, size: int) -> list[TapeWord]:
        first = self._drawn[origin]
        self._drawn[origin] = end = first + -(-size // 4)
        return [self.recorder.tape.source(Source(origin, word)) for word in range(first, end)]

    def _place(self, size: int, words: list[TapeWord]) -> int:
        start = self.reserve(size)
        self.recorder.memory.write_words(start, size, words)
        return start

    def _zeros(self, size: int) -> int:
        start = self.reserve(size)
        self.recorder.memory.write_bytes(start, bytes(size))
        return start

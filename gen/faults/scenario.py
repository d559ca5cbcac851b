"""The calls that faults are injected into: keys, messages, and where they lie in RAM."""

import random
from dataclasses import dataclass

from roundsmith.gen.check.image import Span
from roundsmith.gen.check.interface import SIGNATURES, Role, key_sizes
from roundsmith.gen.check.oracle import Oracle
from roundsmith.gen.describe.ciphers import NONCE_BYTES
from roundsmith.gen.module import Module

RAM_START = 0x2000_0000
STACK_TOP = RAM_START + 0x4000
_CALLER_FRAME = 0x100
_GAP = 16
_NOWHERE = Span(RAM_START, 0)


@dataclass(frozen=True, kw_only=True)
class Scenario:
    function: str
    seed: int
    index: int
    key: bytes
    input: bytes
    arguments: tuple[int, ...]
    contents: dict[int, bytes]  # by address; the rest of RAM holds junk
    output: Span
    schedule: Span  # the key structure that the call only reads
    counter: Span
    expected: bytes | None  # None for a key structure, whose layout only the code knows
    expected_counter: bytes

    def chance(self, *purpose: object) -> random.Random:
        """The same numbers in every process, whatever else was drawn before."""
        return random.Random(repr((self.function, self.seed, self.index, *purpose)))


def ram_bytes(module: Module) -> int:
    """A power of two with room for every call: 32 KiB, unless keys or batches are very large."""
    buffers = sum(key_sizes(module).values()) + 2 * _length(module, "ctr") + module.cipher.key_bytes
    return 1 << (STACK_TOP - RAM_START + 4 * _CALLER_FRAME + buffers).bit_length()


def _key(module: Module, seed: int, index: int) -> bytes:
    return random.Random(f"key {seed} {index}").randbytes(module.cipher.key_bytes)


def make_scenario(
    module: Module, oracle: Oracle, function: str, seed: int, index: int, schedule: bytes
) -> Scenario:
    """Odd keys work in place, and the third and fourth of every four on misaligned buffers."""
    signature, block = SIGNATURES[function], module.cipher.block_bytes
    roles, chance = signature.roles, random.Random(f"message {seed} {index}")
    key, length = _key(module, seed, index), _length(module, function)
    blocks = -(-length // block)
    iv, counter, advanced = b"", 0, b""
    if Role.COUNTER_BLOCK in roles:
        iv = _counter_block(block, index, chance)
        advanced = ((int.from_bytes(iv) + blocks) % 256**block).to_bytes(block)
    elif Role.NONCE in roles:
        iv, counter = chance.randbytes(NONCE_BYTES), chance.getrandbits(31)
    data, expected = b"", None
    if not signature.sets_key:
        plain = chance.randbytes(length)
        enciphered = oracle.forward(key, plain, iv, counter)
        data, expected = (enciphered, plain) if signature.backward else (plain, enciphered)

    fresh = key_sizes(module).get(signature.key_type or "", 0)
    held = {Role.SCHEDULE: schedule, Role.NEW_SCHEDULE: chance.randbytes(fresh), Role.KEY: key}
    held |= {Role.IN: data, Role.STATE: data, Role.OUT: chance.randbytes(length)}
    held |= {Role.COUNTER_BLOCK: iv, Role.NONCE: iv}
    if Role.SHARE in roles:
        held[Role.SHARE] = chance.randbytes(len(key))
        held[Role.KEY] = bytes(a ^ b for a, b in zip(key, held[Role.SHARE], strict=True))
    in_place, misaligned = index % 2 == 1, index % 4 >= 2
    spans: dict[Role, Span] = {}
    free = STACK_TOP + _CALLER_FRAME
    for role in roles:
        if role in held and not (in_place and role is Role.OUT):
            is_structure = role in (Role.SCHEDULE, Role.NEW_SCHEDULE)
            offset = chance.randrange(1, 4) if misaligned and not is_structure else 0
            spans[role] = Span((free // _GAP + 2) * _GAP + offset, len(held[role]))
            free = spans[role].end
    contents = {span.start: held[role] for role, span in spans.items()}
    if in_place and Role.OUT in roles:
        spans[Role.OUT] = spans[Role.IN]
    values = {role: span.start for role, span in spans.items()}
    values |= {Role.BLOCKS: blocks, Role.LENGTH: length, Role.COUNTER: counter}
    return Scenario(
        function=function,
        seed=seed,
        index=index,
        key=key,
        input=data,
        arguments=tuple(values[role] for role in roles),
        contents=contents,
        output=next(spans[r] for r in (Role.OUT, Role.STATE, Role.NEW_SCHEDULE) if r in spans),
        schedule=spans.get(Role.SCHEDULE, _NOWHERE),
        counter=spans.get(Role.COUNTER_BLOCK, _NOWHERE),
        expected=expected,
        expected_counter=advanced,
    )


def _length(module: Module, function: str) -> int:
    """Long enough that the loop over blocks turns, and that each kind of tail runs."""
    signature, block = SIGNATURES[function], module.cipher.block_bytes
    if not signature.is_bulk:
        return block
    whole = (module.batch_blocks + 1) * block
    return whole + block - 1 if Role.LENGTH in signature.roles else whole


def _counter_block(size: int, index: int, chance: random.Random) -> bytes:
    """The first increment carries through half of the block, or for other keys more or less."""
    ones = (size // 2 + index) % (size + 1)
    return bytes(chance.randrange(1, 0x80) for _ in range(size - ones)) + b"\xff" * ones

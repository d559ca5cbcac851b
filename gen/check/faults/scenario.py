"""The calls that faults are injected into: keys, messages, and where they lie in RAM."""

import random
from dataclasses import dataclass
from typing import NamedTuple

from ...abi.module import STATUS_OK, STATUS_TOO_LONG, Module
from ...describe.ciphers import NONCE_BYTES
from ...simulation.image import Span
from ..interface import SIGNATURES, STREAM_BLOCKS, Role, Signature, key_sizes
from ..oracle import Oracle
from .junk import Junk
from .shapes import Reach, Shape, pieces, whole_messages

RAM_START = 0x2000_0000
STACK_TOP = RAM_START + 0x4000
_CALLER_FRAME = 0x100
_GAP = 16
_NOWHERE = Span(RAM_START, 0)

# In these, the state is a `P_state`, whose layout only the code knows.
_UPDATE = Signature((Role.SCHEDULE, Role.STATE, Role.OUT, Role.IN, Role.LENGTH))
STREAMING = {
    "ctr_init": Signature((Role.STATE, Role.COUNTER_BLOCK)),
    "ctr_update": _UPDATE,
    "xor_init": Signature((Role.STATE, Role.NONCE, Role.COUNTER)),
    "xor_update": _UPDATE,
}


@dataclass(frozen=True, kw_only=True)
class Scenario:
    function: str
    seed: int
    index: int
    key: bytes
    input: bytes
    arguments: tuple[int, ...]
    contents: dict[int, bytes]  # by address; the rest of RAM holds junk
    junk: Junk
    output: Span
    schedule: Span  # the key structure that the call only reads
    counter: Span
    state: Span  # of a streaming function
    expected: bytes | None  # None for a key structure, whose layout only the code knows
    expected_counter: bytes
    expected_status: int
    earlier: "Scenario | None" = None  # a call that runs first, and leaves its junk

    def chance(self, *purpose: object) -> random.Random:
        """The same numbers in every process, whatever else was drawn before."""
        return random.Random(repr((self.function, self.seed, self.index, *purpose)))


class _Start(NamedTuple):
    """Where a message's keystream starts."""

    iv: bytes = b""  # a counter block or a nonce
    counter: int = 0


def faulted_functions(module: Module) -> tuple[str, ...]:
    return *module.functions, *(name for name in module.companions if name in STREAMING)


def ram_bytes(module: Module) -> int:
    """A power of two with room for every call: 32 KiB, unless keys or batches are very large."""
    longest = max(shape.length for shape in whole_messages(module) + pieces(module))
    structures = sum(key_sizes(module).values()) + module.state_bytes
    buffers = structures + 2 * longest + module.cipher.key_bytes
    return 1 << (STACK_TOP - RAM_START + 4 * _CALLER_FRAME + buffers).bit_length()


def signature_of(function: str) -> Signature:
    return STREAMING.get(function) or SIGNATURES[function]


def shape_of(module: Module, function: str, index: int) -> Shape:
    shapes = pieces(module) if function in STREAMING else whole_messages(module)
    return shapes[index % len(shapes)]


def piece_of(module: Module, function: str, index: int) -> range:
    """The bytes of the message that the call works on."""
    signature, block = signature_of(function), module.cipher.block_bytes
    length, _, done = shape_of(module, function, index)
    if signature is _UPDATE:
        return range(done, done + length)
    if Role.BLOCKS in signature.roles:
        return range(max(length - length % block, block) if length else 0)
    if signature.is_bulk:
        return range(length)
    return range(0 if signature.sets_key or function in STREAMING else block)


def make_scenario(
    module: Module,
    oracle: Oracle,
    function: str,
    seed: int,
    index: int,
    schedule: bytes,
    state: bytes = b"",
    piece: range | None = None,
) -> Scenario:
    """The call for one of the seed's keys. Odd keys work in place.

    An update may be given another `piece` of its key's message. With no `state`, it holds junk.
    """
    signature, block = signature_of(function), module.cipher.block_bytes
    roles, is_streaming = signature.roles, function in STREAMING
    piece = piece_of(module, function, index) if piece is None else piece
    chance = random.Random(f"message {seed} {index} {piece}")
    key = random.Random(f"key {seed} {index}").randbytes(module.cipher.key_bytes)
    iv, counter = _start(module, function, seed, index)
    data, old = chance.randbytes(len(piece)), chance.randbytes(len(piece))
    blocks, in_place = -(-piece.stop // block), index % 2 == 1
    is_refused = bool(piece) and counter + blocks > STREAM_BLOCKS
    if is_refused:
        expected = data if in_place else old
    else:
        expected = oracle.forward(key, bytes(piece.start) + data, iv, counter)[piece.start :]
    if signature.backward:
        data, expected = expected, data

    fresh = key_sizes(module).get(signature.key_type or "", 0)
    held = {Role.SCHEDULE: schedule, Role.NEW_SCHEDULE: chance.randbytes(fresh), Role.KEY: key}
    held |= {Role.IN: data, Role.OUT: old, Role.STATE: state if is_streaming else data}
    held |= {Role.COUNTER_BLOCK: iv, Role.NONCE: iv}
    if Role.SHARE in roles:
        held[Role.SHARE] = chance.randbytes(len(key))
        held[Role.KEY] = bytes(a ^ b for a, b in zip(key, held[Role.SHARE], strict=True))
    sizes = {role: len(held[role]) for role in roles if role in held}
    structures = {Role.SCHEDULE, Role.NEW_SCHEDULE}
    if is_streaming:
        sizes[Role.STATE] = module.state_bytes
        structures.add(Role.STATE)
    if in_place:
        sizes.pop(Role.OUT, None)
    spans = _lay_out(sizes, structures, index)
    contents = {span.start: held[role] for role, span in spans.items()}
    if in_place and Role.OUT in roles:
        spans[Role.OUT] = spans[Role.IN]
    values = {role: span.start for role, span in spans.items()}
    values |= {Role.BLOCKS: blocks, Role.LENGTH: len(piece), Role.COUNTER: counter}
    arguments = tuple(values[role] for role in roles)
    junk = Junk(arguments, [*spans.values(), *_open_memory(module)])
    state_span = spans.pop(Role.STATE) if is_streaming else _NOWHERE
    outputs = (spans[role] for role in (Role.OUT, Role.STATE, Role.NEW_SCHEDULE) if role in spans)
    advances = Role.COUNTER_BLOCK in roles and not is_streaming
    return Scenario(
        function=function,
        seed=seed,
        index=index,
        key=key,
        input=data,
        arguments=arguments,
        contents=contents,
        junk=junk,
        output=next(outputs, _NOWHERE),
        schedule=spans.get(Role.SCHEDULE, _NOWHERE),
        counter=spans[Role.COUNTER_BLOCK] if advances else _NOWHERE,
        state=state_span,
        expected=None if signature.sets_key else expected,
        expected_counter=_counter_block(int.from_bytes(iv) + blocks, block) if advances else b"",
        expected_status=STATUS_TOO_LONG if is_refused else STATUS_OK,
    )


def _lay_out(sizes: dict[Role, int], structures: set[Role], index: int) -> dict[Role, Span]:
    """The third and fourth of every four keys have misaligned buffers."""
    spans, free, chance = {}, STACK_TOP + _CALLER_FRAME, random.Random(f"layout {index}")
    for role, size in sizes.items():
        offset = chance.randrange(1, 4) if index % 4 >= 2 and role not in structures else 0
        spans[role] = Span((free // _GAP + 2) * _GAP + offset, size)
        free = spans[role].end
    return spans


def _open_memory(module: Module) -> list[Span]:
    """The stack that a call may use, and RAM but for its last bytes."""
    stack = min(module.stack_bytes or 0, STACK_TOP - RAM_START)
    return [Span(STACK_TOP - stack, stack), Span(RAM_START, ram_bytes(module) - _CALLER_FRAME)]


def _start(module: Module, function: str, seed: int, index: int) -> _Start:
    """An `_init` and its `_update` get the same."""
    if function not in STREAMING and Role.LENGTH not in signature_of(function).roles:
        return _Start()
    block, chance = module.cipher.block_bytes, random.Random(f"start {seed} {index}")
    length, reach, done = shape_of(module, function, index)
    blocks = -(-(done + length) // block)
    room = max(blocks - 1 if reach is Reach.PAST_LAST_BLOCK else blocks, 1)
    if module.cipher.kind == "stream":
        counter = chance.getrandbits(31) if reach is Reach.ANYWHERE else STREAM_BLOCKS - room
        return _Start(chance.randbytes(NONCE_BYTES), counter)
    if reach is not Reach.ANYWHERE:
        return _Start(_counter_block(-room, block))
    # An increment carries through half of the block, or for other keys more or less. In an update,
    # it is the first increment that the call itself makes.
    ones = (block // 2 + index) % (block + 1)
    top = bytes(chance.randrange(1, 0x80) for _ in range(block - ones))
    used = -(-done // block)
    return _Start(_counter_block(int.from_bytes(top + b"\xff" * ones) - used, block))


def _counter_block(number: int, size: int) -> bytes:
    return (number % (1 << 8 * size)).to_bytes(size)

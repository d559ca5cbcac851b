"""The calls that faults are injected into: keys, messages, and where they lie in RAM."""

import random
from dataclasses import dataclass
from typing import NamedTuple

from ...abi.module import STATUS_OK, STATUS_TOO_LONG, STREAM_BLOCKS, Module
from ...abi.signatures import Role
from ...describe.ciphers import NONCE_BYTES
from ...simulation.image import Span
from ..driver import CARRIED, xor
from ..oracle import Oracle, iv_bytes
from .junk import JunkWords
from .shapes import Reach, Shape, pieces, whole_messages

RAM_START = 0x2000_0000
STACK_TOP = RAM_START + 0x4000
_CALLER_FRAME = 0x100
_GAP = 16
NOWHERE = Span(RAM_START, 0)
_STATES = (Role.STATE, Role.NEW_STATE)
_STRUCTURES = (Role.KEYS, Role.NEW_KEYS, Role.LAST_STATE, *_STATES)  # aligned, as their types are
FORGERIES = WRONG_TAG, CHANGED_DATA = "wrong_tag", "changed_data"


@dataclass(frozen=True, kw_only=True)
class Scenario:
    function: str
    seed: int
    index: int
    key: bytes
    input: bytes
    arguments: tuple[int, ...]
    contents: dict[int, bytes]  # by address; the rest of RAM holds junk
    junk: JunkWords
    output: Span
    keys: Span  # the key structure that the call only reads
    counter: Span  # or the IV
    counts_on_failure: bool  # it must be right even after a fault is detected, as an IV need not
    state: Span  # of a streaming function
    expected: bytes | None  # None for a key structure, whose layout only the code knows
    expected_counter: bytes
    expected_status: int
    earlier: "Scenario | None" = None  # a call that runs first, and leaves its junk
    forgery: str = ""  # one of FORGERIES, if the call must refuse its tag

    @property
    def name(self) -> str:
        return _call_name(self.function, self.forgery)

    def chance(self, *purpose: object) -> random.Random:
        """A generator that gives the same numbers in every process, whatever was drawn before."""
        return random.Random(repr((self.function, self.seed, self.index, *purpose)))


class _Start(NamedTuple):
    """Where a message starts."""

    iv: bytes = b""  # a counter block, an IV or a nonce
    counter: int = 0


def faulted_functions(module: Module) -> tuple[str, ...]:
    """The functions to fault: not the wipes, the self-test, or those whose state goes unused."""
    signatures = module.signatures
    if module.construction:
        ends = any(Role.LAST_STATE in each.roles for each in signatures.values())
        streaming = [name for name in module.companions if ends and signatures[name].one_shot]
    else:
        streaming = [n for n in module.companions if module.partner(signatures[n], Role.STATE)]
    return *module.functions, *streaming


def faulted_calls(module: Module) -> dict[str, tuple[str, str]]:
    """Each function and forgery to try, by the name that a report gives the pair."""
    return {
        _call_name(function, forgery): (function, forgery)
        for function in faulted_functions(module)
        for forgery in ("", *FORGERIES)
        if not forgery or Role.TAG in module.signatures[function].roles
    }


def _call_name(function: str, forgery: str) -> str:
    return f"{function}_{forgery}" if forgery else function


def ram_bytes(module: Module) -> int:
    """The RAM that every call fits in: 32 KiB, unless keys or batches are very large."""
    longest = max(shape.length for shape in whole_messages(module) + pieces(module))
    structures = sum(module.key_sizes.values()) + module.state_bytes
    buffers = structures + 2 * longest + module.cipher.key_bytes
    return 1 << (STACK_TOP - RAM_START + 4 * _CALLER_FRAME + buffers).bit_length()


def shape_of(module: Module, function: str, index: int) -> Shape:
    shapes = pieces(module) if module.signatures[function].one_shot else whole_messages(module)
    return shapes[index % len(shapes)]


def piece_of(module: Module, function: str, index: int) -> range:
    """The bytes of the message that the call works on."""
    signature, block = module.signatures[function], module.cipher.block_bytes
    length, _, done = shape_of(module, function, index)
    if Role.STATE in signature.roles:
        return range(done, done + length)
    if Role.BLOCKS in signature.roles:
        return range(max(length - length % block, block) if length else 0)
    if signature.is_bulk:
        return range(length)
    return range(block if signature.takes_message else 0)


def make_scenario(
    module: Module,
    oracle: Oracle,
    function: str,
    seed: int,
    index: int,
    keys: bytes,
    state: bytes = b"",
    piece: range | None = None,
) -> Scenario:
    """The call for one of the seed's keys. Odd keys work in place.

    An update may be given another `piece` of its key's message. With no `state`, it holds junk.
    """
    signature, block = module.signatures[function], module.cipher.block_bytes
    roles = signature.roles
    piece = piece_of(module, function, index) if piece is None else piece
    chance = random.Random(f"message {seed} {index} {piece}")
    key_bytes = module.cipher.key_bytes
    key = module.built_in_key or random.Random(f"key {seed} {index}").randbytes(key_bytes)
    iv, counter = _start(module, function, seed, index)
    data, old = chance.randbytes(len(piece)), chance.randbytes(len(piece))
    blocks, in_place = -(-piece.stop // block), index % 2 == 1
    is_refused = bool(piece) and counter + blocks > STREAM_BLOCKS
    expected, left = b"", b""
    if is_refused:
        expected = data if in_place else old
    elif signature.takes_message:
        example = oracle.example(signature, key, bytes(piece.start) + data, iv, counter)
        data, expected, left = (
            example.data[piece.start :],
            example.output[piece.start :],
            example.iv,
        )

    fresh = module.key_sizes.get(signature.key_type or "", 0)
    held = {Role.KEYS: keys, Role.NEW_KEYS: chance.randbytes(fresh), Role.KEY: key}
    held |= {Role.IN: data, Role.IN_PLACE: data, Role.OUT: old}
    held |= dict.fromkeys(_STATES, state) | dict.fromkeys((*CARRIED, Role.NONCE), iv)
    if Role.SHARE in roles:
        held[Role.SHARE] = chance.randbytes(len(key))
        held[Role.KEY] = xor(key, held[Role.SHARE])
    sizes = {r: module.state_bytes if r in _STATES else len(held[r]) for r in roles if r in held}
    if in_place:
        sizes.pop(Role.OUT, None)
    if module.built_in_key:
        sizes.pop(Role.KEYS, None)
    spans = lay_out(sizes, index)
    contents = {span.start: held[role] for role, span in spans.items()}
    if in_place and Role.OUT in roles:
        spans[Role.OUT] = spans[Role.IN]
    values = {Role.KEYS: 0} | {role: span.start for role, span in spans.items()}
    values |= {Role.BLOCKS: blocks, Role.LENGTH: len(piece), Role.NUMBER: counter}
    arguments = tuple(values[role] for role in roles)
    junk = JunkWords(arguments, [*spans.values(), *open_memory(module)])

    def first(*wanted: Role) -> Span:
        return next((spans[role] for role in wanted if role in spans), NOWHERE)

    counter_span = first(*CARRIED)
    return Scenario(
        function=function,
        seed=seed,
        index=index,
        key=key,
        input=data,
        arguments=arguments,
        contents=contents,
        junk=junk,
        output=first(Role.OUT, Role.IN_PLACE, Role.NEW_KEYS),
        keys=spans.get(Role.KEYS, NOWHERE),
        counter=counter_span,
        counts_on_failure=Role.COUNTER_BLOCK in roles,
        state=first(*_STATES),
        expected=None if signature.sets_key else expected,
        expected_counter=left if counter_span.size else b"",
        expected_status=STATUS_TOO_LONG if is_refused else STATUS_OK,
    )


def lay_out(sizes: dict[Role, int], index: int) -> dict[Role, Span]:
    """Place the buffers. The third and fourth of every four keys have misaligned ones."""
    spans, free, chance = {}, STACK_TOP + _CALLER_FRAME, random.Random(f"layout {index}")
    for role, size in sizes.items():
        offset = chance.randrange(1, 4) if index % 4 >= 2 and role not in _STRUCTURES else 0
        spans[role] = Span((free // _GAP + 2) * _GAP + offset, size)
        free = spans[role].end
    return spans


def open_memory(module: Module) -> list[Span]:
    """The stack that a call may use, and RAM but for its last bytes."""
    stack = min(module.stack_bytes or 0, STACK_TOP - RAM_START)
    return [Span(STACK_TOP - stack, stack), Span(RAM_START, ram_bytes(module) - _CALLER_FRAME)]


def _start(module: Module, function: str, seed: int, index: int) -> _Start:
    """Choose where the message starts. An `_init` and its `_update` get the same."""
    signature = module.signatures[function]
    roles, block = (signature.one_shot or signature).roles, module.cipher.block_bytes
    chance = random.Random(f"start {seed} {index}")
    if Role.COUNTER_BLOCK not in roles and Role.NUMBER not in roles:
        return _Start(chance.randbytes(iv_bytes(roles, module.cipher)))
    length, reach, done = shape_of(module, function, index)
    blocks = -(-(done + length) // block)
    room = max(blocks - 1 if reach is Reach.PAST_LAST_BLOCK else blocks, 1)
    if Role.NUMBER in roles:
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

"""Fills in what a leakage test was not told, and refuses what it cannot do."""

from bisect import bisect_left
from typing import NamedTuple

from ... import names
from ...abi.module import Module
from ...abi.signatures import Role, Signature
from ...errors import InputError
from ...modes.described.signatures import interface_of
from ..driver import Case, Driver
from ..mode_lengths import loop_blocks
from ..oracle import iv_bytes
from ..program import Executable
from .recorder import MAX_INSTRUCTIONS
from .results import FIXED_VALUES, MIN_TRACES, MODELS, RIGHT_TAG, TAGS, WRONG_TAG

MAX_LENGTH = 1 << 16
_TRIAL_BYTES = 512  # enough for a bulk function to reach its steady pace
_TAIL_BYTES = 7  # a word, and bytes that make no word
_MARGIN = 1.05  # for the error in an estimate of instructions


class ObservedCall(NamedTuple):
    signature: Signature
    length: int  # of the message, or else of the key
    ad_length: int | None = None  # if it takes associated data
    tag: str | None = None  # if it checks one: whether that is right or wrong

    @property
    def has_message(self) -> bool:
        return _has_message(self.signature)


def chosen_call(
    module: Module,
    function: str | None = None,
    length: int | None = None,
    ad_length: int | None = None,
    tag: str | None = None,
) -> ObservedCall:
    signature = module.signatures[_chosen_function(module, function)]
    return ObservedCall(
        signature,
        _chosen_length(module, signature, length),
        _chosen_ad_length(module, signature, ad_length),
        _chosen_tag(module, signature, tag),
    )


def tag_maker(module: Module, checker: Signature) -> Signature:
    """The function that writes the tag which `checker` accepts."""
    assert module.construction
    makers = (each for each in interface_of(module.construction) if Role.NEW_TAG in each.roles)
    name = next(each.name for each in makers if each.takes_state == checker.takes_state)
    if name not in module.signatures:
        raise InputError(f"the right tag for {checker.name} comes from {name}; add that to --only")
    return module.signatures[name]


def _has_message(signature: Signature) -> bool:
    return signature.takes_message or Role.LAST_STATE in signature.roles


def _chosen_function(module: Module, name: str | None) -> str:
    """The function of that name, or else the first that takes a message: a bulk one, if any is."""
    if name is None:
        takers = (each for each in module.workers if each.takes_message)
        name = min(takers, key=lambda each: (each.is_companion, not each.is_bulk)).name
    name = name.removeprefix(f"{module.prefix}_")
    testable = [each.name for each in module.signatures.values() if _is_testable(each)]
    if not (
        refused := names.find(name, [each for each in module.exported if each not in testable])
    ):
        return names.choose("function", name, testable)
    raise InputError(
        f"{refused} computes nothing from a secret, so there is nothing to test; "
        f"use one of {', '.join(testable)}"
    )


def _is_testable(signature: Signature) -> bool:
    if signature.one_shot:
        return _has_message(signature) or bool(signature.key_type)
    return not signature.is_companion or Role.REFRESHED in signature.roles


def _chosen_length(module: Module, signature: Signature, length: int | None) -> int:
    has_message, block = _has_message(signature), module.cipher.block_bytes
    if not has_message or not (signature.is_bulk or signature.one_shot):
        size = block if has_message else module.key_length
        if length not in (None, size):
            raise InputError(f"{signature.name} always takes {size} bytes; leave the length out")
        return size
    step = block if Role.BLOCKS in signature.roles else 1
    least, most = step, MAX_LENGTH
    if construction := module.construction:
        least, most = 0, min(most, construction.longest(module.usual_length("nonce")))
    if length is None:
        return min(_usual_length(module, signature) // step * step, most)
    if not least <= length <= most or length % step:
        whole = f", in whole blocks of {step}" if step > 1 else ""
        raise InputError(f"the length is {length}; use {least} to {most} bytes{whole}")
    return length


def _usual_length(module: Module, signature: Signature) -> int:
    """Enough for each part of the code to run: a batch, a chain of blocks, and any tail."""
    construction, lanes = module.construction, module.lanes(signature)
    block = loop_blocks(construction)[-1] if construction else module.cipher.block_bytes
    blocks = lanes + (module.is_masked and lanes > 1)  # one more, for the word-wise engine
    if construction or Role.IV in signature.roles:
        blocks = max(blocks, 2)
    return block * blocks + (_tail(block) if construction or module.is_masked else 0)


def _tail(block: int) -> int:
    return min(_TAIL_BYTES, block - 1)


def _chosen_ad_length(module: Module, signature: Signature, length: int | None) -> int | None:
    if Role.AD not in signature.roles:
        if length is not None:
            raise InputError(f"{signature.name} takes no associated data; leave its length out")
        return None
    assert module.construction
    most = min(MAX_LENGTH, module.construction.longest_ad)
    if length is None:
        block = loop_blocks(module.construction, "ad")[-1]
        return min(block + _tail(block), most)
    if not 0 <= length <= most:
        raise InputError(f"the length of the associated data is {length}; use 0 to {most} bytes")
    return length


def _chosen_tag(module: Module, signature: Signature, tag: str | None) -> str | None:
    if Role.TAG not in signature.roles:
        if tag is not None:
            raise InputError(f"{signature.name} checks no tag; leave the tag out")
        return None
    chosen = WRONG_TAG if tag is None else names.choose("tag", tag, TAGS)
    if chosen == RIGHT_TAG:
        tag_maker(module, signature)
    return chosen


def check_numbers(traces: int, seed: int, models: int, fixed_values: int) -> None:
    if traces < MIN_TRACES:
        raise InputError(f"{traces} traces are too few for a t-test; use {MIN_TRACES} or more")
    if seed < 0:
        raise InputError(f"the seed is {seed}; use 0 or more")
    if not models:
        raise InputError(f"no model is chosen; use some of {', '.join(MODELS)}")
    if not fixed_values:
        raise InputError(f"no fixed value is chosen; use some of {', '.join(FIXED_VALUES)}")


def check_duration(program: Executable, call: ObservedCall) -> None:
    """Refuse a message that is too long to record, judging by two short calls in the emulator."""
    module, signature, length = program.module, call.signature, call.length
    batch = module.cipher.block_bytes * module.lanes(signature)
    trial = _TRIAL_BYTES + -_TRIAL_BYTES % batch
    if module.construction or not signature.is_bulk or length <= 2 * trial:
        return
    driver = Driver(program)
    once, twice = (_instructions(driver, signature, size) for size in (trial, 2 * trial))
    overhead, pace = 2 * once - twice, (twice - once) / trial
    if (needed := overhead + pace * (length + -length % batch)) > _MARGIN * MAX_INSTRUCTIONS:
        batches = max(1, int((MAX_INSTRUCTIONS / _MARGIN - overhead) / pace) // batch)
        raise InputError(
            f"{signature.name} on {length} bytes runs about {round(needed, -4):,.0f} instructions, "
            f"and a trace holds {MAX_INSTRUCTIONS:,}; use a length of {batches * batch} or less"
        )


def _instructions(driver: Driver, signature: Signature, length: int) -> int:
    cipher, addresses = driver.module.cipher, sorted(driver.program.image.lines)
    iv = bytes(iv_bytes((signature.one_shot or signature).roles, cipher))
    case = Case(signature, bytes(cipher.key_bytes), bytes(length), iv=iv)
    path = driver.run(case, traced=True).run.path
    return sum(bisect_left(addresses, s.end) - bisect_left(addresses, s.start) for s in path)

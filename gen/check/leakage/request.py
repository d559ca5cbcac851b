"""Fills in what a leakage test was not told, and refuses what it cannot do."""

from bisect import bisect_left

from ... import names
from ...abi.module import Module
from ...abi.signatures import Role, Signature
from ...errors import InputError
from ..driver import Case, Driver
from ..oracle import iv_bytes
from ..program import Executable
from .recorder import MAX_INSTRUCTIONS
from .results import FIXED_VALUES, MIN_TRACES, MODELS

MAX_LENGTH = 1 << 16
_TRIAL_BYTES = 512  # enough for a bulk function to reach its steady pace
_MARGIN = 1.05  # for the error in an estimate of instructions


def chosen_function(module: Module, name: str | None) -> str:
    """The function of that name, or else the first that takes a message: a bulk one, if any is."""
    if name is None:
        takers = (each for each in module.workers if each.takes_message)
        name = min(takers, key=lambda each: (each.is_companion, not each.is_bulk)).name
    name = name.removeprefix(f"{module.prefix}_")
    if not (companion := names.find(name, module.companions)):
        return names.choose("function", name, module.functions)
    signature = module.signatures[companion]
    if signature.takes_message and signature.one_shot:
        whole = signature.one_shot.name
        mend = (
            f"use the function {whole}" if whole in module.functions else f"add {whole} to --only"
        )
        raise InputError(
            f"{companion} cannot be tested: it keeps plain keystream in its state, and leaves the "
            f"cipher to {whole}; {mend}"
        )
    raise InputError(
        f"{companion} computes nothing from a secret, so there is nothing to test; "
        f"use one of {', '.join(module.functions)}"
    )


def chosen_length(module: Module, function: str, length: int | None) -> int:
    signature, block = module.signatures[function], module.cipher.block_bytes
    if not signature.is_bulk:
        size = module.cipher.key_bytes if signature.sets_key else block
        if length not in (None, size):
            raise InputError(f"{function} always takes {size} bytes; leave the length out")
        return size
    if length is None:  # one batch, or enough to chain one block to another
        return block * max(module.lanes(signature), 2 if Role.IV in signature.roles else 1)
    step = block if Role.BLOCKS in signature.roles else 1
    if not step <= length <= MAX_LENGTH or length % step:
        whole = f", in whole blocks of {step}" if step > 1 else ""
        raise InputError(f"the length is {length}; use {step} to {MAX_LENGTH} bytes{whole}")
    return length


def check_numbers(traces: int, seed: int, models: int, fixed_values: int) -> None:
    if traces < MIN_TRACES:
        raise InputError(f"{traces} traces are too few for a t-test; use {MIN_TRACES} or more")
    if seed < 0:
        raise InputError(f"the seed is {seed}; use 0 or more")
    if not models:
        raise InputError(f"no model is chosen; use some of {', '.join(MODELS)}")
    if not fixed_values:
        raise InputError(f"no fixed value is chosen; use some of {', '.join(FIXED_VALUES)}")


def check_duration(program: Executable, function: str, length: int) -> None:
    """Refuse a message that is too long to record, judging by two short calls in the emulator."""
    module = program.module
    signature = module.signatures[function]
    batch = module.cipher.block_bytes * module.lanes(signature)
    trial = _TRIAL_BYTES + -_TRIAL_BYTES % batch
    if not signature.is_bulk or length <= 2 * trial:
        return
    driver = Driver(program)
    once, twice = (_instructions(driver, signature, size) for size in (trial, 2 * trial))
    overhead, pace = 2 * once - twice, (twice - once) / trial
    if (needed := overhead + pace * (length + -length % batch)) > _MARGIN * MAX_INSTRUCTIONS:
        batches = max(1, int((MAX_INSTRUCTIONS / _MARGIN - overhead) / pace) // batch)
        raise InputError(
            f"{function} on {length} bytes runs about {round(needed, -4):,.0f} instructions, and "
            f"a trace holds {MAX_INSTRUCTIONS:,}; use a length of {batches * batch} or less"
        )


def _instructions(driver: Driver, signature: Signature, length: int) -> int:
    cipher, addresses = driver.module.cipher, sorted(driver.program.image.lines)
    iv = bytes(iv_bytes(signature.roles, cipher))
    case = Case(signature, bytes(cipher.key_bytes), bytes(length), iv=iv)
    path = driver.run(case, traced=True).run.path
    return sum(bisect_left(addresses, s.end) - bisect_left(addresses, s.start) for s in path)

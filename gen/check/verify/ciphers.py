"""The checks of a cipher's own interface and of CBC, in the order that gives the clearest error."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from ...abi.module import Module
from ...errors import InputError
from ..answers import KnownAnswer, own_answers
from ..cases import Cases
from ..cipher_masks import check_cipher_masks
from ..companions import check_companions
from ..description import check_description
from ..driver import BufferOffsets, Case, Driver
from ..harness import NO_ROOM
from ..independence import check_secrets, check_setter
from ..oracle import oracle_for
from ..program import build_program

_SLICED_STRIDE = 7  # a batch is slow to emulate; a prime stays out of step with every pattern
_CHEAP_BYTES = 100  # of masked code that has no wide batch
_THINNED = "short cases, since bitsliced and masked code runs only every seventh"


def verify_cipher(
    module: Module,
    quick: bool,
    also_interpret: bool,
    answers: Sequence[KnownAnswer],
    left_out: Counter[str] | None,
    too_long: Counter[str] | None,
) -> int:
    """As `verify_module`, but a failure of the code raises Violation."""
    cipher, platform = module.cipher, module.platform()
    check_description(cipher, samples=2 if quick else 16)
    oracle = oracle_for(cipher, also_interpret=also_interpret, secret_key=module.built_in_key)
    cases = Cases(module, platform, oracle)
    driver = Driver(build_program(module, platform))
    for signature in module.workers:
        if signature.sets_key:
            check_setter(driver, signature)
    _run_answers(driver, own_answers(cipher), cases.around)
    for case in cases.quick():
        driver.run(case)
    if not quick:
        _run_further(driver, cases, Counter() if left_out is None else left_out)
    for shape in _shapes(module, cases, quick):
        many = 8 if shape.signature.is_bulk else 32
        check_secrets(driver, shape, samples=1 if quick or module.is_sliced_or_masked else many)
    check_companions(driver, cases, quick)
    if module.is_masked:
        check_cipher_masks(driver, cases)
    if too_long is not None:
        too_long.update(NO_ROOM for answer in answers if len(answer.input) > driver.room)
        answers = [answer for answer in answers if len(answer.input) <= driver.room]
    _run_answers(driver, answers, cases.giving)
    return driver.calls


def _run_further(driver: Driver, cases: Cases, left_out: Counter[str]) -> None:
    module = driver.module
    # Within one batch lies the length at which masked code changes engines.
    batch = max(module.batch_blocks * module.cipher.block_bytes, _CHEAP_BYTES)
    for index, case in enumerate(cases.further()):
        is_spared = module.is_masked and len(case.data) <= batch
        if module.is_sliced_or_masked and not is_spared and index % _SLICED_STRIDE:
            left_out[_THINNED] += 1
        else:
            driver.run(case)
    for case in cases.long():
        if reason := driver.misfit(case):
            left_out[reason] += 1
        else:
            driver.run(case)


def _run_answers(
    driver: Driver, answers: Sequence[KnownAnswer], calls: Callable[[KnownAnswer], Iterator[Case]]
) -> None:
    for answer in answers:
        if len(answer.input) > driver.room:
            raise InputError(
                f"{answer.label} does not fit in the emulator; keep it within {driver.room} bytes"
            )
        for case in calls(answer):
            driver.run(case)


def _shapes(module: Module, cases: Cases, quick: bool) -> Iterator[Case]:
    """Calls that between them take every path: batches, tails, and misaligned buffers."""
    for signature in module.workers:
        for offsets in (BufferOffsets(),) if quick else (BufferOffsets(), BufferOffsets(1, 2, 3)):
            if signature.sets_key:
                yield Case(signature, bytes(module.cipher.key_bytes), offsets=offsets)
            else:
                yield cases.across_a_carry(signature, offsets)

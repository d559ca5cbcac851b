"""The checks of a described mode, in the order that gives the clearest error."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain

from ...abi.module import Module
from ...abi.signatures import Role
from ...errors import InputError
from ..answers import KnownAnswer, mode_answers
from ..companions import check_selftest, check_wipe
from ..described import refusals
from ..described.cases import ModeCases
from ..described.description import check_construction, inputs_of
from ..described.driver import ModeCase, ModeDriver
from ..described.independence import check_mode_secrets, check_mode_setter, check_verdict_timing
from ..described.masks import check_mode_masks
from ..described.oracle import ModeOracle
from ..harness import NO_ROOM
from ..program import build_program

_OTHER_LENGTHS = "for other lengths of nonce or tag than the built-in key's"


def verify_construction(
    module: Module,
    quick: bool,
    also_interpret: bool,
    answers: Sequence[KnownAnswer],
    left_out: Counter[str] | None,
    too_long: Counter[str] | None,
) -> int:
    """As `verify_module`, but a failure of the code raises Violation."""
    construction, platform = module.construction, module.platform()
    assert construction
    left_out = Counter() if left_out is None or quick else left_out
    check_construction(construction, samples=2 if quick else 16)
    oracle = ModeOracle(construction, also_interpret=also_interpret, secret_key=module.built_in_key)
    driver = ModeDriver(build_program(module, platform))
    cases, samples = ModeCases(driver, oracle, left_out), 1 if quick else 4
    check_mode_setter(driver, cases, samples)
    for answer in mode_answers(construction):
        if module.built_in_key in (None, answer.key) and _suits(module, answer):
            _run(driver, cases.giving(answer), left_out)
    _run(driver, chain(cases.quick(), () if quick else cases.further()), left_out)
    _run(driver, chain(refusals.forgeries(cases, quick), refusals.too_long(cases)), left_out)
    refusals.check_lengths(driver, cases, quick)
    check_mode_secrets(driver, cases, samples, quick)
    check_verdict_timing(driver, cases, quick)
    if module.is_masked:
        check_mode_masks(driver, cases)
    for signature in module.signatures.values():
        if Role.WIPED in signature.roles:
            check_wipe(driver, signature)
        elif not signature.parameters:
            check_selftest(driver, signature)
    for answer in answers:
        _run_answer(
            driver, cases, answer, left_out if too_long is None else too_long, too_long is None
        )
    refusals.check_limits_are_reached(driver, cases)  # last, since it cuts calls short
    return driver.calls


def _run(driver: ModeDriver, calls: Iterable[ModeCase], left_out: Counter[str]) -> None:
    for case in calls:
        if case.size > driver.room:
            left_out[f"long calls of {case.signature.name}, {NO_ROOM}"] += 1
        else:
            driver.run(case)


def _suits(module: Module, answer: KnownAnswer) -> bool:
    """Whether the module can have a key for the answer's lengths."""
    assert module.construction
    nonce, tag = len(answer.iv), inputs_of(answer).tag_length
    if fixed := module.fixed_lengths:
        return (nonce, tag) == (fixed["nonce"], fixed["tag"])
    return nonce in module.construction.nonce_lengths and tag in module.construction.tag_lengths


def _run_answer(
    driver: ModeDriver, cases: ModeCases, answer: KnownAnswer, skipped: Counter[str], must_fit: bool
) -> None:
    if not _suits(driver.module, answer):
        if not driver.setter:
            skipped[_OTHER_LENGTHS] += 1
            return
        status = "BAD_LENGTH" if answer.must_fail else "OK"
        driver.set_key(answer.key, len(answer.iv), len(answer.tag), status=status)
        return
    calls = list(cases.giving(answer))
    if all(case.size <= driver.room for case in calls):
        _run(driver, calls, skipped)
    elif must_fit:
        raise InputError(
            f"{answer.label} does not fit in the emulator; keep it within {driver.room} bytes"
        )
    else:
        skipped[NO_ROOM] += 1

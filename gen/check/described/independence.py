"""Checks that no secret, and no place at which a tag is wrong, shows in time or in addresses."""

from collections.abc import Iterable, Iterator, Sequence

from ...abi.signatures import Role
from ...simulation.machine import Run, Violation
from ..driver import BufferOffsets
from ..independence import check_alike, telling_apart
from .cases import MISALIGNED, ModeCases, refused
from .driver import ModeCase, ModeDriver
from .oracle import ModeInputs
from .refusals import flipped


def check_mode_setter(driver: ModeDriver, cases: ModeCases, samples: int) -> None:
    inputs = cases.inputs(0)
    lengths = len(inputs.nonce), inputs.tag_length
    offsets = (0, *range(driver.program.platform.alignment))
    for setter in driver.module.setters:
        mask = cases.mask_for(setter)
        alike = [
            driver.set_key(inputs.key, *lengths, offset=at, mask=mask, seed=0) for at in offsets
        ]
        check_alike(setter, alike)
        runs = (
            [driver.set_key(each.key, *lengths, mask=cases.mask_for(setter), traced=True).run]
            for each in _with_other_secrets(cases, inputs, samples)
        )
        _compare(driver, setter.name, runs)


def check_mode_secrets(driver: ModeDriver, cases: ModeCases, samples: int, quick: bool) -> None:
    """Check that calls with the same lengths and nonce run alike, whatever the key and the data."""
    block = cases.blocks[0]
    shapes = [(cases.inputs(cases.long, 2 * block + 1), BufferOffsets())]
    if not quick:
        shapes.append((cases.inputs(cases.long, block + 1, cases.nonce_lengths[0]), MISALIGNED))
    # Under another key, a counter that the key decides does not wrap.
    if wrapping := cases.carrying(1, 1):
        shapes.append((wrapping, BufferOffsets()))
    for shape, offsets in shapes:
        variants = _with_other_secrets(cases, shape, samples)
        for signature in cases.functions:
            first = min(3, len(shape.message))
            pieces = (first, len(shape.message) - first) if signature.one_shot else None
            calls = (
                cases.case(signature, each, offsets=offsets, pieces=pieces) for each in variants
            )
            _compare_cases(driver, list(calls))


def check_verdict_timing(driver: ModeDriver, cases: ModeCases, quick: bool) -> None:
    """Check that a tag is refused alike, wherever and however much it is wrong."""
    for signature in (each for each in cases.functions if Role.TAG in each.roles):
        for length in {cases.tag_lengths[-1]} | (set() if quick else set(cases.tag_lengths[:2])):
            genuine = cases.case(signature, cases.inputs(3, tag=length))
            places = (0, length // 2, length - 1) if quick else range(length)
            tags = [flipped(genuine.tag, 8 * at + at % 8) for at in places]
            tags.append(bytes(byte ^ 0xFF for byte in genuine.tag))
            source = "tags that are wrong in different places"
            _compare_cases(driver, [refused(genuine, tag=tag, source=source) for tag in tags])


def _with_other_secrets(cases: ModeCases, shape: ModeInputs, samples: int) -> list[ModeInputs]:
    alphabets = b"\x00", b"\xff", *[bytes(range(256))] * (samples - 1)
    return [shape, *(cases.filled(shape, each)._replace(nonce=shape.nonce) for each in alphabets)]


def _compare_cases(driver: ModeDriver, calls: Sequence[ModeCase]) -> None:
    _compare(driver, str(calls[0]), (driver.run(case, traced=True) for case in calls))


def _compare(driver: ModeDriver, name: str, traces: Iterator[Iterable[Run]]) -> None:
    first = next(traces)
    for runs in traces:
        for one, other in zip(first, runs, strict=True):
            if objection := telling_apart(driver, one, other):
                raise Violation(f"{name}: {objection}")

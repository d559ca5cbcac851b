"""Checks what a described mode must refuse: forgeries, long messages, and bad lengths and keys."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

from ...abi.signatures import Role
from ...simulation.machine import Violation
from ..driver import BufferOffsets
from ..masks import refreshed
from ..mode_lengths import not_allowed
from .cases import MISALIGNED, ModeCases, refused
from .driver import ModeCase, ModeDriver
from .oracle import ModeInputs


def flipped(data: bytes, bit: int) -> bytes:
    return (int.from_bytes(data, "little") ^ 1 << bit).to_bytes(len(data), "little")


def forgeries(cases: ModeCases, quick: bool) -> Iterator[ModeCase]:
    """Calls with one bit changed, or one byte missing."""
    block = cases.blocks[0]
    for signature in (each for each in cases.functions if Role.TAG in each.roles):
        genuine = cases.case(signature, cases.inputs(2 * block + 3, block + 3), watched=False)
        for name in ("tag", "nonce", "ad", "data"):
            value = getattr(genuine, name)
            for bit in _bits(len(value), quick, is_tag=name == "tag"):
                offsets = MISALIGNED if bit % 2 else BufferOffsets()
                source = f"bit {bit} of the {name} changed"
                yield refused(
                    genuine, **{name: flipped(value, bit)}, offsets=offsets, source=source
                )
            if value and name in ("ad", "data"):
                yield refused(genuine, **{name: value[:-1]}, source=f"the {name} cut short")
        for length in cases.tag_lengths[:1] if quick else cases.tag_lengths:
            case = cases.case(signature, cases.inputs(1, tag=length), watched=False)
            yield refused(
                case, tag=flipped(case.tag, 8 * length - 1), source="the last bit changed"
            )
        for length in (0, cases.long) if quick else (*range(block + 2), cases.long, 300):
            case = cases.case(signature, cases.inputs(length))
            offsets = BufferOffsets(output=length % 4 or None)
            yield refused(case, tag=flipped(case.tag, 0), offsets=offsets, source="a changed tag")


def _bits(size: int, quick: bool, is_tag: bool) -> Sequence[int]:
    """A tag is compared, so each byte or bit must be tried. Of the rest, a sample will do."""
    if is_tag and not quick:
        return range(8 * size)
    return [8 * at + at % 8 for at in range(size) if is_tag or not quick or at in (0, size - 1)]


def too_long(cases: ModeCases) -> Iterator[ModeCase]:
    """Calls that claim a length past a limit. They may neither read that far nor write."""
    for role, limit, inputs in _limits(cases):
        for length in (limit + 1, cases.largest_size):
            yield from cases.each(inputs, status="TOO_LONG", claimed={role: length})


def check_limits_are_reached(driver: ModeDriver, cases: ModeCases) -> None:
    """Check that the longest length is not refused, though no emulator could hold that much.

    A call that claims it, and is taken at its word, soon runs off its short buffers.
    """
    for role, limit, inputs in _limits(cases):
        for case in cases.each(inputs, status="TOO_LONG", claimed={role: limit}):
            try:
                driver.run(case)
            except Violation:
                continue
            raise Violation(f"{case}: returns TOO_LONG, though the mode allows that length")


def _limits(cases: ModeCases) -> list[tuple[Role, int, ModeInputs]]:
    """Each limit that a size_t can pass, with short inputs to which it applies."""
    construction = cases.construction
    nonces = {construction.longest(each): each for each in cases.nonce_lengths}
    limits = [(Role.LENGTH, limit, nonce) for limit, nonce in nonces.items()]
    limits.append((Role.AD_LENGTH, construction.longest_ad, cases.nonce_lengths[0]))
    return [
        (role, limit, cases.inputs(1, nonce=nonce))
        for role, limit, nonce in limits
        if limit < cases.largest_size
    ]


def check_lengths(driver: ModeDriver, cases: ModeCases, quick: bool) -> None:
    """Check that the setter refuses other lengths, and that every call refuses such a key."""
    if not driver.setter:
        return
    construction, good = cases.construction, cases.inputs(cases.block + 1)
    nonce, tag, largest = len(good.nonce), good.tag_length, cases.largest_size
    bad = [(nonce, each) for each in not_allowed(construction.tag_lengths, largest, quick)]
    if cases.has_ad:
        bad += [(each, tag) for each in not_allowed(construction.nonce_lengths, largest, quick)]
    usable = driver.structure(good.key, nonce, tag)
    structures = {"a wiped key": bytes(len(usable))}
    for setter, (index, lengths) in product(driver.module.setters, enumerate(bad)):
        mask = cases.mask_for(setter)
        left = driver.set_key(good.key, *lengths, status="BAD_LENGTH", over=usable, mask=mask)
        if not quick or index in (0, len(bad) - 1):
            why = f"by {setter.name} for nonces of {lengths[0]}, tags of {lengths[1]}"
            structures[f"a key refused {why}"] = left.output
    for refresher, source in product(driver.module.refreshers, list(structures)[:2]):
        structures[f"{source}, then refreshed"] = refreshed(
            driver, refresher, structures[source]
        ).output
    for source, structure in structures.items():
        for signature in cases.functions:
            case = cases.case(signature, good, source=source)
            driver.run(replace(case, structure=structure, status="BAD_LENGTH"))

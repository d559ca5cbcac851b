"""Checks of the self-test, the wipes, and messages that come in pieces."""

import random
from collections.abc import Sequence
from dataclasses import replace

from ..abi.module import STREAM_BLOCKS
from ..abi.signatures import Role, Signature
from ..simulation.machine import Violation
from .cases import Cases
from .driver import BufferOffsets, Case, Driver
from .harness import Harness


def check_companions(driver: Driver, cases: Cases, quick: bool) -> None:
    module = driver.module
    for name in module.companions:
        signature = module.signatures[name]
        if Role.WIPED in signature.roles:
            check_wipe(driver, signature)
        elif Role.STATE in signature.roles:
            _check_update(driver, cases, signature, quick)
        elif Role.NEW_STATE in signature.roles:  # only an update can tell if the state is right
            driver.run(cases.case(name, 0, offsets=BufferOffsets(other=1)))
        elif not signature.parameters:
            check_selftest(driver, signature)


def check_selftest(driver: Harness, selftest: Signature) -> None:
    """It says itself whether all is well."""
    driver.clear(anywhere=False)
    driver.invoke(selftest.name, {}, readable=[], writable=[], length=0)


def check_wipe(driver: Harness, wipe: Signature) -> None:
    size = driver.module.key_sizes[wipe.key_type] if wipe.key_type else driver.module.state_bytes
    driver.clear(anywhere=False)
    span = driver.place(b"\xff" * size, 0)
    driver.invoke(wipe.name, {Role.WIPED: span.start}, readable=[], writable=[span], length=size)
    if any(driver.machine.read(span)):
        raise Violation(f"{wipe.name} leaves bytes that are not zero")


def _check_update(driver: Driver, cases: Cases, update: Signature, quick: bool) -> None:
    block, generator = driver.module.cipher.block_bytes, random.Random(0)
    splits = [[1, 0, 2 * block, block - 1, block + 1]]
    sizes = [0, 1, block - 1, block, block + 1, block * driver.module.batch_blocks + 3]
    splits += [generator.choices(sizes, k=4) for _ in range(0 if quick else 6)]
    for pieces in splits:
        _check_pieces(driver, cases.case(update.name, sum(pieces)), pieces)
    if update.may_refuse and not quick:
        last = cases.case(update.name, 2 * block, start=STREAM_BLOCKS - 2)
        _check_pieces(driver, last, [block + 1, -block, block - 1, -1, 0])
        _check_pieces(driver, last, [2 * block, -1])


def _check_pieces(driver: Driver, whole: Case, pieces: Sequence[int]) -> None:
    """Pass the message in pieces. A negative one must be refused, and change nothing."""
    assert whole.expected is not None
    source, state, at = f"in pieces of {', '.join(map(str, pieces))} bytes", b"", 0
    for piece in pieces:
        end = at + max(piece, 0)
        case = replace(
            whole,
            data=whole.data[at:end],
            expected=whole.expected[at:end],
            offsets=BufferOffsets(input=(3 + at) % 16, other=1),
            is_refused=piece < 0,
            claimed_length=abs(piece),
            source=source,
            state=state,
        )
        state, at = driver.run(case).state, end

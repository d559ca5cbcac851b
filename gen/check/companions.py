"""Checks of the self-test, the wipes, and messages that come in pieces."""

import random
from collections.abc import Sequence

from ..simulation.machine import Argument, Violation
from .cases import Cases
from .driver import Case, Driver, difference
from .interface import STREAM_BLOCKS, key_sizes


def check_companions(driver: Driver, cases: Cases, quick: bool) -> None:
    module = driver.module
    if "selftest" not in module.companions:
        return
    driver.clear(anywhere=False)
    driver.invoke("selftest", [], readable=[], writable=[], length=8 * module.cipher.block_bytes)
    if not key_sizes(module):
        return
    for name, size in (*key_sizes(module).items(), ("state", module.state_bytes)):
        _check_wipe(driver, f"wipe_{name}", size)
    name, block = "xor" if "xor" in module.functions else "ctr", module.cipher.block_bytes
    generator = random.Random(0)
    splits = [[1, 0, 2 * block, block - 1, block + 1]]
    sizes = [0, 1, block - 1, block, block + 1, block * module.batch_blocks + 3]
    splits += [generator.choices(sizes, k=4) for _ in range(0 if quick else 6)]
    for pieces in splits:
        _check_pieces(driver, cases.case(name, sum(pieces)), pieces)
    if name == "xor" and not quick:
        last = cases.case(name, 2 * block, start=STREAM_BLOCKS - 2)
        _check_pieces(driver, last, [block + 1, -block, block - 1, -1, 0])
        _check_pieces(driver, last, [2 * block, -1])


def _check_wipe(driver: Driver, function: str, size: int) -> None:
    driver.clear(anywhere=False)
    span = driver.place(b"\xff" * size, 0)
    argument = Argument(span.start, driver.program.platform.pointer_bytes)
    driver.invoke(function, [argument], readable=[], writable=[span], length=size)
    if any(driver.machine.read(span)):
        raise Violation(f"{function} leaves bytes that are not zero")


def _check_pieces(driver: Driver, case: Case, pieces: Sequence[int]) -> None:
    """A negative piece is one that must be refused, and change nothing."""
    schedule, pointer = driver.schedule(case), driver.program.platform.pointer_bytes
    driver.clear(anywhere=True)
    key = driver.place(schedule, driver.program.key_alignments["key"])
    given, text = driver.place(case.iv, 1), driver.place(case.data, 3)
    state = driver.place(b"\xff" * driver.module.state_bytes, 1)

    def words(*values: int) -> list[Argument]:
        return [Argument(value, pointer) for value in values]

    opening = words(state.start, given.start) + [Argument(case.counter, 4)] * (
        case.function == "xor"
    )
    driver.invoke(f"{case.function}_init", opening, readable=[given], writable=[state], length=0)
    at = text.start
    for piece in pieces:
        part = text._replace(start=at, size=max(piece, 0))
        driver.invoke(
            f"{case.function}_update",
            words(key.start, state.start, at, at, abs(piece)),
            readable=[key],
            writable=[state, part],
            length=abs(piece) + 2 * driver.module.cipher.block_bytes,
            refused=piece < 0,
        )
        at += part.size
    found = driver.machine.read(text)
    if case.expected is not None and found != case.expected:
        raise Violation(
            f"{case.function}_update, in pieces of {', '.join(map(str, pieces))} bytes: "
            f"the output is wrong: {difference(found, case.expected)}"
        )

"""Checks of masked code: its structures hide their secrets, and its masks change no result."""

import random
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ..abi.signatures import Role, Signature
from ..simulation.machine import Violation
from .driver import Outcome, xor
from .harness import Harness
from .independence import telling_apart

_MOST_DRAWS = 32  # by then, even a byte with one random bit has changed


def check_hidden(name: str, filled: Callable[[bytes], bytes], secret_bytes: int) -> None:
    """Check that each byte of a structure that changes with a secret changes with the masks too.

    `filled` makes the structure from a secret, with new random bytes each time.
    """
    secret, *others = map(random.Random(0).randbytes, [secret_bytes] * 3)
    first = filled(secret)
    suspects = {at for other in others for at in _changed(first, filled(other))}
    for _ in range(_MOST_DRAWS):
        if not (suspects := suspects - _changed(first, filled(secret))):
            return
    raise Violation(f"{name}: byte {min(suspects)} of the structure holds a secret with no mask")


def _changed(one: bytes, other: bytes) -> set[int]:
    return {at for at, byte in enumerate(xor(one, other)) if byte}


def check_poor_generators(driver: Harness, calls: Callable[[], object]) -> None:
    """A generator that is stuck hides nothing, but must change no result of `calls`."""
    for byte in (b"\x00", b"\xff"):
        try:
            with _generating(driver, byte.__mul__):
                calls()
        except Violation as violation:
            raise Violation(f"{violation}, if every random byte is 0x{byte.hex()}") from None


@contextmanager
def _generating(driver: Harness, draw: Callable[[int], bytes]) -> Iterator[None]:
    usual, driver.random = driver.random, draw
    try:
        yield
    finally:
        driver.random = usual


def refreshed(
    driver: Harness, refresher: Signature, structure: bytes, *, traced: bool = False
) -> Outcome:
    assert refresher.key_type
    driver.clear(anywhere=not traced)
    span = driver.place(structure, driver.program.key_alignments[refresher.key_type])
    try:
        run = driver.invoke(
            *(refresher.name, {Role.REFRESHED: span.start}),
            readable=[],
            writable=[span],
            length=span.size,
            traced=traced,
        )
    except Violation as violation:
        raise Violation(f"{refresher.name}: {violation}") from None
    return Outcome(structure, driver.machine.read(span), run)


def check_refresher(driver: Harness, refresher: Signature) -> None:
    """Check that both shares of each byte get the same random byte, which no other byte gets."""
    generator, drawn = random.Random(0), bytearray()
    size = driver.module.key_sizes[refresher.key_type or ""]

    def draw(length: int) -> bytes:
        drawn.extend(fresh := bytes(generator.choices(range(1, 256), k=length)))
        return fresh

    first = None
    for structure in (generator.randbytes(size), bytes(size), b"\xff" * size):
        drawn.clear()
        with _generating(driver, draw):
            outcome = refreshed(driver, refresher, structure, traced=True)
        first, change = first or outcome.run, xor(structure, outcome.output)
        if objection := telling_apart(driver, first, outcome.run) or _stale(change, drawn):
            raise Violation(f"{refresher.name}: {objection}")


def _stale(change: bytes, drawn: bytearray) -> str | None:
    """Says how a change to two shares is not a refresh by these bytes, none of which is zero."""
    half = len(change) // 2
    if 0 in change:
        return f"byte {change.index(0)} of the structure keeps its old mask"
    if unequal := _changed(change[:half], change[half:]):
        return f"the two shares of byte {min(unequal)} no longer give the same secret"
    if Counter(change[:half]) - Counter(drawn):
        return "some bytes get no random byte of their own"
    return None

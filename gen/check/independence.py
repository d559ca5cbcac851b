"""Checks that compare calls with each other: what must make no difference, makes none."""

import random
from collections.abc import Sequence
from dataclasses import replace

from ..abi.signatures import Role, Signature
from ..simulation.machine import Run, Violation
from .driver import BufferOffsets, Case, Driver, Outcome
from .harness import Harness
from .traces import agreement, steering


def check_setter(driver: Driver, setter: Signature) -> None:
    """Check that the key and the random bytes alone decide the structure, padding aside."""
    generator, size = random.Random(0), driver.module.cipher.key_bytes
    case = Case(setter, generator.randbytes(size), mask=generator.randbytes(size), seed=0)
    offsets = (0, *range(driver.program.platform.alignment))
    outcomes = [driver.run(replace(case, offsets=BufferOffsets(other=each))) for each in offsets]
    check_alike(setter, outcomes)


def check_alike(setter: Signature, outcomes: Sequence[Outcome]) -> None:
    """Check that a setter filled the same structure each time, padding aside."""
    for at in range(len(outcomes[0].output)):
        is_padding = all(each.output[at] == each.before[at] for each in outcomes)
        if not is_padding and len({each.output[at] for each in outcomes}) > 1:
            raise Violation(
                f"{setter.name}: byte {at} of the structure depends on more than the key: "
                "on the key's alignment, or on what memory or registers held before"
            )


def check_secrets(driver: Driver, shape: Case, samples: int) -> None:
    """Check that calls like `shape` run the same code and addresses, whatever the key and data.

    Random bytes are the same in each call, unless they are masks, which are secret too.
    """
    generator = random.Random(0)
    size, masked, first = len(shape.key) + len(shape.data), driver.module.is_masked, None
    if Role.IV in shape.signature.roles:  # unlike a counter, it ends as the secrets decide
        shape = replace(shape, expected_iv=None)
    secrets = (bytes(size), b"\xff" * size, *(generator.randbytes(size) for _ in range(samples)))
    for index, secret in enumerate(secrets):
        key, data = secret[: len(shape.key)], secret[len(shape.key) :]
        case = replace(shape, key=key, data=data, expected=None, seed=index if masked else 0)
        run = driver.run(case, traced=True).run
        first = first or run
        if objection := telling_apart(driver, first, run):
            raise Violation(f"{shape}: {objection}")


def telling_apart(driver: Harness, first: Run, run: Run) -> str | None:
    """Says how two traced calls differ in time, or in an address outside the declared tables.

    If the module leaves no secret, they must also leave the same on the stack and in registers.
    """
    objection = steering(driver.program, driver.machine, first, run)
    if objection or not driver.module.leaves_no_secret:
        return objection
    kept = [name for name, value in run.scratch.items() if value != first.scratch[name]]
    return f"leaves a secret in {kept[0]}" if kept else _leftovers(first, run)


def _leftovers(first: Run, run: Run) -> str | None:
    if run.dead_stack == first.dead_stack:
        return None
    depth = agreement(run.dead_stack, first.dead_stack) + 1
    return f"leaves a secret or a mask on the stack, {depth} bytes below the caller's"

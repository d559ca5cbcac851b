"""The Python functions behind `roundsmith faults`. They load the emulator only when called."""

import random
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from ..check.faults.models import REGISTER_KEYS, SAMPLES, SKIP_KEYS
from ..check.faults.results import FaultReplay, FaultReport
from ..errors import InputError
from ..options import Options
from .subjects import CipherArgument

if TYPE_CHECKING:
    from .jobs import Job


def faults(
    cipher: CipherArgument,
    *,
    target: str,
    variant: str = "fast",
    options: Options | None = None,
    functions: Sequence[str] = (),
    models: Sequence[str] = (),
    seed: int = 0,
    skip_keys: int = SKIP_KEYS,
    register_keys: int = REGISTER_KEYS,
    samples: int = SAMPLES,
    workers: int = 1,
    progress: Callable[[int, int], object] | None = None,
) -> FaultReport:
    """Inject faults into the assembled code. No `functions`, or no `models`, stands for all.

    Skips are tried under `skip_keys` keys, and register faults under `register_keys`. A sampled
    model makes `samples` draws for each register before each instruction. Escapes raise no error:
    see the report's `total.escaped`.
    """
    from ..check.faults.campaign import Settings, run_campaign

    settings = Settings(
        functions=functions,
        models=models,
        seed=seed,
        skip_keys=skip_keys,
        register_keys=register_keys,
        samples=samples,
    )
    module = _job(cipher, target, variant, options).compile_and_warn(workers, progress)
    return run_campaign(module, settings, workers, progress)


def replay_fault(
    cipher: CipherArgument,
    fault: str,
    *,
    target: str,
    variant: str = "fast",
    options: Options | None = None,
) -> FaultReplay:
    """Run one fault, named as in a report's findings."""
    from ..check.faults.campaign import replay

    return replay(_job(cipher, target, variant, options).compile_and_warn(), fault)


def _job(cipher: CipherArgument, target: str, variant: str, options: Options | None) -> "Job":
    from ..simulation.fault_core import Faultable
    from .jobs import plan, targets_on

    if options and options.key:
        # Faulty results would give the key away. Any other key has the same instructions.
        options = replace(options, key=random.Random("stand-in").randbytes(len(options.key)))
    job = plan(cipher, target, variant, options)[0]
    if not isinstance(job.platform, Faultable):
        homes = ", ".join(targets_on(Faultable))
        raise InputError(f"faults are not simulated on {job.target}; use one of {homes}")
    return job

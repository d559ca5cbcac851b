"""The Python function behind `roundsmith leakage`. It loads numpy only when called."""

import os
from collections.abc import Iterable
from pathlib import Path

from ..check.leakage.results import DEFAULT_TRACES, FIXED_VALUES, MODELS, Leakage
from ..errors import InputError
from ..options import Options
from .results import Progress
from .subjects import CipherArgument


def leakage(
    cipher: CipherArgument,
    *,
    target: str,
    variant: str = "fast",
    options: Options | None = None,
    function: str | None = None,
    length: int | None = None,
    ad_length: int | None = None,
    tag: str | None = None,
    traces: int = DEFAULT_TRACES,
    models: Iterable[str] = MODELS,
    fixed: Iterable[str] = FIXED_VALUES,
    seed: int = 0,
    control: str | None = None,
    export: str | os.PathLike[str] | None = None,
    plot: str | os.PathLike[str] | None = None,
    workers: int = 1,
    progress: Progress | None = None,
) -> Leakage:
    """Run fixed-against-random t-tests on one function of the assembled code.

    A leak is a result, and no error. `function` defaults to the bulk function, and the lengths to
    enough for all its parts to run. A function that checks a `tag` gets a "wrong" one, or else the
    "right" one. `export` is a new folder for the traces, `plot` a picture's file, and `progress`
    counts traces. A long test may use up to `workers` processes.
    """
    from ...isa.chips import choose_target
    from ..check.leakage.assess import assess_module
    from ..check.leakage.recorder import HasLeakageModel
    from .jobs import plan, targets_on

    if options and options.key:
        raise InputError("the leakage test varies the key, so none can be built in; drop --key")
    if (chosen := choose_target(target)) not in (modelled := targets_on(HasLeakageModel)):
        raise InputError(
            f"there is no leakage model for {chosen}; use the target {' or '.join(modelled)}"
        )
    job = plan(cipher, target, variant, options)[0]
    return assess_module(
        job.compile_and_warn(workers, progress),
        function=function,
        length=length,
        ad_length=ad_length,
        tag=tag,
        traces=traces,
        models=[models] if isinstance(models, str) else models,
        fixed=[fixed] if isinstance(fixed, str) else fixed,
        seed=seed,
        control=control,
        export=None if export is None else Path(export),
        plot=None if plot is None else Path(plot),
        workers=workers,
        progress=progress,
    )

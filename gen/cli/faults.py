"""The command `faults`, which simulates faults in the generated code."""

from pathlib import Path
from typing import Annotated

import typer

from ..check.faults.models import MODELS, REGISTER_KEYS, SAMPLES, SKIP_KEYS
from ..check.faults.plot import plot_faults
from ..driver import faults as api
from ..emit.plots import check_plot
from ..errors import CheckError, InputError
from ..options import Options
from . import fault_formats as formats
from . import flags
from .progress import progress_bar

_SEVERAL = "Repeat, or list with commas. Default: all."


def faults(
    cipher: flags.OneCipher,
    target: flags.OneTarget,
    variant: flags.OneVariant = "fast",
    function: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help=f"Such as encrypt. {_SEVERAL}"),
    ] = None,
    model: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help=f"{', '.join(MODELS)}. {_SEVERAL}")
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="For keys, messages and samples.")] = 0,
    skip_keys: Annotated[
        int, typer.Option(metavar="N", help="Keys to try skips under.")
    ] = SKIP_KEYS,
    register_keys: Annotated[
        int, typer.Option(metavar="N", help="Keys to try register faults under.")
    ] = REGISTER_KEYS,
    samples: Annotated[
        int, typer.Option(metavar="N", help="Of pair, byte and word, for each register and step.")
    ] = SAMPLES,
    replay: Annotated[
        str | None, typer.Option(metavar="FAULT", help="Run one fault that a report names.")
    ] = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the outcomes: .png, .svg or .pdf.")
    ] = None,
    json: flags.Json = False,
    *,
    options: Options,
) -> None:
    """Simulate faults in the code, and count those that escape."""
    if replay is not None:
        if plot or function or model:
            raise InputError("--replay runs one fault; leave out --plot, --function and --model")
        run = api.replay_fault(cipher, replay, target=target, variant=variant, options=options)
        typer.echo((formats.replay_json if json else formats.replay_text)(run))
        if run.counts.escaped:
            raise CheckError("the fault leaves a silently wrong result")
        return
    if plot:
        check_plot(plot)
    with progress_bar("injecting faults") as progress:
        report = api.faults(
            cipher,
            target=target,
            variant=variant,
            options=options,
            functions=_split(function),
            models=_split(model),
            seed=seed,
            skip_keys=skip_keys,
            register_keys=register_keys,
            samples=samples,
            workers=flags.cores(),
            progress=progress,
        )
    typer.echo((formats.report_json if json else formats.report_text)(report))
    if plot:
        plot_faults(report, plot)
    if report.total.escaped:
        raise CheckError(f"silently wrong results outside the window: {report.total.escaped:,}")


def _split(given: list[str] | None) -> list[str]:
    return [name for each in given or () for name in each.split(",")]

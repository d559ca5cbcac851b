"""The command `emit`, which writes a cipher's source and header."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from ..driver import api
from ..driver.proofs import USUAL_BUDGET
from ..options import Options
from . import flags
from .messages import complain
from .progress import progress_bar


def emit(
    cipher: flags.OneCipher,
    target: flags.OneTarget,
    variant: flags.OneVariant = "fast",
    prefix: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Of files and symbols. Default: cipher and mode."),
    ] = None,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="The folder to write in.")
    ] = Path(),
    package: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="Add build files: cmake, make, arduino, cargo, zephyr or esp-idf."
        ),
    ] = None,
    openmp: Annotated[
        bool, typer.Option("--openmp", help="Add P_ctr_parallel, which uses every core.")
    ] = False,
    no_verify: Annotated[bool, typer.Option("--no-verify", help="Skip the checks.")] = False,
    prove: Annotated[
        bool, typer.Option("--prove", help="Write nothing unless every function is proved.")
    ] = False,
    time_limit: flags.TimeLimit = USUAL_BUDGET.seconds,
    memory_limit: flags.MemoryLimit = USUAL_BUDGET.megabytes,
    force: Annotated[
        bool, typer.Option("--force", help="Replace files that Roundsmith did not generate.")
    ] = False,
    dump_after: Annotated[
        str | None, typer.Option(metavar="PASS", help="Print the IR as this pass leaves it.")
    ] = None,
    *,
    options: Options,
) -> None:
    """Write a cipher's source and header, after a quick check."""
    activities = ["searching"] * bool(options.flash or options.ram) + ["proving"] * prove
    with progress_bar(" and ".join(activities)) if activities else nullcontext() as progress:
        emitted = api.emit(
            cipher,
            target=target,
            variant=variant,
            prefix=prefix,
            options=options,
            directory=output,
            package=package,
            openmp=openmp,
            verify=not no_verify,
            prove=prove,
            seconds=time_limit,
            megabytes=memory_limit,
            force=force,
            dump_after=dump_after,
            workers=flags.cores(),
            progress=progress,
        )
    if emitted.dump:
        typer.echo(emitted.dump)
    checked = "not verified" if no_verify else "verified"
    if emitted.proof:
        checked = "proved" if no_verify else "verified and proved"
    *first, last = map(str, (emitted.source, emitted.header, *emitted.others))
    typer.echo(f"wrote {', '.join(first)} and {last} ({checked})")
    if emitted.chosen is not None:
        typer.echo(f"chose {' '.join(emitted.chosen) or 'the variant as it is'}")
    if emitted.flash_bytes:
        typer.echo(
            f"the whole file takes {emitted.flash_bytes} bytes of flash, "
            f"and {emitted.ram_bytes} of RAM with keys and stack"
        )
    for warning in emitted.warnings:
        complain(f"warning: {warning}")

"""The command `emit`, which writes a cipher's source and header."""

from pathlib import Path
from typing import Annotated

import typer

from ..driver import api
from ..options import Options
from . import flags
from .messages import complain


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
        str | None, typer.Option(metavar="NAME", help="Add build files: cmake, make or arduino.")
    ] = None,
    openmp: Annotated[
        bool, typer.Option("--openmp", help="Add P_ctr_parallel, which uses every core.")
    ] = False,
    no_verify: Annotated[bool, typer.Option("--no-verify", help="Skip the checks.")] = False,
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
        force=force,
        dump_after=dump_after,
    )
    if emitted.dump:
        typer.echo(emitted.dump)
    checked = "not verified" if no_verify else "verified"
    *first, last = map(str, (emitted.source, emitted.header, *emitted.others))
    typer.echo(f"wrote {', '.join(first)} and {last} ({checked})")
    for warning in emitted.warnings:
        complain(f"warning: {warning}")

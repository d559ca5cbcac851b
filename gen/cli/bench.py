"""The command `bench`, which measures the generated code."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from ..driver import api
from ..driver.flash_curve import bench_flash, plot_flash
from ..driver.lengths import bench_lengths, plot_lengths
from ..emit.plots import check_plot
from ..errors import InputError
from ..options import Options
from . import bench_formats, flags
from .bench_formats import Format
from .progress import progress_bar


def bench(
    cipher: flags.Ciphers = None,
    target: flags.Targets = None,
    variant: flags.Variants = None,
    form: Annotated[
        Format, typer.Option("--format", case_sensitive=False, help="How to print the results.")
    ] = Format.TABLE,
    length: Annotated[
        int | None, typer.Option(metavar="BYTES", help="Of the message, in the bulk functions.")
    ] = None,
    key_setup: Annotated[
        bool, typer.Option("--key-setup/--no-key-setup", help="Add the key set-up to each cost.")
    ] = False,
    by_flash: Annotated[
        bool, typer.Option("--by-flash", help="Measure the code that each --flash budget gives.")
    ] = False,
    plot: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Also draw cost against length, or with --by-flash, flash: .png, .svg or .pdf.",
        ),
    ] = None,
    *,
    options: Options,
) -> None:
    """Measure each function, beside compiled C and published figures."""
    if plot:
        check_plot(plot)
    if by_flash:
        if not (cipher and target):
            raise InputError("--by-flash measures one cipher on one target; name both")
        with progress_bar("searching") as progress:
            points = bench_flash(
                cipher,
                target=target,
                variant=variant or "fast",
                options=options,
                length=length,
                key_setup=key_setup,
                workers=flags.cores(),
                progress=progress,
            )
        if plot:
            plot_flash(points, plot)
        typer.echo(bench_formats.render_points(points, replace(options, mode=points[0].mode), form))
        return
    if plot:
        if not (cipher and target):
            raise InputError("--plot draws one cipher on one target; name both")
        curves = bench_lengths(cipher, target=target, variant=variant or "fast", options=options)
    with progress_bar("measuring") as progress:
        rows = api.bench(
            cipher,
            target=target,
            variant=variant,
            options=options,
            length=length,
            key_setup=key_setup,
            workers=flags.cores(),
            progress=progress,
        )
    if plot:
        plot_lengths(curves, plot)
    typer.echo(bench_formats.render(rows, replace(options, mode=rows[0].mode), form))

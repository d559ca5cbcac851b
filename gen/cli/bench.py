"""`roundsmith bench`."""

from typing import Annotated

import typer

from roundsmith.gen import api
from roundsmith.gen.cli import bench_formats, flags
from roundsmith.gen.cli.bench_formats import Format
from roundsmith.gen.cli.progress import progress_bar
from roundsmith.gen.options import Options


def bench(
    cipher: flags.Ciphers = None,
    target: flags.Targets = None,
    variant: flags.Variants = None,
    form: Annotated[
        Format, typer.Option("--format", case_sensitive=False, help="How to print the results.")
    ] = Format.TABLE,
    *,
    options: Options,
) -> None:
    """Measure each function, beside compiled C and published figures."""
    with progress_bar("measuring") as progress:
        rows = api.bench(
            cipher,
            target=target,
            variant=variant,
            options=options,
            workers=flags.cores(),
            progress=progress,
        )
    typer.echo(bench_formats.render(rows, options, form))

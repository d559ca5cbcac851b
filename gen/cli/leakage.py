"""`roundsmith leakage`."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from roundsmith.gen.cli import flags
from roundsmith.gen.cli.columns import align
from roundsmith.gen.cli.messages import CHECK_FAILED, complain
from roundsmith.gen.cli.progress import progress_bar
from roundsmith.gen.leakage import api
from roundsmith.gen.leakage.results import (
    CONTROLS,
    DEFAULT_TRACES,
    MODELS,
    Exclusion,
    Leakage,
    TTest,
)
from roundsmith.gen.options import Options

JSON_VERSION = 1
_LEAKS_SHOWN = 5


def leakage(
    cipher: flags.Cipher,
    target: flags.Target,
    variant: flags.Variant = "fast",
    traces: Annotated[
        int, typer.Option(metavar="N", help="For each secret: half fixed, half random.")
    ] = DEFAULT_TRACES,
    function: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Default: encrypt_blocks, xor or permute."),
    ] = None,
    length: Annotated[
        int | None, typer.Option(metavar="BYTES", help="Of the message. Default: one batch.")
    ] = None,
    model: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help=f"{', '.join(MODELS)}. Repeat, or list with commas. Default: all."
        ),
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="Of the fixed and random values.")] = 0,
    control: Annotated[
        str | None, typer.Option(metavar="NAME", help=f"Test the test: {' or '.join(CONTROLS)}.")
    ] = None,
    export: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Save the traces for numpy, in a new folder.")
    ] = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw t along the trace: .png, .svg, .pdf.")
    ] = None,
    as_json: flags.Json = False,
    *,
    options: Options,
) -> None:
    """Look for first-order leakage in simulated power traces."""
    with progress_bar("tracing") as progress:
        result = api.leakage(
            cipher,
            target=target,
            variant=variant,
            options=options,
            function=function,
            length=length,
            traces=traces,
            models=" ".join(model).replace(",", " ").split() if model else MODELS,
            seed=seed,
            control=control,
            export=export,
            plot=plot,
            progress=progress,
        )
    if as_json:
        facts = {"version": JSON_VERSION, **asdict(result), "leaking_models": result.leaking_models}
        typer.echo(json.dumps(facts, indent=2))
    else:
        typer.echo("\n".join(report(result)))
    if result.leaking_models:
        complain(f"{result.function} leaks under: {', '.join(result.leaking_models)}")
        raise typer.Exit(CHECK_FAILED)


def report(result: Leakage) -> Iterator[str]:
    control = f", control {result.control}" if result.control else ""
    yield (
        f"{result.cipher} {result.target} {result.variant}: {result.function} on "
        f"{result.input_bytes} bytes, {result.instructions} instructions, "
        f"{result.random_bytes} random bytes"
    )
    yield f"{result.traces} simulated traces for each secret, seed {result.seed}{control}"
    yield ""
    heading = ("secret", "model", "result", "samples", "peak |t|", "threshold")
    yield from align([heading, *map(_row, result.tests)], text_columns=3)
    for test in result.tests:
        if test.leaks:
            yield ""
            yield from _leaks(test)
    yield ""
    yield from map(_exclusion, result.exclusions) if result.exclusions else ["excluded: nothing"]


def _row(test: TTest) -> tuple[str, ...]:
    verdict = "LEAKS" if test.leaks else "passes"
    if test.unconfirmed and not test.leaks:
        verdict += f" ({test.unconfirmed} unconfirmed)"
    figures = (str(test.samples), f"{test.peak:.1f}", f"{test.threshold:.1f}")
    return test.secret, test.model, verdict, *figures


def _leaks(test: TTest) -> Iterator[str]:
    hidden = len(test.leaks) > _LEAKS_SHOWN
    which = f", the worst {_LEAKS_SHOWN} of {len(test.leaks)} (--json has all)" if hidden else ""
    yield f"{test.secret}, {test.model}{which}:"
    rows = [
        (
            f"  line {leak.line}",
            leak.text,
            leak.place + (f", after line {leak.previous_line}" if leak.previous_line else ""),
            f"t = {leak.t:.1f}",
        )
        for leak in test.leaks[:_LEAKS_SHOWN]
    ]
    yield from align(rows)


def _exclusion(exclusion: Exclusion) -> str:
    ranges = (f"{first}-{last}" if last > first else str(first) for first, last in exclusion.lines)
    return (
        f"excluded as @{exclusion.mark}: {exclusion.instructions} instructions run, "
        f"on lines {', '.join(ranges)}"
    )

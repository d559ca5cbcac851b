"""The command `leakage`, which tests simulated power traces."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from ..check.leakage.results import (
    CONTROLS,
    DEFAULT_TRACES,
    FIXED_VALUES,
    MODELS,
    SAME_KEY,
    STATISTICS,
    Exclusion,
    Leak,
    Leakage,
    TTest,
)
from ..driver import leakage as api
from ..names import with_mode
from ..options import Options
from . import flags
from .columns import align, wrap
from .messages import CHECK_FAILED, complain
from .progress import progress_bar

JSON_VERSION = 1
_LEAKS_SHOWN = 5


def leakage(
    cipher: flags.OneCipher,
    target: flags.OneTarget,
    variant: flags.OneVariant = "fast",
    traces: Annotated[
        int, typer.Option(metavar="N", help="For each secret and fixed value; half are random.")
    ] = DEFAULT_TRACES,
    function: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Default: the main one, such as seal."),
    ] = None,
    length: Annotated[
        int | None,
        typer.Option(metavar="BYTES", help="Of the message. Default: a batch and a tail."),
    ] = None,
    ad_length: Annotated[
        int | None,
        typer.Option(metavar="BYTES", help="Of the associated data. Default: a block and a tail."),
    ] = None,
    tag: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The tag to check: wrong (the default) or right."),
    ] = None,
    model: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help=f"{', '.join(MODELS)}. Repeat, or list with commas. Default: all."
        ),
    ] = None,
    fixed: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help=f"The fixed values: {', '.join(FIXED_VALUES)}. Default: all."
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
    """Look for leakage in single samples of simulated power traces."""
    with progress_bar("tracing") as progress:
        result = api.leakage(
            cipher,
            target=target,
            variant=variant,
            options=options,
            function=function,
            length=length,
            ad_length=ad_length,
            tag=tag,
            traces=traces,
            models=flags.listed(model) if model else MODELS,
            fixed=flags.listed(fixed) if fixed else FIXED_VALUES,
            seed=seed,
            control=control,
            export=export,
            plot=plot,
            workers=flags.cores(),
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
    values = dict.fromkeys(score.fixed for score in result.tests[0].scores)
    ad = "" if result.ad_bytes is None else f", {result.ad_bytes} of associated data"
    tag = f", a {result.tag} tag" if result.tag else ""
    yield from _wrapped(
        f"{with_mode(result.cipher, result.mode)} {result.target} {result.variant}: "
        f"{result.function} on "
        f"{result.input_bytes} bytes{ad}{tag}, {result.instructions} instructions, "
        f"{result.random_bytes} random bytes"
    )
    yield from _wrapped(
        f"{result.traces} simulated traces for each secret and fixed value "
        f"({', '.join(values)}), seed {result.seed}{control}"
    )
    yield ""
    heading = ("secret", "model", "result", "samples", *STATISTICS)
    yield from align([heading, *map(_row, result.tests)], text_columns=3)
    yield "Each statistic shows its peak |t| / its threshold."
    if any(test.secret == SAME_KEY for test in result.tests):
        yield f"In {SAME_KEY}, the key is set once and the input and any nonce vary."
    for test in result.tests:
        unconfirmed = sum(score.unconfirmed for score in test.scores)
        if test.leaks:
            yield ""
            yield from _leaks(test)
        elif unconfirmed:
            yield ""
            or_nonce = ", or due to a nonce" if test.secret == SAME_KEY else ""
            yield f"{test.secret}, {test.model}: {unconfirmed} unconfirmed by new traces{or_nonce}"
    yield ""
    for line in map(_exclusion, result.exclusions) if result.exclusions else ["excluded: nothing"]:
        yield from _wrapped(line)


def _wrapped(text: str) -> list[str]:
    return wrap(text, indent="    ")


def _row(test: TTest) -> tuple[str, ...]:
    highest = (
        max((each for each in test.scores if each.statistic == name), key=lambda each: each.peak)
        for name in STATISTICS
    )
    figures = (f"{score.peak:.1f}/{score.threshold:.1f}" for score in highest)
    return test.secret, test.model, "LEAKS" if test.leaks else "passes", str(test.samples), *figures


def _leaks(test: TTest) -> Iterator[str]:
    hidden = len(test.leaks) > _LEAKS_SHOWN
    which = f", the worst {_LEAKS_SHOWN} of {len(test.leaks)} (--json has all)" if hidden else ""
    yield f"{test.secret}, {test.model}{which}:"
    for leak in test.leaks[:_LEAKS_SHOWN]:
        yield from _wrapped(f"  line {leak.line}  {' '.join(leak.text.split())}")
        yield f"    {_evidence(leak)}"


def _evidence(leak: Leak) -> str:
    statistic = leak.statistic if leak.bit is None else f"bit {leak.bit}"
    after = f", after line {leak.previous_line}" if leak.previous_line else ""
    return f"{statistic} of {leak.place}{after}: t = {leak.t:.1f} (fixed: {leak.fixed})"


def _exclusion(exclusion: Exclusion) -> str:
    ranges = (f"{first}-{last}" if last > first else str(first) for first, last in exclusion.lines)
    return (
        f"excluded as @{exclusion.mark}: {exclusion.instructions} instructions run, "
        f"on lines {', '.join(ranges)}"
    )

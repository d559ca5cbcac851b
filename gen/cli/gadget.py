"""The command `gadget`, which searches for the masking of a Boolean function."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from typing import Annotated

import typer

from ..driver import gadget as api
from ..protect.gadgets.circuit import DEFAULT_GATES, KINDS, Gadget
from ..protect.gadgets.function import MAX_INPUTS, MAX_OUTPUTS
from . import flags
from .progress import progress_bar

JSON_VERSION = 1


def gadget(
    outputs: Annotated[
        list[str],
        typer.Argument(
            metavar="OUTPUT...",
            help="An expression such as 'y = a & ~b', or a truth table such as 0010. "
            f"At most {MAX_INPUTS} inputs and {MAX_OUTPUTS} outputs, one of them quadratic.",
        ),
    ],
    gates: Annotated[
        str, typer.Option(metavar="LIST", help=f"With commas, from: {', '.join(KINDS)}.")
    ] = ",".join(DEFAULT_GATES),
    joint: Annotated[
        bool, typer.Option("--joint", help="Make the two outputs' masks independent.")
    ] = False,
    as_json: flags.Json = False,
) -> None:
    """Find the smallest first-order masking of a Boolean function."""
    with progress_bar("searching"):
        found = api.gadget(*outputs, gates=gates, joint=joint)
    if as_json:
        typer.echo(json.dumps({"version": JSON_VERSION, **asdict(found)}, indent=2))
    else:
        typer.echo("\n".join(_report(found)))


def _report(found: Gadget) -> Iterator[str]:
    yield from map(str, found.gates)
    for name, (first, second) in found.outputs.items():
        yield f"{name}0, {name}1 = {first}, {second}"
    size = "1 gate" if len(found.gates) == 1 else f"{len(found.gates)} gates"
    sharings = 4 ** len(found.inputs)
    yield f"# {size}; correct, first-order secure and uniform on all {sharings} sharings"
    if len(found.outputs) > 1:
        related = "related (see --joint)"
        yield f"# the outputs' masks are {'independent' if found.jointly_uniform else related}"

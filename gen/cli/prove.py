"""The command `prove`, which shows that machine code does what the description does."""

import json as json_format
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Annotated

import typer

from ..driver import proofs as api
from ..driver.proof_results import ModuleProof
from ..driver.proof_text import grounds, tally, title
from ..errors import CheckError
from ..options import Options
from . import flags
from .columns import align, wrap
from .progress import progress_bar

JSON_VERSION = 1


def prove(
    cipher: flags.Ciphers = None,
    target: flags.Targets = None,
    variant: flags.Variants = None,
    source: flags.SourceFile = None,
    function: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help="Such as encrypt. Repeat, or list with commas. Default: all."
        ),
    ] = None,
    time_limit: flags.TimeLimit = api.USUAL_BUDGET.seconds,
    memory_limit: flags.MemoryLimit = api.USUAL_BUDGET.megabytes,
    json: flags.Json = False,
    *,
    options: Options,
) -> None:
    """Prove the machine code equal to the description."""
    with progress_bar("proving") as progress:
        proofs = api.prove(
            cipher,
            target=target,
            variant=variant,
            options=options,
            source=source,
            functions=flags.listed(function),
            seconds=time_limit,
            megabytes=memory_limit,
            workers=flags.cores(),
            progress=progress,
        )
    typer.echo(_json(proofs) if json else "\n".join(_lines(proofs)))
    if any(proof.verdict != "proved" for proof in proofs):
        raise CheckError(tally(proofs))
    if not json:
        typer.echo(tally(proofs))


def _json(proofs: Sequence[ModuleProof]) -> str:
    modules = []
    for proof in proofs:
        fields = asdict(proof)
        functions = [
            {name: value for name, value in each.items() if value is not None}
            for each in fields.pop("functions")
        ]
        modules.append({**fields, "verdict": proof.verdict, "functions": functions})
    return json_format.dumps({"version": JSON_VERSION, "modules": modules}, indent=2)


def _lines(proofs: Sequence[ModuleProof]) -> Iterator[str]:
    for proof in proofs:
        yield title(proof)
        if tables := ", ".join(proof.secret_tables):
            yield from wrap(f"  secrets may index these tables: {tables}", indent=" " * 4)
        rows = [
            (each.verdict, each.name, _count(each.cases) if each.verdict == "proved" else "")
            for each in proof.functions
        ]
        for function, row in zip(proof.functions, align(rows), strict=True):
            yield f"  {row}"
            for ground in grounds(function):
                yield from wrap(f"    - {ground}", indent=" " * 6)


def _count(cases: int) -> str:
    return f"{cases} case{'s' * (cases != 1)}"

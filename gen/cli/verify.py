"""The command `verify`, which runs every check."""

from pathlib import Path
from typing import Annotated

import typer

from ..driver import api
from ..driver.results import Verified
from ..names import with_mode
from ..options import Options
from . import flags
from .columns import align_prose
from .messages import complain
from .progress import progress_bar


def verify(
    cipher: flags.Ciphers = None,
    target: flags.Targets = None,
    variant: flags.Variants = None,
    vectors: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Also run these known answers: JSON, NIST, KISA, Crypto++, OpenSSL, Botan "
            "or Wycheproof.",
        ),
    ] = None,
    source: flags.SourceFile = None,
    *,
    options: Options,
) -> None:
    """Assemble the generated code and run every check on it."""
    with progress_bar("verifying") as progress:
        passed = api.verify(
            cipher,
            target=target,
            variant=variant,
            options=options,
            vectors=vectors,
            source=source,
            workers=flags.cores(),
            progress=progress,
        )
    rows = [("ok", *_module(each), _tally(each)) for each in passed]
    typer.echo("\n".join(align_prose(rows)))
    for each in passed:
        for reason, count in each.left_out.items():
            complain(f"{' '.join(_module(each))}: {count} not run: {reason}")


def _module(verified: Verified) -> tuple[str, str, str]:
    return with_mode(verified.cipher, verified.mode), verified.target, verified.variant


def _tally(verified: Verified) -> str:
    text, skipped = f"{verified.calls} calls", verified.vectors_skipped
    if verified.left_out:
        text += f", {sum(verified.left_out.values())} left out"
    if verified.vectors_run:
        text += f";\tvectors: {verified.vectors_run} run, {sum(skipped.values())} skipped"
    if skipped:
        text += f" ({'; '.join(f'{count} {reason}' for reason, count in skipped.items())})"
    return text

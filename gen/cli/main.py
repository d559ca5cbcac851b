"""The `roundsmith` command: arguments in, one call of the API, text out."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from roundsmith.gen import api
from roundsmith.gen.cli import bench_formats, reports
from roundsmith.gen.cli.bench_formats import Format
from roundsmith.gen.cli.progress import progress_bar
from roundsmith.gen.errors import CheckError, InputError
from roundsmith.gen.options import MAX_LANES, Options

CHECK_FAILED, BAD_INPUT = 1, 2

app = typer.Typer(
    add_completion=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

_CIPHER = "A built-in cipher, or a description file such as my_cipher.py."
Ciphers = Annotated[str | None, typer.Argument(metavar="[CIPHER]", help=f"{_CIPHER} Default: all.")]
Targets = Annotated[str | None, typer.Option(metavar="NAME", help="Default: every target.")]
Variants = Annotated[str | None, typer.Option(metavar="NAME", help="Default: every variant.")]
Lanes = Annotated[
    int | None,
    typer.Option(metavar="N", help=f"Blocks at once in the bulk functions: 1 to {MAX_LANES}."),
]
Pack = Annotated[
    int | None, typer.Option(metavar="N", help="Words of a block in one register: 1, 2 or 4.")
]
Unroll = Annotated[
    int | None, typer.Option(metavar="N", help="Rounds in the body of a loop; 0 for no loop.")
]
Precompute = Annotated[
    bool | None,
    typer.Option(
        "--precompute/--no-precompute", help="Take what the nonce fixes out of the counter loop."
    ),
]


@app.callback(invoke_without_command=True)
def _start(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Show the version and exit.")] = False,
) -> None:
    """Compile a cipher's description to verified assembly for small processors."""
    if version:
        from importlib import metadata

        typer.echo(f"roundsmith {metadata.version('roundsmith')}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        typer.echo(context.get_help(), err=True)
        raise typer.Exit(BAD_INPUT)


@app.command("list")
def _list(as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False) -> None:
    """Show the built-in ciphers, the targets and the variants."""
    typer.echo((reports.catalog_json if as_json else reports.catalog_text)(api.catalog()))


@app.command("emit")
def _emit(
    cipher: Annotated[str, typer.Argument(metavar="CIPHER", help=_CIPHER)],
    target: Annotated[str, typer.Option(metavar="NAME", help="See `roundsmith list`.")],
    variant: Annotated[str, typer.Option(metavar="NAME", help="A named set of options.")] = "fast",
    prefix: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Of files and symbols. Default: the cipher's name."),
    ] = None,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="The folder to write in.")
    ] = Path(),
    no_verify: Annotated[bool, typer.Option("--no-verify", help="Skip the checks.")] = False,
    force: Annotated[
        bool, typer.Option("--force", help="Replace files that Roundsmith did not generate.")
    ] = False,
    lanes: Lanes = None,
    pack: Pack = None,
    unroll: Unroll = None,
    precompute: Precompute = None,
) -> None:
    """Write a cipher's source and header, after a quick check."""
    emitted = api.emit(
        cipher,
        target=target,
        variant=variant,
        prefix=prefix,
        options=Options(lanes=lanes, pack=pack, unroll=unroll, precompute=precompute),
        directory=output,
        verify=not no_verify,
        force=force,
    )
    checked = "not verified" if no_verify else "verified"
    typer.echo(f"wrote {emitted.source} and {emitted.header} ({checked})")
    if emitted.secret_tables:
        _complain(
            f"warning: secrets index {', '.join(emitted.secret_tables)}; "
            "behind a data cache or a flash cache, timing can reveal them"
        )


@app.command("verify")
def _verify(
    cipher: Ciphers = None,
    target: Targets = None,
    variant: Variants = None,
    vectors: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also run this JSON file's known answers.")
    ] = None,
    lanes: Lanes = None,
    pack: Pack = None,
    unroll: Unroll = None,
    precompute: Precompute = None,
) -> None:
    """Assemble the generated code and run every check on it."""
    with progress_bar("verifying") as progress:
        passed = api.verify(
            cipher,
            target=target,
            variant=variant,
            options=Options(lanes=lanes, pack=pack, unroll=unroll, precompute=precompute),
            vectors=vectors,
            workers=_cores(),
            progress=progress,
        )
    typer.echo(reports.verified_text(passed))


@app.command("bench")
def _bench(
    cipher: Ciphers = None,
    target: Targets = None,
    variant: Variants = None,
    form: Annotated[
        Format, typer.Option("--format", case_sensitive=False, help="How to print the results.")
    ] = Format.TABLE,
    lanes: Lanes = None,
    pack: Pack = None,
    unroll: Unroll = None,
    precompute: Precompute = None,
) -> None:
    """Measure each function, beside compiled C and published figures."""
    options = Options(lanes=lanes, pack=pack, unroll=unroll, precompute=precompute)
    with progress_bar("measuring") as progress:
        rows = api.bench(
            cipher,
            target=target,
            variant=variant,
            options=options,
            workers=_cores(),
            progress=progress,
        )
    typer.echo(bench_formats.render(rows, options, form))


def _cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _complain(message: str) -> None:
    for line in message.splitlines():
        typer.echo(f"roundsmith: {line}", err=True)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    try:
        command = typer.main.get_command(app)
        return int(command.main(arguments, "roundsmith", standalone_mode=False) or 0)
    except typer.TyperException as error:
        _complain(f"{error.format_message()} See --help.")
        return BAD_INPUT
    except InputError as error:
        _complain(str(error))
        return BAD_INPUT
    except CheckError as error:
        _complain(str(error))
        return CHECK_FAILED


if __name__ == "__main__":
    sys.exit(main())

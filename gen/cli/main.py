"""The `roundsmith` command. Each subcommand has a file: arguments in, one API call, text out."""

import atexit
import functools
import gc
import sys
import warnings
from collections.abc import Callable, Sequence
from typing import Annotated

import typer

from ..driver.results import IdleOptionWarning, SkippedWarning
from ..errors import NO_SPACE, CheckError, InputError
from .bench import bench
from .catalog import catalog
from .emit import emit
from .faults import faults
from .flags import with_option_flags
from .gadget import gadget
from .leakage import leakage
from .messages import BAD_INPUT, CHECK_FAILED, complain
from .prove import prove
from .streams import forgiving_streams
from .verify import verify

_OBJECTS_BETWEEN_COLLECTIONS = 50_000
_COMMANDS: dict[str, Callable[..., None]] = {
    "list": catalog,
    "emit": emit,
    "verify": verify,
    "prove": prove,
    "bench": bench,
    "faults": faults,
    "leakage": leakage,
    "gadget": gadget,
}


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


def _application() -> typer.Typer:
    app = typer.Typer(
        callback=_start,
        invoke_without_command=True,
        add_completion=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for name, command in _COMMANDS.items():
        app.command(name)(with_option_flags(command))
    return app


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    # The IR is many small objects that live to the end. Scanning them again and again, and once
    # more on the way out, would take about 5% of the time.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    with forgiving_streams() as output:
        status = _run(arguments)
        output.flush()
        # A reader that closes its pipe, as `head` does, has all that it wants.
        if output.error and not isinstance(output.error, BrokenPipeError):
            complain(
                f"cannot write to standard output: {output.error.strerror}; "
                "free some space, or send it elsewhere"
            )
            return status or BAD_INPUT
        return status


def _run(arguments: Sequence[str] | None) -> int:
    warn = functools.cache(lambda text: complain(f"warning: {text}"))  # each text once
    try:
        command = typer.main.get_command(_application())
        with warnings.catch_warnings(action="always", category=SkippedWarning):
            warnings.simplefilter("always", IdleOptionWarning)
            warnings.showwarning = lambda message, *_, **__: warn(str(message))
            return int(command.main(arguments, "roundsmith", standalone_mode=False) or 0)
    except typer.TyperException as error:
        complain(f"{error.format_message()} See --help.")
        return BAD_INPUT
    except InputError as error:
        complain(str(error))
        return BAD_INPUT
    except CheckError as error:
        complain(str(error))
        return CHECK_FAILED
    except OSError as error:  # such as a library's, over a cache or a lock of its own
        if error.errno not in NO_SPACE:
            raise
        complain(f"cannot write {error.filename or 'a file'}: {error.strerror}; free some space")
        return BAD_INPUT


if __name__ == "__main__":
    sys.exit(main())

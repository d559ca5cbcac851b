"""What goes to standard error, and the exit statuses."""

import typer

CHECK_FAILED, BAD_INPUT = 1, 2


def complain(message: str) -> None:
    for line in message.splitlines():
        typer.echo(f"roundsmith: {line}", err=True)

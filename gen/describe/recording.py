"""The builder that a running description writes to, and errors at the description's line."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from types import FrameType
from typing import NoReturn

from ..errors import InputError
from ..ir.builder import Builder, Folding

MAX_OPERATIONS = 200_000


@dataclass
class _Recording:
    builder: Builder
    operations: int = 0


_current: ContextVar[_Recording] = ContextVar("recording")


def caller() -> str:
    """The file and line of the description that is running."""
    frame: FrameType | None = sys._getframe(1)
    while frame and frame.f_globals.get("__package__") == __package__:
        frame = frame.f_back
    return f"{frame.f_code.co_filename}:{frame.f_lineno}" if frame else ""


def refuse(message: str) -> NoReturn:
    raise InputError(f"{caller()}: {message}")


@contextmanager
def recording() -> Iterator[Builder]:
    builder = Builder(Folding.NONE)
    token = _current.set(_Recording(builder))
    try:
        yield builder
    finally:
        _current.reset(token)


def next_operation() -> Builder:
    """The builder, ready for one operation at the description's current line."""
    current = _current.get(None)
    if current is None:
        refuse("words exist only while a cipher's function runs; move this line into it")
    current.operations += 1
    if current.operations > MAX_OPERATIONS:
        refuse(
            f"the description runs more than {MAX_OPERATIONS:,} operations; "
            "check that this loop ends, or use fewer rounds"
        )
    builder = current.builder
    builder.origin = builder.origin._replace(place=caller())
    return builder

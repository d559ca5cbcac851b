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
from .printing import is_printing

MAX_OPERATIONS = 200_000
_LANGUAGES = [f"{__name__.rsplit('.', 2)[0]}.{name}" for name in ("describe", "constructions")]


@dataclass
class Recording:
    builder: Builder
    operations: int = 0
    has_stand_ins: bool = False  # whether `print` was given a made-up value for a secret


_current: ContextVar[Recording] = ContextVar("recording")


def caller() -> str:
    """The file and line of the description that is running."""
    frame: FrameType | None = sys._getframe(1)
    while frame and frame.f_globals.get("__package__") in _LANGUAGES:
        frame = frame.f_back
    return f"{frame.f_code.co_filename}:{frame.f_lineno}" if frame else ""


def refuse(message: str) -> NoReturn:
    raise InputError(f"{caller()}: {message}")


@contextmanager
def recording() -> Iterator[Recording]:
    token = _current.set(Recording(Builder(Folding.NONE)))
    try:
        yield _current.get()
    finally:
        _current.reset(token)


def stand_in(refusal: str) -> int:
    """A number to show for a secret word. Only `print` may have one."""
    current = _current.get(None)
    if current is None or not is_printing():
        refuse(refusal)
    current.has_stand_ins = True
    return 0


def next_operation() -> Builder:
    """The builder, ready for one operation at the description's current line."""
    current = _current.get(None)
    if current is None:
        return Builder(Folding.NONE)  # it computes known words at once, and keeps nothing
    current.operations += 1
    if current.operations > MAX_OPERATIONS:
        refuse(
            f"the description runs more than {MAX_OPERATIONS:,} operations; "
            "check that this loop ends, or use fewer rounds"
        )
    builder = current.builder
    builder.origin = builder.origin._replace(place=caller())
    return builder

"""Runs a mode's description. A subclass either computes its operations or records them."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NoReturn

from ..describe.recording import refuse
from .arithmetic import number_expr, number_value
from .expressions import MOST_BYTES, Expr, Operation, Walk, fixed, known
from .meanings import string_value

GONE = (
    "this value was made inside a loop, which may not run at all; to keep it, give its variable "
    "a value before the loop, and read that variable in the loop"
)


class ModeRun(ABC):
    """One call of a description's function."""

    in_pieces = False  # whether the message may come in pieces, to a loop of its own

    def __init__(self) -> None:
        self.position = known(0)  # how much it has written
        self.writes = 0

    @abstractmethod
    def made(self, expr: Expr) -> Expr:
        """Take a new operation, and give what stands for its result."""

    @abstractmethod
    def loop(self, chain: Expr, walk: Walk) -> Iterator[Expr]:
        """Give the blocks of a chain."""

    @abstractmethod
    def write(self, write: Expr) -> None:
        """Carry out a WRITE or a WRITE_XORED."""

    @contextmanager
    def current(self) -> Iterator[None]:
        token = _current.set(self)
        try:
            yield
        finally:
            _current.reset(token)


class _OnConstants(ModeRun):
    """Serves outside any function, where a file builds its constants."""

    def made(self, expr: Expr) -> Expr:
        values = [arg.value for arg in expr.args]
        if any(value is None for value in values):
            self._refuse()
        if expr.bounds:
            return known(number_value(expr.op, expr.attr, values))
        return fixed(string_value(expr, values, self._refuse))

    def loop(self, chain: Expr, walk: Walk) -> Iterator[Expr]:
        self._refuse()

    def write(self, write: Expr) -> None:
        self._refuse()

    def _refuse(self, *_: object) -> NoReturn:
        refuse("this works only while a mode's function runs; move it into one")


_current: ContextVar[ModeRun] = ContextVar("mode")


def current_run() -> ModeRun:
    return _current.get(None) or _OnConstants()


def make(op: Operation, args: Sequence[Expr], attr: Hashable = None, size: int = 0) -> Expr:
    if size > MOST_BYTES:
        refuse(
            f"this string has {size} bytes, and the code can hold {MOST_BYTES}; "
            "go through it with blocks()"
        )
    return current_run().made(Expr(op, alive(args), attr, size))


def make_number(op: Operation, *args: Expr, attr: Hashable = None) -> Expr:
    expr = number_expr(op, alive(args), attr)
    return expr if expr.is_constant or expr in args else current_run().made(expr)


def alive(args: Sequence[Expr]) -> Sequence[Expr]:
    if any(arg.op is Operation.STALE for arg in args):
        refuse(GONE)
    return args

"""The shape of a paper's table, and of what we measure to stand beside it."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from roundsmith import Options

Quantity = Literal[
    "per byte",
    "per call",
    "code",
    "flash",  # code and tables
    "ram",  # the key structure, the stack, and tables in RAM
    "estimate",  # llvm-mca's cycles a byte; `detail` is the core
    "lanes",
    "gain",  # from precomputation in counter mode, in per cent
    "escapes",  # `detail` is the fault model
    "speed-up",  # `detail` is the number of threads
]


class Build(NamedTuple):
    cipher: str
    target: str
    variant: str = "fast"
    function: str = ""  # stands in for a column's `encrypt` and `decrypt`; `{}` is that word
    options: Options = Options()
    length: int | None = None


class Column(NamedTuple):
    title: str
    quantity: Quantity | None = None  # None: we have no such figure
    functions: str = "encrypt"  # added up, if there are several
    detail: str = ""


class Row(NamedTuple):
    label: str
    published: tuple[float | str | None, ...]
    ours: tuple[Build, ...] = ()


@dataclass(frozen=True)
class Table:
    caption: str
    columns: tuple[Column, ...]
    rows: tuple[Row, ...]
    note: str = ""


@dataclass(frozen=True)
class Paper:
    title: str
    tables: tuple[Table, ...]
    note: str = ""

"""The shape of a paper's table, and of what we measure to stand beside it."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from roundsmith import Options
from roundsmith.gen.driver.tasks import BenchComparison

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
    comparisons: tuple[
        BenchComparison, ...
    ] = ()  # only those that the page shows, since they are slow

    def function_for(self, name: str) -> str:
        return self.function.format(name) if self.function and "key" not in name else name


class Column(NamedTuple):
    title: str
    quantity: Quantity | None = None  # None: we have no such figure
    functions: str = "encrypt"  # added up, if there are several
    detail: str = ""


class Rival(NamedTuple):
    """The build that we give a row's bytes as its budget."""

    build: Build
    left_out: tuple[int, ...] = ()  # bytes that the row's code needs and the paper does not count
    speeds_compare: bool = True


class Row(NamedTuple):
    label: str
    published: tuple[float | str | None, ...]
    ours: tuple[Build, ...] = ()
    rival: Rival | None = None


@dataclass(frozen=True)
class SameSize:
    """How a table's rows are set beside ours at their own size."""

    caption: str
    sizes: tuple[str, ...]  # titles of the columns that add up to a row's bytes
    costs: tuple[str, ...]  # likewise, of its speeds
    note: str
    cost_title: str = "c/B"
    per_cost: int = 1  # the bytes that a published cost covers


@dataclass(frozen=True)
class Table:
    caption: str
    columns: tuple[Column, ...]
    rows: tuple[Row, ...]
    note: str = ""
    same_size: SameSize | None = None


@dataclass(frozen=True)
class Paper:
    title: str
    tables: tuple[Table, ...]
    note: str = ""

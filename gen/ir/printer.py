"""Writes a function as text, for `--dump-after` and for the validator's errors.

Values are `%0`, `%1` and so on, and those of the key schedule are `k0`, `k1`. Both are numbered in
order of appearance, so the text does not depend on what else has been compiled.
"""

from collections.abc import Iterable, Sequence

from .nodes import (
    LEAVES,
    VOID,
    Access,
    Apart,
    Condition,
    Data,
    Function,
    Kind,
    Node,
    Op,
    Region,
    Statement,
    Type,
)
from .taint import names_of

_SHOWN = 4  # entries of a table, or rows of an EARLY leaf
_KINDS = {Kind.WORD: "u", Kind.SIZE: "size", Kind.ADDRESS: "ptr"}
_FLAGS = ("stable", "native", "signed", "strict")


def print_function(function: Function, name: str) -> str:
    return Printer(function, name).text


class Printer:
    """One function's text, and the line that each statement starts with."""

    def __init__(self, function: Function, name: str) -> None:
        self.line_of: dict[Statement, str] = {}
        self._values: dict[Node, int] = {}
        self._keys: dict[Node, int] = {}
        self._tables: dict[Data, int] = {}
        self._label = ""
        lines = [
            f"function {name}({', '.join(map(self._declared, function.params))}) {{",
            *self._body(function.body, "  "),
            f"  return {self._listed(function.results)}".rstrip(),
            "}",
        ]
        tables = [f"table{number} = {_table(table)}" for table, number in self._tables.items()]
        self.text = "\n".join([*tables, *lines]) + "\n"

    def name(self, node: Node) -> str:
        """How `node` is written as an operand."""
        if node.op not in LEAVES:
            return f"%{self._values.setdefault(node, len(self._values))}"
        if node.op is Op.CONST:
            return _number(node.value)
        if node.op is Op.BUFFER:
            return f"&{node.buffer.name}[{node.buffer.size}]"
        if node.op is Op.TABLE:
            return f"&{self._table(node.table)}"
        return f"early[{_abbreviated([self._row(row) for row in node.rows])}]"

    def _row(self, row: Node) -> str:
        if row.op is Op.CONST:
            return _number(row.value)
        return f"k{self._keys.setdefault(row, len(self._keys))}"

    def _table(self, table: Data) -> str:
        return f"table{self._tables.setdefault(table, len(self._tables))}"

    def _listed(self, values: Iterable[Node]) -> str:
        return ", ".join(map(self.name, values))

    def _declared(self, node: Node) -> str:
        return " ".join([f"{self.name(node)}:", _type(node.type), *names_of(node.taint)])

    def _body(self, body: Sequence[Statement], indent: str) -> list[str]:
        lines = []
        for statement in body:
            if isinstance(statement, Region):
                self.line_of[statement] = self._opening(statement)
                lines += [
                    indent + self.line_of[statement],
                    *self._body(statement.body, indent + "  "),
                    indent + self._closing(statement),
                ]
                continue
            if statement.origin.label not in ("", self._label):
                self._label = statement.origin.label
                lines.append(f"{indent}# {' '.join(self._label.split())}")
            self.line_of[statement] = self._operation(statement)
            lines.append(indent + self.line_of[statement])
        return lines

    def _operation(self, node: Node) -> str:
        result = [] if node.type == VOID else [self._declared(node), "="]
        attribute = self._attribute(node)
        words = [*result, node.op, self._listed(node.args), attribute and f"[{attribute}]"]
        return " ".join(filter(None, words))

    def _attribute(self, node: Node) -> str:
        match node.attr:
            case None:
                return ""
            case Data() as table:
                return self._table(table)
            case Access() as access:
                flags = [flag for flag in _FLAGS if getattr(access, flag)]
                read = [self._table(access.table)] if access.table else []
                return " ".join([_type(Type(8 * access.size)), *flags, *read])
            case Apart(name, number):
                return f"{name} {number}" if number else name
            case tuple() if node.op is Op.SHUFFLE:
                return " ".join(f"{pick[0]}.{pick[1]}" if pick else "_" for pick in node.picks)
            case tuple() as fields:
                return " ".join(str(field) for field in fields if field is not None)
        return str(node.attr)

    def _opening(self, region: Region) -> str:
        pairs = zip(region.params, region.inits, strict=False)  # the validator prints faulty ones
        carried = ", ".join(f"{self._declared(param)} = {self.name(init)}" for param, init in pairs)
        words = ["loop" if region.loops else "once", f"({carried})"]
        words += [f"{region.trips} times"] if region.trips else []
        return " ".join([*words, *self._condition("if", region.enter), "{"])

    def _closing(self, region: Region) -> str:
        nexts, again = self._listed(region.nexts), self._condition("while", region.again)
        return " ".join([f"}} next ({nexts})", *again, f"-> ({self._listed(region.results)})"])

    def _condition(self, word: str, condition: Condition | None) -> list[str]:
        """The words of a test. The parts of a split value are joined by colons, highest first."""
        if condition is None:
            return []
        sides = zip(*reversed(condition.pairs), strict=True)
        left, right = (":".join(map(self.name, parts)) for parts in sides)
        return [word, left, condition.relation, right]


def _type(type: Type) -> str:
    return f"{_KINDS[type.kind]}{type.bits}" + (f"x{type.lanes}" if type.lanes > 1 else "")


def _number(value: int) -> str:
    return str(value) if value < 256 else hex(value)


def _abbreviated(items: Sequence[str]) -> str:
    if len(items) <= _SHOWN:
        return ", ".join(items)
    return ", ".join([*items[: _SHOWN - 1], "...", items[-1]])


def _table(table: Data) -> str:
    entries = "from the key" if table.keyed else _abbreviated([*map(hex, table.values)])
    place = " in flash" if table.in_flash else ""
    return f"{len(table.values)} x u{table.bits} [{entries}]{place}"

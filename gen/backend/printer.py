"""Prints machine code for a reader, before and after registers are allocated.

Values are `%0`, `%1` and so on, in order of appearance. Registers are `$0`, `$1`, by the back
end's own numbers, so the text needs no target.
"""

from collections.abc import Iterator, Sequence
from string import Formatter
from typing import Any

from ..ir.nodes import Buffer, Data
from .machine import (
    Allocated,
    Code,
    Copy,
    Instr,
    Item,
    Location,
    Placed,
    PlacedBlock,
    Routine,
    Slot,
    Value,
)
from .writer import Callee, Local, Outgoing

_INDENT = "    "


def print_routine(routine: Routine) -> str:
    """The code on virtual registers. Values still to be rematerialized follow it."""
    printer = _MachinePrinter()
    lines = [printer.arguments(routine), *printer.items(routine.body)]
    for value in [value for value in printer.values if value.recipe]:
        assert value.recipe
        lines.append(f"rematerialize {printer.virtual(value.recipe)}")
    return "\n".join(lines) + "\n"


def print_allocated(code: Allocated) -> str:
    """The code on real registers and stack slots, with its moves, spills and reloads."""
    printer = _MachinePrinter()
    slots = f"slots {', '.join(map(str, code.slots))}"
    return "\n".join([printer.arguments(code.routine), slots, *printer.steps(code.code)]) + "\n"


def _place(at: Location) -> str:
    if not isinstance(at, Slot):
        return f"${at}"
    kind = "incoming" if at.incoming else f"bank{at.bank}.slot" if at.bank else "slot"
    return f"[{kind} {at.number}]"


class _AnyView(str):
    """A name that stands for all views of a register, such as `{d[0].w}` asks for."""

    def __getattr__(self, view: str) -> str:
        return self


class _Syntax(Formatter):
    """Fills in a form's syntax, even where the writer would first turn an operand into numbers."""

    def get_field(self, name: str, args: Sequence[Any], kwargs: Any) -> Any:
        try:
            return super().get_field(name, args, kwargs)
        except IndexError:
            return "_", name

    def format_field(self, value: Any, spec: str) -> str:
        return format(value, spec) if isinstance(value, int) else str(value)


class _MachinePrinter:
    def __init__(self) -> None:
        self.values: dict[Value, int] = {}
        self.tables: dict[Data, int] = {}

    def name(self, value: Value) -> str:
        return f"%{self.values.setdefault(value, len(self.values))}"

    def names(self, values: Sequence[Value]) -> str:
        return ", ".join(map(self.name, values))

    def arguments(self, routine: Routine) -> str:
        placed = (f"{self.name(v)} {v.role} in {_place(at)}" for v, at in routine.arguments.items())
        return f"arguments {', '.join(placed) or 'none'}"

    def immediate(self, value: object) -> object:
        if isinstance(value, Data):
            return f"table{self.tables.setdefault(value.home, len(self.tables))}"
        if isinstance(value, Outgoing):
            return f"[outgoing {value.number}]"
        if isinstance(value, Local):
            return f"{value.buffer.name}+{value.offset}"
        return value.name if isinstance(value, Buffer | Callee) else value

    def spell(self, instr: Instr, defs: Sequence[str], uses: Sequence[str]) -> str:
        """The form's syntax on one line, with any results and operands that it leaves out."""
        syntax, immediates = instr.form.syntax, [self.immediate(i) for i in instr.immediates]
        d, s = ([*map(_AnyView, group)] for group in (defs, uses))
        text = _Syntax().format(syntax, d=d, s=s, i=immediates).replace("\n", "; ").strip(", ")
        unsaid = [use for at, use in enumerate(uses) if f"{{s[{at}]" not in syntax]
        unsaid += [str(each) for at, each in enumerate(immediates) if f"{{i[{at}]" not in syntax]
        are_said = all(f"{{d[{at}]" in syntax for at in range(len(defs)))
        line = text if are_said else f"{', '.join(defs)} = {text or 'alias'}"
        return f"{line} ({', '.join(unsaid)})" if unsaid else line

    def virtual(self, instr: Instr) -> str:
        uses = [*map(self.name, instr.uses)]
        return self.spell(instr, [*map(self.name, instr.defs)], uses)

    def placed(self, step: Placed) -> str:
        return self.spell(step.instr, [*map(_place, step.defs)], [*map(_place, step.uses)])

    def items(self, body: Sequence[Item]) -> Iterator[str]:
        for item in body:
            if isinstance(item, Instr):
                yield self.virtual(item)
                continue
            pairs = zip(item.inits, item.params, strict=True)
            entered = (f"{self.name(param)} = {self.name(init)}" for init, param in pairs)
            yield f"block ({', '.join(entered)}) {{"
            inner = [f"skip: {self.virtual(item.skip)}"] if item.skip else []
            inner += [*self.items(item.body), f"next ({self.names(item.nexts)})"]
            inner += [f"again: {self.virtual(item.again)}"] if item.again else []
            yield from (_INDENT + line for line in inner)
            yield f"}} -> ({self.names(item.results)})"

    def steps(self, code: Code) -> Iterator[str]:
        for entry in code:
            if isinstance(entry, Copy):
                yield f"{_place(entry.to)} = {_place(entry.source)}"
            elif isinstance(entry, PlacedBlock):
                inner = [f"skip: {self.placed(entry.skip)}"] if entry.skip else []
                inner += self.steps([*entry.body, *entry.edge])
                inner += [f"again: {self.placed(entry.again)}"] if entry.again else []
                yield from ("block {", *(_INDENT + line for line in inner), "}")
            else:
                yield self.placed(entry)

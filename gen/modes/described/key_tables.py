"""Keeps in constant tables the values that a built-in key decides.

They are computed only as the file is written, so the key cannot affect the instructions.
"""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import accumulate
from typing import Any

from ...abi.signatures import local
from ...constructions.expressions import Expr, Operation, reachable
from ...constructions.meanings import string_value
from ...ir.interpreter import Interpreter
from ...ir.nodes import Data, Function, KeyedBytes, Op, Relation
from ...program.forms import InnerForm
from ...program.program import Program
from ...program.routines import LocalRoutines
from ...program.workspace import Area, Held, Workspace
from .toolbox import Toolbox

NOT_IN_TABLES = (Operation.REPEAT, Operation.READ)
"""The code computes these on each call, even if they depend only on the key."""

_IN_INNER_FORMS = (Operation.ENTER, Operation.LEAVE, Operation.PREPARE, Operation.HORNER)
_COPY_KEPT = local("copy_kept", "Copies a value that the key decides.", "out", "#start", "#end")


class KeyTables:
    """Each value is read where it lies if the module `reads_tables_in_place`, or else is copied."""

    def __init__(self, tools: Toolbox, values: Iterable[Expr]) -> None:
        self.tools, values = tools, list(values)
        starts = accumulate((each.size for each in values), initial=0)
        self._starts = dict(zip(values, starts, strict=False))  # in the one table that is copied
        self._own_tables = {each: self._table({each: 0}, tools.habits.alignment) for each in values}

    def fetch(self, space: Workspace, expr: Expr) -> Held:
        program = space.program
        if self.tools.reads_tables_in_place:
            table = program.builder.leaf(Op.TABLE, program.setting.address, self._own_tables[expr])
            # Opaque, so that no C compiler folds a load and thus builds the key into the code.
            return Area(program.builder.opaque(table, "keys"), expr.size, is_stable=True).cells()
        held, start = space.fresh(expr.size), self._starts[expr]
        arguments = space.address(held), start, start + expr.size
        self.tools.routines.call(program, _COPY_KEPT, self._write_copy, *arguments)
        return held

    def _write_copy(self, routine: Program) -> None:
        out, at, end = routine.arguments
        table = self._table(self._starts)
        with routine.repeat_while((at, Relation.NE, end), out, at):
            routine.store(out, 0, routine.table_byte(table, at))
            routine.add(out, 1)
            routine.add(at, 1)

    def _table(self, starts: dict[Expr, int], alignment: int = 0) -> Data:
        keyed = tuple(
            KeyedBytes(start, expr.size, partial(self._under_key, expr))
            for expr, start in starts.items()
        )
        return Data(8, (0,) * sum(each.size for each in keyed), alignment, keyed=keyed)

    def _under_key(self, wanted: Expr, key: bytes) -> bytes:
        values: dict[Expr, Any] = {}
        for expr in reachable([wanted]):
            values[expr] = key if expr.op is Operation.KEY else expr.value
            if expr.args:
                values[expr] = self._value(expr, [values[arg] for arg in expr.args], key)
        return bytes(values[wanted])

    def _value(self, expr: Expr, operands: Sequence[Any], key: bytes) -> bytes:
        tools = self.tools
        if expr.op in _IN_INNER_FORMS:
            return self._interpreted(expr.attr, expr.op, operands, expr.size)
        primitive = partial(tools.construction.primitive_on, key)
        form = tools.engine.form if tools.permutations else None
        if expr.op is Operation.CIPHER and form:  # it takes and gives a state in that form
            plain = self._interpreted(form, Operation.LEAVE, operands, expr.size)
            return form.of_constant(primitive(plain, expr.attr))
        return string_value(expr, operands, primitive)

    def _interpreted(
        self, form: InnerForm, method: Operation, operands: Sequence[bytes], size: int
    ) -> bytes:
        """Write the code of a form's method, and run it. Only that code knows the form's layout."""
        names = (f"operand{at}" for at in range(len(operands)))
        program = Program(self.tools.engine.setting, local(method, "", "out", *names))
        routines = LocalRoutines()  # not the module's, which must not gain these
        space = Workspace(program, self.tools.habits, routines)
        contents = bytes(size), *operands
        pairs = zip(program.arguments, contents, strict=True)
        out, *given = (Area(address.node, len(each)).cells() for address, each in pairs)
        space.store(out, getattr(form, method)(space, *given))

        callees: dict[str, Function] = {}
        while missing := sorted(routines.keys() - callees.keys()):
            callees |= {name: routines[name]().function for name in missing}
        interpreter = Interpreter(callees=callees)
        addresses = [interpreter.place(each) for each in contents]
        interpreter.call(program.finish().function, addresses)
        return bytes(interpreter.memory[addresses[0] :][:size])

"""Runs a case in the emulator, on known values for its unknowns."""

import random
from collections.abc import Iterable, Mapping

from ...abi.module import STATUS_OK
from ...abi.signatures import Role, Signature
from ...simulation.machine import Argument, Call, Generator, Machine, Run, Violation
from ...symbolic.terms import Symbolic, Term, Unknown
from ..program import Executable
from .caller import CallArguments, Caller, Contents, Passed

_MOST_INSTRUCTIONS = 50_000_000
_NUMBER_BYTES = 4


class EmulatedCaller(Caller):
    """Unknowns that have no value in `values` gain a random one. A broken promise raises."""

    def __init__(
        self,
        program: Executable,
        machine: Machine,
        skew: int,
        values: Mapping[Unknown, int],
        seed: int,
    ) -> None:
        super().__init__(program.module, skew)
        self._machine, self._pointer_bytes = machine, program.platform.pointer_bytes
        self._given, self._seed = values, seed
        self.values: dict[Unknown, int] = {}  # all that the case has used
        self.runs: list[Run] = []

    def value_of(self, term: Term) -> int:
        unknown: Unknown = term.attr
        if unknown not in self.values:
            drawn = random.Random(f"{self._seed} {unknown[:2]}").getrandbits(unknown.bits)
            self.values[unknown] = self._given.get(unknown, drawn)
        return self.values[unknown]

    def describe(self, values: Iterable[Symbolic]) -> None:
        """They are numbers already."""

    def call(
        self,
        function: Signature,
        arguments: CallArguments,
        wanted: Contents | None = None,
        status: Symbolic = STATUS_OK,
    ) -> Contents:
        module, machine = self.module, self._machine
        self.calls += 1
        spans = self.places(function, arguments, machine.heap.start)
        for buffer, span in spans.items():
            machine.write(span.start, _bytes(buffer.contents))
        given = [
            Argument(
                spans[value].start if isinstance(value := arguments[role], Passed) else _int(value),
                _NUMBER_BYTES if role is Role.NUMBER else self._pointer_bytes,
            )
            for role in function.roles
        ]
        draw = random.Random(f"{self._seed} {self.calls}").randbytes
        call = Call(
            symbol=f"{module.prefix}_{function.name}",
            arguments=given,
            readable=list(spans.values()),
            writable=[span for buffer, span in spans.items() if buffer.is_written],
            instruction_limit=_MOST_INSTRUCTIONS,
            traced=True,
            generator=Generator(module.generator, draw) if module.uses_random else None,
        )
        self.runs.append(run := machine.call(call))
        if given and module.stack_bytes is not None and run.stack_bytes > module.stack_bytes:
            raise Violation(f"uses {run.stack_bytes} bytes of stack, not {module.stack_bytes}")
        if function.has_status and run.result != status:
            raise Violation(f"returns {run.result:#x}, not {_int(status):#x}")
        left = {
            role: machine.read(spans[value])
            for role in function.roles
            if isinstance(value := arguments[role], Passed) and value.is_written
        }
        for role, contents in (wanted or {}).items():
            if left[role] != _bytes(contents):
                name = function.parameters[function.roles.index(role)].name
                values = f": {left[role].hex()}, not {_bytes(contents).hex()}"
                # A faulty result beside the right one can reveal a built-in key.
                raise Violation(f"`{name}` is wrong{'' if module.built_in_key else values}")
        return {role: tuple(data) for role, data in left.items()}


def _int(value: Symbolic) -> int:
    assert isinstance(value, int)
    return value


def _bytes(values: Iterable[Symbolic]) -> bytes:
    return bytes(map(_int, values))

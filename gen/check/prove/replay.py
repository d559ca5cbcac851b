"""Runs a case in the emulator, on known values for its unknowns."""

import random
from collections.abc import Iterable, Mapping
from itertools import count
from typing import NamedTuple

from ...abi.module import STATUS_OK
from ...abi.signatures import Role, Signature
from ...simulation.machine import Argument, Call, Generator, Machine, Run, Violation
from ...symbolic.executor import random_bytes
from ...symbolic.terms import InputKind, Symbolic, SymbolicBytes, UnknownInput, WordTerm
from ..program import Executable
from ..traces import steering
from .caller import BufferContents, CallArguments, CaseCaller, Passed, ProofCase
from .cones import InputBits

_NUMBER_BYTES = 4
_MESSAGES = (Role.IN, Role.IN_PLACE, Role.TAG)  # which may be results under the key
_SHOWN = (Role.KEY, Role.SHARE, Role.COUNTER_BLOCK, Role.IV, Role.NONCE, Role.AD, Role.NUMBER)


class Refutation(NamedTuple):
    fault: str  # as the emulator saw it
    inputs: list[Mapping[str, str]]  # in hex, by name. Two, if the fault is that their paths differ


class Replayer:
    """Judges inputs for one case. Nothing else may call a claim refuted."""

    def __init__(
        self, program: Executable, case: ProofCase, assumed: Mapping[WordTerm, int]
    ) -> None:
        self._program, self._case = program, case
        self._assumed = _bits_of({term.attr: value for term, value in assumed.items()})
        self._machine = program.platform.boot(program.image, from_c=False)
        self._seeds = count()

    def judge(self, bits: InputBits, *, compares_paths: bool) -> Refutation | None:
        """Run the case on these input bits, with the rest at random.

        To compare paths, run it again with other secrets and all else the same.
        """
        first = self._caller(bits)
        if found := self._run(first):
            return found
        if not compares_paths:
            return None
        second = self._caller(self._without_secrets(first.values))
        if found := self._run(second):
            return found
        for one, other in zip(first.runs, second.runs, strict=True):
            # Whether a tag is right is no secret.
            if one.verdict == other.verdict and (
                fault := steering(self._program, self._machine, one.run, other.run)
            ):
                return Refutation(fault, [first.inputs(), second.inputs()])
        return None

    def _caller(self, bits: InputBits) -> "EmulatedCaller":
        bits, seed = {**bits, **self._assumed}, next(self._seeds)
        return EmulatedCaller(self._program, self._machine, self._case.skew, bits, seed)

    def _run(self, caller: "EmulatedCaller") -> Refutation | None:
        try:
            self._case.run(caller)
        except Violation as violation:
            return Refutation(str(violation), [caller.inputs()])
        return None

    def _without_secrets(self, values: Mapping[UnknownInput, int]) -> InputBits:
        """Random bytes are secret only if they are masks."""
        kept = [InputKind.PUBLIC, InputKind.NOISE]
        kept += [] if self._program.module.is_masked else [InputKind.RANDOM]
        return _bits_of({each: value for each, value in values.items() if each.secrecy in kept})


class _ReplayedCall(NamedTuple):
    run: Run
    verdict: Symbolic


class EmulatedCaller(CaseCaller):
    """The bits of unknowns that are not given are random. A broken promise raises."""

    def __init__(
        self, program: Executable, machine: Machine, skew: int, bits: InputBits, seed: int
    ) -> None:
        super().__init__(program.module, skew)
        self._machine, self._pointer_bytes = machine, program.platform.pointer_bytes
        self._given, self._draw = bits, random.Random(seed).getrandbits
        self.values: dict[UnknownInput, int] = {}  # all that the case has used
        self.runs: list[_ReplayedCall] = []
        self._arguments: dict[str, str] = {}
        self._random = bytearray()  # all that the generator has given

    def value_of(self, term: WordTerm) -> int:
        unknown: UnknownInput = term.attr
        if unknown not in self.values:
            bits = (self._given.get((unknown, at), self._draw(1)) for at in range(unknown.bits))
            self.values[unknown] = sum(bit << at for at, bit in enumerate(bits))
        return self.values[unknown]

    def inputs(self) -> dict[str, str]:
        """What the calls were given so far, in hex, by the names of their parameters.

        A message or a tag may be a result under a built-in key. So under one, the case's own
        unknowns stand in for them: the plaintext, and how the tag is wrong.
        """
        strings: dict[str, str] = {}
        for unknown, value in self.values.items() if self.module.built_in_key else ():
            if unknown.secrecy in (InputKind.SECRET, InputKind.FORGERY) and unknown.bits == 8:
                strings[unknown.name] = f"{strings.get(unknown.name, '')}{value:02x}"
        drawn = {"random bytes": self._random.hex()} if self._random else {}
        return strings | self._arguments | drawn

    def describe(self, values: Iterable[Symbolic]) -> None:
        """They are numbers already."""

    def call(
        self,
        function: Signature,
        arguments: CallArguments,
        wanted: BufferContents | None = None,
        status: Symbolic = STATUS_OK,
    ) -> BufferContents:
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
        self._note(function, arguments)
        draws = count()
        generator = Generator(module.generator, lambda size: self._supply(next(draws), size))
        call = Call(
            symbol=f"{module.prefix}_{function.name}",
            arguments=given,
            readable=list(spans.values()),
            writable=[span for buffer, span in spans.items() if buffer.is_written],
            instruction_limit=self.instruction_limit(function, arguments),
            traced=True,
            generator=generator if module.uses_random else None,
            stack_skew=self.skew,
        )
        run = machine.call(call)
        self.runs.append(_ReplayedCall(run, status))
        if given and module.stack_bytes is not None and run.stack_bytes > module.stack_bytes:
            raise Violation(f"uses {run.stack_bytes} bytes of stack, not {module.stack_bytes}")
        if function.has_status and run.result != status:
            raise Violation(f"returns {run.result:#x}, not {_int(status):#x}")
        left = {
            role: tuple(machine.read(spans[value]))
            for role in function.roles
            if isinstance(value := arguments[role], Passed) and value.is_written
        }
        for role, contents in (wanted or {}).items():
            name = function.parameters[function.roles.index(role)].name
            self.expect(left[role], tuple(contents), f"`{name}`")
        return left

    def expect(self, found: SymbolicBytes, wanted: SymbolicBytes, what: str) -> None:
        if found != wanted:
            values = f": {_bytes(found).hex()}, not {_bytes(wanted).hex()}"
            # A faulty result beside the right one can reveal a built-in key.
            raise Violation(f"{what} is wrong{'' if self.module.built_in_key else values}")

    def _supply(self, number: int, size: int) -> bytes:
        drawn = bytes(map(self.value_of, random_bytes(self.call_name, number, size)))
        self._random += drawn
        return drawn

    def _note(self, function: Signature, arguments: CallArguments) -> None:
        shown = _SHOWN if self.module.built_in_key else _SHOWN + _MESSAGES
        for name, _, _, role in function.parameters:
            if role not in shown:
                continue
            if isinstance(value := arguments[role], Passed) or role is Role.NUMBER:
                text = _bytes(value.contents).hex() if isinstance(value, Passed) else f"{value:#x}"
                if self._arguments.setdefault(name, text) != text:
                    self._arguments[f"{name} of call {len(self.runs) + 1}"] = text


def _bits_of(values: Mapping[UnknownInput, int]) -> InputBits:
    return {(each, at): values[each] >> at & 1 for each in values for at in range(each.bits)}


def _int(value: Symbolic) -> int:
    assert isinstance(value, int)
    return value


def _bytes(values: Iterable[Symbolic]) -> bytes:
    return bytes(map(_int, values))

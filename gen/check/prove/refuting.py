"""Looks for inputs on which a case that was not proved goes wrong in the emulator."""

from collections.abc import Mapping
from typing import NamedTuple

from ...simulation.machine import Violation
from ...symbolic.stops import Stop
from ...symbolic.terms import Term, Unknown
from .caller import ProofCase
from .replay import EmulatedCaller
from .symbolic_caller import ProofContext

_RANDOM_TRIALS = 8


class Refutation(NamedTuple):
    fault: str  # as the emulator saw it
    inputs: list[Mapping[Unknown, int]]  # two, if the fault is that they take different paths


def refute(
    context: ProofContext, case: ProofCase, assumed: Mapping[Term, int], stop: Stop
) -> Refutation | None:
    program = context.program
    machine = program.platform.boot(program.image, from_c=True)
    fixed = {term.attr: value for term, value in assumed.items()}
    for seed in range(_RANDOM_TRIALS):
        caller = EmulatedCaller(program, machine, case.skew, fixed, seed)
        try:
            case.run(caller)
        except Violation as violation:
            return Refutation(str(violation), [caller.values])
    return None

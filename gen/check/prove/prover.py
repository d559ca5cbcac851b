"""Proves the claims about one module, case by case."""

import gc
import hashlib
import math
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import NamedTuple

from ...ir.collector import without_collection
from ...simulation.machine import Violation
from ...symbolic import terms
from ...symbolic.core import Provable
from ...symbolic.stops import Steered, Stop
from ...symbolic.terms import InputKind, WordTerm
from ..program import Executable
from .algebra import Diverged
from .budget import ProofBudget, Spending
from .caller import ProofCase
from .locating import first_parting
from .refuting import refute
from .replay import Refutation
from .symbolic_caller import ProofContext, SymbolicCaller, Unequal

_MOST_SPLITS = 256  # of one case, on the bits of its counter
_SPARE_MEGABYTES = 100  # of work that is kept in case it is needed again


class Unproved(NamedTuple):
    """The first case of a claim that was not proved."""

    case: str
    function: str  # the one that was running, which may be a setter
    reason: str
    refutation: Refutation | None


class Prover:
    def __init__(self, program: Executable, budget: ProofBudget) -> None:
        assert isinstance(program.platform, Provable)
        self._program, self._core = program, program.platform.symbolic_core()
        self._spending = Spending(budget)
        sections = program.image.sections.values()
        self._seed = hashlib.sha256(b"".join(each.data for each in sections)).digest()
        self._context = self._new_context()
        self._largest_case = self._before_case = 0.0  # megabytes added by one, and held before
        self._when_fresh = 0.0  # megabytes that something else holds, which forgetting cannot free
        self._objection = _objection(program)

    def prove(
        self, cases: Iterable[ProofCase], spent: float = 0, *, is_sequel: bool = False
    ) -> Unproved | None:
        """Prove cases of a function that has `spent` some of its time. None if all are proved.

        They are a sequel if they follow the cases that were last given.
        """
        self._spending.start_function(spent)
        if not is_sequel:
            self._largest_case, self._before_case = 0, math.inf
        with without_collection():
            unproved = next(filter(None, map(self._prove_in_bounded_memory, cases)), None)
            gc.freeze()  # with the next line, this makes the new objects old without a scan
            gc.unfreeze()
        return unproved

    def _prove_in_bounded_memory(self, case: ProofCase) -> Unproved | None:
        """Forget old work once it is so much that doing the largest case again matters little."""
        self._spending.look_now_and_then()
        self._largest_case = max(self._largest_case, self._spending.megabytes - self._before_case)
        grown = self._spending.megabytes - self._when_fresh
        if grown > _SPARE_MEGABYTES + 1.5 * self._largest_case:
            self._start_afresh()
        self._before_case = self._spending.megabytes
        return self._prove_case(case)

    def _prove_case(self, case: ProofCase) -> Unproved | None:
        if fault := self._objection:
            return Unproved(case.text, "", fault, Refutation(fault, []))
        was_fresh = not self._context.cases
        self._context.cases += 1
        waiting: list[Mapping[WordTerm, int]] = [{}]
        for splits, assumed in enumerate(waiting):
            caller = SymbolicCaller(self._context, case.skew, assumed)
            try:
                case.run(caller)
            except Stop as stop:
                if splits < _MOST_SPLITS and (bit := _public_cause(stop)):
                    waiting += ({**assumed, bit: value} for value in range(bit.ones + 1))
                    continue
                unproved = self._examine(case, assumed, caller.running, stop, is_last_try=was_fresh)
                break
        else:
            return None
        if was_fresh or unproved.refutation:
            return unproved
        del caller
        self._start_afresh()  # work left by other cases may have misled the search
        return self._prove_case(case)

    def _examine(
        self,
        case: ProofCase,
        assumed: Mapping[WordTerm, int],
        function: str,
        stop: Stop,
        *,
        is_last_try: bool,
    ) -> Unproved:
        """Seek a counterexample, or else the place to look at. Only the last try spends long."""
        context, reason = self._context, _reason(stop)
        with suppress(Stop):  # the budget has run out
            if found := refute(context, case, assumed, stop, self._spending.tick, is_last_try):
                return Unproved(case.text, function, reason, found)
            if (
                is_last_try
                and isinstance(stop, Unequal | Diverged)
                and (where := first_parting(context, case, assumed, stop))
            ):
                reason += (
                    f": from {where} on, the code agrees with the description on random inputs, "
                    "but may differ on rare ones"
                )
        return Unproved(case.text, function, reason, None)

    def _start_afresh(self) -> None:
        self._context.dissolve()
        del self._context
        terms.forget()
        gc.collect()
        self._context = self._new_context()
        self._spending.look()
        self._largest_case = 0
        self._when_fresh = self._before_case = self._spending.megabytes

    def _new_context(self) -> ProofContext:
        return ProofContext(self._program, self._core, self._seed, self._spending.tick)


def _objection(program: Executable) -> str | None:
    """The emulator refuses instructions that the core lacks, or whose time depends on data."""
    try:
        program.platform.boot(program.image, from_c=False)
    except Violation as violation:
        return str(violation)
    return None


def _public_cause(stop: Stop) -> WordTerm | None:
    """The highest part of a counter or a nonce, if those alone decide where the code goes."""
    causes = list(terms.unknowns_in([stop.value])) if isinstance(stop, Steered) else []
    if any(each.attr.secrecy is not InputKind.PUBLIC for each in causes):
        return None
    return max(causes, key=lambda each: each.attr.at, default=None)


def _reason(stop: Stop) -> str:
    return f"{stop} was not shown to be right" if isinstance(stop, Unequal) else str(stop)

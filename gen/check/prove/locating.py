"""Finds the instruction at which the code parts from the description, for a verdict's reason."""

from collections.abc import Mapping

from ...symbolic.core import Jump, Meaning
from ...symbolic.state import SymbolicState
from ...symbolic.stops import Stop
from ...symbolic.terms import Symbolic, WordTerm
from .bits.forms import upright
from .caller import ProofCase
from .suspects import partings
from .symbolic_caller import ProofContext, SymbolicCaller


class _Reached(Stop):
    """A register holds one of the terms that were watched for."""


def first_parting(
    context: ProofContext, case: ProofCase, assumed: Mapping[WordTerm, int], stop: Stop
) -> str | None:
    """The first instruction whose result has the samples of the description's, but another form."""
    forms = {pair[0] for pair in partings(context.algebra, stop)}
    if forms:  # they may all lie inside an adder, but a miss is a bit of some term
        age = context.algebra.derivations.age
        misses, first = (each.found for each in context.algebra.misses), min(map(age, forms))
        forms.update(form for form in misses if age(form) >= first)
    done = context.algebra.blaster.done if forms else {}
    watched: set[Symbolic] = {
        term for term, bits in done.items() if not forms.isdisjoint(map(upright, bits))
    }
    watched |= context.algebra.pruner.originals(watched)
    registers = list(context.core.registers)

    def watching(meaning: Meaning) -> Meaning:
        def effect(state: SymbolicState) -> Jump | None:
            jump = meaning.effect(state)
            if not watched.isdisjoint(map(state.get, registers)):
                raise _Reached
            return jump

        return meaning._replace(effect=effect)

    if not watched:
        return None
    try:
        case.run(SymbolicCaller(context.rerun_with(watching), case.skew, assumed))
    except Stop as reached:
        return reached.where if isinstance(reached, _Reached) else None
    return None

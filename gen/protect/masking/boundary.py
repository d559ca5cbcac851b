"""Transforms steps so that secrets are masked as they come in, and revealed as they go out."""

from collections import defaultdict
from enum import Enum, auto

from ...ir.nodes import Mark
from ...ir.taint import PUBLIC
from ...program.steps import Array, Loop, PlanItem, Step, StepPlan, Term, all_steps, fill, read


class MaskOp(Enum):
    """The gates that masking adds to steps. Each has one operand."""

    REFRESH = auto()  # a fresh mask is XORed into both shares
    SELECT = auto()  # zero in the lanes where nobody asked for output byte `offset` + j / 8
    REVEAL = auto()


def refreshed(term: Term) -> Term:
    return Term(MaskOp.REFRESH, (term,))


def mask_inputs(plan: StepPlan) -> dict[Step, Mark]:
    """Copy each secret input into shares, before all else. Returns the steps that do so."""
    marks: dict[Step, Mark] = {}
    readers = defaultdict[Array | None, list[Term]](list)
    for term in (term for step in all_steps(plan.items) for term in step.terms):
        readers[term.array].append(term)
    for given in (array for array in plan.inputs if array.taint != PUBLIC):
        copies = (s for s in plan.items if isinstance(s, Step) and _only_copies(s, given))
        if copy := next(copies, None):
            plan.items.remove(copy)
        shared = copy.outputs[0][0] if copy else Array(given.bits)
        for term in readers[given]:
            term.array = shared
        masking = fill(shared, refreshed(read(given)))
        plan.items.insert(len(marks), masking)
        marks[masking] = Mark.MASKING
    return marks


def _only_copies(step: Step, source: Array) -> bool:
    copied = [(term.array, term.offset, range(array.bits)) for array, term in step.outputs]
    return copied == [(source, 0, step.span)] and len(step.span) == source.bits


def reveal_results(plan: StepPlan) -> dict[Step, Mark]:
    """Zero what nobody asked for while it is in shares, and then join them.

    Returns the steps that join them.
    """
    for step in plan.results:
        ((output, source),) = step.outputs
        assert output.work_at is not None
        selection = Term(MaskOp.SELECT, (source,), offset=output.work_at // 8)
        chosen = put_in_array(plan, selection, len(plan.items))
        step.outputs = [(output, Term(MaskOp.REVEAL, (read(chosen),)))]
    return dict.fromkeys(plan.results, Mark.REVEALED)


def put_in_array(plan: StepPlan, gate: Term, at: int) -> Array:
    """Store a gate on one array, for the one reader that wants it in that array's place.

    It joins the step that fills the array, if nothing else reads that. Otherwise it gets a step of
    its own, as item `at`.
    """
    (source,) = gate.operands
    array = source.array
    assert array
    makers = [s for s in plan.items if isinstance(s, Step) and array in dict(s.outputs)]
    if (
        len(makers) == 1
        and not source.offset
        and _readers([*plan.items, *plan.results], array) == 1
    ):
        gate.operands = (dict(makers[0].outputs)[array],)
        makers[0].outputs = [(a, gate if a is array else term) for a, term in makers[0].outputs]
        return array
    own = Array(array.bits)
    plan.items.insert(at, fill(own, gate))
    return own


def _readers(items: list[PlanItem], array: Array) -> int:
    carried = (each for loop in items if isinstance(loop, Loop) for each in loop.carried)
    by_loops = sum((each.init is array) + (each.following is array) for each in carried)
    return by_loops + sum(term.array is array for step in all_steps(items) for term in step.terms)

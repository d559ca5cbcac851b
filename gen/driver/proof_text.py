"""A proof's verdicts in words, for a report or an error."""

from collections import Counter
from collections.abc import Iterator, Sequence

from ..names import with_mode
from .proof_results import FunctionProof, ModuleProof


def title(proof: ModuleProof) -> str:
    return f"{with_mode(proof.cipher, proof.mode)} {proof.target} {proof.variant}"


def tally(proofs: Sequence[ModuleProof]) -> str:
    counts = Counter(each.verdict for proof in proofs for each in proof.functions)
    others = (f"{counts[each]} {each}" for each in ("refuted", "undecided") if counts[each])
    noun = "function" if counts.total() == 1 else "functions"
    return ", ".join([f"{counts['proved']} of {counts.total()} {noun} proved", *others])


def grounds(function: FunctionProof) -> Iterator[str]:
    """What was covered, or the counterexample, or the reason."""
    if found := function.counterexample:
        yield found.fault
        yield f"case: {found.case}"
        for at, inputs in enumerate(found.inputs, 1):
            run = f"run {at}, " if len(found.inputs) > 1 else ""
            yield from (f"{run}{name}: {value}" for name, value in inputs.items())
    elif function.reason:
        yield function.reason
    else:
        yield from function.covers

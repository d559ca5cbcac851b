"""From the outcomes of a module's cases to a verdict on each of its functions."""

from collections.abc import Mapping, Sequence

from .. import names
from .proof_results import FunctionProof
from .proof_worker import ClaimOutline, ProofFailure


def needed_claims(claims: Mapping[str, ClaimOutline], functions: Sequence[str]) -> list[str]:
    """The functions that are named, or all. A setter or an init brings along one reader."""
    needed = [name for name in claims if not functions or names.find(name, functions)]
    for name in needed:
        if set(needed).isdisjoint(claims[name].readers):
            needed += claims[name].readers[:1]
    return [name for name in claims if name in needed]


def verdicts(
    claims: Mapping[str, ClaimOutline],
    functions: Sequence[str],
    proved: Mapping[str, int],
    failures: Mapping[str, ProofFailure],
) -> tuple[FunctionProof, ...]:
    """`proved` counts the cases of each function, and `failures` has the first that was not."""
    needed, blamed = needed_claims(claims, functions), dict(failures)
    for name, failure in failures.items():
        culprit = failure.running
        if culprit and culprit != name and claims[culprit].prepares:
            found = failure.counterexample
            cause = f"{found.fault} ({found.case})" if found else failure.reason
            blamed[name] = ProofFailure(f"it relies on {culprit}, which is not proved: {cause}")
            if culprit not in blamed or (found and not blamed[culprit].counterexample):
                blamed[culprit] = failure

    def failure_of(name: str) -> ProofFailure | None:
        claim = claims[name]
        if name in blamed:
            return blamed[name]
        if not claim.cases or proved.get(name) != claim.cases:
            return ProofFailure("not all its cases were tried; please report this")
        readers = [each for each in claim.readers if each in needed]
        if readers and all(map(failure_of, readers)):
            return ProofFailure(f"nothing that reads its result is proved: {', '.join(readers)}")
        return None

    def verdict(name: str) -> FunctionProof:
        failure = failure_of(name)
        found = failure.counterexample if failure else None
        return FunctionProof(
            name=name,
            verdict="refuted" if found else "undecided" if failure else "proved",
            covers=claims[name].covers,
            cases=claims[name].cases,
            reason=failure.reason if failure and not found else None,
            counterexample=found,
        )

    return tuple(map(verdict, needed))

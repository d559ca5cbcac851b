"""Finds the quickest code within `--flash` and `--ram`, by compiling and measuring candidates."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from ...isa import ALL_TARGETS
from ..backend.processor import Processor
from ..check.footprint import whole_footprint
from ..check.measure import measure_module
from ..errors import InputError, RoundsmithError
from ..options import Options
from ..parallel import spread
from .budget_plan import choices_to_try
from .results import Progress

if TYPE_CHECKING:
    from .jobs import Job


@dataclass(frozen=True, eq=False)
class Candidate:
    """One way to compile a module, with the whole file's size in bytes."""

    choices: Options
    flash: int
    ram: int
    costs: Mapping[str, float]  # for a byte, in the platform's unit, of each function but setters

    @property
    def cost(self) -> float:
        return sum(self.costs.values())

    def fits(self, flash: int | None, ram: int | None) -> bool:
        return self.flash <= (flash or self.flash) and self.ram <= (ram or self.ram)

    def is_nowhere_slower(self, other: "Candidate") -> bool:
        return all(cost <= other.costs[function] for function, cost in self.costs.items())


def search(job: "Job", workers: int = 1, progress: Progress | None = None) -> list[Candidate]:
    """The candidates that some budget would choose, the quickest first."""
    if not isinstance(ALL_TARGETS[job.target], Processor):
        raise InputError(
            "the size of portable C is up to its compiler; "
            "drop --flash and --ram, and use --variant small"
        )
    trials = [replace(job, chosen=choices) for choices in choices_to_try(job)]
    if job.subject.stays_in_process:
        workers = 1  # a description object cannot leave this process
    report, outcomes = progress or (lambda done, total: None), []
    report(0, len(trials))
    for outcome in spread(_try, trials, workers):
        outcomes.append(outcome)
        report(len(outcomes), len(trials))
    candidates = [outcome for outcome in outcomes if isinstance(outcome, Candidate)]
    if not candidates:
        trials[0].compile()  # for the compiler's own reason, with its advice
        assert isinstance(outcomes[0], RoundsmithError)
        raise outcomes[0]
    return frontier(candidates)


def _try(job: "Job") -> Candidate | RoundsmithError:
    """Many choices do not suit a given cipher or chip, so a refusal is an ordinary outcome."""
    assert job.chosen
    try:
        module = job.translate("cipher", "")
    except InputError as refusal:
        return refusal
    footprint, measured = whole_footprint(module), measure_module(module)
    assert footprint
    costs = {
        function: cost.cycles_per_byte
        for function, cost in measured.items()
        if module.signatures[function].takes_message
    }
    return Candidate(job.chosen, *footprint, costs)


def frontier(candidates: Sequence[Candidate]) -> list[Candidate]:
    """Keep those that no other beats in cost, flash and RAM at once, and order them by cost.

    Between the extremes, a step up must also slow none of the file's functions. Of two that
    conflict in that way, the one that gains more over all budgets is kept.
    """
    ordered = sorted(candidates, key=_rank)
    unbeaten = [
        each
        for at, each in enumerate(ordered)
        if not any(other.fits(each.flash, each.ram) for other in ordered[:at])
    ]
    kept = {unbeaten[0], *(min(unbeaten, key=partial(_size, name)) for name in ("flash", "ram"))}
    while steps := [each for each in unbeaten if each not in kept and _may_add(each, kept)]:
        kept.add(max(steps, key=lambda step: _speed_reached({step, *kept}, unbeaten)))
    return [each for each in unbeaten if each in kept]


def _rank(candidate: Candidate) -> tuple[float, int, int]:
    return candidate.cost, candidate.flash, candidate.ram


def _may_add(step: Candidate, kept: Collection[Candidate]) -> bool:
    """Whether no function slows where a growing budget takes `step` up, or gives it up."""
    for other in kept:
        both = max(step.flash, other.flash), max(step.ram, other.ram)
        taken = min((each for each in (step, *kept) if each.fits(*both)), key=_rank)
        if not taken.is_nowhere_slower(other if taken is step else step):
            return False
    return True


def _speed_reached(kept: Collection[Candidate], unbeaten: Sequence[Candidate]) -> float:
    """The sum, over the unbeaten, of the share of its speed that `kept` reaches within its size."""
    return sum(
        max(
            (best.cost / (each.cost or 1) for each in kept if each.fits(best.flash, best.ram)),
            default=0,
        )
        for best in unbeaten
    )


def _size(memory: str, candidate: Candidate) -> int:
    return candidate.flash if memory == "flash" else candidate.ram


def quickest_within(job: "Job", candidates: Sequence[Candidate]) -> Candidate:
    """The first of the search's `candidates` that fits the job's budgets."""
    flash, ram = job.options.flash, job.options.ram
    for each in candidates:
        if each.fits(flash, ram):
            return each
    mends = []
    if sizes := [each.flash for each in candidates if each.fits(None, ram)]:
        mends.append(f"--flash {min(sizes)}")
    if sizes := [each.ram for each in candidates if each.fits(flash, None)]:
        mends.append(f"--ram {min(sizes)}")
    if not mends:
        smallest = min(candidates, key=partial(_size, "flash"))
        mends.append(f"--flash {smallest.flash} --ram {smallest.ram}")
    budgets = [f"{size} bytes of {name}" for name, size in (("flash", flash), ("RAM", ram)) if size]
    fewer = "" if job.options.only else "; or name just the functions you call, with --only"
    raise InputError(
        f"no form of {job.name} on {job.target} fits {' and '.join(budgets)}; "
        f"the least that would is {', or '.join(mends)}{fewer}"
    )

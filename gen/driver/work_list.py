"""Runs one piece of work on many jobs."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar

from ..errors import CheckError, InputError
from ..parallel import spread
from .advice import idle_warning
from .jobs import Job, Refusal
from .results import IdleOptionWarning, Progress, SkippedWarning

Result = TypeVar("Result")


def run_jobs(
    work: Callable[[Job], Result], jobs: Sequence[Job], workers: int, progress: Progress | None
) -> list[Result]:
    """The results in the jobs' order, without those of jobs that the compiler refuses.

    A refusal, as of code too large for a chip, is a warning while any other job has a result.
    So is an option that changes nothing in any of the modules.
    """
    if any(job.subject.stays_in_process for job in jobs):
        workers = 1  # a description object cannot leave this process
    report = progress or (lambda done, total: None)
    results: list[Result] = []
    refusals: list[Refusal] = []
    idle: dict[Job, list[str]] = {}
    if len(jobs) == 1:  # the workers have nothing else to share
        jobs = [jobs[0].fitted(workers, progress)]
    report(0, len(jobs))
    for done, outcome in enumerate(spread(partial(_attempt, work), jobs, workers)):
        if isinstance(outcome, Refusal):
            refusals.append(outcome)
        else:
            results.append(outcome[0])
            idle[jobs[done]] = outcome[1]
        report(done + 1, len(jobs))
    if refusals and not results:
        raise InputError(str(refusals[0]))
    warn_of(refusals, idle)
    return results


def warn_of(refusals: Sequence[Refusal], idle: Mapping[Job, list[str]]) -> None:
    """Warn of each module that was left out, and of each flag that is idle in all the others."""
    for refusal in refusals:
        warnings.warn(f"skipped {refusal}", SkippedWarning, stacklevel=4)
    for flag in next(iter(idle.values()), []):
        if all(flag in flags for flags in idle.values()):
            warnings.warn(idle_warning(flag, list(idle)), IdleOptionWarning, stacklevel=4)


def _attempt(work: Callable[[Job], Result], job: Job) -> tuple[Result, list[str]] | Refusal:
    """Do the work, and find the flags that change nothing in the job's module."""
    try:
        job = replace(job.fitted_among_many())  # a copy, which holds the module no longer than this
        result = work(job)
    except Refusal as refusal:
        return refusal
    if isinstance(result, CheckError):
        return result, []
    return result, job.idle_flags(job.compile_among_many())

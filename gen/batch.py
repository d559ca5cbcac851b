"""Runs one piece of work on many jobs."""

import warnings
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from roundsmith.gen.describe.ciphers import Cipher
from roundsmith.gen.errors import InputError
from roundsmith.gen.jobs import Job, Refusal
from roundsmith.gen.parallel import spread
from roundsmith.gen.results import Progress, SkippedWarning

Result = TypeVar("Result")


def run_jobs(
    work: Callable[[Job], Result], jobs: Sequence[Job], workers: int, progress: Progress | None
) -> list[Result]:
    """The results in the jobs' order, without those of jobs that the compiler refuses.

    A refusal, as of code too large for a chip, is a warning while any other job has a result.
    """
    if any(isinstance(job.subject.origin, Cipher) for job in jobs):
        workers = 1  # a description object cannot leave this process
    report = progress or (lambda done, total: None)
    outcomes: list[Result | Refusal] = []
    report(0, len(jobs))
    for outcome in spread(partial(_attempt, work), jobs, workers):
        outcomes.append(outcome)
        report(len(outcomes), len(jobs))
    refusals = [outcome for outcome in outcomes if isinstance(outcome, Refusal)]
    if refusals and len(refusals) == len(jobs):
        raise InputError(str(refusals[0]))
    for refusal in refusals:
        warnings.warn(f"skipped {refusal}", SkippedWarning, stacklevel=3)
    return [outcome for outcome in outcomes if not isinstance(outcome, Refusal)]


def _attempt(work: Callable[[Job], Result], job: Job) -> Result | Refusal:
    try:
        return work(job)
    except Refusal as refusal:
        return refusal

"""Spreads jobs over processes."""

import multiprocessing
import signal
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import TypeVar

from roundsmith.gen.describe.ciphers import Cipher
from roundsmith.gen.jobs import Job

Result = TypeVar("Result")


def run_jobs(work: Callable[[Job], Result], jobs: Sequence[Job], workers: int) -> Iterator[Result]:
    """The results in the jobs' order. A description object cannot leave this process."""
    workers = min(workers, len(jobs))
    if workers <= 1 or any(isinstance(job.subject.origin, Cipher) for job in jobs):
        yield from map(work, jobs)
        return
    # Forking is unsafe beside a progress bar's thread. Ctrl-C ends a worker with no traceback.
    pool = ProcessPoolExecutor(
        workers,
        multiprocessing.get_context("spawn"),
        initializer=signal.signal,
        initargs=(signal.SIGINT, signal.SIG_DFL),
    )
    try:
        yield from pool.map(work, jobs)
    finally:
        pool.shutdown(cancel_futures=True)

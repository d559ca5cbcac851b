"""The commands, as Python functions.

Each imports what it needs when called, so that describing a cipher loads no compiler or emulator.
"""

import os
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import TypeVar

from roundsmith.gen.errors import CheckError
from roundsmith.gen.options import Options
from roundsmith.gen.results import Catalog, CipherInfo, Emitted, Measurement, Verified
from roundsmith.gen.subjects import CipherArgument, built_in, find_subject

Progress = Callable[[int, int], object]  # modules done, modules in all
_Result = TypeVar("_Result")


def catalog() -> Catalog:
    """The built-in ciphers, the targets and the variants."""
    from roundsmith.isa import TARGETS
    from roundsmith.isa.chips import back_ends

    ciphers = []
    variants: dict[str, str] = {}
    for name, entry in built_in().items():
        offered = {target: find_subject(name).variants(target) for target in TARGETS}
        by_target = {target: tuple(each) for target, each in offered.items()}
        ciphers.append(CipherInfo(name=name, summary=entry.summary, variants=by_target))
        variants |= {v.name: v.summary for each in offered.values() for v in each.values()}
    targets = {name: target.summary for name, target in TARGETS.items()}
    return Catalog(ciphers=tuple(ciphers), targets=targets, chips=back_ends(), variants=variants)


def emit(
    cipher: CipherArgument,
    *,
    target: str,
    variant: str = "fast",
    prefix: str | None = None,
    options: Options | None = None,
    directory: str | os.PathLike[str] = ".",
    verify: bool = True,
    force: bool = False,
) -> Emitted:
    """Compile `cipher`, run the quick checks, and write its source and header in `directory`."""
    from roundsmith.gen.jobs import plan
    from roundsmith.gen.output import write_files

    job = plan(cipher, target, variant, options)[0]
    module = job.compile(job.checked_prefix(prefix))
    if verify:
        from roundsmith.gen.check.verify import verify_module

        verify_module(module, quick=True, also_interpret=not job.subject.is_built_in)
    folder = Path(directory)
    write_files(folder, module.files, force=force)
    source, header = (folder / name for name in module.files)
    return Emitted(source=source, header=header, secret_tables=module.secret_tables)


def verify(
    cipher: CipherArgument | None = None,
    *,
    target: str | None = None,
    variant: str | None = None,
    options: Options | None = None,
    vectors: str | os.PathLike[str] | None = None,
    workers: int = 1,
    progress: Progress | None = None,
) -> list[Verified]:
    """Run every check on each module that the names select; None selects all.

    If any fails, the rest still run, and the CheckError has a line for each failure.
    """
    from roundsmith.gen.check.tasks import verify_job
    from roundsmith.gen.check.vectors.file import read_vector_file
    from roundsmith.gen.jobs import plan
    from roundsmith.gen.parallel import run_jobs

    file = None if vectors is None else read_vector_file(Path(vectors))
    if file and cipher is None:
        cipher = file.cipher_among(built_in())
    jobs = plan(cipher, target, variant, options)
    selection = file.select(jobs[0].subject.traced) if file else None
    running = run_jobs(partial(verify_job, vectors=selection), jobs, workers)
    outcomes = _collect(running, len(jobs), progress)
    failures = [str(outcome) for outcome in outcomes if isinstance(outcome, CheckError)]
    if failures:
        tally = [f"{len(failures)} of {len(jobs)} modules failed"] if len(jobs) > 1 else []
        raise CheckError("\n".join([*dict.fromkeys(failures), *tally]))
    return [outcome for outcome in outcomes if isinstance(outcome, Verified)]


def bench(
    cipher: CipherArgument | None = None,
    *,
    target: str | None = None,
    variant: str | None = None,
    options: Options | None = None,
    workers: int = 1,
    progress: Progress | None = None,
) -> list[Measurement]:
    """Measure every function of each module that the names select; None selects all."""
    from roundsmith.gen.check.tasks import bench_job
    from roundsmith.gen.jobs import plan
    from roundsmith.gen.parallel import run_jobs

    jobs = plan(cipher, target, variant, options)
    modules = _collect(run_jobs(bench_job, jobs, workers), len(jobs), progress)
    return [measurement for module in modules for measurement in module]


def _collect(running: Iterable[_Result], total: int, progress: Progress | None) -> list[_Result]:
    report = progress or (lambda done, total: None)
    results: list[_Result] = []
    report(0, total)
    for result in running:
        results.append(result)
        report(len(results), total)
    return results

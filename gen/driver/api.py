"""The commands, as Python functions.

Each imports what it needs when called, so that describing a cipher loads no compiler or emulator.
"""

import os
from functools import partial
from pathlib import Path

from .. import names
from ..check.prove.budget import ProofBudget
from ..errors import CheckError, RoundsmithError
from ..options import MASKED, Options
from .proofs import USUAL_BUDGET
from .results import Catalog, CipherInfo, Emitted, Measurement, Progress, Verified
from .subjects import CipherArgument, block_modes, built_in, built_in_constructions, find_subject


def catalog() -> Catalog:
    """The built-in ciphers, the targets, the variants, the modes and the constructions."""
    from ...isa import TARGETS
    from ...isa.chips import back_ends
    from .modes import mode_summaries

    ciphers = []
    variants: dict[str, str] = {}
    for name, entry in built_in().items():
        offered = {each.name: find_subject(name).variants(each) for each in TARGETS.values()}
        by_target = {target: tuple(each) for target, each in offered.items()}
        ciphers.append(CipherInfo(name=name, summary=entry.summary, variants=by_target))
        variants |= {v.name: v.summary for each in offered.values() for v in each.values()}
    targets = {name: target.summary for name, target in TARGETS.items()}
    unmaskable = [n for n, e in (block_modes() | built_in_constructions()).items() if e.multiplies]
    for name in MASKED:
        variants[name] += f"; not for {' or '.join(unmaskable)}"
    return Catalog(
        ciphers=tuple(ciphers),
        targets=targets,
        chips=back_ends(),
        variants=variants,
        modes=mode_summaries(),
        constructions={name: each.summary for name, each in built_in_constructions().items()},
    )


def emit(
    cipher: CipherArgument,
    *,
    target: str,
    variant: str = "fast",
    prefix: str | None = None,
    options: Options | None = None,
    directory: str | os.PathLike[str] = ".",
    package: str | None = None,
    openmp: bool = False,
    verify: bool = True,
    prove: bool = False,
    seconds: float = USUAL_BUDGET.seconds,
    megabytes: int = USUAL_BUDGET.megabytes,
    force: bool = False,
    dump_after: str | None = None,
    workers: int = 1,
    progress: Progress | None = None,
) -> Emitted:
    """Compile `cipher`, run the quick checks, and write its source and header in `directory`.

    `package` is "cmake", "make", "arduino", "cargo", "zephyr" or "esp-idf"; `openmp` adds
    `P_ctr_parallel`. `dump_after` names a pass, and the result's `dump` then has the IR as that
    pass leaves it. With `prove`, nothing is written unless every function is proved, within the
    `seconds` and `megabytes` of `prove`. `workers` and `progress` serve that proof, and the search
    that a budget in `options` starts.
    """
    from ...isa import ALL_TARGETS
    from ...isa.part_numbers import flash_bytes
    from ..check.footprint import whole_footprint
    from ..emit.output import write_files
    from ..emit.packaging import PACKAGES, Extras
    from ..pipeline.dump import Dump
    from .advice import idle_warning
    from .jobs import option_flags, plan
    from .modes import vectors_for_unknown_ciphers
    from .too_big import way_to_fit

    job = plan(cipher, target, variant, options)[0]
    budget = ProofBudget(seconds, megabytes)
    if prove:
        from .proving import check_request, require_proof

        check_request([job], (), budget)
    extras = Extras(None if package is None else names.choose("package", package, PACKAGES), openmp)
    prefix = job.checked_prefix(prefix)
    extras.check(job.subject.traced, job.options, prefix, ALL_TARGETS[job.target], ALL_TARGETS)
    dump = None if dump_after is None else Dump(dump_after)
    job = job.fitted(workers, progress)
    module = job.compile(prefix, extras.flags, dump.watch if dump else None)
    dumped = dump.text(str(job)) if dump else None
    if verify:
        from ..check.verify import verify_module

        verify_module(module, quick=True, also_interpret=not job.subject.is_built_in)
    warnings = [idle_warning(flag, [job]) for flag in job.idle_flags(module, extras.flags)]
    if not prove and budget != USUAL_BUDGET:
        warnings.append("nothing was proved, so the limits on a proof had no effect; add --prove")
    warnings += [f"not run: {each}" for each in vectors_for_unknown_ciphers(job.construction)]
    try:
        flash, ram = whole_footprint(module) or (None, None)
    except RoundsmithError as error:
        if verify:
            raise
        flash = ram = None  # unchecked files are written even if they cannot be assembled
        warnings.append(f"the file's size is not known: {error}")
    files = extras.files(module, job.command(prefix, extras.flags), Path(directory), ALL_TARGETS)
    proof = require_proof(job, module, budget, workers, progress) if prove else None
    private = list(files)[:1] if module.built_in_key else []
    write_files(Path(directory), files, force=force, private=private)
    source, header, *others = (Path(directory, name) for name in files)
    if module.built_in_key:
        warnings.append(
            f"the key is built into {source}, so that file, and all that is made from it, "
            "is a secret; keep it out of version control"
        )
    if flash and (room := flash_bytes(target)) and flash > room:  # a program may keep less
        way = way_to_fit(job, lambda fit: fit.command(prefix, extras.flags, as_typed=True), room)
        warnings.append(f"the whole file exceeds the chip's {room} bytes of flash; {way}")
    tables = module.secret_tables
    if tables and ALL_TARGETS[job.target].may_cache:
        warnings.append(
            f"secrets index {', '.join(tables)}; "
            "behind a data cache or a flash cache, timing can reveal them; "
            "the variant constant-time has no such table"
        )
    return Emitted(
        source=source,
        header=header,
        others=tuple(others),
        secret_tables=tables,
        warnings=tuple(warnings),
        dump=dumped,
        flash_bytes=flash,
        ram_bytes=ram,
        chosen=tuple(option_flags(job.chosen)) if job.chosen else None,
        proof=proof,
    )


def verify(
    cipher: CipherArgument | None = None,
    *,
    target: str | None = None,
    variant: str | None = None,
    options: Options | None = None,
    vectors: str | os.PathLike[str] | None = None,
    source: str | os.PathLike[str] | None = None,
    workers: int = 1,
    progress: Progress | None = None,
) -> list[Verified]:
    """Run every check on each module that the names select; None selects all.

    If any fails, the rest still run, and the CheckError has a line for each failure. Vectors for a
    mode, such as CBC, bring in that mode's module too, and count in the same result. With
    `source`, that file is checked and nothing is compiled.
    """
    from .received import jobs_for
    from .tasks import verify_job
    from .vectors import read_vectors, select_vectors, subject_of
    from .work_list import run_jobs

    file = None if vectors is None else read_vectors(Path(vectors))
    if file and cipher is None and source is None:
        cipher = subject_of(file, has_mode=bool(options and options.mode))
    jobs = jobs_for(source, cipher, target, variant, options)
    subject, mode = jobs[0].subject, jobs[0].options.mode_name
    selection = select_vectors(file, subject, mode) if file else None
    outcomes = run_jobs(partial(verify_job, vectors=selection), jobs, workers, progress)
    failures = [str(outcome) for outcome in outcomes if isinstance(outcome, CheckError)]
    if failures and file:  # a wrong vector is no fault of the code
        select_vectors(file, subject, mode, thorough=True)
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
    length: int | None = None,
    key_setup: bool = False,
    workers: int = 1,
    progress: Progress | None = None,
) -> list[Measurement]:
    """Measure every function of each module that the names select; None selects all.

    `length` is the message's in the bulk functions. `key_setup` adds the setter's cycles to each.
    """
    from .jobs import plan
    from .tasks import bench_job
    from .work_list import run_jobs

    jobs = plan(cipher, target, variant, options)
    modules = run_jobs(
        partial(bench_job, length=length, key_setup=key_setup), jobs, workers, progress
    )
    return [measurement for module in modules for measurement in module]

"""What `verify` and `bench` do with one job, perhaps in another process."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from enum import Enum, auto
from typing import Any

from ...isa import ALL_TARGETS, PORTABLE
from ..abi.module import Module
from ..abi.signatures import Role
from ..backend.processor import Processor
from ..check.answers import KnownAnswer
from ..check.described.description import check_construction
from ..check.description import check_description
from ..check.footprint import whole_footprint
from ..check.measure import CallCost, measure_module
from ..check.vectors.selection import Selection
from ..check.verify import verify_module
from ..errors import CheckError
from ..options import FAST, SMALL, Options
from .jobs import Job, Refusal, option_flags
from .modes import vectors_for_unknown_ciphers
from .received import ReceivedJob
from .results import Measurement, Verified


class BenchComparison(Enum):
    """A figure that `bench` sets beside a measurement. Each can take longer than that does."""

    COMPILED_C = auto()
    OTHER_CORES = auto()
    NO_PRECOMPUTATION = auto()


def verify_job(job: Job, vectors: Selection | None = None) -> Verified | CheckError:
    """Verify one module, and that of each other mode for which there are vectors.

    A failure is returned, so that the other jobs still run.
    """
    by_home, skipped = (vectors.by_home, Counter(vectors.skipped)) if vectors else ({}, Counter())
    left_out, calls = Counter(vectors_for_unknown_ciphers(job.construction)), 0
    total = sum(map(len, by_home.values())) + skipped.total()
    try:
        for home in dict.fromkeys([job.options.mode_name, *by_home]):
            calls += _verify_mode(job, home, by_home.get(home, ()), skipped, left_out)
    except CheckError as failure:
        return failure
    if vectors and skipped.total() == total:
        reasons = "; ".join(f"{count} {reason}" for reason, count in skipped.items())
        raise Refusal(f"{job}: no vector can run ({reasons}); choose other functions or vectors")
    return Verified(
        **_names(job),
        calls=calls,
        vectors_run=total - skipped.total(),
        vectors_skipped=dict(skipped),
        left_out=dict(left_out),
    )


def _verify_mode(
    job: Job,
    mode: str | None,
    answers: Sequence[KnownAnswer],
    skipped: Counter[str],
    left_out: Counter[str],
) -> int:
    """Verify the job's cipher in one mode, and count the answers that it cannot run.

    A module that was not asked for only adds to the result: what does not fit is skipped. So it
    is in a described mode, whose published files have messages that no small chip can hold.
    """
    if is_asked_for := mode == job.options.mode:
        module = job.compile_among_many()
    elif isinstance(job, ReceivedJob):
        skipped["for another mode than this file's"] += len(answers)
        return 0
    else:
        try:
            options = replace(job.options, mode=mode, only=None)
            module = replace(job, options=options).compile_among_many()
        except Refusal:
            skipped[f"for --mode {mode}, which the compiler refuses here"] += len(answers)
            return 0
    offered = [answer for answer in answers if _has_function_for(module, answer)]
    skipped += Counter({"for a function that --only leaves out": len(answers) - len(offered)})
    runnable = [answer for answer in offered if module.built_in_key in (None, answer.key)]
    skipped += Counter({"under another key than the built-in one": len(offered) - len(runnable)})
    return verify_module(
        module,
        also_interpret=not job.subject.is_built_in,
        answers=runnable,
        left_out=left_out,
        too_long=None if is_asked_for and not module.construction else skipped,
    )


def _has_function_for(module: Module, answer: KnownAnswer) -> bool:
    if not module.construction:
        return any((each.one_shot or each).vector_mode == answer.mode for each in module.workers)
    roles = {role for each in module.signatures.values() for role in each.roles}
    return Role.TAG in roles or (Role.NEW_TAG in roles and not answer.must_fail)


def check_briefly(job: Job) -> None:
    """Check the descriptions, so that no figure belongs to a wrong one."""
    if job.construction:
        check_construction(job.construction, samples=2)
    else:
        check_description(job.subject.traced, samples=2)


def bench_job(
    job: Job,
    length: int | None = None,
    key_setup: bool = False,
    comparisons: Collection[BenchComparison] = tuple(BenchComparison),
    just: str | None = None,
) -> list[Measurement]:
    """Measure each function. `just` names one, and unlike `--only` leaves the file as it is."""
    check_briefly(job)
    platform, module = job.platform, job.compile_among_many()
    optimization = "-Os" if job.settled_variant.compact else "-O2"

    def measure(compiled: Module) -> dict[str, CallCost]:
        costs = measure_module(compiled, platform, optimization, length)
        return with_key_setup(compiled, costs) if key_setup else costs

    costs, rows = measure(module), []
    has_rival = BenchComparison.COMPILED_C in comparisons and job.target != PORTABLE.name
    baseline = measure(rival_in_c(job, module).compile_among_many()) if has_rival else {}
    has_estimates = BenchComparison.OTHER_CORES in comparisons and not key_setup
    flash, ram = whole_footprint(module) or (None, None)
    for function in [just] if just else costs:
        signature, cost = module.signatures[function], costs[function]
        has_gain = (
            BenchComparison.NO_PRECOMPUTATION in comparisons
            and Role.COUNTER_BLOCK in signature.roles
        )
        estimates = cost.estimates() if signature.is_bulk and has_estimates else {}
        rows.append(
            Measurement(
                **_names(job),
                function=function,
                core=platform.name,
                basis=platform.cycle_basis,
                unit=platform.unit,
                with_key_setup=key_setup,
                input_bytes=cost.input_bytes,
                lanes=module.lanes(signature),
                ram_table_bytes=cost.ram_table_bytes,
                random_bytes=cost.random_bytes,
                estimated_cycles_per_byte={
                    core: n / cost.input_bytes for core, n in estimates.items()
                },
                precompute_gain=_gain(job, function, cost, measure) if has_gain else None,
                c_optimization=optimization,
                file_flash_bytes=flash,
                file_ram_bytes=ram,
                chosen=" ".join(option_flags(job.chosen)) if job.chosen else None,
                **_figures("", cost),
                **(_figures("c_", baseline[function]) if function in baseline else {}),
                **({} if key_setup or module.mode else _published(job, function)),
            )
        )
    return rows


def rival_in_c(job: Job, module: Module) -> Job:
    """The same functions in C: unprotected, and with the same use of tables in memory."""
    target, variant = ALL_TARGETS[job.target], job.asked_variant
    tables = variant.options.tables or target.defaults(variant.compact).tables
    in_registers = tables == "linear" and isinstance(target, Processor) and target.features.simd
    of_masking = {Role.SHARE, Role.REFRESHED}
    in_c = tuple(n for n, each in module.signatures.items() if of_masking.isdisjoint(each.roles))
    only = in_c if job.options.only else None
    options = replace(interface_options(job.options), only=only)
    options = replace(options, tables=None if in_registers else tables)
    return Job(job.subject, PORTABLE.name, SMALL if variant.compact else FAST, options)


def interface_options(options: Options) -> Options:
    """Those that say what the functions compute, and not how."""
    return Options(
        mode=options.mode,
        key=options.key,
        nonce_bytes=options.nonce_bytes,
        tag_bytes=options.tag_bytes,
    )


def with_key_setup(module: Module, costs: dict[str, CallCost]) -> dict[str, CallCost]:
    """Add each setter's cycles. Sizes stay those of the function alone."""
    added = {}
    for function, cost in costs.items():
        signature = module.signatures[function]
        keyed = Role.KEYS in signature.roles and not module.built_in_key
        setup = costs[module.setter(signature).name].cycles if keyed else 0
        added[function] = replace(cost, cycles=cost.cycles + setup)
    return added


def _gain(
    job: Job, function: str, cost: CallCost, measure: Callable[[Module], dict[str, CallCost]]
) -> float | None:
    """What precomputation saves; only on SIMD targets, where a paper has such a figure."""
    target = ALL_TARGETS[job.target]
    if (
        not (isinstance(target, Processor) and target.features.simd)
        or job.options.precompute is False
    ):
        return None
    without = replace(job, options=replace(job.options, precompute=False))
    return 100 * (1 - cost.cycles / measure(without.compile_among_many())[function].cycles)


def _names(job: Job) -> dict[str, Any]:
    place = {"target": job.target, "variant": job.variant.name}
    return {"cipher": job.subject.name, "mode": job.options.mode, **place}


def _figures(prefix: str, cost: CallCost) -> dict[str, Any]:
    sizes = ("code_bytes", "table_bytes", "key_bytes", "stack_bytes")
    return {prefix + name: getattr(cost, name) for name in ("cycles", "cycles_per_byte", *sizes)}


def _published(job: Job, function: str) -> dict[str, Any]:
    """The best figure for this function, if a paper has any."""
    place = (job.target, job.variant.name, function)
    figures = [p for p in job.subject.published if (p.target, p.variant, p.function) == place]
    if not figures:
        return {}
    best = min(figures, key=lambda figure: figure.cycles_per_byte)
    return {
        "published_cycles_per_byte": best.cycles_per_byte,
        "published_code_bytes": best.code_bytes,
        "published_source": best.source,
    }

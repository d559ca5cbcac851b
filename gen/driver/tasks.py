"""What `verify` and `bench` do with one job, perhaps in another process."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from ...isa import ALL_TARGETS, PORTABLE
from ..abi.module import Module
from ..backend.processor import Processor
from ..check.description import check_description
from ..check.interface import SIGNATURES
from ..check.measure import Cost, measure_module
from ..check.vectors.file import Selection
from ..check.verify import verify_module
from ..errors import CheckError
from ..options import FAST, SMALL, Options
from .jobs import Job
from .results import Measurement, Verified


def verify_job(job: Job, vectors: Selection | None = None) -> Verified | CheckError:
    """A failure is returned, so that the other jobs still run."""
    answers, skipped = (vectors.answers, vectors.skipped) if vectors else ((), {})
    left_out: Counter[str] = Counter()
    try:
        module, interpret = job.compile_among_many(), not job.subject.is_built_in
        calls = verify_module(module, also_interpret=interpret, answers=answers, left_out=left_out)
    except CheckError as failure:
        return failure
    return Verified(
        **_names(job),
        calls=calls,
        vectors_run=len(answers),
        vectors_skipped=skipped,
        left_out=dict(left_out),
    )


def bench_job(job: Job, length: int | None = None, key_setup: bool = False) -> list[Measurement]:
    check_description(job.subject.traced, samples=2)
    platform, module = job.platform, job.compile_among_many()
    optimization = "-Os" if job.variant.compact else "-O2"

    def measure(compiled: Module) -> dict[str, Cost]:
        costs = measure_module(compiled, platform, optimization, length)
        return _with_key_setup(costs) if key_setup else costs

    costs, rows = measure(module), []
    baseline = {} if job.target == PORTABLE.name else measure(_in_c(job).compile_among_many())
    for function, cost in costs.items():
        signature = SIGNATURES[function]
        estimates = cost.estimates() if signature.is_bulk and not key_setup else {}
        rows.append(
            Measurement(
                **_names(job),
                function=function,
                core=platform.name,
                basis=platform.cycle_basis,
                unit=platform.unit,
                with_key_setup=key_setup,
                input_bytes=cost.input_bytes,
                lanes=module.batch_blocks if signature.is_bulk else 1,
                ram_table_bytes=cost.ram_table_bytes,
                random_bytes=cost.random_bytes,
                estimated_cycles_per_byte={
                    core: n / cost.input_bytes for core, n in estimates.items()
                },
                precompute_gain=_gain(job, cost, measure) if function == "ctr" else None,
                c_optimization=optimization,
                **_figures("", cost),
                **(_figures("c_", baseline[function]) if function in baseline else {}),
                **({} if key_setup else _published(job, function)),
            )
        )
    return rows


def _in_c(job: Job) -> Job:
    """Unprotected, and with the same use of tables in memory."""
    target, variant = ALL_TARGETS[job.target], job.variant.overridden(job.options)
    tables = variant.options.tables or target.defaults(variant.compact).tables
    in_registers = tables == "linear" and isinstance(target, Processor) and target.features.simd
    options = Options(tables=None if in_registers else tables)
    return Job(job.subject, PORTABLE.name, SMALL if variant.compact else FAST, options)


def _with_key_setup(costs: dict[str, Cost]) -> dict[str, Cost]:
    """Its cycles are added; sizes stay those of the function alone."""
    added = {}
    for function, cost in costs.items():
        signature = SIGNATURES[function]
        keyed = signature.key_type and not signature.sets_key
        added[function] = replace(
            cost, cycles=cost.cycles + (costs[signature.setter].cycles if keyed else 0)
        )
    return added


def _gain(job: Job, cost: Cost, measure: Callable[[Module], dict[str, Cost]]) -> float | None:
    """Only for the vector targets, where a paper has a figure to set beside it."""
    target = ALL_TARGETS[job.target]
    if (
        not (isinstance(target, Processor) and target.features.simd)
        or job.options.precompute is False
    ):
        return None
    without = replace(job, options=replace(job.options, precompute=False))
    return 100 * (1 - cost.cycles / measure(without.compile_among_many())["ctr"].cycles)


def _names(job: Job) -> dict[str, Any]:
    return {"cipher": job.subject.name, "target": job.target, "variant": job.variant.name}


def _figures(prefix: str, cost: Cost) -> dict[str, Any]:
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

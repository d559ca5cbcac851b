"""What `verify` and `bench` do with one job, perhaps in another process."""

from dataclasses import asdict, replace
from typing import Any

from roundsmith.gen.check.description import check_description
from roundsmith.gen.check.measure import Cost, measure_module
from roundsmith.gen.check.vectors.file import Selection
from roundsmith.gen.check.verify import verify_module
from roundsmith.gen.errors import CheckError
from roundsmith.gen.jobs import Job
from roundsmith.gen.options import FAST, SMALL, Options
from roundsmith.gen.results import Measurement, Verified
from roundsmith.isa.platforms import PLATFORMS

_BASELINE_TARGET = "c"


def verify_job(job: Job, vectors: Selection | None = None) -> Verified | CheckError:
    """A failure is returned, so that the other jobs still run."""
    answers, skipped = (vectors.answers, vectors.skipped) if vectors else ((), {})
    try:
        interpret = not job.subject.is_built_in
        calls = verify_module(job.compile_among_many(), also_interpret=interpret, answers=answers)
    except CheckError as failure:
        return failure
    return Verified(**_names(job), calls=calls, vectors_run=len(answers), vectors_skipped=skipped)


def bench_job(job: Job) -> list[Measurement]:
    check_description(job.subject.traced, samples=2)
    platform = PLATFORMS[job.target]
    plain, optimization = (SMALL, "-Os") if job.variant.name == SMALL.name else (FAST, "-O2")
    costs, baseline = measure_module(job.compile_among_many(), platform, optimization), {}
    if job.target != _BASELINE_TARGET:
        in_c = replace(job, target=_BASELINE_TARGET, variant=plain, options=Options())
        baseline = measure_module(in_c.compile_among_many(), platform, optimization)
    return [
        Measurement(
            **_names(job),
            function=function,
            core=platform.name,
            basis=platform.cycle_basis,
            input_bytes=cost.input_bytes,
            c_optimization=optimization,
            **_figures("", cost),
            **(_figures("c_", baseline[function]) if baseline else {}),
            **_published(job, function),
        )
        for function, cost in costs.items()
    ]


def _names(job: Job) -> dict[str, Any]:
    return {"cipher": job.subject.name, "target": job.target, "variant": job.variant.name}


def _figures(prefix: str, cost: Cost) -> dict[str, Any]:
    figures = asdict(cost) | {"cycles_per_byte": cost.cycles_per_byte}
    return {prefix + name: value for name, value in figures.items() if name != "input_bytes"}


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

"""The figures of docs/masking.md: costs, their plot, and the t-tests with their time and memory.

Run: python -m benchmarks.masking [TRACES]
"""

import resource
import sys
import time
from dataclasses import replace
from pathlib import Path

import roundsmith
from benchmarks.papers.page import markdown
from roundsmith.gen.check.cases import Cases
from roundsmith.gen.check.driver import Driver
from roundsmith.gen.check.leakage.results import MODELS, STATISTICS
from roundsmith.gen.check.oracle import oracle_for
from roundsmith.gen.check.program import build_program
from roundsmith.gen.driver.jobs import plan
from roundsmith.isa import TARGETS

TARGET, LENGTH = "cortex-m3", 2048
FUNCTIONS = {"chacha20": "xor", "crax-s-10": "ctr", "hight": "ctr", "lea-128": "ctr"}
VARIANTS = ("bitsliced", "masked", "masked-hardened")
TESTED = ("chacha20", "crax-s-10")
WORKERS, LIMIT_SECONDS, LIMIT_MEGABYTES = 2, 600, 2000


def costs(cipher: str, variant: str) -> list[str]:
    module, platform = plan(cipher, TARGET, variant, None)[0].compile(), TARGETS[TARGET].platform()
    driver = Driver(build_program(module, platform))
    cases, image = Cases(module, platform, oracle_for(module.cipher)), driver.program.image
    run = driver.run(cases.case(FUNCTIONS[cipher], LENGTH, start=0), traced=True).run
    moving = [span for span in run.path if "transpose" in image.describe(span.start)]
    whole, part = (driver.machine.cycles(each) for each in (run, replace(run, path=moving)))
    kept = image.kept_for(f"{module.prefix}_{FUNCTIONS[cipher]}")
    code = sum(s.flash_bytes for s in kept if s.is_code and not s.name.endswith("_random"))
    figures = (code, run.stack_bytes, module.key_bytes, f"{run.random_bytes / LENGTH:.1f}")
    shares = f"{whole / LENGTH:.1f}", f"{100 * part / whole:.0f}%"
    return [f"`{cipher}`", f"`{variant}`", *shares, *map(str, figures)]


def t_tests(cipher: str, variant: str, traces: int) -> tuple[list[list[str]], float]:
    start = time.perf_counter()
    result = roundsmith.leakage(
        cipher, target=TARGET, variant=variant, traces=traces, workers=WORKERS
    )
    seconds, rows = time.perf_counter() - start, []
    for statistic in STATISTICS:
        cells = [peak(result, model, statistic) for model in MODELS]
        rows.append([f"`{cipher}`", f"`{variant}`", statistic, *cells, ""])
    rows[0][-1] = f"{seconds:.0f}"
    return rows, seconds


def peak(result: roundsmith.Leakage, model: str, statistic: str) -> str:
    """The highest |t| over the secrets and the fixed values, in bold if a leak is confirmed."""
    scores = [
        score
        for test in result.tests
        for score in test.scores
        if (test.model, score.statistic) == (model, statistic)
    ]
    highest = max(score.peak for score in scores)
    return f"**{highest:.0f}**" if any(score.confirmed for score in scores) else f"{highest:.1f}"


def main(traces: str = "100000") -> int:
    heading = [
        "Cipher",
        "Variant",
        "Cycles a byte",
        "Transposing",
        "Code",
        "Stack",
        "Key",
        "Random",
    ]
    print(markdown([heading, *(costs(c, v) for c in FUNCTIONS for v in VARIANTS)], 2), end="\n\n")
    curves = [
        curve
        for variant in VARIANTS
        for curve in roundsmith.bench_lengths("chacha20", target=TARGET, variant=variant)
    ]
    roundsmith.plot_lengths(
        [*curves[::2], curves[-1]], Path(__file__).parents[1] / "docs/masking.svg"
    )
    tests = [t_tests(cipher, v, int(traces)) for cipher in TESTED for v in VARIANTS[1:]]
    heading = ["Cipher", "Variant", "Statistic", *MODELS, "Seconds"]
    print(markdown([heading, *(row for rows, _ in tests for row in rows)], 3))
    own, child = (
        resource.getrusage(who).ru_maxrss / 1024
        for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
    )
    megabytes = own + WORKERS * child
    print(f"\nAt most {megabytes:.0f} MB at the peak, in all processes together")
    return int(
        max(seconds for _, seconds in tests) >= LIMIT_SECONDS or megabytes >= LIMIT_MEGABYTES
    )


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

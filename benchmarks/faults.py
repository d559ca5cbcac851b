"""The figures of docs/faults.md. It fails if a campaign on two cores takes five minutes or more.

Run: python -m benchmarks.faults [CIPHER TARGET VARIANT]
"""

import sys
import time
from collections.abc import Collection, Iterator

import roundsmith
from benchmarks.papers.page import markdown
from roundsmith.gen.check.faults.models import MODELS
from roundsmith.gen.check.faults.results import FaultCounts, FaultReport
from roundsmith.gen.check.faults.scenario import FORGERIES

WORKERS = 2
LIMIT_SECONDS = 300
ONE_BLOCK = ["encrypt"]
BUILDS = (
    ("hight", "cortex-m4", "fast", ONE_BLOCK),
    ("hight", "cortex-m4", "fault-2way", ONE_BLOCK),
    ("hight", "cortex-m4", "fault-4way", ONE_BLOCK),
    ("hight", "cortex-m4", "fault-hardened", []),
    ("hight-cbc", "cortex-m4", "fault-hardened", []),
    ("lea-128", "cortex-m4", "fault-hardened", []),
    ("chacha20", "cortex-m4", "fault-hardened", []),
)
MODE_MODELS = ("skip", "burst", "word", "stuck")
MODE_BUILDS = tuple(
    (construction, variant)
    for construction in ("speck-64-128-eax", "speck-64-128-cmac")
    for variant in ("fast", "fault-hardened")
)


def escapes_in(report: FaultReport, functions: Collection[str], model: str) -> str:
    total = sum((report.counts[name][model] for name in functions), FaultCounts())
    return f"{total.escaped:,} of {total.faults:,}"


def mode_campaign(construction: str, variant: str) -> Iterator[list[str]]:
    """A short campaign, with the forgeries counted apart."""
    report = roundsmith.faults(
        construction,
        target="cortex-m4",
        variant=variant,
        models=MODE_MODELS,
        skip_keys=1,
        samples=1,
        workers=WORKERS,
    )
    forged = {name for name in report.counts if name.endswith(FORGERIES)}
    for calls, functions in (("true", report.counts.keys() - forged), ("forged", forged)):
        escapes = (escapes_in(report, functions, model) for model in MODE_MODELS)
        yield [f"`{construction}` `{variant}`", calls, *escapes]


def campaign(cipher: str, target: str, variant: str, functions: list[str]) -> list[str]:
    costs = {r.function: r for r in roundsmith.bench(cipher, target=target, variant=variant)}
    timed = ("encrypt", "xor" if "xor" in costs else "ctr")
    speeds = [f"{costs[f].cycles_per_byte:.1f}" if f in costs else "-" for f in timed]
    start = time.perf_counter()
    report = roundsmith.faults(
        cipher, target=target, variant=variant, functions=functions, workers=WORKERS
    )
    seconds = time.perf_counter() - start
    escapes = [escapes_in(report, report.counts, model) for model in MODELS]
    tried = ", ".join(functions) or "all"
    return [f"`{cipher}` `{variant}`", tried, *speeds, *escapes, f"{seconds:.0f}"]


def main(*named: str) -> int:
    builds = [(named[0], named[1], named[2], [])] if named else BUILDS
    rows = [campaign(*build) for build in builds]
    speeds = ["`encrypt` c/B", "`ctr` or `xor` c/B"]
    heading = ["Variant", "Functions tried", *speeds, *MODELS, "Seconds"]
    print(markdown([heading, *rows], 2))
    if not named:
        modes = [row for build in MODE_BUILDS for row in mode_campaign(*build)]
        print(f"\n{markdown([['Variant', 'Packets', *MODE_MODELS], *modes], 2)}")
    return int(max(int(row[-1]) for row in rows) >= LIMIT_SECONDS)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

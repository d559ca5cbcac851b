"""The figures of docs/faults.md. It fails if a campaign on two cores takes five minutes or more.

Run: python -m benchmarks.faults [CIPHER TARGET VARIANT]
"""

import sys
import time

import roundsmith
from benchmarks.papers.page import markdown
from roundsmith.gen.check.faults.models import MODELS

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


def campaign(cipher: str, target: str, variant: str, functions: list[str]) -> list[str]:
    costs = {r.function: r for r in roundsmith.bench(cipher, target=target, variant=variant)}
    timed = ("encrypt", "xor" if "xor" in costs else "ctr")
    speeds = [f"{costs[f].cycles_per_byte:.1f}" if f in costs else "-" for f in timed]
    start = time.perf_counter()
    report = roundsmith.faults(
        cipher, target=target, variant=variant, functions=functions, workers=WORKERS
    )
    seconds, escapes = time.perf_counter() - start, []
    for model in MODELS:
        counts = [each[model] for each in report.counts.values()]
        escapes.append(f"{sum(c.escaped for c in counts):,} of {sum(c.faults for c in counts):,}")
    tried = ", ".join(functions) or "all"
    return [f"`{cipher}` `{variant}`", tried, *speeds, *escapes, f"{seconds:.0f}"]


def main(*named: str) -> int:
    builds = [(named[0], named[1], named[2], [])] if named else BUILDS
    rows = [campaign(*build) for build in builds]
    speeds = ["`encrypt` c/B", "`ctr` or `xor` c/B"]
    heading = ["Variant", "Functions tried", *speeds, *MODELS, "Seconds"]
    print(markdown([heading, *rows], 2))
    return int(max(int(row[-1]) for row in rows) >= LIMIT_SECONDS)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

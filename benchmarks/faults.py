"""Times the default fault campaign on two cores, and fails if it takes five minutes or more.

Run: python benchmarks/faults.py [CIPHER [TARGET [VARIANT]]]
"""

import os
import sys
import time

from roundsmith.gen.faults.api import faults

WORKERS = 2
LIMIT_SECONDS = 300


def main(cipher: str = "hight", target: str = "cortex-m4", variant: str = "fault-hardened") -> int:
    start = time.perf_counter()
    report = faults(cipher, target=target, variant=variant, workers=WORKERS)
    seconds, busy = time.perf_counter() - start, sum(os.times()[:4])
    print(f"{cipher} {target} {variant}: {report.total.faults:,} faults in {report.runs:,} runs")
    print(f"{seconds:.0f} s with {WORKERS} workers ({busy:.0f} s of processor time)")
    return int(seconds >= LIMIT_SECONDS)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

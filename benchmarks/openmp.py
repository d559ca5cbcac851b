"""Times `P_ctr_parallel` under qemu-user, with one thread and with more. The figures are emulated.

Run: python -m benchmarks.openmp [CIPHER [TARGET [VARIANT]]]
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import roundsmith
from roundsmith.gen.cli.flags import cores
from roundsmith.isa import ALL_TARGETS

_EMULATORS = {"aarch64": "qemu-aarch64", "armv7-neon": "qemu-arm"}
_PROGRAM = r"""
#include <omp.h>
#include <stdio.h>
#include "timed.h"

static uint8_t message[1 << 21], key[TIMED_KEY_BYTES], counter[TIMED_BLOCK_BYTES];

int main(void)
{
    timed_key schedule;
    double best = 1e9;
    timed_set_encrypt_key(&schedule, key);
    for (int run = 0; run < 9; run++) {
        double start = omp_get_wtime();
        timed_ctr_parallel(&schedule, message, message, sizeof message, counter);
        double seconds = omp_get_wtime() - start;
        best = seconds < best ? seconds : best;
    }
    printf("%f\n", best);
}
"""


def speed_ups(cipher: str, target: str, variant: str, most: int = 8) -> dict[int, float]:
    """By number of threads, up to the host's cores. Empty if a tool is missing."""
    toolchain, emulator = ALL_TARGETS[target].toolchain, _EMULATORS[target]
    compiler = f"{toolchain.prefix}gcc"
    if not (shutil.which(compiler) and shutil.which(emulator)):
        return {}
    with tempfile.TemporaryDirectory() as folder:
        emitted = roundsmith.emit(
            cipher, target=target, variant=variant, prefix="timed", directory=folder, openmp=True
        )
        main, program = Path(folder, "main.c"), Path(folder, "timed")
        main.write_text(_PROGRAM)
        flags = [*toolchain.flags.split(), "-O2", "-fopenmp", "-static", "-o", str(program)]
        sources = [main, emitted.source, *emitted.others]
        subprocess.run([compiler, *flags, *sources], check=True, capture_output=True)
        seconds = {}
        for threads in range(1, min(most, cores()) + 1):
            environment = os.environ | {"OMP_NUM_THREADS": str(threads)}
            seconds[threads] = float(subprocess.check_output([emulator, program], env=environment))
    return {threads: seconds[1] / taken for threads, taken in seconds.items()}


def main(cipher: str = "hight", target: str = "aarch64", variant: str = "fast") -> int:
    found = speed_ups(cipher, target, variant)
    for threads, speed_up in found.items():
        print(f"{cipher} {target} {variant}, threads {threads}: {speed_up:.2f} times (emulated)")
    if not found:
        print(
            f"install {ALL_TARGETS[target].toolchain.prefix}gcc and {_EMULATORS[target]}",
            file=sys.stderr,
        )
    return int(not found)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

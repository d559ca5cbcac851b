"""The time and memory that proofs take.

python benchmarks/proofs.py [CIPHER ...]

Each figure comes from a new process. Those for one function leave out the compiling, and share no
work with another case. That for a whole file is of the command `roundsmith prove`, on all cores.
With no cipher named, a second table has masked files, each proved in one process.
"""

import multiprocessing
import resource
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from typing import NamedTuple

from roundsmith import Options
from roundsmith.gen.check.program import build_program
from roundsmith.gen.check.prove.budget import ProofBudget
from roundsmith.gen.check.prove.claims import claims_about
from roundsmith.gen.check.prove.prover import Prover
from roundsmith.gen.driver.jobs import plan

CIPHERS = ("speck-64-128", "hight", "lea-128", "aes-128")
MASKED = (  # on Cortex-M4, each with the function whose longest message is timed
    ("speck-64-128", "masked", "ctr"),
    ("aes-128", "masked", "ctr"),
    ("lea-128", "masked-hardened", "decrypt_blocks"),
    ("chacha20", "masked-hardened", "xor"),
    ("ascon-aead128", "masked-hardened", "seal"),
    ("speck-64-128-eax", "masked-hardened", "seal"),
)


class ProofUsage(NamedTuple):
    is_proved: bool
    seconds: float  # by the clock
    processor_seconds: float
    megabytes: float  # the peak of the largest process

    def __str__(self):
        times = f"{self.seconds:.1f} s ({self.processor_seconds:.1f})"
        return f"{'' if self.is_proved else 'NOT PROVED in '}{times}, {self.megabytes:.0f} MB"


def _megabytes(used):
    return used.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def function_usage(cipher, target, variant, function=None, cases=None):
    """Of a function's first `cases`, with its setter, or else of all functions.

    The first case is the longest message.
    """
    [job] = plan(cipher, target, variant, Options(only=function and (function,)))
    program = build_program(job.compile(), job.platform)
    start, processor_start = time.monotonic(), time.process_time()
    claims = (each for each in claims_about(program) if function in (None, each.function))
    prover = Prover(program, ProofBudget())
    is_proved = all(prover.prove(claim.cases[:cases]) is None for claim in claims)
    seconds = time.monotonic() - start, time.process_time() - processor_start
    return ProofUsage(is_proved, *seconds, _megabytes(resource.getrusage(resource.RUSAGE_SELF)))


def file_usage(cipher, target, variant):
    command = [sys.executable, "-m", "roundsmith.gen.cli.main", "prove", cipher]
    start = time.monotonic()
    done = subprocess.run([*command, "--target", target, "--variant", variant], capture_output=True)
    seconds, used = time.monotonic() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    return ProofUsage(not done.returncode, seconds, used.ru_utime + used.ru_stime, _megabytes(used))


ROWS = {
    "`encrypt`, at every alignment": (function_usage, "cortex-m4", "fast", "encrypt"),
    "`ctr` at one length": (function_usage, "cortex-m4", "fast", "ctr", 1),
    "Bitsliced: two batches and a block": (function_usage, "cortex-m4", "bitsliced", "ctr", 1),
    "NEON: two batches and a block": (function_usage, "aarch64", "fast", "ctr", 1),
    "A whole file, with all its lengths": (file_usage, "cortex-m4", "fast"),
}


def in_a_new_process(measure, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(measure, *arguments).result()


def print_unprotected(ciphers):
    print(f"| Proof | Build | {' | '.join(ciphers)} |\n|{' --- |' * (len(ciphers) + 2)}")
    for label, (measure, *arguments) in ROWS.items():
        cells = (str(in_a_new_process(measure, cipher, *arguments)) for cipher in ciphers)
        print(f"| {label} | `{' '.join(arguments[:2])}` | {' | '.join(cells)} |", flush=True)


def print_masked():
    print("\n| Masked file | Variant | The longest message | The whole file |\n|" + " --- |" * 4)
    for cipher, variant, function in MASKED:
        longest, whole = (
            in_a_new_process(function_usage, cipher, "cortex-m4", variant, *part)
            for part in ((function, 1), ())
        )
        print(f"| `{cipher}` | `{variant}` | `{function}`: {longest} | {whole} |", flush=True)


if __name__ == "__main__":
    print_unprotected(sys.argv[1:] or CIPHERS)
    if not sys.argv[1:]:
        print_masked()
    print("\nProcessor time is in brackets. Memory is the peak of the largest process.")

"""The figures of docs/masking.md.

Run: python -m benchmarks.masking costs
     python -m benchmarks.masking tests [--traces N] [--workers N] [WORD ...]

`costs` prints the table of costs, and redraws docs/masking.svg. `tests` makes each leakage run
whose name has all the WORDs. It keeps the results in build/, and repeats a run only if the
generated code or the number of traces has changed, so it can be stopped and started again. It
exits 1 if a run leaks, or takes too much time or memory.
"""

import argparse
import hashlib
import json
import resource
import sys
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import lru_cache
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

import roundsmith
from benchmarks.papers.page import bold_if, markdown
from roundsmith import Options
from roundsmith.gen.abi.module import Module
from roundsmith.gen.check.leakage.assess import assess_module
from roundsmith.gen.check.leakage.results import MODELS, STATISTICS
from roundsmith.gen.check.measure import measure_lengths
from roundsmith.gen.driver.jobs import plan

ROOT = Path(__file__).parents[1]
TARGET = "cortex-m3"
CLAIMS = {"masked": ("values",), "masked-hardened": MODELS}
LIMIT_SECONDS, LIMIT_MEGABYTES = 600, 2000
LENGTHS = (16, 64, 256, 2048)

SPECK, LEA, CHACHA, AES, ASCON = "speck-64-128", "lea-128", "chacha20", "aes-128", "ascon-aead128"
TWO_ENGINES = {SPECK: "ctr", LEA: "ctr", CHACHA: "xor"}
ONE_ENGINE = (
    (AES, None, "ctr"),
    (AES, "cbc", "encrypt"),
    (AES, "cmac", "mac"),
    (AES, "ccm", "seal"),
    (AES, "eax", "seal"),
    (ASCON, None, "seal"),
)


class AssessedCall(NamedTuple):
    cipher: str
    function: str
    mode: str | None = None
    length: int | None = None  # by default a batch, a block and a tail
    tag: str | None = None

    def __str__(self) -> str:
        length, tag = self.length and f"{self.length}-bytes", self.tag and f"{self.tag}-tag"
        return " ".join(filter(None, (self.cipher, self.mode, self.function, length, tag)))


_OF_A_BLOCK_CIPHER = (
    *("encrypt", "decrypt", "encrypt_blocks", "decrypt_blocks", "ctr"),
    *("set_encrypt_key_shares", "set_decrypt_key_shares", "refresh_key"),
)
TESTED = (
    *(AssessedCall(cipher, each) for cipher in (SPECK, LEA, AES) for each in _OF_A_BLOCK_CIPHER),
    AssessedCall(CHACHA, "xor", length=64),
    *(AssessedCall(CHACHA, each) for each in ("xor", "set_encrypt_key_shares", "refresh_key")),
    *(AssessedCall(ASCON, "seal", length=length) for length in (16, 135)),
    *(AssessedCall(ASCON, "open", tag=tag) for tag in ("right", "wrong")),
    *(AssessedCall(ASCON, each) for each in ("set_key_shares", "refresh_key")),
    *(AssessedCall(AES, each, "cbc") for each in ("encrypt", "decrypt")),
    AssessedCall(AES, "verify", "cmac", tag="wrong"),
    *(AssessedCall(AES, "seal", mode) for mode in ("ccm", "eax")),
    *(AssessedCall(AES, "open", mode, tag="wrong") for mode in ("ccm", "eax")),
)


class RunFigures(NamedTuple):
    instructions: int
    marked: int
    peaks: list[tuple[float, float]]  # for each statistic: the highest |t|, and its threshold
    leaking_models: Sequence[str]
    seconds: float
    cpu_seconds: float
    megabytes: float  # at most: as if all its processes were at their peaks together

    @property
    def fails(self) -> bool:
        is_heavy = self.seconds >= LIMIT_SECONDS or self.megabytes >= LIMIT_MEGABYTES
        return is_heavy or bool(self.leaking_models)


@lru_cache(len(CLAIMS))
def compiled(cipher: str, variant: str, options: Options) -> Module:
    return plan(cipher, TARGET, variant, options)[0].compile()


def cost_rows() -> Iterator[list[str]]:
    cycles = (f"Cycles, {length} bytes" for length in LENGTHS)
    drawn = (f"Random, {length} bytes" for length in (LENGTHS[0], LENGTHS[-1]))
    yield ["Cipher", "Function", "Variant", *cycles, "Code", "Stack", "Key", *drawn]
    for cipher, function in TWO_ENGINES.items():
        yield cost_row(cipher, function, "fast", Options())
        for variant in CLAIMS:
            for lanes in (None, 1):
                yield cost_row(cipher, function, variant, Options(lanes=lanes))
    for cipher, mode, function in ONE_ENGINE:
        for variant in ("fast", *CLAIMS):
            yield cost_row(cipher, function, variant, Options(mode=mode))


def cost_row(cipher: str, function: str, variant: str, options: Options) -> list[str]:
    module = compiled(cipher, variant, options)
    short, *_, long = costs = measure_lengths(module, function, LENGTHS)
    sizes = long.code_bytes + long.table_bytes, max(c.stack_bytes for c in costs), long.key_bytes
    figures = *(cost.cycles for cost in costs), *sizes, short.random_bytes, long.random_bytes
    names = module.name, function, variant + " --lanes 1" * (options.lanes == 1)
    return [*(f"`{name}`" for name in names), *map(str, figures)]


def draw_costs() -> None:
    def curve(variant: str, lanes: int | None = None) -> roundsmith.LengthCurve:
        options, lengths = Options(lanes=lanes), [8, *range(16, 256, 16), *range(256, 1025, 128)]
        first, *_ = roundsmith.bench_lengths(
            SPECK, target=TARGET, variant=variant, options=options, lengths=lengths
        )
        return replace(first, label=first.label + ", one lane" * (lanes == 1))

    masked = [curve(variant, lanes) for variant in CLAIMS for lanes in (None, 1)]
    roundsmith.plot_lengths([curve("fast"), *masked], ROOT / "docs/masking.svg")


def measured_run(call: AssessedCall, variant: str, traces: int, workers: int) -> RunFigures:
    """Make the run. It must have a process to itself, for its memory to be known."""
    start = time.perf_counter()
    result = assess_module(
        compiled(call.cipher, variant, Options(mode=call.mode)),
        function=call.function,
        length=call.length,
        tag=call.tag,
        traces=traces,
        models=CLAIMS[variant],
        workers=workers,
    )
    scores = [score for test in result.tests for score in test.scores]
    own, children = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return RunFigures(
        result.instructions,
        sum(each.instructions for each in result.exclusions),
        [max((s.peak, s.threshold) for s in scores if s.statistic == name) for name in STATISTICS],
        result.leaking_models,
        time.perf_counter() - start,
        sum(each.ru_utime + each.ru_stime for each in (own, children)),
        (own.ru_maxrss + workers * children.ru_maxrss) / 1024,
    )


def kept_run(call: AssessedCall, variant: str, traces: int, workers: int) -> RunFigures:
    source = compiled(call.cipher, variant, Options(mode=call.mode)).source
    name = hashlib.sha256(f"{call} {CLAIMS[variant]} {traces} {source}".encode()).hexdigest()
    path = ROOT / "build" / "masking" / f"{name}.json"
    if not path.exists():
        with ProcessPoolExecutor(1, get_context("fork")) as process:  # which has the module
            figures = process.submit(measured_run, call, variant, traces, workers).result()
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(".draft")
        draft.write_text(json.dumps(figures))
        draft.replace(path)
    return RunFigures(*json.loads(path.read_text()))


def run_row(call: AssessedCall, variant: str, run: RunFigures) -> list[str]:
    verdict = f"leaks: {', '.join(run.leaking_models)}" if run.leaking_models else "passes"
    return [
        *(str(call), f"`{variant}`", bold_if(verdict, run.fails)),
        *(f"{peak:.1f} / {threshold:.1f}" for peak, threshold in run.peaks),
        *map(str, (run.instructions, run.marked)),
        *(f"{each:.0f}" for each in (run.seconds, run.cpu_seconds, run.megabytes)),
    ]


def run_tests(words: Sequence[str], traces: int, workers: int) -> int:
    every = ((call, variant) for call in TESTED for variant in CLAIMS)
    chosen = [each for each in every if set(words) <= {*str(each[0]).split(), each[1]}]
    if not chosen:
        sys.exit(f"no run has all of {' '.join(words)}; an example is: masked {TESTED[0]}")
    usage = ("Instructions", "Marked", "Seconds", "CPU seconds", "MB")
    print(markdown([["Run", "Variant", "Result", *STATISTICS, *usage]], 3))
    runs = []
    for call, variant in chosen:
        runs.append(run := kept_run(call, variant, traces, workers))
        print(f"| {' | '.join(run_row(call, variant, run))} |", flush=True)
    print(f"\nEach statistic has its peak |t| / its threshold, at {traces:,} traces.")
    print("The times leave out compiling.")
    return int(any(run.fails for run in runs))


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parts = parser.add_subparsers(dest="part", required=True)
    parts.add_parser("costs")
    tests = parts.add_parser("tests")
    tests.add_argument("words", nargs="*", metavar="WORD")
    tests.add_argument("--traces", type=int, default=100_000)
    tests.add_argument("--workers", type=int, default=2)
    asked = parser.parse_args()
    if asked.part == "tests":
        return run_tests(asked.words, asked.traces, asked.workers)
    print(markdown(list(cost_rows()), 3))
    draw_costs()
    return 0


if __name__ == "__main__":
    sys.exit(main())

"""The fixed-against-random test of a compiled module."""

from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from roundsmith.gen import names
from roundsmith.gen.check.interface import SIGNATURES, Role
from roundsmith.gen.check.program import build_program
from roundsmith.gen.check.verify import naming
from roundsmith.gen.errors import InputError
from roundsmith.gen.leakage import export as exporting
from roundsmith.gen.leakage import plot as plotting
from roundsmith.gen.leakage.capture import Capture, capture
from roundsmith.gen.leakage.population import Population
from roundsmith.gen.leakage.recorder import Recorder, Samples
from roundsmith.gen.leakage.replay import Replay
from roundsmith.gen.leakage.results import (
    CONTROLS,
    DEFAULT_TRACES,
    MIN_TRACES,
    MODELS,
    Exclusion,
    Leak,
    Leakage,
    TTest,
)
from roundsmith.gen.leakage.statistics import Floats, t_values, threshold
from roundsmith.gen.module import Module
from roundsmith.isa.interpreters import INTERPRETERS
from roundsmith.isa.platforms import PLATFORMS

MAX_LENGTH = 1 << 16
_MAIN_FUNCTIONS = ("encrypt_blocks", "xor", "permute")


def assess_module(
    module: Module,
    *,
    function: str | None = None,
    length: int | None = None,
    traces: int = DEFAULT_TRACES,
    models: Iterable[str] = MODELS,
    seed: int = 0,
    control: str | None = None,
    export: Path | None = None,
    plot: Path | None = None,
    progress: Callable[[int, int], object] | None = None,
) -> Leakage:
    """The arguments are those of `roundsmith.leakage`."""
    check_target(module.target)
    function = _function(module, function)
    length = _length(module, function, length)
    chosen = {MODELS.index(names.choose("model", model, MODELS)) for model in models}
    control = control and names.choose("control", control, CONTROLS)
    _check_numbers(traces, seed, len(chosen))
    traces += traces % 2
    if plot:
        plotting.check(plot)
    if export:
        exporting.check(export)
    with naming(module), ExitStack() as files:
        image = build_program(module, PLATFORMS[module.target], with_lines=True).image
        call = capture(module, image, function, length)
        samples = call.recorder.samples
        samples = samples[np.isin(samples["model"], list(chosen))]
        replay = Replay(call.recorder.tape, samples["old"], samples["new"])
        populations = [Population(call, secret, traces, seed, control) for secret in call.secrets]
        tally = _Tally(traces * len(populations) * (2 if export else 1), progress)
        if export:
            folder = files.enter_context(exporting.drafted(export))
            exporting.write(folder, samples, replay, populations, tally.advance)
        curves: list[plotting.Curve] = []
        for population in populations:
            curves += _test(population, samples, replay, sorted(chosen), tally)
        result = _result(populations[0], tuple(curve.test for curve in curves))
        if plot:
            plotting.draw(plot, result, curves)
    return result


def check_target(target: str) -> None:
    if target not in INTERPRETERS:
        raise InputError(
            f"there is no leakage model for {target}; use the target {' or '.join(INTERPRETERS)}"
        )


def _function(module: Module, name: str | None) -> str:
    if name is None:
        return next(each for each in _MAIN_FUNCTIONS if each in module.functions)
    offered = [each for each in module.functions if each in SIGNATURES]
    return names.choose("function", name.removeprefix(f"{module.prefix}_"), offered)


def _length(module: Module, function: str, length: int | None) -> int:
    signature, block = SIGNATURES[function], module.cipher.block_bytes
    if not signature.is_bulk:
        size = module.cipher.key_bytes if signature.sets_key else block
        if length not in (None, size):
            raise InputError(f"{function} always takes {size} bytes; leave the length out")
        return size
    if length is None:
        return block * module.batch_blocks
    step = block if Role.BLOCKS in signature.roles else 1
    if not step <= length <= MAX_LENGTH or length % step:
        whole = f", in whole blocks of {step}" * (step > 1)
        raise InputError(f"the length is {length}; use {step} to {MAX_LENGTH} bytes{whole}")
    return length


def _check_numbers(traces: int, seed: int, models: int) -> None:
    if traces < MIN_TRACES:
        raise InputError(f"{traces} traces are too few for a t-test; use {MIN_TRACES} or more")
    if seed < 0:
        raise InputError(f"the seed is {seed}; use 0 or more")
    if not models:
        raise InputError(f"no model is chosen; use some of {', '.join(MODELS)}")


class _Tally:
    def __init__(self, total: int, progress: Callable[[int, int], object] | None) -> None:
        self.total, self._done, self._progress = total, 0, progress
        self.advance(0)

    def advance(self, traces: int) -> None:
        self._done += traces
        if self._progress:
            self._progress(self._done, self.total)


def _test(
    population: Population, samples: Samples, replay: Replay, models: list[int], tally: _Tally
) -> list[plotting.Curve]:
    t = t_values(replay, population, tally.advance)
    counts = np.bincount(samples["model"], minlength=len(MODELS)).tolist()
    limits = np.array([threshold(count) for count in counts])
    hits = np.abs(t) > limits[samples["model"]]
    confirmed = np.zeros_like(hits)
    if hits.any():
        confirmed[hits] = _confirm(population, samples[hits], t[hits], tally)
    curves = []
    for model in models:
        own = samples["model"] == model
        test = TTest(
            secret=population.secret.name.lower(),
            model=MODELS[model],
            samples=counts[model],
            threshold=round(float(limits[model]), 2),
            peak=round(float(np.abs(t[own]).max(initial=0)), 2),
            unconfirmed=int(np.count_nonzero(own & hits & ~confirmed)),
            leaks=_leaks(population.capture.recorder, samples[own & confirmed], t[own & confirmed]),
        )
        curves.append(plotting.Curve(test, samples["instruction"][own], t[own]))
    return curves


def _confirm(population: Population, hits: Samples, t: Floats, tally: _Tally) -> NDArray[np.bool_]:
    """Which hits recur in new traces, with the same sign. Only they are computed, and counted."""
    tally.total += population.traces
    replay = Replay(population.capture.recorder.tape, hits["old"], hits["new"])
    again = t_values(replay, replace(population, repetition=1), tally.advance)
    return np.greater(again * np.sign(t), threshold(len(hits)))


def _leaks(recorder: Recorder, samples: Samples, t: Floats) -> tuple[Leak, ...]:
    order = np.argsort(-np.abs(t), kind="stable")
    sites = samples[order][["line", "place"]]
    _, firsts, counts = np.unique(sites, return_index=True, return_counts=True)
    places, leaks = list(recorder.places), []
    for first, count in sorted(zip(firsts.tolist(), counts.tolist(), strict=True)):
        worst = samples[order[first]]
        leaks.append(
            Leak(
                line=int(worst["line"]),
                text=recorder.lines[worst["line"] - 1].strip(),
                place=places[worst["place"]],
                t=round(float(t[order[first]]), 2),
                previous_line=int(worst["since"]) or None,
                samples=count,
            )
        )
    return tuple(leaks)


def _result(population: Population, tests: tuple[TTest, ...]) -> Leakage:
    call = population.capture
    return Leakage(
        cipher=call.module.cipher.name,
        target=call.module.target,
        variant=call.module.variant,
        function=call.function,
        input_bytes=call.length,
        instructions=call.recorder.instructions,
        random_bytes=call.random_bytes,
        traces=population.traces,
        seed=population.seed,
        control=population.control,
        tests=tests,
        exclusions=_exclusions(call),
    )


def _exclusions(call: Capture) -> tuple[Exclusion, ...]:
    """A range runs over labels and comments, and over no other instruction."""
    recorder = call.recorder
    ranges: dict[str, list[tuple[int, int]]] = {}
    counts: dict[str, int] = {}
    previous = None
    for line in sorted(set(recorder.image.lines.values())):
        mark = recorder.mark(line) if line in recorder.excluded else None
        if mark:
            first = ranges[mark].pop()[0] if mark == previous else line
            ranges.setdefault(mark, []).append((first, line))
            counts[mark] = counts.get(mark, 0) + recorder.excluded[line]
        previous = mark
    return tuple(
        Exclusion(mark=mark, instructions=counts[mark], lines=tuple(ranges[mark]))
        for mark in sorted(ranges)
    )

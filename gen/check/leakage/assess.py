"""The fixed-against-random tests of a compiled module."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from itertools import groupby
from pathlib import Path

import numpy as np

from ... import names
from ...abi.module import Module
from ...emit.plots import check_plot
from ...parallel import spread
from ..program import build_program, naming
from . import export as exporting
from . import findings, request
from . import plot as plotting
from .capture import Capture, capture
from .compare import Comparison, compare, thresholds
from .population import Population, Sizes
from .recorder import Samples
from .replay import Replay
from .results import CONTROLS, DEFAULT_TRACES, FIXED_VALUES, MODELS, Leakage, TTest
from .statistics import Floats

_WORTH_A_PROCESS = 1 << 31  # words in one population: about a second of work


def assess_module(
    module: Module,
    *,
    function: str | None = None,
    length: int | None = None,
    ad_length: int | None = None,
    tag: str | None = None,
    traces: int = DEFAULT_TRACES,
    models: Iterable[str] = MODELS,
    fixed: Iterable[str] = FIXED_VALUES,
    seed: int = 0,
    control: str | None = None,
    export: Path | None = None,
    plot: Path | None = None,
    workers: int = 1,
    progress: Callable[[int, int], object] | None = None,
) -> Leakage:
    """Run the t-tests on a module. The arguments are those of `roundsmith.leakage`."""
    observed = request.chosen_call(module, function, length, ad_length, tag)
    chosen = {MODELS.index(names.choose("model", model, MODELS)) for model in models}
    values = list(dict.fromkeys(names.choose("fixed value", each, FIXED_VALUES) for each in fixed))
    control = control and names.choose("control", control, CONTROLS)
    request.check_numbers(traces, seed, len(chosen), len(values))
    traces += traces % 2
    if plot:
        check_plot(plot)
    if export:
        exporting.check(export)
    with naming(module), ExitStack() as files:
        program = build_program(module, module.platform(), with_lines=True)
        request.check_duration(program, observed)
        call = capture(module, program.image, observed)
        samples = call.samples(chosen)
        replay = Replay(call.recorder.tape, samples["old"], samples["new"])
        sizes = Sizes(module.key_length, module.cipher.block_bytes, observed.length)
        populations = [
            Population(sizes, secret, value, traces, seed, control)
            for secret in call.secrets
            for value in values
        ]
        exported = populations[:: len(values)] if export else []
        tally = _TraceCount(traces * (len(populations) + len(exported)), progress)
        if export:
            folder = files.enter_context(exporting.drafted(export))
            exporting.write(folder, call, samples, replay, exported, tally.advance)
        limits = thresholds(samples, len(values))
        compared = _compare_all(replay, samples, limits, populations, workers, tally)
        tests, curves = [], []
        for _, group in groupby(compared, lambda each: each.population.secret):
            comparisons = list(group)
            for model in sorted(chosen):
                test = findings.summary(call.recorder, samples, limits, comparisons, model)
                tests.append(test)
                if plot:
                    curves.append(_curve(test, samples, comparisons))
        result = _result(call, populations[0], tuple(tests))
        if plot:
            plotting.draw(plot, result, curves)
    return result


class _TraceCount:
    def __init__(self, total: int, progress: Callable[[int, int], object] | None) -> None:
        self.total, self._done, self._progress = total, 0, progress
        self.advance(0)

    def advance(self, traces: int) -> None:
        self._done += traces
        if self._progress:
            self._progress(self._done, self.total)

    def share(self, expected: int) -> Callable[[int], None]:
        """Make an `advance` for which traces past the expected ones raise the total."""

        def advance(traces: int) -> None:
            nonlocal expected
            self.total += max(0, traces - expected)
            expected = max(0, expected - traces)
            self.advance(traces)

        return advance


def _compare_all(
    replay: Replay,
    samples: Samples,
    limits: Floats,
    populations: Sequence[Population],
    workers: int,
    tally: _TraceCount,
) -> Iterator[Comparison]:
    work, traces = partial(compare, replay, samples, limits), populations[0].traces
    if workers > 1 and len(populations) > 1 and replay.size * traces >= _WORTH_A_PROCESS:
        for comparison in spread(work, populations, workers):
            tally.advance(traces)
            yield comparison
    else:
        for population in populations:
            yield work(population, tally.share(traces))


def _curve(test: TTest, samples: Samples, comparisons: Sequence[Comparison]) -> plotting.Curve:
    own = samples["model"] == MODELS.index(test.model)
    t = np.stack([each.t[:, own] for each in comparisons], axis=1)
    return plotting.Curve(test, samples["instruction"][own], t)


def _result(call: Capture, population: Population, tests: tuple[TTest, ...]) -> Leakage:
    return Leakage(
        cipher=call.module.cipher.name,
        mode=call.module.mode or None,
        target=call.module.target,
        variant=call.module.variant,
        function=call.observed.signature.name,
        input_bytes=call.observed.length,
        ad_bytes=call.observed.ad_length,
        tag=call.observed.tag,
        instructions=call.recorder.instructions,
        random_bytes=call.random_bytes,
        traces=population.traces,
        seed=population.seed,
        control=population.control,
        tests=tests,
        exclusions=findings.exclusions(call.recorder),
    )

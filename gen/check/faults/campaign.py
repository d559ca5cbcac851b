"""Runs a campaign on one module, or replays one of its faults."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from ... import names
from ...abi.module import Module
from ...errors import InputError
from ...parallel import spread
from ..program import naming
from .golden import status_name
from .inject import Portion, Tally, inject
from .models import (
    MODELS,
    REGISTER_KEYS,
    REGISTER_MODELS,
    SAMPLES,
    SKIP_KEYS,
    SKIP_MODELS,
    Change,
    parse_fault,
)
from .results import FaultCounts, FaultFinding, FaultReplay, FaultReport
from .rig import Rig
from .scenario import faulted_calls
from .subject import DeviceUnderTest
from .verdict import SILENT, Judge

_STEPS_A_SHARE = 100
_RANGES = {
    "seed": (0, 2**64 - 1),
    "skip_keys": (1, 1000),
    "register_keys": (1, 1000),
    "samples": (1, 4096),
}


@dataclass(frozen=True, kw_only=True)
class Settings:
    functions: Sequence[str] = ()  # none stands for all
    models: Sequence[str] = ()
    seed: int = 0
    skip_keys: int = SKIP_KEYS
    register_keys: int = REGISTER_KEYS
    samples: int = SAMPLES

    def __post_init__(self) -> None:
        for name, (least, most) in _RANGES.items():
            value = getattr(self, name)
            if not (isinstance(value, int) and least <= value <= most):
                raise InputError(f"{name.replace('_', ' ')} is {value!r}; use {least} to {most}")


def run_campaign(
    module: Module,
    settings: Settings,
    workers: int = 1,
    progress: Callable[[int, int], object] | None = None,
) -> FaultReport:
    calls = faulted_calls(module)
    chosen = _select("function", settings.functions, list(calls))
    functions = [name for name, (function, _) in calls.items() if {name, function} & set(chosen)]
    models = _select("model", settings.models, MODELS)
    skip_keys = settings.skip_keys if set(models) & set(SKIP_MODELS) else 0
    register_keys = settings.register_keys if set(models) & set(REGISTER_MODELS) else 0
    portions = []
    with naming(module):
        subject = DeviceUnderTest(module)
        for function in functions:
            indices = range(max(skip_keys, register_keys))
            goldens = [subject.golden(function, settings.seed, index) for index in indices]
            usages = subject.recorder.usages(goldens)
            portions += [
                Portion(
                    firmware=subject.firmware,
                    goldens=goldens,
                    usages=usages,
                    steps=range(start, start + _STEPS_A_SHARE),
                    models=models,
                    skip_keys=skip_keys,
                    register_keys=register_keys,
                    samples=settings.samples,
                )
                for start in range(0, max(len(each.path) for each in goldens), _STEPS_A_SHARE)
            ]
    tally, report = Tally(), progress or (lambda done, total: None)
    report(0, len(portions))
    for done, part in enumerate(spread(inject, portions, workers), 1):
        tally.absorb(part)
        report(done, len(portions))
    return FaultReport(
        cipher=module.cipher.name,
        mode=module.mode or None,
        target=module.target,
        variant=module.variant,
        file=module.source_name,
        sha256=subject.sha256,
        seed=settings.seed,
        skip_keys=skip_keys,
        register_keys=register_keys,
        samples=settings.samples,
        runs=tally.runs,
        window={line: subject.text(line) for line in sorted(subject.window)},
        **_summarize(subject, tally, functions, models),
    )


def replay(module: Module, name: str) -> FaultReplay:
    fault = parse_fault(name)
    function = names.choose("function", fault.function, list(faulted_calls(module)))
    with naming(module):
        subject = DeviceUnderTest(module)
        golden = subject.golden(function, fault.seed, fault.key)
    firmware, scenario, effect = subject.firmware, golden.scenario, fault.effect
    line = firmware.image.lines.get(golden.path[fault.step]) if fault.step < len(golden.path) else 0
    if not line or (isinstance(effect, Change) and effect.register not in firmware.core.registers):
        raise InputError(
            f"{module.source_name} has no fault {name}; "
            "give the cipher, target, variant and options of the report that named it"
        )
    rig = Rig(firmware)
    ending = rig.finish(rig.advance(rig.enter(scenario), fault.step), effect, golden.limit)
    judge = Judge(rig, golden)
    remains = judge.remains()
    verdict = subject.excepting(judge.verdict(ending), isinstance(effect, Change), line)
    status = status_name(ending.result or 0)
    goes_on = golden.sequels and ending.result is not None
    return FaultReplay(
        fault=str(fault),
        file=module.source_name,
        sha256=subject.sha256,
        line=line,
        text=subject.text(line),
        counts=FaultCounts(**dict.fromkeys(verdict, 1)),
        ending=ending.trouble or (f"It returns {status}" if golden.has_status else "It returns"),
        key=scenario.key,
        input=scenario.input,
        output=remains.output,
        expected=golden.output,
        counter=remains.counter,
        expected_counter=scenario.expected_counter,
        key_structure_intact=remains.keys_are_intact,
        sequel=judge.sequel(remains.state).value if goes_on else "",
    )


def _select(what: str, given: Sequence[str], offered: Sequence[str]) -> tuple[str, ...]:
    listed = [given] if isinstance(given, str) else given
    chosen = {names.choose(what, name, offered) for name in listed}
    return tuple(name for name in offered if name in chosen or not chosen)


def _summarize(
    subject: DeviceUnderTest, tally: Tally, functions: Iterable[str], models: Sequence[str]
) -> dict[str, Any]:
    by_model = {function: {model: Counter[str]() for model in models} for function in functions}
    by_line = {function: defaultdict[int, Counter[str]](Counter) for function in by_model}
    harms: Counter[tuple[str, str, int, str]] = Counter()
    examples: dict[tuple[str, str, int, str], str] = {}
    for place, count in tally.counts.items():
        function, model, line, verdict = place
        verdict = subject.excepting(verdict, model in REGISTER_MODELS, line)
        for name in verdict:
            by_model[function][model][name] += count
            by_line[function][line][name] += count
        for kind in ("escaped",) if verdict == SILENT else verdict[1:]:
            harms[kind, function, line, model] += count
            examples.setdefault((kind, function, line, model), str(tally.examples[place]))
    return {
        "counts": {
            function: {model: FaultCounts(**counts) for model, counts in each.items()}
            for function, each in by_model.items()
        },
        "lines": {
            function: {line: FaultCounts(**each[line]) for line in sorted(each)}
            for function, each in by_line.items()
        },
        "findings": tuple(
            FaultFinding(
                kind=kind,
                function=function,
                model=model,
                line=line,
                text=subject.text(line),
                count=count,
                example=examples[kind, function, line, model],
            )
            for (kind, function, line, model), count in sorted(harms.items())
        ),
    }

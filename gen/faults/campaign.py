"""Runs a campaign on one module, or replays one of its faults."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from roundsmith.gen import names
from roundsmith.gen.check.interface import SIGNATURES, Role
from roundsmith.gen.check.oracle import oracle_for
from roundsmith.gen.check.verify import naming
from roundsmith.gen.errors import InputError
from roundsmith.gen.faults.golden import Golden, Recorder
from roundsmith.gen.faults.inject import Share, Tally, inject
from roundsmith.gen.faults.models import (
    MODELS,
    REGISTER_KEYS,
    REGISTER_MODELS,
    SAMPLES,
    SKIP_KEYS,
    SKIP_MODELS,
    Change,
    parse_fault,
)
from roundsmith.gen.faults.results import FaultCounts, FaultFinding, FaultReplay, FaultReport
from roundsmith.gen.faults.rig import Rig, build_firmware
from roundsmith.gen.faults.scenario import make_scenario
from roundsmith.gen.faults.verdict import SILENT, Verdict, judge, schedule_is_intact
from roundsmith.gen.module import STATUS_OK, Module
from roundsmith.gen.parallel import spread

WINDOW_MARK = "/* @window */"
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
    functions = _select("function", settings.functions, module.functions)
    models = _select("model", settings.models, MODELS)
    skip_keys = settings.skip_keys if set(models) & set(SKIP_MODELS) else 0
    register_keys = settings.register_keys if set(models) & set(REGISTER_MODELS) else 0
    shares = []
    with naming(module):
        subject = _Subject(module)
        for function in functions:
            indices = range(max(skip_keys, register_keys))
            goldens = [subject.golden(function, settings.seed, index) for index in indices]
            usages = subject.recorder.usages(goldens)
            shares += [
                Share(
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
    report(0, len(shares))
    for done, part in enumerate(spread(inject, shares, workers), 1):
        tally.absorb(part)
        report(done, len(shares))
    return FaultReport(
        cipher=module.cipher.name,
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
    function = names.choose("function", fault.function, module.functions)
    with naming(module):
        subject = _Subject(module)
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
    verdict = subject.excepting(judge(rig, golden, ending), isinstance(effect, Change), line)
    status = "OK" if ending.result == STATUS_OK else f"{ending.result or 0:#x}"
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
        output=rig.read(scenario.output),
        expected=golden.output,
        counter=rig.read(scenario.counter),
        expected_counter=scenario.expected_counter,
        key_structure_intact=schedule_is_intact(rig, golden),
    )


class _Subject:
    """A module, built."""

    def __init__(self, module: Module) -> None:
        self._module, self._oracle = module, oracle_for(module.cipher)
        self._source = module.source.split("\n")
        self.firmware = build_firmware(module)
        self.recorder = Recorder(self.firmware)
        self.sha256 = hashlib.sha256(module.source.encode()).hexdigest()
        numbered = enumerate(self._source, 1)
        self.window = {line for line, text in numbered if text.rstrip().endswith(WINDOW_MARK)}

    def text(self, line: int) -> str:
        return self._source[line - 1].strip().removesuffix(WINDOW_MARK).strip()

    def golden(self, function: str, seed: int, index: int) -> Golden:
        signature = SIGNATURES[function]
        keyed = Role.SCHEDULE in signature.roles
        schedule = self.golden(signature.setter, seed, index).output if keyed else b""
        scenario = make_scenario(self._module, self._oracle, function, seed, index, schedule)
        return self.recorder.record(scenario)

    def excepting(self, verdict: Verdict, in_register: bool, line: int) -> Verdict:
        is_excepted = verdict == SILENT and in_register and line in self.window
        return (*verdict, "silent_in_window") if is_excepted else verdict


def _select(what: str, given: Sequence[str], offered: Sequence[str]) -> tuple[str, ...]:
    listed = [given] if isinstance(given, str) else given
    chosen = {names.choose(what, name, offered) for name in listed}
    return tuple(name for name in offered if name in chosen or not chosen)


def _summarize(
    subject: _Subject, tally: Tally, functions: Iterable[str], models: Sequence[str]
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

"""One portion of a campaign: every chosen fault on a range of one function's steps."""

import random
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import partial

from ...abi.module import STATUS_OK
from ...simulation.fault_core import RegisterUse
from .golden import Golden, Stretch, stretches
from .junk import JunkKind
from .models import REGISTER_MODELS, SKIP_MODELS, Effect, Fault, changes, count_changes, skips
from .rig import Firmware, Rig, Snapshot
from .verdict import CORRECT, Judge, Verdict

Place = tuple[str, str, int, Verdict]  # function, model, line


@dataclass(frozen=True, kw_only=True)
class Portion:
    """Some steps to fault, under all keys: those run the same code, which is slow to translate."""

    firmware: Firmware
    goldens: list[Golden]
    usages: dict[int, RegisterUse]
    steps: range
    models: tuple[str, ...]
    skip_keys: int
    register_keys: int
    samples: int


@dataclass
class Tally:
    runs: int = 0
    counts: Counter[Place] = field(default_factory=Counter)
    examples: dict[Place, Fault] = field(default_factory=dict)

    def absorb(self, later: "Tally") -> None:
        self.runs += later.runs
        self.counts.update(later.counts)
        for place, fault in later.examples.items():
            self.examples.setdefault(place, fault)


def inject(portion: Portion) -> Tally:
    rig, tally = Rig(portion.firmware), Tally()
    for golden in portion.goldens:
        _Injector(portion, rig, golden, tally).run()
    return tally


class _Injector:
    def __init__(self, portion: Portion, rig: Rig, golden: Golden, tally: Tally) -> None:
        self._portion, self._rig, self._golden, self._tally = portion, rig, golden, tally
        self._scenario, self._lines = golden.scenario, portion.firmware.image.lines
        self._judge, index = Judge(rig, golden), golden.scenario.index
        self._registers = list(portion.firmware.core.registers)
        self._skip_models = [
            m for m in portion.models if m in SKIP_MODELS and index < portion.skip_keys
        ]
        self._register_models = [
            m for m in portion.models if m in REGISTER_MODELS and index < portion.register_keys
        ]

    def run(self) -> None:
        portion, golden = self._portion, self._golden
        steps = range(len(golden.path))[portion.steps.start : portion.steps.stop]
        if not steps or not (self._skip_models or self._register_models):
            return
        ending_at: dict[int, list[Stretch]] = defaultdict(list)
        if self._register_models:
            for stretch in stretches(portion.firmware, golden, portion.usages, steps):
                ending_at[stretch.steps[-1]].append(stretch)
        snapshot = self._rig.enter(self._scenario)
        for step in steps:
            snapshot = self._rig.advance(snapshot, step if step == steps.start else 1)
            assert snapshot.address == golden.path[step]
            chance = self._scenario.chance(step)
            for model in self._skip_models if snapshot.address in self._lines else ():
                effects = skips(model, self._scenario.index, chance)
                self._try(snapshot, model, list(effects), range(step, step + 1))
            for stretch in ending_at[step]:
                for model in self._register_models:
                    self._change(snapshot, model, stretch)

    def _change(self, snapshot: Snapshot, model: str, stretch: Stretch) -> None:
        register, steps, is_read = stretch
        if is_read:
            chance = self._scenario.chance(steps[-1], register, model)
            plausible = partial(self._plausible, snapshot)
            effects = changes(model, register, self._portion.samples, chance, plausible)
            self._try(snapshot, model, list(effects), steps)
        else:
            self._count(model, steps, CORRECT, count_changes(model, self._portion.samples), None)

    def _plausible(self, snapshot: Snapshot, chance: random.Random) -> int:
        """Draw junk, or what a register holds, which reaches pointers that only the code knows.

        A call that must fail never draws OK: written over its status, that would defeat any code.
        """
        while True:
            if chance.randrange(3):
                word = self._scenario.junk.word(JunkKind.MIXTURE, chance)
            else:
                word = self._rig.register_value(snapshot, chance.choice(self._registers))
            if word != STATUS_OK or self._scenario.expected_status == STATUS_OK:
                return word

    def _try(self, snapshot: Snapshot, model: str, effects: list[Effect], steps: range) -> None:
        rig, judge, limit = self._rig, self._judge, self._golden.limit
        by_verdict: dict[Verdict, list[Effect]] = defaultdict(list)
        for effect in effects:
            by_verdict[judge.verdict(rig.finish(snapshot, effect, limit))].append(effect)
        self._tally.runs += len(effects)
        for verdict, alike in by_verdict.items():
            self._count(model, steps, verdict, len(alike), alike[0])

    def _count(
        self, model: str, steps: range, verdict: Verdict, count: int, example: Effect | None
    ) -> None:
        scenario, tally, path = self._scenario, self._tally, self._golden.path
        for step in steps:
            if line := self._lines.get(path[step]):  # none inside the user's generator
                place = (scenario.name, model, line, verdict)
                tally.counts[place] += count
                if example and place not in tally.examples:
                    tally.examples[place] = Fault(
                        scenario.name, scenario.seed, scenario.index, step, example
                    )

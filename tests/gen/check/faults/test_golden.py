"""Settling many faults by one run must give what running each would."""

from collections import Counter
from dataclasses import replace

import pytest

from roundsmith.gen.check.faults.campaign import Settings, run_campaign
from roundsmith.gen.check.faults.golden import GoldenRecorder, stretches
from roundsmith.gen.check.faults.models import Change
from roundsmith.gen.check.faults.rig import Rig, build_firmware
from roundsmith.gen.check.faults.scenario import make_scenario
from roundsmith.gen.check.faults.verdict import CORRECT, Judge
from roundsmith.gen.check.oracle import oracle_for
from roundsmith.gen.driver.jobs import plan, targets_on
from roundsmith.gen.simulation.fault_core import Faultable, RegisterUse
from roundsmith.isa.thumb.platform import CortexMPlatform
from support import guarded, toy


class Stepper:
    def __init__(self, module, function):
        self.firmware, oracle = build_firmware(module), oracle_for(module.cipher)
        self.recorder, self.rig, schedule = GoldenRecorder(self.firmware), Rig(self.firmware), b""
        for each in ("set_encrypt_key", function):
            self.golden = self.recorder.record(make_scenario(module, oracle, each, 0, 0, schedule))
            schedule = self.golden.output
        self.snapshots = [self.rig.enter(self.golden.scenario)]
        for _ in self.golden.path[1:]:
            self.snapshots.append(self.rig.advance(self.snapshots[-1], 1))

    def verdict(self, step, effect):
        ending = self.rig.finish(self.snapshots[step], effect, self.golden.limit)
        return Judge(self.rig, self.golden).verdict(ending)

    def mistakes(self):
        usages, steps = self.recorder.usages([self.golden]), range(len(self.golden.path))
        for register, steps_of, is_read in stretches(self.firmware, self.golden, usages, steps):
            change = Change(register, 0x1234_5678, True)
            settled = self.verdict(steps_of[-1], change) if is_read else CORRECT
            if self.verdict(steps_of[0], change) != settled:
                yield register, steps_of


@pytest.mark.parametrize(
    ("make", "function"),
    [(guarded.module, "encrypt"), (lambda: toy.module("rv32i/stream.S"), "set_encrypt_key")],
)
def test_counts_equal_those_of_running_every_fault(make, function):
    module = make()
    stepper, expected = Stepper(module, function), Counter()
    for step, address in enumerate(stepper.golden.path):
        line = stepper.firmware.image.lines[address]
        for register in stepper.firmware.core.registers:
            for bit in range(32):
                expected[line, stepper.verdict(step, Change(register, 1 << bit, True))[0]] += 1
    report = run_campaign(module, Settings(functions=[function], models=["bit"]))
    found = {
        (line, outcome): getattr(counts, outcome)
        for line, counts in report.lines[function].items()
        for outcome in ("correct", "detected", "crashed", "silent")
    }
    assert +Counter(found) == expected
    assert report.runs < report.total.faults / 5


@pytest.mark.parametrize("target", targets_on(Faultable))
def test_a_fault_ends_alike_at_both_ends_of_its_stretch_in_compiled_code(target):
    module = plan("hight", target, "small", None)[0].compile()
    assert not list(Stepper(module, "ctr").mistakes())


def test_a_read_that_is_taken_for_a_write_is_caught(monkeypatch):
    core = CortexMPlatform.fault_core

    def usage(instruction):
        read, replaced = core.usage(instruction)
        return RegisterUse(read - {"r3"}, replaced)

    monkeypatch.setattr(CortexMPlatform, "fault_core", replace(core, usage=usage))
    assert list(Stepper(toy.module("block.S"), "encrypt").mistakes())

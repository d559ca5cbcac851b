"""A block is encrypted rightly after each pass of the lowering, so a failure names its pass."""

import random

import pytest

from roundsmith.gen.options import FAST, SMALL, Options
from roundsmith.gen.pipeline.compiler import lower_module
from roundsmith.gen.pipeline.lowering import Lowering
from roundsmith.isa import TARGETS
from support.kernels import keyed_interpreter, random_cipher

VARIANTS = (SMALL, FAST.overridden(Options(lanes=4)))


@pytest.fixture
def histories(monkeypatch):
    """For each lowered function, its key schedule and its form before and after each pass."""
    found = {}

    def lower(self, function):
        stages = [function]
        for run in self.passes():
            stages.append(run(stages[-1]))
        found[stages[-1]] = self.schedule, stages
        return stages[-1]

    monkeypatch.setattr(Lowering, "lower", lower)
    return found


@pytest.mark.parametrize("target", ["cortex-m3", "cortex-m4", "rv32i", "c"])
@pytest.mark.parametrize("seed", range(8))
def test_every_stage_agrees_with_the_description(seed, target, histories):
    cipher = random_cipher(3 * seed, words=4, copies=1 + seed // 4, invertible=False)
    lowered = lower_module(cipher, TARGETS[target], VARIANTS[(seed + seed // 4) % 2])
    functions = {name: unit.function for name, unit in lowered.units.items()}
    generator, size, block = random.Random(seed), cipher.word.size, cipher.block_bytes
    key, text = generator.randbytes(cipher.key_bytes), generator.randbytes(5 * block)
    words = [int.from_bytes(key[at : at + size], cipher.order) for at in range(0, len(key), size)]
    blocks = [text[at : at + block] for at in range(0, len(text), block)]
    expected = b"".join(cipher.interpret(cipher.forward, key, each) for each in blocks)

    for name, count in (("encrypt", 1), ("encrypt_blocks", 5)):
        schedule, stages = histories[functions[name]]
        for passes, stage in enumerate(stages):
            machine = keyed_interpreter(schedule, words)
            machine.callees = functions
            structure = machine.place(bytes(lowered.layouts["key"].size))
            machine.call(functions["set_encrypt_key"], [structure, machine.place(key)])
            at = machine.place(text)
            machine.call(stage, [structure, at, at, count][: len(stage.params)])
            found = machine.memory[at : at + count * block]
            assert found == expected[: count * block], f"{name}, after {passes} passes"

import pytest

from roundsmith.gen.ir.builder import Builder
from roundsmith.gen.ir.interpreter import Interpreter
from roundsmith.gen.ir.nodes import BYTE, U32
from roundsmith.gen.passes.selections.shift_register import shift_register

STEPS = [
    lambda s: s >> 1 | ((s >> 3 ^ s) & 1) << 6,
    lambda s: s << 1 & 63 | (s >> 5 ^ s >> 4 ^ 1) & 1,
    lambda s: s << 1 & 255 | (s >> 7 ^ s >> 5 ^ s >> 4 ^ s >> 3) & 1,
]


def states_of(step):
    states = [1]
    while len(states) < 40:
        states.append(step(states[-1]))
    return states


@pytest.mark.parametrize("type", [BYTE, U32])
@pytest.mark.parametrize("way", [1, -1])
@pytest.mark.parametrize("step", STEPS)
def test_the_written_step_gives_each_next_state(step, way, type):
    states, builder = states_of(step)[::way], Builder()
    function = builder.finish([shift_register(states).write_step(builder, builder.param(type))])
    assert [Interpreter().call(function, [each])[0] for each in states[:-1]] == states[1:]


@pytest.mark.parametrize("wrong", [1, 256])
def test_one_stray_constant_rules_a_register_out(wrong):
    states = states_of(STEPS[0])
    states[-1] ^= wrong
    assert shift_register(states) is None

"""The order and the clearings of hardened code, and cores that differ in their result latch."""

import pytest

from roundsmith.gen.backend.machine import Copy, Instr, Placed, Slot, Value
from roundsmith.gen.check.leakage.assess import assess_module
from roundsmith.gen.driver.jobs import plan
from roundsmith.gen.ir.nodes import U32, Node, Op, Origin
from roundsmith.gen.ir.taint import SHARES, Wire
from roundsmith.gen.options import Options
from roundsmith.isa.thumb import instructions as t
from roundsmith.isa.thumb import latches
from roundsmith.isa.thumb.interpreter import ThumbInterpreter
from roundsmith.isa.thumb.latches import ZERO, Latch, contents_after, place_of
from roundsmith.isa.thumb.separation import Separator
from support.building import module

ZERO_SLOT = Slot(number=9)
LOADS = ("ldr", "ldm", "pop")
# By the first letters of their names, the instructions that load the latch or leave it after all.
CORES = {
    "moves leave it": ((), ("mov",)),
    "loads load it": (LOADS, ()),
    "loads load it and moves leave it": (LOADS, ("mov",)),
    "every write loads it": (("",), ()),
}


def leaking(made, **how):
    how = {"function": "encrypt_blocks", "length": 8, "traces": 300, "fixed": ["zeros"], **how}
    return assess_module(made, **how).leaking_models


def change_core(monkeypatch, loading, leaving):
    write = ThumbInterpreter._write

    def runs(core, names):
        return core.recorder.lines[core.recorder._line - 1].strip().startswith(names)

    def write_result(core, register, word):
        if not runs(core, leaving):
            core.recorder.result(word)
        write(core, register, word)

    monkeypatch.setattr(ThumbInterpreter, "_write_result", write_result)
    monkeypatch.setattr(
        ThumbInterpreter,
        "_write",
        lambda core, *given: (write_result if runs(core, loading) else write)(core, *given),
    )


@pytest.mark.parametrize("core", CORES)
def test_both_engines_are_safe_whatever_loads_the_result_latch(monkeypatch, core):
    change_core(monkeypatch, *CORES[core])
    made = module("speck-64-128", "cortex-m3", "masked-hardened")
    assert leaking(made, models=["results"], length=8 * made.batch_blocks + 8) == ()


@pytest.mark.parametrize(
    ("dropped", "cipher", "function", "model"),
    [
        ({Latch.READ_BUS, Latch.WRITE_BUS}, "ascon-aead128", "seal", "split-bus"),
        (set(latches._COMPUTED), "speck-64-128", "encrypt_blocks", "results"),
    ],
)
def test_code_that_ignores_a_latch_leaks_in_its_model_alone(
    monkeypatch, dropped, cipher, function, model
):
    separate = Separator.flush

    def forgetful(separator):
        def kept(passage):
            return passage._replace(
                words=[each for each in passage.words if each[0] not in dropped]
            )

        separator._run = [
            each._replace(spellings=tuple(map(kept, each.spellings))) for each in separator._run
        ]
        return separate(separator)

    monkeypatch.setattr(Separator, "flush", forgetful)
    options = Options(only=(function,), lanes=1)
    made = plan(cipher, "cortex-m3", "masked-hardened", options)[0].compile()
    assert leaking(made, function=function) == (model,)


class Share(Wire):
    """It may follow anything but the other share of its secret."""

    def __init__(self, name):
        super().__init__(Op.XOR)
        self.name = name

    def may_follow(self, old):
        return old.name == self.name or old.name[0] != self.name[0]


def xor(made, to, *sources):
    node = Node(Op.XOR, U32, (), None, U32.mask, Origin(wire=Share(made)))
    node.taint = SHARES[0]
    return Placed(Instr(t.EOR.register, [Value(node=node)], []), (to,), sources)


def separated(steps, held):
    """Each step as its destination and sources. A slot is `s` and its number."""
    separator = Separator(ZERO_SLOT, is_active=True)
    held = {place_of(place): Share(name) for place, name in held.items()}
    for step in steps:
        assert separator.add(step, held, is_marked=False) == []
        held |= contents_after(step, held)
    return [
        (*step.defs, *step.uses)
        if isinstance(step, Placed)
        else tuple(f"s{at.number}" if isinstance(at, Slot) else at for at in (step.to, step.source))
        for step in separator.flush()
    ]


def test_operands_swap_where_that_saves_a_clearing():
    steps = [xor("c0", 4, 0, 2), xor("d0", 5, 1, 3)]
    assert separated(steps, {0: "a0", 1: "a1", 2: "b0", 3: "e0"}) == [(4, 0, 2), (5, 3, 1)]


def test_an_independent_step_comes_between_two_that_clash():
    steps = [xor("c0", 4, 0, 0), xor("c1", 5, 1, 1), xor("d0", 6, 2, 2)]
    assert separated(steps, {0: "a0", 1: "a1", 2: "b0"}) == [(4, 0, 0), (6, 2, 2), (5, 1, 1)]


@pytest.mark.parametrize("third", [(6, 5, 5), (1, 2, 2), (5, 2, 2)])
def test_no_step_passes_one_that_it_depends_on(third):
    steps = [xor("c0", 1, 0, 0), xor("c1", 5, 1, 1), xor("d0", *third)]
    written = separated(steps, {0: "a0", 2: "b0"})
    assert [step for step in written if ZERO not in step] == [(1, 0, 0), (5, 1, 1), third]


def test_one_clearing_serves_the_latches_and_a_later_destination():
    steps = [xor("c0", 1, 0, 0), xor("e0", 2, 1, 4), xor("d0", 3, 2, 2)]
    written = separated(steps, {0: "a0", 3: "d1", 4: "a1"})
    assert written == [(1, 0, 0), (3, ZERO, ZERO), (2, 1, 4), (3, 2, 2)]


def test_a_register_is_not_zeroed_before_its_last_use():
    steps = [xor("c0", 1, 0, 0), xor("e0", 2, 1, 3), xor("d0", 3, 2, 2)]
    zeroed = [step[0] for step in separated(steps, {0: "d0", 3: "d1"}) if step[1] == ZERO]
    assert zeroed == [ZERO, 3]


def test_a_store_does_not_clear_the_read_bus():
    first, second, other = (Slot(number=at) for at in range(3))
    steps = [Copy(0, first), Copy(first, 0), Copy(other, 1), Copy(1, second)]
    assert (ZERO, "s9") in separated(steps, {first: "a0", second: "a1"})

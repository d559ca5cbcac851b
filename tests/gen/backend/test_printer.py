"""Machine code as `--dump-after` shows it."""

from roundsmith.gen.backend.allocate import allocate
from roundsmith.gen.backend.machine import Block, Form, Instr, Registers, Routine, Slot, Value
from roundsmith.gen.backend.printer import print_allocated, print_routine
from roundsmith.gen.backend.rematerialize import rematerialize
from roundsmith.gen.backend.writer import Callee

ADD = Form("add {d[0].w}, {s[0]}, {s[1]}")
CONSTANT = Form("set {d[0]}, {i[0]:#x}")
CALL = Form("call {i[0]}", pinned=True, operand_registers=(0,), clobbers=frozenset({0, 1}))
REGISTERS = Registers(((0, 1),))


def routine():
    a, b, step, param, following, result = Value("a"), Value("b"), *(Value() for _ in range(4))
    step.recipe = Instr(CONSTANT, [step], [], (17,))
    again = Instr(Form("bnz {s[0]}, "), [], [param])
    body = [Instr(ADD, [following], [param, step])]
    loop = Block([a], [param], body, [following], [result], None, again, None)
    calls = [Instr(CALL, [], [each], (Callee("f"),)) for each in (b, result)]
    return Routine({a: 0, b: Slot(number=0, incoming=True)}, [loop, *calls])


def test_values_are_numbered_as_they_appear():
    assert print_routine(routine()).splitlines() == [
        "arguments %0 a in $0, %1 b in [incoming 0]",
        "block (%2 = %0) {",
        "    add %4, %2, %3",
        "    next (%4)",
        "    again: bnz %2",
        "} -> (%5)",
        "call f (%1)",
        "call f (%5)",
        "rematerialize set %3, 0x11",
    ]


def test_allocated_code_shows_its_spills_and_reloads():
    code = routine()
    rematerialize(code, REGISTERS)
    assert print_allocated(allocate(code, REGISTERS)).splitlines() == [
        "arguments %0 a in $0, %1 b in [incoming 0]",
        "slots 1",
        "set $1, 0x11",
        "block {",
        "    add $0, $0, $1",
        "    again: bnz $0",
        "}",
        "[slot 0] = $0",
        "$0 = [incoming 0]",
        "call f ($0)",
        "$0 = [slot 0]",
        "call f ($0)",
    ]

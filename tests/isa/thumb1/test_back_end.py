"""16-bit Thumb: what it computes, how far it reaches, where it spills, and how it meets memory."""

import itertools
import random
import re

import pytest
import unicorn
from unicorn import arm_const

from roundsmith import Options
from roundsmith.gen.check.toolchain import workshop
from roundsmith.gen.ir.nodes import BYTE, U32, U64, Op, Type
from roundsmith.gen.simulation.machine import Violation
from roundsmith.isa import TARGETS
from roundsmith.isa.thumb.instructions import TRAP
from roundsmith.isa.thumb1 import reach
from support.building import gcc, quietly, write
from support.evaluated import Body, miscompiled

TARGET = TARGETS["cortex-m0plus"]
FEWEST_REGISTERS = Options(reserve=tuple(f"r{number}" for number in range(4, 12)))
STOP = 0x1_0000
U16 = Type(16)


def arithmetic(generator):
    """Operations of every width, with constants of each kind that has a form of its own."""
    body, pick, below = Body(TARGET, native=True), generator.choice, generator.randrange
    types = (BYTE, U16, U32, U32, U64)
    words = [body.load(type, 8 * at) for at, type in enumerate(types)]

    def constant(type):
        run, byte = (1 << below(1, type.bits)) - 1, below(256)
        kinds = (run, below(8), byte, ~byte, byte << below(type.bits), below(1 << type.bits))
        return body.const(type, pick(kinds))

    def operand(type):
        node = pick(words[-6:])
        if node.type != type:
            picks = tuple((0, at) if at < node.type.size else None for at in range(type.size))
            node = body.make(Op.SHUFFLE, node, attr=picks, type=type)
        for _ in range(below(3)):
            amount = pick((below(1, type.bits), type.bits // 2, type.bits - 1))
            shift = pick((Op.ROR, Op.ROR, Op.SHL, Op.SHR))
            node = body.make(shift, node, attr=amount) if below(4) else body.invert(node)
        return node

    for at in range(20):
        type, op = pick(types), pick((Op.XOR, Op.AND, Op.AND, Op.OR, Op.ADD, Op.SUB, Op.MUL))
        made = body.make(op, operand(type), pick((operand, constant))(type))
        body.store(made, 8 * at)
        words.append(made if below(2) else body.load(type, 8 * below(100)))
    return body


def traffic(generator, native=True):
    """Runs of neighbouring loads and stores, near to and far from pointers that alias."""
    body, pick, below = Body(TARGET, native), generator.choice, generator.randrange
    words = {type: [body.load(type, 64)] for type in (BYTE, U16, U32)}
    for _ in range(12):
        type, pointer = pick((BYTE, U16, U32, U32, U32)), pick((0, 0, 1))
        start = pick((0, 24, 116, 240, 1024)) + (0 if native else pick((0, 0, 1, 2)))
        places = [start + type.size * at for at in range(below(1, 9))][:: pick((1, 1, -1))]
        if below(2):
            for word in [body.load(type, at, pointer) for at in places]:
                words[type].append(body.make(Op.ADD, word, words[type][-1]))
        else:
            for at in places:
                body.store(pick(words[type][-4:]), at, pointer)
    for at, alike in enumerate(words.values()):
        body.store(alike[-1], 64 + 4 * at)
    return body


def loose_traffic(generator):
    return traffic(generator, native=False)


def bodies(make, count=8):
    return [make(random.Random(seed)) for seed in range(count)]


@pytest.mark.parametrize("options", [Options(), FEWEST_REGISTERS], ids=["all", "four"])
@pytest.mark.parametrize("make", [arithmetic, traffic])
def test_random_code_computes_what_its_ir_says(make, options):
    assert list(miscompiled(bodies(make), options=options)) == []


@pytest.mark.parametrize("options", [Options(), FEWEST_REGISTERS], ids=["all", "four"])
def test_buffers_of_any_alignment_meet_no_misaligned_access(options):
    assert list(miscompiled(bodies(loose_traffic), range(4), options)) == []


def test_words_that_are_wrongly_taken_as_aligned_are_noticed():
    with pytest.raises(Violation, match="misaligned"):
        list(miscompiled(bodies(traffic, 1), misalignments=[2]))


def hoard(count):
    """Keeps so many words alive at once, since it uses them again in the opposite order."""
    body = Body(TARGET, native=True)
    kept = [body.load(U32, 0), body.load(U32, 4)]
    while len(kept) < count:
        kept.append(body.make(Op.ADD, *kept[-2:]))
    total = kept.pop()
    for at, word in enumerate(reversed(kept)):
        total = body.make((Op.SUB, Op.XOR)[at % 2], total, word)
    body.store(total, 0)
    return body


def test_spills_go_to_the_free_high_registers_before_the_stack():
    lines = hoard(8).instructions()
    assert any(re.fullmatch(r"mov r12, r\d", line) for line in lines)
    assert not any("sp" in line for line in lines)


@pytest.mark.parametrize("count", [8, 20, 300, 560])
def test_spills_come_back_from_frames_of_any_size(count):
    """An offset from the stack pointer reaches 256 words, and four moves of it 508."""
    assert list(miscompiled([hoard(count)])) == []


@pytest.mark.parametrize(
    ("op", "type", "expected"),
    [(Op.MUL, U32, ["muls"]), (Op.ADD, U64, ["adds", "adcs"]), (Op.SUB, U64, ["subs", "sbcs"])],
)
def test_products_and_carries_take_their_own_instructions(op, type, expected):
    body = Body(TARGET, native=True)
    body.store(body.make(op, body.load(type, 0, pointer=1), body.load(type, type.size, 1)), 0)
    mnemonics = [line.split()[0] for line in body.instructions()]
    moves = ("ldr", "ldm", "str", "stm", "push", "pop", "bx")
    assert [name for name in mnemonics if name not in moves] == expected


def maze(generator):
    """Stretches of code that run once each, in a random order, and what they leave in r0."""
    pick, count = generator.choice, 10
    order = [0, *generator.sample(range(1, count), count - 1), count]
    stretches, total = {count: ["bx lr"]}, 0
    for number, following in itertools.pairwise(order):
        lines, share = [], pick((0, 0.02, 0.5, 1))  # of loads of literals
        for _ in range(pick((1, 60, 125, 500)) + generator.randrange(5)):
            if generator.random() < share:
                value = pick((0x12345678, generator.getrandbits(32)))
                lines += [f"ldr r1, ={value:#x}", "adds r0, r0, r1"]
                total += value
            else:
                lines += ["lsls r1, r0, #1", "adds r0, r0, r1"]
                total *= 3
        never, onward = f"bne .Lat{generator.randrange(count)}", pick(("b", "beq"))
        stretches[number] = [*lines, "cmp r0, r0", never, f"{onward} .Lat{following}"]
    return [line for at in sorted(order) for line in (f".Lat{at}:", *stretches[at])], total % 2**32


def source_of(lines):
    return "\n".join([".syntax unified", ".thumb", *lines, ""])


def result_of(lines):
    platform = TARGET.platform()
    with workshop(platform, {"maze.S": source_of(lines)}) as shop:
        code = shop.compile("maze.S").sections[".text"].data
    cpu = unicorn.Uc(*platform.engine)
    cpu.mem_map(0, 2 * STOP)
    cpu.mem_write(0, code)
    cpu.reg_write(arm_const.UC_ARM_REG_LR, STOP | 1)
    cpu.emu_start(1, STOP, count=20_000)
    return cpu.reg_read(arm_const.UC_ARM_REG_R0)


@pytest.mark.parametrize(
    "seed", [*range(4), *(pytest.param(s, marks=pytest.mark.exhaustive) for s in range(4, 60))]
)
def test_far_branches_and_literals_are_reached(seed, tmp_path):
    lines, expected = maze(random.Random(seed))
    laid_out = reach.keep_in_reach(lines, ".L", traps=[TRAP] * 4 * (seed % 2))
    assert any("relay" in line for line in laid_out)
    assert result_of(laid_out) == expected
    write(tmp_path, maze_S=source_of(laid_out))
    quietly(tmp_path, *gcc(TARGET.name), "-c", "maze.S")


@pytest.mark.parametrize("name", ["_CONDITIONAL_REACH", "_BRANCH_REACH", "_LITERAL_REACH"])
def test_an_overstated_reach_is_noticed(name, monkeypatch):
    monkeypatch.setattr(reach, name, 4 * getattr(reach, name))
    with pytest.raises(Violation, match="range"):
        result_of(reach.keep_in_reach(maze(random.Random(0))[0], ".L"))


def test_near_code_gains_only_one_pool_at_its_end():
    lines = [".Ltop:", "ldr r0, =0x1234", "ldr r1, =0x1234", "bne .Ltop", "bx lr"]
    assert reach.keep_in_reach(lines, ".L") == [
        *(".Ltop:", "ldr r0, .Lliteral1", "ldr r1, .Lliteral1", "bne .Ltop", "bx lr"),
        *(".p2align 2", ".Lliteral1:", ".word 0x1234"),
    ]


def test_small_code_moves_a_long_run_in_loops_at_any_alignment():
    body, small = Body(TARGET), Options(prefer="size")
    words = [body.load(U64, 8 * at) for at in range(3)]
    for at, word in enumerate(words):
        body.store(body.make(Op.ADD, word, words[at - 1]), 8 * at, pointer=1)
    mnemonics = [line.split()[0] for line in body.instructions(small)]
    assert (mnemonics.count("ldrb"), mnemonics.count("strb")) == (2, 2)
    assert list(miscompiled([body], range(8), small)) == []

"""The prover's meanings of ARMv7's NEON, against Unicorn."""

import random

import pytest
from unicorn import arm_const as arm

from roundsmith.gen.symbolic.stops import Unmodelled
from roundsmith.gen.symbolic.terms import field
from roundsmith.isa.armv7.platform import Armv7Platform
from roundsmith.isa.armv7.symbolic.operands import vector
from roundsmith.isa.neon.symbolic import arithmetic
from support.semantics import Bench, assembled, register, thumb_mirrors

PLATFORM = Armv7Platform()
OPENING = ".syntax unified\n.arch armv7-a\n.fpu neon\n.thumb"


def forms(names, *operands):
    return [f"v{name} {each}" for name in names.split() for each in operands]


COMPUTING = [
    *forms("and orr eor bic orn bsl bit bif", "q0, q1, q2", "d1, d2, d5"),
    *forms("add.i8 sub.i64 mul.i16 mul.p8 mla.i32 mls.i8 shl.u16 shl.s32", "q0, q1, q9"),
    *forms("ceq.i8 tst.16 cgt.u32 cge.u8 cgt.s16 cge.s32 min.u8 max.s16", "d0, d3, d17"),
    *forms("padd.i8 pmin.s16 pmax.u32", "d1, d2, d3"),
    *forms("mov mvn neg.s8 abs.s16 clz.i32 cnt.8 rev16.8 rev32.16 rev64.32", "q0, q1", "d1, d2"),
    *forms("shl.i32 shr.u8 shr.s16 sri.32 sli.16 sra.u64 sra.s8", "q0, q1, #3"),
    *forms("ceq.i16 clt.s8 cle.s32", "q0, q1, #0"),
    *forms("mull.p8 mull.u32 mlal.s16 mlsl.u8 addl.u8 subl.s32", "q0, d1, d2"),
    *forms("zip.8 uzp.16 trn.32 swp", "q0, q1", "d0, d1"),
    *forms("tbl.8 tbx.8", "d0, {d2, d3}, d0", "d1, {d3-d5}, d6"),
    *forms("mov.i32 mvn.i32 orr.i16 bic.i16", "q0, #0x1200", "d3, #0x34"),
    *forms("mov", "d1, r0, r1", "r0, r1, d3", "s3, r0", "r0, s5"),
    *forms("dup.8 dup.32", "q0, r1", "d1, d3[1]"),
    *forms("ext.8", "q0, q1, q2, #4", "d0, d1, d2, #3"),
    *forms("mov.s8 mov.u16 mov.32", "r0, d1[1]"),
    *("vmov.16 d1[2], r0", "vmov.f64 d0, d3", "vmov.i64 q0, #0xff00ff00000000ff"),
    *("vaddw.s8 q0, q1, d4", "vshll.u8 q0, d1, #3", "vmovl.s16 q0, d1", "vmul.i32 q0, q1, d2[1]"),
    *("vmovn.i32 d1, q0", "vshrn.i64 d0, q1, #26", "vmlal.u32 q0, d2, d3[1]"),
]
MEMORY = [
    *forms("ldr str", "d1, [sp, #8]", "s3, [r0, #-4]"),
    *forms("ldmia stmia ldmdb stmdb", "r0!, {d1-d3}"),
    *forms("push pop", "{d8-d11}", "{s16}"),
    *forms("ld1.8 st1.8", "{d0, d1}, [r0]", "{d1, d2}, [r0:128]!", "{d1[5]}, [r0], r1"),
    *forms("ld2.16 st2.16", "{d0, d2}, [r0]", "{d0-d3}, [r0]!", "{d0[1], d2[1]}, [r0]"),
    *forms("ld3.8 st3.8", "{d0, d2, d4}, [r0]!"),
    *forms("ld4.32 st4.32", "{d0-d3}, [r0]!"),
    *forms("ld1.16", "{d0[], d1[]}, [r0]!", "{d1[], d2[]}, [r0]!", "{d1[]}, [r0]"),
    *("vld2.8 {d0[], d1[]}, [r0]!", "vldr d0, [pc, #8]"),
]


def _double(number):
    part = vector(f"d{number}")
    return register(None, arm.UC_ARM_REG_D0 + number, 64)._replace(
        read_state=lambda state: field(state[f"q{number // 2}"], number % 2 * 64, 64),
        write_state=part.write,
    )


def new_bench():
    return Bench(PLATFORM, thumb_mirrors(PLATFORM) | {f"d{n}": _double(n) for n in range(32)})


def disagreements(texts, trials):
    bench, codes = new_bench(), assembled(PLATFORM, texts, OPENING)
    return [found for code in codes if (found := bench.disagreement(code, trials))]


@pytest.mark.parametrize("trials", [2, pytest.param(40, marks=pytest.mark.exhaustive)])
def test_meanings_agree_with_unicorn(trials):
    assert disagreements(COMPUTING, trials) == []
    assert disagreements(MEMORY, 2 * trials) == []


@pytest.mark.parametrize("count", [500, pytest.param(50_000, marks=pytest.mark.exhaustive)])
def test_any_encoding_is_refused_or_agrees(count):
    generator = random.Random(count)
    starts = generator.choices((0xEC, 0xED, 0xEE, 0xEF, 0xEF, 0xF9, 0xFF, 0xFF), k=count)
    codes = (generator.randbytes(1) + bytes([start]) + generator.randbytes(2) for start in starts)
    faults, compared = new_bench().survey(codes)
    assert faults == []
    assert len(compared) > 25


def test_a_wrong_meaning_is_noticed(monkeypatch):
    monkeypatch.setitem(arithmetic._BITWISE, "bit", arithmetic._BITWISE["bif"])
    assert disagreements(["vbit q0, q1, q2"], 8)


@pytest.mark.parametrize("text", ["vadd.f32 q0, q1, q2", "vzip.8 q0, q0", "vmsr fpscr, r0"])
def test_other_instructions_have_no_meaning(text):
    [code] = assembled(PLATFORM, [text], OPENING)
    with pytest.raises(Unmodelled, match="does not know"):
        PLATFORM.symbolic_core().decode(code, 0)


def test_the_saved_registers_are_those_of_the_emulator():
    preserved = PLATFORM.symbolic_core().preserved
    doubles = [name for name in PLATFORM.registers.preserved if name[0] == "d"]
    quads = {name: bits for name, bits in preserved.items() if name[0] == "q"}
    assert quads == {vector(name).name: 128 for name in doubles}

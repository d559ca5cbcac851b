"""The prover's meanings of AArch64, against Unicorn and against the platform's rules."""

import random
import re

import pytest
from unicorn import arm64_const as arm

from roundsmith.gen.simulation.image import Span
from roundsmith.gen.symbolic.state import MemoryLayout
from roundsmith.gen.symbolic.stops import Breach, Steered, Unmodelled
from roundsmith.isa.aarch64.platform import Arm64Platform
from roundsmith.isa.neon.symbolic import arithmetic
from support.semantics import CODE, Bench, assembled, register

PLATFORM = Arm64Platform()
CODES = ["eq", "ne", "hs", "lo", "mi", "pl", "vs", "vc", "hi", "ls", "ge", "lt", "gt", "le"]
SHAPES = ["8b", "16b", "4h", "8h", "2s", "4s"]


def forms(names, *operands):
    return [f"{name} {each}" for name in names.split() for each in operands]


def on_lanes(names, operands, shapes):
    """Each instruction in two of the shapes, which stand for T."""
    pick = random.Random(names).sample
    return [f"{n} {operands.replace('T', s)}" for n in names.split() for s in pick(shapes, 2)]


INTEGER = [
    *forms("add adds sub subs", "x0, x1, x2", "w0, w1, #7, lsl 12", "x0, x1, w2, sxth 3"),
    *forms("and ands orr eor", "w0, w1, #0xf0", "x0, x1, x2, ror 9"),
    *forms("bic bics orn eon", "w0, w1, w2, asr 3"),
    *forms("adc adcs sbc sbcs lsl lsr asr ror mul mneg udiv sdiv", "w0, w1, w2", "x0, x1, x2"),
    *forms("cmp cmn tst", "w1, #3", "x1, x2, lsr 5"),
    *forms("mov mvn neg negs ngc ngcs rev rev16 rbit clz sxtb sxth", "w0, w1"),
    *forms("rev rev16 rev32 rbit clz", "x0, x1"),
    *forms("sxtb sxtw", "x0, w1"),
    *forms("uxtb uxth", "w0, w1"),
    *forms("movz movn movk", "w0, #0xffff", "x0, #0, lsl 16", "x0, #0x8123, lsl 48"),
    *forms("lsl lsr asr ror", "w0, w1, #5", "x0, x1, #63"),
    *forms("ubfx sbfx ubfiz sbfiz bfi bfxil", "w0, w1, #3, #9", "x0, x1, #30, #20"),
    *forms("csel csinc csinv csneg", "w0, w1, w2, hi"),
    *forms("cinc cinv cneg", "x0, x1, lt"),
    *forms("cset", *(f"w0, {code}" for code in CODES)),
    *forms("ccmp ccmn", "w0, #3, #9, ne", "x0, x1, #6, hs"),
    *forms("madd msub", "w0, w1, w2, w3", "x0, x1, x2, x3"),
    *forms("umull smull umnegl smnegl", "x0, w1, w2"),
    *forms("umaddl smaddl umsubl smsubl", "x0, w1, w2, x3"),
    *forms("umulh smulh", "x0, x1, x2"),
    *forms("adr", "x0, . + 20"),
    *("csetm x0, eq", "bfc w0, #3, #4", "extr x0, x1, x2, #13", "mov x0, sp", "and sp, x0, #-16"),
]
CONTROL = [
    *forms("b bl b.eq b.gt b.al", ". + 64"),
    *forms("cbz cbnz", "w0, . - 8"),
    *forms("tbz tbnz", "x0, #40, . + 8"),
    *forms("br blr ret", "x30"),
    *("nop", "hint #34"),
]
MEMORY = [
    *forms("ldr str", "w0, [x1, #8]", "x0, [x1], #-8", "q0, [sp, #-16]!", "d0, [x1, x2, lsl 3]"),
    *forms("ldrb ldrh ldrsb ldrsh strb strh", "w0, [x1, w2, uxtw]", "w0, [x1, #-3]"),
    *forms("ldp stp", "w0, w2, [x1, #8]", "x0, x2, [sp], #32", "d0, d1, [sp, #-16]!"),
    *forms("ld1 st1", "{v0.16b}, [x0]", "{v0.4h-v2.4h}, [x0], #24", "{v0.s}[2], [x0], x1"),
    *forms("ld2 st2", "{v31.8h, v0.8h}, [x0]", "{v0.d, v1.d}[1], [x0]"),
    *forms("ld3 st3", "{v0.8b-v2.8b}, [x0]"),
    *forms("ld4 st4", "{v0.4s-v3.4s}, [x0], #64"),
    *("ld1r {v0.2d}, [x0]", "ld3r {v0.4h-v2.4h}, [x0]", "ld4r {v0.16b-v3.16b}, [x0], #4"),
    *("ldrsw x0, [x1]", "ldpsw x0, x1, [x1]", "ldr x0, . + 16", "stp xzr, xzr, [x0]"),
]
VECTOR = [
    *on_lanes("and orr eor bic orn bsl bit bif pmul", "v0.T, v1.T, v2.T", SHAPES[:2]),
    *on_lanes("mov mvn cnt rbit rev16", "v0.T, v1.T", SHAPES[:2]),
    *on_lanes("add sub ushl sshl cmeq cmtst cmhi cmhs", "v0.T, v1.T, v2.T", [*SHAPES, "2d"]),
    *on_lanes("mul mla mls cmgt cmge umin umax smin smax addp umaxp", "v0.T, v1.T, v2.T", SHAPES),
    *on_lanes("zip1 zip2 uzp1 uzp2 trn1 trn2", "v0.T, v1.T, v2.T", [*SHAPES, "2d"]),
    *on_lanes("neg abs clz rev64", "v0.T, v1.T", SHAPES),
    *on_lanes("shl ushr sshr sri sli usra ssra", "v0.T, v1.T, #3", [*SHAPES, "2d"]),
    *on_lanes("cmeq cmlt cmle", "v0.T, v1.T, #0", SHAPES),
    *forms("ushr sshr sri", "v0.4s, v1.4s, #32", "d0, d1, #64"),
    *forms("umull smlal umlsl uaddl ssubl pmull", "v0.8h, v1.8b, v2.8b"),
    *forms("smull2 pmull2", "v0.8h, v1.16b, v2.16b"),
    *forms("movi mvni", "v0.4s, #3, msl 8", "v0.4h, #0x81, lsl 8"),
    *forms("orr bic", "v0.2s, #0x7f, lsl 16"),
    *forms("movi", "v0.2d, #0", "d0, #0xff00ff", "v0.16b, #15"),
    *forms("dup", "v0.8h, w1", "v0.2d, x1", "v0.16b, v1.b[11]", "s0, v1.s[3]"),
    *forms("mov", "v0.b[13], w1", "v0.d[1], v1.d[0]", "x0, v1.d[1]"),
    *forms("umov smov", "w0, v1.h[5]"),
    *forms("fmov", "d0, x1", "w0, s1", "v0.d[1], x1", "s0, s1"),
    *forms("tbl tbx", "v0.16b, {v1.16b}, v2.16b", "v0.8b, {v1.16b-v3.16b}, v4.8b"),
    *forms("ext", "v0.16b, v1.16b, v2.16b, #11", "v0.8b, v1.8b, v1.8b, #3"),
    *forms("addv uminv", "b0, v1.16b"),
    *("rev32 v0.8h, v1.8h", "uaddw2 v0.4s, v1.4s, v2.8h", "sshll v0.2d, v1.2s, #3"),
    *("xtn v0.8b, v1.8h", "shrn2 v0.4s, v1.2d, #20", "umlal2 v0.2d, v1.4s, v2.s[3]"),
]
FAMILIES = {"integer": INTEGER, "control": CONTROL, "memory": MEMORY, "vector": VECTOR}


class Arm64Bench(Bench):
    def __init__(self):
        names = [*(f"x{number}" for number in range(31)), "sp"]
        mirrors = {n: register(n, getattr(arm, f"UC_ARM64_REG_{n.upper()}"), 64) for n in names}
        mirrors |= {f"v{n}": register(f"v{n}", arm.UC_ARM64_REG_Q0 + n, 128) for n in range(32)}
        mirrors |= {name: _flag(name, 31 - at) for at, name in enumerate("nzcv")}
        super().__init__(PLATFORM, mirrors)

    def _random_state(self, text):
        values = super()._random_state(re.sub(r"\bw(\d+)", r"x\1", text))
        return values | {"x30": CODE.start + 64} if re.match("bl?r |ret", text) else values


def _flag(name, at):
    def status(cpu):
        return cpu.reg_read(arm.UC_ARM64_REG_NZCV)

    def write(cpu, value):
        cpu.reg_write(arm.UC_ARM64_REG_NZCV, status(cpu) & ~(1 << at) | value << at)

    mirror = register(name, None, 1)
    return mirror._replace(read_cpu=lambda cpu: status(cpu) >> at & 1, write_cpu=write)


def disagreements(texts, trials):
    bench, codes = Arm64Bench(), assembled(PLATFORM, texts, ".arch armv8.2-a")
    return [found for code in codes if (found := bench.disagreement(code, trials))]


@pytest.mark.parametrize("trials", [3, pytest.param(40, marks=pytest.mark.exhaustive)])
@pytest.mark.parametrize("family", FAMILIES)
def test_meanings_agree_with_unicorn(family, trials):
    assert disagreements(FAMILIES[family], trials) == []


@pytest.mark.parametrize("count", [1000, pytest.param(100_000, marks=pytest.mark.exhaustive)])
def test_any_encoding_is_refused_or_agrees(count):
    generator = random.Random(count)
    faults, compared = Arm64Bench().survey(generator.randbytes(4) for _ in range(count))
    assert faults == []
    assert len(compared) > 25


def test_a_wrong_meaning_is_noticed(monkeypatch):
    monkeypatch.setitem(arithmetic._ARITHMETIC, "umin", arithmetic._ARITHMETIC["smin"])
    assert disagreements(["umin v0.16b, v1.16b, v2.16b"], 3)


def run(*texts, traps_misaligned=False):
    """Runs instructions on unknown registers, with a stack and a return address."""
    core = PLATFORM.symbolic_core()
    layout = MemoryLayout(
        constants=None,
        stack=Span(0x1000, 0x1000),
        readable=frozenset(),
        writable=frozenset(),
        traps_misaligned=traps_misaligned,
        decide=lambda term: None,
        noise_name="noise",
    )
    state = core.new_state(layout)
    core.enter(state, [], 0x54)
    for code in assembled(PLATFORM, texts, ".arch armv8.3-a+crypto+sve"):
        core.decode(code, 0).effect(state)
    return state


@pytest.mark.parametrize("text", forms("udiv sdiv mul umulh smulh", "x0, x1, x2"))
def test_variable_time_needs_known_operands(text):
    for known in ("x1", "x2"):
        with pytest.raises(Steered, match="can take a time"):
            run(f"mov {known}, #3", text)


@pytest.mark.parametrize(
    ("texts", "reason"),
    [
        (["mov w18, w0"], "x18 belongs to the platform"),
        (["sub sp, sp, #8", "str x0, [sp]"], "misaligned stack pointer"),
        (["str x0, [sp, #-8]"], "below the stack pointer"),
        (["autiasp"], "no signature"),
        (["paciasp", "autibsp"], "no signature"),
        (["paciasp", "sub sp, sp, #16", "autiasp"], "no signature"),
        (["paciasp", "paciasp"], "no plain address"),
    ],
)
def test_a_breach_of_the_abi_stops_the_run(texts, reason):
    with pytest.raises(Breach, match=reason):
        run(*texts)


def test_a_signed_return_address_survives_the_stack():
    state = run("pacibsp", "str x30, [sp, #-16]!", "ldr x30, [sp], #16", "autibsp")
    assert state["x30"] == 0x54


def test_strict_alignment_is_that_of_elements():
    opening = "sub sp, sp, #64", "add x0, sp, #4"
    assert run(*opening, "ld1 {v0.4s}, [x0]", "ldp w1, w2, [x0]", traps_misaligned=True)["v0"]
    for text in ("ldr q0, [x0]", "st1 {v0.2d}, [x0]", "ldp x1, x2, [x0]"):
        with pytest.raises(Breach, match="is misaligned"):
            run(*opening, text, traps_misaligned=True)


@pytest.mark.parametrize(
    "text",
    ["aese v0.16b, v1.16b", "pmull v0.1q, v1.1d, v2.1d", "add z0.s, z1.s, z2.s", "fmov d0, #1.0"],
)
def test_other_extensions_have_no_meaning(text):
    with pytest.raises(Unmodelled, match="does not know"):
        run(text)

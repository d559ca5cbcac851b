"""The prover's meanings of Thumb's instructions, against Unicorn and the architecture's rules."""

import random

import pytest

from roundsmith.gen.simulation.emulator import Instruction
from roundsmith.gen.simulation.image import Span
from roundsmith.gen.symbolic import terms
from roundsmith.gen.symbolic.state import MemoryLayout
from roundsmith.gen.symbolic.stops import Breach, Steered, Unmodelled
from roundsmith.isa.thumb.symbolic import arithmetic, flags, lanes, shifter
from roundsmith.isa.thumb.symbolic.core import ThumbCore
from roundsmith.isa.thumb.symbolic.profiles import PROFILES
from support.building import module
from support.platforms import PLATFORMS
from support.semantics import CODE, DATA, Bench, assembled, generated, thumb_mirrors

M0, M3, M4 = TARGETS = "cortex-m0plus", "cortex-m3", "cortex-m4"
SHIFTS = ("lsl", "lsr", "asr", "ror")
SHIFTED = ("r2", "r2, lsl #31", "r2, lsr #32", "r2, asr #32", "r2, asr #5", "r2, ror #8", "r2, rrx")
OPERANDS = (*SHIFTED, "#0", "#255", "#256", "#0x80000000", "#0xab00ab00", "#0x81818181")
BINARY = ("and", "orr", "eor", "bic", "orn", "add", "adc", "sub", "sbc", "rsb")
SINGLES = ("ldr", "ldrb", "ldrh", "ldrsb", "ldrsh", "str", "strb", "strh")
PLACES = ("[r1, #4095]", "[r1, #-255]", "[r1, #-4]!", "[r1], #-3", "[r1, r2, lsl #3]", "[sp, #4]!")
LONG = ("umull", "umlal", "umaal", "smull", "smlal")
NARROW = [
    *(f"{name}s r0, r1" for name in (*SHIFTS, "and", "orr", "eor", "bic", "adc", "sbc", "mvn")),
    *(f"{name} r0, r1" for name in ("tst", "cmp", "cmn", "movs", "muls", "negs", "rev", "rev16")),
    *(f"{name} r0, r1" for name in ("revsh", "uxtb", "uxth", "sxtb", "sxth")),
    *(f"{name}s r0, r1, #{by}" for name in SHIFTS[:3] for by in (1, 31)),
    *(f"{name}s r0, {rest}" for name in ("add", "sub") for rest in ("r1, r2", "r1, #7", "#255")),
    *(f"{name} r0, [r1, r2]" for name in SINGLES),
    *(f"b{condition} #-64" for condition in ("", *flags.CONDITIONS)),
    *("lsrs r0, r1, #32", "asrs r0, r1, #32", "movs r0, #0", "cmp r0, #255", "cmp r8, r1"),
    *("mov r8, r1", "add r8, r1", "add r0, sp", "add r0, sp, #1020", "sub sp, #508", "mov r0, sp"),
    *("mov r0, pc", "add r0, pc", "mov pc, r0", "add pc, r0", "adr r0, #8", "ldr r0, [pc, #8]"),
    *("ldr r0, [sp, #8]", "strh r0, [r1, #62]", "ldm r0!, {r1, r7}", "ldm r1, {r0-r2}"),
    *("stm r0!, {r0, r1}", "push {r0, r7, lr}", "pop {r0, r7}", "bx lr", "blx lr", "bl #64"),
]
WIDE = [
    *(f"{n}{s} r0, r1, {each}" for n in BINARY for s in ("", "s") for each in OPERANDS),
    *(f"{n} r8, {each}" for n in ("tst", "teq", "cmp", "cmn", "mvn", "mvns") for each in OPERANDS),
    *(f"{n}{s} r8, r1, {by}" for n in SHIFTS for s in ("", "s") for by in ("r2", "#1", "#31")),
    *(f"{name} r8, {place}" for name in SINGLES for place in PLACES),
    *(f"{n} r0, r8, {at}" for n in ("ldrd", "strd") for at in ("[r1, #-8]!", "[r1], #8", "[sp]")),
    *(f"{n} r1{w}, {{r0, r8}}" for n in ("ldm", "stm", "ldmdb", "stmdb") for w in ("", "!")),
    *(f"{n} r0, r1, {at}" for n in ("ubfx", "sbfx", "bfi") for at in ("#0, #32", "#31, #1")),
    *(f"{name} r0, r1, r2, r3" for name in ("mla", "mls", *LONG)),
    *(f"{name} r0, r1, r2" for name in ("mul", "udiv", "sdiv", *lanes.BUILDERS)),
    *(f"{s}xt{shape} r8, r1, ror #24" for s in "us" for shape in ("b", "h", "b16")),
    *(f"{s}xta{shape} r8, r1, r2, ror #8" for s in "us" for shape in ("b", "h", "b16")),
    *("pkhbt r0, r1, r2", "pkhbt r0, r1, r2, lsl #16", "pkhtb r0, r1, r2, asr #32"),
    *("bfc r0, #4, #9", "bfi r0, r1, #5, #7", "clz r0, r1", "rbit r0, r1", "rrxs r0, r1"),
    *("movs r8, #0x80000000", "movs r8, r1", "movw r0, #65535", "movt r0, #0x8001"),
    *("addw r0, r1, #4095", "subw sp, sp, #1028", "addw r0, pc, #9", "subw r0, pc, #9"),
    *("ldr r8, [pc, #-8]", "ldrsh r0, [pc, #-7]", "ldrd r0, r1, [pc, #8]", "ldrd r0, r1, [r0]"),
    *("push {r0, r8, lr}", "pop {r0, r8}", "push {r8}", "pop {r8}"),
    *("cbz r0, #64", "cbnz r0, #64", "tbb [pc, r0]", "tbh [r1, r0, lsl #1]"),
]
BLOCKS = [
    *(f"it {name}; add{name} r0, r1, r2" for name in flags.CONDITIONS),
    "itete hi; movhi r0, #1; lslls r1, r2; mulhi r3, r4; addsls r5, r6, r7",
    "itte eq; cmpeq r0, r1; moveq r2, #1; adcne r2, r3",
    "ittt hs; lslshs r0, r1, #3; uadd8hs r2, r3, r4; selhs r5, r6, r7",
    "itee lt; ldrlt r0, [r1], #4; strge r0, [r1]; blge #64",
    "itt mi; movmi r0, #1; bxmi lr",
]


def encoded(*texts, target=M4):
    return assembled(PLATFORMS[target], texts, ".syntax unified\n.thumb")


def bench(target):
    return Bench(PLATFORMS[target], thumb_mirrors(PLATFORMS[target]))


def run(target, code, **registers):
    """Runs the code with secrets in all but the `registers`."""
    buffer = frozenset(range(DATA.start, DATA.start + 64))
    layout = MemoryLayout(
        constants=None,
        stack=Span(DATA.end, 64),
        readable=buffer,
        writable=buffer,
        traps_misaligned=False,
        decide=lambda term: None,
        noise_name="secret",
    )
    core = ThumbCore(PROFILES[target])
    state = core.new_state(layout)
    state.update(registers, sp=layout.stack.end)
    return core.decode(code, CODE.start).effect(state), state


def random_encoding(generator):
    if generator.random() < 0.3:
        return generator.randrange(0xE800).to_bytes(2, "little")
    first = generator.choice((0xE800, 0xF000, 0xF400, 0xF800)) + generator.randrange(0x400)
    second = generator.getrandbits(16) & generator.choice((0xFFFF, 0xFFFF, 0xFF0F))
    second |= generator.choice((0, 0, 0xF000))
    return first.to_bytes(2, "little") + second.to_bytes(2, "little")


def random_code(generator):
    if generator.random() < 0.85:
        return random_encoding(generator)
    block = (random_encoding(generator) for _ in range(4))
    return bytes([generator.getrandbits(8), 0xBF]) + b"".join(block)


@pytest.mark.parametrize(
    ("target", "texts", "trials"),
    [(M0, NARROW, 24), (M4, WIDE, 10), (M4, BLOCKS, 32)],
    ids=["narrow", "wide", "blocks"],
)
def test_listed_instructions_agree_with_unicorn(target, texts, trials):
    assert not bench(target).disagreements(encoded(*texts, target=target), trials)


@pytest.mark.parametrize("target", TARGETS)
def test_generated_instructions_agree_with_unicorn(target):
    encodings = generated(PLATFORMS[target], module("hight", target))
    assert not bench(target).disagreements(encodings, 16)


@pytest.mark.parametrize("count", [600, pytest.param(20_000, marks=pytest.mark.exhaustive)])
@pytest.mark.parametrize("target", TARGETS)
def test_random_encodings_agree_with_unicorn(target, count):
    generator = random.Random(target)
    faults, compared = bench(target).survey(random_code(generator) for _ in range(count))
    assert not faults
    assert len(compared) > 20


@pytest.mark.parametrize(
    ("table", "key", "wrong", "text"),
    [
        (shifter.SHIFTS, "asr", shifter.SHIFTS["lsr"], "asr r0, r1, #3"),
        (shifter._LAST_BIT_OUT, "lsl", lambda by: 31 - by, "lsls r0, r1, #3"),
        (flags.CONDITIONS, "ge", flags.CONDITIONS["pl"], "bge #64"),
        (arithmetic.BUILDERS, "adcs", arithmetic.BUILDERS["adds"], "adcs r0, r1"),
        (lanes.BUILDERS, "uadd8", lanes.BUILDERS["sadd8"], "uadd8 r0, r1, r2"),
    ],
)
def test_a_wrong_meaning_is_caught(monkeypatch, table, key, wrong, text):
    monkeypatch.setitem(table, key, wrong)
    assert "on known values" in bench(M4).disagreement(*encoded(text), 32)


def test_a_meaning_that_is_wrong_only_on_unknowns_is_caught(monkeypatch):
    monkeypatch.setattr(shifter, "subtract", terms.add)
    assert "on unknown values" in bench(M4).disagreement(*encoded("rors r0, r1"), 32)


@pytest.mark.parametrize(
    ("target", "texts"),
    [
        (M0, ["cbz r0, #8", "it eq; moveq r0, r1", "eor r0, r1, r2", "movw r0, #1"]),
        (M3, ["uadd8 r0, r1, r2", "sel r0, r1, r2", "pkhbt r0, r1, r2", "umaal r0, r1, r2, r3"]),
        (M3, ["uxtb16 r0, r1", "uxtab r0, r1, r2", "uqsub16 r0, r1, r2"]),
        ("cortex-a9", ["udiv r0, r1, r2"]),
    ],
)
def test_an_instruction_that_the_core_lacks_is_refused(target, texts):
    for code in encoded(*texts):
        with pytest.raises(Unmodelled, match="lacks"):
            run(target, code)


@pytest.mark.parametrize(
    "halfwords",
    [
        "4771",  # bx lr, with a low bit set
        "eb01 8002",  # add r0, r1, r2, with the top bit set
        "fa91 f082",  # rev, with two different sources
        "f361 1000",  # bfi, with its last bit below its first
        "f851 1b04",  # ldr r1, [r1], #4
        "e9d1 0000",  # ldrd r0, r0, [r1]
        "e8b0 0003",  # ldm r0!, {r0, r1}
        "e890 c002",  # ldm r0, {r1, lr, pc}
        "fba1 0002",  # umull r0, r0, r1, r2
        "ea81 000d",  # eor r0, r1, sp
        "ea81 000f",  # eor r0, r1, pc
        "bf04 4770 4608",  # a return that does not end its IT block
        "bf08 d000",  # a conditional branch in an IT block
        "bf08 bf08 4608",  # an IT in an IT block
        "bf08",  # an IT at the end of the code
    ],
)
def test_an_unpredictable_encoding_is_refused(halfwords):
    code = b"".join(bytes.fromhex(each)[::-1] for each in halfwords.split())
    with pytest.raises(Unmodelled):
        ThumbCore(PROFILES[M4]).decode(code, CODE.start)


@pytest.mark.parametrize("target", [M3, M4])
def test_secrets_are_refused_just_where_the_platform_doubts_the_time(target):
    texts = [*(f"{name} r0, r1, r2, r3" for name in (*LONG, "mla")), "udiv r0, r2, r3"]
    for text, code in zip(texts, encoded(*texts), strict=True):
        if target == M3 and text.startswith("umaal"):
            continue
        if PLATFORMS[target].objection(Instruction(0, 4, *text.split(" ", 1))):
            with pytest.raises(Unmodelled, match="time that depends on its operands"):
                run(target, code, r0=0, r1=0, r2=7)
        else:
            run(target, code)
        assert isinstance(run(target, code, r0=0, r1=0, r2=7, r3=2)[1]["r0"], int)


def test_a_secret_condition_selects_data_and_steers_all_else():
    texts = ["moveq r0, r1", "ldreq r0, [r1]", "streq r0, [r1]", "bxeq r1", "mlaeq r0, r1, r1, r1"]
    move, *others = encoded(*(f"it eq; {text}" for text in texts))
    _, state = run(M4, move, r0=1, r1=2)
    assert state["r0"] is terms.select(flags.zero(state), 2, 1)
    for code in others:
        with pytest.raises(Steered, match="is run or skipped"):
            run(M4, code, r1=DATA.start)


def test_alignment_is_the_cores():
    *singles, pair, several = encoded(
        "ldr r0, [r1]", "strh r0, [r1]", "ldrd r2, r3, [r1]", "stm r1!, {r2, r3}"
    )
    for code in singles:
        run(M3, code, r1=DATA.start + 1)
    for target, code in [*((M0, code) for code in singles), (M3, pair), (M3, several)]:
        with pytest.raises(Breach, match="misaligned"):
            run(target, code, r1=DATA.start + 1)


def test_the_stack_pointer_stays_on_a_word():
    with pytest.raises(Breach, match="misaligns"):
        run(M3, *encoded("sub sp, sp, #2"))


def test_a_jump_must_stay_in_thumb_code():
    [code] = encoded("bx r0")
    assert run(M3, code, r0=0x101)[0].target == 0x100
    with pytest.raises(Unmodelled, match="Thumb state"):
        run(M3, code, r0=0x100)

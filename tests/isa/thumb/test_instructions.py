"""Each instruction form: its text against other assemblers, its meaning against Unicorn."""

import itertools
import random
import re
import subprocess
from functools import cache

import pytest
import unicorn
from unicorn import arm_const as arm

from roundsmith.gen.check.toolchain import workshop
from roundsmith.gen.simulation.elf import read_image
from roundsmith.gen.simulation.machine import Violation
from roundsmith.isa.thumb import instructions as t
from roundsmith.isa.thumb.writer import spell
from support.platforms import PLATFORMS
from support.tools import require

MASK = 0xFFFFFFFF
REGISTERS = {**{n: arm.UC_ARM_REG_R0 + n for n in range(13)}, t.LR: arm.UC_ARM_REG_LR}
NUMBERS = (
    *(-256, -255, -1, 0, 1, 2, 3, 4, 7, 8, 15, 16, 17, 24, 31, 32, 255, 256, 257, 1020, 4095, 4096),
    *(0xFFFF, 0x10000, 0xAB00AB, 0xAB00AB00, 0xABABABAB, 0xFF000000, 0xF000000F, 0x12345678),
)
# These name a symbol or a place in the frame; whole files test them.
LINKED = (
    t.CALL,
    t.TABLE_ADDRESS,
    t.BUFFER_ADDRESS,
    *t.LOAD_LOCAL.values(),
    *t.STORE_LOCAL.values(),
)


def forms_in(value):
    if isinstance(value, t.ThumbForm):
        yield value
    elif isinstance(value, t.Family | dict):
        for inner in (value if isinstance(value, dict) else vars(value)).values():
            yield from forms_in(inner)


_DECLARED = {name: value for name, value in vars(t).items() if name.isupper()}
FORMS = [form for form in dict.fromkeys(forms_in(_DECLARED)) if form not in LINKED]
UNKNOWN_TO_KEYSTONE = (t.UXTB16, t.PKHBT, t.PKHTB)  # it has these only in ARM state
COMPUTING = [form for form in FORMS if form.meaning]


def name(form):
    return re.sub(r"[{}\[\]]|:#x", "", form.syntax.replace("\n", "; "))[:40]


def arity(form, letter):
    return 1 + max(map(int, re.findall(rf"{{{letter}\[(\d+)\]", form.syntax)), default=-1)


def immediates_of(form):
    """All the candidates that the form accepts, so that both ends of each range are tried."""
    numbers = [n for n in NUMBERS if n >= 0 or "[{" in form.syntax]  # only offsets have a sign
    places = range(arity(form, "i"))
    kinds = [t.SHIFTS if f"{{i[{at}]}} #" in form.syntax else numbers for at in places]
    if form is t.COMPARE_IMMEDIATE:
        kinds[0] = ["ne"]  # for the branch that follows
    return [each for each in itertools.product(*kinds) if form.accepts(*each)]


@cache
def instances(form):
    """Results, operands, immediates and text: with low, high and repeated registers."""
    generator, made = random.Random(0), []
    accepted, results, operands = immediates_of(form), arity(form, "d"), arity(form, "s")
    for immediates in accepted * -(-16 // len(accepted)):
        for pool in ((1, 2), range(8), REGISTERS):
            uses = generator.choices(list(pool), k=operands)
            defs = generator.choices(list(pool), k=results)
            if form is t.UMULL:  # the two halves of a product need two registers
                defs = generator.sample(list(pool), 2)
            if form.tied == 2:
                defs = uses[:2] = generator.sample(list(pool), 2)
            elif form.tied:
                others = [number for number in REGISTERS if number != uses[0]]
                defs = [uses[0], *sorted(generator.sample(others, results - 1))]
            lines = spell(form, defs, uses, immediates, may_set_flags=bool(len(made) % 4))
            made.append((defs, uses, immediates, "\n".join(lines)))
    return made


def assembled(texts, platform=PLATFORMS["cortex-m4"], *, by_gnu=False):
    labelled = (f"a{at}:\n{text}\n.size a{at}, . - a{at}\n" for at, text in enumerate(texts))
    with workshop(platform, {"forms.S": ".syntax unified\n.thumb\n" + "".join(labelled)}) as shop:
        if by_gnu:
            command = ["arm-none-eabi-as", f"-mcpu={platform.name}", "forms.S", "-o", "gnu.o"]
            subprocess.run(command, cwd=shop.folder, check=True)
        image = read_image(shop.folder / "gnu.o") if by_gnu else shop.compile("forms.S")
    symbols = (image.symbols[f"a{at}"] for at in range(len(texts)))
    return [image.sections[".text"].data[s.value : s.value + s.size] for s in symbols]


@pytest.fixture(scope="module")
def code():
    texts = list({text: None for form in FORMS for *_, text in instances(form)})
    return dict(zip(texts, assembled(texts), strict=True))


def test_gnu_as_makes_the_same_bytes(code):
    require("arm-none-eabi-as")
    assert dict(zip(code, assembled(list(code), by_gnu=True), strict=True)) == code


@pytest.mark.parametrize("form", [f for f in FORMS if f not in UNKNOWN_TO_KEYSTONE], ids=name)
def test_keystone_makes_the_same_instruction(form, code):
    keystone = pytest.importorskip("keystone", reason="it has no wheel for this machine")
    assembler = keystone.Ks(keystone.KS_ARCH_ARM, keystone.KS_MODE_THUMB)
    for *_, text in instances(form):
        theirs = b"".join(assembler.asm(line, as_bytes=True)[0] for line in text.splitlines())
        assert code[text] == theirs, text


def disagreements(form, meaning, code):
    generator, cpu = random.Random(0), unicorn.Uc(*PLATFORMS["cortex-m4"].engine)
    cpu.ctl_set_cpu_model(PLATFORMS["cortex-m4"].model)
    cpu.mem_map(0, 1 << 16)
    for at, (defs, uses, immediates, text) in enumerate(instances(form)):
        cpu.mem_write(16 * at, code[text])
        edges = (0, MASK, 0x80808080, 0x7FFF7FFF)
        before = {
            n: generator.choice([*edges, *[generator.getrandbits(32)] * 8]) for n in REGISTERS
        }
        for number, value in before.items():
            cpu.reg_write(REGISTERS[number], value)
        cpu.emu_start(16 * at | 1, 16 * at + len(code[text]))
        expected = before | {defs[0]: meaning(*(before[n] for n in uses), *immediates) & MASK}
        if {number: cpu.reg_read(each) for number, each in REGISTERS.items()} != expected:
            yield text


@pytest.mark.parametrize("form", COMPUTING, ids=name)
def test_unicorn_computes_its_meaning_and_nothing_else(form, code):
    assert list(disagreements(form, form.meaning, code)) == []


def test_a_wrong_meaning_is_noticed(code):
    assert list(disagreements(t.SUB.register, t.RSB.register.meaning, code))


def test_only_forms_marked_dsp_are_missing_from_the_cortex_m3(code):
    plain = [instances(form)[0][-1] for form in FORMS if not form.needs_dsp]
    assert assembled(plain, PLATFORMS["cortex-m3"]) == [code[text] for text in plain]
    for form in (form for form in FORMS if form.needs_dsp):
        with pytest.raises(Violation, match=r"requires|invalid instruction"):
            assembled([instances(form)[0][-1]], PLATFORMS["cortex-m3"])


def test_a_constant_is_encodable_exactly_when_the_manual_lists_it():
    """ThumbExpandImm, in the ARMv7-M Architecture Reference Manual."""
    listed = {byte * spread for byte in range(256) for spread in (1, 0x10001, 0x1000100, 0x1010101)}
    listed |= {byte << shift for byte in range(128, 256) for shift in range(1, 25)}
    near = {value ^ 1 << bit for value in listed for bit in range(0, 32, 3)}
    assert set(filter(t.is_encodable.__wrapped__, listed | near)) == listed

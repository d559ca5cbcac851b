"""`small` prefers what compresses. GNU as decides what does."""

import itertools

import pytest

from roundsmith import Options
from roundsmith.gen.backend.machine import Instr, Placed
from roundsmith.gen.driver.jobs import plan
from roundsmith.gen.ir.nodes import Op
from roundsmith.isa.riscv import instructions as r
from roundsmith.isa.riscv.compressed import compressed_encoding
from roundsmith.isa.riscv.processor import Riscv
from support.building import elf, gcc, module, quietly, symbols, write

COMPRESSING = {"rv32i": "-march=rv32imc -mabi=ilp32", "rv32e": "-march=rv32ec -mabi=ilp32e"}
SAMPLES = [
    *((form, 1, 2, ()) for form in (*r.REGISTER.values(), r.BELOW, r.SHIFT_BY)),
    *((form, 1, 1, (7,)) for form in r.SHIFT.values()),
    *((form, 1, 1, (n,)) for form in r.IMMEDIATE.values() for n in (-33, -32, 31, 32)),
    *((form, 1, 1, (n,)) for form in r.LOAD.values() for n in (-4, 124, 128)),
    *((form, 0, 2, (n,)) for form in r.STORE.values() for n in (0, 128)),
    *((r.BRANCH_ON_ZERO, 0, 1, (name,)) for name in r.BRANCHES),
]


def is_met(encoding, defs, uses):
    if not encoding:
        return False
    are_among = not encoding.among or all(register in encoding.among for register in defs + uses)
    return are_among and (not encoding.overwrites or defs[0] in uses[: encoding.overwrites])


def disagreements(folder, encoding_of):
    lines, expected = [], []
    for form, results, operands, immediates in SAMPLES:
        for registers in itertools.product((7, 8, 15, 16), repeat=results + operands):
            defs, uses = registers[:results], registers[results:]
            d, s = ([r.REGISTER_NAMES[n] for n in group] for group in (defs, uses))
            target = "." if form is r.BRANCH_ON_ZERO else ""
            lines.append(form.syntax.format(d=d, s=s, i=immediates) + target)
            encoding = encoding_of(Placed(Instr(form, [], [], immediates), defs, uses))
            expected.append(2 if is_met(encoding, defs, uses) else 4)
    write(folder, p_S="".join(f"a{at}: {line}\n" for at, line in enumerate([*lines, ""])))
    quietly(folder, *gcc("rv32i", COMPRESSING["rv32i"]), "-c", "p.S")
    found = symbols(folder / "p.o")
    starts = [found[f"a{at}"]["st_value"] for at in range(len(lines) + 1)]
    sizes = (end - start for start, end in itertools.pairwise(starts))
    return [line for line, ours, size in zip(lines, expected, sizes, strict=True) if ours != size]


def test_the_assembler_compresses_exactly_what_we_expect(tmp_path):
    assert disagreements(tmp_path, compressed_encoding) == []


def test_a_wrong_expectation_is_noticed(tmp_path):
    def as_if_commutative(placed):
        is_difference = placed.instr.form is r.REGISTER[Op.SUB]
        encoding = compressed_encoding(placed)
        return encoding._replace(overwrites=2) if is_difference else encoding

    assert "sub s0, a5, s0" in disagreements(tmp_path, as_if_commutative)


def compressed_bytes(folder, target, made, section):
    """Of the sections whose names start so."""
    write(folder, made)
    quietly(folder, *gcc(target, COMPRESSING[target]), "-c", "p.S")
    sections = elf(folder / "p.o").iter_sections()
    return sum(each["sh_size"] for each in sections if each.name.startswith(section))


@pytest.mark.parametrize(
    ("cipher", "target", "function", "most"),
    [
        ("lea-128", "rv32i", "encrypt", 170),
        ("hight", "rv32i", "encrypt", 265),
        ("ascon-p12", "rv32e", "permute", 550),
    ],
)
def test_the_choice_of_registers_gains(cipher, target, function, most, tmp_path, monkeypatch):
    def size():
        made = plan(cipher, target, "small", Options(only=(function,)))[0].compile("p")
        return compressed_bytes(tmp_path, target, made, f".text.p_{function}")

    preferring = size()
    monkeypatch.setattr(Riscv, "short_encoding", lambda self, placed: None)
    monkeypatch.setattr(r, "POPULAR", range(32))
    assert preferring <= min(most, 0.95 * size())


def test_aes_decryption_fits_a_tenth_of_a_small_chip(tmp_path):
    made = module("aes-128", "rv32e", options=Options(only=("decrypt",)))
    assert compressed_bytes(tmp_path, "rv32e", made, (".text", ".rodata")) <= 1500

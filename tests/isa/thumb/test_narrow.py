"""`small` prefers registers that give 16-bit encodings. GNU as decides which do."""

import itertools

from roundsmith import Options
from roundsmith.gen.backend.machine import Instr, Placed
from roundsmith.gen.check.measure import measure_module
from roundsmith.gen.driver.jobs import plan
from roundsmith.isa.thumb import instructions as t
from roundsmith.isa.thumb.narrow import narrow_encoding
from roundsmith.isa.thumb.processor import Thumb
from roundsmith.isa.thumb.writer import spell
from support.building import gcc, quietly, symbols, write

SAMPLES = [
    *((family.register, 1, 2, ()) for family in (t.AND, t.BIC, t.ORR, t.ORN, t.EOR, t.SUB)),
    *((form, 1, 2, ()) for form in (t.ROTATE_BY, *t.LOAD_INDEXED.values())),
    *((form, 1, 1, ()) for form in (t.MVN, t.REV, *t.EXTEND.values())),
    *((form, 1, 1, (7,)) for form in t.SHIFT.values()),
    *((f.immediate, 1, 1, (n,)) for f in (t.ADD, t.SUB, t.AND) for n in (7, 8, 255, 256)),
    *((form, 1, 1, (n,)) for form in t.LOAD.values() for n in (-4, 2, 28, 32, 124, 128)),
    *((form, 0, 2, (n,)) for form in t.STORE.values() for n in (0, 128)),
    *((t.MOV_IMMEDIATE, 1, 0, (n,)) for n in (255, 256)),
    (t.STORE_INDEXED[4], 0, 3, ()),
    (t.EOR.shifted, 1, 2, ("ror", 3)),
]


def expected_size(encoding, defs, uses):
    are_low = encoding and all(register in encoding.among for register in defs + uses)
    is_met = are_low and (not encoding.overwrites or defs[0] in uses[: encoding.overwrites])
    return 2 if is_met else 4


def disagreements(folder, encoding_of):
    lines, expected = [], []
    for form, results, operands, immediates in SAMPLES:
        for registers in itertools.product((0, 7, 8), repeat=results + operands):
            defs, uses = registers[:results], registers[results:]
            lines += spell(form, defs, uses, immediates, may_set_flags=True)
            encoding = encoding_of(Placed(Instr(form, [], [], immediates), defs, uses))
            expected.append(expected_size(encoding, defs, uses))
    labelled = "".join(f"at{at}: {line}\n" for at, line in enumerate([*lines, ""]))
    write(folder, p_S=f".syntax unified\n.thumb\n{labelled}")
    quietly(folder, *gcc("cortex-m4"), "-c", "p.S")
    found = symbols(folder / "p.o")
    starts = [found[f"at{at}"]["st_value"] for at in range(len(lines) + 1)]
    sizes = (end - start for start, end in itertools.pairwise(starts))
    return [line for line, ours, size in zip(lines, expected, sizes, strict=True) if ours != size]


def test_the_assembler_shortens_exactly_what_we_expect(tmp_path):
    assert disagreements(tmp_path, narrow_encoding) == []


def test_a_wrong_expectation_is_noticed(tmp_path):
    def as_if_commutative(placed):
        encoding = narrow_encoding(placed)
        return encoding._replace(overwrites=2) if placed.instr.form is t.BIC.register else encoding

    assert "bic r0, r7, r0" in disagreements(tmp_path, as_if_commutative)


def test_the_choice_of_registers_gains(monkeypatch):
    def size():
        (job,) = plan("hight", "cortex-m4", "task-parallel", Options(only=("encrypt",)))
        return measure_module(job.compile("p"), job.platform)["set_encrypt_key"].code_bytes

    preferring = size()
    monkeypatch.setattr(Thumb, "short_encoding", lambda self, placed: None)
    assert preferring <= 0.95 * size()

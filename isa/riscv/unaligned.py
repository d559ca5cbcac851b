"""Spells accesses to buffers of any alignment: a test, and then whole words or else bytes."""

from collections.abc import Iterator, Sequence

from ...gen.backend.any_alignment import AnyAlignment
from ...gen.backend.machine import Placed
from . import instructions as r


def spell_unaligned(placed: Placed, labels: Sequence[str]) -> Iterator[str]:
    form, offsets = placed.instr.form, placed.instr.immediates
    assert isinstance(form, AnyAlignment)
    stores, size = form.stores, form.size
    base, scratch = r.REGISTER_NAMES[placed.uses[0]], r.REGISTER_NAMES[placed.defs[-1]]
    words = [r.REGISTER_NAMES[n] for n in (placed.uses[1:] if stores else placed.defs[:-1])]
    aligned, done = labels
    if skew := offsets[0] % size:
        yield f"addi {scratch}, {base}, {skew}"
    yield f"andi {scratch}, {scratch if skew else base}, {size - 1}"
    yield f"beqz {scratch}, {aligned}"
    for word, offset in zip(words, offsets, strict=True):
        yield f"{'sb' if stores else 'lbu'} {word}, {offset}({base})"
        for at in range(1, size):
            if stores:
                yield f"srli {scratch}, {word}, {8 * at}"
                yield f"sb {scratch}, {offset + at}({base})"
            else:
                yield f"lbu {scratch}, {offset + at}({base})"
                yield f"slli {scratch}, {scratch}, {8 * at}"
                yield f"or {word}, {word}, {scratch}"
    yield from (f"j {done}", f"{aligned}:")
    syntax = (r.STORE if stores else r.LOAD)[size].syntax
    for word, offset in zip(words, offsets, strict=True):
        yield syntax.format(d=[word], s=[base, word], i=[offset])
    yield f"{done}:"

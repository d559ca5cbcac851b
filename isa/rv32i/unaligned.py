"""Accesses to buffers of any alignment: neighbours share one test, with bytes as the fallback."""

from collections.abc import Iterator, Sequence

from roundsmith.gen.backend.machine import Block, Form, Instr, Item, Placed
from roundsmith.isa.rv32i import instructions as r

_MOST = 8
_KINDS: dict[Form, tuple[bool, int]] = {
    r.any_alignment(stores, size, count): (stores, size)
    for stores in (False, True)
    for size in (2, 4)
    for count in range(1, _MOST + 1)
}


def is_unaligned(form: Form) -> bool:
    return form in _KINDS


def group_accesses(body: list[Item]) -> None:
    """A load joins the group before it, and a group of stores waits for the next store."""
    merged: list[Item] = []
    group: Instr | None = None
    for item in body:
        if isinstance(item, Block):
            group_accesses(item.body)
            group = None
        elif group and _belongs(item, group):
            stores, size = _KINDS[item.form]
            group.defs[-1:] = item.defs
            group.uses += item.uses[1:]
            group.immediates += item.immediates
            group.form = r.any_alignment(stores, size, len(group.immediates))
            if not stores:
                continue
            merged.remove(item := group)
        elif item.form.pinned:
            group = item if item.form in _KINDS else None
        merged.append(item)
    body[:] = merged


def _belongs(access: Instr, group: Instr) -> bool:
    if _KINDS.get(access.form) != _KINDS[group.form] or len(group.immediates) == _MOST:
        return False
    distance = access.immediates[0] - group.immediates[0]
    return access.uses[0] is group.uses[0] and not distance % _KINDS[group.form][1]


def spell_unaligned(placed: Placed, labels: Sequence[str]) -> Iterator[str]:
    (stores, size), offsets = _KINDS[placed.instr.form], placed.instr.immediates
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

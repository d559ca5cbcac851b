import itertools

from roundsmith.gen.abi.key_layout import KeyLayout, stored_size
from roundsmith.gen.ir.builder import Builder
from roundsmith.gen.ir.nodes import BYTE, U32, Op


def test_slots_are_aligned_and_apart():
    builder, layout = Builder(), KeyLayout()
    layout.place(builder.param(BYTE), 1)
    columns = [tuple(builder.param(type) for _ in range(3)) for type in (BYTE, U32, BYTE)]
    records = layout.place_records(columns)
    layout.place(builder.param(U32), 4)
    assert all(slot.offset % slot.size == 0 for slot in layout.slots)
    assert all(a.offset + a.size <= b.offset for a, b in itertools.pairwise(layout.slots))
    assert layout.size == layout.slots[-1].offset + 4
    assert layout.place(columns[1][2], 4) == records.start + 2 * records.stride + records.fields[1]


def test_what_two_functions_need_is_stored_once():
    builder, layout = Builder(), KeyLayout()
    column = (builder.param(U32), builder.param(U32))
    assert layout.place_records([column]) == layout.place_records([column])
    layout.place(column[1], 4)
    assert layout.size == 8


def test_bytes_known_to_be_zero_are_not_stored():
    builder = Builder()
    masked = [builder.binary(Op.AND, builder.param(U32), mask) for mask in (255, 256, 1 << 16)]
    assert [stored_size([word]) for word in masked] == [1, 2, 4]
    assert stored_size(masked[:2]) == 2

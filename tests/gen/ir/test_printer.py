"""The text of a function."""

from roundsmith.gen.ir.builder import Builder
from roundsmith.gen.ir.nodes import (
    BYTE,
    U32,
    Access,
    Buffer,
    Condition,
    Data,
    Kind,
    Op,
    Origin,
    Relation,
    Type,
)
from roundsmith.gen.ir.printer import print_function
from roundsmith.gen.ir.taint import COPIES, PUBLIC, SECRET

ADDRESS = Type(32, kind=Kind.ADDRESS)
TEXT = """\
table0 = 256 x u8 [0xff, 0xfe, 0xfd, ..., 0x0]
function sample(%0: ptr32, %1: u32 secret copy1) {
  loop (%2: u32 secret copy1 = %1) 6 times {
    # round 0, ..., round 5
    %3: u32 secret copy1 = xor %2, early[k0, k1, k2, ..., k5]
    %4: u32 secret copy1 = ror %3 [7]
  } next (%4) -> (%5)
  %6: u32 = load %0, 4 [u32 stable]
  once () if %6 != 0x1234 {
    %7: u8 secret copy1 = shuffle %5 [0.2]
    %8: u8 secret copy1 = lookup %7 [table0]
    store &spare[16], 0, %8 [u8 native]
  } next () -> ()
  %9: u32 copy1 = opaque %5 [declassify]
  return %9
}
"""


def sample():
    schedule = Builder()
    keys = [schedule.param(U32) for _ in range(6)]
    builder = Builder(schedule=schedule)
    pointer = builder.param(ADDRESS, PUBLIC)
    rounds = builder.open([builder.param(U32, SECRET | COPIES[1])])
    builder.origin = Origin(label="round 0, ..., round 5")
    mixed = builder.ror(builder.binary(Op.XOR, rounds.params[0], builder.early(keys)), 7)
    (word,) = builder.close(rounds, [mixed], trips=6)
    builder.origin = Origin()
    flag = builder.load(U32, pointer, builder.const(U32, 4), Access(4, True, taint=PUBLIC))
    test = builder.open([])
    table = Data(8, tuple(reversed(range(256))))
    byte = builder.unary(Op.LOOKUP, builder.shuffle(BYTE, [(word, 2)]), table)
    spare = builder.leaf(Op.BUFFER, ADDRESS, Buffer("spare", 16))
    builder.store(spare, builder.const(U32, 0), byte, Access(1, native=True))
    builder.close(test, [], enter=Condition(flag, Relation.NE, builder.const(U32, 0x1234)))
    return builder.finish([builder.declassify(word)])


def test_the_text_shows_types_taints_attributes_regions_and_labels():
    assert print_function(sample(), "sample") == TEXT


def test_the_text_does_not_depend_on_what_was_built_before():
    assert print_function(sample(), "sample") == print_function(sample(), "sample")

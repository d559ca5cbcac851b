"""Each rule of the validator catches a fault that is planted in a valid function."""

from types import SimpleNamespace

import pytest

from roundsmith.gen.errors import CheckError
from roundsmith.gen.ir import validator
from roundsmith.gen.ir.builder import Builder
from roundsmith.gen.ir.nodes import BYTE, U32, Access, Buffer, Condition, Data, Op, Relation
from roundsmith.gen.ir.taint import COPIES, PUBLIC, SECRET, SHARES, Crossing
from roundsmith.gen.ir.validator import validate

WORD = Access(U32.size)


def sample():
    """A valid function, with names for its parts."""
    schedule = Builder()
    builder = Builder(schedule=schedule)
    zero = builder.const(U32, 0)
    key = builder.early([schedule.param(U32) for _ in range(3)])
    pointer, secret = builder.param(U32, PUBLIC), builder.param(U32)
    loop = builder.open([secret, pointer])
    inner = builder.binary(Op.XOR, loop.params[0], key)
    rotated = builder.ror(inner, 5)
    again = Condition(loop.params[1], Relation.NE, zero)
    result, _ = builder.close(loop, [rotated, loop.params[1]], again=again, trips=3)
    byte = builder.shuffle(BYTE, [(result, 1)])
    index = builder.binary(Op.AND, byte, 3)
    entry = builder.unary(Op.LOOKUP, index, Data(8, (4, 5, 6, 7)))
    loaded = builder.load(U32, pointer, zero, WORD)
    total = builder.binary(Op.ADD, loaded, result)
    builder.store(pointer, zero, total, WORD)
    function = builder.finish([entry])
    return SimpleNamespace(**locals(), store=function.body[-1])


def change(name, **fields):
    """A fault that sets fields of one part. A value may be a function of all the parts."""

    def plant(parts):
        for field, value in fields.items():
            setattr(getattr(parts, name), field, value(parts) if callable(value) else value)

    return plant


FAULTS = {
    "%\\d+ is used before it is defined": change("loaded", args=lambda p: (p.total, p.zero)),
    "is used outside its region": change("total", args=lambda p: (p.loaded, p.inner)),
    "is defined twice": lambda p: p.function.body.append(p.total),
    "is bound, but is not a param": lambda p: p.function.params.append(p.total),
    "a const cannot be a statement": lambda p: p.function.body.append(p.zero),
    "add cannot take 1 operands": change("total", args=lambda p: (p.loaded,)),
    "ror cannot take a str as its attribute": change("rotated", attr="5"),
    "this add do not agree": change("total", args=lambda p: (p.loaded, p.byte)),
    "this ror do not agree": change("rotated", attr=32),
    "this shuffle do not agree": change("byte", attr=((0, 4),)),
    "this lookup do not agree": change("entry", args=lambda p: (p.byte,)),
    "this load do not agree": change("loaded", attr=Access(8)),
    "this const do not agree": change("zero", attr=1 << 32),
    "differ in number or type": lambda p: p.loop.nexts.pop(),
    "compares values of different types": change(
        "loop", again=lambda p: p.again._replace(right=p.builder.const(BYTE, 0))
    ),
    "one for each trip of its loop, in: .* xor": change("loop", trips=4),
    "one for each trip of its loop, in: .* add": change("total", args=lambda p: (p.loaded, p.key)),
    "a bit set that its `ones` lacks": change("index", ones=1),
    "may have a bit set that %\\d+ may not": change("result", ones=255),
    "lacks a taint that its operands imply": change("rotated", taint=PUBLIC),
    "has a taint that %\\d+ lacks": change("result", taint=PUBLIC),
    "a condition depends on the secret": change(
        "loop", again=lambda p: p.again._replace(left=p.loop.params[0])
    ),
    "an address depends on the secret .* load": change("loaded", args=lambda p: (p.result, p.zero)),
    "an address depends on the secret .* store": change(
        "store", args=lambda p: (p.pointer, p.result, p.total)
    ),
}


def test_the_sample_is_valid_although_a_secret_indexes_its_table():
    validate(sample().function)


def test_every_operation_has_a_usage():
    assert set(validator._USAGES) == set(Op)


@pytest.mark.parametrize("problem", FAULTS)
def test_a_planted_fault_is_caught(problem):
    parts = sample()
    FAULTS[problem](parts)
    with pytest.raises(CheckError, match=problem):
        validate(parts.function)


def test_the_error_quotes_the_line_as_the_printer_writes_it():
    parts = sample()
    parts.rotated.taint = PUBLIC
    with pytest.raises(CheckError, match=r"in: %5: u32 = ror %4 \[5\]$"):
        validate(parts.function)


def stored(taints, place=PUBLIC, crossing=None):
    """A function that stores the XOR of params with these taints."""
    builder = Builder()
    value = builder.xor_all([builder.param(U32, SECRET | taint) for taint in taints])
    value = builder.unary(Op.OPAQUE, value, crossing) if crossing else value
    buffer = builder.leaf(Op.BUFFER, U32, Buffer("kept", 8, place))
    builder.store(builder.binary(Op.ADD, buffer, 4), builder.const(U32, 0), value, WORD)
    return builder.finish()


def test_a_copy_is_stored_only_in_its_own_buffer():
    validate(stored(COPIES[:1], COPIES[0]))
    validate(stored(COPIES, COPIES[1]))
    with pytest.raises(CheckError, match="stored in the other's buffer"):
        validate(stored(COPIES[:1], COPIES[1]))


def test_joined_shares_are_stored_only_once_revealed():
    validate(stored(SHARES[:1]))
    validate(stored(SHARES, crossing=Crossing.REVEAL))
    with pytest.raises(CheckError, match="without being revealed"):
        validate(stored(SHARES))


@pytest.mark.parametrize("crossing", [None, *Crossing])
def test_only_a_declassified_secret_may_decide_a_branch(crossing):
    builder = Builder()
    value = builder.param(U32)
    value = builder.unary(Op.OPAQUE, value, crossing) if crossing else value
    builder.close(builder.open([]), [], enter=Condition(value, Relation.EQ, builder.const(U32, 0)))
    if crossing is Crossing.DECLASSIFY:
        validate(builder.finish())
    else:
        with pytest.raises(CheckError, match="a condition depends on the secret"):
            validate(builder.finish())

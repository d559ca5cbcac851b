"""Each rewrite that could join, move or reorder shares is made only on plain values."""

import pytest

from roundsmith import CheckError
from roundsmith.gen.abi.signatures import local
from roundsmith.gen.backend.machine import instructions
from roundsmith.gen.backend.secrecy import wire_of
from roundsmith.gen.backend.select import select
from roundsmith.gen.backend.sink import sink
from roundsmith.gen.ir.builder import Builder
from roundsmith.gen.ir.interpreter import Interpreter
from roundsmith.gen.ir.nodes import U32, Access, Data, Op, nodes
from roundsmith.gen.ir.taint import PUBLIC, SECRET, SHARES, UNKNOWN, Wire
from roundsmith.gen.ir.validator import validate
from roundsmith.gen.passes.loops.hoist_invariants import hoist_invariants
from roundsmith.gen.passes.words.pending_rotations import pend_rotations
from roundsmith.gen.passes.words.plain_shifts import plain_shifts
from roundsmith.gen.passes.words.represent import represent
from roundsmith.gen.protect.masking.logic import MaskedLogic
from roundsmith.gen.target.features import Features
from roundsmith.isa import TARGETS
from roundsmith.isa.thumb.gather_loads import gather_loads

M3 = TARGETS["cortex-m3"]
plain_and_shared = pytest.mark.parametrize(
    ("taints", "is_rewritten"), [((SECRET, SECRET), True), (SHARES, False)], ids=["plain", "shares"]
)


def with_pointer():
    builder = Builder()
    return builder, builder.param(U32, PUBLIC)


def load(builder, base, at, taint, **access):
    return builder.load(U32, base, builder.const(U32, at), Access(4, taint=taint, **access))


def store(builder, base, value):
    builder.store(base, builder.const(U32, 0), value, Access(4))


def selected(builder):
    return select(builder.finish(), M3, local("f", "", "p"))


def results_in_order(routine):
    return [value.node for instr in instructions(routine.body) for value in instr.defs]


@plain_and_shared
def test_keys_are_xored_ahead_of_time(taints, is_rewritten):
    schedule = Builder()
    builder = Builder(schedule=schedule)
    first, second = (builder.early([schedule.param(U32, taint)]) for taint in taints)
    builder.xor_all([builder.param(U32, taints[0]), first, second])
    assert bool(schedule.finish().body) == is_rewritten


@plain_and_shared
def test_a_rotation_moves_past_a_gate(taints, is_rewritten):
    builder = Builder()
    a, b = (builder.ror(builder.param(U32, taints[0]), 5) for _ in range(2))
    function = builder.finish([builder.binary(Op.AND, a, b)])
    (result,) = pend_rotations(function, Builder(), M3.features, set()).results
    assert ([arg.op for arg in result.args] != [Op.ROR, Op.ROR]) == is_rewritten


@plain_and_shared
def test_an_invariant_leaves_its_loop(taints, is_rewritten):
    builder = Builder()
    a, b = (builder.param(U32, taint) for taint in taints)
    loop = builder.open([a])
    fixed = builder.binary(Op.AND, a, b)
    ends = builder.close(loop, [builder.binary(Op.XOR, loop.params[0], fixed)], trips=2)
    assert (fixed in hoist_invariants(builder.finish(ends)).body) == is_rewritten


@plain_and_shared
def test_an_instruction_sinks_to_its_use(taints, is_rewritten):
    builder, pointer = with_pointer()
    inverse = builder.binary(Op.XOR, load(builder, pointer, 0, taints[0]), -1)
    later = load(builder, pointer, 4, taints[1])
    store(builder, pointer, later)
    store(builder, pointer, inverse)
    sink(routine := selected(builder))
    order = results_in_order(routine)
    assert (order.index(later) < order.index(inverse)) == is_rewritten


@plain_and_shared
def test_a_stable_load_is_rematerialized(taints, is_rewritten):
    builder, pointer = with_pointer()
    store(builder, pointer, word := load(builder, pointer, 4, taints[0], stable=True))
    assert (word not in results_in_order(selected(builder))) == is_rewritten


@plain_and_shared
def test_a_load_joins_a_look_up(taints, is_rewritten):
    builder, pointer = with_pointer()
    index = builder.binary(Op.AND, pointer, 1)
    entry = builder.unary(Op.LOOKUP, index, Data(32, (1, 2)))
    word = load(builder, pointer, 0, taints[0])
    between = builder.binary(Op.ADD, pointer, 8)
    store(builder, between, builder.binary(Op.XOR, entry, word))
    gather_loads((routine := selected(builder)).body)
    order = results_in_order(routine)
    assert (order.index(between) < order.index(word)) == is_rewritten


def test_shares_are_joined_only_by_revealing_them():
    def stored(join):
        builder, pointer = with_pointer()
        shares = [load(builder, pointer, 0, taint) for taint in SHARES]
        store(builder, pointer, joined := join(builder, shares))
        validate(builder.finish())
        return joined.taint

    assert stored(lambda builder, shares: MaskedLogic(builder).reveal(shares)) == SECRET
    with pytest.raises(CheckError, match="mixes both shares"):
        stored(Builder.xor_all)


def test_gadgets_work_on_any_words_and_give_single_shares():
    builder = Builder()
    logic = MaskedLogic(builder)
    a, b, carry = ([builder.param(U32, taint) for taint in SHARES] for _ in range(3))
    outputs = [logic.and_(a, b), *logic.subtract(a, b, carry), logic.refresh(a, carry[0])]
    assert {tuple(share.taint for share in shares) for shares in outputs} == {SHARES}
    function = builder.finish([logic.reveal(shares) for shares in outputs])
    x, y, z, masks = 0xF0, 0xCC, 0xAA, (0x1234, 0xBEEF, 0x5A5A)
    given = [share for v, m in zip((x, y, z), masks, strict=True) for share in (m, m ^ v)]
    borrow = ~x & y | ~x & z | y & z
    assert list(Interpreter().call(function, given)) == [x & y, x ^ y ^ z, borrow, x]


def test_a_wire_follows_its_value_through_passes_and_describes_no_other():
    builder, pointer = with_pointer()
    rotated = builder.ror(load(builder, pointer, 0, SHARES[0]), 8)
    rotated.origin = rotated.origin._replace(wire=(wire := Wire(Op.ROR)))
    store(builder, pointer, rotated)
    function = represent(builder.finish(), Builder(), M3.features)

    def wires(function):
        assert all(node.taint & SHARES[0] for node in nodes(function.body))
        routine = select(function, M3, local("f", "", "p"))
        return [wire_of(value) for instr in instructions(routine.body) for value in instr.defs]

    assert wires(pend_rotations(function, Builder(), M3.features, set())) == [UNKNOWN, wire]
    assert set(wires(plain_shifts(function, Builder(), Features()))) == {UNKNOWN}

"""The rank check, and the judgement of transitions."""

import itertools

from roundsmith.gen.engines.bitsliced.gates import Gates
from roundsmith.gen.engines.bitsliced.steps import Array, Gate, Step, Term, read
from roundsmith.gen.ir.builder import Builder
from roundsmith.gen.ir.nodes import U32
from roundsmith.gen.protect.masking.masks import are_independent, refresh_where_needed
from roundsmith.gen.protect.masking.wires import UNKNOWN, Space, may_follow


def refreshed_operands(gate, same_array, offset=0):
    a, b = Array(8), Array(8)
    inputs = [
        (array, Term(Gate.READ, array=Array(8, plain_at=0), refreshed=True)) for array in (a, b)
    ]
    operands = read(a), read(a if same_array else b, offset)
    result = Term(gate, operands)
    refresh_where_needed([Step(range(8), inputs), Step(range(8), [(Array(8), result)])], 1)
    return [term.refreshed for term in (*operands, result)]


def test_rank():
    assert are_independent([0b011, 0b110, 0b100])
    assert not are_independent([0b011, 0b110, 0b101])


def test_a_sum_is_refreshed_only_if_its_operands_share_masks():
    assert refreshed_operands(Gate.ADD, same_array=False) == [False, False, False]
    assert refreshed_operands(Gate.ADD, same_array=True, offset=3) == [False, True, False]


def test_an_xor_is_refreshed_only_if_the_masks_would_cancel():
    assert refreshed_operands(Gate.XOR, same_array=True, offset=3) == [False, False, False]
    assert refreshed_operands(Gate.XOR, same_array=True) == [False, True, False]


def test_a_product_is_always_refreshed():
    assert refreshed_operands(Gate.AND, same_array=False) == [False, False, True]


def test_groups_of_lanes_are_judged_together():
    def is_refreshed(turn):
        array = Array(8)
        given = Term(Gate.READ, array=Array(8, plain_at=0), refreshed=True)
        turned = Term(Gate.TURN, (read(array, 1 - bool(turn)),), offset=turn)
        mixing = Step(range(8), [(Array(8), Term(Gate.XOR, (read(array), turned)))])
        refresh_where_needed([Step(range(8), [(array, given)]), mixing], 4)
        return turned.refreshed

    assert [is_refreshed(turn) for turn in (0, 8, 16)] == [False, True, True]


def test_slices_that_are_gathered_into_a_word_need_independent_masks():
    array = Array(8)
    given = Term(Gate.READ, array=Array(8, plain_at=0), refreshed=True)
    plain, halves = read(array), Term(Gate.XOR, (read(array), read(array, 4)))
    stores = [Step(range(8), store=(None, term)) for term in (plain, halves)]
    refresh_where_needed([Step(range(8), [(array, given)]), *stores], 1)
    assert (plain.refreshed, halves.refreshed) == (False, True)


def test_a_key_share_hides_no_secret_of_a_lane():
    space = Space("step", masks=1, others=3)
    mask, secret, (first, second) = space.mask(), space.secret(), space.key_shares()
    safe = [first, second, mask ^ secret ^ first ^ second]
    assert all(map(space.is_safe, safe))
    assert not any(map(space.is_safe, [first ^ second, first ^ secret, first & second]))


def test_a_mask_does_not_hide_a_turned_copy_of_itself():
    space = Space("step", masks=3, others=1)
    mask, other, secret = space.mask(), space.mask(), space.secret()
    turned = space.mask(borrowed_from=[mask])
    assert not space.is_safe(mask ^ turned ^ secret)
    assert space.is_safe(mask ^ turned ^ secret ^ other)


def adder_wires():
    builder, wires = Builder(), {}
    gates = Gates(builder, wires, Space("step", masks=3, others=3))
    inputs = [gates.shared([builder.param(U32), builder.param(U32)], frozenset({n})) for n in "abc"]
    total, carry = gates.add(*inputs)
    return inputs, total, carry, wires


def test_the_adder_adds_and_each_of_its_wires_is_safe_by_value():
    inputs, total, carry, wires = adder_wires()
    a, b, c, total, carry = (x.table ^ y.table for x, y in (*inputs, total, carry))
    assert (total, carry) == (a ^ b ^ c, a & b | a & c | b & c)
    assert all(wire.space.is_safe(wire.table) for wire in wires.values())


def test_the_leaking_pairs_of_the_adder_are_found():
    inputs, _, _, wires = adder_wires()
    distinct = {min(w.table, w.table ^ w.space.everything): w for w in wires.values()}.values()
    verdicts = [may_follow(*pair) for pair in itertools.combinations(distinct, 2)]
    assert (len(verdicts), verdicts.count(False)) == (153, 58)
    share = wires[inputs[0][0].node]
    assert (may_follow(None, share), may_follow(UNKNOWN, share)) == (True, False)

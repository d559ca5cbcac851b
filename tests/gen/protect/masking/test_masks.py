"""The rank check, and the judgement of transitions."""

import itertools

from roundsmith.gen.backend.secrecy import may_follow
from roundsmith.gen.ir.builder import Builder
from roundsmith.gen.ir.nodes import U32
from roundsmith.gen.ir.taint import SHARES, UNKNOWN
from roundsmith.gen.program.steps import Array, SliceOp, StepPlan, Term, fill, read
from roundsmith.gen.protect.masking.boundary import MaskOp, refreshed
from roundsmith.gen.protect.masking.logic import MaskedLogic
from roundsmith.gen.protect.masking.masks import are_independent, refresh_where_needed
from roundsmith.gen.protect.masking.wires import Space, WireTracer


def check(masked_arrays, steps, groups=1):
    masking = [fill(array, refreshed(read(Array(8, work_at=0)))) for array in masked_arrays]
    refresh_where_needed(StepPlan([], [], [*masking, *steps], [], groups))


def is_refreshed(term):
    return term.gate is MaskOp.REFRESH


def refreshed_operands(gate, same_array, offset=0):
    a, b = Array(8), Array(8)
    step = fill(Array(8), Term(gate, (read(a), read(a if same_array else b, offset))))
    check([a, b], [step])
    (applied,) = (term for term in step.terms if term.gate is gate)
    return [is_refreshed(term) for term in (*applied.operands, step.outputs[0][1])]


def test_rank():
    assert are_independent([0b011, 0b110, 0b100])
    assert not are_independent([0b011, 0b110, 0b101])


def test_a_sum_is_refreshed_only_if_its_operands_share_masks():
    assert refreshed_operands(SliceOp.ADD, same_array=False) == [False, False, False]
    assert refreshed_operands(SliceOp.ADD, same_array=True, offset=3) == [False, True, False]


def test_an_xor_is_refreshed_only_if_the_masks_would_cancel():
    assert refreshed_operands(SliceOp.XOR, same_array=True, offset=3) == [False, False, False]
    assert refreshed_operands(SliceOp.XOR, same_array=True) == [False, True, False]


def test_a_product_is_always_refreshed():
    assert refreshed_operands(SliceOp.AND, same_array=False) == [False, False, True]


def test_groups_of_lanes_are_judged_together():
    def needs_refresh(lanes):
        array = Array(8)
        rotated = Term(SliceOp.ROTATE, (read(array, 1 - bool(lanes)),), offset=lanes)
        mixed = Term(SliceOp.XOR, (read(array), rotated))
        check([array], [fill(Array(8), mixed)], groups=4)
        return is_refreshed(mixed.operands[1])

    assert [needs_refresh(lanes) for lanes in (0, 8, 16)] == [False, True, True]


def test_a_key_share_hides_no_secret_of_a_lane():
    space = Space("step", masks=1, others=3)
    mask, secret, (first, second) = space.mask(), space.secret(), space.key_shares()
    safe = [first, second, mask ^ secret ^ first ^ second]
    assert all(map(space.is_safe, safe))
    assert not any(map(space.is_safe, [first ^ second, first ^ secret, first & second]))


def test_a_mask_does_not_hide_a_rotated_copy_of_itself():
    space = Space("step", masks=3, others=1)
    mask, other, secret = space.mask(), space.mask(), space.secret()
    rotated = space.mask(borrowed_from=[mask])
    assert not space.is_safe(mask ^ rotated ^ secret)
    assert space.is_safe(mask ^ rotated ^ secret ^ other)


def adder_wires():
    builder, tracer = Builder(), WireTracer(Space("step", masks=3, others=3))
    inputs = [[builder.param(U32, taint) for taint in SHARES] for _ in range(3)]
    for name, shares in zip("abc", inputs, strict=True):
        tracer.shared(shares, frozenset({name}))
    outputs = MaskedLogic(builder).add(*inputs)
    shared = [[tracer.trace(share) for share in shares] for shares in (*inputs, *outputs)]
    return shared, [wire for node, wire in tracer.wires.items() if node.taint]


def test_the_adder_adds_and_each_of_its_wires_is_safe_by_value():
    shared, wires = adder_wires()
    a, b, c, total, carry = (x.table ^ y.table for x, y in shared)
    assert (total, carry) == (a ^ b ^ c, a & b | a & c | b & c)
    assert all(wire.space.is_safe(wire.table) for wire in wires)


def test_the_leaking_pairs_of_the_adder_are_found():
    shared, wires = adder_wires()
    distinct = {min(w.table, w.table ^ w.space.everything): w for w in wires}.values()
    verdicts = [may_follow(*pair) for pair in itertools.combinations(distinct, 2)]
    assert (len(verdicts), verdicts.count(False)) == (153, 58)
    share = shared[0][0]
    assert (may_follow(None, share), may_follow(UNKNOWN, share)) == (True, False)

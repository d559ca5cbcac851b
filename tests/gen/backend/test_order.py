"""The ordering for register pressure: what it saves, and what it may not move."""

import random
from types import SimpleNamespace

import pytest

from roundsmith.gen.backend.machine import Block, Form, Instr, Value
from roundsmith.gen.backend.order import order_for_pressure
from roundsmith.gen.backend.plan_loads import plan_loads
from roundsmith.gen.backend.writer import FENCE
from roundsmith.gen.ir.nodes import Mark
from roundsmith.gen.ir.taint import ANY_SHARE
from support.machine_code import (
    LOAD,
    OPERATION,
    STORE,
    Draft,
    checked_allocation,
    register_file,
    stack_accesses,
    wide_rounds,
)

FOURTEEN = register_file(14)


def spills(draft, registers=FOURTEEN):
    return stack_accesses(checked_allocation(draft.routine, registers))


def two_rows(rounds):
    draft = Draft()
    rows = [draft.load(5), draft.load(5)]
    for _ in range(rounds):
        mixed = [[*map(draft.emit, *rows)], rows[0]]
        rows = draft.chi(mixed)
    draft.store(rows[0] + rows[1])
    return draft


def test_a_state_that_fits_is_never_spilled_in_whatever_order_it_was_written():
    given, ordered = two_rows(6), two_rows(6)
    order_for_pressure(ordered.routine, FOURTEEN)
    assert spills(given) > 50
    assert spills(ordered) == 0


def test_a_wide_state_goes_to_the_stack_less_than_once_a_round():
    given, ordered = wide_rounds(6), wide_rounds(6)
    order_for_pressure(ordered.routine, FOURTEEN)
    assert spills(ordered) < 2 * 25 * 6 < spills(given)


def test_the_body_of_a_loop_is_ordered():
    draft, inner = Draft(), Draft()
    params, results = ([Value() for _ in range(10)] for _ in range(2))
    first, second = inner.chi([params[:5], params[5:]])
    again = Instr(Form("branch"), [], [params[0]])
    inits = draft.load(10)
    draft.body.append(Block(inits, params, inner.body, first + second, results, None, again, 9))
    draft.store(results)
    order_for_pressure(draft.routine, FOURTEEN)
    assert spills(draft) == 0


def test_code_that_does_not_spill_keeps_its_order():
    draft = two_rows(3)
    given = list(draft.body)
    order_for_pressure(draft.routine, register_file(30))
    plan_loads(draft.routine, register_file(30), stall=1)
    assert draft.body == given


def test_an_order_that_is_already_good_gets_no_worse():
    once, twice = wide_rounds(4), wide_rounds(4)
    for draft in (once, twice, twice):
        order_for_pressure(draft.routine, FOURTEEN)
    assert spills(twice) <= spills(once)


def test_the_order_does_not_depend_on_what_was_compiled_before():
    def order(draft, registers):
        position = {instr: at for at, instr in enumerate(draft.body)}
        order_for_pressure(draft.routine, registers)
        return [position[instr] for instr in draft.body]

    first = order(wide_rounds(3), register_file(12))
    assert order(wide_rounds(3), register_file(20)) != first
    assert order(wide_rounds(3), register_file(12)) == first


def reorder(draft, registers=FOURTEEN):
    order_for_pressure(draft.routine, registers)
    plan_loads(draft.routine, registers, stall=1)
    checked_allocation(draft.routine, registers)


_SHARE = SimpleNamespace(taint=ANY_SHARE, origin=SimpleNamespace(wire=None))
BARRIERS = {
    "fence": lambda: Instr(FENCE, [], []),
    "call": lambda: Instr(Form("call", pinned=True, clobbers=frozenset({1, 2})), [], []),
    "share": lambda: Instr(OPERATION, [Value(node=_SHARE)], []),
    "mark": lambda: Instr(OPERATION, [Value()], [], mark=Mark.WINDOW),
}


@pytest.mark.parametrize("kind", BARRIERS)
def test_nothing_passes_a_barrier(kind):
    draft, barrier = wide_rounds(3), BARRIERS[kind]()
    draft.body.insert(100, barrier)  # between the products of a layer and their use
    given = list(draft.body)
    reorder(draft)
    assert draft.body != given
    assert set(draft.body[:100]) == set(given[:100])
    assert draft.body[100] is barrier


def test_each_side_of_a_fence_loads_its_own_key():
    draft = wide_rounds(2)
    key, fence = draft.key(0), Instr(FENCE, [], [])
    readers = draft.body[99:101]
    for reader in readers:
        reader.uses.append(key)
    draft.body.insert(100, fence)
    reorder(draft)
    maker = {instr.defs[0]: at for at, instr in enumerate(draft.body) if instr.defs}
    before, after = (maker[reader.uses[-1]] for reader in readers)
    assert before < draft.body.index(fence) < after


SETS_CARRY, READS_CARRY = Form("adds", pinned=True), Form("adc", pinned=True)
TIED, EARLY = Form("tied", tied=1), Form("early", early=True)


def random_draft(seed):
    generator, draft = random.Random(seed), Draft()
    values = draft.load(20) + [draft.key(offset) for offset in range(5)]
    for _ in range(150):
        a, b = generator.choice(values), generator.choice(values[-30:])
        kind = generator.choice([*[OPERATION] * 8, TIED, EARLY, LOAD, LOAD, STORE, SETS_CARRY])
        if kind is STORE:
            draft.store([a])
            continue
        values.append(draft.emit(a, b, form=kind))
        if kind is SETS_CARRY:
            values.append(draft.emit(b, a, form=READS_CARRY))
    draft.store(values[-20:])
    return draft


def memory_order(body, known):
    """Each pinned instruction in turn, with the loads that come just before it."""
    order, loads = [], set()
    for instr in filter(known.__contains__, body):
        if instr.form.pinned:
            order.append((loads, instr))
            loads = set()
        elif instr.form.loads:
            loads.add(instr)
    return order


@pytest.mark.parametrize("count", [6, 14])
def test_stores_and_carries_keep_their_order_and_no_load_passes_one(count):
    changed = 0
    for seed in range(12):
        draft = random_draft(seed)
        given = list(draft.body)
        reorder(draft, register_file(count))
        kept = [instr for instr in draft.body if instr in set(given)]
        assert sorted(map(id, kept)) == sorted(map(id, given))
        assert memory_order(draft.body, set(given)) == memory_order(given, set(given))
        changed += kept != given
    assert changed > 10

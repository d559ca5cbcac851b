"""Regions, memory and calls; and that copying and pruning keep them."""

import pytest

from roundsmith.gen.ir.builder import Builder
from roundsmith.gen.ir.interpreter import Interpreter
from roundsmith.gen.ir.nodes import RANDOM, U32, VOID, Access, Condition, Kind, Op, Relation, Type
from roundsmith.gen.ir.rewriter import Rewriter, prune
from roundsmith.gen.passes.bytes.split_bytes import split_bytes
from support.kernels import count, loops


def fibonacci(enter=True, again=True):
    """It also carries a value that nothing needs."""
    builder = Builder()
    zero, one = builder.const(U32, 0), builder.const(U32, 1)
    region = builder.open([builder.param(U32), zero, one, one])
    left, a, b, unused = region.params
    nexts = [builder.binary(Op.SUB, left, 1), b, builder.binary(Op.ADD, a, b)]
    test = Condition(left, Relation.NE, zero)
    conditions = {"enter": test if enter else None, "again": test if again else None}
    results = builder.close(region, [*nexts, builder.ror(unused, 1)], **conditions)
    return builder.finish(results[1:2])


@pytest.mark.parametrize("change", [lambda f: f, prune, lambda f: Rewriter(Builder()).run(f)])
def test_a_loop_assigns_its_params_all_at_once(change):
    function = change(fibonacci())
    assert [Interpreter().call(function, [n])[0] for n in range(8)] == [0, 1, 1, 2, 3, 5, 8, 13]


def test_a_conditional_runs_at_most_once():
    assert [Interpreter().call(fibonacci(again=False), [n]) for n in (0, 9)] == [[0], [1]]


def test_pruning_drops_a_carried_value_that_only_feeds_itself():
    function = prune(fibonacci())
    assert len(loops(function)[0].params) == 3
    assert count(function, Op.ROR) == 0


def test_each_trip_reads_its_own_row():
    builder = Builder(schedule=Builder())
    region = builder.open([builder.param(U32)])
    digit = builder.early([builder.schedule.const(U32, n) for n in (1, 2, 3)])
    following = builder.binary(Op.OR, builder.unary(Op.SHL, region.params[0], 4), digit)
    function = builder.finish(builder.close(region, [following], trips=3))
    assert Interpreter().call(function, [0xA]) == [0xA123]


def storing_a_half():
    builder = Builder()
    half = builder.const(Type(16), 0x1234)
    builder.store(builder.param(U32), builder.const(U32, 1), half, Access(2))
    return prune(builder.finish())


def test_a_callee_stores_in_the_callers_memory_lowest_byte_first():
    builder = Builder()
    builder.make(Op.CALL, VOID, [builder.param(U32)], "callee")
    interpreter = Interpreter(callees={"callee": storing_a_half()})
    address = interpreter.place(b"....")
    interpreter.call(prune(builder.finish()), [address])
    assert interpreter.memory[address:] == b".\x34\x12."


def test_an_access_past_the_end_is_refused():
    interpreter = Interpreter()
    with pytest.raises(IndexError):
        interpreter.call(storing_a_half(), [interpreter.place(b"..")])


def test_the_random_generator_fills_its_buffer_and_no_more():
    builder = Builder()
    builder.make(Op.CALL, VOID, [builder.param(U32), builder.const(U32, 6)], RANDOM)
    machine = Interpreter()
    start = machine.place(bytes(8))
    machine.call(builder.finish(), [start])
    assert [bool(byte) for byte in machine.memory[start:]] == [True] * 6 + [False] * 2


def test_a_function_that_is_split_into_bytes_is_called_with_whole_values():
    builder = Builder()
    function = builder.finish([builder.binary(Op.ADD, builder.param(U32), builder.param(U32))])
    split = split_bytes(function, Builder(), {Kind.WORD})
    assert len(split.params) == 8
    assert Interpreter().call_whole(split, [(U32, 0x01FFFFFF), (U32, 2)]) == 0x02000001

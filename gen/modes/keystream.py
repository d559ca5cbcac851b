"""Counter mode and stream ciphers: XORing a message with the blocks that a counter numbers."""

from collections.abc import Callable
from typing import NamedTuple

from ..abi.module import STATUS_OK, STATUS_TOO_LONG
from ..describe.ciphers import NONCE_BYTES
from ..ir.nodes import BYTE, U32, Node, Op, Relation
from ..program.program import Kernel, Program, Var

Inputs = Callable[[Node], list[Node]]
"""The kernel's words for the block with this number."""


class Helper(NamedTuple):
    """A routine that takes over from `least` bytes on, and returns how many blocks it began."""

    name: str
    least: int


def counter_mode(
    program: Program, kernel: Kernel | None, precompute: bool, helper: Helper | None = None
) -> Program:
    """Only the counter's last byte varies in the inner loop; a carry out of it restarts that."""
    key, out, source, length, counter = program.arguments
    size, last = program.setting.size, program.block_bytes - 1

    def fixed_part() -> Inputs:
        fixed = program.read(counter, program.block_bytes)[:last]
        return lambda number: program.words([*fixed, (program.resize(number, BYTE), 0)])

    with program.while_((length, Relation.NE, 0), out, source, length):
        if not kernel:
            _one_by_call(program, key, out, source, length, counter)
            increment(program, counter, last)
        else:
            low = Var(program.resize(program.load(BYTE, counter, last), size))
            blocks, most = Var(program.compute(Op.SUB, 256, low)), size.mask // program.block_bytes
            if most < 256:  # their bytes would overflow a short size_t
                blocks = program.smaller(blocks, most)
            before_carry = program.times(blocks.node, program.block_bytes)
            span = program.smaller(length, before_carry)
            program.subtract(length, span)
            if helper:
                _by_helper(program, helper, key, counter, out, source, span, low)
                with program.when((span, Relation.NE, 0), out, source, span, low):
                    _blocks_and_tail(
                        program, kernel, fixed_part, precompute, out, source, span, low
                    )
            elif kernel.blocks == 1:
                _blocks_and_tail(program, kernel, fixed_part, precompute, out, source, span, low)
            else:
                batch = span, Relation.GE, kernel.blocks * program.block_bytes
                with program.when(batch, out, source, span, low):
                    _batches(program, kernel, fixed_part, precompute, out, source, span, low)
                with program.when((span, Relation.NE, 0), out, source, span, low):
                    program.store(counter, last, program.resize(low, BYTE))
                    _one_by_call(program, key, out, source, span, counter)
                    program.add(low, 1)
            program.add(length, span)
            program.store(counter, last, program.resize(low, BYTE))
            if last:
                with program.when((low, Relation.EQ, 256)):
                    increment(program, counter, last - 1)
    return program


def stream(
    program: Program, kernel: Kernel, precompute: bool, helper: Helper | None = None
) -> Program:
    key, out, source, length, nonce, counter = program.arguments

    def fixed_part() -> Inputs:
        words = program.words(program.read(nonce, NONCE_BYTES))
        return lambda number: [*words, number]

    status = checked_length(program, counter, length)
    if helper:
        _by_helper(program, helper, key, nonce, out, source, length, counter)
    with program.while_((length, Relation.NE, 0), out, source, length, counter):
        _blocks_and_tail(program, kernel, fixed_part, precompute, out, source, length, counter)
    return program.returning(status)


def checked_length(program: Program, counter: Var, length: Var) -> Var:
    """The status. A message that is too long becomes an empty one."""
    status = program.var(STATUS_OK, U32)
    refuse_past_last_block(program, counter, length, status)
    with program.when((status, Relation.NE, STATUS_OK), length):
        length.node = program.node(0)
    return status


def refuse_past_last_block(program: Program, counter: Var, length: Var, status: Var) -> None:
    wide, block = program.setting.longest, program.block_bytes
    further = Var(program.resize(program.compute(Op.XOR, counter, -1), wide))
    # With more blocks to go than that, no length is too long, and the product would overflow.
    with program.when((further, Relation.LT, (wide.mask - 1) // block), status):
        room = Var(program.times(program.compute(Op.ADD, further, 1), block))
        with program.when((room, Relation.LT, program.resize(length, wide)), status):
            status.node = program.node(STATUS_TOO_LONG, U32)


def _by_helper(program: Program, helper: Helper, key: Var, fixed: Var, *cursors: Var) -> None:
    out, source, left, number = cursors
    size = program.setting.size
    with program.when((left, Relation.GE, helper.least), *cursors):
        first = program.resize(number, size)
        blocks = program.call(helper.name, key, out, source, left, fixed, first, result=size)
        done = program.smaller(program.times(blocks, program.block_bytes), left)
        program.add(number, program.resize(blocks, number.node.type))
        program.advance(out, source, left, done)


def _batches(
    program: Program,
    kernel: Kernel,
    fixed_part: Callable[[], Inputs],
    precompute: bool,
    *cursors: Var,
) -> None:
    """Process whole batches, of which there is at least one."""
    out, source, left, number = cursors
    batch_bytes = kernel.blocks * program.block_bytes
    inputs = fixed_part() if precompute else None
    with program.repeat_while((left, Relation.GE, batch_bytes), *cursors):
        inputs = inputs or fixed_part()
        numbers = [program.compute(Op.ADD, number, lane) for lane in range(kernel.blocks)]
        keystream = program.run(kernel, [word for n in numbers for word in inputs(n)])
        program.write_xored(out, source, keystream)
        program.add(number, kernel.blocks)
        program.advance(out, source, left, batch_bytes)


def _blocks_and_tail(
    program: Program,
    kernel: Kernel,
    fixed_part: Callable[[], Inputs],
    precompute: bool,
    *cursors: Var,
) -> None:
    """Process all whole blocks or, if there is none, a partial one.

    That goes through a buffer, so that one copy of the kernel serves both.
    """
    out, source, left, _ = cursors
    block = program.block_bytes
    buffer, real_out, real_length = program.buffer("block", block), out.node, Var(left.node)
    partial = real_length, Relation.LT, block
    with program.when(partial, out, source, left):
        program.copy(buffer, source, left)
        out.node, source.node, left.node = buffer, buffer, program.node(block)
    _batches(program, kernel, fixed_part, precompute, *cursors)
    with program.when(partial):
        program.copy(real_out, buffer, real_length)


def _one_by_call(
    program: Program, key: Var, out: Var, source: Var, left: Var, counter: Var
) -> None:
    buffer = program.buffer("block", program.block_bytes)
    program.call("encrypt", key, buffer, counter)
    count = program.smaller(program.block_bytes, left)
    program.xor_bytes(out, source, buffer, count)
    program.advance(out, source, left, count)


def increment(program: Program, counter: Var, last: int) -> None:
    """Add one to the big-endian number that ends at byte `last`."""
    size = program.setting.size
    remaining = program.var(last + 1)
    with program.repeat_while((remaining, Relation.NE, 0), remaining):
        program.subtract(remaining, 1)
        byte = program.compute(Op.ADD, program.load(BYTE, counter, remaining), 1)
        program.store(counter, remaining, byte)
        with program.when((Var(program.resize(byte, size)), Relation.NE, 0), remaining):
            remaining.node = program.node(0)

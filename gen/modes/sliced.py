"""Modes for kernels that work on bit slices.

A batch is gathered into matrices of 32 rows, one row for each lane. Transposed, each row is a
slice. The small routines that touch plain data are apart from the rest, so that they can be marked.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from ..abi.signatures import local
from ..describe.ciphers import NONCE_BYTES
from ..engines.bitsliced.gates import Bit, Gates
from ..engines.bitsliced.kernel import Position, Rows
from ..engines.bitsliced.steps import LANES, SLICE_BYTES
from ..ir.builder import ByteRef, bytes_of
from ..ir.nodes import BYTE, RANDOM, U32, Node, Op, Relation
from ..program.program import Operand, Program, Var
from .keystream import checked_length, increment

MATRIX_BYTES = LANES * SLICE_BYTES

TRANSPOSE_IN, TRANSPOSE_OUT = (
    local(f"transpose_{way}", "Transposes matrices of 32 by 32 bits in place.", "work", "#matrices")
    for way in ("in", "out")
)
GATHER = local("gather", "Puts blocks into the rows of the work area.", "work", "in", "#length")
NUMBER = local("number", "Puts numbered blocks into the work area.", "work", "fixed", "#first")
SCATTER = local(
    "scatter", "Stores blocks from the rows of the work area.", "work", "out", "#length"
)
SCATTER_XORED = local(
    "scatter_xored", "XORs a message with the rows' blocks.", "work", "out", "#length", "in"
)
CHOOSE_LANES = local(
    "choose_lanes", "Notes which lanes hold the first length bytes of output.", "work", "#length"
)
FORGET = local("forget", "Zeroes words.", "work", "#length")
MASK_KEY = local("mask_key", "XORs a key with its mask.", "out", "key", "mask")
MASK_SHARE = local("mask_share", "XORs one share of a key with a mask.", "out", "share", "mask")


class Batch(NamedTuple):
    rows: Rows
    routine: str  # runs the rounds on the work area
    work_bytes: int
    masked: bool

    @property
    def blocks(self) -> int:
        return LANES // self.rows.groups


def transpose(program: Program) -> Program:
    """Rows d apart exchange blocks of d bits, for each power of two. Near rows go first."""
    work, matrices = program.arguments

    def exchange(count: int, spacing: int, step: int) -> None:
        place, left = Var(work.node), program.var(LANES // count)
        with program.repeat_while((left, Relation.NE, 0), place, left):
            offsets = range(0, SLICE_BYTES * spacing * count, SLICE_BYTES * spacing)
            rows = [program.load(U32, place, at, native=True) for at in offsets]
            for apart in (1 << power for power in range(count.bit_length() - 1)):
                bits = apart * spacing
                mask = U32.mask // ((1 << bits) + 1)
                for low in (at for at in range(count) if not at & apart):
                    moved = program.compute(
                        Op.XOR, rows[low + apart], program.builder.unary(Op.SHR, rows[low], bits)
                    )
                    moved = program.compute(Op.AND, moved, mask)
                    rows[low + apart] = program.compute(Op.XOR, rows[low + apart], moved)
                    rows[low] = program.compute(
                        Op.XOR, rows[low], program.builder.unary(Op.SHL, moved, bits)
                    )
            for at, row in zip(offsets, rows, strict=True):
                program.store(place, at, row, native=True)
            program.add(place, SLICE_BYTES * step)
            program.subtract(left, 1)

    with program.repeat_while((matrices, Relation.NE, 0), work, matrices):
        exchange(8, spacing=1, step=8)
        exchange(4, spacing=8, step=1)
        program.add(work, MATRIX_BYTES)
        program.subtract(matrices, 1)
    return program


def _places(
    matrices: Sequence[Sequence[Sequence[Position]]],
) -> Iterator[tuple[int, Sequence[Position]]]:
    """For the first block: each row's offset in the work area, and its bytes."""
    for at, groups in enumerate(matrices):
        for group, row in enumerate(groups):
            yield MATRIX_BYTES * at + MATRIX_BYTES // len(groups) * group, row


def _put(program: Program, rows: Rows, work: Var, words: Sequence[Node]) -> None:
    for offset, row in _places(rows.inputs):
        value = program.builder.shuffle(U32, [each and (words[each[0]], each[1]) for each in row])
        program.store(work, offset, value, native=True)
    program.add(work, SLICE_BYTES)


def _take(program: Program, rows: Rows, work: Var) -> list[ByteRef]:
    cipher, found = program.setting.cipher, dict[Position, ByteRef]()
    for offset, row in _places(rows.outputs):
        found.update(
            zip(row, bytes_of([program.load(U32, work, offset, native=True)]), strict=False)
        )
    order = range(cipher.word.size)[:: 1 if cipher.order == "little" else -1]
    return [found[word, byte] for word in range(cipher.block_words) for byte in order]


def gather(program: Program, rows: Rows) -> Program:
    work, source, length = program.arguments
    with program.repeat_while((length, Relation.NE, 0), work, source, length):
        _put(program, rows, work, program.words(program.read(source, program.block_bytes)))
        program.add(source, program.block_bytes)
        program.subtract(length, program.block_bytes)
    return program


def _numbers_in_slices(program: Program, rows: Rows) -> bool:
    return program.setting.cipher.kind == "block" and rows.groups == 1


def _byte_swap(program: Program) -> int:
    """XORed with a byte's place in memory, this gives its place among the slices, and back."""
    cipher = program.setting.cipher
    return cipher.word.size - 1 if cipher.order == "big" else 0


def _number_slices(program: Program) -> Program:
    """Counters need no transposition: each fixed bit fills a slice, and the last byte counts."""
    work, fixed, first = program.arguments
    builder, last = program.builder, program.block_bytes - 1
    swap, byte_slices = _byte_swap(program), SLICE_BYTES * BYTE.bits

    def bits(byte: Node) -> list[Node]:
        return [
            builder.unary(Op.SPREAD, program.resize(byte, U32), bit) for bit in range(BYTE.bits)
        ]

    def put(at: Node, slices: Iterable[Node]) -> None:
        place = program.compute(
            Op.ADD, work, program.times(program.compute(Op.XOR, at, swap), byte_slices)
        )
        for bit, each in enumerate(slices):
            program.store(place, SLICE_BYTES * bit, each, native=True)

    def counted() -> Iterator[Node]:
        gates, carry = Gates(builder, {}), [Bit(program.node(0, U32))]
        for bit, start in enumerate(bits(first.node)):
            lanes = program.node(sum((lane >> bit & 1) << lane for lane in range(LANES)), U32)
            (total,), (carry[0],) = gates.add([Bit(start)], [Bit(lanes)], carry)
            yield total.node

    at = program.var(0)
    with program.while_((at, Relation.NE, last), at):
        put(at.node, bits(program.load(BYTE, fixed, at)))
        program.add(at, 1)
    put(program.node(last), counted())
    return program


def number(program: Program, rows: Rows) -> Program:
    """A whole batch. Lanes past a carry get wrong blocks, which no caller uses."""
    if _numbers_in_slices(program, rows):
        return _number_slices(program)
    work, fixed, first = program.arguments
    is_stream, left = program.setting.cipher.kind == "stream", program.var(LANES // rows.groups)
    data = program.read(fixed, NONCE_BYTES if is_stream else program.block_bytes)
    with program.repeat_while((left, Relation.NE, 0), work, first, left):
        if is_stream:
            words = [*program.words(data), program.resize(first, U32)]
        else:
            words = program.words([*data[:-1], (program.resize(first, BYTE), 0)])
        _put(program, rows, work, words)
        program.add(first, 1)
        program.subtract(left, 1)
    return program


def scatter(program: Program, rows: Rows) -> Program:
    """With a fourth argument, XORed with the bytes there, of which there may be any number."""
    work, out, length, *source = program.arguments
    block = program.block_bytes
    with program.while_((length, Relation.GE, block), work, out, length, *source):
        data = _take(program, rows, work)
        if source:
            program.write_xored(out, source[0], data)
        else:
            program.write(out, data)
        program.add(work, SLICE_BYTES)
        for cursor in (out, *source):
            program.add(cursor, block)
        program.subtract(length, block)
    if source:
        with program.when((length, Relation.NE, 0)):
            buffer = program.buffer("block", block)
            program.write(buffer, _take(program, rows, work), native=True)
            program.xor_bytes(out, source[0], buffer, length)
            program.zero(buffer, block)
    return program


def choose_lanes(program: Program, rows: Rows) -> Program:
    """For each run of eight output slices, a word with a bit for each lane that the caller gets."""
    work, length = program.arguments
    block, lanes, shift = program.block_bytes, LANES // rows.groups, program.builder.unary
    whole, partial = program.var(0, U32), program.var(1, U32)
    with program.when((length, Relation.EQ, lanes * block), whole, length):
        whole.node, length.node = program.node(2**lanes - 1, U32), program.node(0)
    with program.while_((length, Relation.GE, block), whole, partial, length):
        whole.node = program.compute(Op.OR, whole, partial)
        partial.node = shift(Op.SHL, partial.node, 1)
        program.subtract(length, block)

    def place_in_block(run: Node, group: int) -> Var:
        if rows.groups > 1:  # each group's row is a word of the block
            words = bytes(at[0] for matrix in rows.outputs for at in matrix[group][:1] if at)
            word = program.resize(program.table_byte(words, shift(Op.SHR, run, 2)), run.type)
            run = program.compute(Op.OR, shift(Op.SHL, word, 2), program.compute(Op.AND, run, 3))
        return Var(program.compute(Op.XOR, run, _byte_swap(program)))

    run = program.var(0)
    with program.repeat_while((run, Relation.NE, len(rows.wanted_lanes)), run, work):
        chosen = program.node(0, U32)
        for group in range(rows.groups):
            wanted = Var(whole.node)
            with program.when((place_in_block(run.node, group), Relation.LT, length), wanted):
                wanted.node = program.compute(Op.OR, wanted, partial)
            chosen = program.compute(Op.OR, chosen, shift(Op.SHL, wanted.node, lanes * group))
        program.store(work, SLICE_BYTES * rows.wanted_lanes.start, chosen, native=True)
        program.add(work, SLICE_BYTES)
        program.add(run, 1)
    return program


def forget(program: Program) -> Program:
    work, length = program.arguments
    with program.repeat_while((length, Relation.NE, 0), work, length):
        program.store(work, 0, program.node(0, U32), native=True)
        program.add(work, U32.size)
        program.subtract(length, U32.size)
    return program


def mask_bytes(program: Program) -> Program:
    out, given, mask = program.arguments
    program.xor_bytes(out, given, mask, program.setting.cipher.key_bytes)
    return program


@contextmanager
def _work_area(
    program: Program, batch: Batch, key: Operand
) -> Iterator[tuple[Node, Callable[[Var], None]]]:
    """Gives the area, and what turns its rows of input into so many bytes of output."""
    work = program.buffer("work", batch.work_bytes)

    def run(count: Var) -> None:
        if batch.masked:
            program.call(CHOOSE_LANES.name, work, count)
        if program.signature.name != "ctr" or not _numbers_in_slices(program, batch.rows):
            program.call(TRANSPOSE_IN.name, work, len(batch.rows.inputs))
        program.call(batch.routine, key, work)
        program.call(
            (TRANSPOSE_OUT if batch.masked else TRANSPOSE_IN).name, work, len(batch.rows.outputs)
        )

    yield work, run
    if batch.masked:
        program.call(FORGET.name, work, batch.work_bytes)


def blocks(program: Program, batch: Batch) -> Program:
    """Serves one block, many, and a permutation's state."""
    arguments, block = program.arguments, program.block_bytes
    key, out, source = (Var(each.node) for each in (arguments * 3)[:3])
    length = Var(
        program.times(arguments[3].node, block) if len(arguments) > 3 else program.node(block)
    )
    with (
        _work_area(program, batch, key) as (work, run),
        program.while_((length, Relation.NE, 0), out, source, length),
    ):
        count = program.smaller(length, batch.blocks * block)
        program.call(GATHER.name, work, source, count)
        run(count)
        program.call(SCATTER.name, work, out, count)
        program.advance(out, source, length, count)
    return program


def counter_mode(program: Program, batch: Batch) -> Program:
    """A batch ends early where the counter's last byte carries."""
    key, out, source, length, counter = program.arguments
    block, last = program.block_bytes, program.block_bytes - 1
    with (
        _work_area(program, batch, key) as (work, run),
        program.while_((length, Relation.NE, 0), out, source, length),
    ):
        low = Var(program.resize(program.load(BYTE, counter, last), program.setting.size))
        room = program.smaller(program.compute(Op.SUB, 256, low), batch.blocks)
        whole = program.times(room.node, block)
        count = program.smaller(length, whole)
        program.call(NUMBER.name, work, counter, low)
        run(count)
        program.call(SCATTER_XORED.name, work, out, count, source)
        program.advance(out, source, length, count)
        unused = Var(program.compute(Op.SUB, whole, count))
        with program.while_((unused, Relation.GE, block), unused, room):
            program.subtract(unused, block)
            program.subtract(room, 1)
        program.add(low, room)
        program.store(counter, last, program.resize(low, BYTE))
        if last:
            with program.when((low, Relation.EQ, 256)):
                increment(program, counter, last - 1)
    return program


def stream(program: Program, batch: Batch) -> Program:
    key, out, source, length, nonce, counter = program.arguments
    status, cursors = checked_length(program, counter, length), (out, source, length, counter)
    with (
        _work_area(program, batch, key) as (work, run),
        program.while_((length, Relation.NE, 0), *cursors),
    ):
        count = program.smaller(length, batch.blocks * program.block_bytes)
        program.call(NUMBER.name, work, nonce, counter)
        run(count)
        program.call(SCATTER_XORED.name, work, out, count, source)
        program.advance(out, source, length, count)
        program.add(counter, batch.blocks)
    return program.returning(status)


def key_plane(program: Program) -> int:
    """How far apart a setter keeps the key's two shares."""
    size = program.setting.cipher.key_bytes
    return size + -size % U32.size


def set_key(program: Program, schedule: str) -> Program:
    """The key, or each of its shares, gets a fresh mask before anything else is done with it."""
    structure, *given = program.arguments
    plane = key_plane(program)
    first = program.buffer("shares", 2 * plane)
    program.call(RANDOM, first, program.setting.cipher.key_bytes)
    routine = MASK_SHARE if len(given) > 1 else MASK_KEY
    for place, share in zip((program.compute(Op.ADD, first, plane), first), given, strict=False):
        program.call(routine.name, place, share, first)
    program.call(schedule, structure, first)
    program.call(FORGET.name, first, 2 * plane)
    return program

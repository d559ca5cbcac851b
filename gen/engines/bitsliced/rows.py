"""The routines that move blocks between memory and the rows of the work area.

A batch is gathered into matrices of 32 rows, one row for each lane. Transposed, each row is a
slice.
"""

from collections.abc import Iterable, Iterator, Sequence

from ...abi.signatures import local
from ...ir.builder import ByteRef, bytes_of
from ...ir.nodes import BYTE, U32, Node, Op, Relation
from ...program.blocks import Numbering
from ...program.logic import Logic
from ...program.program import Program, Var
from ...program.steps import LANES, SLICE_BYTES
from .kernel import Position, Rows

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
AFTER_ROUNDS = TRANSPOSE_OUT, SCATTER, SCATTER_XORED


def transpose(program: Program) -> None:
    """Exchange blocks of d bits between rows d apart, for each power of two, near rows first."""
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


def _places(
    matrices: Sequence[Sequence[Sequence[Position]]],
) -> Iterator[tuple[int, Sequence[Position]]]:
    """List the rows of the first block: each one's offset in the work area, and its bytes."""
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


def gather(program: Program, rows: Rows) -> None:
    work, source, length = program.arguments
    with program.repeat_while((length, Relation.NE, 0), work, source, length):
        _put(program, rows, work, program.words(program.read(source, program.block_bytes)))
        program.add(source, program.block_bytes)
        program.subtract(length, program.block_bytes)


def numbers_in_slices(numbering: Numbering, rows: Rows) -> bool:
    return numbering.in_last_byte and rows.groups == 1


def _byte_swap(program: Program) -> int:
    """Return what to XOR with a byte's place in memory to get its place among the slices."""
    cipher = program.setting.cipher
    return cipher.word.size - 1 if cipher.order == "big" else 0


def _number_slices(program: Program) -> None:
    """Write counters straight into slices: each fixed bit fills one, and the last byte counts."""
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
        logic, carry = Logic(builder), [program.node(0, U32)]
        for bit, start in enumerate(bits(first.node)):
            lanes = program.node(sum((lane >> bit & 1) << lane for lane in range(LANES)), U32)
            total, carry[:] = logic.add([start], [lanes], carry)
            yield from total

    at = program.var(0)
    with program.while_((at, Relation.NE, last), at):
        put(at.node, bits(program.load(BYTE, fixed, at, public=True)))
        program.add(at, 1)
    put(program.node(last), counted())


def number(program: Program, rows: Rows, numbering: Numbering) -> None:
    """Fill a whole batch. Lanes past a carry get wrong blocks, which no caller uses."""
    if numbers_in_slices(numbering, rows):
        _number_slices(program)
        return
    work, fixed, first = program.arguments
    left, data = program.var(LANES // rows.groups), numbering.read(program, fixed)
    with program.repeat_while((left, Relation.NE, 0), work, first, left):
        _put(program, rows, work, numbering.words(program, data, first.node))
        program.add(first, 1)
        program.subtract(left, 1)


def scatter(program: Program, rows: Rows) -> None:
    """Store blocks, or XOR them with any number of bytes at a fourth argument."""
    work, out, length, *source = program.arguments
    block = program.block_bytes
    with program.while_((length, Relation.GE, block), work, out, length, *source):
        program.deliver(out, source[0] if source else None, _take(program, rows, work))
        program.add(work, SLICE_BYTES)
        for cursor in (out, *source):
            program.add(cursor, block)
        program.subtract(length, block)
    if source:
        with program.when((length, Relation.NE, 0)):
            buffer = program.buffer("block", block, in_clear=True)
            program.write(buffer, _take(program, rows, work), native=True)
            program.xor_bytes(out, source[0], buffer, length)
            program.zero(buffer, block)


def choose_lanes(program: Program, rows: Rows) -> None:
    """Store, for each run of eight output slices, a bit for each lane that the caller gets."""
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

"""The functions of the C interface, each doing all its work twice: once in each of two records."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ..abi.module import STATUS_OK
from ..describe.ciphers import NONCE_BYTES
from ..ir.builder import ByteRef, bytes_of
from ..ir.nodes import BYTE, U32, Node, Op, Relation
from ..program.program import Kernel, Operand, Program, Var
from . import streaming
from .keystream import checked_length, increment
from .records import Records


def _transformed(program: Program, kernel: Kernel, source: Node) -> list[ByteRef]:
    return program.run(kernel, program.words(program.read(source, program.block_bytes)))


def one_block(program: Program, kernel: Kernel) -> Program:
    """Or a permutation's state."""
    block, twice = program.block_bytes, Records(program, program.block_bytes)
    out, source = ("out", "in") if "in" in twice.types else ("state", "state")
    with twice.each_pass() as record:
        twice.write(record, 0, _transformed(program, kernel, twice.get(record, source)))
    twice.release(out, block)
    return twice.conclude(lambda: twice.zero(out, block), [out])


def set_key(
    program: Program, size: int, aligned: bool, fill: Callable[[Node, Node], None]
) -> Program:
    """`fill` takes the addresses of a structure and a key, and writes every byte of the first."""
    twice = Records(program, size)
    with twice.each_pass() as record:
        fill(twice.at(record), twice.get(record, "key"))
    twice.release("k", size, aligned=aligned)
    cursors, type = (
        (Var(twice.at(twice.first)), Var(twice.at(twice.second))),
        twice.pieces(size, True),
    )

    def forget() -> None:
        for cursor in cursors:
            program.store(cursor, 0, program.node(0, type), native=True)

    twice.walk(cursors, size, type, forget)
    program.fence()
    for cursor, record in zip(cursors, (twice.first, twice.second), strict=True):
        twice.expect(cursor, twice.at(record, size))
    return twice.conclude(lambda: twice.zero("k", size), ["k"])


@contextmanager
def _piece_by_piece(twice: Records, total: str, count: int | str) -> Iterator[Node]:
    """Loops until the field `done` reaches `total`. Each pass leaves its output's place in `to`."""
    program = twice.program

    def remaining(record: Node) -> Node:
        return program.compute(Op.SUB, twice.get(record, total), twice.get(record, "done"))

    left = Var(remaining(twice.first))
    with program.while_((left, Relation.NE, 0), left, twice.bad):
        program.fence()  # no burst skips both the loop's own test and the next
        with program.when((Var(remaining(twice.second)), Relation.EQ, 0), twice.bad):
            twice.bad.node = program.node(1, U32)  # a fault made the loop run on
        for each in (twice.first, twice.second):
            twice.put(each, "passes", 0)
        with twice.each_pass() as record:
            yield record
        twice.release("to", count)
        left.node = remaining(twice.first)
        with program.when((twice.bad, Relation.NE, 0), left):
            left.node = program.node(0)
    program.fence()
    twice.expect(remaining(twice.second), 0)


def many_blocks(program: Program, kernel: Kernel) -> Program:
    block = program.block_bytes
    twice = Records(program, block, "done", "to")
    with _piece_by_piece(twice, "blocks", block) as record:
        done = twice.get(record, "done")
        offset = program.times(done, block)
        twice.put(record, "to", program.compute(Op.ADD, twice.get(record, "out"), offset))
        twice.put(record, "done", program.compute(Op.ADD, done, 1))
        source = program.compute(Op.ADD, twice.get(record, "in"), offset)
        twice.write(record, 0, _transformed(program, kernel, source))

    def wipe() -> None:
        twice.zero("out", program.times(twice.get(twice.first, "blocks"), block))

    return twice.conclude(wipe, ["out", "blocks"])


def _xor_piece(twice: Records, record: Node, keystream: Node, available: Operand) -> Node:
    """Make the next piece of output at the start of the record's data. Returns its length."""
    program, done = twice.program, twice.get(record, "done")
    count = program.smaller(program.compute(Op.SUB, twice.get(record, "length"), done), available)
    piece, text = Var(twice.at(record)), Var(program.compute(Op.ADD, twice.get(record, "in"), done))
    key = piece if keystream is piece.node else Var(keystream)

    def mask() -> None:
        pair = (program.load(BYTE, cursor, 0) for cursor in (key, text))
        program.store(piece, 0, program.compute(Op.XOR, *pair))

    twice.walk(list(dict.fromkeys((piece, key, text))), count, BYTE, mask, checks=False)
    # Counted from the pointer, so that the records differ if it went astray.
    count.node = program.compute(Op.SUB, program.compute(Op.SUB, piece, record), twice.data)
    twice.put(record, "to", program.compute(Op.ADD, twice.get(record, "out"), done))
    twice.put(record, "count", count)
    twice.put(record, "done", program.compute(Op.ADD, done, count))
    return count.node


def _counted_block(twice: Records, kernel: Kernel, record: Node, to: int, counter: int) -> None:
    """Encrypt the counter block at one offset in the record's data, and then advance it."""
    program = twice.program
    twice.write(record, to, _transformed(program, kernel, twice.at(record, counter)))
    start = twice.data + counter
    last = start + program.block_bytes - 1

    def plus(at: int, carry: Node) -> Node:
        byte = program.resize(program.load(BYTE, record, at), carry.type)
        return program.compute(Op.ADD, byte, carry)

    total = lowest = plus(last, program.node(1))
    for at in reversed(range(start, last)):  # no loop, whose index could stray
        total = plus(at, program.builder.unary(Op.SHR, total, BYTE.bits))
        program.store(record, at, program.resize(total, BYTE))
    program.store(record, last, program.resize(lowest, BYTE))  # it always changes, so it goes last


def _numbered_block(program: Program, kernel: Kernel, nonce: Node, number: Node) -> list[ByteRef]:
    return program.run(kernel, [*program.words(program.read(nonce, NONCE_BYTES)), number])


def _whole_words(size: int) -> int:
    return size + -size % U32.size


def _agreed_status(twice: Records) -> Node:
    """From both records, so that one faulty load cannot turn a refusal into OK."""
    statuses = (twice.get(record, "status", U32) for record in (twice.first, twice.second))
    return twice.program.compute(Op.AND, *statuses)


def counter_mode(program: Program, kernel: Kernel) -> Program:
    block = program.block_bytes
    gap = _whole_words(block)  # from the piece to the record's own counter
    twice = Records(program, gap + block, "done", "to", "count")
    twice.clear(range(block, gap))
    twice.fetch("counter", block, gap)
    with _piece_by_piece(twice, "length", "count") as record:
        _counted_block(twice, kernel, record, 0, gap)
        _xor_piece(twice, record, twice.at(record), block)
    twice.compare(twice.at(twice.first, gap), twice.at(twice.second, gap), block, both_aligned=True)
    untouched = Var(twice.bad.node)  # not zero if the caller's counter stays as it was
    twice.release("counter", block, gap)

    def wipe_and_advance() -> None:
        length, counter = twice.get(twice.first, "length"), Var(twice.get(twice.first, "counter"))
        twice.zero("out", length)
        with program.when((untouched, Relation.EQ, 0)):
            program.copy(counter, twice.at(twice.second, gap), block)
        at = program.var(0)
        with (
            program.when((untouched, Relation.NE, 0)),
            program.while_((at, Relation.LT, length), at),
        ):
            increment(program, counter, block - 1)
            program.add(at, block)

    return twice.conclude(wipe_and_advance, ["out", "length", "counter"])


def stream(program: Program, kernel: Kernel) -> Program:
    twice = Records(program, program.block_bytes, "done", "to", "count", "status")
    for record in (twice.first, twice.second):
        length = Var(twice.get(record, "length"))
        twice.put(
            record, "status", checked_length(program, Var(twice.get(record, "counter")), length)
        )
        twice.put(record, "length", length)
        program.fence()
    twice.compare(twice.first, twice.second, twice.data, both_aligned=True)
    with _piece_by_piece(twice, "length", "count") as record:
        number = twice.get(record, "counter")
        twice.write(record, 0, _numbered_block(program, kernel, twice.get(record, "nonce"), number))
        twice.put(record, "counter", program.compute(Op.ADD, number, 1))
        _xor_piece(twice, record, twice.at(record), program.block_bytes)
    return twice.conclude(
        lambda: twice.zero("out", twice.get(twice.first, "length")),
        ["out", "length"],
        _agreed_status(twice),
    )


def _mark_faulted(program: Program, states: list[Node]) -> None:
    for state in states:
        program.store(state, streaming.FAULTED, program.node(-1, BYTE))


def init(program: Program) -> Program:
    """It has no status, so a fault marks the state, and the next update fails."""
    size = streaming.state_bytes(program.setting.cipher)
    twice = Records(program, size)
    with twice.each_pass() as record:
        counter = twice.get(record, "counter")
        if "nonce" in twice.types:
            start = bytes_of([counter]) + program.read(twice.get(record, "nonce"), NONCE_BYTES)
        else:
            start = program.read(counter, program.block_bytes)
        twice.write(record, 0, [*[None] * (size - len(start)), *start])
    twice.release("s", size)

    def mark() -> None:
        # If the two pointers differ, one is right. An old state must not live on as a new one.
        _mark_faulted(program, [twice.get(each, "s") for each in (twice.first, twice.second)])

    return twice.conclude(mark, [])


def update(program: Program, kernel: Kernel) -> Program:
    """Each record works on its own copy of the state, which is stored back last."""
    cipher, block = program.setting.cipher, program.block_bytes
    size, gap = streaming.state_bytes(cipher), _whole_words(block)
    keystream, is_stream = gap + streaming.KEYSTREAM, cipher.kind == "stream"
    position, fields = keystream + block, ["status"] if is_stream else []
    twice = Records(program, gap + size, "done", "to", "count", *fields)

    def unused_in(record: Node) -> Var:
        count = program.load(streaming.COUNT, twice.at(record, gap), streaming.UNUSED, native=True)
        return Var(program.resize(count, program.setting.size))

    def expect_unmarked(record: Node) -> None:
        twice.expect(program.load(BYTE, twice.at(record, gap), streaming.FAULTED), 0)

    twice.clear(range(gap))
    twice.fetch("s", size, gap)
    for record in (twice.first, twice.second) if is_stream else ():
        length, status = Var(twice.get(record, "length")), program.var(STATUS_OK, U32)
        state = Var(twice.at(record, gap))
        streaming.check_length(program, state, length, unused_in(record), status)
        twice.put(record, "status", status)
        twice.put(record, "length", length)
        program.fence()
    twice.compare(twice.first, twice.second, twice.size, both_aligned=True)
    expect_unmarked(twice.first)
    with _piece_by_piece(twice, "length", "count") as record:
        unused = unused_in(record)
        with program.when((unused, Relation.EQ, 0), unused):
            if is_stream:
                number = program.load(U32, twice.at(record, position), 0)
                nonce = twice.at(record, position + U32.size)
                twice.write(record, keystream, _numbered_block(program, kernel, nonce, number))
                streaming.advance(program, record, twice.data + gap, 1)
            else:
                _counted_block(twice, kernel, record, keystream, position)
            unused.node = program.node(block)
        start = program.compute(Op.SUB, twice.at(record, position), unused)
        program.subtract(unused, _xor_piece(twice, record, start, unused))
        left = program.resize(unused, streaming.COUNT)
        twice.write(record, gap + streaming.UNUSED, bytes_of([left]))
    expect_unmarked(twice.second)  # far from the first test, so that no fault defeats both
    twice.release("s", size, gap)

    def wipe_and_mark() -> None:
        twice.zero("out", twice.get(twice.first, "length"))
        _mark_faulted(program, [twice.get(twice.first, "s")])

    verdict = _agreed_status(twice) if is_stream else STATUS_OK
    return twice.conclude(wipe_and_mark, ["out", "length", "s"], verdict)

"""Modes that do all their work twice, so that no single fault gives a wrong result unnoticed.

Each pass has its own record on the stack, with its own copy of every pointer, count and counter.
The records are compared, the output is stored from the first, and read back through the second.
A fault that strikes a check leaves the data right, so the checks need no copies. They only have to
lie further from what they check than a burst of skips reaches, and outside its conditionals.
Nothing is called, since a faulty return address could jump past them.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from roundsmith.gen.describe.ciphers import NONCE_BYTES
from roundsmith.gen.ir.nodes import BYTE, U32, Access, Mark, Node, Op, Origin, Relation, Type
from roundsmith.gen.modes.keystream import checked_length, increment
from roundsmith.gen.modes.program import Kernel, Operand, Program, Var
from roundsmith.gen.module import STATUS_FAILED, STATUS_OK

_LONGEST_UNROLLED = 64  # bytes


class _Twice:
    """A record has a word for each argument and each of `fields`, and then `data_bytes`."""

    def __init__(self, program: Program, data_bytes: int, *fields: str) -> None:
        self.program = program
        names = [parameter.name for parameter in program.signature.parameters]
        self.types = {n: arg.node.type for n, arg in zip(names, program.arguments, strict=True)}
        self.types |= dict.fromkeys((*fields, "passes"), program.setting.size)
        self.offsets = {name: U32.size * at for at, name in enumerate(self.types)}
        self.data = U32.size * len(self.types)
        self.size = self.data + data_bytes
        self.first, self.second = (program.buffer(name, self.size) for name in ("first", "second"))
        self.bad = program.var(0, U32)
        for record in (self.first, self.second):
            program.builder.origin = Origin(mark=Mark.WINDOW * (record is self.first))
            for name, argument in zip(names, program.arguments, strict=True):
                self.put(record, name, argument)
            program.builder.origin = Origin()
            for name in (*fields, "passes"):
                self.put(record, name, 0)
            program.fence()

    def get(self, record: Operand, name: str, like: Type | None = None) -> Node:
        program, access = self.program, Access(U32.size, native=True)
        place = program.node(self.offsets[name])
        return program.builder.load(like or self.types[name], program.node(record), place, access)

    def put(self, record: Operand, name: str, value: Operand) -> None:
        program, access = self.program, Access(U32.size, native=True)
        place = program.node(self.offsets[name])
        program.builder.store(program.node(record), place, program.node(value), access)

    def at(self, record: Operand, offset: int = 0) -> Node:
        return self.program.compute(Op.ADD, record, self.data + offset)

    def expect(self, a: Operand, b: Operand) -> None:
        program = self.program
        words = [program.resize(each, U32) for each in (a, b)]
        self.bad.node = program.compute(Op.OR, self.bad, program.compute(Op.XOR, *words))

    @contextmanager
    def each_pass(self) -> Iterator[Node]:
        """One copy of the code serves both. Afterwards, the records must be the same."""
        program = self.program
        record, left = Var(self.first), program.var(2)
        with program.repeat_while((left, Relation.NE, 0), record, left):
            program.fence(self.get(record, "k") if "k" in self.types else None)
            yield record.node
            # This always changes, so stores that went astray are always missed.
            self.put(record, "passes", program.compute(Op.ADD, self.get(record, "passes"), 1))
            record.node = self.second
            program.subtract(left, 1)
        program.fence()
        self.compare(self.first, self.second, self.size, both_aligned=True)

    def pieces(self, count: Operand, aligned: bool) -> Type:
        whole_words = isinstance(count, int) and not count % U32.size
        return U32 if whole_words and aligned else BYTE

    def walk(
        self,
        a: Var,
        b: Var,
        count: Operand,
        type: Type,
        each: Callable[[], None],
        checks: bool = True,
    ) -> None:
        program, left = self.program, self.program.var(count)
        with program.while_((left, Relation.NE, 0), a, b, left, *[self.bad] * checks):
            each()
            program.add(a, type.size)
            program.add(b, type.size)
            program.subtract(left, type.size)

    def compare(self, a: Node, b: Node, count: Operand, both_aligned: bool = False) -> None:
        """`b` lies in a record."""
        program = self.program
        if isinstance(count, int) and count <= _LONGEST_UNROLLED + self.data:
            for at, type in program.pieces(count):
                self.expect(
                    program.load(type, a, at, both_aligned), program.load(type, b, at, True)
                )
            return
        type, cursors = self.pieces(count, both_aligned), (Var(a), Var(b))
        self.walk(
            *cursors,
            count,
            type,
            lambda: self.expect(*(program.load(type, c, 0, True) for c in cursors)),
        )

    def release(self, field: str, count: int | str, offset: int = 0, aligned: bool = False) -> None:
        """Copy data to where `field` points. `count` is a number of bytes, or the field with it."""
        program, address = self.program, self.program.setting.address

        def amount(record: Node) -> Operand:
            return count if isinstance(count, int) else self.get(record, count)

        to, source = Var(self.get(self.first, field, address)), Var(self.at(self.first, offset))
        unrolled = isinstance(count, int) and count <= _LONGEST_UNROLLED
        with program.when((self.bad, Relation.EQ, 0), to, source, self.bad):
            if isinstance(count, int) and unrolled:
                program.write(to, program.read(source, count, native=True))
            else:
                type = self.pieces(count, aligned) if isinstance(count, int) else BYTE
                self.walk(
                    *(to, source, amount(self.first), type),
                    lambda: program.store(to, 0, program.load(type, source, 0, True), True),
                )
        program.fence()
        # The pointer itself is checked too: a stray store may leave the right bytes in place.
        proper = self.get(self.second, field, address)
        self.expect(
            to, proper if unrolled else program.compute(Op.ADD, proper, amount(self.second))
        )
        self.compare(proper, self.at(self.second, offset), amount(self.second), aligned)

    def conclude(
        self,
        on_fault: Callable[[], None],
        trusts: Sequence[str],
        status: Operand = STATUS_OK,
    ) -> Program:
        """`on_fault` runs only if the records agree on the arguments that it `trusts`."""
        program, result = self.program, self.program.var(status, U32)
        with program.when((self.bad, Relation.NE, 0), result):
            self.bad = program.var(0, U32)
            for name in trusts:
                self.expect(self.get(self.first, name), self.get(self.second, name))
            with program.when((self.bad, Relation.EQ, 0)):
                on_fault()
            result.node = program.node(STATUS_FAILED, U32)
        # If a later call fails to fill its records, what is left of these must not agree.
        self.put(self.first, "passes", -1)
        return program.returning(result)

    def zero(self, field: str, count: Operand) -> None:
        with self.program.when((self.program.var(count), Relation.NE, 0)):
            self.program.zero(self.get(self.first, field), count)


def _transform(twice: _Twice, kernel: Kernel, record: Node, source: Node) -> None:
    program = twice.program
    words = program.words(program.read(source, program.block_bytes))
    program.write(twice.at(record), program.run(kernel, words), native=True)


def one_block(program: Program, kernel: Kernel) -> Program:
    """Or a permutation's state."""
    block, twice = program.block_bytes, _Twice(program, program.block_bytes)
    out, source = ("out", "in") if "in" in twice.types else ("state", "state")
    with twice.each_pass() as record:
        _transform(twice, kernel, record, twice.get(record, source))
    twice.release(out, block)
    return twice.conclude(lambda: twice.zero(out, block), [out])


def set_key(
    program: Program, size: int, aligned: bool, fill: Callable[[Node, Node], None]
) -> Program:
    """`fill` takes the addresses of a structure and a key, and writes every byte of the first."""
    twice = _Twice(program, size)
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

    twice.walk(*cursors, size, type, forget)
    program.fence()
    for cursor, record in zip(cursors, (twice.first, twice.second), strict=True):
        twice.expect(cursor, twice.at(record, size))
    return twice.conclude(lambda: twice.zero("k", size), ["k"])


@contextmanager
def _piece_by_piece(twice: _Twice, total: str, count: int | str) -> Iterator[Node]:
    """Loops until the field `done` reaches `total`. Each pass leaves its output's place in `to`."""
    program = twice.program

    def remaining(record: Node) -> Node:
        return program.compute(Op.SUB, twice.get(record, total), twice.get(record, "done"))

    left = Var(remaining(twice.first))
    with program.while_((left, Relation.NE, 0), left, twice.bad):
        with program.when((Var(remaining(twice.second)), Relation.EQ, 0), twice.bad):
            twice.bad.node = program.node(1, U32)  # a fault made the loop run on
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
    twice = _Twice(program, block, "done", "to")
    with _piece_by_piece(twice, "blocks", block) as record:
        done = twice.get(record, "done")
        offset = program.times(done, block)
        twice.put(record, "to", program.compute(Op.ADD, twice.get(record, "out"), offset))
        twice.put(record, "done", program.compute(Op.ADD, done, 1))
        _transform(twice, kernel, record, program.compute(Op.ADD, twice.get(record, "in"), offset))

    def wipe() -> None:
        twice.zero("out", program.times(twice.get(twice.first, "blocks"), block))

    return twice.conclude(wipe, ["out", "blocks"])


def _xor_piece(twice: _Twice, record: Node) -> None:
    """Turn the record's keystream into the next piece of output."""
    program, done = twice.program, twice.get(record, "done")
    count = program.smaller(
        program.compute(Op.SUB, twice.get(record, "length"), done), program.block_bytes
    )
    cursors = Var(twice.at(record)), Var(program.compute(Op.ADD, twice.get(record, "in"), done))

    def mask() -> None:
        text = program.compute(Op.XOR, *(program.load(BYTE, cursor, 0) for cursor in cursors))
        program.store(cursors[0], 0, text)

    twice.walk(*cursors, count, BYTE, mask, checks=False)
    # Counted from the pointer, so that the records differ if it went astray.
    count.node = program.compute(Op.SUB, program.compute(Op.SUB, cursors[0], record), twice.data)
    twice.put(record, "to", program.compute(Op.ADD, twice.get(record, "out"), done))
    twice.put(record, "count", count)
    twice.put(record, "done", program.compute(Op.ADD, done, count))


def counter_mode(program: Program, kernel: Kernel) -> Program:
    block = program.block_bytes
    gap = block + -block % U32.size  # from the piece to the record's own counter
    twice = _Twice(program, gap + block, "done", "to", "count")
    for record in (twice.first, twice.second):
        for padding in range(block, gap):
            program.store(record, twice.data + padding, program.node(0, BYTE), native=True)
        counter = program.read(twice.get(record, "counter"), block)
        program.write(twice.at(record, gap), counter, native=True)
        program.fence()
    with _piece_by_piece(twice, "length", "count") as record:
        _transform(twice, kernel, record, twice.at(record, gap))
        carry = program.node(1)  # no loop, whose index could stray
        for at in reversed(range(twice.data + gap, twice.size)):
            byte = program.resize(program.load(BYTE, record, at), carry.type)
            total = program.compute(Op.ADD, byte, carry)
            program.store(record, at, program.resize(total, BYTE))
            carry = program.builder.unary(Op.SHR, total, BYTE.bits)
        _xor_piece(twice, record)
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
    twice = _Twice(program, program.block_bytes, "done", "to", "count", "status")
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
        twice.put(record, "counter", program.compute(Op.ADD, number, 1))
        words = program.words(program.read(twice.get(record, "nonce"), NONCE_BYTES))
        program.write(twice.at(record), program.run(kernel, [*words, number]), native=True)
        _xor_piece(twice, record)
    status = twice.get(twice.first, "status", U32)
    return twice.conclude(
        lambda: twice.zero("out", twice.get(twice.first, "length")), ["out", "length"], status
    )

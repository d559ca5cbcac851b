"""Two records of one call, so that no single fault gives a wrong result unnoticed.

Each pass has its own record on the stack, with its own copy of every pointer, count and counter.
The records are compared, the output is stored from the first, and read back through the second.
A fault that strikes a check leaves the data right, so the checks need no copies. They only have to
lie further from what they check than a burst of skips reaches, and outside its conditionals.
Nothing is called, since a faulty return address could jump past them.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from ..abi.module import STATUS_FAILED, STATUS_OK
from ..ir.builder import ByteRef
from ..ir.nodes import BYTE, U32, Access, Mark, Node, Op, Origin, Relation, Type
from ..program.program import Operand, Program, Var

_LONGEST_UNROLLED = 64  # bytes


class Records:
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

    def write(self, record: Node, offset: int, data: Sequence[ByteRef]) -> None:
        """Follow this at once with a store that always changes the record, such as a count.

        Both go through the record's own pointer, and so stray together. These stores alone might
        not be missed: the record may hold the right bytes already, from an earlier call.
        """
        program = self.program
        for at, type in program.pieces(len(data)):
            value = program.builder.shuffle(type, data[at : at + type.size])
            program.store(record, self.data + offset + at, value, native=True)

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
        self.expect(self.get(self.second, "passes"), 1)  # they would also agree after two each

    def pieces(self, count: Operand, aligned: bool) -> Type:
        whole_words = isinstance(count, int) and not count % U32.size
        return U32 if whole_words and aligned else BYTE

    def walk(
        self,
        cursors: Sequence[Var],
        count: Operand,
        type: Type,
        each: Callable[[], None],
        checks: bool = True,
    ) -> None:
        program, left = self.program, self.program.var(count)
        changing = [*cursors, left, self.bad] if checks else [*cursors, left]
        with program.while_((left, Relation.NE, 0), *changing):
            each()
            for cursor in cursors:
                program.add(cursor, type.size)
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
            cursors,
            count,
            type,
            lambda: self.expect(*(program.load(type, c, 0, True) for c in cursors)),
        )

    def fetch(self, field: str, count: int, offset: int) -> None:
        """Each record copies the bytes that its own `field` points to."""
        program = self.program
        for record in (self.first, self.second):
            source = self.get(record, field)
            for at, type in program.pieces(count):
                place = self.data + offset + at
                program.store(record, place, program.load(type, source, at), native=True)
            program.fence()

    def clear(self, padding: range) -> None:
        """Bytes that no pass writes are compared too."""
        for record in (self.first, self.second):
            for at in padding:
                self.program.store(record, self.data + at, self.program.node(0, BYTE), native=True)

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
                    *((to, source), amount(self.first), type),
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

"""Two records of one call, so that no single fault gives a wrong result unnoticed.

Each pass has its own record on the stack, with its own copy of every pointer, count and counter.
The records are compared, the output is stored from the first, and read back through the second.
A fault that strikes a check leaves the data right, so the checks need no copies. They only have to
lie further from what they check than a burst of skips reaches, and outside its conditionals.
Nothing is called, since a faulty return address could jump past them.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from ...abi.module import STATUS_FAILED
from ...abi.signatures import Signature
from ...ir.nodes import BYTE, U32, Access, Mark, Node, Op, Origin, Relation, Type
from ...ir.taint import COPIES, PUBLIC
from ...program.program import Operand, Program, Var

_LONGEST_UNROLLED = 64  # bytes of data
_MOST_COMPACT_PIECES = 4  # for size; a loop is as long as about so many accesses


def field_offsets(signature: Signature, fields: Sequence[str]) -> dict[str, int]:
    """Where a record keeps each argument, and then each of `fields`."""
    names = [*(parameter.name for parameter in signature.parameters), *fields]
    return {name: U32.size * at for at, name in enumerate(names)}


class Records:
    """The two records of a call, and the checks on them.

    A record has a word for each argument and each of `fields`, then data, and then scratch.
    All but the scratch is compared. `bad` is not zero once a fault has shown.
    """

    def __init__(
        self, program: Program, fields: Sequence[str], data_bytes: int, scratch_bytes: int
    ) -> None:
        self.program, fields = program, [*fields, "passes", "seals"]
        names = [parameter.name for parameter in program.signature.parameters]
        self.types = {n: arg.node.type for n, arg in zip(names, program.arguments, strict=True)}
        self.types |= dict.fromkeys(fields, program.setting.size)
        self.offsets = field_offsets(program.signature, fields)
        self.data = U32.size * len(self.types)
        self.size = self.data + data_bytes
        self.both = self.first, self.second = [
            program.buffer(name, self.size + scratch_bytes, copy)
            for name, copy in zip(("first", "second"), COPIES, strict=True)
        ]
        self.bad = program.var(0, U32)
        for record in self.both:
            program.builder.origin = Origin(mark=Mark.WINDOW if record is self.first else "")
            for name, argument in zip(names, program.arguments, strict=True):
                self.put(record, name, argument)
            program.builder.origin = Origin()
            for name in fields:
                self.put(record, name, 0)
            program.fence()

    def get(self, record: Operand, name: str, like: Type | None = None) -> Node:
        program, access = self.program, Access(U32.size, native=True, taint=PUBLIC)
        place = program.node(self.offsets[name])
        return program.builder.load(like or self.types[name], program.node(record), place, access)

    def put(self, record: Operand, name: str, value: Operand) -> None:
        program, access = self.program, Access(U32.size, native=True)
        place = program.node(self.offsets[name])
        program.builder.store(program.node(record), place, program.node(value), access)

    def at(self, record: Operand, offset: int = 0) -> Node:
        return self.program.compute(Op.ADD, record, self.data + offset)

    def seal(self, record: Node, address: Node) -> None:
        """Note in the record that stores went to `address`.

        This always changes the record, and in the same way for both. If the stores strayed, either
        the note differs, or it strayed with them and is missed.
        """
        program, seals = self.program, self.get(record, "seals")
        if address is record:
            self.put(record, "seals", program.compute(Op.ADD, seals, 1))
        else:  # in this order, so that no part of it can be computed before the stores
            total = program.compute(Op.ADD, address, seals)
            self.put(record, "seals", program.compute(Op.SUB, total, record))

    def expect(self, a: Operand, b: Operand) -> None:
        program = self.program
        words = [program.resize(each, U32) for each in (a, b)]
        self.bad.node = program.compute(Op.OR, self.bad, program.compute(Op.XOR, *words))

    @contextmanager
    def each_pass(self) -> Iterator[Node]:
        """Run one copy of the code on each record. Afterwards, the two must be the same."""
        program = self.program
        record, left = Var(self.first), program.var(2)
        with program.repeat_while((left, Relation.NE, 0), record, left):
            program.fence(self.get(record, "k") if "k" in self.types else None)
            yield record.node
            self.put(record, "passes", program.compute(Op.ADD, self.get(record, "passes"), 1))
            record.node = self.second
            program.subtract(left, 1)
        program.fence()
        self.compare_both()
        self.expect(self.get(self.second, "passes"), 1)  # they would also agree after two each

    def is_unrolled(self, count: int, longest: int = _LONGEST_UNROLLED) -> bool:
        """Whether straight code goes through so many bytes."""
        if self.program.setting.compact:
            return count <= _MOST_COMPACT_PIECES * self.program.setting.access_bytes
        return count <= longest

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
        loop = program.repeat_while if isinstance(count, int) else program.while_
        with loop((left, Relation.NE, 0), *changing):
            each()
            for cursor in cursors:
                program.add(cursor, type.size)
            program.subtract(left, type.size)

    def compare_both(self) -> None:
        self.compare(self.first, self.second, self.size, both_aligned=True)

    def compare(self, a: Node, b: Node, count: Operand, both_aligned: bool = False) -> None:
        """Expect `count` bytes at `a` to equal those at `b`, which lies in a record."""
        program = self.program
        if isinstance(count, int) and self.is_unrolled(count, _LONGEST_UNROLLED + self.data):
            for at, type in program.pieces(count):
                self.expect(
                    program.load(type, a, at, both_aligned), program.load(type, b, at, True)
                )
        else:
            type, cursors = self.pieces(count, both_aligned), (Var(a), Var(b))
            self.walk(
                *(cursors, count, type),
                lambda: self.expect(*(program.load(type, c, 0, True) for c in cursors)),
            )
        self.bad.node = program.builder.declassify(self.bad.node)

    def fetch(self, field: str, place: range) -> None:
        """Copy into `place` in each record's data the bytes that its own `field` points to."""
        program = self.program
        for record in self.both:
            source = self.get(record, field)
            if self.is_unrolled(len(place), longest=len(place)):
                for at, type in program.pieces(len(place)):
                    offset = self.data + place.start + at
                    program.store(record, offset, program.load(type, source, at), native=True)
                program.fence()
            else:
                to = Var(self.at(record, place.start))
                self.copy(to, Var(source), len(place), BYTE)
                program.fence()
                self.expect(to, self.at(record, place.stop))  # or else the stores have strayed

    def copy(self, to: Var, source: Var, count: Operand, type: Type) -> None:
        def one_piece() -> None:
            self.program.store(to, 0, self.program.load(type, source, 0, True), True)

        self.walk((to, source), count, type, one_piece)

    def clear(self, unwritten: Iterable[int]) -> None:
        """Zero the words that hold these bytes of data, since they are compared too."""
        for record in self.both:
            for at in dict.fromkeys(at - at % U32.size for at in unwritten):
                self.program.store(record, self.data + at, self.program.node(0, U32), native=True)

    def forget(self, size: int) -> None:
        """Zero the first `size` bytes of data in both."""
        program, type = self.program, self.pieces(size, aligned=True)
        cursors = [Var(self.at(record)) for record in self.both]

        def zero() -> None:
            for cursor in cursors:
                program.store(cursor, 0, program.node(0, type), native=True)

        self.walk(cursors, size, type, zero, checks=False)
        program.fence()
        for cursor, record in zip(cursors, self.both, strict=True):
            self.expect(cursor, self.at(record, size))

    def release(self, field: str, count: int | str, offset: int = 0, aligned: bool = False) -> None:
        """Copy data to where `field` points. `count` is a number of bytes, or the field with it."""
        program, address = self.program, self.program.setting.address

        def amount(record: Node) -> Operand:
            return count if isinstance(count, int) else self.get(record, count)

        to, source = Var(self.get(self.first, field, address)), Var(self.at(self.first, offset))
        unrolled = isinstance(count, int) and self.is_unrolled(count)
        with program.when((self.bad, Relation.EQ, 0), to, source, self.bad):
            if isinstance(count, int) and unrolled:
                program.write(to, program.read(source, count, native=True))
            else:
                type = self.pieces(count, aligned) if isinstance(count, int) else BYTE
                self.copy(to, source, amount(self.first), type)
        program.fence()
        # The pointer itself is checked too: a stray store may leave the right bytes in place.
        proper = self.get(self.second, field, address)
        self.expect(
            to, proper if unrolled else program.compute(Op.ADD, proper, amount(self.second))
        )
        self.compare(proper, self.at(self.second, offset), amount(self.second), aligned)

    @contextmanager
    def on_fault(self, trusted: Sequence[str]) -> Iterator[None]:
        """End the call. After a fault it fails, and the block runs if `trusted` fields agree."""
        program = self.program
        with program.when((self.bad, Relation.NE, 0), program.result):
            self.bad = program.var(0, U32)
            for name in trusted:
                self.expect(self.get(self.first, name), self.get(self.second, name))
            with program.when((self.bad, Relation.EQ, 0)):
                yield
            program.result.node = program.node(STATUS_FAILED, U32)
        # If a later call fails to fill its records, what is left of these must not agree.
        self.put(self.first, "passes", -1)

"""A small language for writing modes: variables, loops, and byte buffers."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

from ..abi.module import STATUS_OK
from ..abi.signatures import SIGNATURES, Signature
from ..describe.trace import Traced
from ..ir.builder import Builder, ByteRef, bytes_of, words_of
from ..ir.nodes import (
    BYTE,
    U32,
    VOID,
    Access,
    Buffer,
    Condition,
    Data,
    Function,
    Node,
    Op,
    Relation,
    Type,
)
from ..ir.rewriter import Rewriter, prune

_LOADS_TOGETHER = 4


class Setting(NamedTuple):
    """All that a mode knows of the cipher and the target."""

    cipher: Traced
    schedule: Builder
    address: Type
    size: Type
    longest: Type  # holds any size, and any 32-bit word
    access_bytes: int  # the widest load that works at any alignment


class Kernel(NamedTuple):
    function: Function
    blocks: int


@dataclass(eq=False)
class Var:
    node: Node


Operand = Var | Node | int
Test = tuple[Var, Relation, Operand]


class Program:
    def __init__(self, setting: Setting, signature: Signature) -> None:
        self.setting, self.builder = setting, Builder(schedule=setting.schedule)
        self.signature, self.results = signature, list[Node]()
        self.block_bytes = setting.cipher.block_bytes
        numbers = {"size_t ": setting.size, "uint32_t ": U32}
        self.arguments = [
            Var(self.builder.param(setting.address if p.is_pointer else numbers[p.c_type]))
            for p in signature.parameters
        ]

    def returning(self, status: Var) -> "Program":
        """The status is dropped if the function has none."""
        self.results = [status.node] * (self.signature.result != "void")
        return self

    def finish(self) -> Function:
        return prune(self.builder.finish(self.results))

    def node(self, operand: Operand, like: Type | None = None) -> Node:
        if isinstance(operand, int):
            type = like if like and like != self.setting.address else self.setting.size
            return self.builder.const(type, operand)
        return operand.node if isinstance(operand, Var) else operand

    def var(self, operand: Operand, like: Type | None = None) -> Var:
        return Var(self.node(operand, like))

    def compute(self, op: Op, a: Operand, b: Operand) -> Node:
        left = self.node(a)
        return self.builder.binary(op, left, self.node(b, left.type))

    def add(self, variable: Var, amount: Operand) -> None:
        variable.node = self.compute(Op.ADD, variable, amount)

    def subtract(self, variable: Var, amount: Operand) -> None:
        variable.node = self.compute(Op.SUB, variable, amount)

    def advance(self, out: Var, source: Var, left: Var, count: Operand) -> None:
        """Move past `count` bytes of a message."""
        self.add(out, count)
        self.add(source, count)
        self.subtract(left, count)

    def times(self, value: Node, factor: int) -> Node:
        total = self.builder.const(value.type, 0)
        for bit in range(factor.bit_length()):
            if factor >> bit & 1:
                total = self.compute(Op.ADD, total, self.builder.unary(Op.SHL, value, bit))
        return total

    def resize(self, operand: Operand, type: Type) -> Node:
        return self.builder.make(Op.RESIZE, type, (self.node(operand),))

    def smaller(self, a: Operand, b: Operand) -> Var:
        result, other = self.var(a), self.node(b)
        with self.when((result, Relation.GE, other), result):
            result.node = other
        return result

    @contextmanager
    def _region(
        self, test: Test, changing: Sequence[Var], enter: bool, again: bool
    ) -> Iterator[None]:
        region = self.builder.open([variable.node for variable in changing])
        for variable, param in zip(changing, region.params, strict=True):
            variable.node = param
        condition = Condition(test[0].node, test[1], self.node(test[2], test[0].node.type))
        yield
        results = self.builder.close(
            region,
            [variable.node for variable in changing],
            enter=condition if enter else None,
            again=condition if again else None,
        )
        for variable, result in zip(changing, results, strict=True):
            variable.node = result

    @contextmanager
    def when(self, test: Test, *changing: Var) -> Iterator[None]:
        with self._region(test, changing, enter=True, again=False):
            yield

    @contextmanager
    def while_(self, test: Test, *changing: Var) -> Iterator[None]:
        with self._region(test, changing, enter=True, again=True):
            yield

    @contextmanager
    def repeat_while(self, test: Test, *changing: Var) -> Iterator[None]:
        """Runs at least once, so what is invariant in it may move out."""
        with self._region(test, changing, enter=False, again=True):
            yield

    def call(self, name: str, *arguments: Operand, result: Type = VOID) -> Node:
        return self.builder.make(Op.CALL, result, list(map(self.node, arguments)), name)

    def checked_call(self, status: Var, name: str, *arguments: Operand) -> None:
        """If the callee has a status, and it is not OK, it becomes `status`."""
        if not self.signature.reports_faults and SIGNATURES[name].result == "void":
            self.call(name, *arguments)
            return
        returned = Var(self.call(name, *arguments, result=U32))
        with self.when((returned, Relation.NE, STATUS_OK), status):
            status.node = returned.node

    def buffer(self, name: str, size: int) -> Node:
        return self.builder.leaf(Op.BUFFER, self.setting.address, Buffer(name, size))

    def fence(self, keys: Node | None = None) -> None:
        self.builder.make(Op.FENCE, VOID, [keys] if keys else [])

    def load(self, type: Type, base: Operand, offset: Operand, native: bool = False) -> Node:
        access = Access(type.size, native=native)
        return self.builder.load(type, self.node(base), self.node(offset), access)

    def store(self, base: Operand, offset: Operand, value: Node, native: bool = False) -> None:
        access = Access(value.type.size, native=native)
        self.builder.store(self.node(base), self.node(offset), value, access)

    def pieces(self, count: int) -> list[tuple[int, Type]]:
        pieces, at, size = [], 0, self.setting.access_bytes
        while at < count:
            while size > count - at:
                size //= 2
            pieces.append((at, Type(8 * size)))
            at += size
        return pieces

    def read(self, base: Operand, count: int, native: bool = False) -> list[ByteRef]:
        return bytes_of([self.load(type, base, at, native) for at, type in self.pieces(count)])

    def write(self, base: Operand, data: Sequence[ByteRef], native: bool = False) -> None:
        for at, type in self.pieces(len(data)):
            self.store(base, at, self.builder.shuffle(type, data[at : at + type.size]), native)

    def write_xored(self, out: Operand, source: Operand, data: Sequence[ByteRef]) -> None:
        pieces = self.pieces(len(data))
        for first in range(0, len(pieces), _LOADS_TOGETHER):
            group = pieces[first : first + _LOADS_TOGETHER]
            masks = [self.builder.shuffle(type, data[at : at + type.size]) for at, type in group]
            loaded = [self.load(type, source, at) for at, type in group]
            for (at, _), word, mask in zip(group, loaded, masks, strict=True):
                self.store(out, at, self.builder.binary(Op.XOR, word, mask))

    def each_byte(self, out: Operand, count: Operand, byte: Callable[[Var], Node]) -> None:
        """Store `byte(at)` for each `at` below `count`, which is not zero."""
        at = self.var(0)
        with self.repeat_while((at, Relation.NE, count), at):
            self.store(out, at, byte(at))
            self.add(at, 1)

    def copy(self, out: Operand, source: Operand, count: Operand) -> None:
        self.each_byte(out, count, lambda at: self.load(BYTE, source, at))

    def zero(self, out: Operand, count: Operand) -> None:
        self.each_byte(out, count, lambda at: self.node(0, BYTE))

    def xor_bytes(self, out: Operand, a: Operand, b: Operand, count: Operand) -> None:
        def byte(at: Var) -> Node:
            return self.compute(Op.XOR, self.load(BYTE, a, at), self.load(BYTE, b, at))

        self.each_byte(out, count, byte)

    def table_byte(self, values: bytes, at: Operand) -> Node:
        table = Data(8, tuple(values))
        start = self.builder.leaf(Op.TABLE, self.setting.address, table)
        return self.builder.load(BYTE, start, self.node(at), Access(1, table=table))

    def copy_table(self, out: Operand, values: bytes) -> None:
        self.each_byte(out, len(values), lambda at: self.table_byte(values, at))

    def words(self, data: Sequence[ByteRef]) -> list[Node]:
        cipher = self.setting.cipher
        return words_of(self.builder, cipher.word, data, cipher.order)

    def run(self, kernel: Kernel, words: Sequence[Node]) -> list[ByteRef]:
        outside = self.builder.origin
        results = Rewriter(self.builder).inline(kernel.function, words)
        self.builder.origin = outside
        return bytes_of(results, self.setting.cipher.order)

"""The language in which modes, engines and protections write functions.

It has variables, loops, calls and byte buffers, and makes IR as it is run.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

from ..abi.module import STATUS_OK
from ..abi.signatures import Signature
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
from ..ir.taint import PUBLIC, SECRET, Taint
from .key_schedule import KeySchedule

_LOADS_TOGETHER = 4  # enough to pipeline, and few enough to spill nothing


class Setting(NamedTuple):
    """All that a program knows of the cipher and the target."""

    cipher: Traced
    schedule: KeySchedule
    address: Type
    size: Type
    longest: Type  # holds any size, and any 32-bit word
    access_bytes: int  # the widest load that works at any alignment
    compact: bool = False  # a loop is preferred to straight code
    state_bytes: int = 0
    spreads: bool = False  # SPREAD is the way to make a mask of a bit
    moves_words: bool = False  # a tail is worth copying by words, which may lie at any address
    parts: int = 1  # the shares in which each secret is held
    key_bytes: int = 0  # that a setter takes; a mode may have a key where its cipher has none


class Kernel(NamedTuple):
    """The rounds, shaped to take the words of so many `blocks` at once."""

    function: Function
    blocks: int


class Definition(NamedTuple):
    """A function as it was written, before any pass."""

    signature: Signature
    function: Function
    schedule: KeySchedule
    follows_rounds: bool = False  # it handles their results, as opposed to their input


@dataclass(eq=False)
class Var:
    node: Node


Operand = Var | Node | int
Test = tuple[Var, Relation, Operand]


def whole_words(size: int) -> int:
    """Round a size in bytes up to 32-bit words."""
    return size + -size % U32.size


class Program:
    """One function in the making. A region is told which variables change in it."""

    def __init__(self, setting: Setting, signature: Signature) -> None:
        self.setting, self.signature = setting, signature
        self.builder = Builder(schedule=setting.schedule.builder)
        self.block_bytes = setting.cipher.block_bytes
        numbers = {"size_t ": setting.size, "uint32_t ": U32}
        self.arguments = [
            Var(self.builder.param(setting.address if p.is_pointer else numbers[p.c_type], PUBLIC))
            for p in signature.parameters
        ]
        self.result = self.var(STATUS_OK, U32)  # it is dropped if the function is void
        self.buffers: dict[Buffer, Node] = {}

    @property
    def keys(self) -> Var:
        """The key structure, which is always the first argument."""
        return self.arguments[0]

    def finish(self) -> Definition:
        results = [] if self.signature.result == "void" else [self.result.node]
        function = prune(self.builder.finish(results))
        return Definition(self.signature, function, self.setting.schedule)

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

    def blocks_begun(self, length: Var) -> Node:
        """How many blocks `length` bytes reach into. It must be far from overflow."""
        block = self.block_bytes
        if block.bit_count() == 1:
            rounded = self.compute(Op.ADD, length, block - 1)
            return self.builder.unary(Op.SHR, rounded, block.bit_length() - 1)
        at, count = self.var(0), self.var(0)
        with self.while_((at, Relation.LT, length), at, count):
            self.add(at, block)
            self.add(count, 1)
        return count.node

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
        """A loop that runs at least once, so what is invariant in it may move out."""
        with self._region(test, changing, enter=False, again=True):
            yield

    def call(self, name: str, *arguments: Operand, result: Type = VOID) -> Node:
        return self.builder.make(Op.CALL, result, list(map(self.node, arguments)), name)

    def checked_call(self, callee: Signature, *arguments: Operand) -> None:
        """Call a function of the interface. A status other than OK becomes the result."""
        if callee.result == "void" and not self.signature.reports_faults:
            self.call(callee.name, *arguments)
            return
        returned = Var(self.call(callee.name, *arguments, result=U32))
        with self.when((returned, Relation.NE, STATUS_OK), self.result):
            self.result.node = returned.node

    def inline(self, function: Function, arguments: Sequence[Node]) -> list[Node]:
        outside = self.builder.origin
        results = Rewriter(self.builder).inline(function, arguments)
        self.builder.origin = outside
        return results

    def buffer(self, name: str, size: int, copy: Taint = PUBLIC, in_clear: bool = False) -> Node:
        buffer = Buffer(name, size, copy, in_clear)
        self.buffers[buffer] = self.builder.leaf(Op.BUFFER, self.setting.address, buffer)
        return self.buffers[buffer]

    def fence(self, keys: Node | None = None) -> None:
        self.builder.make(Op.FENCE, VOID, [keys] if keys else [])

    def load(
        self, type: Type, base: Operand, offset: Operand, native: bool = False, public: bool = False
    ) -> Node:
        access = Access(type.size, native=native, taint=PUBLIC if public else SECRET)
        return self.builder.load(type, self.node(base), self.node(offset), access)

    def store(
        self,
        base: Operand,
        offset: Operand,
        value: Node,
        native: bool = False,
        public: bool = False,
    ) -> None:
        """Store a value. `public` says that neither it nor what it replaces is a secret."""
        access = Access(value.type.size, native=native, taint=PUBLIC if public else SECRET)
        self.builder.store(self.node(base), self.node(offset), value, access)

    def pieces(self, count: int) -> list[tuple[int, Type]]:
        pieces, at, size = [], 0, self.setting.access_bytes
        while at < count:
            while size > count - at:
                size //= 2
            pieces.append((at, Type(8 * size)))
            at += size
        return pieces

    def read(
        self, base: Operand, count: int, native: bool = False, public: bool = False
    ) -> list[ByteRef]:
        pieces = self.pieces(count)
        return bytes_of([self.load(type, base, at, native, public) for at, type in pieces])

    def write(
        self, base: Operand, data: Sequence[ByteRef], native: bool = False, offset: int = 0
    ) -> None:
        for at, type in self.pieces(len(data)):
            value = self.builder.shuffle(type, data[at : at + type.size])
            self.store(base, offset + at, value, native)

    def write_xored(self, out: Operand, source: Operand, data: Sequence[ByteRef]) -> None:
        pieces = self.pieces(len(data))
        for first in range(0, len(pieces), _LOADS_TOGETHER):
            group = pieces[first : first + _LOADS_TOGETHER]
            masks = [self.builder.shuffle(type, data[at : at + type.size]) for at, type in group]
            loaded = [self.load(type, source, at) for at, type in group]
            for (at, _), word, mask in zip(group, loaded, masks, strict=True):
                self.store(out, at, self.builder.binary(Op.XOR, word, mask))

    def deliver(self, out: Operand, xored: Operand | None, results: Sequence[ByteRef]) -> None:
        """Store what `run` has just given, XORed with the bytes at `xored` if there are any."""
        if xored:
            self.write_xored(out, xored, results)
        else:
            self.write(out, results)

    def copy_block(self, out: Operand, source: Operand) -> None:
        if self.setting.compact:
            self.copy(out, source, self.block_bytes)
        else:
            self.write(out, self.read(source, self.block_bytes))

    def xor_block(self, out: Operand, a: Operand, b: Operand) -> None:
        if self.setting.compact:
            self.xor_bytes(out, a, b, self.block_bytes)
        else:
            self.write_xored(out, a, self.read(b, self.block_bytes))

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

    def table_byte(self, values: bytes | Data, at: Operand) -> Node:
        table = values if isinstance(values, Data) else Data(8, tuple(values))
        start = self.builder.leaf(Op.TABLE, self.setting.address, table)
        return self.builder.load(BYTE, start, self.node(at), Access(1, table=table, taint=PUBLIC))

    def copy_table(self, out: Operand, values: bytes | Data) -> None:
        count = values.size if isinstance(values, Data) else len(values)
        self.each_byte(out, count, lambda at: self.table_byte(values, at))

    def words(self, data: Sequence[ByteRef]) -> list[Node]:
        cipher = self.setting.cipher
        return words_of(self.builder, cipher.word, data, cipher.order)

    def run(self, kernel: Kernel, words: Sequence[Node]) -> list[ByteRef]:
        return bytes_of(self.inline(kernel.function, words), self.setting.cipher.order)

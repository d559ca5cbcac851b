"""Runs any function inside a record, so that a store which goes astray is always missed.

A faulty pointer could send a store into the caller's input or key, and both passes would then read
the same damage. The stray store alone might not be missed, since the record may hold the right
bytes already. So each run of stores is sealed: its address is added to a field of the record.
"""

from collections.abc import Iterable, Sequence

from ...ir.nodes import KNOWN_EARLY, Buffer, Function, Node, Op, Region, Statement
from ...ir.rewriter import Rewriter, prune
from ...program.program import whole_words
from .records import Records


def confine(
    function: Function,
    arguments: Sequence[Node],
    records: Records,
    record: Node,
    buffers: Iterable[Buffer],
) -> list[Node]:
    """Inline `function`, with its `buffers` moved into `record`, and give its results."""
    builder = records.program.builder
    outside = builder.origin
    results = _Confiner(records, record, buffers).inline(prune(function), arguments)
    builder.origin = outside
    return results


class _Confiner(Rewriter):
    def __init__(self, records: Records, record: Node, buffers: Iterable[Buffer]) -> None:
        super().__init__(records.program.builder)
        self.records, self.record, self.program = records, record, records.program
        self.unsealed: Node | None = None  # the address of the open run of stores
        self.depth, self.scratch, end = 0, {}, records.size
        for buffer in buffers:
            self.scratch[buffer], end = end, end + whole_words(buffer.size)

    def image(self, node: Node) -> Node:
        if node.op is Op.BUFFER:
            return self.program.compute(Op.ADD, self.record, self.scratch[node.buffer])
        return super().image(node)

    def walk(self, body: Sequence[Statement]) -> None:
        self.depth += 1
        super().walk(body)
        self.depth -= 1
        if self.depth or self.unsealed is not self.record:  # the pass ends with a seal of its own
            self.seal()

    def region(self, old: Region) -> None:
        self.seal()
        super().region(old)

    def seal(self) -> None:
        if self.unsealed:
            self.records.seal(self.record, self.unsealed)
        self.unsealed = None

    def translate(self, node: Node) -> Node:
        if node.op not in (Op.LOAD, Op.STORE):
            return super().translate(node)
        (base, offset, *stored), access = map(self.image, node.args), node.access
        in_record = base.op is Op.ADD and base.args[0] is self.record
        if in_record and base.args[1].op is Op.CONST and offset.op is Op.CONST:
            base, offset = self.record, self.program.node(base.args[1].value + offset.value)
            access = access._replace(native=not offset.value % access.size)
        elif stored and offset.op not in KNOWN_EARLY:  # the seal must see the index too
            base, offset = self.program.compute(Op.ADD, base, offset), self.program.node(0)
        if stored and base is not self.unsealed:
            self.seal()
            self.unsealed = base
        return self.builder.make(node.op, node.type, [base, offset, *stored], access)

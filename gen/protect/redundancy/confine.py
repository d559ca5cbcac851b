"""Runs any function inside a record, so that a store which goes astray is always missed.

A faulty pointer could send a store into the caller's input or key, and both passes would then read
the same damage. The stray store alone might not be missed, since the record may hold the right
bytes already. So each run of stores is sealed: its address is added to a field of the record.
The seal follows at once, since a pointer that was spilled in between would be reloaded unharmed.
"""

import itertools
from collections.abc import Iterable, Sequence

from ...ir.nodes import KNOWN_EARLY, Buffer, Function, Node, Op, Region, Statement
from ...ir.rewriter import Rewriter, prune
from ...program.program import whole_words
from .records import Records

_LONGEST_GAP = (
    12  # operations between the stores of a run: the loads for four words, and their XORs
)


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
        self.continued: set[Statement] = set()  # the stores that do not end their run
        self.scratch, end = {}, records.size
        for buffer in buffers:
            self.scratch[buffer], end = end, end + whole_words(buffer.size)

    def image(self, node: Node) -> Node:
        if node.op is Op.BUFFER:
            return self.program.compute(Op.ADD, self.record, self.scratch[node.buffer])
        return super().image(node)

    def walk(self, body: Sequence[Statement]) -> None:
        places = [at for at, each in enumerate(body) if _stores_or_branches(each)]
        for first, second in itertools.pairwise(places):
            base = self._fixed_base(body[first])
            if base and base is self._fixed_base(body[second]) and second - first <= _LONGEST_GAP:
                self.continued.add(body[first])
        super().walk(body)

    def _fixed_base(self, store: Statement) -> Node | None:
        """The pointer of a store whose offset is known early, which other stores may share."""
        if isinstance(store, Region) or store.args[1].op not in KNOWN_EARLY:
            return None
        base, offset = store.args[:2]
        is_own = base.op is Op.BUFFER or self.images.get(base) is self.record
        return self.record if is_own and offset.op is Op.CONST else base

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
        made = self.builder.make(node.op, node.type, [base, offset, *stored], access)
        if stored and node not in self.continued:
            self.records.seal(self.record, base)
        return made


def _stores_or_branches(statement: Statement) -> bool:
    return isinstance(statement, Region) or statement.op is Op.STORE

"""Fetches the round keys of a key that is built into the code.

No value is known here. Tables and immediates only name nodes of the key schedule, and get their
values as the file is written, so the key cannot affect which instructions are chosen.
"""

from ...abi.key_layout import KeyLayout
from ...ir.builder import Builder
from ...ir.nodes import Data, Function, KeyedBytes, Node, Op, Region, operands
from ...ir.rewriter import prune
from .fetch_early import Fetcher

_UNFINISHED = Data(8, ())  # stands for a layout to which later functions may still add
_SPARE_REGISTERS = 16  # for a loop's state and a run of its keys; the rest do the work


def key_table(layout: KeyLayout) -> Data:
    """The key structure as a constant table."""
    sizes = {slot.size for slot in layout.slots}
    entry = sizes.pop() if len(sizes) == 1 else 1
    keyed = tuple(KeyedBytes(*slot) for slot in layout.slots)
    return Data(8 * entry, (0,) * (layout.size // entry), layout.alignment, keyed=keyed)


def finish_key_table(function: Function, layout: KeyLayout) -> None:
    """Give a function its table, in place, once all the functions that share it are made."""
    for node in operands(function.body):
        if node.op is Op.TABLE and node.table == _UNFINISHED:
            node.attr = key_table(layout)


class FromSharedTable(Fetcher):
    """Reads one table in place of the key structure, with the same loads."""

    def run_with(self, function: Function, takes_keys: bool) -> Function:
        """If it `takes_keys`, an engine may have written its own loads through the first param."""
        arguments = self.builder.params_like(function.params)
        self.fenced_keys = self.table_address()
        self.unread: dict[Node, Node] = {}
        if takes_keys:
            self.unread[function.params[0]] = arguments[0]
            arguments[0] = self.fenced_keys
        return prune(self.builder.finish(self.inline(function, arguments)))

    def table_address(self) -> Node:
        """Opaque, so that it stays in a register as `k` would, and no C compiler folds a load."""
        return self.builder.opaque(self.builder.leaf(Op.TABLE, self.address, _UNFINISHED), "keys")

    def translate(self, node: Node) -> Node:
        if node.op in (Op.CALL, Op.STORE) and self.unread.keys() & node.args:  # it passes `k` on
            return self.builder.copy(node, [self.unread.get(a) or self.image(a) for a in node.args])
        made = super().translate(node)
        if node.op is Op.FENCE and node.args:  # one fault must not spoil the address for both sides
            self.fenced_keys = self.table_address()
        return made


class AsImmediates(Fetcher):
    """Leaves each round key for an instruction to hold. A loop reads a table of its own."""

    def run_with(self, function: Function, schedule: Builder) -> Function:
        self.builder.schedule = schedule
        self.runs: dict[Node, list[Node]] = {}  # for a key, those that are loaded with it
        self.loaded: dict[Node, Node] = {}
        return self.run(function)

    @property
    def keys(self) -> Node:
        return self.builder.leaf(Op.TABLE, self.address, self.keys_table)

    @property
    def keys_table(self) -> Data:
        return key_table(self.layout)

    def image(self, node: Node) -> Node:
        if node.op is Op.EARLY and len(node.rows) == 1:
            return self.builder.copy(node)
        if node not in self.runs:
            return super().image(node)
        if node not in self.loaded:
            self.loaded |= {leaf: self.load_here(leaf) for leaf in self.runs[node]}
        return self.loaded[node]

    def load_here(self, leaf: Node) -> Node:
        """A load that the back end will not move to its use."""
        load = super().image(leaf)
        return self.builder.make(Op.LOAD, load.type, load.args, load.access._replace(stable=False))

    def plan(self, loop: Region) -> None:
        """Look-ups need the one pointer that reads flash, so among them keys are read in runs."""
        self.layout = KeyLayout()
        super().plan(loop)
        ops = {each.op if isinstance(each, Node) else None for each in loop.body}
        is_contested = Op.LOOKUP in ops and None not in ops
        keys = [leaf for leaf, (at, _) in self.fields.items() if at == "key" and is_contested]
        length = max(_SPARE_REGISTERS - len(loop.params), 1)
        runs = (keys[first : first + length] for first in range(0, len(keys), length))
        self.runs, self.loaded = {leaf: run for run in runs for leaf in run}, {}

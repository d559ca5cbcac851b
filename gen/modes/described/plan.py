"""Settles, for one module, a mode's graphs, what its key structure keeps, and its state."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from ...constructions.expressions import (
    MESSAGE,
    OUTPUT,
    Expr,
    ModeGraph,
    Operation,
    buffers_of,
    reachable,
)
from ...ir.nodes import BYTE, Node, Type
from ...program.program import Program
from ...program.workspace import Area, Held
from .bodies import LoopBody
from .graph_writer import Givens, GraphWriter
from .key_tables import NOT_IN_TABLES, KeyTables
from .loops import LoopRoutines
from .pairing import fused, has_pairs, paired, serial_loop
from .specialize import LengthBounds, Specializer
from .toolbox import Toolbox

# These only say where bytes are, so their operands are kept instead.
_FREE = (
    Operation.JOIN,
    Operation.CUT,
    Operation.LIST,
    Operation.CHAIN,
    Operation.PIECE,
    Operation.SKIP,
)


class ModePlan:
    """The key structure begins with the tag's length, which is zero in a refused key.

    Then come the nonce's length, and each value that only the key decides. The round keys follow.
    With a built-in key there is no structure: the lengths are `fixed`, and the values are tables.
    """

    def __init__(self, tools: Toolbox, fixed: Mapping[str, int] | None) -> None:
        self.tools, self.construction, self.fixed = tools, tools.construction, fixed
        self.setting, specializer = tools.engine.setting, Specializer(tools)
        self.bounds, self.maker = self._bounds(), specializer.maker
        traced = self.construction.graphs
        self.graphs = {
            name: specializer.graph(graph, self.bounds) for name, graph in traced.items()
        }
        if self.construction.in_pieces:  # such a message may be longer than any buffer
            endless = {**self.bounds, MESSAGE: (0, (1 << 64) - 1)}
            self.graphs["final"] = specializer.graph(traced[self.construction.kind], endless)
        self._pair_calls()
        exprs = list(reachable(root for graph in self.graphs.values() for root in graph.roots))
        loops = [each for each in exprs if each.op is Operation.REPEAT]
        padding = {each.attr[1] for each in loops if each.attr[0].pads}
        calling = _beside_the_message(loops) if self.construction.permutations else ()
        self.loops = LoopRoutines(self.tools, padding, calling)
        self.length_places: dict[str, tuple[int, Type]] = {}
        self.kept = dict.fromkeys(self._decided_by_the_key(exprs), 0)  # with their offsets
        if fixed is None and self.construction.key_bytes:
            self._lay_out_key_structure()
        self._tables = KeyTables(self.tools, self.kept)  # used only with a built-in key

    def writer(
        self,
        program: Program,
        roots: Sequence[Expr],
        buffers: Mapping[str, Node],
        lengths: Mapping[str, Node],
        known: Givens | None = None,
    ) -> GraphWriter:
        """A writer for a function that reads the key structure, and has these `buffers`."""
        known = known or Givens({}, {}, {})
        strings = {expr: partial(self._kept_value, expr) for expr in self.kept}
        numbers = {**self.numbers(roots, lengths), **known.numbers}
        givens = Givens(buffers, numbers, {**strings, **known.strings}, known.places)
        return GraphWriter(self.tools, self.loops, program, givens, roots)

    def numbers(self, roots: Iterable[Expr], lengths: Mapping[str, Node]) -> dict[Expr, Node]:
        found = (each for each in reachable(roots) if each.op is Operation.LENGTH)
        return {each: lengths[each.attr] for each in found if each.attr in lengths}

    def bound_length(self, program: Program, name: str) -> Node:
        """The length of the tag or the nonce, as the key is bound to it."""
        if name not in self.length_places:
            return program.node(self.bounds[name][0])
        offset, type = self.length_places[name]
        stored = program.load(type, program.keys, offset, self.tools.habits.is_native, public=True)
        return program.resize(stored, self.setting.size)

    def _bounds(self) -> LengthBounds:
        construction, room = self.construction, self.setting.size.mask // 2
        nonces, tags = construction.nonce_lengths, construction.tag_lengths
        bounds = {
            MESSAGE: (0, room),
            "ad": (0, min(construction.longest_ad, room)),
            "nonce": (nonces[0], min(nonces[-1], room)),
            "tag": (tags[0], tags[-1]),
        }
        return bounds | {name: (length, length) for name, length in (self.fixed or {}).items()}

    def _pair_calls(self) -> None:
        """If pairs pay in some loop, their kernel becomes the module's only copy of the rounds."""
        for name, graph in self.graphs.items():
            if (loop := serial_loop(graph)) and self.tools.engine.pair_kernel():
                self.graphs[name] = fused(self.maker, graph, loop)
        if not has_pairs(root for graph in self.graphs.values() for root in graph.roots):
            return
        self.tools = replace(self.tools, runs_pairs=True)
        for name, graph in self.graphs.items() if self.construction.kind == "aead" else ():
            *writes, result = paired(self.maker, graph.roots)
            self.graphs[name] = ModeGraph(writes, result)

    def _decided_by_the_key(self, exprs: Sequence[Expr]) -> list[Expr]:
        """The values that depend on nothing but the key, and that the rest of the code reads."""
        varying, keyed = set[Expr](), set[Expr]()
        for expr in exprs:
            is_input = expr.op in (Operation.INPUT, Operation.LENGTH)
            is_beyond_tables = self.fixed is not None and expr.op in NOT_IN_TABLES
            writes = expr.op is Operation.REPEAT and expr.attr[1].writes
            if is_input or is_beyond_tables or writes or not varying.isdisjoint(expr.args):
                varying.add(expr)
            elif expr.op in (Operation.KEY, Operation.CIPHER) or not keyed.isdisjoint(expr.args):
                keyed.add(expr)
        roots = [root for graph in self.graphs.values() for root in graph.roots]

        def is_kept(expr: Expr) -> bool:
            return expr in keyed and expr.op not in (*_FREE, Operation.REPEAT)

        return list(filter(is_kept, reachable(roots, lambda e: () if is_kept(e) else e.args)))

    def _lay_out_key_structure(self) -> None:
        alignment, (least, most) = self.tools.habits.alignment, self.bounds["nonce"]
        self.length_places["tag"], end = (0, BYTE), 1
        if least < most:
            type = BYTE if most <= BYTE.mask else Type(self.setting.size.bits)
            self.length_places["nonce"] = min(type.size, alignment), type
            end = min(type.size, alignment) + type.size
        for expr in self.kept:
            self.kept[expr] = end + -end % alignment
            end = self.kept[expr] + expr.size
        self.tools.engine.key_layout.reserve(end, alignment)

    def _kept_value(self, expr: Expr, writer: GraphWriter) -> Held:
        if self.fixed is None:
            structure = Area(writer.program.keys.node, 0, is_stable=True)
            return structure.cells(self.kept[expr], expr.size)
        return self._tables.fetch(writer.space, expr)


def _beside_the_message(loops: Sequence[Expr]) -> set[LoopBody]:
    """The bodies that never run on the message, and so seldom repay a copy of the rounds."""
    on_message = (each for each in loops if buffers_of(each.args[0]) & {MESSAGE, OUTPUT})
    return {each.attr[1] for each in loops} - {each.attr[1] for each in on_message}

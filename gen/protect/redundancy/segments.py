"""Cuts a function, and all that it calls, into segments that hold no call.

A call becomes a jump to the routine's first segment, with a note of where to go on. A loop or a
conditional is cut only if it holds a call. No routine is recursive, so each needs just one note.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field

from ...ir.builder import Builder
from ...ir.nodes import (
    Buffer,
    Condition,
    Function,
    Node,
    Op,
    Region,
    Statement,
    nodes,
    operands,
    statements,
)
from ...ir.rewriter import Rewriter
from ...program.program import Definition, Setting
from ...program.routines import RELEASE

# In statements. A routine this short is copied into its callers: a jump there and back is as long.
_SHORT_FOR_SIZE, _SHORT_FOR_SPEED = 8, 24


@dataclass(eq=False)
class CodeSegment:
    """Statements, then `moves` to named places, all at once, and then a jump.

    It goes to `branch` if its condition holds, and otherwise to `then`: a segment, or the name of
    the place that holds one's number.
    """

    keys: Node | None = None  # the key structure of its routine
    returned: tuple[Node, Hashable] | None = (
        None  # the call that it follows, and its result's place
    )
    body: list[Statement] = field(default_factory=list)
    moves: dict[Hashable, "Node | CodeSegment | int"] = field(default_factory=dict)
    branch: tuple[Condition, "CodeSegment"] | None = None
    then: Hashable = None

    @property
    def last_reads(self) -> list[Node]:
        """The values that its moves and its jump read."""
        tested = [self.branch[0].left, self.branch[0].right] if self.branch else []
        return [*(each for each in self.moves.values() if isinstance(each, Node)), *tested]


class Segments:
    """The segments of one function, in order. The first is its entry.

    A jump to `pause` stops it: at its end, and at each RELEASE. It has then filled the places
    "to", "source" and "count", and "resume" with where to go on. At its end it fills "status".
    """

    def __init__(
        self, root: Definition, definition_of: Callable[[str], Definition], setting: Setting
    ) -> None:
        self.all, self.pause = list[CodeSegment](), CodeSegment()
        # A value's place is named by the value itself, unless it is here.
        self.places: dict[Node, Hashable] = {}
        self._routines = _RoutineCopier(root, definition_of, setting)
        self._entries: dict[str, CodeSegment] = {}
        function = self._routines.flat(root.signature.name)
        keys = self._routines.keys_of(root.signature.name)
        self.places.update(
            zip(function.params, (p.name for p in root.signature.parameters), strict=True)
        )
        end = self._cut(function.body, self._add(CodeSegment(keys)))
        end.moves = {"status": function.results[0], "count": 0, "resume": self.pause}
        end.then = self.pause
        done: set[str] = set()
        while name := next((each for each in self._entries if each not in done), None):
            done.add(name)
            self._cut_routine(name)
        self._skip_empty()

    def _add(self, segment: CodeSegment) -> CodeSegment:
        self.all.append(segment)
        return segment

    def _cut_routine(self, name: str) -> None:
        function = self._routines.flat(name)
        end = self._cut(function.body, self._add(self._entries[name]))
        end.moves = {("result", name): function.results[0]} if function.results else {}
        end.then = ("return", name)

    def _cut(self, body: Sequence[Statement], segment: CodeSegment) -> CodeSegment:
        """Go on from `segment`, and give the one in which `body` ends."""
        for statement in body:
            if not _callees([statement]):
                segment.body.append(statement)
            elif isinstance(statement, Region):
                segment = self._cut_region(statement, segment)
            else:
                segment = self._cut_call(statement, segment)
        return segment

    def _cut_call(self, call: Node, segment: CodeSegment) -> CodeSegment:
        name, after = call.callee, self._add(CodeSegment(segment.keys))
        if name == RELEASE:
            segment.moves.update(zip(("to", "source", "count"), call.args, strict=True))
            segment.moves["resume"], segment.then = after, self.pause
            return after
        function = self._routines.flat(name)
        segment.moves.update(zip(function.params, call.args, strict=True))
        segment.moves["return", name] = after
        segment.then = self._entries.setdefault(name, CodeSegment(self._routines.keys_of(name)))
        after.returned = (call, ("result", name)) if call.type.bits else None
        return after

    def _cut_region(self, region: Region, before: CodeSegment) -> CodeSegment:
        assert region.trips is None
        self.places.update(zip(region.results, region.params, strict=True))
        first = self._add(CodeSegment(before.keys))
        last = self._cut(region.body, first)
        after = self._add(CodeSegment(before.keys))
        for segment, values, test in (
            (before, region.inits, region.enter),
            (last, region.nexts, region.again),
        ):
            moved = dict(zip(region.params, values, strict=True))
            segment.moves.update({to: value for to, value in moved.items() if to is not value})
            segment.then = after if test or segment is last else first
            if test:
                left, right = (moved.get(each, each) for each in (test.left, test.right))
                segment.branch = Condition(left, test.relation, right), first
        return after

    def _skip_empty(self) -> None:
        def is_empty(segment: CodeSegment) -> bool:
            is_idle = not (segment.body or segment.moves or segment.branch or segment.returned)
            return is_idle and isinstance(segment.then, CodeSegment) and segment is not self.all[0]

        def past_empty(target: CodeSegment) -> CodeSegment:
            while is_empty(target):
                assert isinstance(target.then, CodeSegment)
                target = target.then
            return target

        for segment in self.all:
            if isinstance(segment.then, CodeSegment):
                segment.then = past_empty(segment.then)
            if segment.branch:
                segment.branch = segment.branch[0], past_empty(segment.branch[1])
            for place, value in segment.moves.items():
                segment.moves[place] = (
                    past_empty(value) if isinstance(value, CodeSegment) else value
                )
        self.all = [segment for segment in self.all if not is_empty(segment)]


class _RoutineCopier:
    """Copies into its callers each routine that is short, or that is called from one place."""

    def __init__(
        self, root: Definition, definition_of: Callable[[str], Definition], setting: Setting
    ) -> None:
        self._setting, self._definitions = setting, {root.signature.name: root}
        self._calls, self._flat = Counter[str](), dict[str, Function]()
        pending = [root]
        while pending:
            for name in _callees(pending.pop().function.body):
                self._calls[name] += 1
                if name != RELEASE and name not in self._definitions:
                    pending.append(self._definitions.setdefault(name, definition_of(name)))

    def keys_of(self, name: str) -> Node | None:
        """The routine's key structure, if it reads round keys. It is then never copied."""
        function, first = self.flat(name), self._definitions[name].signature.parameters[0]
        reads_keys = any(each.op is Op.EARLY for each in operands(function.body))
        return function.params[0] if reads_keys and first.name == "k" else None

    def flat(self, name: str) -> Function:
        """The routine with those copied in, and with buffers that no other routine has."""
        if name not in self._flat:
            builder = Builder(schedule=self._setting.schedule.builder)

            def change(node: Node, args: list[Node]) -> Node | None:
                if node.op is Op.BUFFER:
                    own = Buffer(f"{name} {node.buffer.name}", node.buffer.size)
                    return builder.leaf(Op.BUFFER, node.type, own)
                if node.op is Op.LOAD and not node.access.table:
                    # What stays the same throughout a routine may change between two calls of it.
                    return builder.load(
                        node.type, args[0], args[1], node.access._replace(stable=False)
                    )
                if node.op is Op.CALL and self._is_copied(node.callee):
                    results = Rewriter(builder).inline(self.flat(node.callee), args)
                    return results[0] if results else node  # nothing reads a void call
                return None

            self._flat[name] = Rewriter(builder, change).run(self._definitions[name].function)
        return self._flat[name]

    def _is_copied(self, name: str) -> bool:
        if name == RELEASE or self.keys_of(name):
            return False
        body = self.flat(name).body
        most = _SHORT_FOR_SIZE if self._setting.compact else _SHORT_FOR_SPEED
        is_short = not _callees(body) and len(list(statements(body))) <= most
        return is_short or self._calls[name] == 1


def _callees(body: Iterable[Statement]) -> list[str]:
    return [node.callee for node in nodes(list(body)) if node.op is Op.CALL]

"""Masks one function, given which of its pointers lead to shares."""

from collections.abc import Callable, Sequence
from enum import Enum, auto
from typing import NamedTuple

from ....errors import CheckError
from ....ir.builder import Builder, Folding
from ....ir.nodes import (
    ADDITIVE,
    MOVES,
    U32,
    Function,
    Node,
    Op,
    Region,
)
from ....ir.rewriter import Translator, prune
from ....ir.taint import PUBLIC, Crossing
from ....passes.demanded_bits import demanded_bits
from ..wiping import wipe_buffers
from . import adders
from .frame import SharedFrame, shared_buffers
from .gates import MaskedGates
from .linear import BitRows
from .memory import SharedMemory, SharedPointer
from .palette import Palette
from .values import HeldWord
from .wires import WireWriter

_RANDOM_WORDS = 2
_LINEAR = frozenset({*MOVES, Op.SPREAD, Op.REVERSE, Op.DOUBLE})
_SUBTRACTIONS = frozenset({Op.SUB, Op.LANE_SUB, Op.WIDE_SUB})


class Sharing(Enum):
    """What a param points to, unless a number gives the distance to its masks."""

    PLAIN = auto()  # or it is no pointer
    TOLD = auto()  # shares, whose distance comes as a further param
    FIRST = auto()  # the first of two shares of the caller's own; the next param is the other


ParamSharing = Sharing | int
CalleeNamer = Callable[[str, tuple[ParamSharing, ...]], str]
"""Gives the name of the form of a function whose params are shared in that way."""


class MaskingTask(NamedTuple):
    params: tuple[ParamSharing, ...]
    callee: CalleeNamer
    takes_key_first: Callable[[str], bool]  # a callee, which then knows the distance itself
    fresh: int | None = None  # the param whose masks this function must draw


_Counterpart = HeldWord | SharedPointer | list[HeldWord]


def mask_words(function: Function, task: MaskingTask) -> Function:
    """If it turns out to need no palette, as a mere copy does, it is masked again without one."""
    masker = _FunctionMasker(function, task, _RANDOM_WORDS)
    masked = masker.run()
    return masked if masker.palette.is_used else _FunctionMasker(function, task, 0).run()


class _FunctionMasker(Translator[_Counterpart]):
    def __init__(self, function: Function, task: MaskingTask, random_words: int) -> None:
        super().__init__(Builder(Folding.NONE))
        self._function, self._task, builder = function, task, self.builder
        self._take_params()
        self._frame = SharedFrame(builder, shared_buffers(function), random_words)
        writer = WireWriter(builder)
        self.palette = Palette(writer, self._frame.draw())
        self._gates = MaskedGates(writer, self.palette)
        self._memory = SharedMemory(self._gates)
        self._demanded = demanded_bits(function)
        self._carried: dict[Node, BitRows | Node | None] = {}  # a colour, or a pointer's distance

    def run(self) -> Function:
        function = self._function
        if self._task.fresh is not None:
            self._memory.draw_masks(self._pointer(function.params[self._task.fresh]))
        self.walk(function.body)
        results = [self._public(each) for each in function.results]
        wipe_buffers(self.builder)
        masked = self.builder.finish(results)
        self.palette.lift(masked)
        return prune(masked)

    def _take_params(self) -> None:
        builder, olds = self.builder, self._function.params
        params = builder.params_like(olds)
        for at, (old, sharing) in enumerate(zip(olds, self._task.params, strict=True)):
            if sharing is Sharing.PLAIN:
                self.images[old] = params[at]
                continue
            if sharing is Sharing.TOLD:
                apart = builder.param(U32, PUBLIC)
            elif sharing is Sharing.FIRST:
                apart = builder.binary(Op.SUB, params[at + 1], params[at])
            else:
                apart = builder.const(U32, sharing)
            self.images[old] = SharedPointer(params[at], apart)

    def translate(self, node: Node) -> _Counterpart:
        if node.op is Op.BUFFER and not node.buffer.in_clear:
            return self._frame.pointers[node.buffer]
        args = [self.image(arg) for arg in node.args]
        if node.op is Op.CALL:
            return self._call(node, args)
        if node.op in (Op.LOAD, Op.STORE):
            return self._access(node, args)
        if all(isinstance(arg, Node) for arg in args):
            return self.builder.copy(node, [self._public(arg) for arg in node.args])
        if any(isinstance(arg, SharedPointer) for arg in args):
            return self._on_pointer(node, args)
        if isinstance(words := args[0], list):
            return words[node.part]
        return self._on_secrets(node, [self._word(arg) for arg in node.args])

    def _on_pointer(self, node: Node, args: Sequence[_Counterpart]) -> _Counterpart:
        at = next(at for at, arg in enumerate(args) if isinstance(arg, SharedPointer))
        if node.op is Op.OPAQUE:
            return args[0]
        other = args[1 - at] if len(args) == 2 else None
        if isinstance(other, Node) and (node.op is Op.ADD or (node.op is Op.SUB and not at)):
            return self._memory.moved(self._pointer(node.args[at]), node.op, other)
        return self.builder.copy(node, [self._public(arg) for arg in node.args])

    def _on_secrets(self, node: Node, args: Sequence[HeldWord]) -> _Counterpart:
        gates, op, a, b = self._gates, node.op, args[0], args[-1]
        is_join = len(args) == 2 and not node.args[0].ones & node.args[1].ones
        if op in _LINEAR:
            return gates.linear(op, a, node.attr)
        if op is Op.XOR or (is_join and op in (Op.OR, Op.ADD)):
            return gates.xor(a, b)
        if op in ADDITIVE:
            return self._sum(node, args)
        match op:
            case Op.AND | Op.OR:
                return gates.product(op, a, b)
            case Op.HALVES:
                low = (1 << U32.bits // 2) - 1
                halves = (gates.linear(Op.AND, *each) for each in ((a, low), (b, U32.mask ^ low)))
                return gates.xor(*halves)
            case Op.SHIFT_BY | Op.ROR_BY if isinstance(b, Node) and not isinstance(a, Node):
                return gates.with_public(op, a, b)
            case Op.OPAQUE if node.reason is Crossing.DECLASSIFY:
                assert not isinstance(a, Node)
                return gates.declassified(a)
            case Op.OPAQUE | Op.RESIZE:
                return a
        raise CheckError(f"internal error: no gadget masks {op}; please report this")

    def _sum(self, node: Node, args: Sequence[HeldWord]) -> _Counterpart:
        """A difference is the complement of a sum: a - b is ~(~a + b)."""
        gates, count = self._gates, len(args) // 2
        flip = gates.constant(-(node.op in _SUBTRACTIONS))
        a, b = [gates.xor(each, flip) for each in args[:count]], args[count:]
        if count > 1:
            return [gates.xor(each, flip) for each in adders.add_long(gates, a, b)]
        lane = node.lane_sum.bits if node.op in (Op.LANE_ADD, Op.LANE_SUB) else U32.bits
        ones = (node.args[0].ones | flip.value, node.args[1].ones)
        reach = adders.carry_reach(*ones, self._demanded[node], lane)
        return gates.xor(adders.add(gates, a[0], b[0], reach, lane), flip)

    def _access(self, node: Node, args: Sequence[_Counterpart]) -> _Counterpart:
        memory, access, places = self._memory, node.access, node.args[:2]
        base, index = places[::-1] if isinstance(args[1], SharedPointer) else places
        start, at = self.image(base), self._public(index)
        if node.op is Op.LOAD:
            if isinstance(start, SharedPointer):
                return memory.load(start, at, access)
            return memory.load_plain(self._public(base), at, access)
        if isinstance(start, SharedPointer):
            memory.store(start, at, self._word(node.args[2]), access)
        else:
            memory.store_plain(self._public(base), at, self._word(node.args[2]), access)
        return node

    def _call(self, node: Node, args: Sequence[_Counterpart]) -> Node:
        passed, sharing = [self._public(arg) for arg in node.args], list[ParamSharing]()
        for at, arg in enumerate(args):
            if not isinstance(arg, SharedPointer):
                sharing.append(Sharing.PLAIN)
            elif not at and arg.apart.op is Op.CONST and self._task.takes_key_first(node.callee):
                sharing.append(arg.apart.value)
            else:
                sharing.append(Sharing.TOLD)
                passed.append(arg.apart)
        self._memory.begin_era()
        callee = self._task.callee(node.callee, tuple(sharing))
        return self.builder.make(Op.CALL, node.type, passed, callee)

    def region(self, old: Region) -> None:
        """Each carried secret has one colour in all trips, so the analysis of one holds for all."""
        colours = self.palette.colours
        for at, (param, init) in enumerate(zip(old.params, old.inits, strict=True)):
            if isinstance(start := self.image(init), SharedPointer):
                self._carried[param] = start.apart
            elif param.taint:
                colour = self._gates.masks.colour_of(self._word(init))
                self._carried[param] = colour or colours[at % len(colours)]
        self._memory.begin_era()
        with self._gates.region():
            super().region(old)
        self._memory.begin_era()

    def pass_in(self, param: Node, value: Node) -> Sequence[Node]:
        carried, image = self._carried.get(param), self.image(value)
        if isinstance(carried, tuple):
            return [self._gates.masks.under(self._word(value), carried).word]
        if carried is not (image.apart if isinstance(image, SharedPointer) else None):
            raise CheckError("internal error: a pointer leaves its shares; please report this")
        return [self._public(value)]

    def receive(self, param: Node, parts: Sequence[Node]) -> _Counterpart:
        carried = self._carried.get(param)
        if isinstance(carried, tuple):
            return self._gates.masks.new(parts[0], carried)
        return SharedPointer(parts[0], carried) if carried else parts[0]

    def parts(self, node: Node) -> Sequence[Node]:
        return [self._public(node)]

    def carried_ones(self, param: Node, part: Node) -> int:
        return U32.mask if param.taint else param.ones

    def _public(self, node: Node) -> Node:
        image = self.image(node)
        if isinstance(image, SharedPointer):
            return self._memory.address(image)
        if not isinstance(image, Node):
            raise CheckError("internal error: a secret is used as if public; please report this")
        return image

    def _pointer(self, node: Node) -> SharedPointer:
        image = self.image(node)
        assert isinstance(image, SharedPointer)
        return image

    def _word(self, node: Node) -> HeldWord:
        image = self.image(node)
        assert not isinstance(image, SharedPointer | list)
        return image

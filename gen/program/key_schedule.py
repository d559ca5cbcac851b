"""A key schedule, and the setter that computes what its key structure holds."""

from dataclasses import dataclass, field

from ..abi.key_layout import KeyLayout
from ..describe.trace import Traced
from ..ir.builder import Builder, Folding, bytes_of, words_of
from ..ir.nodes import BYTE, U32, Access, Function, Node, Op, Origin, Type, nodes, post_order
from ..ir.rewriter import Rewriter, prune
from ..ir.taint import PUBLIC


@dataclass(eq=False)
class KeySchedule:
    """What stands behind the EARLY leaves of some functions.

    It stays open while they are lowered, since each pass adds the forms in which it wants the
    round keys. So a setter is made last. An empty one holds only the constants of rolled loops.
    """

    builder: Builder = field(default_factory=lambda: Builder(Folding.NONE))
    layout: KeyLayout = field(default_factory=KeyLayout)
    rotated_forms: set[tuple[tuple[Node, ...], int]] = field(default_factory=set)
    # The other direction's schedule, for as long as its structure holds all that this one's must.
    lender: "KeySchedule | None" = None

    def __post_init__(self) -> None:
        self._described = list(nodes(self.builder.finish().body))

    def setter(self, cipher: Traced, address: Type, size: Type) -> Function:
        """A function of the key structure and the key, which fills the first from the second.

        Slots are filled in the description's order, each right after its own operations. That keeps
        few values alive, and lets the roller find the description's loop again.
        """
        schedule, builder = self.builder.finish(), Builder(Folding.NONE)
        rewriter = Rewriter(builder)
        structure, key = builder.param(address, PUBLIC), builder.param(address, PUBLIC)
        for at, param in enumerate(schedule.params):
            place = builder.const(size, at * cipher.word.size)
            word = builder.load(cipher.word, key, place, Access(cipher.word.size, stable=True))
            if cipher.order == "big" and cipher.word.size > 1:
                (word,) = words_of(builder, cipher.word, bytes_of([word]), cipher.order)
            rewriter.images[param] = word
        for node, offset in _joined_bytes(schedule).items():
            place = builder.const(size, offset)
            rewriter.images[node] = builder.load(U32, key, place, Access(U32.size, stable=True))

        # Bytes are picked from a word in the order of their use, which may be the last round first.
        rank = {node: at for at, node in enumerate(self._described, 1) if not _picks_bytes(node)}
        for node in nodes(schedule.body):
            rank.setdefault(node, max(rank.get(arg, 0) for arg in node.args))
        ordered = sorted(self.layout.slots, key=lambda slot: rank.get(slot.value, 0))
        for visit, (offset, width, value) in enumerate(ordered, 1):
            builder.origin = Origin(visit=visit)
            for node in post_order(value, lambda node: node.args, rewriter.images):
                rewriter.image(node)
            place = builder.const(size, offset)
            builder.store(structure, place, rewriter.image(value), Access(width, native=True))
        return prune(builder.finish())


def _picks_bytes(node: Node) -> bool:
    return node.op is Op.SHUFFLE and len(node.args) == 1 and node.type == BYTE


def _joined_bytes(schedule: Function) -> dict[Node, int]:
    """The words that only join four neighbouring bytes of the key, each with its offset there."""
    params = schedule.params
    offsets = {tuple(params[at : at + 4]): at for at, p in enumerate(params) if p.type == BYTE}
    in_order = tuple((at, 0) for at in range(4))
    joins = (n for n in nodes(schedule.body) if n.op is Op.SHUFFLE and n.picks == in_order)
    return {node: offsets[node.args] for node in joins if node.args in offsets}

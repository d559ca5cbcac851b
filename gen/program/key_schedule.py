"""A key schedule, and the setter that computes what its key structure holds."""

from dataclasses import dataclass, field

from ..abi.key_layout import KeyLayout
from ..describe.trace import Traced
from ..ir.builder import Builder, Folding, bytes_of, words_of
from ..ir.nodes import Access, Function, Node, Origin, Type, nodes, post_order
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

        rank = {node: at for at, node in enumerate(self._described, 1)}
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

"""The key setter: the part of the schedule that the key structure's slots need."""

from ..abi.key_layout import KeyLayout
from ..ir.builder import Builder, Folding, bytes_of, words_of
from ..ir.nodes import Access, Function, Node, Origin, nodes
from ..ir.rewriter import Rewriter, prune
from ..program.program import Setting


def set_key(setting: Setting, layout: KeyLayout, last_described: int) -> Function:
    """`last_described` is the serial of the last node that the description itself made.

    Slots are filled in the description's order, each right after its own operations. That keeps
    few values alive, and lets the roller find the description's loop again.
    """
    schedule, cipher = setting.schedule.finish(), setting.cipher
    builder = Builder(Folding.NONE)
    rewriter = Rewriter(builder)
    structure, key = builder.param(setting.address), builder.param(setting.address)
    for at, param in enumerate(schedule.params):
        place = builder.const(setting.size, at * cipher.word.size)
        word = builder.load(cipher.word, key, place, Access(cipher.word.size, stable=True))
        if cipher.order == "big" and cipher.word.size > 1:
            (word,) = words_of(builder, cipher.word, bytes_of([word]), cipher.order)
        rewriter.images[param] = word

    rank: dict[Node, int] = {}
    for node in nodes(schedule.body):
        described = node.serial <= last_described
        rank[node] = node.serial if described else max(rank.get(arg, 0) for arg in node.args)
    ordered = sorted(layout.slots, key=lambda slot: rank.get(slot.value, 0))
    for visit, (offset, size, value) in enumerate(ordered, 1):
        builder.origin = Origin(visit=visit)
        stack = [value]
        while stack:
            if missing := [arg for arg in stack[-1].args if arg not in rewriter.images]:
                stack += reversed(missing)
            else:
                rewriter.image(stack.pop())
        place = builder.const(setting.size, offset)
        builder.store(structure, place, rewriter.image(value), Access(size, native=True))
    return prune(builder.finish())

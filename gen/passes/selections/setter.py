"""Chooses the loops that fill a key structure at the least price, and writes its setter."""

from collections.abc import Iterable, Sequence
from operator import attrgetter
from typing import NamedTuple

from ...abi.key_layout import KeyLayout
from ...ir.nodes import Function
from ...options import Cost
from ...target.features import Features
from .estimate import estimate
from .picking import PickingLoop
from .records import ReadSlot, RecordArray, arrays_in, read_slots
from .turning import TurningLoop, turning_loops
from .writer import SetterSetting, SetterWriter

# What a byte is worth, in cycles. A key is set rarely, so even `fast` saves flash here; but no
# variant slows its setter several times over for a few bytes.
_LEAST_BYTE, _MOST_BYTE = 1 / 2, 32
_SHARING = 16  # slots; registers do not keep a value for one that is farther off
_TRIED = 2  # loops of each ranking, for the whole structure; its remainders try one
_price_of = attrgetter("price")

SetterLoop = PickingLoop | TurningLoop
SetterPart = SetterLoop | Sequence[ReadSlot]


def selecting_setters(layout: KeyLayout, setting: SetterSetting, weights: Cost) -> list[Function]:
    """A setter with loops over the slots that select key words, if any such loop pays."""
    slots = read_slots(layout, setting.key_words)
    if 2 * sum(each.selection is not None for each in slots) <= len(slots):
        return []
    search = _SetterSearch(setting, weights)
    parts = search.best(slots, _TRIED).parts
    return [search.written(parts)] if len(parts) > 1 else []


class _SetterPlan(NamedTuple):
    """A way to fill some slots."""

    price: float
    parts: list[SetterPart]


class _SetterSearch:
    """Takes a loop that saves much, and then searches the slots on either side of it."""

    def __init__(self, setting: SetterSetting, weights: Cost) -> None:
        self.setting, self.features = setting, setting.features or Features()
        self.weights = Cost(1, min(max(weights.flash / weights.cycles, _LEAST_BYTE), _MOST_BYTE))

    def price(self, setter: Function) -> float:
        return estimate(setter, self.features).price(self.weights)

    def written(self, parts: Sequence[SetterPart]) -> Function:
        writer = SetterWriter(self.setting)
        for part in parts:
            if isinstance(part, SetterLoop):
                part.write(writer)
            else:
                writer.fill(part)
        return writer.finish()

    def best(self, slots: Sequence[ReadSlot], tried: int = 1) -> _SetterPlan:
        """The cheapest plan, of straight code and those around the `tried` likeliest loops."""
        stretches = (slots[at : at + _SHARING] for at in range(0, len(slots), _SHARING))
        straight = _SetterPlan(sum(self.price(self.written([each])) for each in stretches), [slots])
        cheapest: dict[range, _SetterPlan] = {}
        for span, array in arrays_in(slots):
            picking = PickingLoop(array, self.setting.word, may_shift=self.setting.compact)
            loops: list[SetterLoop] = [picking, *self.turning(array)]
            plans = [_SetterPlan(self.price(self.written([loop])), [loop]) for loop in loops]
            cheapest[span] = min([cheapest.get(span, plans[0]), *plans], key=_price_of)

        def saving(span: range) -> float:
            return straight.price * len(span) / len(slots) - cheapest[span].price

        # The loop that saves most may need a table, where one with fewer slots does not.
        likely = sorted(cheapest, key=saving, reverse=True)[:tried]
        likely += sorted(cheapest, key=lambda span: cheapest[span].price / len(span))[: tried - 1]
        plans = [straight]
        for span in dict.fromkeys(span for span in likely if saving(span) > 0):
            before, after = self.best(slots[: span.start]), self.best(slots[span.stop :])
            price = before.price + cheapest[span].price + after.price
            plans.append(_SetterPlan(price, before.parts + cheapest[span].parts + after.parts))
        return min(plans, key=_price_of)

    def turning(self, array: RecordArray) -> Iterable[TurningLoop]:
        return turning_loops(array, self.setting.lanes) if self.setting.in_words else ()

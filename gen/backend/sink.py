"""Delays instructions to their first use, where that frees registers."""

from collections import Counter

from .machine import Block, Instr, Item, Routine, Value, operands, results
from .secrecy import keeps_place

# Fewer loads stay together, where they pipeline. On three built-in ARX ciphers, with 14 registers,
# 16 changes nothing and 4 can cost 10% of the modelled cycles.
_MANY_LOADS = 8


def sink(routine: Routine) -> None:
    _sink(routine.body, [], [])


def _sink(body: list[Item], params: list[Value], nexts: list[Value]) -> None:
    reads = [list(operands(item)) for item in body] + [nexts]
    uses = Counter(value for values in reads for value in values)
    last_use = {value: at for at, values in enumerate(reads) for value in values}
    local = {*params, *(value for item in body for value in results(item))}
    many_loads = _loads_from(body, 0) > _MANY_LOADS

    waiting: dict[Value, Instr] = {}
    held: dict[Value, int] = {}  # how many registers a waiting instruction keeps busy
    ordered: list[Item] = []

    def release(values: list[Value]) -> None:
        stack = _with_pointers(values)[::-1]
        while stack:
            instr = waiting.get(stack[-1])
            if instr and (earlier := [use for use in _with_pointers(instr.uses) if use in waiting]):
                stack += earlier[::-1]
            elif waiting.pop(stack.pop(), None) and instr:
                ordered.append(instr)

    for at, item in enumerate(body):
        if isinstance(item, Block):
            _sink(item.body, item.params, item.nexts)
            release(list(waiting))
        elif not item.form.pinned and len(item.defs) == 1 and (many_loads or not item.form.loads):
            (result,) = item.defs
            sources = [value for value in dict.fromkeys(item.uses) if value in local]
            busy = sum(held[value] if value in waiting else 1 for value in sources)
            frees = all(last_use[value] == at for value in sources)
            pays = not busy or (busy == 1 and frees and uses[result] == 1)
            if pays and not keeps_place(item) and not _may_overwrite_recipe(item):
                waiting[result] = item
                # One of several readers cannot wait for free, since another may need it first.
                held[result] = busy if uses[result] == 1 else 1
                continue
        elif item.form.pinned and many_loads:  # no load may pass a store
            release([value for value, instr in waiting.items() if instr.form.loads])
        for later in range(at, at + max(_loads_from(body, at), 1)):  # none comes between loads
            release(reads[later])
        ordered.append(item)
    release(list(waiting))
    body[:] = ordered


def _may_overwrite_recipe(instr: Instr) -> bool:
    """If so, its place among the other readers of that value decides who needs a copy."""
    return bool(instr.form.tied) and any(value.recipe for value in instr.uses)


def _with_pointers(values: list[Value]) -> list[Value]:
    """The values, with those that their recipes will read."""
    return [*values, *(use for value in values if value.recipe for use in value.recipe.uses)]


def _loads_from(body: list[Item], start: int) -> int:
    for at in range(start, len(body)):
        item = body[at]
        if not isinstance(item, Instr) or not item.form.loads:
            return at - start
    return len(body) - start

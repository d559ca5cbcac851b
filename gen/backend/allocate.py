"""Register allocation in one forward walk, evicting the value that is needed last.

A block has one arrangement of registers, which holds at its entry, at its edge and after it.
"""

from collections.abc import Collection, Sequence

from roundsmith.gen.backend.liveness import Liveness
from roundsmith.gen.backend.machine import (
    Allocated,
    Block,
    Code,
    Copy,
    Instr,
    Item,
    Location,
    Placed,
    PlacedBlock,
    Registers,
    Routine,
    Slot,
    Value,
)
from roundsmith.gen.backend.register_file import RegisterFile


def allocate(routine: Routine, registers: Registers) -> Allocated:
    allocator = _Allocator(routine, registers)
    file = allocator.file
    for value, location in routine.arguments.items():
        if isinstance(location, Slot):
            file.lodge(value, location)
        else:
            file.bind(value, location)
    file.release_dead(routine.arguments)
    code = allocator.walk(routine.body)
    return Allocated(routine, _with_stores(code, routine.arguments, file), file.number_slots())


def _with_stores(code: Code, born_first: Collection[Value], file: RegisterFile) -> Code:
    stores = file.stores
    merged: Code = [stores[value] for value in born_first if value in stores]
    for entry in code:
        merged.append(entry)
        if isinstance(entry, PlacedBlock):
            entry.body = _with_stores(entry.body, entry.block.params, file)
            merged += [stores[value] for value in entry.block.results if value in stores]
        elif isinstance(entry, Placed):
            merged += [stores[value] for value in entry.instr.defs if value in stores]
    return merged


class _Allocator:
    def __init__(self, routine: Routine, registers: Registers) -> None:
        self.life = Liveness(routine)
        self.file = RegisterFile(registers, self.life)
        self.feeds: dict[Value, Value] = {}  # each would best share the other's register
        self.wishes: dict[Value, int] = {}
        self.promised: dict[int, int] = {}  # registers, and when a loop wants each for a next value
        self.find_hints(routine.body)

    def find_hints(self, body: Sequence[Item]) -> None:
        for item in body:
            if isinstance(item, Block):
                self.feeds.update(zip(item.inits, item.params, strict=True))
                self.feeds.update(zip(item.params, item.results, strict=True))
                self.find_hints(item.body)
            elif item.form.tied:
                self.feeds[item.uses[0]] = item.defs[0]
            else:
                self.wishes.update(zip(item.uses, item.form.operand_registers, strict=False))

    def wish(self, value: Value) -> int | None:
        for _ in range(8):
            if value in self.wishes or value not in self.feeds:
                break
            value = self.feeds[value]
        return self.wishes.get(value)

    def pick(self, value: Value, free: Sequence[int], end: int, likes: Sequence[int] = ()) -> int:
        """The best of the `free` registers for keeping `value` until `end`."""
        now, wish = self.file.now, self.wish(value)
        lost = self.life.clobbered(now, end)

        def drawbacks(register: int) -> tuple[bool, ...]:
            in_the_way = now < self.promised.get(register, 0) < end
            return register in lost, register != wish, in_the_way, register not in likes

        return min(free, key=drawbacks)

    def take(self, value: Value, locked: Collection[int], likes: Sequence[int] = ()) -> int:
        file = self.file
        free = [r for r in file.order if r not in file.holder and r not in locked]
        if not free:
            return file.evict(locked)
        return self.pick(value, free, self.life.last_use(value), likes)

    def walk(self, body: Sequence[Item]) -> Code:
        code: Code = []
        for item in body:
            self.file.now = self.life.position[item]
            if isinstance(item, Block):
                self.block(item, code)
            elif item.form.operand_registers or item.form.clobbers:
                self.fixed_instruction(item, code)
            else:
                self.instruction(item, code)
        return code

    def instruction(self, instr: Instr, code: Code) -> None:
        file = self.file
        locked = [file.register[value] for value in instr.uses if value in file.register]
        for value in instr.uses:
            if value not in file.register:
                locked.append(self.take(value, locked))
                code.append(Copy(locked[-1], file.slot[value]))
                file.bind(value, locked[-1])
        uses = [file.register[value] for value in instr.uses]
        defs: list[int] = []
        if instr.form.tied:
            if self.life.last_use(instr.uses[0]) > file.now:
                uses[0] = self.take(instr.defs[0], locked)
                code.append(Copy(uses[0], file.register[instr.uses[0]]))
            defs.append(uses[0])
        file.release_dead(instr.uses)
        for value in instr.defs[len(defs) :]:
            defs.append(self.take(value, defs, likes=uses[:1] if len(uses) < 2 else uses))
        if instr.form.ascending:
            defs[1:] = sorted(defs[1:])
        for value, register in zip(instr.defs, defs, strict=True):
            file.bind(value, register)
        file.release_dead(instr.defs)
        code.append(Placed(instr, tuple(defs), tuple(uses)))

    def fixed_instruction(self, instr: Instr, code: Code) -> None:
        """A call or a return: its operands go to set registers, and others get out of the way."""
        file, uses = self.file, instr.form.operand_registers[: len(instr.uses)]
        unsafe = instr.form.clobbers | set(uses)
        living = [value for value in file.register if self.life.last_use(value) > file.now]
        kept = {v: file.register[v] for v in living if file.register[v] not in unsafe}
        for value in sorted(living, key=lambda value: self.life.next_use(value, file.now)):
            free = [r for r in file.order if r not in unsafe and r not in kept.values()]
            if value not in kept and free and value not in file.slot:
                kept[value] = self.pick(value, free, self.life.last_use(value))
            elif value not in kept:
                file.spill(value)
        wanted: dict[Location, Value] = {register: value for value, register in kept.items()}
        wanted.update(zip(uses, instr.uses, strict=True))
        code += file.arrange(wanted)
        file.reset(kept)
        code.append(Placed(instr, (), uses))

    def block(self, block: Block, code: Code) -> None:
        file, edge = self.file, self.life.edge[block]
        places = self.entry_places(block)
        for value in list(file.register):
            if value not in places and self.life.last_use(value) > file.now:
                file.spill(value)
        outer = {place: value for value, place in places.items() if value not in block.params}
        homes = [places[param] for param in block.params]
        code += file.arrange({**outer, **dict(zip(homes, block.inits, strict=True))})
        registers = {value: place for value, place in places.items() if isinstance(place, int)}
        file.reset(registers)
        placed = PlacedBlock(block)
        placed.skip, placed.again = (
            Placed(branch, (), tuple(registers[v] for v in branch.uses)) if branch else None
            for branch in (block.skip, block.again)
        )
        code.append(placed)

        promised, entry = dict(self.promised), file.now
        for param, following, home in zip(block.params, block.nexts, homes, strict=True):
            if isinstance(home, Slot):
                file.lodge(param, home)
                home.end = max(home.end, edge)
                if self.life.born[following] > entry:
                    file.heirs[following] = home
            elif self.life.born[following] > entry:
                self.wishes[following], self.promised[home] = home, self.life.born[following]
        file.release_dead(registers)
        placed.body = self.walk(block.body)
        file.now, self.promised = edge, promised

        needed = edge if block.again else edge + 1
        outer = {place: v for place, v in outer.items() if self.life.last_use(v) >= needed}
        placed.edge = file.arrange({**outer, **dict(zip(homes, block.nexts, strict=True))})
        file.reset({value: place for place, value in outer.items() if isinstance(place, int)})
        for result, home in zip(block.results, homes, strict=True):
            if isinstance(home, Slot):
                file.lodge(result, home)
            else:
                file.bind(result, home)
        file.release_dead(file.register)

    def entry_places(self, block: Block) -> dict[Value, Location]:
        """Where the params live, and which outer values stay in registers."""
        file, life, edge = self.file, self.life, self.life.edge[block]
        now, inside = file.now, life.read_inside[block]
        tested = list(dict.fromkeys(value for branch in block.branches for value in branch.uses))

        def by_next_use(values: Collection[Value]) -> list[Value]:
            others = (value for value in values if value not in tested)
            return sorted(others, key=lambda value: life.next_use(value, now))

        living = [value for value in file.register if life.last_use(value) > now]
        stored = [v for v in file.slot if v not in file.register and life.last_use(v) > now]
        # What the body reads comes first; what it does not is the first to give way.
        outer = by_next_use(living + [v for v in stored if v in inside and block.again])
        absent = sum(v not in outer and v not in tested for v in stored)
        excess = max(life.pressure[now:edge]) - absent - len(file.order)
        outer = outer[: max(len(outer) - max(excess, 0), 0)]
        chosen = (tested + by_next_use(block.params) + outer)[: len(file.order)]

        sources = dict(zip(block.params, block.inits, strict=True))
        places: dict[Value, Location] = {}

        def end(value: Value) -> int:
            return max(life.last_use(value), edge if block.again and value in sources else 0)

        # Values stay where they are; an init that lives on keeps its register from the param.
        for value in sorted(chosen, key=lambda value: value in sources):
            current = file.register.get(sources.get(value, value))
            survives = current not in life.clobbered(now, min(end(value), edge))
            if current is not None and current not in places.values() and survives:
                places[value] = current
        for value in chosen:
            if value not in places:
                free = [register for register in file.order if register not in places.values()]
                places[value] = self.pick(value, free, end(value))
        for param, init in sources.items():
            if param not in places:
                slot = file.slot.get(init)
                reusable = slot and file.is_vacant(slot, now) and slot not in places.values()
                places[param] = slot if slot and reusable else file.new_slot()
        return places

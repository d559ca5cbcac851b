"""Finds registers for one instruction, within its form's constraints."""

from collections.abc import Collection, Sequence

from ..errors import InputError
from .hints import Hints
from .machine import Choice, Copy, Instr, Placed, PlacedStep, Value
from .register_file import RegisterFile


def place_instruction(instr: Instr, file: RegisterFile, hints: Hints) -> list[PlacedStep]:
    """The instruction, after the copies that it needs."""
    return _Operands(instr, file, hints).place()


def _padded(choices: Sequence[Choice], count: int) -> list[Choice]:
    return [*choices, *[None] * (count - len(choices))]


class _Operands:
    def __init__(self, instr: Instr, file: RegisterFile, hints: Hints) -> None:
        self.instr, self.file, self.hints = instr, file, hints
        self.steps: list[PlacedStep] = []
        self.locked: set[int] = set()  # read or written by the instruction, or about to be

    def lives_on(self, value: Value) -> bool:
        return self.file.life.last_use(value) > self.file.now

    def place(self) -> list[PlacedStep]:
        instr, form, file = self.instr, self.instr.form, self.file
        if form.commutes and form.tied:
            self.commute()
        choices = _padded(form.use_choices, len(instr.uses))
        self.locked.update(*(choice for choice in choices if choice and len(choice) == 1))
        uses = [0] * len(choices)
        for at in sorted(range(len(uses)), key=lambda at: len(choices[at] or file.banks[0]) > 1):
            uses[at] = self.operand(at, choices[at])
            self.locked.add(uses[at])

        defs = uses[: form.tied]
        for register in defs:
            if register in file.holder:
                file.release(file.holder[register])
        file.release_dead(instr.uses)
        shunned = set(uses if form.early else defs)
        choices = _padded(form.def_choices, len(instr.defs))
        self.locked.update(*(choice for choice in choices if choice and len(choice) == 1))
        for value, choice in list(zip(instr.defs, choices, strict=True))[form.tied :]:
            defs.append(self.take(value, choice, {*shunned, *defs}, likes=uses))
            self.locked.add(defs[-1])
        if form.ascending:
            defs[1:] = sorted(defs[1:])
        for value, register in zip(instr.defs, defs, strict=True):
            file.bind(value, register)
        file.release_dead(instr.defs)
        return [*self.steps, Placed(instr, tuple(defs), tuple(uses))]

    def commute(self) -> None:
        """Overwrite the operand that is done with; of two, the one in the better register."""
        uses, file, tied = self.instr.uses, self.file, self.instr.form.tied

        def drawbacks(value: Value, result: Value) -> tuple[object, ...]:
            if self.lives_on(value):
                return (2 - (value not in file.register),)
            if value not in file.register:
                return (1,)
            return 0, self.hints.drawbacks(result)(file.register[value]), file.life.born[value]

        for at, result in enumerate(self.instr.defs[:tied]):
            if drawbacks(uses[at + tied], result) < drawbacks(uses[at], result):
                uses[at], uses[at + tied] = uses[at + tied], uses[at]

    def operand(self, at: int, choice: Choice) -> int:
        file, instr = self.file, self.instr
        value, tied = instr.uses[at], at < instr.form.tied
        precious = tied and (self.lives_on(value) or instr.uses.count(value) > 1)
        current, fixed = file.register.get(value), bool(choice and len(choice) == 1)
        if current is not None and (not choice or current in choice):
            if not precious:
                return current
            if fixed:
                self.vacate(current)
                return current
            if self.is_next_to_leave(value):
                return file.evict(value)
        source = file.location(value)
        owner = instr.defs[at] if tied else value
        register = self.take(owner, choice, set() if fixed else self.locked, source=current)
        self.steps.append(Copy(register, source))
        if not precious and (current is None or (value, file.now) not in self.hints.only_visits):
            file.bind(value, register)
        return register

    def is_next_to_leave(self, value: Value) -> bool:
        """Whether a copy of the operand would evict a value that is needed sooner than it."""
        file = self.file
        if self.instr.uses.count(value) > 1 or file.free(value.bank, self.locked):
            return False
        held = (r for r in file.banks[value.bank] if r not in self.locked)
        others = [r for r in held if not self.is_awaited(file.holder[r])]
        return file.needed_last([file.register[value], *others]) is value

    def take(
        self,
        value: Value,
        choice: Choice,
        shunned: Collection[int],
        likes: Sequence[int] = (),
        source: int | None = None,
    ) -> int:
        """A register for `value`, emptied if need be."""
        file = self.file
        allowed = [r for r in file.banks[value.bank] if r not in shunned]
        allowed = [r for r in allowed if r in choice] if choice else allowed
        if free := [register for register in allowed if register not in file.holder]:
            return self.hints.pick(value, free, likes=likes, source=source)
        unread = [r for r in allowed if not self.is_awaited(file.holder[r])] or allowed
        if not unread:
            raise InputError(
                f"too few registers are left for `{self.instr.form.syntax}`; reserve fewer"
            )
        victim = file.needed_last(unread)
        if not choice:
            return file.evict(victim)
        register = file.register[victim]
        self.vacate(register)
        return register

    def is_awaited(self, value: Value) -> bool:
        """Whether it is an operand that has yet to be given its register."""
        return value in self.instr.uses and self.file.register[value] not in self.locked

    def vacate(self, register: int) -> None:
        """Move its value to another register, unless the stack suits it best."""
        file = self.file
        value, shunned = file.holder[register], {*self.locked, register}
        if free := file.free(value.bank, shunned):
            to = self.hints.pick(value, free, source=register)
        else:
            others = [r for r in file.banks[value.bank] if r not in shunned]
            unread = [r for r in others if not self.is_awaited(file.holder[r])]
            victim = file.needed_last(unread if value in self.instr.uses else [*unread, register])
            to = file.evict(victim)
            if victim is value:
                return
        self.steps.append(Copy(to, register))
        file.bind(value, to)

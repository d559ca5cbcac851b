"""Finds the webs of allocated code: the writes and reads that must name the same register."""

from dataclasses import dataclass, field

from .machine import Allocated, Code, Copy, Placed, PlacedBlock, PlacedStep


@dataclass(eq=False, slots=True)
class Web:
    """One register's hold on a value, and on those that a block's edge joins with it."""

    register: int
    is_fixed: bool = False  # by the ABI, or by a form's constraints
    rivals: list["Web"] = field(default_factory=list)  # alive at the same time


@dataclass(eq=False, slots=True)
class _Hold:
    """The part of a web from one write to its last read. Step t reads at 2t, and writes after."""

    web: Web
    start: int
    end: int


class Webs:
    """The webs of a function. Any registers will do for them in which no two rivals meet."""

    def __init__(self, allocated: Allocated) -> None:
        self._holds: list[_Hold] = []
        self._current: dict[int, _Hold] = {}
        self._joined: dict[Web, Web] = {}
        self._touched: dict[PlacedStep, tuple[list[_Hold], list[_Hold]]] = {}
        self._carried: dict[PlacedBlock, list[_Hold]] = {}
        self._code, self._now = allocated.code, 0
        self._walk(self._code)
        for hold in self._holds:
            hold.web = self._whole(hold.web)
        self._find_rivals()

    def reads(self, step: PlacedStep) -> list[Web]:
        return [hold.web for hold in self._touched[step][0]]

    def writes(self, step: PlacedStep) -> list[Web]:
        return [hold.web for hold in self._touched[step][1]]

    def rewrite(self) -> None:
        """Gives the code the webs' registers, and drops the moves that this makes idle."""
        for step, holds in self._touched.items():
            uses, defs = (tuple(hold.web.register for hold in group) for group in holds)
            if isinstance(step, Placed):
                step.uses, step.defs = uses, defs
            else:
                step.source, step.to = (*uses, step.source)[0], (*defs, step.to)[0]
        for block, carried in self._carried.items():
            block.carried = {hold.web.register for hold in carried}
            block.body = [entry for entry in block.body if not _is_idle(entry)]
            block.edge = [copy for copy in block.edge if not _is_idle(copy)]
        self._code[:] = [entry for entry in self._code if not _is_idle(entry)]

    def _walk(self, code: Code) -> None:
        for entry in code:
            if isinstance(entry, PlacedBlock):
                self._block(entry)
            else:
                self._step(entry)

    def _block(self, block: PlacedBlock) -> None:
        carried = sorted(block.carried)
        entering = [self._read(register) for register in carried]
        self._walk([*filter(None, [block.skip]), *block.body, *block.edge])
        self._walk([*filter(None, [block.again])])
        self._carried[block] = leaving = [self._read(register) for register in carried]
        for first, last in zip(entering, leaving, strict=True):
            kept, other = self._whole(first.web), self._whole(last.web)
            if kept is not other:
                self._joined[other] = kept
                kept.is_fixed |= other.is_fixed

    def _step(self, step: PlacedStep) -> None:
        if isinstance(step, Copy):
            reads = [self._read(step.source)] if isinstance(step.source, int) else []
            writes = [self._write(step.to)] if isinstance(step.to, int) else []
            self._touched[step] = reads, writes
        else:
            self._touched[step] = self._instruction(step)
        self._now += 2

    def _instruction(self, placed: Placed) -> tuple[list[_Hold], list[_Hold]]:
        form = placed.instr.form
        reads = [self._read(register) for register in placed.uses]
        for hold in reads[: form.tied]:
            hold.end += 1
        results = [self._write(register, form.early) for register in placed.defs[form.tied :]]
        lost = [self._write(register) for register in sorted(form.clobbers - {*placed.defs})]
        choices = (*form.use_choices, *form.def_choices)
        is_pinned = form.operand_registers or form.clobbers or any(choices)
        for hold in (*reads, *results, *lost) if is_pinned else results if form.ascending else ():
            self._whole(hold.web).is_fixed = True
        return reads, [*reads[: form.tied], *results]

    def _read(self, register: int) -> _Hold:
        if register not in self._current:  # an argument
            self._current[register] = _Hold(Web(register, is_fixed=True), -1, -1)
            self._holds.append(self._current[register])
        self._current[register].end = self._now
        return self._current[register]

    def _write(self, register: int, is_early: bool = False) -> _Hold:
        self._current[register] = _Hold(Web(register), self._now + (not is_early), self._now + 1)
        self._holds.append(self._current[register])
        return self._current[register]

    def _whole(self, web: Web) -> Web:
        while web in self._joined:
            web = self._joined[web]
        return web

    def _find_rivals(self) -> None:
        alive: list[_Hold] = []
        for hold in sorted(self._holds, key=lambda hold: hold.start):
            alive = [other for other in alive if other.end >= hold.start]
            for other in alive:
                if other.web is not hold.web:
                    other.web.rivals.append(hold.web)
                    hold.web.rivals.append(other.web)
            alive.append(hold)


def _is_idle(entry: PlacedStep | PlacedBlock) -> bool:
    return isinstance(entry, Copy) and entry.to == entry.source

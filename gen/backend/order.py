"""Orders instructions for register pressure, where a state is wider than the register file.

Several schedules are tried, on pieces of a run and on the whole, and judged by what they would
spill. The given order wins a tie, so one that was searched for elsewhere is kept.
"""

from functools import partial

from .list_scheduler import Dependences, Priorities, schedule
from .machine import Instr, Registers, Routine
from .pieces import Wiring, pieces, wiring
from .residency import Residency
from .runs import StraightRun, change_runs

# Found by a search on the rounds of five wide permutations and a bitsliced block cipher, with
# 14 and 30 registers. The best of 200 others spills about 1% less. Weights are exact in binary.
_CANDIDATES = (
    Priorities(freeing=5, height=0.5, age=0.125, reload=2, largest=12, margin=2),
    Priorities(freeing=3, height=0.5, age=0.125, reload=0, largest=8, margin=2),
    Priorities(freeing=3, height=0, age=0.125, reload=5, largest=8, margin=2),
    Priorities(freeing=3, height=1, age=0.25, reload=2, largest=12, margin=0),
    Priorities(freeing=2, height=0.25, age=0, reload=0, largest=4, margin=0),
    Priorities(freeing=5, height=2, age=0.25, reload=5, largest=4, margin=0),
)
_FEW_REGISTERS = 8  # with no more, even the temporaries of one expression are worth saving
_EFFORT = 6000  # instructions to schedule for one run, after which no further candidate is tried
_REMEMBERED = 64  # searches; rounds repeat, and so do the functions that hold them
_found: dict[tuple[Wiring, int], list[int]] = {}


def order_for_pressure(routine: Routine, registers: Registers) -> None:
    change_runs(routine.body, partial(_order, registers=len(registers.banks[0])))


def _order(run: StraightRun, registers: int) -> list[Instr]:
    best = Residency(run, registers)
    if not best.is_crowded():
        return run.instrs
    parts = list(pieces(run, registers))
    if len(parts) > 1:
        joined = [instr for piece in parts for instr in _searched(piece, registers)]
        best = min(best, Residency(run._replace(instrs=joined), registers), key=_price)
    return _searched(best.run, registers) if best.is_crowded() else best.run.instrs


def _as_trees(graph: Dependences) -> list[Instr]:
    """Each value that has one reader is made just before that, the longest computation first."""
    sizes, roots = [1] * len(graph.instrs), []
    for at, made in enumerate(graph.defs):
        readers = graph.readers[made[0]] if len(made) == 1 and not graph.lives_on[made[0]] else ()
        if len(readers) == 1 and not graph.instrs[at].form.pinned:
            sizes[readers[0]] += sizes[at]
        else:
            roots.append(at)
    return graph.in_order(roots, sizes)


def _price(order: Residency) -> int:
    return order.cost() + order.stalls()


def _searched(run: StraightRun, registers: int) -> list[Instr]:
    problem = wiring(run), registers
    if (positions := _found.get(problem)) is None:
        if len(_found) >= _REMEMBERED:
            _found.clear()
        positions = _found[problem] = _search(run, registers)
    return [run.instrs[at] for at in positions]


def _search(run: StraightRun, registers: int) -> list[int]:
    """The best of the given order and the candidates' schedules, as positions in the given."""
    best, graph = Residency(run, registers), Dependences(run)
    if registers <= _FEW_REGISTERS:
        best = min(best, Residency(run._replace(instrs=_as_trees(graph)), registers), key=_price)
    for priorities in _CANDIDATES[: max(_EFFORT // len(run.instrs), 1)]:
        if best.spills():
            tried = run._replace(instrs=schedule(graph, registers, priorities))
            best = min(best, Residency(tried, registers), key=_price)
    position = {instr: at for at, instr in enumerate(run.instrs)}
    return [position[instr] for instr in best.run.instrs]

"""Looks for inputs on which a case that was not proved goes wrong in the emulator.

Most faults show on random inputs. For a rare one, `suspects` names bits to set, and inputs that set
them come from many quick trials, from undoing the rounds before them, or from a SAT solver.
"""

import random
from collections.abc import Callable, Iterator, Mapping
from itertools import chain, cycle, islice

from ...symbolic.stops import Steered, Stop
from ...symbolic.terms import WordTerm
from .caller import ProofCase
from .cones import GoalCone, InputBit, InputBits
from .equations import solved_whole
from .replay import Refutation, Replayer
from .suspects import goals
from .symbolic_caller import ProofContext
from .unwinding import unwound

_RANDOM_REPLAYS = 4
_TRIALS = 1 << 13
_REPLAYS_A_METHOD = 3  # whether a goal does harm may depend on the other inputs
_MOST_PURSUED = 2  # goals, for which more than one set of inputs is solved for
_MOST_FREEDOMS = 3
_MOST_FIXINGS = 4  # of the other inputs, which may put the goal out of reach
_MOST_SOLVED_WHOLE = 4000  # rows in the tables of all gates


def refute(
    context: ProofContext,
    case: ProofCase,
    assumed: Mapping[WordTerm, int],
    stop: Stop,
    tick: Callable[[], None],
    seeks_rare_faults: bool,
) -> Refutation | None:
    """`tick` raises when the budget has run out."""
    replayer = Replayer(context.program, case, assumed)
    sought = _sought(context, stop, tick) if seeks_rare_faults else ()
    for bits in chain([{}] * _RANDOM_REPLAYS, sought):
        tick()
        if found := replayer.judge(bits, compares_paths=isinstance(stop, Steered)):
            return found
    return None


def _sought(context: ProofContext, stop: Stop, tick: Callable[[], None]) -> Iterator[InputBits]:
    draw, block_bytes = random.Random(0), context.program.module.cipher.block_bytes
    cones = []
    for goal in goals(context, stop):
        cones.append(cone := GoalCone(context.algebra, goal, tick))
        yield from islice(cone.tried(_TRIALS, draw), _REPLAYS_A_METHOD)
        for free in cone.freedoms(block_bytes)[:1]:
            yield from _solved(cone, free, draw, tick)
    for cone in cones[:_MOST_PURSUED]:
        for free in cone.freedoms(block_bytes)[1:_MOST_FREEDOMS]:
            yield from _solved(cone, free, draw, tick)


def _solved(
    cone: GoalCone, free: list[InputBit], draw: random.Random, tick: Callable[[], None]
) -> Iterator[InputBits]:
    for _ in range(_MOST_FIXINGS):
        fixed = cone.drawn(draw)
        if (equations := cone.equations(free, fixed)).goal:
            break
    found = unwound(equations, draw.getrandbits(32), tick)[:_REPLAYS_A_METHOD].tolist()
    rows = sum(len(gate.results) << len(gate.operands) for gate in equations.gates)
    if not found and rows <= _MOST_SOLVED_WHOLE:
        found = [solved_whole(equations)]
    for values in islice(cycle(filter(None, found)), _REPLAYS_A_METHOD):
        yield {**fixed, **dict(zip(free, values, strict=True))}

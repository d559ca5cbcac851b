"""The routines that run a mode's permutation on a state in memory."""

from collections.abc import Hashable
from contextlib import nullcontext
from functools import partial

from ...abi.signatures import local
from ...ir.builder import bytes_of, words_of
from ...ir.nodes import Node, Relation
from ...program.program import Program, Var
from ...program.workspace import Area, in_values
from .toolbox import NestedPermutations, Toolbox

_CONTRACT = "Permutes an aligned state."
_IN_STAGES = local(
    "permute", f"{_CONTRACT} It skips so many stages of the rounds.", "state", "#skipped"
)


def call_permutation(tools: Toolbox, program: Program, attr: Hashable, state: Node) -> None:
    """Permute the state at this address, with the further arguments in `attr`."""
    stages = tools.stages or NestedPermutations({attr: tools.permutations[attr]}, add_in_front=True)
    body = partial(_write_routine, tools, stages)
    if tools.stages:
        tools.routines.call(program, _IN_STAGES, body, state, list(stages.engines).index(attr))
    else:
        name = f"permute{list(tools.permutations).index(attr) or ''}"
        tools.routines.call(program, local(name, _CONTRACT, "state"), body, state)


def _write_routine(tools: Toolbox, stages: NestedPermutations, routine: Program) -> None:
    space, cipher = tools.workspace(routine), tools.construction.cipher
    home = Area(routine.arguments[0].node, routine.block_bytes).cells()
    order = "little" if tools.engine.form else cipher.order
    words = [Var(w) for w in words_of(routine.builder, cipher.word, space.registers(home), order)]
    numbered = list(enumerate(stages.engines.values(), 1))
    for number, engine in numbered if stages.add_in_front else reversed(numbered):
        kernel, test = engine.own_kernel(), (routine.arguments[-1], Relation.LT, number)
        assert kernel
        with routine.when(test, *words) if number < len(numbered) else nullcontext():
            results = routine.inline(kernel.function, [word.node for word in words])
            for word, result in zip(words, results, strict=True):
                word.node = result
    space.store(home, in_values(bytes_of([word.node for word in words], order)))

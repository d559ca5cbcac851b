"""One block, many blocks, and a permutation's state."""

from itertools import islice

from ..ir.builder import words_of
from ..ir.nodes import Relation
from ..program.program import Kernel, Program, Var


def _transform(program: Program, kernel: Kernel, out: Var, source: Var) -> None:
    words = program.words(program.read(source, kernel.blocks * program.block_bytes))
    program.write(out, program.run(kernel, words))


def in_place(program: Program, kernel: Kernel) -> Program:
    (state,) = program.arguments
    _transform(program, kernel, state, state)
    return program


def one_block(program: Program, kernel: Kernel) -> Program:
    _, out, source = program.arguments
    _transform(program, kernel, out, source)
    return program


def sample(program: Program, kernel: Kernel) -> Program:
    """Runs any kernel on words from memory, so that its cost can be counted."""
    _, out, source = program.arguments
    data = iter(program.read(source, sum(param.type.size for param in kernel.function.params)))
    words = [
        words_of(
            program.builder, p.type, [*islice(data, p.type.size)], program.setting.cipher.order
        )[0]
        for p in kernel.function.params
    ]
    program.write(out, program.run(kernel, words))
    return program


def many_blocks(program: Program, kernel: Kernel | None, single: str) -> Program:
    """Whole batches go through `kernel`, and the rest through the function `single`."""
    key, out, source, blocks = program.arguments

    def advance(count: int) -> None:
        program.add(out, count * program.block_bytes)
        program.add(source, count * program.block_bytes)
        program.subtract(blocks, count)

    any_left = blocks, Relation.NE, 0
    if kernel:
        batch_left = (blocks, Relation.GE, kernel.blocks) if kernel.blocks > 1 else any_left
        with program.while_(batch_left, out, source, blocks):
            _transform(program, kernel, out, source)
            advance(kernel.blocks)
    if not kernel or kernel.blocks > 1:
        with program.while_(any_left, out, source, blocks):
            program.call(single, key, out, source)
            advance(1)
    return program

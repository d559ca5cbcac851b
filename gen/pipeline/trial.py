"""Prices a kernel by compiling a function that only runs it."""

import itertools
from dataclasses import replace

from ..abi.signatures import Signature, local
from ..backend.machine import Code, PlacedBlock, PlacedStep
from ..backend.processor import Processor
from ..ir.builder import words_of
from ..ir.nodes import Function, Op, nodes
from ..options import Cost
from ..program.key_schedule import KeySchedule
from ..program.program import Definition, Kernel, Program, Setting
from ..protect.masking.words.function import MaskingTask
from .context import Context
from .lowering import machine_code
from .passes import LOWERING, MASK_WORDS

_STEP_BYTES = 3  # of an instruction: they take 2 or 4
_TRIAL_APART = 1024  # bytes from masked words to their masks; any distance costs alike
_MOST_SEARCHED = 6000  # masked operations; the searches on so many take over a second
_TRIAL = local("trial", "Runs a kernel on words from memory.", "k", "out", "in")


def trial_cost(kernel: Kernel, setting: Setting, context: Context) -> Cost:
    """The modelled cycles for each block, and the flash. The trial's keys are thrown away."""
    context = replace(context, schedule=KeySchedule(context.early), watch=None)
    trial = context.run(LOWERING, _trial(Program(setting, _TRIAL), kernel))
    if context.is_masked():
        task = MaskingTask((_TRIAL_APART,) * len(trial.params), lambda name, _: name, bool)
        trial = replace(context, masking=task).run([MASK_WORDS], trial)
    code = _compiled(trial, _TRIAL, context)
    tables = {node.table.home for node in nodes(trial.body) if node.op is Op.LOOKUP}
    flash = _steps(code) * _STEP_BYTES + sum(table.size for table in tables)
    return Cost(_cycles(context.processor, code) / kernel.blocks, flash)


def routine_cycles(definition: Definition, context: Context) -> int:
    """The modelled cycles of a routine whose loops all know their trips, without its callees."""
    context = replace(context, schedule=KeySchedule(context.early), watch=None)
    function = context.run(LOWERING, definition.function)
    return _cycles(context.processor, _compiled(function, definition.signature, context))


def _compiled(function: Function, signature: Signature, context: Context) -> Code:
    is_rough = context.is_masked() and sum(1 for _ in nodes(function.body)) > _MOST_SEARCHED
    return machine_code(function, signature, replace(context, is_rough=is_rough)).code


def _trial(program: Program, kernel: Kernel) -> Function:
    _, out, source = program.arguments
    types, order = [param.type for param in kernel.function.params], program.setting.cipher.order
    data = iter(program.read(source, sum(type.size for type in types)))
    words = [
        words_of(program.builder, type, [*itertools.islice(data, type.size)], order)[0]
        for type in types
    ]
    program.write(out, program.run(kernel, words))
    return program.finish().function


def _cycles(processor: Processor, code: Code) -> int:
    straight: list[PlacedStep] = []
    total = 0
    for entry in code:
        if isinstance(entry, PlacedBlock):
            total += _cycles(processor, entry.body) * (entry.block.trips or 1)
        else:
            straight.append(entry)
    return total + processor.cycles(straight)


def _steps(code: Code) -> int:
    return sum(_steps(entry.body) if isinstance(entry, PlacedBlock) else 1 for entry in code)

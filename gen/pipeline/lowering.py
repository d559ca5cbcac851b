"""Takes one function through the passes, from the form in which it was written to machine code."""

from contextlib import suppress
from dataclasses import replace

from ..abi.signatures import Signature
from ..backend.allocate import allocate
from ..backend.machine import Allocated, NeedsFrame
from ..backend.select import select
from ..ir.nodes import Function
from .context import Context
from .passes import ALLOCATED, SELECTED


def machine_code(function: Function, signature: Signature, context: Context) -> Allocated:
    """Try each of the processor's sets of registers, until one does for the code's frame."""
    processor = context.processor
    reserved = processor.reserved(context.options.reserve or ())
    for offered in processor.register_sets(context.variant.compact):
        attempt = replace(context, registers=offered.without(reserved))
        with suppress(NeedsFrame):
            routine = attempt.run(SELECTED, select(function, processor, signature))
            allocated = allocate(routine, attempt.registers, context.secrecy)
            if processor.can_frame(allocated, attempt.registers):
                break
    return attempt.run(ALLOCATED, allocated)

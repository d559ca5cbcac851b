"""Makes each exported function clear its stack and the scratch registers before it returns.

The function becomes a local routine. What is exported in its place calls that, and then a routine
whose one buffer lies just where the first one's frames did. The status passes through the second
in its register, so no skipped instruction can replace it.
"""

from collections.abc import Mapping
from dataclasses import replace

from ..abi.signatures import Parameter, Role, Signature
from ..ir.nodes import BYTE, U32, VOID, Mark, Op, Origin, Relation, nodes
from ..program.key_schedule import KeySchedule
from ..program.program import Program, Setting, Var
from .context import Context
from .lowered import Lowered
from .passes import LOWERING

_FRAME_STEP = 16  # bytes; no ABI here pads a frame whose size is a multiple of this
_STATUS = Parameter("status", "uint32_t ")


def inner_name(name: str) -> str:
    return f"{name}_uncleared"


def made_local(functions: Mapping[str, Lowered]) -> dict[str, Lowered]:
    """Rename the functions that may see a secret, and have the others call them by that name."""
    renamed = {n: inner_name(n) for n, each in functions.items() if _sees_secrets(each.signature)}
    for lowered in functions.values():
        for node in nodes(lowered.function.body):
            if node.op is Op.CALL:
                node.attr = renamed.get(node.callee, node.callee)
    result = {}
    for name, lowered in functions.items():
        if name in renamed:
            contract = f"Does the work of {name}, and leaves the clearing to its caller."
            inner = lowered.signature._replace(
                name=renamed[name], contract=contract, is_public=False
            )
            lowered = lowered._replace(signature=inner)
        result[lowered.signature.name] = lowered
    return result


def clearing_functions(
    signature: Signature, stack_bytes: int, setting: Setting, context: Context
) -> tuple[Lowered, Lowered]:
    """What is exported for a function that takes so much stack, and the routine that clears it."""
    setting = setting._replace(schedule=KeySchedule())
    size = stack_bytes + -stack_bytes % _FRAME_STEP
    contract = f"Zeroes {size} bytes of stack and the scratch registers, and returns status."
    clear = Signature(f"clear_{size}", (_STATUS,), contract, "uint32_t", is_public=False)

    outer = Program(setting, signature)
    outer.builder.origin = Origin(mark=Mark.WINDOW if signature.reports_faults else "")
    result = U32 if signature.has_status else VOID
    status = outer.call(inner_name(signature.name), *outer.arguments, result=result)
    outer.builder.origin = Origin()
    passed = status if signature.has_status else outer.node(0, U32)
    outer.result.node = outer.call(clear.name, passed, result=U32)

    routine = Program(setting, clear)
    routine.result = routine.arguments[0]
    if size and signature.reports_faults:
        _zero_or_hang(routine, size)
    elif size:
        word, frames = BYTE if context.in_bytes() else U32, routine.buffer("frames", size)
        left = routine.var(size)
        with routine.repeat_while((left, Relation.NE, 0), left):
            routine.subtract(left, word.size)
            routine.store(frames, left, routine.node(0, word), native=True)
    return _lowered(outer, context), _lowered(routine, context)


def _zero_or_hang(routine: Program, size: int) -> None:
    """A fault could aim the zeros at a result that has passed its checks.

    Some functions have no status to say so, and therefore the routine then never returns.
    """
    frames = routine.buffer("frames", size)
    cursor, left = Var(frames), routine.var(size)
    with routine.repeat_while((left, Relation.NE, 0), cursor, left):
        routine.store(cursor, 0, routine.node(0, U32), native=True)
        routine.add(cursor, U32.size)
        routine.subtract(left, U32.size)
    routine.fence()
    end, proper = (routine.resize(e, U32) for e in (cursor, routine.compute(Op.ADD, frames, size)))
    with routine.while_((Var(end), Relation.NE, proper)):
        pass


def _lowered(program: Program, context: Context) -> Lowered:
    signature, function, schedule, _ = program.finish()
    context = replace(context, name=signature.name, schedule=schedule)
    return Lowered(signature, context.run(LOWERING, function), context)


def _sees_secrets(signature: Signature) -> bool:
    """A wipe reads nothing."""
    return signature.is_public and Role.WIPED not in signature.roles

"""IT blocks. A whole block has one meaning, so no other instruction need ask if it is in one."""

from collections.abc import Sequence

from ....gen.symbolic.core import Jump, StateChange
from ....gen.symbolic.state import SymbolicState
from ....gen.symbolic.stops import Unmodelled
from ....gen.symbolic.terms import select
from . import arithmetic, bit_fields, branches, lanes
from .decoded import DecodedThumb
from .flags import CONDITIONS, INGREDIENTS

# These take one cycle, whether they are skipped or not.
_SELECTABLE = {*arithmetic.BUILDERS, *bit_fields.BUILDERS, *lanes.BUILDERS, "mul", "adr"}


def is_it(code: bytes) -> bool:
    return code[1:2] == b"\xbf" and bool(code[0] & 0xF)


def conditions_of(code: bytes) -> list[str] | None:
    """The condition of each instruction in the block that starts the `code`."""
    names, first, pattern = list(CONDITIONS), code[0] >> 4, code[0] & 0xF
    if first >= len(names):
        return None
    count = 5 - (pattern & -pattern).bit_length()
    low_bits = (first, pattern >> 3, pattern >> 2, pattern >> 1)[:count]
    return [names[first & ~1 | bit & 1] for bit in low_bits]


def as_member(decoded: DecodedThumb, is_last: bool) -> DecodedThumb | None:
    """What an instruction becomes inside a block, if it may stand there."""
    name, is_narrow = decoded.name, decoded.size == 2
    may_jump = name in branches.BUILDERS and name != "adr"
    may_jump |= decoded.operands.startswith("pc") or decoded.operands.endswith("pc}")
    is_narrow_move = is_narrow and name == "movs" and not decoded.numbers
    if name in branches.CONDITIONAL or is_narrow_move or (may_jump and not is_last):
        return None
    # There the 16-bit encodings set no flags, except for comparisons.
    return decoded._replace(name=name.removesuffix("s")) if is_narrow else decoded


def under_condition(condition: str, decoded: DecodedThumb, effect: StateChange) -> StateChange:
    holds = CONDITIONS[condition]
    is_selectable = decoded.name in _SELECTABLE and decoded.registers[:1] not in (["sp"], ["pc"])
    written = (*decoded.registers[:1], *INGREDIENTS)

    def conditional(state: SymbolicState) -> Jump | None:
        bit = holds(state)
        if isinstance(bit, int) or not is_selectable:
            return effect(state) if state.known(bit, "is run or skipped") else None
        before = [(name, state[name]) for name in written]
        effect(state)
        state.update([(name, select(bit, state[name], old)) for name, old in before])
        return None

    return conditional


def in_turn(effects: Sequence[StateChange]) -> StateChange:
    def block(state: SymbolicState) -> Jump | None:
        pointer = state["sp"]
        for effect in effects[:-1]:
            effect(state)
            if state["sp"] != pointer:  # the executor must see each move
                raise Unmodelled("moves the stack pointer before the end of an IT block")
        return effects[-1](state)

    return block

"""Cycles on a Cortex-M3 or M4 with no wait states, by the rules of their reference manuals."""

import re
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from ...gen.simulation.emulator import Instruction

PIPELINE_REFILL = 2

_LIST = re.compile(r"(?:ldm|stm|push|pop).*\{(?P<registers>.*)\}")
_SINGLE = re.compile(
    r"(?P<kind>ldr|str)(?P<pair>d)?\S* (?P<data>\w+).*"
    r"\[(?P<base>\w+)(?:, (?P<index>[a-z]\w*))?.*\](?P<update>.*)"
)


class _Timing(NamedTuple):
    alone: int = 1
    overlapped: int = 1  # straight after a load that does not feed its address
    address: tuple[str, ...] = ()
    loading: str | None = None  # the register of a load that the next access may overlap
    returns: bool = False


@cache
def _timing(text: str) -> _Timing:
    if multiple := _LIST.match(text):
        registers = multiple["registers"].split(", ")
        return _Timing(1 + len(registers), 1 + len(registers), returns="pc" in registers)
    single = _SINGLE.match(text)
    if not single:
        return _Timing()
    if single["pair"]:
        return _Timing(3, 3)
    address = (single["base"], single["index"] or "")
    if single["kind"] == "str":
        return _Timing(2 if single["index"] else 1, 1, address)
    return _Timing(2, 1, address, None if single["update"] else single["data"])


def cycles(executed: Iterable[Instruction]) -> int:
    """The cost of a whole call, whose last instruction is its return."""
    total, previous, in_line = PIPELINE_REFILL, _Timing(), None
    for instruction in executed:
        if in_line is not None and instruction.address != in_line:
            total += PIPELINE_REFILL
        elif previous.returns:  # it was conditional, and skipped
            total -= previous.alone - 1
        cost = _timing(f"{instruction.mnemonic} {instruction.operands}")
        overlaps = previous.loading is not None and previous.loading not in cost.address
        total += cost.overlapped if overlaps else cost.alone
        previous, in_line = cost, instruction.address + instruction.size
    return total

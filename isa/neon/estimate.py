"""Cycle estimates from llvm-mca, where that is installed."""

import re
import shutil
import subprocess
from collections.abc import Iterable, Mapping

from ...gen.simulation.emulator import Instruction

_NAMES = ("llvm-mca-19", "llvm-mca")
_SUMMARY = ("-iterations=1", "-all-views=false", "-summary-view")
_SECONDS = 300


def find_mca() -> str | None:
    return next(filter(None, map(shutil.which, _NAMES)), None)


def estimate(
    executed: Iterable[Instruction], cores: Mapping[str, list[str]], unreadable: str, filler: str
) -> dict[str, int]:
    """The cycles on each core, for the instructions in the order in which they ran.

    llvm-mca reads no addresses, so those that match `unreadable` count as one `filler` for each
    register that they list.
    """
    program, found = find_mca(), {}
    if not program:
        return {}
    lines = []
    for _, _, mnemonic, operands in executed:
        text, registers = f"{mnemonic} {operands}", 1 + operands.partition("{")[2].count(",")
        lines += [filler] * registers if re.match(unreadable, text) else [text]
    for core, flags in cores.items():
        command = [program, *flags, f"-mcpu={core}", *_SUMMARY]
        done = subprocess.run(
            command, input="\n".join(lines), capture_output=True, text=True, timeout=_SECONDS
        )
        total = re.search(r"Total Cycles:\s+(\d+)", done.stdout)
        if total and "error" not in done.stderr:  # another version may lack the core
            found[core] = int(total[1])
    return found

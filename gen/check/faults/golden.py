"""The run without a fault: what it executes, which registers matter when, and what it leaves."""

from array import array
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import capstone
import unicorn

from ...abi.module import STATUS_FAILED, STATUSES
from ...simulation.emulator import Instruction
from ...simulation.fault_core import RegisterUse
from ...simulation.image import Span
from ...simulation.machine import Violation
from ..driver import difference
from .rig import MOST_STEPS, Firmware, Rig
from .scenario import Scenario


@dataclass(frozen=True)
class Golden:
    scenario: Scenario
    path: "array[int]"  # the address of each step
    before: bytes
    output: bytes
    written: bytes  # 0xFF for each byte of the output that is not a key structure's padding
    has_status: bool
    state_before: bytes
    state: bytes
    sequels: tuple["Golden", ...] = ()  # the updates by which a state is judged

    @property
    def limit(self) -> int:
        """The number of instructions after which a faulted run counts as hung."""
        return 4 * len(self.path) + 4096


class Stretch(NamedTuple):
    """Steps of which only the last touches `register`: a fault before any has the same outcome."""

    register: str
    steps: range
    is_read: bool  # if not, that outcome is a correct one


class GoldenRecorder:
    def __init__(self, firmware: Firmware) -> None:
        self._firmware, self._rig = firmware, Rig(firmware)
        self._path, self._stores = array("L"), list[Span]()
        self._rig.cpu.hook_add(unicorn.UC_HOOK_CODE, self._on_step)
        self._rig.cpu.hook_add(unicorn.UC_HOOK_MEM_WRITE, self._on_store)

    def record(self, scenario: Scenario) -> Golden:
        """Run the call. It must be right, so that no count belongs to wrong code."""
        rig, output = self._rig, scenario.output
        has_status = scenario.function in self._firmware.with_status
        start = rig.enter(scenario)
        self._path, self._stores = array("L"), []
        before, state_before = rig.read(output), rig.read(scenario.state)
        ending = rig.finish(start, None, MOST_STEPS)
        found, name = rig.read(output), f"{scenario.function}, with no fault,"
        if ending.result is None:
            raise Violation(f"{name} crashes: {ending.trouble}")
        if has_status and ending.result != scenario.expected_status:
            expected = status_name(scenario.expected_status)
            raise Violation(f"{name} returns {status_name(ending.result)}, not {expected}")
        if scenario.expected is not None and found != scenario.expected:
            raise Violation(f"{name} is wrong: {difference(found, scenario.expected)}")
        if rig.read(scenario.counter) != scenario.expected_counter:
            raise Violation(f"{name} leaves a wrong counter or IV")
        written = b"\xff" * output.size
        if scenario.expected is None:
            stored = {at for span in self._stores for at in range(span.start, span.end)}
            written = bytes(0xFF if at in stored else 0 for at in range(output.start, output.end))
        path = self._path[:-1]  # the last step is the caller's
        state = rig.read(scenario.state)
        return Golden(scenario, path, before, found, written, has_status, state_before, state)

    def usages(self, goldens: list[Golden]) -> dict[int, RegisterUse]:
        """The registers used at each address. The user's generator may read any."""
        core, generator = self._firmware.core, self._firmware.generator
        platform = self._firmware.platform
        decoder = capstone.Cs(*platform.decoder)
        known, found = frozenset(core.registers), {}
        for address in {address for golden in goldens for address in golden.path}:
            decoded = next(decoder.disasm_lite(self._rig.flash[address : address + 4], address))
            instruction = Instruction(*decoded)
            if objection := platform.objection(instruction):
                raise Violation(f"`{instruction.mnemonic} {instruction.operands}` {objection}")
            read, replaced = core.usage(instruction)
            if generator and generator.holds(address):
                read = known
            found[address] = RegisterUse(read & known, replaced & known)
        return found

    def _on_step(self, cpu: Any, address: int, *_: object) -> None:
        self._path.append(address)

    def _on_store(self, cpu: Any, kind: int, address: int, size: int, *_: object) -> None:
        self._stores.append(Span(address, size))


def status_name(status: int) -> str:
    names = {each: name for name, each in STATUSES.items() if each != STATUS_FAILED}  # or junk
    return names.get(status, f"{status:#x}")


def stretches(
    firmware: Firmware, golden: Golden, usages: dict[int, RegisterUse], steps: range
) -> Iterator[Stretch]:
    """List the stretches that end within `steps`. Each register is in one at each step."""
    core, last = firmware.core, len(golden.path) - 1
    since = dict.fromkeys(core.registers, 0)
    for step, address in enumerate(golden.path[: steps.stop]):
        read, replaced = usages[address]
        if step == last:
            read, replaced = read | {core.result} if golden.has_status else read, frozenset(since)
        for register in sorted(read | replaced):
            if step in steps:
                yield Stretch(register, range(since[register], step + 1), register in read)
            since[register] = step + 1

"""Measures each function of a module."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from ...abi.module import Module
from ...abi.signatures import Role
from ...simulation.machine import Platform
from ..harness import Harness
from ..program import build_program, naming
from .typical import TracedCall, TypicalCipherCalls, TypicalModeCalls


@dataclass(frozen=True, kw_only=True)
class CallCost:
    """The cost of one call, in place, on aligned buffers, with the key already set."""

    input_bytes: int  # of the message, or of the key in a key set-up or a refresh
    cycles: int  # or instructions, where that is the platform's unit
    code_bytes: int  # what a program that calls only this function keeps
    table_bytes: int
    key_bytes: int
    stack_bytes: int
    ram_table_bytes: int = 0
    random_bytes: int = 0
    estimates: Callable[[], dict[str, int]] = field(
        default=dict, compare=False
    )  # by core, and slow

    @property
    def cycles_per_byte(self) -> float:
        return self.cycles / self.input_bytes


def measure_module(
    module: Module,
    platform: Platform | None = None,
    optimization: str = "-O2",
    length: int | None = None,
) -> dict[str, CallCost]:
    """Measure each function. Only C can use another platform, or an optimization level.

    `length` is the message's, rounded up to whole blocks where a function takes only those.
    Each measured call's output is checked, so that no figure belongs to wrong code.
    """
    functions = [each.name for each in sorted(module.workers, key=lambda s: Role.SHARE in s.roles)]
    functions += (each.name for each in module.refreshers)
    calls = [(function, length) for function in functions]
    return dict(zip(functions, _measure_calls(module, platform, optimization, calls), strict=True))


def measure_lengths(
    module: Module,
    function: str,
    lengths: Iterable[int],
    platform: Platform | None = None,
    optimization: str = "-O2",
) -> list[CallCost]:
    """Measure one function on a message of each length, from one build."""
    return _measure_calls(module, platform, optimization, [(function, each) for each in lengths])


def _measure_calls(
    module: Module,
    platform: Platform | None,
    optimization: str,
    calls: Iterable[tuple[str, int | None]],
) -> list[CallCost]:
    platform = platform or module.platform()
    with naming(module):
        program = build_program(module, platform, optimization)
        typical = TypicalModeCalls(program) if module.construction else TypicalCipherCalls(program)
        return [_cost(typical.driver, typical.call(*call)) for call in calls]


def _cost(driver: Harness, call: TracedCall) -> CallCost:
    module, (signature, input_bytes, run) = driver.module, call
    kept = driver.program.image.kept_for(f"{module.prefix}_{signature.name}")
    kept = [section for section in kept if section.name != f".text.{module.generator}"]
    key_type, platform = signature.key_type, driver.program.platform
    return CallCost(
        input_bytes=input_bytes,
        cycles=driver.machine.cycles(run),
        code_bytes=sum(section.flash_bytes for section in kept if section.is_code),
        table_bytes=sum(section.flash_bytes for section in kept if not section.is_code),
        key_bytes=module.key_sizes[key_type] if key_type else 0,
        stack_bytes=run.stack_bytes,
        ram_table_bytes=sum(len(each.data) for each in kept if platform.takes_ram(each.name)),
        random_bytes=run.random_bytes,
        estimates=lambda: driver.machine.estimates(run),
    )

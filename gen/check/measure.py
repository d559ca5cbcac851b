"""Measures each function of a module."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from ..abi.module import Module
from ..abi.signatures import Role
from ..errors import InputError
from ..simulation.machine import Platform
from .cases import Cases
from .driver import Case, Driver
from .oracle import oracle_for
from .program import build_program
from .verify import naming

BLOCKS_BYTES = 512
STREAM_BYTES = 1024


@dataclass(frozen=True, kw_only=True)
class CallCost:
    """The cost of one call, in place, on aligned buffers, with the key already set."""

    input_bytes: int  # of the message, or of the key in a key set-up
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
    cases = Cases(module, platform, oracle_for(module.cipher, secret_key=module.built_in_key))
    with naming(module):
        driver = Driver(build_program(module, platform, optimization))
        return [_measure(driver, _typical_call(driver, cases, *call)) for call in calls]


def _typical_call(driver: Driver, cases: Cases, function: str, length: int | None) -> Case:
    signature, cipher = driver.module.signatures[function], driver.module.cipher
    if signature.sets_key:
        return Case(signature, bytes(cipher.key_bytes))
    most = driver.room - driver.room % cipher.block_bytes
    if length is None:
        length = STREAM_BYTES if Role.LENGTH in signature.roles else BLOCKS_BYTES
    elif not 1 <= length <= most:
        core = driver.program.platform.name
        raise InputError(f"the length is {length}; on {core}, use --length 1 to {most}")
    if Role.BLOCKS in signature.roles:
        length += -length % cipher.block_bytes
    return cases.case(function, length, start=0)


def _measure(driver: Driver, case: Case) -> CallCost:
    module, run = driver.module, driver.run(case, traced=True).run
    kept = driver.program.image.kept_for(f"{module.prefix}_{case.function}")
    kept = [section for section in kept if section.name != f".text.{module.generator}"]
    key_type, platform = case.signature.key_type, driver.program.platform
    return CallCost(
        input_bytes=len(case.data or case.key),
        cycles=driver.machine.cycles(run),
        code_bytes=sum(section.flash_bytes for section in kept if section.is_code),
        table_bytes=sum(section.flash_bytes for section in kept if not section.is_code),
        key_bytes=module.key_sizes[key_type] if key_type else 0,
        stack_bytes=run.stack_bytes,
        ram_table_bytes=sum(len(each.data) for each in kept if platform.takes_ram(each.name)),
        random_bytes=run.random_bytes,
        estimates=lambda: driver.machine.estimates(run),
    )

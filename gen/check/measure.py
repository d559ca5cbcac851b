"""Measures each function of a module."""

from dataclasses import dataclass

from roundsmith.gen.check.cases import Cases
from roundsmith.gen.check.driver import Case, Driver
from roundsmith.gen.check.interface import SIGNATURES, Role, generator_of, key_sizes, promised_by
from roundsmith.gen.check.machine import Platform
from roundsmith.gen.check.oracle import oracle_for
from roundsmith.gen.check.program import build_program
from roundsmith.gen.check.verify import naming
from roundsmith.gen.module import Module
from roundsmith.isa.platforms import PLATFORMS

BLOCKS_BYTES = 512
STREAM_BYTES = 1024


@dataclass(frozen=True, kw_only=True)
class Cost:
    """One call, in place, on aligned buffers, with the key already set."""

    input_bytes: int  # of the message, or of the key in a key set-up
    cycles: int  # or instructions, where that is the platform's unit
    code_bytes: int  # what a program that calls only this function keeps
    table_bytes: int
    key_bytes: int
    stack_bytes: int

    @property
    def cycles_per_byte(self) -> float:
        return self.cycles / self.input_bytes


def measure_module(
    module: Module, platform: Platform | None = None, optimization: str = "-O2"
) -> dict[str, Cost]:
    """By function. Only C can use another platform than its own, or an optimization level.

    Each measured call's output is checked, so that no figure belongs to wrong code.
    """
    platform = platform or PLATFORMS[module.target]
    cases = Cases(module, platform, oracle_for(module.cipher))
    with naming(module):
        driver = Driver(build_program(module, platform, optimization))
        return {
            function: _measure(driver, _typical_call(module, cases, function))
            for function in promised_by(module)
        }


def _typical_call(module: Module, cases: Cases, function: str) -> Case:
    signature = SIGNATURES[function]
    if signature.sets_key:
        return Case(function, bytes(module.cipher.key_bytes))
    length = STREAM_BYTES if Role.LENGTH in signature.roles else BLOCKS_BYTES
    return cases.case(function, length, start=0)


def _measure(driver: Driver, case: Case) -> Cost:
    module, run = driver.module, driver.run(case, traced=True).run
    kept = driver.program.image.kept_for(f"{module.prefix}_{case.function}")
    kept = [section for section in kept if section.name != f".text.{generator_of(module)}"]
    key_type = SIGNATURES[case.function].key_type
    return Cost(
        input_bytes=len(case.data or case.key),
        cycles=driver.machine.cycles(run),
        code_bytes=sum(section.flash_bytes for section in kept if section.is_code),
        table_bytes=sum(section.flash_bytes for section in kept if not section.is_code),
        key_bytes=key_sizes(module)[key_type] if key_type else 0,
        stack_bytes=run.stack_bytes,
    )

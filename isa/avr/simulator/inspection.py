"""What can be told of a linked AVR image without running it."""

from collections.abc import Iterator

from ....gen.simulation.image import Image, Section
from ....gen.simulation.machine import Violation
from ..devices import Device
from .decode import SPH, SPL, SREG, Decoded, decode, objection
from .memory import RAM

_COPIER = "__do_copy_data"
# The ports written after CLI. The instruction after the one that restores SREG is still safe.
_STACK_UPDATES = ([SPH, SREG, SPL], [SPL, SREG, SPH], [SPH, SPL, SREG], [SPL, SPH, SREG])


def flash_of(image: Image) -> bytes:
    sections = [section for section in image.sections.values() if section.start < RAM]
    flash = bytearray(b"\xff" * (max(section.span.end for section in sections) + 4))
    for section in sections:
        flash[section.start : section.span.end] = section.data
    return bytes(flash)


def quote(image: Image, instruction: Decoded) -> str:
    return f"`{instruction}` at {image.describe(instruction.address)}"


def wrapped_jumps(image: Image, flash: bytes, device: Device) -> dict[int, int]:
    """The targets, by address, that a relative jump reaches only since a small flash wraps.

    The image holds every function, so it may be larger than any program on the device.
    """
    wrapped = {}
    for section in (section for section in image.sections.values() if section.is_code):
        for address, target in section.references.items():
            jump = decode(flash, address)
            if jump.is_relative and jump.k != target:
                if device.has_jmp or jump.mnemonic not in ("rjmp", "rcall"):
                    raise Violation(f"{quote(image, jump)} cannot reach {image.describe(target)}")
                wrapped[address] = target
    return wrapped


def inspect(image: Image, flash: bytes, device: Device) -> None:
    """Hold generated assembly to the device, and to the rules that no run would show broken."""
    for section in image.sections.values():
        if section.is_code:
            _inspect_code(image, list(_instructions(section, flash)), device)
        elif section.start >= RAM and section.data and _COPIER not in image.symbols:
            raise Violation(f"nothing copies {section.name} to RAM: {_COPIER} is not asked for")
    for name in (name for name, symbol in image.symbols.items() if symbol.is_public_function):
        size = sum(len(section.data) for section in image.kept_for(name))
        if size > device.flash_bytes:
            raise Violation(f"{name} takes {size} bytes, more than the flash of the {device.name}")


def _instructions(section: Section, flash: bytes) -> Iterator[Decoded]:
    if section.start % 2:
        raise Violation(f"{section.name} does not ask to be aligned")
    address = section.start
    while address < section.span.end:
        yield (instruction := decode(flash, address))
        address = instruction.end


def _inspect_code(image: Image, code: list[Decoded], device: Device) -> None:
    guarded = -1
    for at, instruction in enumerate(code):
        reason = objection(instruction, device)
        if instruction.mnemonic == "cli" and _ports(code[at + 1 : at + 4]) in _STACK_UPDATES:
            guarded = at + 3
        elif instruction.mnemonic in ("cli", "sei"):
            reason = "switches interrupts, other than to update the stack pointer"
        elif instruction.mnemonic == "out" and instruction.k in (SPL, SPH) and at > guarded:
            reason = "moves the stack pointer where an interrupt could find it half written"
        if reason:
            raise Violation(f"{quote(image, instruction)} {reason}")


def _ports(code: list[Decoded]) -> list[int]:
    return [instruction.k for instruction in code if instruction.mnemonic == "out"]

"""The instructions that reach RAM, flash, the stack and the core's own I/O registers."""

from ....gen.symbolic.core import StateChange
from ....gen.symbolic.state import SymbolicState
from ....gen.symbolic.stops import Breach
from ....gen.symbolic.terms import Symbolic, TermOp, WordTerm, add, field, join, mask, ones, split
from ..simulator.decode import RAMPZ, SPH, SPL, SREG, Decoded, Z
from .flags import INTERRUPTS, read_status, write_status
from .registers import FLASH_BANK, NAMES, SHIELDED, STACK_POINTER, read_pair, write_pair

DATA_SPACE = 0x80_0000  # where AVR's linkers put the address 0 of RAM; flash lies below


def push(state: SymbolicState, value: Symbolic) -> None:
    at = state.known(state[STACK_POINTER], "moves the stack")
    if not state.layout.stack.holds(DATA_SPACE + at):
        raise Breach("writes outside its stack")
    state[STACK_POINTER] = at - 1 & 0xFFFF
    state.write(DATA_SPACE + at, (value,))


def pop(state: SymbolicState) -> Symbolic:
    at = state.known(state[STACK_POINTER], "moves the stack") + 1 & 0xFFFF
    value = state.load(at, 1, space=DATA_SPACE)
    state[STACK_POINTER] = at
    return value


def may_interrupt(state: SymbolicState, address: int) -> bool:
    return state[INTERRUPTS] != 0 and state[SHIELDED] != address


def _moved(pointer: Symbolic, amount: int, bits: int = 16) -> Symbolic:
    """Steps in a row make one sum, so that a table's index stays near the address."""
    if isinstance(pointer, int):
        return pointer + amount & mask(bits)
    if pointer.op is TermOp.FIELD and pointer.attr == (0, bits):
        [whole] = pointer.args
        if isinstance(whole, WordTerm) and whole.op is TermOp.SUM:
            base, offset, carry = whole.args
            if isinstance(offset, int) and carry == 0:
                pointer, amount = base, amount + offset
    return add(pointer, amount & mask(bits), bits)


def _through_pointer(instruction: Decoded) -> StateChange:
    d, pair, step = NAMES[instruction.d], instruction.r, instruction.step
    offset, is_load = instruction.k + min(step, 0), instruction.mnemonic.startswith("ld")

    def effect(state: SymbolicState) -> None:
        pointer = read_pair(state, pair)
        address = _moved(pointer, offset)
        if is_load:
            state[d] = state.load(address, 1, space=DATA_SPACE)
        else:
            state.store(address, 1, state[d], space=DATA_SPACE)
        if step:
            write_pair(state, pair, _moved(pointer, step))

    return effect


def _from_flash(d: str, step: int) -> StateChange:
    def effect(state: SymbolicState) -> None:
        address = read_pair(state, Z)
        state[d] = state.load(address, 1)
        if step:
            write_pair(state, Z, _moved(address, step))

    return effect


def _from_far_flash(d: str, step: int) -> StateChange:
    low, high = NAMES[Z : Z + 2]

    def effect(state: SymbolicState) -> None:
        address = join(8, state[low], state[high], state[FLASH_BANK])
        if ones(address) >= DATA_SPACE and state.known(field(address, 23, 1), "picks a bank"):
            raise Breach("reads outside its tables in flash")
        state[d] = state.load(address, 1)
        if step:
            state[low], state[high], state[FLASH_BANK] = split(_moved(address, step, 24), 8, 3)

    return effect


def _read_port(state: SymbolicState, port: int) -> Symbolic:
    if port in (SPL, SPH):
        return field(state[STACK_POINTER], 8 * (port == SPH), 8)
    return read_status(state) if port == SREG else state[FLASH_BANK]


def _write_port(state: SymbolicState, instruction: Decoded) -> None:
    port, value = instruction.k, state[NAMES[instruction.d]]
    if port == RAMPZ:
        state[FLASH_BANK] = value
    elif port == SREG:
        # One more instruction runs after interrupts are switched on.
        state[SHIELDED] = instruction.end if state[INTERRUPTS] == 0 else 0
        write_status(state, value)
    elif not may_interrupt(state, instruction.address):
        low, high = split(state[STACK_POINTER], 8, 2)
        state[STACK_POINTER] = join(8, value, high) if port == SPL else join(8, low, value)
        state[SHIELDED] = 0
    else:
        raise Breach("moves the stack pointer where an interrupt could find it half written")


def transfer_effect(instruction: Decoded) -> StateChange | None:
    d, k = NAMES[instruction.d], instruction.k
    match instruction.mnemonic:
        case "ld" | "ldd" | "st" | "std":
            return _through_pointer(instruction)
        case "lds":
            return lambda state: state.__setitem__(d, state.load(k, 1, space=DATA_SPACE))
        case "sts":
            return lambda state: state.store(k, 1, state[d], space=DATA_SPACE)
        case "lpm":
            return _from_flash(d, instruction.step)
        case "elpm":
            return _from_far_flash(d, instruction.step)
        case "push":
            return lambda state: push(state, state[d])
        case "pop":
            return lambda state: state.__setitem__(d, pop(state))
        case "in":
            return lambda state: state.__setitem__(d, _read_port(state, k))
        case "out":
            return lambda state: _write_port(state, instruction)
    return None

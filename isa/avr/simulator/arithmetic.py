"""The instructions that touch only registers and flags, each made into a closure."""

from collections.abc import Callable
from functools import partial

from .decode import Decoded

Execution = Callable[[], None]

# A core's state is one list: the registers, and then these. The status register is in three
# parts, so that addition can set its flags without masking.
FLAGS, TRANSFER, INTERRUPTS = 32, 33, 34
_CONSTANTS = 35  # each byte value, so that a constant operand is read as a register is
C, Z, N, V, S, H = (1 << bit for bit in range(6))


def new_state() -> list[int]:
    return [0] * _CONSTANTS + list(range(256))


def status_bit(number: int) -> tuple[int, int]:
    """Find where the state holds that bit of the status register, and its mask there."""
    return (FLAGS, 1 << number) if number < 6 else (TRANSFER + number - 6, 1)


def _flags(result: int, overflow: int = 0, carry: int = 0, bits: int = 8) -> int:
    negative = result >> bits - 1
    return C * carry | Z * (result == 0) | N * negative | V * overflow | S * (negative ^ overflow)


def _sum_flags(unlike: int, total: int) -> int:
    """The flags after a sum.

    `unlike` is the XOR of the operands, so its XOR with their sum shows each carry.
    """
    carries = unlike ^ total
    return _flags(total & 255, (carries >> 7 ^ carries >> 8) & 1, carries >> 8) | H * (
        carries >> 4 & 1
    )


# A negative difference indexes from the end, as its low nine bits would: borrows are carries.
_ROWS = {
    unlike: [_sum_flags(unlike, total) for total in range(512)] for unlike in (0, 16, 128, 144)
}
_SUM = [_ROWS[unlike & 144] for unlike in range(256)]
_LOGIC = [_flags(result) for result in range(256)]


def _add(state: list[int], d: int, r: int, carry: int = 0) -> Execution:
    def step() -> None:
        a, b = state[d], state[r]
        total = a + b + (state[FLAGS] & carry)
        state[d], state[FLAGS] = total & 255, _SUM[a ^ b][total]

    return step


def _subtract(state: list[int], d: int, r: int, carry: int = 0, keep: bool = True) -> Execution:
    fresh = 63 & ~Z if carry else 63  # in a chain, zero means that every byte was

    def step() -> None:
        a, b, flags = state[d], state[r], state[FLAGS]
        total = a - b - (flags & carry)
        state[FLAGS] = _SUM[a ^ b][total] & (fresh | flags)
        if keep:
            state[d] = total & 255

    return step


def _and(state: list[int], d: int, r: int) -> Execution:
    def step() -> None:
        state[d] = result = state[d] & state[r]
        state[FLAGS] = state[FLAGS] & (H | C) | _LOGIC[result]

    return step


def _or(state: list[int], d: int, r: int) -> Execution:
    def step() -> None:
        state[d] = result = state[d] | state[r]
        state[FLAGS] = state[FLAGS] & (H | C) | _LOGIC[result]

    return step


def _xor(state: list[int], d: int, r: int) -> Execution:
    def step() -> None:
        state[d] = result = state[d] ^ state[r]
        state[FLAGS] = state[FLAGS] & (H | C) | _LOGIC[result]

    return step


def _move(state: list[int], d: int, r: int) -> Execution:
    def step() -> None:
        state[d] = state[r]

    return step


def _move_pair(state: list[int], d: int, r: int) -> Execution:
    def step() -> None:
        state[d], state[d + 1] = state[r], state[r + 1]

    return step


def _add_to_pair(state: list[int], d: int, amount: int) -> Execution:
    def step() -> None:
        low, high = state[d], state[d + 1]
        total = (low | high << 8) + amount
        state[d], state[d + 1] = total & 255, total >> 8 & 255
        carry = total >> 16 & 1
        overflow = (high >> 7 ^ total >> 15 ^ carry) & 1
        state[FLAGS] = state[FLAGS] & H | _flags(total & 0xFFFF, overflow, carry, 16)

    return step


def _multiply(state: list[int], d: int, r: int, signed: int = 0, shift: int = 0) -> Execution:
    """A multiplication. `signed` counts the operands, from the first, that have a sign."""
    d_sign, r_sign = 128 * (signed > 0), 128 * (signed > 1)

    def step() -> None:
        product = ((state[d] ^ d_sign) - d_sign) * ((state[r] ^ r_sign) - r_sign)
        result = product << shift & 0xFFFF
        state[0], state[1] = result & 255, result >> 8
        state[FLAGS] = state[FLAGS] & ~(Z | C) | product >> 15 & C | (0 if result else Z)

    return step


def _shifted_right(value: int, top: int) -> tuple[int, int]:
    result = top << 7 | value >> 1
    return result, _flags(result, top ^ value & 1, value & 1)


# From a byte and the carry, the result and its flags; and the flags that are left alone.
_UNARY: dict[str, tuple[Callable[[int, int], tuple[int, int]], int]] = {
    "com": (lambda a, _: (a ^ 255, _flags(a ^ 255, carry=1)), H),
    "neg": (lambda a, _: (-a & 255, _SUM[a][-a]), 0),
    "inc": (lambda a, _: (a + 1 & 255, _flags(a + 1 & 255, a == 127)), H | C),
    "dec": (lambda a, _: (a - 1 & 255, _flags(a - 1 & 255, a == 128)), H | C),
    "swap": (lambda a, _: (a << 4 & 255 | a >> 4, 0), 63),
    "asr": (lambda a, _: _shifted_right(a, a >> 7), H),
    "lsr": (lambda a, _: _shifted_right(a, 0), H),
    "ror": (_shifted_right, H),
}
_UNARY_TABLES = {
    name: [[meaning(a, carry) for a in range(256)] for carry in (0, 1)]
    for name, (meaning, _) in _UNARY.items()
}


def _unary(state: list[int], d: int, name: str) -> Execution:
    table, kept = _UNARY_TABLES[name], _UNARY[name][1]

    def step() -> None:
        old = state[FLAGS]
        state[d], new = table[old & C][state[d]]
        state[FLAGS] = old & kept | new

    return step


def _copy_bit(state: list[int], to: tuple[int, int], source: tuple[int, int]) -> Execution:
    (d, d_mask), (r, r_mask) = to, source

    def step() -> None:
        state[d] = state[d] | d_mask if state[r] & r_mask else state[d] & ~d_mask

    return step


_BINARY: dict[str, Callable[[list[int], int, int], Execution]] = {
    "add": _add,
    "adc": partial(_add, carry=C),
    "sub": _subtract,
    "sbc": partial(_subtract, carry=C),
    "cp": partial(_subtract, keep=False),
    "cpc": partial(_subtract, carry=C, keep=False),
    "and": _and,
    "or": _or,
    "eor": _xor,
    "mov": _move,
    "movw": _move_pair,
    "nop": _move,  # of r0 to itself
    "mul": _multiply,
    "mulsu": partial(_multiply, signed=1),
    "muls": partial(_multiply, signed=2),
    "fmul": partial(_multiply, shift=1),
    "fmulsu": partial(_multiply, signed=1, shift=1),
    "fmuls": partial(_multiply, signed=2, shift=1),
}
_WITH_CONSTANT = {
    "subi": "sub",
    "sbci": "sbc",
    "cpi": "cp",
    "andi": "and",
    "ori": "or",
    "ldi": "mov",
}


def arithmetic_step(state: list[int], instruction: Decoded) -> Execution | None:
    name, d, r, k = instruction.mnemonic, instruction.d, instruction.r, instruction.k
    if name in _BINARY:
        return _BINARY[name](state, d, r)
    if name in _WITH_CONSTANT:
        return _BINARY[_WITH_CONSTANT[name]](state, d, _CONSTANTS + k)
    if name in _UNARY:
        return _unary(state, d, name)
    match name:
        case "adiw" | "sbiw":
            return _add_to_pair(state, d, k if name == "adiw" else -k)
        case "bld":
            return _copy_bit(state, (d, 1 << r), (TRANSFER, 1))
        case "bst":
            return _copy_bit(state, (TRANSFER, 1), (d, 1 << r))
        case "bset" | "bclr":
            return _copy_bit(state, status_bit(r), (_CONSTANTS + (name == "bset"), 1))
        case "sei" | "cli":
            return _move(state, INTERRUPTS, _CONSTANTS + (name == "sei"))
    return None

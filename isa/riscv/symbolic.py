"""What RV32I's instructions, and their compressed forms, do to terms."""

import re
from collections.abc import Callable

import capstone

from ...gen.symbolic.core import Jump, LinkRegisterCore, Meaning, StateChange
from ...gen.symbolic.flagless import add_limbs, is_limb_less, or_limbs, subtract_limbs
from ...gen.symbolic.state import SymbolicState
from ...gen.symbolic.stops import Breach, Unmodelled
from ...gen.symbolic.terms import (
    Symbolic,
    add,
    and_,
    field,
    is_less,
    is_zero,
    mask,
    moved_by,
    shift_left,
    sign_extend,
    xor,
)

_WORD, _SIGN = mask(32), 1 << 31
_WordOperation = Callable[[Symbolic, Symbolic], Symbolic]


def _left(a: Symbolic, by: int) -> Symbolic:
    return field(shift_left(a, by), 0, 32)


def _right(a: Symbolic, by: int) -> Symbolic:
    return field(a, by, 32)


def _right_signed(a: Symbolic, by: int) -> Symbolic:
    return sign_extend(field(a, by, 32), 32 - by, 32)


_COMPUTED: dict[str, _WordOperation] = {
    "add": lambda a, b: add_limbs(a, b, 32),
    "sub": lambda a, b: subtract_limbs(a, b, 32),
    "xor": xor,
    "or": lambda a, b: or_limbs(a, b, 32),
    "and": and_,
    "sll": lambda a, b: moved_by(a, field(b, 0, 5), _left),
    "srl": lambda a, b: moved_by(a, field(b, 0, 5), _right),
    "sra": lambda a, b: moved_by(a, field(b, 0, 5), _right_signed),
    "sltu": lambda a, b: is_limb_less(a, b, 32),
    "slt": lambda a, b: is_less(xor(a, _SIGN), xor(b, _SIGN), 32),
}
_WITH_IMMEDIATE = {f"{name}i": name for name in _COMPUTED} | {"sltiu": "sltu"}
_TAKEN: dict[str, _WordOperation] = {
    "beq": lambda a, b: is_zero(xor(a, b)),
    "bne": lambda a, b: xor(is_zero(xor(a, b)), 1),
    "blt": _COMPUTED["slt"],
    "bltu": _COMPUTED["sltu"],
    "bge": lambda a, b: xor(_COMPUTED["slt"](a, b), 1),
    "bgeu": lambda a, b: xor(is_less(a, b, 32), 1),
}
_SIZES = {"b": 1, "h": 2, "w": 4}
_STORES = ("sb", "sh", "sw")

# Capstone's aliases and compressed names, by their count of operands, as base instructions.
_SPELLINGS = {
    ("nop", 0): "addi zero zero 0",
    ("ret", 0): "jalr zero ra 0",
    ("j", 1): "jal zero {0}",
    ("jal", 1): "jal ra {0}",
    ("jr", 1): "jalr zero {0} 0",
    ("jalr", 1): "jalr ra {0} 0",
    ("li", 2): "addi {0} zero {1}",
    ("mv", 2): "addi {0} {1} 0",
    ("not", 2): "xori {0} {1} -1",
    ("neg", 2): "sub {0} zero {1}",
    ("seqz", 2): "sltiu {0} {1} 1",
    ("snez", 2): "sltu {0} zero {1}",
    ("sltz", 2): "slt {0} {1} zero",
    ("sgtz", 2): "slt {0} zero {1}",
    ("blez", 2): "bge zero {0} {1}",
    ("bgtz", 2): "blt zero {0} {1}",
    ("addi16sp", 2): "addi {0} {0} {1}",
    ("addi4spn", 3): "addi {0} {1} {2}",
    ("lwsp", 3): "lw {0} {1} {2}",
    ("swsp", 3): "sw {0} {1} {2}",
    **{(f"{name}z", 2): f"{name} {{0}} zero {{1}}" for name in ("beq", "bne", "blt", "bge")},
    **{(name, 2): f"{name} {{0}} {{0}} {{1}}" for name in (*_COMPUTED, *_WITH_IMMEDIATE)},
}


class RiscvCore(LinkRegisterCore):
    """With so many registers of each kind in its calling convention."""

    stack, link = "sp", "ra"

    def __init__(
        self, arguments: int, temporaries: int, saved: int, stack_alignment: int, compressed: bool
    ) -> None:
        self.arguments = [f"a{number}" for number in range(arguments)]
        self.scratch = [*self.arguments, *(f"t{number}" for number in range(temporaries))]
        self.preserved = dict.fromkeys(["gp", "tp", *(f"s{n}" for n in range(saved))], 32)
        self.registers = dict.fromkeys([*self.scratch, *self.preserved, "sp", "ra"], 32)
        self.stack_alignment, self._shortest = stack_alignment, 2 if compressed else 4
        mode = capstone.CS_MODE_RISCV32 | capstone.CS_MODE_RISCVC
        self._decoder = capstone.Cs(capstone.CS_ARCH_RISCV, mode)

    def decode(self, code: bytes, address: int) -> Meaning:
        found = next(self._decoder.disasm_lite(code, address, 1), None)
        if found is None:
            raise Unmodelled("is no instruction")
        _, size, mnemonic, listed = found
        text = f"{mnemonic} {listed}".strip()
        if size < self._shortest or address % self._shortest:
            raise Unmodelled(f"is `{text}`, which needs a core with compressed instructions")
        if mnemonic in ("c.lui", "c.addi16sp", "c.addi4spn") and listed.endswith(" 0"):
            raise Unmodelled(f"is `{text}`, whose encoding is reserved")
        name, operands = mnemonic.removeprefix("c."), re.findall(r"[-\w]+", listed)
        if spelling := _SPELLINGS.get((name, len(operands))):
            name, *operands = spelling.format(*operands).split()
        registers = [each for each in operands if each[0].isalpha()]
        numbers = [int(each, 0) for each in operands if not each[0].isalpha()]
        effect = _effect(name, registers, (numbers or [0])[0], address, size)
        if effect is None or not {*registers} <= {*self.registers, "zero"}:
            raise Unmodelled(f"is `{text}`, which the prover does not know")
        if registers[:1] in (["gp"], ["tp"]) and name not in (*_TAKEN, *_STORES):
            raise Breach(f"is `{text}`, but an interrupt may need {registers[0]} at any moment")
        return Meaning(size, text, effect)


def _effect(
    name: str, names: list[str], number: int, address: int, size: int
) -> StateChange | None:
    first, second, third = (*names, "zero", "zero", "zero")[:3]
    constant, target = number & _WORD, address + number & _WORD

    def read(state: SymbolicState, register: str) -> Symbolic:
        return 0 if register == "zero" else state[register]

    def writing(compute: Callable[[SymbolicState], Symbolic]) -> StateChange:
        def effect(state: SymbolicState) -> None:
            state[first] = compute(state)  # nothing reads what is written to zero

        return effect

    def calling(where: Callable[[SymbolicState], Symbolic]) -> StateChange:
        def effect(state: SymbolicState) -> Jump:
            jump, state[first] = Jump(where(state)), address + size
            return jump

        return effect

    def place(state: SymbolicState) -> Symbolic:
        return add(read(state, second), constant, 32)

    if name in ("slli", "srli", "srai") and number >= 32:  # Capstone reads RV64's too
        return None
    if compute := _COMPUTED.get(name):
        return writing(lambda state: compute(read(state, second), read(state, third)))
    if with_constant := _COMPUTED.get(_WITH_IMMEDIATE.get(name, "")):
        return writing(lambda state: with_constant(read(state, second), constant))
    if is_taken := _TAKEN.get(name):
        return lambda state: Jump(target, is_taken(read(state, first), read(state, second)))
    width = _SIZES.get(name[1:2], 0)
    match name:
        case "lui" | "auipc":
            value = (number << 12) + (address if name == "auipc" else 0) & _WORD
            return writing(lambda state: value)
        case "jal":
            return calling(lambda state: target)
        case "jalr":
            return calling(lambda state: and_(place(state), _WORD - 1))
        case "lw" | "lbu" | "lhu":
            return writing(lambda state: state.load(place(state), width, width))
        case "lb" | "lh":
            return writing(lambda s: sign_extend(s.load(place(s), width, width), 8 * width, 32))
        case _ if name in _STORES:
            return lambda state: state.store(place(state), width, read(state, first), width)
    return None

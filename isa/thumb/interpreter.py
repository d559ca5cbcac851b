"""Interprets assembled Thumb-2 for the leakage tests, and routes its operands to the latches."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import capstone

from ...gen.check.leakage.memory import STACK_TOP, junk
from ...gen.check.leakage.recorder import Core, Recorder
from ...gen.check.leakage.tape import ZERO, TapeWord
from . import meanings as m
from .disassembly import ALIASES, DECODER, REGISTERS

_RETURN = 0x400
_COMPARISONS = ("cmp", "cmn", "tst", "teq")
_SETTING_FLAGS = {f"{name}s" for name in (*m.LOGIC, *m.SUMS, *m.SHIFTS, "mov", "mvn", "mul")}
_OPERAND = re.compile(r"(lsl|lsr|asr|ror) #(\w+)|#(-?\w+)|(\w+)")

TapeOperand = str | TapeWord  # a register, or an immediate


class _Parsed(NamedTuple):
    name: str
    size: int
    operands: list[TapeOperand]
    shift: tuple[str, TapeWord]  # of the last operand
    sets_flags: bool
    text: str  # of the operands


class ThumbInterpreter(Core):
    def __init__(self, recorder: Recorder) -> None:
        super().__init__(recorder)
        self._decoder = capstone.Cs(*DECODER)
        self._decoded: dict[int, _Parsed] = {}
        self._registers: dict[str, TapeWord] = {}
        self._flags: dict[str, m.Flag] = {}
        self._next = 0
        self._handlers: dict[str, Callable[[_Parsed], None]] = {
            name: handler
            for names, handler in (
                (m.LOGIC, self._logic),
                (m.UNARY, self._unary),
                (m.SUMS, self._sum),
                (m.SHIFTS, self._shift),
                ((*m.PLAIN, "sel"), self._plain),
                (("uadd8", "uadd16", "usub8", "usub16"), self._lanes),
                ((*m.FIELDS, "bfi", "bfc", "movt"), self._field),
                (("mla", "mls"), self._accumulate),
                (("umull", "umlal", "umaal"), self._long_product),
                ([kind + size for kind in ("ldr", "str") for size in m.LOADED], self._single),
                (("ldm", "ldmdb", "pop", "stm", "stmdb", "push"), self._multiple),
                (("b", "bl", "bx", "blx"), self._jump),
                (("cbz", "cbnz", *(f"b{code}" for code in m.CONDITIONS)), self._branch),
                (("nop",), lambda instruction: None),
            )
            for name in names
        }

    def call(
        self, entry: int, arguments: Sequence[TapeWord], hosted: Mapping[int, Callable[..., None]]
    ) -> TapeWord:
        registers = self._registers = {name: junk(at) for at, name in enumerate(REGISTERS)}
        registers |= zip(REGISTERS[:4], arguments, strict=False)
        registers |= {"sp": TapeWord(STACK_TOP), "lr": TapeWord(_RETURN | 1)}
        for at, value in enumerate(arguments[4:]):
            self.recorder.memory.write(STACK_TOP + 4 * at, 4, value)
        self._flags = dict.fromkeys(("n", "z", "c", "v", "ge"), lambda: ZERO)
        hosted = {address & ~1: function for address, function in hosted.items()}
        self._next = entry
        while (address := self._next & ~1) != _RETURN:
            if address in hosted:
                settle = partial(self.recorder.settle, complaint="passes a secret argument")
                hosted[address](settle(registers["r0"]), settle(registers["r1"]))
                self._next = self.recorder.decide(registers["lr"])
                continue
            instruction = self._decoded.get(address) or self._decode(address)
            self.recorder.begin(address)
            self._next = address + instruction.size
            if instruction.name not in self._handlers:
                raise self.recorder.violation("is not an instruction that the leakage test models")
            self._handlers[instruction.name](instruction)
        return registers["r0"]

    def _decode(self, address: int) -> _Parsed:
        code = b"".join(
            section.data[address - section.start :][:4]
            for section in self.recorder.image.sections.values()
            if section.is_code and section.span.holds(address)
        )
        found = next(self._decoder.disasm_lite(code, address), None)
        if not found:
            raise self.recorder.violation("leads out of the code")
        _, size, mnemonic, text = found
        name = mnemonic.removesuffix(".w")
        sets_flags = name in _SETTING_FLAGS or name in _COMPARISONS
        name = name[:-1] if name in _SETTING_FLAGS else name
        operands: list[TapeOperand] = []
        shift = ("lsl", ZERO)
        for kind, amount, number, register in _OPERAND.findall(text):
            if kind:
                shift = (kind, TapeWord(int(amount, 0)))
            else:
                operands.append(
                    TapeWord(int(number, 0)) if number else ALIASES.get(register, register)
                )
        unknown = {each for each in operands if isinstance(each, str)}.difference(REGISTERS)
        if unknown and name not in ("pop", "ldm"):  # which may load the program counter
            name = "unknown"
        self._decoded[address] = _Parsed(name, size, operands, shift, sets_flags, text)
        return self._decoded[address]

    def _read(self, operand: TapeOperand, latch: str | None = None) -> TapeWord:
        if isinstance(operand, TapeWord):
            return operand
        if latch:
            self.recorder.latch(latch, self._registers[operand])
        return self._registers[operand]

    def _write(self, register: TapeOperand, word: TapeWord) -> None:
        assert isinstance(register, str)
        if register == "pc":
            self._next = self.recorder.decide(word)
        else:
            self.recorder.register(register, self._registers[register], word)
            self._registers[register] = word

    def _write_result(self, register: TapeOperand, word: TapeWord) -> None:
        self.recorder.result(word)
        self._write(register, word)

    def _second(self, instruction: _Parsed) -> TapeWord:
        """The last operand, through latch B and the shifter. The shifter may set the carry."""
        operand, (shift, amount) = instruction.operands[-1], instruction.shift
        word = self._read(operand, "B")
        if instruction.sets_flags and instruction.name not in m.SUMS:
            if isinstance(operand, str):
                self._flags["c"] = m.shifted_out(shift, word, amount, self._flags["c"])
            elif _is_rotated(word.value):
                self._flags["c"] = lambda: word >> 31
        return m.SHIFTS[shift](word, amount) if amount.value else word

    def _both(self, instruction: _Parsed) -> tuple[TapeWord, TapeWord]:
        return self._read(instruction.operands[-2], "A"), self._second(instruction)

    def _finish(self, instruction: _Parsed, result: TapeWord) -> None:
        if instruction.sets_flags:
            self._flags |= {"n": lambda: result >> 31, "z": lambda: result.below(1)}
        if instruction.name in m.UNARY and isinstance(instruction.operands[1], TapeWord):
            self._write(instruction.operands[0], result)  # a constant passes no latch
        elif instruction.name not in _COMPARISONS:
            self._write_result(instruction.operands[0], result)

    def _logic(self, instruction: _Parsed) -> None:
        self._finish(instruction, m.LOGIC[instruction.name](*self._both(instruction)))

    def _unary(self, instruction: _Parsed) -> None:
        self._finish(instruction, m.UNARY[instruction.name](self._second(instruction)))

    def _sum(self, instruction: _Parsed) -> None:
        a, b, carry = m.SUMS[instruction.name](*self._both(instruction), self._flags["c"])
        total = a + b + carry
        if instruction.sets_flags:
            self._flags["c"] = lambda: m.carries(a, b, total) >> 31
            self._flags["v"] = lambda: ((a ^ total) & (b ^ total)) >> 31
        self._finish(instruction, total)

    def _shift(self, instruction: _Parsed) -> None:
        *_, source, count = instruction.operands
        word = self._read(source, "B" if isinstance(count, TapeWord) else "A")
        amount = self._read(count, "B") & 0xFF
        if instruction.sets_flags:
            self._flags["c"] = m.shifted_out(instruction.name, word, amount, self._flags["c"])
        self._finish(instruction, m.SHIFTS[instruction.name](word, amount))

    def _plain(self, instruction: _Parsed) -> None:
        a, b = self._both(instruction)
        if instruction.name == "sel":
            self._finish(instruction, b ^ (a ^ b) & self._flags["ge"]())
        else:
            self._finish(instruction, m.PLAIN[instruction.name](a, b))

    def _lanes(self, instruction: _Parsed) -> None:
        bits, subtracts = int(instruction.name[4:]), "sub" in instruction.name
        total, self._flags["ge"] = m.lane_sum(*self._both(instruction), bits, subtracts)
        self._finish(instruction, total)

    def _accumulate(self, instruction: _Parsed) -> None:
        to, a, b, start = instruction.operands
        product, total = self._read(a, "A") * self._read(b, "B"), self._read(start)
        self._write_result(to, total + product if instruction.name == "mla" else total - product)

    def _long_product(self, instruction: _Parsed) -> None:
        (low, high, *_), (a, b) = instruction.operands, self._both(instruction)
        lower, upper = a * b, m.high_product(a, b)
        for register in {"umlal": [low], "umaal": [low, high]}.get(instruction.name, []):
            total = lower + (added := self._read(register))
            lower, upper = total, upper + (m.carries(lower, added, total) >> 31)
        if instruction.name == "umlal":
            upper += self._read(high)
        self._write_result(low, lower)
        self._write_result(high, upper)

    def _field(self, instruction: _Parsed) -> None:
        name, (to, source, *_) = instruction.name, instruction.operands
        if name == "movt":
            self._write(to, self._read(to) & 0xFFFF | self._read(source) << 16)
            return
        low, width = (self._read(each).value for each in instruction.operands[-2:])
        if name in m.FIELDS:
            self._write_result(to, m.FIELDS[name](self._read(source, "A"), low, width))
            return
        mask = (1 << width) - 1 << low
        kept = self._read(to, "A") & ~mask
        inserted = self._read(source, "B") << low & mask if name == "bfi" else ZERO
        self._write_result(to, kept | inserted)

    def _single(self, instruction: _Parsed) -> None:
        name, text = instruction.name, instruction.text
        count, loads = 1 + name.endswith("d"), name.startswith("ldr")
        size, extend = m.LOADED[name[3:]]
        base, offset, *_ = *instruction.operands[count:], ZERO
        start = self._read(base, "A")
        moved = start + (self._read(offset, "B" if loads else None) << instruction.shift[1])
        address = start if "]," in text else moved
        for at, register in enumerate(instruction.operands[:count]):
            if loads:
                self._write(register, extend(self.recorder.load(address + 4 * at, size)))
            else:
                self.recorder.store(address + 4 * at, size, self._read(register, "B"))
        if not text.endswith("]"):
            self._write(base, moved)

    def _multiple(self, instruction: _Parsed) -> None:
        name, on_stack = instruction.name, instruction.name in ("push", "pop")
        base, *registers = ["sp", *instruction.operands] if on_stack else instruction.operands
        start, length = self._read(base, "A"), 4 * len(registers)
        descends = name in ("push", "stmdb", "ldmdb")
        lowest = start - length if descends else start
        for at, register in enumerate(registers):
            if name in ("pop", "ldm", "ldmdb"):
                self._write(register, self.recorder.load(lowest + 4 * at, 4))
            else:
                self.recorder.store(lowest + 4 * at, 4, self._read(register, "B"))
        if on_stack or "!" in instruction.text:
            self._write(base, lowest if descends else start + length)

    def _jump(self, instruction: _Parsed) -> None:
        destination = self._read(instruction.operands[0])
        if instruction.name in ("bl", "blx"):
            self._write("lr", TapeWord(self._next | 1))
        self._write("pc", destination)

    def _branch(self, instruction: _Parsed) -> None:
        if instruction.name in ("cbz", "cbnz"):
            outcome = self._read(instruction.operands[0]).below(1)
            wanted = int(instruction.name == "cbz")
        else:
            test, wanted = m.CONDITIONS[instruction.name[1:]]
            outcome = test(self._flags)
        if self.recorder.decide(outcome) == wanted:
            self._write("pc", self._read(instruction.operands[-1]))


def _is_rotated(immediate: int) -> bool:
    """Whether it is encoded as a rotated byte, and not as a repeated one."""
    byte = immediate & 255 or immediate >> 8 & 255
    return immediate > 255 and immediate not in (byte * 0x10001, byte * 0x1000100, byte * 0x1010101)

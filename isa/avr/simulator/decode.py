"""The instructions of the classic AVR core: their bits, their syntax and their cycles."""

import re
from functools import cache
from typing import NamedTuple

from ..devices import Device

# Bits, cycles, syntax. The cycles are for a branch not taken, and a return address of two bytes.
# The first match counts. A second word, if there is one, holds more of the constant k.
_TABLE = """
0000 0000 0000 0000    1  nop
0000 0001 pppp PPPP    1  movw r{d}, r{r}
0000 0010 hhhh HHHH    2  muls r{d}, r{r}
0000 0011 0hhh 0HHH    2  mulsu r{d}, r{r}
0000 0011 0hhh 1HHH    2  fmul r{d}, r{r}
0000 0011 1hhh 0HHH    2  fmuls r{d}, r{r}
0000 0011 1hhh 1HHH    2  fmulsu r{d}, r{r}
0000 01rd dddd rrrr    1  cpc r{d}, r{r}
0000 10rd dddd rrrr    1  sbc r{d}, r{r}
0000 11rd dddd rrrr    1  add r{d}, r{r}
0001 00rd dddd rrrr    1  cpse r{d}, r{r}
0001 01rd dddd rrrr    1  cp r{d}, r{r}
0001 10rd dddd rrrr    1  sub r{d}, r{r}
0001 11rd dddd rrrr    1  adc r{d}, r{r}
0010 00rd dddd rrrr    1  and r{d}, r{r}
0010 01rd dddd rrrr    1  eor r{d}, r{r}
0010 10rd dddd rrrr    1  or r{d}, r{r}
0010 11rd dddd rrrr    1  mov r{d}, r{r}
0011 kkkk hhhh kkkk    1  cpi r{d}, {k}
0100 kkkk hhhh kkkk    1  sbci r{d}, {k}
0101 kkkk hhhh kkkk    1  subi r{d}, {k}
0110 kkkk hhhh kkkk    1  ori r{d}, {k}
0111 kkkk hhhh kkkk    1  andi r{d}, {k}
10k0 kk0d dddd 0kkk    2  ldd r{d}, Z+{k}
10k0 kk0d dddd 1kkk    2  ldd r{d}, Y+{k}
10k0 kk1d dddd 0kkk    2  std Z+{k}, r{d}
10k0 kk1d dddd 1kkk    2  std Y+{k}, r{d}
1001 000d dddd 0000 k  2  lds r{d}, {k:#x}
1001 000d dddd 0001    2  ld r{d}, Z+
1001 000d dddd 0010    2  ld r{d}, -Z
1001 000d dddd 0100    3  lpm r{d}, Z
1001 000d dddd 0101    3  lpm r{d}, Z+
1001 000d dddd 0110    3  elpm r{d}, Z
1001 000d dddd 0111    3  elpm r{d}, Z+
1001 000d dddd 1001    2  ld r{d}, Y+
1001 000d dddd 1010    2  ld r{d}, -Y
1001 000d dddd 1100    2  ld r{d}, X
1001 000d dddd 1101    2  ld r{d}, X+
1001 000d dddd 1110    2  ld r{d}, -X
1001 000d dddd 1111    2  pop r{d}
1001 001d dddd 0000 k  2  sts {k:#x}, r{d}
1001 001d dddd 0001    2  st Z+, r{d}
1001 001d dddd 0010    2  st -Z, r{d}
1001 001d dddd 1001    2  st Y+, r{d}
1001 001d dddd 1010    2  st -Y, r{d}
1001 001d dddd 1100    2  st X, r{d}
1001 001d dddd 1101    2  st X+, r{d}
1001 001d dddd 1110    2  st -X, r{d}
1001 001d dddd 1111    2  push r{d}
1001 010d dddd 0000    1  com r{d}
1001 010d dddd 0001    1  neg r{d}
1001 010d dddd 0010    1  swap r{d}
1001 010d dddd 0011    1  inc r{d}
1001 010d dddd 0101    1  asr r{d}
1001 010d dddd 0110    1  lsr r{d}
1001 010d dddd 0111    1  ror r{d}
1001 010d dddd 1010    1  dec r{d}
1001 0100 0111 1000    1  sei
1001 0100 1111 1000    1  cli
1001 0100 0rrr 1000    1  bset {r}
1001 0100 1rrr 1000    1  bclr {r}
1001 0100 0000 1001    2  ijmp
1001 0100 0001 1001    2  eijmp
1001 0101 0000 1001    3  icall
1001 0101 0001 1001    3  eicall
1001 0101 0000 1000    4  ret
1001 0101 0001 1000    4  reti
1001 0101 1000 1000    1  sleep
1001 0101 1001 1000    1  break
1001 0101 1010 1000    1  wdr
1001 0101 1100 1000    3  lpm r0, Z
1001 0101 1101 1000    3  elpm r0, Z
1001 0101 1110 1000    1  spm
1001 010k kkkk 110k k  3  jmp {k:#x}
1001 010k kkkk 111k k  4  call {k:#x}
1001 0110 kkww kkkk    2  adiw r{d}, {k}
1001 0111 kkww kkkk    2  sbiw r{d}, {k}
1001 1000 kkkk krrr    2  cbi {k:#x}, {r}
1001 1001 kkkk krrr    1  sbic {k:#x}, {r}
1001 1010 kkkk krrr    2  sbi {k:#x}, {r}
1001 1011 kkkk krrr    1  sbis {k:#x}, {r}
1001 11rd dddd rrrr    2  mul r{d}, r{r}
1011 0kkd dddd kkkk    1  in r{d}, {k:#x}
1011 1kkd dddd kkkk    1  out {k:#x}, r{d}
1100 jjjj jjjj jjjj    2  rjmp {k:#x}
1101 jjjj jjjj jjjj    3  rcall {k:#x}
1110 kkkk hhhh kkkk    1  ldi r{d}, {k}
1111 00jj jjjj jrrr    1  brbs {r}, {k:#x}
1111 01jj jjjj jrrr    1  brbc {r}, {k:#x}
1111 100d dddd 0rrr    1  bld r{d}, {r}
1111 101d dddd 0rrr    1  bst r{d}, {r}
1111 110d dddd 0rrr    1  sbrc r{d}, {r}
1111 111d dddd 0rrr    1  sbrs r{d}, {r}
kkkk kkkk kkkk kkkk    1  .word {k:#06x}
"""
# Each letter's operand, and the first value and the step of what it can name.
_LETTERS = {
    **{"d": ("d", 0, 1), "h": ("d", 16, 1), "p": ("d", 0, 2), "w": ("d", 24, 2)},
    **{"r": ("r", 0, 1), "H": ("r", 16, 1), "P": ("r", 0, 2), "k": ("k", 0, 1), "j": ("k", 0, 2)},
}
_POINTER = re.compile(r"(?P<down>-)?(?P<name>[XYZ])(?P<up>\+(?!\{))?")
X, Y, Z = 26, 28, 30
RAMPZ, SPL, SPH, SREG = 0x3B, 0x3D, 0x3E, 0x3F  # I/O addresses

_MULTIPLIES = {"mul", "muls", "mulsu", "fmul", "fmuls", "fmulsu"}
_SYSTEM = {"reti", "sleep", "wdr", "spm", "cbi", "sbi", "sbic", "sbis"}


class Decoded(NamedTuple):
    mnemonic: str
    syntax: str
    cycles: int
    size: int
    address: int = 0
    d: int = 0  # the first register
    r: int = 0  # the second register, the pointer, or the number of a bit
    k: int = 0  # the constant, or where it jumps to, in bytes
    step: int = 0  # what it adds to its pointer

    def __str__(self) -> str:
        return self.syntax.format(d=self.d, r=self.r, k=self.k)

    @property
    def end(self) -> int:
        return self.address + self.size

    @property
    def is_relative(self) -> bool:
        return self.mnemonic in ("rjmp", "rcall", "brbs", "brbc")


class _Encoding(NamedTuple):
    bits: str
    mask: int
    fixed: int
    blank: Decoded


def _form(row: str) -> _Encoding:
    bits, is_long, (cycles, syntax) = (
        row[:19].replace(" ", ""),
        row[20] == "k",
        row[23:].split("  "),
    )
    blank = Decoded(syntax.split()[0], syntax, int(cycles), 4 if is_long else 2)
    if pointer := _POINTER.search(syntax):
        step = bool(pointer["up"]) - bool(pointer["down"])
        blank = blank._replace(r={"X": X, "Y": Y, "Z": Z}[pointer["name"]], step=step)
    mask = sum(0x8000 >> at for at, bit in enumerate(bits) if bit in "01")
    return _Encoding(
        bits, mask, sum(0x8000 >> at for at, bit in enumerate(bits) if bit == "1"), blank
    )


_FORMS = [_form(row) for row in _TABLE.strip().splitlines()]


@cache
def _decode_word(word: int) -> Decoded:
    form = next(form for form in _FORMS if word & form.mask == form.fixed)
    operands = form.blank._asdict()
    for letter in _LETTERS.keys() & form.bits:
        digits = "".join(b for b, a in zip(f"{word:016b}", form.bits, strict=True) if a == letter)
        value = int(digits, 2) - (1 << len(digits) if letter == "j" and digits[0] == "1" else 0)
        name, first, step = _LETTERS[letter]
        operands[name] = first + step * value
    return Decoded(**operands)


def decode(flash: bytes | bytearray, address: int) -> Decoded:
    found = _decode_word(flash[address] | flash[address + 1] << 8)
    constant = found.k
    if found.size == 4:
        constant = constant << 16 | flash[address + 2] | flash[address + 3] << 8
        constant *= 2 if found.mnemonic in ("jmp", "call") else 1
    elif found.is_relative:
        constant += address + 2
    return found._replace(address=address, k=constant)


def objection(instruction: Decoded, device: Device) -> str | None:
    """Why a function on `device` cannot run `instruction`."""
    mnemonic = instruction.mnemonic
    if mnemonic == ".word":
        return "is data among the code"
    if (
        (mnemonic in _MULTIPLIES and not device.has_mul)
        or (mnemonic in ("jmp", "call") and not device.has_jmp)
        or (mnemonic == "elpm" and not device.has_elpm)
        or (mnemonic in ("eijmp", "eicall") and device.return_address_bytes < 3)
    ):
        return f"does not exist on the {device.name}"
    ports = (SPL, SPH, SREG, RAMPZ) if device.has_elpm else (SPL, SPH, SREG)
    if mnemonic in _SYSTEM or (mnemonic in ("in", "out") and instruction.k not in ports):
        return "touches a peripheral or the processor's state"
    if instruction.step and instruction.d & ~1 == instruction.r:
        return "has no defined result"
    return None

"""Runs one instruction in Unicorn and through the prover's meanings, and compares all it leaves.

Each random state is tried twice: as known numbers, and as unknowns that get their values later.
"""

import random
import re
from collections.abc import Callable
from operator import itemgetter
from typing import NamedTuple

import capstone
import unicorn
from unicorn import arm_const as arm

from roundsmith.gen.check.program import build_program
from roundsmith.gen.check.toolchain import workshop
from roundsmith.gen.simulation.image import Span
from roundsmith.gen.symbolic import terms
from roundsmith.gen.symbolic.state import MemoryLayout, SymbolicState
from roundsmith.gen.symbolic.stops import Stop, Unmodelled
from roundsmith.gen.symbolic.terms import InputKind, join, mask, split
from roundsmith.isa.thumb.symbolic import flags

CODE, DATA = Span(0x10000, 0x4000), Span(0x20000, 0x4000)
# The address of `[base, index]`, `offset(base)` or a list of registers.
_ADDRESS = re.compile(r"\[([a-z]\w+)(?:, ([a-z]\w+))?|\((\w+)\)|\bv?(?:ld|st)m\S* (\w+)")


class Mirror(NamedTuple):
    """A part of the processor's state, as Unicorn holds it and as the prover does."""

    bits: int
    read_cpu: Callable
    write_cpu: Callable
    read_state: Callable
    write_state: Callable


def register(name, number, bits):
    """The mirror of what is `name` in the prover's state, and `number` in Unicorn."""
    return Mirror(
        bits,
        lambda cpu: cpu.reg_read(number),
        lambda cpu, value: cpu.reg_write(number, value),
        itemgetter(name),
        lambda state, value: state.update({name: value}),
    )


def _status_bits(numbers, low, read_state, write_state):
    """Four flags of Arm's status register, which Unicorn may read and write by two `numbers`."""
    read, written = numbers
    return Mirror(
        4,
        lambda cpu: cpu.reg_read(read) >> low & 15,
        lambda cpu, value: cpu.reg_write(written, cpu.reg_read(read) & ~(15 << low) | value << low),
        lambda state: join(1, *read_state(state)),
        lambda state, value: write_state(state, *split(value, 1, 4)),
    )


def _read_conditions(state):
    return [read(state) for read in (flags.overflow, flags.carry, flags.zero, flags.negative)]


def _write_conditions(state, v, c, z, n):
    state.update(n_word=terms.shift_left(n, 31), z_word=terms.xor(z, 1), c_word=c, c_at=0)
    state.update(v_left=0, v_right=0, v_sum=terms.shift_left(v, 31))


def _write_lane_flags(state, *bits):
    state.update(zip(flags.LANE_SUMS, (terms.shift_left(bit, 8) for bit in bits), strict=True))


def thumb_mirrors(platform):
    names = [*(f"r{number}" for number in range(13)), "sp", "lr"]
    found = {name: register(name, getattr(arm, f"UC_ARM_REG_{name.upper()}"), 32) for name in names}
    is_application = platform.name == "armv7-neon"
    status = arm.UC_ARM_REG_XPSR, arm.UC_ARM_REG_XPSR_NZCVQG
    if is_application:
        status = arm.UC_ARM_REG_CPSR, arm.UC_ARM_REG_CPSR
    found["NZCV"] = _status_bits(status, 28, _read_conditions, _write_conditions)
    if is_application or platform.name == "cortex-m4":
        found["GE"] = _status_bits(status, 16, flags.lane_flags, _write_lane_flags)
    return found


def assembled(platform, texts, opening=""):
    """The bytes of each text."""
    labelled = (f"at{at}:\n{text}\n.size at{at}, . - at{at}\n" for at, text in enumerate(texts))
    with workshop(platform, {"forms.S": f"{opening}\n{''.join(labelled)}"}) as shop:
        image = shop.compile("forms.S")
    symbols = (image.symbols[f"at{at}"] for at in range(len(texts)))
    return [image.sections[".text"].data[s.value : s.value + s.size] for s in symbols]


def generated(platform, module):
    """The encodings in a module's code, one for each shape of operands."""
    decoder, found = capstone.Cs(*platform.decoder), {}
    for section in build_program(module, platform).image.sections.values():
        for start, size in section.between_pools() if section.is_code else ():
            code = section.data[start - section.start :][:size]
            for at, length, mnemonic, operands in decoder.disasm_lite(code, 0):
                found[length, mnemonic, re.sub(r"\b(0x\w+|\d+)|\d+", "", operands)] = code[at:][
                    :length
                ]
    return list(found.values())


def edgy(generator, bits):
    """A random number, which is often an edge value, or has those in its lanes."""
    kind = generator.randrange(8)
    if kind < 3 or bits < 8:
        return generator.getrandbits(bits)
    if kind == 3:
        return generator.choice((0, 1, 7, 8, 16, 31, 32, 33, 63, 64, 65, 255, 256)) & mask(bits)
    lane = generator.choice([each for each in (8, 16, 32, 32, 64) if not bits % each])
    edges = (0, 1, mask(lane), mask(lane - 1), 1 << lane - 1, generator.getrandbits(lane))
    return sum(generator.choice(edges) << low for low in range(0, bits, lane))


class _LazyState(SymbolicState):
    """Takes each byte of memory from `byte_at` when it is first read."""

    def __missing__(self, location):
        return (
            super().__missing__(location) if isinstance(location, str) else self.byte_at(location)
        )


class Bench:
    """`mirrors` names all the state that instructions may touch, apart from memory."""

    def __init__(self, platform, mirrors, core=None):
        self.platform, self.mirrors = platform, mirrors
        self.core = core or platform.symbolic_core()
        self._generator = random.Random(0)
        self._cpu = unicorn.Uc(*platform.engine)
        self._cpu.ctl_set_cpu_model(platform.model)
        self._code, self._data = (self._generator.randbytes(span.size) for span in (CODE, DATA))
        for span in (CODE, DATA):
            self._cpu.mem_map(*span)
        self._cpu.hook_add(unicorn.UC_HOOK_BLOCK, self._on_block)
        platform.reset(self._cpu, self._generator)
        self._fresh = self._cpu.context_save()
        self._buffer = frozenset(range(DATA.start, DATA.end))

    def disagreement(self, code, trials=8):
        """How the prover differs from Unicorn on the instruction, or None.

        Raises the prover's Stop if it accepts the instruction in none of the states.
        """
        step = 2 if self.platform.code_bit else 4  # Thumb rounds some addresses to words
        address = CODE.start + CODE.size // 2 + step * self._generator.randrange(2)
        meaning = self.core.decode(code, address)
        at = address - CODE.start
        self._text = self._code[:at] + code + self._code[at + len(code) :]
        self._cpu.mem_write(CODE.start, self._text)
        self._cpu.ctl_remove_cache(CODE.start, CODE.end)
        stops = []
        for _ in range(trials):
            before = self._random_state(meaning.text)
            try:
                found = [self._prove(meaning, address, before, each) for each in (False, True)]
            except Stop as stop:
                stops.append(stop)
                continue
            expected = self._emulate(address, meaning.size, before)
            for kind, ours in zip(("known", "unknown"), found, strict=True):
                if wrong := [name for name in expected if ours.get(name) != expected[name]]:
                    return f"`{meaning.text}` ({code.hex()}) on {kind} values: {wrong}, {before}"
        if len(stops) == trials:
            raise stops[0]
        return None

    def disagreements(self, encodings, trials=8):
        return [fault for code in encodings if (fault := self.disagreement(code, trials))]

    def survey(self, encodings, trials=2):
        """For arbitrary bytes: the disagreements, and the mnemonics that were compared."""
        faults, compared = [], set()
        for code in encodings:
            try:
                faults.append(self.disagreement(code, trials))
            except Stop:
                continue
            compared.add(self.core.decode(code, CODE.start).text.split()[0])
        return [fault for fault in faults if fault], compared

    def _random_state(self, text):
        generator = self._generator
        values = {name: edgy(generator, mirror.bits) for name, mirror in self.mirrors.items()}
        if generator.randrange(4) == 0:  # or comparisons would hardly ever find equality
            same = {bits: edgy(generator, bits) for bits in (32, 64)}
            values = {name: same.get(self.mirrors[name].bits, old) for name, old in values.items()}
        pointers = {self.core.stack: DATA.start + DATA.size // 2 + 16 * generator.randrange(16)}
        for base, index, *others in _ADDRESS.findall(text):
            skew = generator.choice((0, 0, 0, 0, 4, 2, 1))
            start = DATA.start + DATA.size // 2 + 32 * generator.randrange(16) + skew
            pointers = {index: 4 * generator.randrange(64), base or max(others): start} | pointers
        return {name: pointers.get(name, value) for name, value in values.items()}

    def _prove(self, meaning, address, before, as_unknowns):
        values = {}

        def given(name, bits, value):
            if not as_unknowns:
                return value
            values[term := terms.unknown(str(name), 0, bits, InputKind.SECRET)] = value
            return term

        def evaluated(term):
            return terms.substitute([term], values)[0]

        layout = MemoryLayout(
            constants=self,
            stack=Span(0, 0),
            readable=self._buffer,
            writable=self._buffer,
            traps_misaligned=False,
            decide=evaluated,
            noise_name="noise",
        )
        state = self.core.new_state(layout)
        state.__class__ = _LazyState
        state.byte_at = lambda at: given(at, 8, self._data[at - DATA.start])
        for name, mirror in self.mirrors.items():
            mirror.write_state(state, given(name, mirror.bits, before[name]))
        jump = meaning.effect(state)
        read = terms.substitute([each.read_state(state) for each in self.mirrors.values()], values)
        memory = bytearray(self._data)
        for at in filter(lambda location: isinstance(location, int), state):
            memory[at - DATA.start] = evaluated(state[at])
        is_taken = jump and evaluated(jump.condition)
        following = evaluated(jump.target) if is_taken else address + meaning.size
        if following >= 0xF000_0000 or address <= following < address + meaning.size:
            raise Unmodelled("jumps where Unicorn cannot follow")
        return dict(zip(self.mirrors, read, strict=True), memory=memory, following=following)

    def read(self, address, size):
        """The prover's constants are the bytes around the instruction."""
        if CODE.start <= address <= CODE.end - size:
            return int.from_bytes(self._text[address - CODE.start :][:size], "little")
        return None

    def indexed(self, *access):
        """No table is declared."""

    def _emulate(self, address, size, before):
        cpu = self._cpu
        cpu.context_restore(self._fresh)
        cpu.mem_write(DATA.start, self._data)
        for name, mirror in self.mirrors.items():
            mirror.write_cpu(cpu, before[name])
        self._running, self._following = Span(address, size), None
        try:
            cpu.emu_start(address | self.platform.code_bit, address + size)
        except unicorn.UcError as error:
            is_fetch = error.errno in (unicorn.UC_ERR_FETCH_UNMAPPED, unicorn.UC_ERR_FETCH_PROT)
            if (
                not is_fetch
                and 0 <= cpu.reg_read(self.platform.registers.counter) - address <= size
            ):
                return {f"Unicorn stops: {error}": True}
        after = {name: mirror.read_cpu(cpu) for name, mirror in self.mirrors.items()}
        following = self._following or cpu.reg_read(self.platform.registers.counter)
        return dict(after, memory=cpu.mem_read(*DATA), following=following)

    def _on_block(self, cpu, address, size, data):
        if not self._running.holds(address):
            self._following = address
            cpu.emu_stop()

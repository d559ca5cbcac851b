"""Every target calls, and is called, with any mix of arguments in registers and on the stack."""

import random
import re
from typing import NamedTuple

import pytest

from roundsmith import InputError, Options
from roundsmith.gen.abi.signatures import Parameter, Signature
from roundsmith.gen.check.toolchain import workshop
from roundsmith.gen.ir.builder import Builder
from roundsmith.gen.ir.nodes import BYTE, U32, VOID, Access, Buffer, Op
from roundsmith.gen.ir.semantics import ror
from roundsmith.gen.ir.simd import SIMD_BYTES, simd_type
from roundsmith.gen.simulation.elf import read_image
from roundsmith.gen.simulation.image import Span
from roundsmith.gen.simulation.machine import Argument, Call
from roundsmith.isa import ALL_TARGETS, TARGETS
from support.building import CLANG, CLANG_HEADERS, attempt, gcc, quietly, write
from support.routines import compile_routines

C_TYPES = {"p": "uint8_t *", "s": "size_t ", "w": "uint32_t "}  # pointer, size, word
NAMES = [*TARGETS, "attiny85", "atmega2560"]
ASSEMBLY = [name for name in NAMES if name != "c"]
# In turn: pointers only, words only, and a word that would straddle AVR's last two registers.
KINDS = ["ppppppppp", "wwwwwwwww", "pspspspswps", "pspwwpwswwpwws"]
CONSTANTS = {"s": 0x1234, "w": 0x89AB_00EF}


def signature(name, kinds, result="uint32_t", **more):
    parameters = tuple(Parameter(f"a{at}", C_TYPES[kind]) for at, kind in enumerate(kinds))
    return Signature(name, parameters, "A test.", result, **more)


def digest(values):
    """It depends on each value and its position. A pointer counts as the byte that it names."""
    total = 0
    for value in values:
        total = ror(total, 8, 32) + value & U32.mask
    return total


class Body:
    """The IR of one function."""

    def __init__(self, target, kinds):
        self.builder, self.target = Builder(), target
        self.types = {"p": target.address, "s": target.size, "w": U32}
        self.params = [self.builder.param(self.types[kind]) for kind in kinds]

    def at(self, offset):
        return self.builder.const(self.target.size, offset)

    def digest(self, nodes):
        builder, total = self.builder, self.builder.const(U32, 0)
        for node in nodes:
            if node.type == self.target.address:
                node = builder.load(BYTE, node, self.at(0), Access(1))
            word = builder.make(Op.RESIZE, U32, [node])
            total = builder.binary(Op.ADD, builder.unary(Op.ROR, total, 8), word)
        return total

    def buffer(self, name, size):
        """The address of its last byte, which holds 0x5A."""
        start = self.builder.leaf(Op.BUFFER, self.target.address, Buffer(name, size))
        last = self.builder.binary(Op.ADD, start, self.at(size - 1))
        self.builder.store(last, self.at(0), self.builder.const(BYTE, 0x5A), Access(1))
        return last


def inner_kinds(kinds):
    return f"{kinds[::-1]}pws"


def inner(target, kinds, room):
    body = Body(target, inner_kinds(kinds))
    return body.builder.finish([body.digest([*body.params, body.buffer("own", room)])])


def outer(target, kinds, room):
    """Passes its arguments on in reverse, with a buffer and constants, then reads them again."""
    body = Body(target, kinds)
    constants = [body.builder.const(body.types[kind], CONSTANTS[kind]) for kind in "ws"]
    passed = [*body.params[::-1], body.buffer("room", room), *constants]
    body.builder.make(Op.CALL, VOID, [], "idle")
    result = body.builder.make(Op.CALL, U32, passed, "inner")
    return body.builder.finish([body.digest([result, *body.params])])


def expected(values):
    return digest([digest([*values[::-1], 0x5A, CONSTANTS["w"], CONSTANTS["s"], 0x5A]), *values])


def routines(target, kinds, room):
    return {
        signature("outer", kinds): outer(target, kinds, room),
        signature("inner", inner_kinds(kinds), is_public=False): inner(target, kinds, room),
        signature("idle", "", "void", is_public=False): Builder().finish([]),
    }


class Sample(NamedTuple):
    kinds: str

    @property
    def values(self):
        generator, bits = random.Random(self.kinds), {"p": 8, "s": 16, "w": 32}
        return [generator.getrandbits(bits[kind]) for kind in self.kinds]

    def run(self, platform, image, symbol, from_c):
        machine, arguments = platform.boot(image, from_c=from_c), []
        data = Span(machine.heap.start + 16, len(self.kinds))
        for at, (kind, value) in enumerate(zip(self.kinds, self.values, strict=True)):
            machine.write(data.start + at, bytes([value & 255]))
            size = 4 if kind == "w" else platform.pointer_bytes
            arguments.append(Argument(data.start + at if kind == "p" else value, size))
        limits = {"readable": [data], "writable": [], "instruction_limit": 1_000_000}
        return machine.call(Call(symbol=symbol, arguments=arguments, **limits))


def large_frame(name):
    """Past what an offset reaches from the stack pointer, or on AVR from Y."""
    return 300 if ALL_TARGETS[name].address_bits == 16 else 40_000


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(("kinds", "is_large"), [*((k, False) for k in KINDS), (KINDS[-1], True)])
def test_arguments_reach_a_local_routine_and_outlive_the_call(name, kinds, is_large):
    target, sample = ALL_TARGETS[name], Sample(kinds)
    functions = routines(target, kinds, large_frame(name) if is_large else 3)
    module, listings = compile_routines(target, functions)
    with workshop(target.platform(), module.files) as shop:
        image = shop.build(module.source_name, "-O0")
    run = sample.run(target.platform(), image, "p_outer", from_c=name == "c")
    assert run.result == expected(sample.values)
    assert not image.symbols["p_inner"].is_public_function
    if name != "c":
        frames = listings["outer"].stack_bytes + listings["inner"].stack_bytes
        assert run.stack_bytes == frames + listings["outer"].call_bytes


def in_c(kinds):
    """A caller of `outer` with the same parameters, and `inner`."""
    words = [f"{'*' if kind == 'p' else ''}a{at}" for at, kind in enumerate(inner_kinds(kinds))]
    steps = "".join(f"t = (t >> 8 | t << 24) + (uint32_t){word};" for word in (*words, "0x5A"))
    passed = ", ".join(f"a{at}" for at in range(len(kinds)))
    return f"""#include "p.h"
        {signature("inner", inner_kinds(kinds)).declaration("p")}
        {{ uint32_t t = 0; {steps} return t; }}
        {signature("caller", kinds).declaration("p")} {{ return ~p_outer({passed}); }}
    """


@pytest.mark.parametrize("name", ASSEMBLY)
@pytest.mark.parametrize("kinds", KINDS[2:])
def test_gcc_passes_and_takes_arguments_alike(name, kinds, tmp_path):
    target, sample = ALL_TARGETS[name], Sample(kinds)
    functions = routines(target, kinds, 3)
    foreign = next(each for each in functions if each.name == "inner")
    del functions[foreign]
    write(tmp_path, compile_routines(target, functions, [foreign])[0], main_c=in_c(kinds))
    platform = target.platform()
    flags = ["-O2", "-ffreestanding", "-nostdlib", "-static", "-fno-stack-protector"]
    flags += ["-ffixed-x18"] if name == "aarch64" else []
    flags += [f"-Wl,-e,p_caller,--build-id=none,-Ttext={16 * platform.code_start:#x}"]
    quietly(tmp_path, *gcc(name), *flags, "main.c", "p.S", "-o", "program")
    run = sample.run(platform, read_image(tmp_path / "program"), "p_caller", from_c=True)
    assert run.result == ~expected(sample.values) & U32.mask


@pytest.mark.parametrize("at", [8, 9, 11, 12])
def test_stacked_arguments_lie_where_clang_puts_them_for_apple(at, tmp_path):
    target, kinds = TARGETS["aarch64"], "pppppppp" + "wwpww"
    body, picks = Body(target, kinds), signature("pick", kinds)
    module = compile_routines(target, {picks: body.builder.finish([body.params[at]])})[0]
    write(tmp_path, module, main_c=f'#include "p.h"\n{picks.declaration("c")} {{ return a{at}; }}')
    apple = [*CLANG, "--target=arm64-apple-macos", "-ffreestanding", *CLANG_HEADERS, "-O2"]
    quietly(tmp_path, *apple, "-c", "p.S")
    ours, theirs = (
        re.findall(r"ldr\s+w0, \[sp(?:, #(\d+))?\]", attempt(tmp_path, *apple, *how, "-o", "-")[1])
        for how in (("-E", "p.S"), ("-S", "main.c"))
    )
    assert len(ours) == 1 and int(ours[0]) == int(theirs[0] or 0)


def test_a_register_that_passes_an_argument_cannot_be_reserved():
    target = TARGETS["avr"]
    with pytest.raises(InputError, match="passes an argument; reserve others"):
        compile_routines(target, routines(target, KINDS[0], 3), options=Options(reserve=("r8",)))


def test_a_local_routine_in_c_needs_no_type_from_the_header_and_warns_of_nothing():
    target = TARGETS["c"]
    keyed = (Parameter("k", "const {P}_key *"), Parameter("s", "{P}_state *"))
    local = Signature("local", keyed, "A test.", "uint32_t", is_public=False)
    public = Signature("public", (Parameter("in", "const uint8_t *"),), "A test.")
    callee, caller = Body(target, "pp"), Body(target, "p")
    caller.builder.make(Op.CALL, U32, 2 * caller.params, "local")
    functions = {
        public: caller.builder.finish([]),
        local: callee.builder.finish([callee.digest(callee.params)]),
    }
    module = compile_routines(target, functions)[0]
    assert "p_key" not in module.header and "p_local" not in module.header
    with workshop(target.platform(), module.files) as shop:
        assert not shop.build("p.c", "-O0").symbols["p_local"].is_public_function


@pytest.mark.parametrize("name", ["armv7-neon", "aarch64"])
def test_simd_values_outlive_a_call(name):
    target, size = TARGETS[name], 16 * SIMD_BYTES

    def reverse(callee):
        """Loads 16 registers, calls `callee` on the bytes after, and stores them in reverse."""
        body, access = Body(target, "p"), Access(SIMD_BYTES)
        builder, (start,) = body.builder, body.params
        places = [body.at(at) for at in range(0, size, SIMD_BYTES)]
        loaded = [builder.load(simd_type(8), start, at, access) for at in places]
        if callee:
            builder.make(Op.CALL, VOID, [builder.binary(Op.ADD, start, body.at(size))], callee)
        for at, value in zip(places, reversed(loaded), strict=True):
            builder.store(start, at, value, access)
        return builder.finish([])

    functions = {
        signature("outer", "p", "void"): reverse("inner"),
        signature("inner", "p", "void", is_public=False): reverse(None),
    }
    platform = target.platform()
    with workshop(platform, compile_routines(target, functions)[0].files) as shop:
        machine = platform.boot(shop.build("p.S"), from_c=False)
    data = Span(machine.heap.start, 2 * size)
    machine.write(data.start, bytes(at // SIMD_BYTES for at in range(data.size)))
    limits = {"readable": [], "writable": [data], "instruction_limit": 1000}
    machine.call(
        Call(symbol="p_outer", arguments=[Argument(data.start, platform.pointer_bytes)], **limits)
    )
    assert list(machine.read(data)[::SIMD_BYTES]) == [*range(15, -1, -1), *range(31, 15, -1)]

"""Hand-built functions that are evaluated as they are made, to compare with their machine code."""

import random

from roundsmith import Options
from roundsmith.gen.abi.signatures import Parameter, Signature
from roundsmith.gen.backend.writer import is_instruction
from roundsmith.gen.check.toolchain import workshop
from roundsmith.gen.ir.builder import Builder
from roundsmith.gen.ir.nodes import Access, Op
from roundsmith.gen.ir.semantics import evaluate
from roundsmith.gen.ir.taint import PUBLIC
from roundsmith.gen.simulation.image import Span
from roundsmith.gen.simulation.machine import Argument, Call
from support.routines import compile_routines

POINTERS = tuple(Parameter(name, "uint8_t *") for name in "pq")
MEMORY_BYTES = 1100  # past the reach of most offsets
AT_FIRST = random.Random(0).randbytes(MEMORY_BYTES)


def signature(number):
    return Signature(f"f{number}", POINTERS, "A test.")


class Body:
    """A function of two pointers, which both point to `memory`. If `native`, that is aligned."""

    def __init__(self, target, native=False):
        self.target, self.native = target, native
        self.builder, self.values = Builder(), {}
        self.pointers = [self.builder.param(target.address, PUBLIC) for _ in POINTERS]
        self.memory = bytearray(AT_FIRST)

    def place(self, pointer, at):
        return self.pointers[pointer], self.builder.const(self.target.size, at)

    def load(self, type, at, pointer=0):
        access = Access(type.size, native=self.native)
        node = self.builder.load(type, *self.place(pointer, at), access)
        self.values[node] = int.from_bytes(self.memory[at : at + type.size], "little")
        return node

    def store(self, node, at, pointer=0):
        size = node.type.size
        self.builder.store(*self.place(pointer, at), node, Access(size, native=self.native))
        self.memory[at : at + size] = self.values[node].to_bytes(size, "little")

    def const(self, type, value):
        node = self.builder.const(type, value)
        self.values[node] = node.value
        return node

    def make(self, op, *args, attr=None, type=None):
        type = type or args[0].type
        node = self.builder.make(op, type, args, attr)
        self.values[node] = evaluate(op, type, attr, [self.values[arg] for arg in args])
        return node

    def invert(self, node):
        return self.make(Op.XOR, node, self.const(node.type, -1))

    def instructions(self, options=Options()):  # noqa: B008
        functions = {signature(0): self.builder.finish()}
        _, listings = compile_routines(self.target, functions, options=options)
        return list(filter(is_instruction, listings["f0"].lines))


def miscompiled(bodies, misalignments=(0,), options=Options()):  # noqa: B008
    """The numbers of the bodies whose code leaves other bytes in memory than they should."""
    target = bodies[0].target
    functions = {signature(number): body.builder.finish() for number, body in enumerate(bodies)}
    module, _ = compile_routines(target, functions, options=options)
    platform = target.platform()
    with workshop(platform, module.files) as shop:
        machine = platform.boot(shop.build(module.source_name), from_c=False)
    for misalignment in misalignments:
        data = Span(machine.heap.start + 16 + misalignment, MEMORY_BYTES)
        arguments = [Argument(data.start, target.address.size)] * len(POINTERS)
        limits = {"readable": [data], "writable": [data], "instruction_limit": 20_000}
        for number, body in enumerate(bodies):
            machine.write(data.start, AT_FIRST)
            machine.call(Call(symbol=f"p_f{number}", arguments=arguments, **limits))
            if machine.read(data) != body.memory:
                yield number

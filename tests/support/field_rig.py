"""Runs the methods of a field's form alone. A string is given as a little-endian number."""

from roundsmith.gen.abi.signatures import Parameter, Signature
from roundsmith.gen.check.toolchain import workshop
from roundsmith.gen.fields.setting import FieldSetting
from roundsmith.gen.ir.interpreter import Interpreter
from roundsmith.gen.ir.validator import validate
from roundsmith.gen.program.key_schedule import KeySchedule
from roundsmith.gen.program.program import Program, Setting
from roundsmith.gen.program.routines import LocalRoutines
from roundsmith.gen.program.workspace import Area, Habits, Workspace
from roundsmith.gen.simulation.image import Span
from roundsmith.gen.simulation.machine import Argument, Call
from roundsmith.isa import ALL_TARGETS
from support import toy
from support.routines import compile_routines

INNER, PLAIN, MULTIPLIER, MEMORY_BYTES = 0, 64, 104, 144


class FieldRig:
    """A form's methods as functions of one buffer, which the interpreter runs.

    Every addend has that `ending`, as constants.
    """

    def __init__(self, field, choose_form, target, compact=False, ones=-1, ending=b""):
        self.ending = ending
        self.field, self.target = field, ALL_TARGETS[target]
        size, features = self.field.size, getattr(self.target, "features", None)
        self.greatest, self.memory = 256**size - 1, bytearray(MEMORY_BYTES)
        self.ones, word = ones & self.greatest, features.register.size if features else 4
        self.habits = Habits(not compact, word, word, bool(features), moves_words=False)
        ones = self.ones.to_bytes(size, "little")
        self.form = choose_form(
            self.field, FieldSetting(features, compact, self.habits, ones, shortest=compact)
        )
        types = self.target.address, self.target.size, self.target.longest
        spreads = not features or features.spreads
        self.setting = Setting(toy.block_cipher(), KeySchedule(), *types, word, spreads=spreads)
        self.routines = LocalRoutines()
        definitions = {name: self.define(name) for name in ("enter", "step", "leave")}
        while missing := sorted(self.routines.keys() - definitions.keys()):
            definitions |= {name: self.routines[name]() for name in missing}
        self.functions = {each.signature: each.function for each in definitions.values()}
        for function in self.functions.values():
            validate(function)
        self.by_name = {name: each.function for name, each in definitions.items()}

    def define(self, name):
        program = Program(self.setting, Signature(name, (Parameter("p", "uint8_t *"),), "A test."))
        space, form, size = (
            Workspace(program, self.habits, self.routines),
            self.form,
            self.field.size,
        )
        area = Area(program.arguments[0].node, MEMORY_BYTES)
        inner, plain = area.cells(INNER, form.inner_size(size)), area.cells(PLAIN, size)
        if name == "enter":
            space.store(inner, form.enter(space, plain))
        elif name == "leave":
            space.store(plain, form.leave(space, inner))
        else:
            prepared = form.prepare(space, area.cells(MULTIPLIER, size))
            assert len(prepared) == form.prepared_size
            addend = [*plain[: size - len(self.ending)], *self.ending]
            space.store(inner, form.horner(space, inner, addend, prepared))
        return program.finish()

    def run(self, name):
        interpreter = Interpreter(callees=self.by_name)
        start = interpreter.place(self.memory)
        interpreter.call(self.by_name[name], [start])
        self.memory = interpreter.memory[start : start + MEMORY_BYTES]

    def put(self, at, number):
        self.memory[at : at + self.field.size] = number.to_bytes(self.field.size, "little")

    def hold(self, inner):
        self.memory[: len(inner)] = inner

    def enter(self, number):
        self.put(PLAIN, number)
        self.run("enter")

    def step(self, addend, multiplier):
        """Returns the addend as it was used."""
        self.put(PLAIN, addend)
        self.put(MULTIPLIER, multiplier)
        self.run("step")
        start = self.memory[PLAIN:][: self.field.size - len(self.ending)]
        return int.from_bytes(start + self.ending, "little")

    def leave(self):
        self.run("leave")
        return int.from_bytes(self.memory[PLAIN:][: self.field.size], "little")


class EmulatedFieldRig(FieldRig):
    """The same functions, compiled for the target."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        module, _ = compile_routines(self.target, self.functions)
        platform = self.target.platform()
        self.pointer_bytes = platform.pointer_bytes
        with workshop(platform, module.files) as shop:
            image = shop.build(module.source_name)
        self.machine = platform.boot(image, from_c=module.source_name.endswith(".c"))

    def run(self, name):
        data = Span(self.machine.heap.start + 16, MEMORY_BYTES)
        limits = {"readable": [data], "writable": [data], "instruction_limit": 500_000}
        self.machine.write(data.start, bytes(self.memory))
        arguments = [Argument(data.start, self.pointer_bytes)]
        self.machine.call(Call(symbol=f"p_{name}", arguments=arguments, **limits))
        self.memory = bytearray(self.machine.read(data))

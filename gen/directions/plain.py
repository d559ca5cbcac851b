"""Makes the functions of one direction: encryption, or decryption."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from ..abi.key_layout import KeyLayout
from ..abi.signatures import SIGNATURES, Signature
from ..backend.processor import Processor
from ..describe.trace import Traced
from ..errors import InputError
from ..ir.builder import Builder, Folding
from ..ir.nodes import Function, Op, nodes
from ..modes import blocks, keystream
from ..modes.set_key import set_key
from ..options import Variant
from ..passes.keys.hoist_keys import hoist_keys
from ..passes.keys.on_the_fly import keys_on_the_fly
from ..passes.loops.roll import Unrolling, roll
from ..pipeline.lowering import Lowering
from ..pipeline.planner import Planner
from ..program.program import Program, Setting
from ..target.target import Target


class Unit(NamedTuple):
    """One function in its last IR form, and the pipeline that will finish it."""

    signature: Signature
    function: Function
    lowering: Lowering


@dataclass
class Lowered:
    """A module's functions."""

    units: dict[str, Unit] = field(default_factory=dict)
    layouts: dict[str, KeyLayout] = field(default_factory=dict)  # by the key type's name
    batch_blocks: int = 1

    def add(self, signature: Signature, function: Function, lowering: Lowering) -> None:
        self.units[signature.name] = Unit(signature, lowering.lower(function), lowering)


class Direction:
    """As it stands, for scalar code without protection. Other kinds of code override its steps."""

    families: tuple[str, ...] = ()  # of the targets that can have its protection
    has_status = uses_random = takes_shares = False
    note = ""  # for the header

    def __init__(self, cipher: Traced, forwards: bool, target: Target, variant: Variant) -> None:
        self.cipher, self.forwards, self.target, self.variant = cipher, forwards, target, variant
        self.verb = "encrypt" if forwards else "decrypt"
        self.precompute = variant.options.precompute is not False
        self.batch_blocks = 1
        traced = cipher.forward if forwards else cipher.backward
        assert traced
        if variant.options.keys == "on-the-fly" and cipher.key_words:
            self.kernel, self.schedule = keys_on_the_fly(traced, cipher.key_words, forwards)
        else:
            self.kernel, self.schedule = hoist_keys(traced, cipher.key_words, self.rolls)
        described = nodes(self.schedule.finish().body)
        self.last_described = max((node.serial for node in described), default=0)
        access = self.access_bytes()
        self.setting = Setting(
            cipher, self.schedule, target.address, target.size, target.longest, access
        )
        self.lowering = self.new_lowering(self.schedule)

    @property
    def rolls(self) -> bool:
        return self.variant.compact

    def access_bytes(self) -> int:
        if not isinstance(self.target, Processor):
            return self.cipher.word.size
        features, word = self.target.features, self.cipher.word.size
        # Narrow words share registers around look-ups. Others are cheaper to load one by one.
        looks_up = any(node.op is Op.LOOKUP for node in nodes(self.kernel.body))
        most = features.register.size
        return min(word, most) if features.aligned and not looks_up else most

    def new_lowering(self, schedule: Builder) -> Lowering:
        return Lowering(self.target, self.variant, schedule)

    def plain_lowering(self) -> Lowering:
        """For the functions that only call the others."""
        return Lowering(self.target, self.variant, self.schedule)

    def planner(self) -> Planner:
        return Planner(self.kernel, self.setting, self.target, self.variant)

    def signature(self, name: str) -> Signature:
        return SIGNATURES[name].with_status() if self.has_status else SIGNATURES[name]

    def program(self, name: str) -> Program:
        return Program(self.setting, self.signature(name))

    @property
    def in_place_name(self) -> str:
        return "permute" if self.forwards else "inverse"

    def lower(self, lowered: Lowered) -> None:
        for program in self.programs():
            lowered.add(program.signature, program.finish(), self.lowering)
        lowered.batch_blocks = max(lowered.batch_blocks, self.batch_blocks)
        if self.cipher.key_words:
            self.lower_setters(lowered)
            lowered.layouts["key" if self.forwards else "decrypt_key"] = self.lowering.layout

    def programs(self) -> Iterator[Program]:
        kind, verb, planner = self.cipher.kind, self.verb, self.planner()
        if kind != "block" and (self.variant.options.lanes or 1) > 1:
            raise InputError(
                f"{self.cipher.name} is no block cipher, and runs one lane; drop --lanes"
            )
        if kind == "permutation":
            yield blocks.in_place(self.program(self.in_place_name), planner.single())
        elif kind == "stream":
            yield keystream.stream(self.program("xor"), planner.single(), self.precompute)
        else:
            bulk = planner.bulk()
            self.batch_blocks = bulk.blocks if bulk else 1
            yield blocks.one_block(self.program(verb), planner.single())
            yield blocks.many_blocks(self.program(f"{verb}_blocks"), bulk, verb)
            if self.forwards:
                yield keystream.counter_mode(self.program("ctr"), bulk, self.precompute)

    def lower_setters(self, lowered: Lowered) -> None:
        setter, constants = self.setter()
        lowered.add(self.signature(f"set_{self.verb}_key"), setter, self.new_lowering(constants))

    def setter(self) -> tuple[Function, Builder]:
        """With the schedule that holds the constants of its loops."""
        setter = set_key(self.setting, self.lowering.layout, self.last_described)
        constants = Builder(Folding.NONE)
        return roll(setter, constants, Unrolling()) if self.variant.compact else setter, constants

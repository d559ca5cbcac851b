"""The contract of an engine: it runs the primitive on independent blocks, for any mode."""

from abc import ABC, abstractmethod
from typing import NamedTuple, Protocol

from ..abi.key_layout import KeyLayout
from ..errors import InputError
from ..ir.nodes import Function, Op, nodes, operands
from ..options import Options, Variant
from ..passes.selections.setter import selecting_setters
from ..passes.selections.writer import SetterSetting
from ..passes.setters.costs import CoreTraits
from ..passes.setters.roll_setter import roll_setter
from ..target.features import Features
from .blocks import Blocks
from .forms import InnerForm
from .key_schedule import KeySchedule
from .program import Kernel, Operand, Program, Setting
from .routines import LocalRoutines

MAX_BATCH_OPERATIONS = 400_000


class Primitive(NamedTuple):
    """One direction of a cipher, as an engine gets it."""

    backward: bool
    rounds: Function  # from a block's words to the result's, with EARLY leaves for the keys
    setting: Setting
    variant: Variant
    is_exported_alone: bool = True  # the file has a function for one block, which others may call
    features: Features | None = None  # None for a language
    gets_aligned_blocks: bool = False  # all who call the routine for one block see to that

    @property
    def schedule(self) -> KeySchedule:
        return self.setting.schedule

    @property
    def precomputes(self) -> bool:
        """Whether what numbered blocks share is worked out before their loop."""
        return self.variant.options.precompute is not False


class Kernels(Protocol):
    """Shapes the rounds for ordinary registers. A protection may supply its own shapes."""

    def single(self) -> Kernel:
        """Give the kernel for one block."""

    def bulk(self, numbered: bool) -> Kernel:
        """Give the kernel for as many blocks as pay. Numbered ones differ in their last word."""


class Engine(ABC):
    """Writes the code that runs one primitive, wherever a mode asks for it."""

    batch_blocks = 1  # the most that any function so far has run at once
    threshold = 0  # the fewest blocks that get a batch, if fewer have run another way
    note = ""  # for the header
    form: InnerForm | None = None  # in which its `own_kernel` takes and gives a state
    late_routines: tuple[str, ...] = ()  # those that need the key structure's final size

    def __init__(self, primitive: Primitive) -> None:
        self.primitive, self.setting = primitive, primitive.setting
        self.routines = LocalRoutines()

    @property
    def all_routines(self) -> list[LocalRoutines]:
        """Its own, and those of any engines that work for it."""
        return [self.routines]

    @abstractmethod
    def one(self, program: Program, out: Operand, source: Operand) -> None:
        """Run the primitive on the block at `source`."""

    def call_one(self, program: Program, out: Operand, source: Operand) -> None:
        """Do the same by a call, and add no copy of the rounds to this function."""
        self.one(program, out, source)

    def own_kernel(self) -> Kernel | None:
        """The rounds for one block in registers, if a function may hold a copy of them."""
        return None

    def pair_kernel(self) -> Kernel | None:
        """The rounds for two blocks or more, if they cost little more than those for one."""
        return None

    @abstractmethod
    def run(self, program: Program, blocks: Blocks) -> None:
        """Run the primitive on all of `blocks`, of which there may be none."""

    @property
    @abstractmethod
    def best_batch(self) -> int:
        """How many stored blocks a mode should gather before it runs them."""

    @property
    def goes_block_by_block(self) -> bool:
        """Whether `run` would only call `one` on each block, so that it gains a mode nothing."""
        return False

    @property
    def key_layout(self) -> KeyLayout:
        """The key structure's layout, which is complete once all its readers are made."""
        return self.primitive.schedule.layout

    def set_key(self, program: Program, structure: Operand, key: Operand) -> None:
        """Fill the key structure. `program` has an empty schedule, for its loops' constants."""
        cipher, schedule, address, size, *_ = self.setting
        constants, variant = program.setting.schedule.builder, self.primitive.variant
        words, features = schedule.builder.params, self.primitive.features
        if self.setting.parts > 1:  # each masked operation is long
            variant = variant.overridden(Options(prefer="size"))
        setting = SetterSetting(
            words, cipher.order, address, size, features, constants, variant.compact
        )
        rivals = selecting_setters(schedule.layout, setting, variant.weights)
        core = CoreTraits(
            address, size, features or Features(), bool(features), variant.avoids_lookups
        )
        setter = roll_setter(self.setter(), constants, core, variant.compact, rivals)
        for leaf in operands(setter.body):
            if leaf.op is Op.BUFFER:  # a protection may need to move it
                program.buffer(leaf.buffer.name, leaf.buffer.size)
        program.inline(setter, [program.node(structure), program.node(key)])

    def setter(self) -> Function:
        cipher, schedule, address, size, *_ = self.setting
        return schedule.setter(cipher, address, size)


def check_batch(rounds: Function, groups: int, lanes_a_group: int) -> None:
    """Refuse a batch that is too large, given that each group has its own copy of the rounds."""
    size = sum(1 for _ in nodes(rounds.body))
    if groups > 1 and groups * size > MAX_BATCH_OPERATIONS:
        most = max(MAX_BATCH_OPERATIONS // size, 1) * lanes_a_group
        raise InputError(
            f"{groups * lanes_a_group} lanes take {groups * size:,} operations, and the limit for "
            f"a batch is {MAX_BATCH_OPERATIONS:,}; use --lanes {most}, or fewer"
        )

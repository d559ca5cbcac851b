"""What a pass is, and all that one may know."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Generic, NamedTuple, TypeVar

from ..backend.machine import Allocated, Registers, Routine
from ..backend.processor import Processor
from ..backend.secrecy import Secrecy
from ..circuits.circuit import GateSet
from ..constructions.construction import Construction
from ..describe.trace import Traced
from ..ir.builder import Builder
from ..ir.by_masks import MaskMaker
from ..ir.nodes import BYTE, Function, Op, has_lookups
from ..ir.taint import SHARES
from ..options import IN_LANES, MASKED, SLICED, Options, Variant
from ..passes.loops.roll import Unrolling
from ..passes.memory.share_constants import ConstantTables
from ..passes.words.pack import Packer, Packing
from ..program.key_schedule import KeySchedule
from ..protect.masking.words.function import MaskingTask
from ..target.features import Features, Products
from ..target.target import Target

_AMPLE_REGISTERS = 32  # a C compiler does its own allocation

CodeForm = TypeVar("CodeForm", Function, Routine, Allocated)


class Stage(NamedTuple):
    """Code as one pass left it. Later passes may change it in place."""

    after: str  # the name of the pass
    name: str  # of a function, or "encrypt rounds" or "decrypt rounds"
    code: Function | Routine | Allocated
    schedule: KeySchedule


Watch = Callable[[Stage], None]


class RoundShape(NamedTuple):
    """One way to lay out the rounds. `shapes.py` lists those worth trying, and races them."""

    fused: bool = False  # look-ups, with the linear layer after them
    interleaved: bool = False  # the even and the odd bits of each 64-bit word
    sliced_blocks: int = 0  # if not 0, so many blocks, with a word for each bit of their cells
    pending: bool = True  # sliced cells may stay where a round leaves them


@dataclass(frozen=True)
class Pass(Generic[CodeForm]):
    """A named step. One with nothing to `run` names the point at which a form of code begins."""

    name: str
    applies: Callable[["Context"], bool] = lambda context: True
    run: Callable[[CodeForm, "Context"], CodeForm | None] = lambda code, context: None


@dataclass
class Context:
    """The setting in which the passes work on one function, or on one direction's rounds."""

    cipher: Traced
    target: Target
    variant: Variant
    watch: Watch | None = None
    name: str = ""
    backward: bool = False
    takes_keys: bool = False  # the function's first param is a key structure
    schedule: KeySchedule = field(default_factory=KeySchedule)
    constant_tables: ConstantTables = field(default_factory=dict)  # one for the whole module
    construction: Construction | None = None  # a described mode, which the module is for
    # If not None, a mode converts the state itself. These say whether it may be interleaved.
    inner_forms: tuple[bool, ...] | None = None
    # What the planner chose for the rounds.
    unrolling: Unrolling | None = None
    shape: RoundShape = field(default_factory=RoundShape)
    packer: Packer | None = None
    packing: Packing = field(default_factory=Packing)
    masking: MaskingTask | None = None
    # For machine code.
    registers: Registers = field(default_factory=lambda: Registers(()))
    secrecy: Secrecy | None = None
    is_rough: bool = False  # a long trial, which skips the searches for an order and for registers

    def run(self, passes: Iterable[Pass[CodeForm]], code: CodeForm) -> CodeForm:
        for each in passes:
            if each.applies(self):
                code = each.run(code, self) or code
                if self.watch:
                    self.watch(Stage(each.name, self.name, code, self.schedule))
        return code

    def overridden(self, options: Options) -> "Context":
        return replace(self, variant=self.variant.overridden(options))

    def builder(self) -> Builder:
        return Builder(schedule=self.early)

    def masks(self) -> MaskMaker:
        # A language is given SPREAD, which its writer hides from the compiler.
        spreads = self.features.spreads or not self.has_registers()
        return MaskMaker(self.builder(), self.features.register, spreads)

    @property
    def early(self) -> Builder:
        """The key schedule's builder."""
        return self.schedule.builder

    @property
    def options(self) -> Options:
        return self.variant.options

    @property
    def processor(self) -> Processor:
        assert isinstance(self.target, Processor)
        return self.target

    @cached_property
    def features(self) -> Features:
        features = self.processor.features if self.has_registers() else Features()
        if self.is_masked():  # no gadget does the work of these instructions
            return features._replace(products=Products(), rotates_by_secret=False)
        return features

    @property
    def parts(self) -> int:
        """The shares in which each secret is held."""
        return len(SHARES) if self.is_masked() else 1

    @cached_property
    def gate_set(self) -> GateSet:
        """The gates and the number of registers that circuits are made for."""
        if not self.has_registers():
            return GateSet(registers=_AMPLE_REGISTERS)
        inverts, processor = self.features.inverts_operand_of, self.processor
        offered = processor.register_sets(self.variant.compact)[0]
        left = offered.without(processor.reserved(self.options.reserve or ()))
        return GateSet(Op.AND in inverts, len(left.banks[0]))

    # Where passes apply.

    def always(self) -> bool:
        return True

    def derives_keys(self) -> bool:
        return self.options.keys == "on-the-fly" and bool(self.cipher.key_words)

    def stores_keys(self) -> bool:
        return not self.derives_keys()

    def rolls_keys(self) -> bool:
        """Whether on-the-fly keys are shaped for a loop. SIMD code would store a copy a trip."""
        unroll = self.options.unroll
        will_roll = self.variant.compact if unroll is None else bool(unroll)
        is_scalar = not self.is_sliced() and (not self.features.simd or self.options.lanes == 1)
        return self.derives_keys() and will_roll and is_scalar

    def builds_key_in(self) -> bool:
        return self.options.key is not None

    def has_key_immediates(self) -> bool:
        """Whether instructions hold the round keys. Elsewhere a load from flash is no slower."""
        return self.builds_key_in() and self.features.tables.paged

    def may_borrow_keys(self) -> bool:
        """Whether decryption should try to read encryption's key structure."""
        is_free = self.features.keys_in_any_order or not self.has_registers()
        is_scalar = not self.features.simd and not self.is_protected()
        has_layout = not self.has_key_immediates()
        return is_scalar and has_layout and (is_free or self.variant.wants_one_copy)

    def tabulates(self) -> bool:
        return self.options.tables == "linear"

    def avoids_lookups(self) -> bool:
        return self.variant.avoids_lookups

    def rolls(self) -> bool:
        return self.unrolling is not None

    def slices_cells(self) -> bool:
        return bool(self.shape.sliced_blocks)

    def moves_bits(self) -> bool:
        """Whether moving a bit takes an operation. With a word for each bit, it is a renaming."""
        return self.is_masked() or not self.is_sliced()

    def interleaves(self) -> bool:
        return self.shape.interleaved

    def has_registers(self) -> bool:
        return isinstance(self.target, Processor)

    def in_bytes(self) -> bool:
        return self.features.register == BYTE

    def saves_bytes(self) -> bool:
        """Whether code for an 8-bit processor should be short rather than quick."""
        return self.in_bytes() and self.variant.compact

    def loops_parts(self) -> bool:
        """Whether to loop within a round. Extra tables ask for speed, `unroll` for whole rounds."""
        is_free = self.options.unroll is None and not self.tabulates()
        return self.saves_bytes() and is_free and not self.is_protected()

    def loops_stretches(self) -> bool:
        """Whether masked code may loop within a round. `unroll` asks for whole rounds."""
        return self.is_masked() and self.options.unroll is None

    def in_words(self) -> bool:
        return self.has_registers() and not self.in_bytes()

    def splits_wide(self) -> bool:
        return self.in_words() and not self.features.long_words

    def rotates_free(self) -> bool:
        """Whether an operation can rotate an operand at no cost."""
        return bool(self.features.rotates_operand_of)

    def only_shifts(self) -> bool:
        return self.in_words() and not self.rotates_free()

    def prefers_tables(self) -> bool:
        """Whether a look-up is quicker than a few rotations, and speed is what counts."""
        is_slow = self.only_shifts() or not self.has_registers()
        return is_slow and not (self.variant.compact or self.is_sliced() or self.avoids_lookups())

    def must_align(self) -> bool:
        is_asked = bool(self.options.strict_alignment) and not self.features.aligned
        return self.in_words() and (is_asked or self.features.splits_accesses)

    def loops_bytes(self) -> bool:
        """Whether loops should move bytes. In protected code they would be more to guard."""
        return self.features.loops_over_bytes and self.variant.compact and not self.is_protected()

    def loops_layers(self) -> bool:
        """Whether whole layers loop too. Whoever pays kilobytes for fused tables wants speed."""
        return self.loops_bytes() and self.options.tables != "fused"

    def saves_words(self) -> bool:
        """Whether to seek short encodings, on a processor of 32 bits or more.

        Masked code is long, and any register serves it unless transitions matter.
        """
        is_free = self.secrecy is not None and not self.secrecy.transitions
        return self.in_words() and (self.variant.compact or is_free) and not self.is_rough

    def overwrites(self) -> bool:
        """Whether most operations overwrite an operand."""
        return self.in_bytes() or self.features.keeps_operands_of is not None

    def saves_copies(self) -> bool:
        """Whether the key setter should do more, so that the rounds copy fewer words."""
        return self.in_words() and self.overwrites() and not self.variant.compact

    def lacks_bases(self) -> bool:
        """Whether each table needs a base of its own, and registers for those are scarce."""
        return self.may_reorder() and self.overwrites() and not self.features.tables.reach

    def can_park(self) -> bool:
        return bool(self.registers.parking)

    def is_protected(self) -> bool:
        return self.options.protection not in (None, "none")

    def has_secrets(self) -> bool:
        return self.secrecy is not None

    def may_reorder(self) -> bool:
        """Whether spills decide the order. In masked slices, what may leak decides it."""
        keeps_order = self.is_rough or (self.secrecy and self.secrecy.keeps_order)
        return self.in_words() and not keeps_order

    def insists_on_lanes(self) -> bool:
        """Whether the options make several words share each register, whatever that costs."""
        options = self.options
        in_simd = bool(self.features.simd) and (options.lanes or 1) > 1
        in_lanes = self.is_sliced() or options.protection in IN_LANES
        return in_simd or (options.pack or 1) > 1 or in_lanes

    def is_masked(self) -> bool:
        return self.options.protection in MASKED

    def is_sliced(self) -> bool:
        """Whether the bitsliced engine may run. Masked, it takes only a cipher's long messages."""
        if not self.is_masked():
            return self.options.protection in SLICED
        is_plain_cipher = not self.construction and not has_lookups(self.cipher.forward)
        return is_plain_cipher and self.options.lanes != 1 and bool(self.cipher.key_words)

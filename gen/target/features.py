"""What the passes may count on in a processor."""

from collections.abc import Callable
from typing import NamedTuple

from ..ir.nodes import BYTE, U32, Op, Type
from ..options import Cost


class TableRules(NamedTuple):
    """How tables must lie for a processor to read them quickly."""

    reach: int = 0  # if not 0, one base address serves all tables that start within this
    paged: bool = False  # an index replaces the low bits of an address; flash is a separate space
    far: bool = False  # flash has banks, which no table may straddle
    index_bits: int = 0  # a byte table may be repeated this far, so that its index needs no mask


class SimdUnit(NamedTuple):
    """A processor's SIMD registers, of 128 bits each."""

    registers: int
    keys_a_load: int  # how many words one instruction broadcasts, each to its own register


class Products(NamedTuple):
    """The bits in each operand of the multiplications that take a fixed time, or 0."""

    low: int = 0  # for a product that is cut to that width
    whole: int = 0  # for one twice as wide
    adds_two: bool = False  # the instruction for that one can add two words to it


class Features(NamedTuple):
    """What the passes may count on. They name no instruction."""

    register: Type = U32
    long_words: bool = False  # a register also holds a word of 64 bits, whole
    aligned: bool = False  # an access at any alignment needs a test first
    splits_accesses: bool = False  # `align-accesses` decides between that test and bytes
    loops_over_bytes: bool = False  # for size: its instructions for single bytes are long
    # If most operations on words overwrite an operand, those that do not.
    keeps_operands_of: frozenset[Op] | None = None
    lane_arithmetic: bool = False  # sums of 8- and 16-bit lanes
    halves: bool = False  # joining halves of two registers
    products: Products = Products()
    rotates: bool = False  # a register by a constant, or reverses it, in an instruction of its own
    # Widths and amounts that need no doubled word: by one to the left, or a swap of two bytes.
    narrow_rotations: frozenset[tuple[int, int]] = frozenset()
    rotates_by_secret: bool = False  # a register, by another, in a fixed time
    spreads: bool = False  # one bit over a whole register
    rotates_operand_of: frozenset[Op] = frozenset()  # at no cost
    inverts_operand_of: frozenset[Op] = frozenset()  # at no cost; only that one may be rotated
    # Whether `op` takes this constant without a register, when its operand is rotated by so much.
    is_immediate: Callable[..., bool] = lambda op, constant, rotation, bits=32: False
    keys_in_any_order: bool = False  # straight code loads round keys as quickly backwards
    tables: TableRules = TableRules()
    simd: SimdUnit | None = None
    # Typical figures, by which sharing a routine is weighed against copying it. Each processor's
    # are medians over three built-in ARX block ciphers: the size of the unrolled one-block function
    # for each of its operations, and the cycles and stack that a loop adds by calling it. A call's
    # flash is that of three moves and the call itself.
    operation_bytes: float = 4  # of code, for one operation on a register
    call: Cost = Cost(cycles=30, flash=16, ram=40)  # with the saving of the callee's registers
    flash_scarcity: float = 1  # how much dearer a byte is than on a typical 32-bit chip

    @property
    def multiplies(self) -> bool:
        """Whether it multiplies two bytes, at a cost near that of a rotation by one."""
        return self.products.whole == BYTE.bits

    def register_for(self, word: Type) -> Type:
        """The type of the registers that hold such a word."""
        return word if self.long_words and word.size > self.register.size else self.register

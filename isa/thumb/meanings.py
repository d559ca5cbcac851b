"""What Thumb-2's data-processing instructions compute, on words of a tape."""

from collections.abc import Callable
from functools import reduce

from ...gen.check.leakage.tape import ZERO, Word

ONE = Word(1)
Flag = Callable[[], Word]  # 1 or 0; few flags are ever read, so none is computed until then


def rotate(word: Word, amount: Word) -> Word:
    amount &= 31
    if not amount.varies and not amount.value:
        return word
    return word >> amount | word << Word(32) - amount


def _shift_signed(word: Word, amount: Word) -> Word:
    sign = ZERO - (word >> 31)
    return (word ^ sign) >> amount ^ sign


def _extend_sign(word: Word, bits: int) -> Word:
    return (word & (1 << bits) - 1 ^ 1 << bits - 1) - (1 << bits - 1)


def _swap(word: Word, *distances: int) -> Word:
    """Exchange neighbouring groups of so many bits."""
    for bits in distances:
        low = 0xFFFF_FFFF // ((1 << bits) + 1)
        word = (word & low) << bits | word >> bits & low
    return word


SHIFTS: dict[str, Callable[[Word, Word], Word]] = {
    "lsl": Word.__lshift__,
    "lsr": Word.__rshift__,
    "asr": _shift_signed,
    "ror": rotate,
}


def shifted_out(shift: str, word: Word, amount: Word, carry: Flag) -> Flag:
    """The carry after a shift."""

    def flag() -> Word:
        nearly = SHIFTS[shift](word, amount - 1)
        bit = nearly >> 31 if shift == "lsl" else nearly & 1
        if not amount.varies:
            return bit if amount.value else carry()
        return bit ^ (bit ^ carry()) & amount.below(1)

    return flag


LOGIC: dict[str, Callable[[Word, Word], Word]] = {
    "and": Word.__and__,
    "tst": Word.__and__,
    "orr": lambda a, b: a | b,
    "eor": Word.__xor__,
    "teq": Word.__xor__,
    "bic": lambda a, b: a & ~b,
    "orn": lambda a, b: a | ~b,
}
UNARY: dict[str, Callable[[Word], Word]] = {
    "mov": lambda a: a,
    "movw": lambda a: a,
    "mvn": Word.__invert__,
    "rev": lambda a: _swap(a, 8, 16),
    "rev16": lambda a: _swap(a, 8),
    "rbit": lambda a: _swap(a, 1, 2, 4, 8, 16),
    "uxtb": lambda a: a & 0xFF,
    "uxth": lambda a: a & 0xFFFF,
    "uxtb16": lambda a: a & 0xFF_00FF,
    "sxtb": lambda a: _extend_sign(a, 8),
    "sxth": lambda a: _extend_sign(a, 16),
    "clz": lambda a: reduce(Word.__add__, (a.below(1 << bit) for bit in range(32))),
}
# Each is a sum of two words and a carry.
SUMS: dict[str, Callable[[Word, Word, Flag], tuple[Word, Word, Word]]] = {
    **dict.fromkeys(("add", "addw", "cmn"), lambda a, b, carry: (a, b, ZERO)),
    **dict.fromkeys(("sub", "subw", "cmp"), lambda a, b, carry: (a, ~b, ONE)),
    "rsb": lambda a, b, carry: (~a, b, ONE),
    "adc": lambda a, b, carry: (a, b, carry()),
    "sbc": lambda a, b, carry: (a, ~b, carry()),
}


def carries(a: Word, b: Word, total: Word) -> Word:
    """The carry out of each bit of a sum."""
    return a & b | (a | b) & ~total


def lane_sum(a: Word, b: Word, bits: int, subtracts: bool) -> tuple[Word, Flag]:
    """The sum, and its GE flags as a mask of the lanes that carry."""
    ones = 0xFFFF_FFFF // ((1 << bits) - 1)
    tops = ones << bits - 1
    b = ~b if subtracts else b
    total = (a & ~tops) + (b & ~tops) + ones * subtracts ^ (a ^ b) & tops
    return total, lambda: (carries(a, b, total) >> bits - 1 & ones) * ((1 << bits) - 1)


PLAIN: dict[str, Callable[[Word, Word], Word]] = {
    "mul": Word.__mul__,
    "pkhbt": lambda a, b: a & 0xFFFF | b & 0xFFFF_0000,
    "pkhtb": lambda a, b: a & 0xFFFF_0000 | b & 0xFFFF,
    "uxtab": lambda a, b: a + (b & 0xFF),
    "uxtah": lambda a, b: a + (b & 0xFFFF),
    "uxtab16": lambda a, b: lane_sum(a, b & 0xFF_00FF, 16, False)[0],
}
FIELDS: dict[str, Callable[[Word, int, int], Word]] = {
    "ubfx": lambda a, low, width: a >> low & (1 << width) - 1,
    "sbfx": lambda a, low, width: _extend_sign(a >> low, width),
}
LOADED: dict[str, tuple[int, Callable[[Word], Word]]] = {  # by suffix: the size, and the extension
    "": (4, UNARY["mov"]),
    "d": (4, UNARY["mov"]),
    "b": (1, UNARY["mov"]),
    "h": (2, UNARY["mov"]),
    "sb": (1, UNARY["sxtb"]),
    "sh": (2, UNARY["sxth"]),
}

_CONDITIONS: dict[tuple[str, str], Callable[[dict[str, Flag]], Word]] = {  # with their opposites
    ("eq", "ne"): lambda flags: flags["z"](),
    ("hs", "lo"): lambda flags: flags["c"](),
    ("mi", "pl"): lambda flags: flags["n"](),
    ("vs", "vc"): lambda flags: flags["v"](),
    ("hi", "ls"): lambda flags: flags["c"]() & ~flags["z"](),
    ("lt", "ge"): lambda flags: flags["n"]() ^ flags["v"](),
    ("le", "gt"): lambda flags: flags["n"]() ^ flags["v"]() | flags["z"](),
}
# By condition code: a test, and the result for which the condition holds.
CONDITIONS = {
    code: (test, int(code == codes[0])) for codes, test in _CONDITIONS.items() for code in codes
}

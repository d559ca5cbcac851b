"""The finite fields in which modes compute. Their elements are strings of a fixed size."""

from dataclasses import dataclass
from typing import Literal, get_args

from ..describe.recording import refuse
from .expressions import Expr, Operation
from .running import make
from .strings import Bytes, fixed_expr, whole

BitOrder = Literal["big", "little", "reflected"]

_MOST_BITS = 256
_REFLECTED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


@dataclass(frozen=True)
class BinaryField:
    """Polynomials over GF(2), modulo the one whose coefficients are the bits of `modulus`.

    A string is a "big" or "little"-endian number, whose bit i is the coefficient of x^i. If it is
    "reflected", the highest bit of its first byte is that of x^0. The sum of two is their XOR.
    """

    modulus: int
    order: BitOrder = "big"

    def __post_init__(self) -> None:
        is_number = isinstance(self.modulus, int) and self.modulus > 0
        if not is_number or self.bits % 32 or not 0 < self.bits <= _MOST_BITS:
            refuse(f"the modulus must have a degree that is a multiple of 32, up to {_MOST_BITS}")
        if self.low_terms >> 16 or not self.low_terms & 1:
            refuse(
                "the modulus must be x^n, 1, and terms between x and x^15, as in 1 << 128 | 0x87"
            )
        if self.order not in get_args(BitOrder):
            refuse(f"the order is {self.order!r}; use 'big', 'little' or 'reflected'")

    @property
    def bits(self) -> int:
        return self.modulus.bit_length() - 1

    @property
    def size(self) -> int:
        return self.bits // 8

    @property
    def low_terms(self) -> int:
        return self.modulus ^ 1 << self.bits

    def multiply(self, a: Bytes | bytes, b: Bytes | bytes) -> Bytes:
        """The product. It is quickest if `b` is the same from block to block."""
        operands = [self._element(a), self._element(b)]
        return whole(make(Operation.FIELD_PRODUCT, operands, self, self.size))

    def double(self, a: Bytes | bytes) -> Bytes:
        """The product with x."""
        return whole(make(Operation.FIELD_DOUBLE, [self._element(a)], self, self.size))

    def _element(self, string: Bytes | bytes) -> Expr:
        expr = fixed_expr(string, "a field")
        if expr.size != self.size:
            refuse(f"this string has {expr.size} bytes, and the field's have {self.size}")
        return expr

    def _number(self, string: bytes) -> int:
        plain = string.translate(_REFLECTED) if self.order == "reflected" else string
        return int.from_bytes(plain, "big" if self.order == "big" else "little")

    def _string(self, number: int) -> bytes:
        plain = number.to_bytes(self.size, "big" if self.order == "big" else "little")
        return plain.translate(_REFLECTED) if self.order == "reflected" else plain

    def _product(self, a: bytes, b: bytes) -> bytes:
        product, factor = 0, self._number(b)
        for bit in f"{self._number(a):b}":
            product = product << 1 ^ (self.modulus if product >> self.bits - 1 else 0)
            product ^= factor if bit == "1" else 0
        return self._string(product)

    def _doubled(self, a: bytes) -> bytes:
        return self._product(self._string(2), a)


@dataclass(frozen=True)
class PrimeField:
    """Whole numbers modulo 2^n - c, for a small c.

    A string is a little-endian number. An operand has at most `size` bytes, and need not be
    reduced. A result has just that many, and is reduced.
    """

    modulus: int

    def __post_init__(self) -> None:
        is_number = isinstance(self.modulus, int) and self.modulus > 0
        if not is_number or not 32 < self.bits <= _MOST_BITS or not 0 < self.deficit < 32:
            refuse(f"the modulus must be 2**n - c, with n from 33 to {_MOST_BITS} and c below 32")

    @property
    def bits(self) -> int:
        return self.modulus.bit_length()

    @property
    def size(self) -> int:
        return -(-self.bits // 8)

    @property
    def deficit(self) -> int:
        return (1 << self.bits) - self.modulus

    def add(self, a: Bytes | bytes, b: Bytes | bytes) -> Bytes:
        operands = [self._element(a), self._element(b)]
        return whole(make(Operation.FIELD_SUM, operands, self, self.size))

    def multiply(self, a: Bytes | bytes, b: Bytes | bytes) -> Bytes:
        """The product. It is quickest if `b` is the same from block to block."""
        operands = [self._element(a), self._element(b)]
        return whole(make(Operation.FIELD_PRODUCT, operands, self, self.size))

    def _element(self, string: Bytes | bytes) -> Expr:
        expr = fixed_expr(string, "a field")
        if not 0 < expr.size <= self.size:
            refuse(f"this string has {expr.size} bytes, and the field's have 1 to {self.size}")
        return expr

    def _sum(self, a: bytes, b: bytes) -> bytes:
        return self._string(int.from_bytes(a, "little") + int.from_bytes(b, "little"))

    def _product(self, a: bytes, b: bytes) -> bytes:
        return self._string(int.from_bytes(a, "little") * int.from_bytes(b, "little"))

    def _string(self, number: int) -> bytes:
        return (number % self.modulus).to_bytes(self.size, "little")


FiniteField = BinaryField | PrimeField

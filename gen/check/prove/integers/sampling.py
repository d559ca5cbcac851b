"""The values of whole numbers on the samples. They only guide the search.

Those of a quantity are the first few, side by side in the lanes of one int.
"""

from collections.abc import Sequence

import numpy as np

from ..bits.forms import ONE, SAMPLES, Bits
from .quantities import BitWiring, Quantity, shifted

_LANE_BYTES, _LANES = 17, 24
LANE_BITS = 8 * _LANE_BYTES
_LOWEST = sum(1 << LANE_BITS * lane for lane in range(_LANES))
_OF_BYTE = [sum((byte >> at & 1) << LANE_BITS * at for at in range(8)) for byte in range(256)]


def values_of(forms: Bits) -> list[int]:
    """The number that the forms spell, on every sample."""
    return _transposed([form & ONE for form in forms], SAMPLES) if forms else [0] * SAMPLES


def samples_of_bits(values: Sequence[int], width: int) -> list[int]:
    """The inverse of `values_of`."""
    return _transposed(values, width) if width else []


def lanes_of_form(form: int) -> int:
    low, middle, high = (_OF_BYTE[byte] for byte in (form & (1 << _LANES) - 1).to_bytes(3)[::-1])
    return low | (middle | high << 8 * LANE_BITS) << 8 * LANE_BITS


def lanes_of_forms(forms: Bits) -> int:
    return sum(lanes_of_form(form) << at for at, form in enumerate(forms) if form)


def lanes_of_run(quantity: Quantity, low: int, width: int) -> int:
    return quantity.samples >> low & _LOWEST * ((1 << width) - 1)


def bit_key(lanes: int) -> int:
    """What the lowest bit of the lanes shares with its complement, in short. 0 if it is fixed."""
    return hash((lanes ^ _LOWEST * (lanes & 1)) & _LOWEST)


def fixed_floor(quantity: Quantity, place: int) -> int | None:
    """The value of a floor, if it is the same in all lanes."""
    lanes = lanes_of_run(quantity, place, quantity.most.bit_length() - place)
    first = lanes & (1 << LANE_BITS) - 1
    return first if lanes == first * _LOWEST else None


def sample(quantity: Quantity) -> None:
    """Give a sum or a product its samples."""
    if not quantity.factors:
        quantity.samples = sum(factor * _lanes(part) for factor, part in quantity.parts)
        return
    a, b = sorted(quantity.factors, key=lambda factor: factor.ones)
    if a.ones == 1:
        quantity.samples = _lanes(b) & _lanes(a) * b.ones
        return
    products = (x * y for x, y in zip(_apart(_lanes(a)), _apart(_lanes(b)), strict=True))
    quantity.samples = int.from_bytes(b"".join(each.to_bytes(_LANE_BYTES) for each in products))


def _lanes(wiring: BitWiring) -> int:
    lanes = wiring.constant * _LOWEST
    for (quantity, at, is_repeated), ones in wiring.strands.items():
        if is_repeated:
            lanes ^= (quantity.samples >> at & _LOWEST) * ones
        else:
            lanes ^= shifted(quantity.samples, at) & _LOWEST * ones
    return lanes


def _apart(lanes: int) -> list[int]:
    data = lanes.to_bytes(_LANES * _LANE_BYTES)
    return [int.from_bytes(data[at : at + _LANE_BYTES]) for at in range(0, len(data), _LANE_BYTES)]


def _transposed(rows: Sequence[int], width: int) -> list[int]:
    size = -(-width // 8)
    data = np.frombuffer(b"".join(row.to_bytes(size, "little") for row in rows), np.uint8)
    bits = np.unpackbits(data.reshape(len(rows), size), axis=1, count=width, bitorder="little")
    packed = np.packbits(bits.T, axis=1, bitorder="little").tobytes()
    step = len(packed) // width
    return [int.from_bytes(packed[at : at + step], "little") for at in range(0, len(packed), step)]

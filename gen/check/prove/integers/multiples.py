"""A constant times a number may be too sparse ever to need a last reduction. Code then has none."""

from itertools import zip_longest

from ....symbolic.terms import set_bits
from ..bits.forms import Bits, Forms

_MOST_ADDENDS = 8


def reduced_addends(number: Bits, factor: int, modulus: int) -> list[Bits] | None:
    """A few numbers whose sum is the least residue of the product, if each bit's share shows so."""
    shares = [(form, (factor << at) % modulus) for at, form in enumerate(number) if form]
    if sum(share for _, share in shares) >= modulus:
        return None
    columns: list[list[int]] = [[] for _ in range(modulus.bit_length())]
    for form, share in shares:
        for place in set_bits(share):
            columns[place].append(form)
    addends = list(zip_longest(*columns, fillvalue=0))
    return addends if 0 < len(addends) <= _MOST_ADDENDS else None


def summed(forms: Forms, addends: list[Bits]) -> Bits:
    """By gates. The sum must be no wider than they are."""
    total = addends[0]
    for addend in addends[1:]:
        carries = [0]
        for x, y in zip(total[:-1], addend, strict=False):
            carries.append(forms.majority(x, y, carries[-1]))
        total = forms.xor(total, addend, carries)
    return total

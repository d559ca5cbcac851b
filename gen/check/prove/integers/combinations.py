"""Sums of multiples of floors, which are rewritten in terms of ever older quantities."""

import heapq
from collections.abc import Iterable

from ..bits.forms import ONE, upright
from .quantities import BitWiring, Multiple, Quantity

Floors = dict[int, int]
"""The coefficient of each floor of one quantity. Floor 0 is the quantity itself."""


class IntegerSum:
    """A constant, plus multiples of floors, of bits, and of products of two wirings.

    Taking the newest quantity out first lets all its uses meet, so that carries cancel.
    """

    def __init__(self, parts: Iterable[Multiple] = ()) -> None:
        self.constant = 0
        self.floors: dict[Quantity, Floors] = {}
        self.bits: dict[int, int] = {}
        self.products: dict[tuple[BitWiring, BitWiring], int] = {}
        self._queue: list[tuple[int, Quantity]] = []
        for factor, part in parts:
            self.add(factor, part)

    def add(self, factor: int, wiring: BitWiring) -> None:
        self.constant += factor * wiring.constant
        for weight, quantity, low, width in wiring.runs():
            weight *= factor
            self.add_floor(weight, quantity, low)
            if quantity.most >> low + width:
                self.add_floor(-weight << width, quantity, low + width)

    def add_floor(self, factor: int, quantity: Quantity, place: int) -> None:
        if (most := quantity.most >> place) == quantity.least >> place:
            self.constant += factor * most
        elif (floors := self.floors.get(quantity)) is None:
            self.floors[quantity] = {place: factor}
            heapq.heappush(self._queue, (-quantity.serial, quantity))
        else:
            floors[place] = floors.get(place, 0) + factor

    def add_meaning(self, factor: int, quantity: Quantity) -> None:
        """Add a multiple of a sum or a product, in terms of its operands."""
        if pair := quantity.factors:
            pair = pair if id(pair[0]) <= id(pair[1]) else (pair[1], pair[0])
            self.products[pair] = self.products.get(pair, 0) + factor
        for weight, part in quantity.parts:
            self.add(factor * weight, part)

    def add_bits(self, quantity: Quantity, floors: Floors, variables: dict[int, int]) -> None:
        """Add floors of a quantity that has forms, bit by bit.

        Of a form and its complement, the first to be met is the variable, since that brings no
        constant with it. `variables` keeps that choice by the upright form.
        """
        bits, weight = self.bits, 0
        for at, form in enumerate(quantity.forms):
            if not (weight := 2 * weight + floors.get(at, 0)) or not form:
                continue
            if form == ONE:
                self.constant += weight
            elif form == (variable := variables.setdefault(upright(form), form)):
                bits[form] = bits.get(form, 0) + weight
            else:
                self.constant += weight
                bits[variable] = bits.get(variable, 0) - weight

    def add_twin(self, twin: BitWiring, floors: Floors) -> None:
        """Add floors of a quantity that equals this wiring."""
        for place, factor in floors.items():
            self.add(factor, twin.moved(-place))

    def take_newest(self) -> tuple[Quantity, Floors]:
        quantity = heapq.heappop(self._queue)[1]
        return quantity, self.floors.pop(quantity)


def pieces(quantity: Quantity, floors: Floors) -> list[tuple[int, int, int]]:
    """The same sum as coefficients of runs of bits, each with its place and its width.

    The runs start at place 0, and leave no gap. The last is a floor.
    """
    found, weight, low = [], 0, 0
    for place in sorted(floors):
        if place:
            found.append((weight, low, place - low))
        weight, low = (weight << place - low) + floors[place], place
    return [*found, (weight, low, quantity.most.bit_length() - low)]

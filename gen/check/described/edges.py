"""Inputs that make a mode's counters wrap, and that take its fields to their edges."""

import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

from ...constructions.construction import Construction
from ...constructions.expressions import MESSAGE, Expr
from ...constructions.fields import FiniteField, PrimeField
from .oracle import ModeInputs
from .steering import RecordedRun, Steering

_TRIES = 32  # a block that is shorter than the field's elements fits only some values
_LIMB_BITS = (8, 13, 16, 26, 32, 44, 64)


class Edges:
    def __init__(self, construction: Construction) -> None:
        self._construction, self._random = construction, random.Random(0)

    def counter_bytes(self, inputs: ModeInputs) -> int:
        """How many bytes of its first keystream's counter block count; 0 if there is none."""
        counters = self._record(self._first, inputs).counters
        return counters[0][1].counter_bytes if counters else 0

    def moves_counter(self, inputs: ModeInputs) -> bool:
        """Whether the nonce decides the last byte of that counter block."""
        runs = (self._record(self._first, self._redrawn(inputs, "nonce")) for _ in range(4))
        return len({run.counters[0][0].value[-1] for run in runs}) > 1

    def carrying(self, inputs: ModeInputs, size: int, before: int) -> ModeInputs | None:
        """With another nonce, so that the counter's last `size` bytes wrap after so many blocks."""
        ending = int(-before % 256**size).to_bytes(size)

        def wanted(block: bytes) -> bytes:
            head = block[:-size]
            return (head and head[:-1] + bytes([head[-1] & 0x7F])) + ending  # where it must stop

        return self._solved(self._first, inputs, "nonce", lambda run: run.counters[0][0], wanted)

    def in_fields(self, inputs: ModeInputs, quick: bool) -> Iterator[tuple[str, ModeInputs | None]]:
        """Inputs that give edge values to products of the message, each with its aim in words.

        They go into and come out of the last product, and one in the middle of the message.
        """
        for function in self._construction.functions:
            run = self._record(function, inputs)
            steering = Steering(self._construction, run, MESSAGE)
            places = [at for at, pair in enumerate(run.products) if steering.has_say_in(pair[0])]
            if places:
                break
        else:
            return
        middle = places[len(places) // 2]
        aims = [("the last product", places[-1], False), ("a factor", middle, True)]
        aims += (
            [] if quick else [("a product", middle, False), ("the last factor", places[-1], True)]
        )
        for name, at, is_factor in aims:
            field = run.products[at][1].attr
            for value in _edge_values(field, quick):
                pick = partial(_of_product, at, is_factor, self._moved(steering, run, at))
                wanted = partial(_fitted, value)
                yield (
                    f"{name} is {value.hex()}",
                    self._solved(function, inputs, MESSAGE, pick, wanted),
                )

    @property
    def _first(self) -> str:
        return next(iter(self._construction.functions))

    @staticmethod
    def _moved(steering: Steering, run: RecordedRun, at: int) -> int:
        """Which factor of a product the message decides."""
        return 0 if steering.has_say_in(run.products[at][1].args[0]) else 1

    def _solved(
        self,
        function: str,
        inputs: ModeInputs,
        buffer: str,
        pick: Callable[[RecordedRun], Expr],
        wanted: Callable[[bytes], bytes],
    ) -> ModeInputs | None:
        """Inputs under which the string that `pick` finds becomes what `wanted` makes of it."""
        for _ in range(_TRIES if buffer == MESSAGE else 1):
            inputs = self._redrawn(inputs, buffer)
            run = self._record(function, inputs)
            goal = wanted(pick(run).value)
            changed = Steering(self._construction, run, buffer).towards(pick(run), goal)
            found = _with(inputs, buffer, changed)
            if pick(run := self._record(function, found)).value == goal:
                return found._replace(message=bytes(run.output)) if function == "open" else found
        return None

    def _redrawn(self, inputs: ModeInputs, buffer: str) -> ModeInputs:
        old = inputs.message if buffer == MESSAGE else inputs.nonce
        return _with(inputs, buffer, self._random.randbytes(len(old)))

    def _record(self, function: str, inputs: ModeInputs) -> RecordedRun:
        key, nonce, ad, message, tag_length = inputs
        given = {MESSAGE: message, "key": key, "nonce": nonce, "ad": ad, "tag": bytes(tag_length)}
        lengths = {name: len(data) for name, data in given.items()}
        run = RecordedRun(given, lengths, partial(self._construction.primitive_on, key))
        self._construction._call(function, run)
        return run


def _with(inputs: ModeInputs, buffer: str, data: bytes) -> ModeInputs:
    return inputs._replace(message=data) if buffer == MESSAGE else inputs._replace(nonce=data)


def _of_product(at: int, is_factor: bool, side: int, run: RecordedRun) -> Expr:
    result, product = run.products[at]
    return product.args[side] if is_factor else result


def _fitted(value: bytes, old: bytes) -> bytes:
    return value[: len(old)]


def _edge_values(field: FiniteField, quick: bool) -> Sequence[bytes]:
    if not isinstance(field, PrimeField):
        return [b"\xff" * field.size, *([] if quick else [bytes(field.size), field._string(1)])]
    return [field._string(number) for number in dict.fromkeys(_edge_numbers(field, quick))]


def _edge_numbers(field: PrimeField, quick: bool) -> Iterable[int]:
    """Code may hold those below the deficit as 2^n less a little, until its last reduction."""
    deficit, top = field.deficit, field.bits // 8 * 8
    yield from (0, deficit - 1, deficit, field.modulus - 1, (1 << top) - 1)
    if not quick:
        yield from (*range(2 * deficit + 1), field.modulus - 2, 1 << top, 1 << field.bits - 1)
        for limb in _LIMB_BITS:  # a carry that runs through the lowest limb, or through all
            for bits in (limb, (field.bits - 1) // limb * limb):
                yield from ((1 << bits) - 1, 1 << bits, (1 << field.bits) - (1 << bits))

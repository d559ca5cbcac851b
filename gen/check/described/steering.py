"""Solves for inputs that drive a value inside a mode to where random ones never would.

One run of the description is recorded. Its steps are then undone one by one, from the value that
is wanted back to the last bytes of one buffer that have a say in it.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache

from ...constructions.computing import Computing, Excerpt, excerpts
from ...constructions.construction import Construction
from ...constructions.expressions import Counting, Expr, Operation, Walk
from ...constructions.fields import FiniteField, PrimeField
from ...constructions.meanings import CipherOnBytes
from ..driver import xor

_NO_SAY = -1


class RecordedRun(Computing):
    """A run that remembers how each string of a fixed size came about."""

    def __init__(
        self, inputs: Mapping[str, bytes], lengths: Mapping[str, int], cipher: CipherOnBytes
    ) -> None:
        super().__init__(inputs, lengths, cipher)
        self.steps: dict[Expr, Expr | list[Excerpt]] = {}  # by their results, in order
        self.counters: list[tuple[Expr, Counting]] = []  # the first block of each keystream
        self._excerpts: list[Excerpt] = []  # of the last reading

    @property
    def products(self) -> list[tuple[Expr, Expr]]:
        """Each product in a field: its result, and the operation."""
        steps = ((result, step) for result, step in self.steps.items() if isinstance(step, Expr))
        return [(result, step) for result, step in steps if step.op is Operation.FIELD_PRODUCT]

    def made(self, expr: Expr) -> Expr:
        result = super().made(expr)
        if result is not expr:
            self.steps[result] = self._excerpts if expr.op is Operation.READ else expr
        return result

    def loop(self, chain: Expr, walk: Walk) -> Iterator[Expr]:
        for block in super().loop(chain, walk):
            self.steps[block] = self._excerpts
            yield block

    def write(self, write: Expr) -> None:
        if write.op is Operation.WRITE_XORED:
            self.counters.append((write.args[2], write.attr))
        super().write(write)

    def _read(self, chain: Expr, start: int, count: int) -> bytes:
        self._excerpts = list(excerpts(chain, start, count))
        return super()._read(chain, start, count)


class Steering:
    """Changes one `buffer` of a recorded run. Its guesses may be wrong, so run each again."""

    def __init__(self, construction: Construction, run: RecordedRun, buffer: str) -> None:
        self._construction, self._run, self._buffer = construction, run, buffer
        self._reach: dict[Expr, int] = {}  # the buffer's last byte that has a say in each string
        for result, step in run.steps.items():
            if isinstance(step, Expr):
                reaches = [self._reach.get(arg, _NO_SAY) for arg in _operands(step)]
            else:
                reaches = [self._reach_of(excerpt) for excerpt in step]
            self._reach[result] = max(reaches, default=_NO_SAY)

    def has_say_in(self, string: Expr) -> bool:
        return self._reach.get(string, _NO_SAY) != _NO_SAY

    def towards(self, string: Expr, value: bytes) -> bytes:
        """The buffer, changed so that the string should take that value."""
        changed, wanted = bytearray(self._run.inputs[self._buffer]), {string: bytearray(value)}
        for result, step in reversed(self._run.steps.items()):
            if (goal := bytes(wanted.get(result, result.value))) == result.value:
                continue
            for origin, offset, part in self._undone(step, result.value, goal):
                if self._is_buffer(origin):
                    changed[offset : offset + len(part)] = part
                elif self.has_say_in(origin):
                    whole = wanted.setdefault(origin, bytearray(origin.value))
                    whole[offset : offset + len(part)] = part
        return bytes(changed)

    def _is_buffer(self, origin: Expr) -> bool:
        return origin.op is Operation.INPUT and origin.attr == self._buffer

    def _reach_of(self, excerpt: Excerpt) -> int:
        if self._is_buffer(excerpt.origin):
            return excerpt.offset + excerpt.size - 1
        return self._reach.get(excerpt.origin, _NO_SAY)

    def _undone(
        self, step: Expr | Sequence[Excerpt], was: bytes, goal: bytes
    ) -> Iterator[tuple[Expr, int, bytes]]:
        """Which bytes of which operands must change, for a step to give `goal`."""
        if isinstance(step, Expr) and step.op in (Operation.JOIN, Operation.CHOOSE):
            step = [Excerpt(arg, 0, arg.size) for arg in _operands(step)]
        if not isinstance(step, Expr):
            for origin, offset, count in step:
                if goal[:count] != was[:count]:
                    yield origin, offset, goal[:count]
                was, goal = was[count:], goal[count:]
        elif step.op is Operation.CUT:
            yield step.args[0], step.attr, goal
        elif step.args:
            *others, moved = sorted(step.args, key=lambda arg: self._reach.get(arg, _NO_SAY))
            if operand := self._operand(step, goal, others[0].value if others else b""):
                yield moved, 0, operand[: moved.size]

    def _operand(self, step: Expr, goal: bytes, other: bytes) -> bytes | None:
        """What gives `goal`, with the `other` operand if there is one."""
        match step.op:
            case Operation.XOR:
                return xor(goal, other)
            case Operation.AND | Operation.OR:
                return goal
            case Operation.SUM:
                gap = int.from_bytes(goal, step.attr) - int.from_bytes(other, step.attr)
                return int(gap % 256**step.size).to_bytes(step.size, step.attr)
            case Operation.FIELD_SUM:
                negated = step.attr._string(-int.from_bytes(other, "little"))
                return bytes(step.attr._sum(goal, negated))
            case Operation.FIELD_PRODUCT:
                return bytes(step.attr._product(goal, _inverse(step.attr, other)))
            case Operation.CIPHER:
                construction = self._construction
                cipher = construction.permutations.get(step.attr, construction.cipher)
                key = bytes(self._run.inputs["key"][: cipher.key_bytes])
                return cipher.interpret(cipher.backward, key, goal) if cipher.backward else None
        return None


def _operands(step: Expr) -> Sequence[Expr]:
    if step.op is Operation.CHOOSE:
        return [step.args[1 if step.args[0].value else 2]]
    return step.args


@lru_cache(maxsize=16)
def _inverse(field: FiniteField, element: bytes) -> bytes:
    """By Fermat's little theorem. Zero gives zero."""
    if isinstance(field, PrimeField):
        number = int.from_bytes(element, "little")
        return field._string(pow(number, field.modulus - 2, field.modulus))
    result = field._string(1)
    for _ in range(field.bits - 1):
        element = field._product(element, element)
        result = field._product(result, element)
    return result

"""What a mode's description gives, as terms. Its own code runs, at known lengths."""

from collections.abc import Iterator, Mapping
from itertools import count
from typing import NamedTuple

from ...abi.module import STREAM_BLOCKS
from ...constructions.arithmetic import number_value
from ...constructions.computing import amount_written, excerpts
from ...constructions.construction import Construction
from ...constructions.expressions import MESSAGE, OUTPUT, Counting, Expr, Operation, Walk
from ...constructions.running import ModeRun
from ...describe.printing import diverted
from ...describe.words import ByteOrder
from ...symbolic import terms
from ...symbolic.terms import Symbolic, SymbolicBytes, join, remembered, split
from .description import DescribedPrimitive
from .field_terms import field_double, field_product, field_sum

_BITWISE = {Operation.XOR: terms.xor, Operation.AND: terms.and_, Operation.OR: terms.or_}
_PLACES = (Operation.INPUT, Operation.SKIP, Operation.PIECE, Operation.CHAIN)


class ModeTerms(NamedTuple):
    """What a function of a mode is given."""

    key: SymbolicBytes
    nonce: SymbolicBytes
    ad: SymbolicBytes
    message: SymbolicBytes
    tag_length: int
    tag: SymbolicBytes | None = None  # that came with the message


class ModeResult(NamedTuple):
    output: SymbolicBytes
    tag: SymbolicBytes  # or the digest
    counters: tuple[SymbolicBytes, ...]  # where keystreams start, if the whole block counts


@remembered
def described(construction: Construction, function: str, given: ModeTerms) -> ModeResult:
    run = _OnTerms(construction, given)
    with diverted(drops_prints=True):
        tag = run.string(construction._call(function, run))
    return ModeResult(tuple(run.output), tag[: given.tag_length], tuple(run.counters))


class _OnTerms(ModeRun):
    def __init__(self, construction: Construction, given: ModeTerms) -> None:
        super().__init__()
        self._construction, self._key = construction, given.key
        self.output: list[Symbolic] = []
        self.counters: list[SymbolicBytes] = []
        buffers = {MESSAGE: given.message, "nonce": given.nonce, "ad": given.ad}
        self._lengths = {name: len(each) for name, each in buffers.items()}
        self._lengths["tag"] = given.tag_length
        buffers |= {} if given.tag is None else {"tag": given.tag}
        self._buffers: Mapping[str, SymbolicBytes | list[Symbolic]]
        self._buffers = {**buffers, OUTPUT: self.output}
        self._strings: dict[Expr, SymbolicBytes] = {}

    def string(self, expr: Expr) -> SymbolicBytes:
        return tuple(expr.value) if expr.is_constant else self._strings[expr]

    def made(self, expr: Expr) -> Expr:
        if expr.op is Operation.LENGTH:
            expr.value = self._lengths[expr.attr]
        elif expr.bounds:
            expr.value = number_value(expr.op, expr.attr, [arg.value for arg in expr.args])
        elif expr.op not in _PLACES:
            self._strings[expr] = self._computed(expr)
        return expr

    def loop(self, chain: Expr, walk: Walk) -> Iterator[Expr]:
        for start in range(0, chain.args[0].value, walk.block):
            block = Expr(Operation.VARIABLE, size=walk.block)
            self._strings[block] = self._read(chain, start, walk.block)
            yield block

    def write(self, write: Expr) -> None:
        data = self._read(write.args[0], 0, write.args[0].args[0].value)
        if write.op is Operation.WRITE_XORED:
            start = self.string(write.args[2])
            self.counters += [start] * (write.attr.counter_bytes == len(start))
            data = tuple(map(terms.xor, data, self._keystream(start, write.attr)))
        self.output += data
        self.position = amount_written(len(self.output))

    def _computed(self, expr: Expr) -> SymbolicBytes:
        args, attr, size = expr.args, expr.attr, expr.size
        match expr.op:
            case Operation.KEY:
                return self._key
            case Operation.READ:
                return self._read(args[0], 0, size)
            case Operation.DIGITS:
                return _digits(args[0].value, size, attr)
            case Operation.CHOOSE:
                return self.string(args[1 if args[0].value else 2])
        return self._of_strings(expr, *map(self.string, args))

    def _of_strings(self, expr: Expr, *strings: SymbolicBytes) -> SymbolicBytes:
        attr, size = expr.attr, expr.size
        match expr.op:
            case Operation.XOR | Operation.AND | Operation.OR:
                return tuple(map(_BITWISE[expr.op], *strings))
            case Operation.JOIN:
                return sum(strings, ())
            case Operation.CUT:
                return strings[0][attr : attr + size]
            case Operation.SUM:
                return _sum(strings[0], strings[1], attr)
            case Operation.CIPHER:
                return self._primitive(strings[0], attr)
            case Operation.WORDS:
                return DescribedPrimitive.of(attr)((), strings[0])
            case Operation.FIELD_SUM:
                return field_sum(attr, *strings)
            case Operation.FIELD_PRODUCT:
                return field_product(attr, *strings)
            case Operation.FIELD_DOUBLE:
                return field_double(attr, *strings)
        raise ValueError(f"no description makes {expr.op}")

    def _primitive(self, data: SymbolicBytes, attr: tuple[int | str, ...] | int) -> SymbolicBytes:
        cipher = self._construction.cipher
        if cipher.kind == "permutation":
            return DescribedPrimitive.of(self._construction.permutations[attr])((), data)
        number = [attr] if isinstance(attr, int) else []
        return DescribedPrimitive.of(cipher)(self._key, data, *number)

    def _keystream(self, start: SymbolicBytes, counting: Counting) -> Iterator[Symbolic]:
        width = counting.counter_bytes
        for number in count():
            if width:
                counter = _sum(start[-width:], _digits(number, width, "big"), "big")
                yield from self._primitive(start[:-width] + counter, ())
            else:
                yield from self._primitive(start, (counting.first + number) % STREAM_BLOCKS)

    def _read(self, chain: Expr, start: int, size: int) -> SymbolicBytes:
        """So many bytes from `start` on, extended with zeros."""
        found: list[Symbolic] = []
        for origin, offset, taken in excerpts(chain, start, size):
            is_buffer = origin.op is Operation.INPUT
            whole = self._buffers[origin.attr] if is_buffer else self.string(origin)
            found += whole[offset : offset + taken]
        return *found, *bytes(size - len(found))


def _digits(number: Symbolic, size: int, order: ByteOrder) -> SymbolicBytes:
    return split(number, 8, size)[:: -1 if order == "big" else 1]


def _sum(a: SymbolicBytes, b: SymbolicBytes, order: ByteOrder) -> SymbolicBytes:
    step = -1 if order == "big" else 1
    return _digits(terms.total(join(8, *a[::step]), join(8, *b[::step])), len(a), order)

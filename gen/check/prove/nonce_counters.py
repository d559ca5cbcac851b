"""Nonces from which a keystream's counter is made in the open, so that code may branch on it."""

from typing import NamedTuple

from ...constructions.construction import Construction
from ...constructions.expressions import Operation, buffers_under, reachable
from ...symbolic.terms import (
    InputKind,
    Symbolic,
    SymbolicBytes,
    TermOp,
    WordTerm,
    join,
    split,
    unknown,
    xor,
)
from ..mode_lengths import expressions
from .caller import CaseCaller
from .counters import LOW_VALUES, CounterSet
from .mode_description import ModeTerms, described

_SECRET_MAKERS = (Operation.KEY, Operation.CIPHER, Operation.LOOP)


class NonceByte(NamedTuple):
    """A byte of a counter block that is a byte of the nonce, XORed with a constant."""

    at: int
    mask: int


def has_public_counter(construction: Construction) -> bool:
    """Whether a keystream counts in a whole block that only the nonce and the lengths make."""
    starts = [
        each.args[2]
        for each in expressions(construction)
        if each.op is Operation.WRITE_XORED and each.attr.counter_bytes == each.args[2].size
    ]
    return any(
        buffers_under([start]) == {"nonce"}
        and not any(each.op in _SECRET_MAKERS for each in reachable([start]))
        for start in starts
    )


def counter_sources(
    construction: Construction, length: int, ad: int, nonce: int, tag: int
) -> list[NonceByte]:
    """The lowest bytes of the first such counter that the message can change, if the nonce's."""
    sizes = {"key": construction.key_bytes, "nonce": nonce, "ad": ad, "data": length}
    key, nonces, ads, data = (
        tuple(unknown(name, at, 8, InputKind.SECRET) for at in range(size))
        for name, size in sizes.items()
    )
    for block in described(construction, "seal", ModeTerms(key, nonces, ads, data, tag)).counters:
        sources: dict[int, NonceByte] = {}
        for source in map(_source, _moving(block, length)):
            if source is None or source.at in sources:
                break
            sources[source.at] = source
        if sources:
            return list(sources.values())
    return []


def public_nonce(
    caller: CaseCaller, size: int, sources: list[NonceByte], counter: CounterSet
) -> SymbolicBytes:
    """Any nonce that puts the bytes which have `sources` in that set. The prover can split it."""
    bits = [caller.value_of(unknown("nonce", at, 1, InputKind.PUBLIC)) for at in range(8 * size)]
    nonce = [join(1, *bits[at : at + 8]) for at in range(0, 8 * size, 8)][::-1]
    upper = split(counter.upper(caller, len(sources)), 8, len(sources) - 1) if sources else ()
    for (at, mask), byte in zip(sources, (counter.low, *upper), strict=False):
        nonce[at] = xor(byte, mask)
    return tuple(nonce)


def _moving(block: SymbolicBytes, length: int) -> SymbolicBytes:
    """Its bytes, lowest first, less any constant ones out of which so long a message carries."""
    rest, carry = block[::-1], -(-length // len(block))
    while rest and isinstance(rest[0], int) and (carry := (rest[0] + carry) // LOW_VALUES):
        rest = rest[1:]
    return rest


def _source(byte: Symbolic) -> NonceByte | None:
    mask = 0
    if isinstance(byte, WordTerm) and byte.op is TermOp.XOR:
        inner, other = byte.args
        if isinstance(other, int):
            byte, mask = inner, other
    if isinstance(byte, WordTerm) and byte.op is TermOp.UNKNOWN and byte.attr.name == "nonce":
        return NonceByte(byte.attr.at, mask)
    return None

"""A short cut for the commonest gadget: a gate on each share of one word and each of another.

The four products add up to one, since x y ^ x b ^ a y ^ a b is (x ^ a) (y ^ b). The general search
finds that too, but only after it has taken apart each gate and each partial sum.
"""

from typing import NamedTuple

from ....symbolic.terms import Symbolic, TermOp, WordTerm, mask

ALL_BITS = mask(32)
_GATES = 4


class CrossedGates(NamedTuple):
    """The AND of the XOR of each pair, XOR the `linear` words, XOR a `constant`."""

    pairs: tuple[tuple[WordTerm, WordTerm], tuple[WordTerm, WordTerm]]
    linear: frozenset[WordTerm]
    constant: int

    @property
    def operands(self) -> tuple[WordTerm, ...]:
        return self.pairs[0] + self.pairs[1]


def crossed_gates(term: WordTerm) -> CrossedGates | None:
    """The same value in that form, if it is an XOR of four such ANDs and ORs, in any order."""
    if term.op is not TermOp.XOR or not (gates := _gates(term)):
        return None
    partners: dict[WordTerm, list[WordTerm]] = {}
    linear, constant = set[WordTerm](), 0
    for gate in gates:
        (u, u_flip), (v, v_flip) = map(_uninverted, gate.args)
        if isinstance(u, int) or isinstance(v, int) or (u.ones | v.ones) > ALL_BITS:
            return None
        if gate.op is TermOp.OR:  # an AND, with complements on all sides
            u_flip, v_flip, constant = not u_flip, not v_flip, constant ^ ALL_BITS
        for word, other, other_flip in ((u, v, v_flip), (v, u, u_flip)):
            partners.setdefault(word, []).append(other)
            if other_flip:
                linear ^= {word}
        if u_flip and v_flip:
            constant ^= ALL_BITS
    if len(partners) != _GATES or any(len(set(each)) != 2 for each in partners.values()):
        return None
    # Four words with two partners each, in four gates, can only form a ring.
    y, b = next(iter(partners.values()))
    x, a = partners[y]
    return CrossedGates(((x, a), (y, b)), frozenset(linear), constant)


def _gates(term: WordTerm) -> list[WordTerm]:
    """The four whose XOR it is, or else none."""
    gates, parts = [], list[Symbolic]([term])
    for part in parts:
        if isinstance(part, int) or len(parts) >= 2 * _GATES:
            return []
        if part.op is TermOp.XOR:
            parts += part.args
        elif part.op is TermOp.AND or part.op is TermOp.OR:
            gates.append(part)
        else:
            return []
    return gates if len(gates) == _GATES else []


def _uninverted(value: Symbolic) -> tuple[Symbolic, bool]:
    if isinstance(value, WordTerm) and value.op is TermOp.XOR and value.args[1] == ALL_BITS:
        return value.args[0], True
    return value, False

"""Random expressions on a few small numbers, each as a term and as a plain Python function."""

import itertools

from roundsmith.gen.symbolic import terms as t
from roundsmith.gen.symbolic.terms import InputKind

BITS, COUNT = 4, 3
MASK = (1 << BITS) - 1
ROWS = list(itertools.product(range(1 << BITS), repeat=COUNT))


def unknowns():
    return [t.unknown("x", at, BITS, InputKind.SECRET) for at in range(COUNT)]


def _carryless(a, b):
    result = 0
    for at in range(BITS):
        result ^= (a << at) * (b >> at & 1)
    return result


def _operations(generator):
    """Pairs of functions of three numbers: on terms, and on ints."""
    n, table = generator.randrange(BITS), tuple(generator.choices(range(MASK + 1), k=MASK + 1))
    wide = tuple(generator.choices(range(MASK + 1), k=64))
    apart = tuple(table[at & 7] ^ wide[at >> 3] for at in range(64))

    def low(a):
        return t.field(a, 0, BITS)

    def six(a, b):
        return t.join(BITS, a, t.field(b, 0, 2))

    return [
        (lambda a, b, c: t.xor(a, b), lambda a, b, c: a ^ b),
        (lambda a, b, c: t.and_(a, b), lambda a, b, c: a & b),
        (lambda a, b, c: t.or_(a, b), lambda a, b, c: a | b),
        (lambda a, b, c: t.not_(a, BITS), lambda a, b, c: a ^ MASK),
        (lambda a, b, c: t.add(a, b, BITS), lambda a, b, c: a + b & MASK),
        (lambda a, b, c: t.subtract(a, b, BITS), lambda a, b, c: a - b & MASK),
        (
            lambda a, b, c: t.field(t.total(a, b, t.field(c, n, 1)), 1, BITS),
            lambda a, b, c: a + b + (c >> n & 1) >> 1,
        ),
        (lambda a, b, c: t.is_less(a, b, BITS), lambda a, b, c: int(a < b)),
        (lambda a, b, c: t.product(a, b, BITS), lambda a, b, c: a * b & MASK),
        (lambda a, b, c: t.field(t.product(a, b, 8), 4, 4), lambda a, b, c: a * b >> 4),
        (lambda a, b, c: low(t.carryless(a, b)), lambda a, b, c: _carryless(a, b) & MASK),
        (lambda a, b, c: low(t.shift_left(a, n)), lambda a, b, c: a << n & MASK),
        (lambda a, b, c: t.field(a, n, BITS), lambda a, b, c: a >> n),
        (lambda a, b, c: t.rotate_right(a, n, BITS), lambda a, b, c: a * 17 >> n & MASK),
        (
            lambda a, b, c: t.field(t.join(BITS, a, b), n, BITS),
            lambda a, b, c: (b << BITS | a) >> n & MASK,
        ),
        (
            lambda a, b, c: t.join(2, t.field(a, 0, 2), t.field(b, 2, 2)),
            lambda a, b, c: a & 3 | b & 12,
        ),
        (lambda a, b, c: t.spread(t.field(a, n, 1), BITS), lambda a, b, c: (a >> n & 1) * MASK),
        (lambda a, b, c: t.select(t.field(c, n, 1), a, b), lambda a, b, c: a if c >> n & 1 else b),
        (lambda a, b, c: t.is_zero(a), lambda a, b, c: int(not a)),
        (lambda a, b, c: t.lookup(t.entries(table), a), lambda a, b, c: table[a]),
        (
            lambda a, b, c: t.lookup(t.entries(wide), six(a, b)),
            lambda a, b, c: wide[b % 4 * 16 + a],
        ),
        (
            lambda a, b, c: t.lookup(t.entries(apart), six(a, b)),
            lambda a, b, c: apart[b % 4 * 16 + a],
        ),
    ]


def random_terms(generator, count, known=None):
    """So many more terms, made of the `known` ones. Each has its value on every one of ROWS."""
    found = dict(known or zip(unknowns(), zip(*ROWS, strict=True), strict=True))
    for _ in range(count):
        on_terms, on_ints = generator.choice(_operations(generator))
        constant = generator.randrange(MASK + 1)
        operands = generator.choices([*found.items(), (constant, (constant,) * len(ROWS))], k=3)
        term = on_terms(*(term for term, _ in operands))
        values = tuple(map(on_ints, *(values for _, values in operands)))
        assert found.setdefault(term, values) == values
    return found

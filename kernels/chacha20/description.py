"""ChaCha20, as in RFC 8439."""

from ...gen.describe import Word, constant, rounds

SIGMA = (0x61707865, 0x3320646E, 0x79622D32, 0x6B206574)
COLUMNS = ((0, 4, 8, 12), (1, 5, 9, 13), (2, 6, 10, 14), (3, 7, 11, 15))
DIAGONALS = ((0, 5, 10, 15), (1, 6, 11, 12), (2, 7, 8, 13), (3, 4, 9, 14))


def quarter_round(a: Word, b: Word, c: Word, d: Word) -> tuple[Word, Word, Word, Word]:
    a += b
    d = (d ^ a).rol(16)
    c += d
    b = (b ^ c).rol(12)
    a += b
    d = (d ^ a).rol(8)
    c += d
    b = (b ^ c).rol(7)
    return a, b, c, d


def keystream(key: list[Word], nonce: list[Word], counter: Word) -> list[Word]:
    initial = [*(constant(value, 32) for value in SIGMA), *key, counter, *nonce]
    x = list(initial)
    for i in rounds(20):
        for a, b, c, d in DIAGONALS if i % 2 else COLUMNS:
            x[a], x[b], x[c], x[d] = quarter_round(x[a], x[b], x[c], x[d])
    return [x[j] + initial[j] for j in range(16)]

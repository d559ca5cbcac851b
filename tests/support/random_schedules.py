"""Seeded ciphers whose key schedules iterate, in the ways that real ones do."""

import random

from support.random_descriptions import trace_source

_TEMPLATE = """\
from roundsmith import *

NIBBLES = Table([12, 5, 6, 11, 9, 0, 10, 13, 3, 14, 15, 8, 4, 7, 1, 2])
NUMBERS = {numbers}


def function(x, k):
    k, keys = list(k), {first}
    for i in {loop}({rounds}):
        {body}
    keys += {last}
    for key in keys{order}:
        x = [x[1], x[0] + x[1].rol(1) ^ key]
    return x


cipher = BlockCipher(
    function, word_bits={bits}, byte_order={byte_order!r}, block_words=2, key_words={words}
)
"""


def random_schedule_source(seed):
    chance = random.Random(f"schedule {seed}")
    pick, bits = chance.choice, chance.choice((8, 16, 32, 32, 64, 24))
    words, rounds, mask = pick((2, 3, 4, 4, 6)), pick((7, 10, 16, 25)), 2**bits - 1
    only_moves = not chance.randrange(6)

    def word():
        return f"k[{chance.randrange(words)}]"

    def amount():
        return pick((1, 3, bits // 2, chance.randrange(1, bits)))

    def number():
        fixed = hex(chance.getrandbits(bits))
        forms = ("i", "i + 1", "i // 4", "i == 0", "i == 3", "NUMBERS[i]", "NUMBERS[i] & 1")
        return f"(int({pick((*forms, fixed, f'{fixed} * i', f'i << {bits - 5}'))}) & {mask:#x})"

    def value(depth):
        if not depth:
            return word()
        a, b, n = value(depth - 1), value(chance.randrange(depth)), amount()
        forms = [f"({a} {sign} {b})" for sign in "++-^^^"]
        forms += [f"({a} {sign} {number()})" for sign in "+^^|"]
        forms += [f"{a}.rol({n})", f"{a}.ror({n})", f"({a} >> {n})", f"(~{a} & {b})"]
        forms += [f"{a}.rol({pick(('i', 'i % 2', '3 * i'))} % {bits})", f"({number()} - {a})"]
        forms += [f"(lambda w: join([NIBBLES[w[:4]], w[4:]]))({a})", f"{a}.rol({b})"]
        return pick([*forms, f"join(split({a}, 8), 'big')"])

    def update():
        target = word()
        if only_moves:
            return f"{target} = {target}.rol({amount()}) ^ {number()}"
        guard = pick(("",) * 8 + ("if i % 2: ", "if i % 3 == 0: ", "if i: ", "if i == 5: "))
        return f"{guard}{target} = {target} {pick('+^^')} {value(pick((1, 2, 2)))}"

    def stored():
        forms = [word(), word(), f"{word()} ^ {number()}", f"{word()}.rol({amount()})"]
        forms += [f"{word()}.rol(i % {bits})"] if only_moves else [value(1)]
        return f"keys.append({pick(forms)})"

    body = [update() for _ in range(pick((1, 2, 3)))] + [stored() for _ in range(pick((1, 1, 2)))]
    body.append(pick(("k = k[1:] + k[:1]", "k = k[1:] + k[:1]", "k = k[::-1]", "pass")))
    chance.shuffle(body)
    return _TEMPLATE.format(
        numbers=[chance.getrandbits(bits) for _ in range(rounds)],
        first=pick(("[]", "[]", "list(k)", "[k[0] ^ k[1]]")),
        loop=pick(("range", "rounds")),
        rounds=rounds,
        body="\n        ".join(body),
        last=pick(("[]", "[]", "k", "[k[0] + k[1]]")),
        order=pick(("", "", "[::-1]")),
        bits=bits,
        byte_order=pick(("little", "big")),
        words=words,
    )


def random_schedule_cipher(seed):
    return trace_source(random_schedule_source(seed))

"""Finds why a known answer is not the cipher's: another byte order, or another mode."""

import itertools
from collections.abc import Callable, Iterator
from functools import partial

from ...describe.trace import Traced
from ..answers import KnownAnswer
from ..driver import xor
from ..oracle import KeyedPrimitive
from .modes import CipherInMode, primitive_of

_Reordering = Callable[[bytes], bytes]


def is_fed_back(answer: KnownAnswer, cipher: Traced) -> bool:
    """Whether it is a right answer in CFB or OFB, whose vectors look like those of CTR or CBC."""
    size, primitive = cipher.block_bytes, primitive_of(cipher)

    def encrypt(block: bytes) -> bytes:
        return primitive(answer.key, block, 0)

    starts = range(0, len(answer.input), size)
    plain, secret = (
        [text[at : at + size] for at in starts] for text in (answer.input, answer.output)
    )
    before = [answer.iv, *secret[:-1]]
    stream = list(itertools.accumulate(plain, lambda block, _: encrypt(block), initial=answer.iv))
    modes = [map(xor, plain, map(encrypt, before)), map(xor, plain, stream[1:])]
    return any(list(blocks) == secret for blocks in modes)


def steals_ciphertext(answer: KnownAnswer, use: CipherInMode) -> bool:
    """Whether it is right but for the order of its last two blocks, which stealing may swap."""
    size, output = use.cipher.block_bytes, use.output(answer)
    return answer.output == output[: -2 * size] + output[-size:] + output[-2 * size : -size]


def matching_order(answer: KnownAnswer, use: CipherInMode) -> str | None:
    """The reordering under which `answer` would hold, in words; empty if it holds as it is."""
    cipher = use.cipher
    function, orders = primitive_of(cipher), {"": bytes, **dict(_reorderings(cipher))}
    alike = [(name, name) for name in orders]
    for in_key, in_block in dict.fromkeys([*alike, *itertools.product(orders, repeat=2)]):
        reordered = partial(_reordered, function, orders[in_key], orders[in_block])
        if use.output(answer, reordered) == answer.output:
            key = in_key if cipher.key_words else ""
            if key and key == in_block:
                return f"{key} in the key and in each block"
            parts = {"the key": key, "each block": in_block}
            return " and ".join(f"{how} in {part}" for part, how in parts.items() if how)
    return None


def _reordered(
    function: KeyedPrimitive,
    of_key: _Reordering,
    of_block: _Reordering,
    *given: *tuple[bytes, bytes, int],
) -> bytes:
    key, data, counter = given
    return of_block(function(of_key(key), of_block(data), counter))


def _reorderings(cipher: Traced) -> Iterator[tuple[str, _Reordering]]:
    yield "the bytes reversed", lambda data: data[::-1]
    for size in dict.fromkeys((cipher.word.size, 4, 8)):
        if size > 1:
            yield f"the bytes of each {8 * size}-bit word reversed", partial(_swap, size, 1)
            yield f"the order of the {8 * size}-bit words reversed", partial(_swap, size, -1)


def _swap(size: int, direction: int, data: bytes) -> bytes:
    return b"".join(data[at : at + size][::-1] for at in range(0, len(data), size))[::direction]

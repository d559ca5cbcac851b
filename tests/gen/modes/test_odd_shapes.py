"""The modes under every check, on sizes that no built-in cipher has."""

import pytest

from roundsmith import BlockCipher, Options, StreamCipher, bench, split, verify


def block_cipher(words):
    def encrypt(x, k):
        for at in range(2 * words):
            mixed = x[(at - 1) % words] if words > 1 else 0x35
            x[at % words] = (x[at % words] + k[at % 2]).rol(3) ^ mixed
        return x

    return BlockCipher(encrypt, word_bits=8, block_words=words, key_words=2)


def stream_cipher(words):
    def keystream(k, nonce, counter):
        a, b, c, d = split(counter, 8)
        return [(a + k[0] ^ b).rol(1) + c ^ d + nonce[at % 12] for at in range(words)]

    return StreamCipher(keystream, word_bits=8, block_words=words, key_words=1)


@pytest.mark.parametrize(
    ("block_bytes", "lanes", "target"),
    [(1, 1, "c"), (1, 4, "cortex-m4"), (3, 3, "c"), (3, 2, "cortex-m3"), (7, 5, "cortex-m4")],
)
def test_blocks_and_batches_that_do_not_divide_a_counters_byte(block_bytes, lanes, target):
    cipher, options = block_cipher(block_bytes), Options(lanes=lanes)
    assert verify(cipher, target=target, variant="fast", options=options)[0].calls > 100


@pytest.mark.parametrize(("block_bytes", "target"), [(1, "cortex-m3"), (3, "cortex-m4"), (6, "c")])
def test_a_stream_ends_exactly_at_its_last_block(block_bytes, target):
    assert verify(stream_cipher(block_bytes), target=target, variant="small")[0].calls > 50


def test_a_block_of_256_bytes_does_not_overflow_a_16_bit_size():
    def encrypt(block, key):
        return [word + key[0] for word in block]

    cipher = BlockCipher(encrypt, word_bits=32, block_words=64, key_words=1, forward_only=True)
    rows = bench(cipher, target="atmega1284p", variant="small", length=600)
    assert [row.input_bytes for row in rows if row.function == "ctr"] == [600]

"""Modes over any block cipher, in the manner of several from the literature. None is analysed."""

from roundsmith import Aead, BinaryField, Bytes, Mac, Permutation, PrimeField, choose

FIELDS = {8: BinaryField(1 << 64 | 0x1B), 16: BinaryField(1 << 128 | 0x87)}


def padded(last, n):
    return (last + b"\x80").resize(n)


def chain(cipher, state, string):
    n = cipher.block_bytes
    head, last = string.last_block(n)
    for block in head.blocks(n):
        state = cipher(state ^ block)
    twice = FIELDS[n].double(state ^ padded(last, n))
    return cipher(choose(last.length < n, twice, FIELDS[n].double(twice)))


def synthetic_iv(cipher, packet, plaintext):
    state = cipher(Bytes(cipher.block_bytes))
    for string in (packet.nonce, packet.ad, plaintext):
        state = chain(cipher, state, string)
    return state


def siv_seal(cipher, packet):
    iv = synthetic_iv(cipher, packet, packet.input)
    packet.write(packet.input ^ cipher.keystream(iv & b"\xff\xff\xff\xff\x7f\xff\xff\xff"))
    return iv


def siv_open(cipher, packet):
    packet.write(packet.input ^ cipher.keystream(packet.tag & b"\xff\xff\xff\xff\x7f\xff\xff\xff"))
    return synthetic_iv(cipher, packet, packet.written)


siv = Aead(siv_seal, siv_open, block_bytes=8, nonce_bytes=range(20), tag_bytes=8)
key_wrap = Aead(siv_seal, siv_open, block_bytes=8, nonce_bytes=0, tag_bytes=8, longest_ad=0)


def parallel(cipher, packet):
    n = cipher.block_bytes
    field, total = FIELDS[n], Bytes(n)
    offset = cipher(Bytes(n))
    head, last = packet.input.last_block(n)
    for block in head.blocks(n):
        offset = field.double(offset)
        total ^= cipher(block ^ offset)
    thrice = field.double(offset) ^ offset
    mask = choose(last.length == n, thrice, field.double(thrice) ^ thrice)
    return cipher(total ^ padded(last, n) ^ mask)


pmac = Mac(parallel, block_bytes=(8, 16))


def counted(cipher, packet):
    """Each call takes a counter and the rest of a block, so the rate is no power of two."""
    n = cipher.block_bytes
    counter, total = Bytes(2), Bytes(n)
    head, last = packet.input.whole_blocks(n - 2)
    for block in head.blocks(n - 2):
        counter = counter.plus(1)
        total ^= cipher(counter + block)
    return cipher(total ^ padded(last, n))


lightmac = Mac(counted)


def strengthened(cipher, packet):
    """Pads with a bit, zeros and the length, which may need a block of its own."""
    n = cipher.block_bytes
    state = Bytes(n)
    head, last = packet.input.whole_blocks(n)
    for block in head.blocks(n):
        state = cipher(state ^ block) ^ state
    bits = Bytes.of(8 * packet.input.length, n // 2).resize(n // 2)
    end = Bytes(n // 2) + bits
    fits = last.length < n // 2
    state = choose(fits, state, cipher(state ^ padded(last, n)) ^ state)
    return cipher(state ^ end ^ choose(fits, padded(last, n), Bytes(n))) ^ state


merkle = Mac(strengthened)


def padded_by_length(cipher, packet):
    """The same padding, as its standard would write it."""
    n, message = cipher.block_bytes, packet.input
    zeros = Bytes(n)[: (2 * n - 5 - message.length % n) % n]
    state = Bytes(n)
    for block in (message + b"\x80" + zeros + Bytes.of(8 * message.length, 4)).blocks(n):
        state = cipher(state ^ block) ^ state
    return state


damgard = Mac(padded_by_length)


def length_first(cipher, packet):
    n = cipher.block_bytes
    state = cipher(Bytes.of(packet.input.length, n))
    for block in packet.input.blocks(n):
        state = cipher(state ^ block)
    return state


prefixed = Mac(length_first, in_pieces=False)


def plain_chain(cipher, packet):
    state = cipher(Bytes(cipher.block_bytes))
    for block in packet.input.blocks(cipher.block_bytes):
        state = cipher(state ^ block)
    return cipher(state ^ Bytes.of(packet.input.length, cipher.block_bytes, "little"))


suffixed = Mac(plain_chain)

G = Permutation(lambda y: [y[1], y[0].rol(1)], word_bits=64, state_words=2, byte_order="big")


def combined_feedback(cipher, packet, decrypts):
    field = FIELDS[8]

    def tripled(mask):
        return field.double(mask) ^ mask

    y = cipher(packet.nonce)
    mask = y[:8]
    head, last = packet.ad.last_block(16)
    for block in head.blocks(16):
        mask = field.double(mask)
        y = cipher(block ^ y.apply(G) ^ mask.resize(16))
    mask = choose(last.length == 16, tripled(mask), tripled(tripled(mask)))
    mask = choose(packet.input.length == 0, tripled(tripled(mask)), mask)
    y = before = cipher(padded(last, 16) ^ y.apply(G) ^ mask.resize(16))
    head, last = packet.input.last_block(16)
    for block in head.blocks(16):
        mask = field.double(mask)
        packet.write(y ^ block)
        y = cipher((y ^ block if decrypts else block) ^ y.apply(G) ^ mask.resize(16))
    mask = choose(last.length == 16, tripled(mask), tripled(tripled(mask)))
    output = y ^ last
    final = cipher(padded(output if decrypts else last, 16) ^ y.apply(G) ^ mask.resize(16))
    packet.write(output)
    return choose(packet.input.length == 0, before, final)


cofb = Aead(
    lambda cipher, packet: combined_feedback(cipher, packet, False),
    lambda cipher, packet: combined_feedback(cipher, packet, True),
    block_bytes=16,
    nonce_bytes=16,
)

PRIME = PrimeField(2**61 - 1)


def output_feedback(cipher, packet):
    n = cipher.block_bytes
    state = packet.nonce.resize(n)
    whole, rest = packet.input.whole_blocks(n)
    for block in whole.blocks(n):
        state = cipher(state)
        packet.write(block ^ state)
    packet.write(rest ^ cipher(state))


def polynomial(cipher, packet, ciphertext):
    n = cipher.block_bytes
    point = cipher(b"\xff" * n)[:7]
    total = Bytes(8)
    lengths = Bytes.of(packet.ad.length, 3) + Bytes.of(ciphertext.length, 4)
    for block in (packet.ad + ciphertext + lengths).blocks(7):
        total = PRIME.multiply(PRIME.add(total, block), point)
    return cipher(total.resize(n) ^ cipher((packet.nonce + b"\x01").resize(n)))


def ofb_seal(cipher, packet):
    output_feedback(cipher, packet)
    return polynomial(cipher, packet, packet.written)


def ofb_open(cipher, packet):
    tag = polynomial(cipher, packet, packet.input)
    output_feedback(cipher, packet)
    return tag


ofb = Aead(ofb_seal, ofb_open, nonce_bytes=(4, 7), longest=1000, longest_ad=255)

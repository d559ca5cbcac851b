"""Cipher block chaining, as in NIST SP 800-38A, on whole blocks."""

from collections.abc import Sequence

from ..abi.signatures import (
    BLOCKS,
    DECRYPT_KEYS,
    IN,
    KEYS,
    OUT,
    BlockFunction,
    Parameter,
    Role,
    Signature,
)
from ..ir.builder import bytes_of
from ..ir.nodes import Op, Relation
from ..program.blocks import StoredBlocks
from ..program.engine import Engine
from ..program.mode import EntryPoint, Mode
from ..program.program import Kernel, Program, Var
from . import keys


def _encrypt(program: Program, engine: Engine) -> None:
    """Encrypt one block at a time, since each needs the one before it."""
    _, out, source, count, iv = program.arguments
    blocks = StoredBlocks(out=out, source=source, left=count)
    variant = engine.primitive.variant
    is_for_speed = not variant.compact and variant.options.protection in (None, "none")
    if is_for_speed and (kernel := engine.own_kernel()):
        _encrypt_in_registers(program, kernel, blocks, iv)
        return
    is_masked = program.setting.parts > 1  # only our own memory can hold shares
    chain = program.buffer("chain", program.block_bytes) if is_masked else iv
    if is_masked:
        program.copy_block(chain, iv)
    with program.while_(blocks.any_left, *blocks.cursors):
        program.xor_block(chain, chain, source)
        (engine.call_one if is_masked else engine.one)(program, chain, chain)
        program.copy_block(out, chain)
        blocks.advance(program, 1)
    if is_masked:
        program.copy_block(iv, chain)


def _encrypt_in_registers(program: Program, kernel: Kernel, blocks: StoredBlocks, iv: Var) -> None:
    """Carry the last block of ciphertext from trip to trip, and store the IV once."""
    pieces = program.pieces(program.block_bytes)
    chain = [Var(program.load(type, iv, at)) for at, type in pieces]
    with program.while_(blocks.any_left, *blocks.cursors, *chain):
        texts = [program.load(type, blocks.source, at) for at, type in pieces]
        mixed = [program.compute(Op.XOR, *pair) for pair in zip(chain, texts, strict=True)]
        result = program.run(kernel, program.words(bytes_of(mixed)))
        for word, (at, type) in zip(chain, pieces, strict=True):
            word.node = program.builder.shuffle(type, result[at : at + type.size])
            program.store(blocks.out, at, word.node)
        blocks.advance(program, 1)
    program.write(iv, bytes_of([word.node for word in chain]))


def _decrypt(program: Program, engine: Engine) -> None:
    """Decrypt a batch at a time. Each is first copied, since its output may overwrite it."""
    _, out, source, count, iv = program.arguments
    size, most = program.block_bytes, engine.best_batch
    chain = program.buffer("chain", (1 + most) * size, in_clear=True)  # the IV, then ciphertext
    with program.while_((count, Relation.NE, 0), out, source, count):
        program.copy_block(chain, iv)
        batch, last = program.var(0), Var(chain)
        left = program.smaller(count, most)
        with program.repeat_while((batch, Relation.NE, left), batch, last, source):
            program.add(last, size)
            program.copy_block(last, source)
            program.add(source, size)
            program.add(batch, 1)
        program.copy_block(iv, last)
        program.subtract(count, batch)
        ciphertext = Var(program.compute(Op.ADD, chain, size))
        engine.run(program, StoredBlocks(out=out, source=ciphertext, xored=Var(chain), left=batch))


def _xor(a: bytes, b: bytes) -> bytes:
    return bytes(x ^ y for x, y in zip(a, b, strict=True))


def _encrypt_reference(
    encrypt: BlockFunction, blocks: Sequence[bytes], iv: bytes, number: int
) -> tuple[bytes, bytes]:
    chain = [iv]
    for block in blocks:
        chain.append(encrypt(_xor(block, chain[-1]), 0))
    return b"".join(chain[1:]), chain[-1]


def _decrypt_reference(
    decrypt: BlockFunction, blocks: Sequence[bytes], iv: bytes, number: int
) -> tuple[bytes, bytes]:
    chain = [iv, *blocks]
    plaintext = (_xor(decrypt(block, 0), chain[at]) for at, block in enumerate(blocks))
    return b"".join(plaintext), chain[-1]


_MESSAGE = OUT, IN, BLOCKS, Parameter("iv", "uint8_t *", role=Role.IV)
_CONTRACT = (
    "blocks of {block} bytes in CBC mode, with no padding. The {block} bytes at iv become the "
    "last block of ciphertext, so that the next call goes on with the message."
)
_ENCRYPT = Signature(
    "encrypt",
    (KEYS, *_MESSAGE),
    f"Encrypts {_CONTRACT}",
    reference=_encrypt_reference,
    vector_mode="cbc",
    is_serial=True,
)
_DECRYPT = Signature(
    "decrypt",
    (DECRYPT_KEYS, *_MESSAGE),
    f"Decrypts {_CONTRACT}",
    backward=True,
    reference=_decrypt_reference,
    undoes=_encrypt_reference,
    vector_mode="cbc",
)

CBC = Mode(
    name="cbc",
    summary="cipher block chaining, on whole blocks",
    kind="block",
    entry_points=(
        *(keys.SET_ENCRYPT_KEY, EntryPoint(_ENCRYPT, _encrypt)),
        *(keys.SET_DECRYPT_KEY, EntryPoint(_DECRYPT, _decrypt)),
        *(keys.WIPE_KEY, keys.WIPE_DECRYPT_KEY),
    ),
    self_tests=(("encrypt",), ("decrypt",)),
    cautions=(
        "CBC does not authenticate: check a MAC before you decrypt, or look at any padding.",
        "Each message needs a new IV that nobody can predict, so draw it at random.",
    ),
)

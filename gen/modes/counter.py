"""Counter mode and stream ciphers: a message XORed with the results of numbered blocks."""

from collections.abc import Sequence

from ..abi.module import STATUS_OK, STATUS_TOO_LONG
from ..abi.signatures import IN, KEYS, LENGTH, OUT, BlockFunction, Parameter, Role, Signature
from ..describe.ciphers import NONCE_BYTES
from ..ir.nodes import BYTE, U32, Op, Relation
from ..program.blocks import NumberedBlocks, Numbering
from ..program.engine import Engine
from ..program.mode import EntryPoint
from ..program.program import Program, Var


def _counter_mode(program: Program, engine: Engine) -> None:
    _, out, source, length, _ = program.arguments
    step = _next_block if engine.goes_block_by_block else _blocks_until_carry
    with program.while_((length, Relation.NE, 0), out, source, length):
        step(program, engine)


def _next_block(program: Program, engine: Engine) -> None:
    """Run one block. This is the shortest code, if the engine gains nothing from a run."""
    _, out, source, length, counter = program.arguments
    keystream = program.buffer("block", program.block_bytes)
    engine.one(program, keystream, counter)
    count = program.smaller(program.block_bytes, length)
    program.xor_bytes(out, source, keystream, count)
    program.advance(out, source, length, count)
    _increment(program, counter, program.block_bytes - 1)


def _blocks_until_carry(program: Program, engine: Engine) -> None:
    """Run the blocks in which only the counter's last byte varies."""
    _, out, source, length, counter = program.arguments
    size, block, last = program.setting.size, program.block_bytes, program.block_bytes - 1
    low = Var(program.resize(program.load(BYTE, counter, last, public=True), size))
    room = Var(program.compute(Op.SUB, 256, low))
    if size.mask // block < 256:  # their bytes would overflow a short size_t
        room = program.smaller(room, size.mask // block)
    span = program.smaller(length, program.times(room.node, block))
    program.subtract(length, span)
    numbering = Numbering(block, in_last_byte=True)
    blocks = NumberedBlocks(
        out=out, xored=source, left=span, fixed=counter, number=low, numbering=numbering
    )
    engine.run(program, blocks)
    program.store(counter, last, program.resize(low, BYTE), public=True)
    if last:
        with program.when((low, Relation.EQ, 256)):
            _increment(program, counter, last - 1)


def _skip_message(program: Program) -> None:
    """Advance the counter all the same, so that a caller who tries again repeats no value."""
    *_, length, counter = program.arguments
    at = program.var(0)
    with program.while_((at, Relation.LT, length), at):
        _increment(program, counter, program.block_bytes - 1)
        program.add(at, program.block_bytes)


def _increment(program: Program, counter: Var, last: int) -> None:
    """Add one to the big-endian number that ends at byte `last`."""
    size = program.setting.size
    remaining = program.var(last + 1)
    with program.repeat_while((remaining, Relation.NE, 0), remaining):
        program.subtract(remaining, 1)
        byte = program.compute(Op.ADD, program.load(BYTE, counter, remaining, public=True), 1)
        program.store(counter, remaining, byte, public=True)
        with program.when((Var(program.resize(byte, size)), Relation.NE, 0), remaining):
            remaining.node = program.node(0)


def _stream(program: Program, engine: Engine) -> None:
    _, out, source, length, nonce, number = program.arguments
    numbering = Numbering(NONCE_BYTES, in_last_byte=False)
    blocks = NumberedBlocks(
        out=out, xored=source, left=length, fixed=nonce, number=number, numbering=numbering
    )
    engine.run(program, blocks)


def _admit_stream(program: Program) -> None:
    *_, length, _, number = program.arguments
    refuse_past_last_block(program, number, length)
    empty_if_refused(program, length)


def refuse_past_last_block(program: Program, number: Var, length: Var) -> None:
    wide, block, status = program.setting.longest, program.block_bytes, program.result
    further = Var(program.resize(program.compute(Op.XOR, number, -1), wide))
    # With more blocks to go than that, no length is too long, and the product would overflow.
    with program.when((further, Relation.LT, (wide.mask - 1) // block), status):
        room = Var(program.times(program.compute(Op.ADD, further, 1), block))
        with program.when((room, Relation.LT, program.resize(length, wide)), status):
            status.node = program.node(STATUS_TOO_LONG, U32)


def empty_if_refused(program: Program, length: Var) -> None:
    with program.when((program.result, Relation.NE, STATUS_OK), length):
        length.node = program.node(0)


def _xored(blocks: Sequence[bytes], keystream: Sequence[bytes]) -> bytes:
    return bytes(a ^ b for a, b in zip(b"".join(blocks), b"".join(keystream), strict=False))


def _counter_reference(
    primitive: BlockFunction, blocks: Sequence[bytes], start: bytes, number: int
) -> tuple[bytes, bytes]:
    size, first = len(start), int.from_bytes(start)
    *used, end = [((first + at) % 256**size).to_bytes(size) for at in range(len(blocks) + 1)]
    return _xored(blocks, [primitive(counter, 0) for counter in used]), end


def _stream_reference(
    primitive: BlockFunction, blocks: Sequence[bytes], nonce: bytes, number: int
) -> tuple[bytes, bytes]:
    return _xored(blocks, [primitive(nonce, number + at) for at in range(len(blocks))]), nonce


NONCE = Parameter("nonce", "const uint8_t ", f"[{NONCE_BYTES}]", Role.NONCE)
NUMBER = Parameter("counter", "uint32_t ", role=Role.NUMBER)

CTR = EntryPoint(
    Signature(
        "ctr",
        (KEYS, OUT, IN, LENGTH, Parameter("counter", "uint8_t *", role=Role.COUNTER_BLOCK)),
        "Encrypts or decrypts length bytes in counter mode. The counter is one big-endian "
        "number of {block} bytes, which wraps; it advances by the number of blocks begun.",
        reference=_counter_reference,
        vector_mode="ctr",
    ),
    _counter_mode,
    abandon=_skip_message,
)
XOR = EntryPoint(
    Signature(
        "xor",
        (KEYS, OUT, IN, LENGTH, NONCE, NUMBER),
        "Encrypts or decrypts length bytes, from the {block}-byte block numbered counter. "
        "Returns OK; or TOO_LONG, with nothing written, if it needs a block past 2^32 - 1.",
        "uint32_t",
        may_refuse=True,
        reference=_stream_reference,
        vector_mode="stream",
    ),
    _stream,
    admit=_admit_stream,
)

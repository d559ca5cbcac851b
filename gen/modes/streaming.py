"""Messages that come in pieces, and wiping keys. All of it calls the one-shot functions."""

from collections.abc import Callable, Iterator, Mapping

from ..abi.module import STATUS_OK, STATUS_TOO_LONG
from ..describe.ciphers import NONCE_BYTES
from ..describe.trace import Traced
from ..ir.nodes import BYTE, U32, Node, Op, Relation, Type
from ..program.program import Operand, Program, Var
from .keystream import refuse_past_last_block

NewProgram = Callable[[str], Program]

# A state holds how many bytes of keystream are unused, whether the counter has run out, whether a
# fault struck, a block of keystream, and then the counter block, or else the counter and the nonce.
UNUSED, _EXHAUSTED, FAULTED, KEYSTREAM = 0, 2, 3, 4
COUNT = Type(16)


def state_bytes(cipher: Traced) -> int:
    position = U32.size + NONCE_BYTES if cipher.kind == "stream" else cipher.block_bytes
    return KEYSTREAM + cipher.block_bytes + position


def streaming(new: NewProgram, cipher: Traced) -> Iterator[Program]:
    if cipher.kind != "permutation":
        name = "xor" if cipher.kind == "stream" else "ctr"
        yield _init(new(f"{name}_init"))
        yield _update(new(f"{name}_update"), name)


def wipes(new: NewProgram, key_sizes: Mapping[str, int]) -> Iterator[Program]:
    for key_type, size in key_sizes.items():
        program = new(f"wipe_{key_type}")
        program.zero(program.arguments[0], size)
        yield program
    if key_sizes:
        program = new("wipe_state")
        program.zero(program.arguments[0], state_bytes(program.setting.cipher))
        yield program


def _init(program: Program) -> Program:
    state, given, *counter = program.arguments
    position = KEYSTREAM + program.block_bytes
    program.zero(state, position)
    if counter:
        program.store(state, position, counter[0].node)
        program.copy(program.compute(Op.ADD, state, position + U32.size), given, NONCE_BYTES)
    else:
        program.copy(program.compute(Op.ADD, state, position), given, program.block_bytes)
    return program


def _update(program: Program, one_shot: str) -> Program:
    """Each trip uses up old keystream, or passes on whole blocks, or makes a block of keystream."""
    key, state, out, source, length = program.arguments
    block, size, is_stream = program.block_bytes, program.setting.size, one_shot == "xor"
    position = KEYSTREAM + block
    unused = Var(program.resize(program.load(COUNT, state, UNUSED), size))
    status, all_out, all_length = program.var(STATUS_OK, U32), out.node, Var(length.node)
    if is_stream:
        check_length(program, state, length, unused, status)
        all_length = Var(length.node)

    def run(to: Var, of: Var, count: Var) -> None:
        place = program.compute(Op.ADD, state, position + U32.size * is_stream)
        counter = [program.load(U32, state, position)] if is_stream else []
        program.checked_call(status, one_shot, key, to, of, count, place, *counter)

    with program.while_((length, Relation.NE, 0), out, source, length, unused, status):
        count = program.smaller(unused, length)
        with program.when((count, Relation.NE, 0), unused):
            end = program.compute(Op.ADD, state, position)
            keystream = program.compute(Op.SUB, end, unused)
            program.xor_bytes(out, source, keystream, count)
            program.subtract(unused, count)
        with program.when((count, Relation.EQ, 0), count, unused, status):
            blocks, count.node = _whole_blocks(program, length)
            to, of, amount = Var(out.node), Var(source.node), Var(count.node)
            with program.when((amount, Relation.EQ, 0), to, of, amount, blocks, unused):
                to.node = of.node = program.compute(Op.ADD, state, KEYSTREAM)
                program.zero(to, block)
                amount.node = unused.node = program.node(block)
                blocks.node = program.node(1)
            run(to, of, amount)
            if is_stream:
                advance(program, state, 0, blocks)
        program.advance(out, source, length, count)
    if program.signature.reports_faults:
        # A refused piece has no length left, and so keeps the keystream.
        with (
            program.when((status, Relation.NE, STATUS_OK), unused),
            program.when((all_length, Relation.NE, 0), unused),
        ):
            unused.node = program.node(0)
            program.zero(all_out, all_length)
    program.store(state, UNUSED, program.resize(unused, COUNT))
    return program.returning(status)


def _whole_blocks(program: Program, length: Var) -> tuple[Var, Node]:
    """How many blocks to pass on at once, and their bytes. Without division, one at a time."""
    block = program.block_bytes
    if block.bit_count() == 1:
        blocks = program.builder.unary(Op.SHR, length.node, block.bit_length() - 1)
        return Var(blocks), program.compute(Op.AND, length, -block)
    one = program.var(0)
    with program.when((length, Relation.GE, block), one):
        one.node = program.node(1)
    return one, program.times(one.node, block)


def check_length(program: Program, state: Var, length: Var, unused: Var, status: Var) -> None:
    """Refuse the whole piece before any of it is written."""
    with program.when((unused, Relation.LT, length), status):
        counter = program.load(U32, state, KEYSTREAM + program.block_bytes)
        fresh = Var(program.compute(Op.SUB, length, unused))
        refuse_past_last_block(program, Var(counter), fresh, status)
        with program.when((Var(program.load(BYTE, state, _EXHAUSTED)), Relation.NE, 0), status):
            status.node = program.node(STATUS_TOO_LONG, U32)
    with program.when((status, Relation.NE, STATUS_OK), length):
        length.node = program.node(0)


def advance(program: Program, base: Operand, offset: int, blocks: Operand) -> None:
    """Move on the counter of the stream cipher's state that lies `offset` bytes past `base`."""
    position = offset + KEYSTREAM + program.block_bytes
    step = program.resize(blocks, U32)
    counter = Var(program.compute(Op.ADD, program.load(U32, base, position), step))
    program.store(base, position, counter.node)
    with program.when((counter, Relation.EQ, 0)):
        program.store(base, offset + _EXHAUSTED, program.node(1, BYTE))

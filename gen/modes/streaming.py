"""Messages that come in pieces of any length. All of it calls the one-shot functions."""

from collections.abc import Callable

from ..abi.module import STATUS_OK, STATUS_TOO_LONG
from ..abi.signatures import IN, KEYS, LENGTH, OUT, STATE, Parameter, Role, Signature
from ..describe.ciphers import NONCE_BYTES
from ..describe.trace import Traced
from ..ir.nodes import BYTE, RANDOM, U32, Node, Op, Relation, Type
from ..program.engine import Engine
from ..program.mode import EntryPoint
from ..program.program import Program, Var
from .counter import CTR, NONCE, NUMBER, XOR, empty_if_refused, refuse_past_last_block

# A state holds how many bytes of keystream are unused, whether the numbers have run out, the byte
# that the ABI keeps for faults, a block of keystream, and then its position: the counter block,
# or else the next block's number and the nonce. In masked code the keystream's mask comes last.
_UNUSED, _EXHAUSTED, _KEYSTREAM = 0, 2, 4
_COUNT = Type(16)


def counter_state_bytes(cipher: Traced, parts: int) -> int:
    return _KEYSTREAM + (parts + 1) * cipher.block_bytes


def nonce_state_bytes(cipher: Traced, parts: int) -> int:
    return _KEYSTREAM + parts * cipher.block_bytes + U32.size + NONCE_BYTES


def _position(program: Program) -> int:
    return _KEYSTREAM + program.block_bytes


def _unused(program: Program, state: Var) -> Var:
    count = program.load(_COUNT, state, _UNUSED, public=True)
    return Var(program.resize(count, program.setting.size))


def _ctr_init(program: Program, engine: Engine) -> None:
    (state, counter), position = program.arguments, _position(program)
    program.zero(state, position)
    program.copy(program.compute(Op.ADD, state, position), counter, program.block_bytes)


def _xor_init(program: Program, engine: Engine) -> None:
    (state, nonce, number), position = program.arguments, _position(program)
    program.zero(state, position)
    program.store(state, position, number.node)
    program.copy(program.compute(Op.ADD, state, position + U32.size), nonce, NONCE_BYTES)


def _ctr_update(program: Program, engine: Engine) -> None:
    def run(state: Var, blocks: Var, *message: Var) -> None:
        counter = program.compute(Op.ADD, state, _position(program))
        program.checked_call(CTR.signature, program.keys, *message, counter)

    _update(program, run)


def _xor_update(program: Program, engine: Engine) -> None:
    position = _position(program)

    def run(state: Var, blocks: Var, *message: Var) -> None:
        nonce = program.compute(Op.ADD, state, position + U32.size)
        first = program.load(U32, state, position, public=True)
        program.checked_call(XOR.signature, program.keys, *message, nonce, first)
        number = Var(program.load(U32, state, position, public=True))
        program.add(number, program.resize(blocks, U32))
        program.store(state, position, number.node)
        with program.when((number, Relation.EQ, 0)):
            program.store(state, _EXHAUSTED, program.node(1, BYTE))

    _update(program, run)


def _admit_piece(program: Program) -> None:
    """Refuse the whole piece before any of it is written."""
    _, state, *_, length = program.arguments
    unused, status = _unused(program, state), program.result
    with program.when((unused, Relation.LT, length), status):
        number = Var(program.load(U32, state, _position(program), public=True))
        refuse_past_last_block(program, number, Var(program.compute(Op.SUB, length, unused)))
        exhausted = Var(program.load(BYTE, state, _EXHAUSTED, public=True))
        with program.when((exhausted, Relation.NE, 0), status):
            status.node = program.node(STATUS_TOO_LONG, U32)
    empty_if_refused(program, length)


def _update(program: Program, run: Callable[[Var, Var, Var, Var, Var], None]) -> None:
    """Write the loop of an update.

    Each trip uses up old keystream, or passes on whole blocks, or makes a block of keystream.
    `run` calls the one-shot function, given the state, a count of blocks, and their message.
    Keystream is what that makes of zeros; masked keystream is what it makes of the mask.
    """
    _, state, out, source, length = program.arguments
    block, unused, status = program.block_bytes, _unused(program, state), program.result
    all_out, all_length = out.node, Var(length.node)
    is_masked, size = program.setting.parts > 1, program.setting.state_bytes
    with program.while_((length, Relation.NE, 0), out, source, length, unused, status):
        count = program.smaller(unused, length)
        with program.when((count, Relation.NE, 0), unused):
            end = program.compute(Op.ADD, state, _position(program))
            program.xor_bytes(out, source, program.compute(Op.SUB, end, unused), count)
            if is_masked:  # in a pass of its own, so that no byte follows its other share
                end = program.compute(Op.ADD, state, size)
                program.xor_bytes(out, out, program.compute(Op.SUB, end, unused), count)
            program.subtract(unused, count)
        with program.when((count, Relation.EQ, 0), count, unused, status):
            blocks, count.node = _whole_blocks(program, length)
            to, of, amount = Var(out.node), Var(source.node), Var(count.node)
            with program.when((amount, Relation.EQ, 0), to, of, amount, blocks, unused):
                to.node = of.node = program.compute(Op.ADD, state, _KEYSTREAM)
                if is_masked:
                    of.node = program.compute(Op.ADD, state, size - block)
                    program.call(RANDOM, of, block)
                else:
                    program.zero(to, block)
                amount.node = unused.node = program.node(block)
                blocks.node = program.node(1)
            run(state, blocks, to, of, amount)
        program.advance(out, source, length, count)
    if program.signature.reports_faults:
        # A failed call leaves zeros for keystream. A refused piece is empty, and keeps the old.
        with (
            program.when((status, Relation.NE, STATUS_OK), unused),
            program.when((all_length, Relation.NE, 0), unused),
        ):
            unused.node = program.node(0)
            program.zero(all_out, all_length)
    program.store(state, _UNUSED, program.resize(unused, _COUNT))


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


def _wipe(program: Program, engine: Engine) -> None:
    program.zero(program.arguments[0], program.setting.state_bytes)


def _companion(whole: EntryPoint, step: str, contract: str, *parameters: Parameter) -> Signature:
    name = f"{whole.signature.name}_{step}"
    return Signature(name, parameters, contract, is_companion=True, one_shot=whole.signature)


_NEW_STATE, _PIECE = STATE._replace(role=Role.NEW_STATE), (KEYS, STATE, OUT, IN, LENGTH)
_FIRST_COUNTER = Parameter("counter", "const uint8_t *", role=Role.NONCE)
_START = "Starts a message in counter mode, from a counter of {block} bytes."
_NEXT = "Encrypts or decrypts the next length bytes. Any split gives the one-shot result."
_LIMIT = "Returns OK; or TOO_LONG, with nothing changed, if it needs a block past 2^32 - 1."

CTR_INIT = EntryPoint(_companion(CTR, "init", _START, _NEW_STATE, _FIRST_COUNTER), _ctr_init)
CTR_UPDATE = EntryPoint(_companion(CTR, "update", _NEXT, *_PIECE), _ctr_update, needs=("ctr_init",))
XOR_INIT = EntryPoint(
    _companion(XOR, "init", "Starts a message.", _NEW_STATE, NONCE, NUMBER), _xor_init
)
XOR_UPDATE = EntryPoint(
    _companion(XOR, "update", f"{_NEXT} {_LIMIT}", *_PIECE)._replace(
        result="uint32_t", may_refuse=True
    ),
    _xor_update,
    admit=_admit_piece,
    needs=("xor_init",),
)
WIPE_STATE = EntryPoint(
    Signature(
        "wipe_state",
        (STATE._replace(role=Role.WIPED),),
        "Zeroes *s, which holds keystream.",
        is_companion=True,
    ),
    _wipe,
)

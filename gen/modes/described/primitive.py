"""Runs the primitive for a described mode: on one string, or as a keystream."""

from collections.abc import Hashable

from ...abi.signatures import local
from ...constructions.expressions import Counting
from ...describe.ciphers import NONCE_BYTES
from ...ir.builder import bytes_of, words_of
from ...ir.nodes import U32, Node, Op, Relation
from ...program.blocks import StoredBlocks
from ...program.engine import Engine
from ...program.program import Kernel, Operand, Program, Var
from ...program.workspace import Area, Held, Workspace, in_values
from ..counter import CTR, XOR
from .sums import wrapping_sum
from .toolbox import Toolbox
from .vetted import deliver_xored


def inline_kernel(tools: Toolbox, attr: Hashable) -> Kernel | None:
    """The rounds of a CIPHER with this attribute, if a loop may hold a copy of them."""
    if isinstance(attr, int) or not tools.habits.in_registers or tools.habits.is_vetted:
        return None
    engine = tools.permutations.get(attr, tools.engine)
    return None if engine.primitive.variant.wants_one_copy else engine.own_kernel()


def run_inline(tools: Toolbox, space: Workspace, kernel: Kernel, block: Held) -> Held:
    program, cipher = space.program, tools.construction.cipher
    order = "little" if tools.engine.form else cipher.order
    words = words_of(program.builder, cipher.word, space.registers(block), order)
    return in_values(bytes_of(program.inline(kernel.function, words), order))


def run_by_call(tools: Toolbox, space: Workspace, attr: Hashable, block: Held) -> Held:
    program = space.program
    if isinstance(attr, int):  # a block of keystream is what the cipher makes of zeros
        size, nonce = program.block_bytes, space.gathered(block, aligned=False)
        result = space.writable([0] * size)
        address = space.address(result)
        _stream(program, (address, address, size), space.address(nonce), attr)
        return result
    if tools.is_keyed:
        source = space.gathered(block, aligned=False)
        result = space.reusable(source) or space.fresh(len(block))
        tools.engine.call_one(program, space.address(result), space.address(source))
        return result
    state = space.writable(block)
    _call_permutation(tools, program, attr, space.address(state))
    return state


def _call_permutation(tools: Toolbox, program: Program, attr: Hashable, state: Node) -> None:
    def body(routine: Program) -> None:
        space, kernel = tools.workspace(routine), tools.permutations[attr].own_kernel()
        held = Area(routine.arguments[0].node, routine.block_bytes).cells()
        assert kernel
        space.store(held, run_inline(tools, space, kernel, held))

    name = f"permute{list(tools.permutations).index(attr) or ''}"
    tools.routines.call(program, local(name, "Permutes an aligned state.", "state"), body, state)


def xor_keystream(
    tools: Toolbox,
    space: Workspace,
    message: tuple[Node, Node, Node],
    start: Held,
    counting: Counting,
    is_secret: bool,
) -> None:
    """XOR a `message`, which is out, in and length, with the keystream from `start` on."""
    program, width = space.program, counting.counter_bytes
    if space.habits.is_vetted:
        deliver_xored(tools, space, message, start, counting)
        return
    if not width:
        nonce = space.gathered(start[:NONCE_BYTES], aligned=False)
        _stream(program, message, space.address(nonce), counting.first)
        return
    counter = space.address(space.writable(start))
    if width == len(start) and not is_secret:
        program.call(CTR.signature.name, program.keys, *message, counter)
        return
    signature = local(
        f"ctr{8 * width}",
        "XORs a message with counter mode. The counter may be secret, so no carry steers a branch.",
        *("k", "out", "in", "#length", "counter"),
    )

    def body(routine: Program) -> None:
        _secret_counter_mode(tools.workspace(routine), tools.engine, width)

    tools.routines.call(program, signature, body, program.keys, *message, counter)


def _stream(program: Program, message: tuple[Operand, ...], nonce: Node, first: int) -> None:
    number = program.node(first, U32)
    program.call(XOR.signature.name, program.keys, *message, nonce, number)


def _secret_counter_mode(space: Workspace, engine: Engine, width: int) -> None:
    """Write out a batch of counter blocks, encrypt them, and XOR the message with the result."""
    program, size = space.program, space.program.block_bytes
    _, out, source, left, counter_address = program.arguments
    most, is_aligned = engine.best_batch, not size % space.habits.alignment
    batch = program.buffer("batch", most * size)
    counter = space.live["counter"] = Area(counter_address.node, size, is_scratch=True).cells()
    with program.while_((left, Relation.NE, 0), out, source, left):
        length, filled, count = program.smaller(left, most * size), program.var(0), program.var(0)
        with program.repeat_while((filled, Relation.LT, length), filled, count):
            place = Area(program.compute(Op.ADD, batch, filled), size, is_aligned)
            space.store(place.cells(), counter)
            one = [0] * (width - 1) + [1]
            space.store(counter[-width:], wrapping_sum(space, counter[-width:], [*one], "big"))
            program.add(filled, size)
            program.add(count, 1)
        engine.run(program, StoredBlocks(out=Var(batch), source=Var(batch), left=count))
        space.bytes.combine(Op.XOR, out, source, batch, length)
        program.advance(out, source, left, length)

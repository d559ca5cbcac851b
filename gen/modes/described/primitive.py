"""Runs the primitive for a described mode: on one string, or as a keystream."""

from collections.abc import Hashable, Sequence
from functools import partial
from itertools import cycle, islice

from ...abi.signatures import local
from ...constructions.expressions import Counting, Expr, Operation, reachable
from ...describe.ciphers import NONCE_BYTES
from ...ir.builder import bytes_of, words_of
from ...ir.nodes import U32, Node, Op, Relation
from ...program.blocks import NumberedBlocks, Numbering
from ...program.program import Kernel, Operand, Program
from ...program.workspace import Area, Held, Workspace, in_values
from ..counter import CTR, XOR
from .permuting import call_permutation
from .toolbox import Toolbox
from .vetted import deliver_xored

_PAIR = local(
    "encrypt_pair", "Encrypts two aligned blocks in place. They may be one.", "k", "a", "b"
)


def inline_kernel(tools: Toolbox, attr: Hashable) -> Kernel | None:
    """The rounds of a CIPHER with this attribute, if a loop may hold a copy of them."""
    if isinstance(attr, int) or not tools.habits.in_registers or tools.habits.is_vetted:
        return None
    if tools.engine.setting.parts > 1:  # masked rounds are long
        return None
    engine = tools.permutations.get(attr, tools.engine)
    has_one_copy = tools.runs_pairs or engine.primitive.variant.wants_one_copy
    return None if has_one_copy else engine.own_kernel()


def run_inline(tools: Toolbox, space: Workspace, kernel: Kernel, block: Held) -> Held:
    program, cipher = space.program, tools.construction.cipher
    order = "little" if tools.engine.form else cipher.order
    words = words_of(program.builder, cipher.word, space.registers(block), order)
    return in_values(bytes_of(program.inline(kernel.function, words), order))


def run_by_call(tools: Toolbox, space: Workspace, attr: Hashable, *blocks: Held) -> Held:
    if tools.runs_pairs:
        return _run_pair(tools, space, blocks)
    program, (block,) = space.program, blocks
    if isinstance(attr, int):  # a block of keystream is what the cipher makes of zeros
        size, nonce = program.block_bytes, space.gathered(block, aligned=False)
        result = space.writable([0] * size)
        address = space.address(result)
        _stream(program, (address, address, size), space.address(nonce), attr)
        return result
    if tools.is_keyed:
        source = space.gathered(block)
        result = space.reusable(source) or space.fresh(len(block))
        tools.engine.call_one(program, space.address(result), space.address(source))
        return result
    state = space.writable(block)
    call_permutation(tools, program, attr, space.address(state))
    return state


def _run_pair(tools: Toolbox, space: Workspace, blocks: Sequence[Held]) -> Held:
    """Run two blocks in place, or one as both of the pair."""

    def body(routine: Program) -> None:
        kernel, own, size = tools.engine.pair_kernel(), tools.workspace(routine), len(blocks[0])
        assert kernel
        places = [Area(each.node, size).cells() for each in routine.arguments[1:]]
        words = [routine.words(own.registers(place)) for place in places]
        lanes = islice(cycle(words), kernel.blocks)
        results = in_values(routine.run(kernel, [word for lane in lanes for word in lane]))
        for at, place in enumerate(places):
            own.store(place, results[at * size :][:size])

    held = [space.writable(block) for block in blocks]
    addresses = space.address(held[0]), space.address(held[-1])
    tools.routines.call(space.program, _PAIR, body, space.program.keys, *addresses)
    return [cell for block in held for cell in block]


def start_in_memory(space: Workspace, start: Held, counting: Counting) -> Held:
    """A keystream's first counter block, which its routine may change, or its nonce."""
    if counting.counter_bytes:
        return space.writable(start)
    return space.gathered(start[:NONCE_BYTES], aligned=False)


def xor_keystream(
    tools: Toolbox, space: Workspace, write: Expr, message: tuple[Node, Node, Node], start: Held
) -> None:
    """Make a WRITE_XORED. The `message` is out, in and length, and `start` is in memory."""
    program, address, width = space.program, space.address(start), write.attr.counter_bytes
    if space.habits.is_vetted:
        deliver_xored(tools, program, message, address, write.attr)
    elif not width:
        _stream(program, message, address, write.attr.first)
    elif width == len(start) and not any(map(_is_secret, reachable([write.args[2]]))):
        program.call(CTR.signature.name, program.keys, *message, address)
    else:
        signature = local(
            f"ctr{8 * width}",
            "XORs a message in counter mode. The counter may be secret, so no carry steers a jump.",
            *("k", "out", "in", "#length", "counter"),
        )
        body = partial(_secret_counter_mode, tools, width)
        tools.routines.call(program, signature, body, program.keys, *message, address)


def _is_secret(expr: Expr) -> bool:
    is_secret_input = expr.op is Operation.INPUT and expr.attr != "nonce"
    return is_secret_input or expr.op in (Operation.KEY, Operation.CIPHER, Operation.REPEAT)


def _stream(program: Program, message: tuple[Operand, ...], nonce: Node, first: int) -> None:
    number = program.node(first, U32)
    program.call(XOR.signature.name, program.keys, *message, nonce, number)


def _secret_counter_mode(tools: Toolbox, width: int, program: Program) -> None:
    _, out, source, left, counter = program.arguments
    engine, size = tools.engine, program.block_bytes
    # A byte-wide core has too few registers to count in, and its call costs little beside a block.
    if not engine.goes_block_by_block and tools.habits.word_bytes > 1:
        numbering, number = Numbering(size, counter_bytes=width), program.var(0)
        blocks = NumberedBlocks(
            out=out, xored=source, left=left, fixed=counter, number=number, numbering=numbering
        )
        engine.run(program, blocks)
        return
    keystream = program.buffer("block", size)
    with program.while_((left, Relation.NE, 0), out, source, left):
        engine.call_one(program, keystream, counter)
        count, routines = program.smaller(left, size), tools.workspace(program).bytes
        routines.combine(Op.XOR, out, source, keystream, count)
        program.advance(out, source, left, count)
        routines.increment(program.compute(Op.ADD, counter, size - width), width)

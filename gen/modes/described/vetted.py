"""Long outputs for a protection that vets them: each block is made in our own memory first."""

from collections.abc import Callable

from ...abi.signatures import local
from ...constructions.expressions import Counting
from ...ir.nodes import U32, Node, Op, Relation
from ...program.engine import Engine
from ...program.program import Program, Var
from ...program.workspace import Area, Held, Workspace
from ..counter import XOR
from .sums import wrapping_sum
from .toolbox import Toolbox


def deliver_zeros(space: Workspace, out: Node, length: Node) -> None:
    zeros = space.address(space.writable([0] * space.program.block_bytes))
    _deliver_blocks(space, Var(out), Var(length), lambda count: zeros)


def deliver_xored(
    tools: Toolbox,
    program: Program,
    message: tuple[Node, Node, Node],
    start: Node,
    counting: Counting,
) -> None:
    """Deliver a `message`, which is out, in and length, XORed with the keystream from `start`."""
    width = counting.counter_bytes

    def body(routine: Program) -> None:
        if width:
            _counter_mode(tools.workspace(routine), tools.engine, width)
        else:
            _stream(tools.workspace(routine), counting.first)

    name = f"ctr{8 * width}" if width else f"xor_from{counting.first}"
    signature = local(name, "Delivers a message, XORed.", "k", "out", "in", "#length", "start")
    tools.routines.call(program, signature, body, program.keys, *message, start)


def _counter_mode(space: Workspace, engine: Engine, width: int) -> None:
    program, size = space.program, space.program.block_bytes
    _, out, source, left, start = program.arguments
    counter = space.live["counter"] = Area(start.node, size, is_scratch=True).cells()
    block = program.buffer("block", size)

    def xored(count: Node) -> Node:
        engine.call_one(program, block, start)
        one: Held = [*[0] * (width - 1), 1]
        space.store(counter[-width:], wrapping_sum(space, counter[-width:], one, "big"))
        space.bytes.combine(Op.XOR, block, block, source, count)
        program.add(source, count)
        return block

    _deliver_blocks(space, out, left, xored, source)


def _stream(space: Workspace, first: int) -> None:
    program = space.program
    keys, out, source, left, nonce = program.arguments
    block, number = program.buffer("block", program.block_bytes), program.var(first, U32)

    def xored(count: Node) -> Node:
        program.call(XOR.signature.name, keys, block, source, count, nonce, number)
        program.add(source, count)
        program.add(number, 1)
        return block

    _deliver_blocks(space, out, left, xored, source, number)


def _deliver_blocks(
    space: Workspace, out: Var, left: Var, make: Callable[[Node], Node], *changing: Var
) -> None:
    """`make` is told how many bytes are next, at most a block, and gives their address."""
    program = space.program
    with program.while_((left, Relation.NE, 0), out, left, *changing):
        count = program.smaller(left, program.block_bytes).node
        space.deliver_bytes(out, make(count), count)
        program.add(out, count)
        program.subtract(left, count)

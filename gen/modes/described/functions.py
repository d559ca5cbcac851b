"""The functions of a described mode that take a whole message, and its setter."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext

from ...abi.module import STATUS_BAD_LENGTH, STATUS_BAD_TAG, STATUS_OK
from ...abi.signatures import Role
from ...constructions.expressions import MESSAGE, OUTPUT, Expr, Operation, reachable
from ...ir.nodes import BYTE, U32, Node, Relation
from ...program.program import Program, Var
from ...program.workspace import Area, Held, Workspace
from ..keys import SET_ENCRYPT_KEY
from .graph_writer import Givens, GraphWriter
from .plan import ModePlan
from .refusals import refuse_above, refuse_if, refuse_long_messages, refuse_unless_among
from .vetted import deliver_zeros

_BUFFERS = {Role.IN: MESSAGE, Role.OUT: OUTPUT, Role.NONCE: "nonce", Role.AD: "ad", Role.TAG: "tag"}
_LENGTHS = {Role.LENGTH: MESSAGE, Role.AD_LENGTH: "ad"}
_BOUND = {Role.NONCE_LENGTH: "nonce", Role.TAG_LENGTH: "tag"}


def arguments_of(program: Program) -> dict[Role, Node]:
    pairs = zip(program.signature.roles, program.arguments, strict=True)
    return {role: argument.node for role, argument in pairs}


def _named(given: Mapping[Role, Node], names: Mapping[Role, str]) -> dict[str, Node]:
    return {name: given[role] for role, name in names.items() if role in given}


def bound_lengths(plan: ModePlan, program: Program) -> dict[str, Node]:
    return {name: plan.bound_length(program, name) for name in _BOUND.values()}


def whole_message_writer(plan: ModePlan, program: Program, roots: Sequence[Expr]) -> GraphWriter:
    given = arguments_of(program)
    lengths = _named(given, _LENGTHS) | bound_lengths(plan, program)
    return plan.writer(program, roots, _named(given, _BUFFERS), lengths)


def one_shot(plan: ModePlan, function: str, program: Program) -> None:
    """Write `seal`, `open`, `mac`, `verify` or `hash`, from the description's `function`."""
    graph = plan.graphs[function]
    with admitted(plan, program):
        writer = whole_message_writer(plan, program, graph.roots)
        for effect in graph.writes:
            writer.write(effect)
        finish(plan, writer, graph.result)


@contextmanager
def admitted(plan: ModePlan, program: Program) -> Iterator[None]:
    """A region that runs unless the key was refused, or the message is too long."""
    given, start = arguments_of(program), program.result.node
    if Role.AD_LENGTH in given:
        refuse_long_messages(plan, program, given[Role.LENGTH])
        refuse_above(program, given[Role.AD_LENGTH], plan.construction.longest_ad)
    if "tag" in plan.length_places:
        refuse_if(program, plan.bound_length(program, "tag"), Relation.EQ, 0, STATUS_BAD_LENGTH)
    if program.result.node is start:
        yield
        return
    with program.when((program.result, Relation.EQ, STATUS_OK), program.result):
        program.result.node = program.node(STATUS_OK, U32)  # so that no register need keep it
        yield


def finish(plan: ModePlan, writer: GraphWriter, result: Expr) -> None:
    space, given = writer.space, arguments_of(writer.program)
    held = writer.take(result)[: plan.bounds["tag"][1]]
    if Role.NEW_TAG in given:
        give_tag(plan, space, held, given[Role.NEW_TAG])
    else:
        check_tag(plan, space, held, given[Role.TAG])


def give_tag(plan: ModePlan, space: Workspace, held: Held, tag: Node) -> None:
    """Store the tag or the digest."""
    if plan.bounds["tag"][0] == len(held):
        space.deliver(tag, held)
        return
    program, habits = space.program, space.habits
    length = Var(plan.bound_length(program, "tag"))
    # Most tags are whole, and those need no loop.
    has_shortcut = (habits.moves_words or habits.shuns_byte_loops) and not habits.is_vetted
    has_shortcut = has_shortcut and not space.is_long(len(held))
    if has_shortcut:
        with program.when((length, Relation.EQ, len(held))):
            space.deliver(tag, held)
    with program.when((length, Relation.NE, len(held))) if has_shortcut else nullcontext():
        space.deliver_bytes(tag, space.address(space.gathered(held, aligned=False)), length)


def check_tag(plan: ModePlan, space: Workspace, held: Held, tag: Node) -> None:
    """Compare the tag, and withhold the output if it is wrong."""
    program, given = space.program, arguments_of(space.program)
    computed = space.address(space.gathered(held, aligned=False))
    is_fixed = plan.bounds["tag"][0] == len(held)
    length = len(held) if is_fixed else plan.bound_length(program, "tag")
    difference = Var(space.bytes.compare(tag, computed, length))
    with program.when((difference, Relation.NE, 0), program.result):
        if Role.OUT in given and space.habits.is_vetted:
            deliver_zeros(space, given[Role.OUT], given[Role.LENGTH])
        elif Role.OUT in given:
            space.bytes.zero(given[Role.OUT], given[Role.LENGTH])
        program.result.node = program.node(STATUS_BAD_TAG, U32)


def set_key(plan: ModePlan, program: Program) -> None:
    given, construction = arguments_of(program), plan.construction
    lengths = _named(given, _BOUND)
    allowed = {"nonce": construction.nonce_lengths, "tag": construction.tag_lengths}
    for name, length in lengths.items():
        refuse_unless_among(program, length, allowed[name])
    program.store(program.keys, 0, program.node(0, BYTE))
    with program.when((program.result, Relation.EQ, STATUS_OK)):
        for name, (offset, type) in plan.length_places.items():
            value = program.resize(lengths[name], type)
            program.store(program.keys, offset, value, plan.tools.habits.is_native)
        if plan.tools.is_keyed:
            program.call(SET_ENCRYPT_KEY.signature.name, program.keys, given[Role.KEY])
        _keep_values(plan, program, Area(given[Role.KEY], construction.key_bytes, is_aligned=False))


def _keep_values(plan: ModePlan, program: Program, key: Area) -> None:
    keys = [each for each in reachable(plan.kept) if each.op is Operation.KEY]
    givens = Givens({}, {}, {each: lambda writer: key.cells() for each in keys})
    writer = GraphWriter(plan.tools, plan.loops, program, givens, list(plan.kept))
    structure = Area(program.keys.node, 0)
    for expr, offset in plan.kept.items():
        writer.space.store(structure.cells(offset, expr.size), writer.take(expr))

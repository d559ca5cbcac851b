"""Selection rules that put the bytes of a built-in key's round keys into instructions."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from ...gen.abi.key_immediate import KeyImmediate
from ...gen.backend.machine import Form, Value
from ...gen.backend.select import Selector
from ...gen.ir.nodes import KNOWN_EARLY, Node, Op
from . import instructions as a


@cache
def _with_names(form: Form) -> Form:
    """The form, with symbols for its immediates."""
    syntax = form.syntax.replace(":#x", "")
    return replace(form, syntax=syntax, meaning=None, accepts=lambda *immediates: True)


def _immediates(leaves: Sequence[Node], is_negated: bool = False) -> list[KeyImmediate]:
    rows = tuple(leaf.rows[0] if leaf.op is Op.EARLY else leaf for leaf in leaves)
    return [KeyImmediate(rows[: at + 1], is_negated) for at in range(len(rows))]


def select_round_key(selector: Selector, node: Node) -> None:
    selector.value(node).role = "precomputed"
    selector.emit(_with_names(a.LDI), [node], [], *_immediates([node]))


def with_key(selector: Selector, node: Node) -> bool:
    """Select an operation on a byte, if it can hold a round key. Say whether it can."""
    op = Op.SUB if node.op is Op.ADD else node.op
    if op not in a.IMMEDIATE or node.args[1].op is not Op.EARLY:
        return False
    immediates = _immediates(node.args[1:], node.op is Op.ADD)
    selector.emit(_with_names(a.IMMEDIATE[op]), [node], node.args[:1], *immediates)
    return True


def sum_with_key(
    selector: Selector,
    node: Node,
    results: list[Value],
    left: Sequence[Node],
    right: Sequence[Node],
) -> bool:
    """Likewise for a sum of several bytes."""
    kinds = {part.op for part in right}
    if Op.EARLY not in kinds or not kinds <= KNOWN_EARLY:
        return False
    immediates = _immediates(right, node.op is Op.WIDE_ADD)
    selector.emit(_with_names(a.subtract_constant(len(right))), results, left, *immediates)
    return True

"""Checks a gadget on every sharing of every input, by other means than the search uses."""

from collections import Counter
from collections.abc import Sequence
from itertools import product

from ...errors import CheckError
from .circuit import KINDS, Gadget
from .function import BooleanFunction

_Wires = dict[str, int]


def check(gadget: Gadget, function: BooleanFunction) -> None:
    """Raise CheckError unless it is correct, first-order secure by value, and uniform."""
    groups = _runs(gadget)
    for output, table in function.tables.items():
        first, second = gadget.outputs[output]
        for expected, runs in zip(table, groups, strict=True):
            if any(wires[first] ^ wires[second] != expected for wires in runs):
                raise CheckError(f"the gadget is wrong: {first} ^ {second} is not {output}")
    for gate in gadget.gates:
        if len({sum(wires[gate.wire] for wires in runs) for runs in groups}) > 1:
            raise CheckError(f"the gadget leaks: the mean of `{gate}` depends on the inputs")
    for output, (first, _) in gadget.outputs.items():
        if not _are_uniform([first], groups):
            raise CheckError(f"the gadget is not uniform: the shares of {output} are biased")
    if gadget.jointly_uniform and not is_jointly_uniform(gadget):
        raise CheckError("the gadget is not jointly uniform: its outputs' masks are related")


def is_jointly_uniform(gadget: Gadget) -> bool:
    return _are_uniform([first for first, _ in gadget.outputs.values()], _runs(gadget))


def _are_uniform(names: Sequence[str], groups: list[list[_Wires]]) -> bool:
    for runs in groups:
        counts = Counter(tuple(wires[name] for name in names) for wires in runs)
        if len(counts) != 2 ** len(names) or len(set(counts.values())) != 1:
            return False
    return True


def _runs(gadget: Gadget) -> list[list[_Wires]]:
    """Every wire's value, by the inputs and then by their masks."""
    every = list(product((0, 1), repeat=len(gadget.inputs)))
    return [[_run(gadget, values, masks) for masks in every] for values in every]


def _run(gadget: Gadget, values: Sequence[int], masks: Sequence[int]) -> _Wires:
    wires = {}
    for name, value, mask in zip(gadget.inputs, values, masks, strict=True):
        wires[f"{name}0"], wires[f"{name}1"] = mask, value ^ mask
    for gate in gadget.gates:
        wires[gate.wire] = KINDS[gate.kind].compute(*(wires[name] for name in gate.operands)) & 1
    return wires

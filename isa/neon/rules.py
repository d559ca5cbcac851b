"""Selection rules for SIMD operations. Each target supplies its own forms."""

from collections.abc import Callable
from typing import NamedTuple

from ...gen.backend.machine import Form
from ...gen.backend.select import Selector
from ...gen.ir.nodes import Across, Node, Op
from ...gen.ir.simd import SIMD_BYTES

SIMD_BANK = 1


class SimdForms(NamedTuple):
    """One target's SIMD instructions. Most are by the lanes' width in bits."""

    plain: Callable[[Op | Across, int], Form]  # those that need no rule of their own
    insert_right: Callable[[int], Form]  # shifts the second operand into the first
    swap_halves: Callable[[int], Form]
    broadcast: Callable[[int, int], Form]  # also by the number of registers
    repeat: Callable[[int], Form]  # by the number of the byte
    constant: Form  # of one repeated byte


def select_simd(selector: Selector, node: Node, forms: SimdForms) -> None:
    bits, count = node.type.bits, node.type.size // SIMD_BYTES
    if node.op is Op.CONST:
        return selector.emit(forms.constant, [node], [], node.value & 255)
    if node.op is Op.PART:
        return selector.part(node)
    if node.op is Op.BROADCAST:
        pointer, keys = selector.all_parts(node, 1), selector.all_parts(node, count, SIMD_BANK)[1:]
        for key in keys:
            key.role = "precomputed"
        return selector.emit(forms.broadcast(bits, len(keys)), pointer + keys, node.args)
    kind, amount = node.simd
    if kind is Op.ROR:
        assert amount is not None
        return _rotate(selector, node, amount, forms)
    if kind is Across.REPEAT:
        assert amount is not None
        return selector.emit(forms.repeat(amount), [node], node.args)
    results = selector.all_parts(node, count, SIMD_BANK) if count > 1 else [selector.value(node)]
    immediates = [amount] if kind in (Op.SHL, Op.SHR) else []
    return selector.emit(forms.plain(kind, bits), results, node.args, *immediates)


def _rotate(selector: Selector, node: Node, amount: int, forms: SimdForms) -> None:
    bits = node.type.bits
    if 2 * amount == bits > 8:
        return selector.emit(forms.swap_halves(bits), [node], node.args)
    left = forms.plain(Op.SHL, bits)
    shifted = selector.temporary(left, node.args, bits - amount, bank=SIMD_BANK)
    return selector.emit(forms.insert_right(bits), [node], [shifted, *node.args], amount)

"""How many instructions a call may run before it is taken to hang."""

from ..abi.module import Module
from ..abi.signatures import Signature
from ..constructions.expressions import Operation
from ..ir.nodes import Node, Op, nodes
from .mode_lengths import expressions, loop_blocks

_TABLE_BYTES_AN_OPERATION = 32
_OPERATIONS_A_STEP = 300  # of a mode's graph: the costliest is a product in a field
_INSTRUCTIONS_AN_OPERATION = 100  # far above what any back end needs: this only ends a hang
_PROTECTION_FACTOR = 20
_SELF_TEST_BLOCKS = 8
_HEAVY = (Operation.CIPHER, Operation.FIELD_PRODUCT, Operation.WORDS, Operation.LOOP)


class InstructionLimits:
    def __init__(self, module: Module) -> None:
        self._module, cipher = module, module.cipher
        operations = sum(map(_weight, nodes(cipher.forward.body)))
        operations += cipher.block_bytes + cipher.key_bytes + 100
        if construction := module.construction:
            self._least_block = loop_blocks(construction)[0]
            self._steps = 1 + sum(each.op in _HEAVY for each in expressions(construction))
            operations += _OPERATIONS_A_STEP
        self._a_block = operations * _INSTRUCTIONS_AN_OPERATION
        self._a_block *= 1 if module.protection == "none" else _PROTECTION_FACTOR

    def of(self, signature: Signature, length: int) -> int:
        """For a call that is given `length` bytes."""
        module = self._module
        length += 0 if signature.parameters else _SELF_TEST_BLOCKS * module.cipher.block_bytes
        if module.construction:
            calls = 1 if signature.parameters else len(module.signatures)  # the self-test's
            blocks = 2 * length // self._least_block + self._steps + 2 * module.batch_blocks
            return calls * blocks * self._a_block
        blocks = length // module.cipher.block_bytes + (2 if signature.one_shot else 0)
        if signature.is_serial and module.is_sliced_or_masked:
            blocks *= module.batch_blocks
        return (blocks + 2 * module.batch_blocks) * self._a_block


def _weight(node: Node) -> int:
    """In plain operations. A table may be computed or read whole, and a product made bit by bit."""
    if node.op is Op.LOOKUP:
        return 1 + node.table.size // _TABLE_BYTES_AN_OPERATION
    return node.type.bits if node.op is Op.MUL else 1

"""Writes `P_selftest`, which runs known answers on the device. It calls functions by roles."""

from collections.abc import Mapping, Sequence
from functools import partial, reduce

from ..abi.module import STATUS_FAILED
from ..abi.signatures import Role, Signature
from ..describe.ciphers import NONCE_BYTES
from ..ir.nodes import BYTE, U32, Op, Relation
from ..program.program import Operand, Program

SELFTEST = Signature(
    "selftest",
    (),
    "Runs known answers. Returns OK if all are right.",
    "uint32_t",
    is_companion=True,
)


def write_selftest(
    program: Program,
    tested: Sequence[Signature],
    setters: Mapping[str, Signature],
    key_bytes: int,
    batch_blocks: int,
) -> None:
    """Run the cipher's first vector, if there is one, through each of the `tested` functions.

    A bulk function gets a batch of blocks and one more. `key_bytes` is the largest structure's.
    """
    is_bulk = any(signature.is_bulk for signature in tested)
    test = _SelfTest(program, key_bytes, batch_blocks + 1 if is_bulk else 1)
    for setter in dict.fromkeys(signature.setter for signature in tested):
        if setter in setters:
            program.copy_table(test.given, test.key)
            program.checked_call(setters[setter], test.keys, test.given)
        for signature in (each for each in tested if each.setter == setter):
            test.run(signature)


class _SelfTest:
    def __init__(self, program: Program, key_bytes: int, blocks: int) -> None:
        self.program, self.cipher, self.blocks = program, program.setting.cipher, blocks
        cipher, size = self.cipher, program.block_bytes
        self.key, self.input = _pattern(cipher.key_bytes), _pattern(size)[::-1]
        for vector in cipher.vectors[:1]:
            self.key, self.input = bytes.fromhex(vector.key), bytes.fromhex(vector.input)[:size]
        self.keys = program.buffer("schedule", key_bytes)
        self.text = program.buffer("text", size * blocks)
        self.given = program.buffer("given", max(cipher.key_bytes, size, NONCE_BYTES))
        self.in_text = b""  # what its first block is known to hold

    def run(self, signature: Signature) -> None:
        program, cipher, roles = self.program, self.cipher, signature.roles
        size, count = program.block_bytes, self.blocks if signature.is_bulk else 1
        message, start = [bytes(size)] * count, b""
        if Role.NONCE in roles:
            start = _pattern(NONCE_BYTES)
        elif Role.COUNTER_BLOCK in roles or Role.IV in roles:
            start = self.input
        if signature.backward:
            message[0] = cipher.interpret(cipher.forward, self.key, self.input)
        elif not start:
            message[0] = self.input
        if signature.is_bulk:
            program.zero(self.text, size * count)
            self.in_text = bytes(size)
        if message[0] != self.in_text:
            program.copy_table(self.text, message[0])
        if start:
            program.copy_table(self.given, start)
        arguments: dict[Role, Operand] = {
            **dict.fromkeys((Role.OUT, Role.IN, Role.IN_PLACE), self.text),
            **dict.fromkeys((Role.COUNTER_BLOCK, Role.IV, Role.NONCE), self.given),
            Role.KEYS: self.keys,
            Role.BLOCKS: count,
            Role.LENGTH: size * count,
            Role.NUMBER: program.node(1, U32),
        }
        program.checked_call(signature, *(arguments[role] for role in roles))
        function = cipher.backward if signature.backward else cipher.forward
        assert function
        assert signature.reference
        primitive = partial(cipher.interpret, function, self.key)
        self.expect_sum(signature.reference(primitive, message, start, 1)[0])

    def expect_sum(self, expected: bytes) -> None:
        """XOR every block of the text into the first, so that one block of a table checks all."""
        program, size = self.program, self.program.block_bytes
        if len(expected) > size:
            at = program.var(size)
            with program.repeat_while((at, Relation.NE, len(expected)), at):
                later = program.compute(Op.ADD, self.text, at)
                program.xor_bytes(self.text, self.text, later, size)
                program.add(at, size)
        blocks = (int.from_bytes(expected[at : at + size]) for at in range(0, len(expected), size))
        self.expect(reduce(int.__xor__, blocks).to_bytes(size))

    def expect(self, first_block: bytes) -> None:
        program, at = self.program, self.program.var(0)
        difference, self.in_text = program.var(0, BYTE), first_block
        with program.repeat_while((at, Relation.NE, len(first_block)), at, difference):
            found = program.load(BYTE, self.text, at, public=True)  # the test's key is no secret
            wrong = program.compute(Op.XOR, found, program.table_byte(first_block, at))
            difference.node = program.compute(Op.OR, difference, wrong)
            program.add(at, 1)
        whole = program.var(program.resize(difference, program.setting.size))
        with program.when((whole, Relation.NE, 0), program.result):
            program.result.node = program.node(STATUS_FAILED, U32)


def _pattern(size: int) -> bytes:
    return bytes(at * 29 % 251 for at in range(size))

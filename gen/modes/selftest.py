"""Writes `P_selftest`, which runs known answers on the device. It calls functions by roles."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial, reduce

from ..abi.module import STATUS_FAILED
from ..abi.signatures import Role, Signature
from ..describe.ciphers import NONCE_BYTES
from ..ir.nodes import BYTE, U32, Data, KeyedBytes, Op, Relation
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
    Where the functions take a key and have no setter, the answers are for the built-in key.
    """
    is_bulk = any(signature.is_bulk for signature in tested)
    is_built_in = any(each.key_type and each.setter not in setters for each in tested)
    test = _SelfTest(program, key_bytes, batch_blocks + 1 if is_bulk else 1, is_built_in)
    for setter in dict.fromkeys(signature.setter for signature in tested):
        if setter in setters:
            program.copy_table(test.given, test.key)
            program.checked_call(setters[setter], test.keys, test.given)
        for signature in (each for each in tested if each.setter == setter):
            test.run(signature)


class _SelfTest:
    def __init__(self, program: Program, key_bytes: int, blocks: int, is_built_in: bool) -> None:
        self.program, self.cipher, self.blocks = program, program.setting.cipher, blocks
        cipher, size = self.cipher, program.block_bytes
        self.key, self.input = pattern(cipher.key_bytes), pattern(size)[::-1]
        for vector in cipher.vectors[:1]:
            self.key, self.input = bytes.fromhex(vector.key), bytes.fromhex(vector.input)[:size]
        self.is_built_in = is_built_in  # then nothing reads `keys`
        self.text = program.buffer("text", size * blocks)
        self.keys = self.text if is_built_in else program.buffer("schedule", key_bytes)
        self.given = program.buffer("given", max(cipher.key_bytes, size, NONCE_BYTES))
        self.in_text: bytes | Data = b""  # what its first block is known to hold

    def under_key(self, block: Callable[[bytes], bytes]) -> bytes | Data:
        """A block that the key decides. A built-in key is not known until the file is written."""
        size = self.program.block_bytes
        if self.is_built_in:
            return Data(8, (0,) * size, keyed=(KeyedBytes(0, size, block),))
        return block(self.key)

    def run(self, signature: Signature) -> None:
        program, roles = self.program, signature.roles
        size, count = program.block_bytes, self.blocks if signature.is_bulk else 1
        start = b""
        if Role.NONCE in roles:
            start = pattern(NONCE_BYTES)
        elif Role.COUNTER_BLOCK in roles or Role.IV in roles:
            start = self.input
        first_block = partial(self.first_block, signature, start)
        first = self.under_key(first_block) if signature.backward else first_block(self.key)
        if signature.is_bulk:
            program.zero(self.text, size * count)
            self.in_text = bytes(size)
        if first != self.in_text:
            program.copy_table(self.text, first)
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
        self.sum_blocks(count)
        self.expect(self.under_key(partial(self.expected_sum, signature, start, count)))

    def first_block(self, signature: Signature, start: bytes, key: bytes) -> bytes:
        """The message's first block. The others are zeros."""
        if signature.backward:
            return self.cipher.interpret(self.cipher.forward, key, self.input)
        return bytes(self.program.block_bytes) if start else self.input

    def expected_sum(self, signature: Signature, start: bytes, count: int, key: bytes) -> bytes:
        cipher, size = self.cipher, self.program.block_bytes
        function = cipher.backward if signature.backward else cipher.forward
        assert function
        assert signature.reference
        message = [self.first_block(signature, start, key), *[bytes(size)] * (count - 1)]
        output, _ = signature.reference(partial(cipher.interpret, function, key), message, start, 1)
        blocks = (int.from_bytes(output[at : at + size]) for at in range(0, len(output), size))
        return reduce(int.__xor__, blocks).to_bytes(size)

    def sum_blocks(self, count: int) -> None:
        """XOR every block of the text into the first, so that one block of a table checks all."""
        program, size = self.program, self.program.block_bytes
        if count > 1:
            at = program.var(size)
            with program.repeat_while((at, Relation.NE, size * count), at):
                later = program.compute(Op.ADD, self.text, at)
                program.xor_bytes(self.text, self.text, later, size)
                program.add(at, size)

    def expect(self, first_block: bytes | Data) -> None:
        program, at = self.program, self.program.var(0)
        difference, self.in_text = program.var(0, BYTE), first_block
        with program.repeat_while((at, Relation.NE, program.block_bytes), at, difference):
            found = program.load(BYTE, self.text, at, public=True)  # only pass or fail steers code
            wrong = program.compute(Op.XOR, found, program.table_byte(first_block, at))
            difference.node = program.compute(Op.OR, difference, wrong)
            program.add(at, 1)
        whole = program.var(program.resize(difference, program.setting.size))
        with program.when((whole, Relation.NE, 0), program.result):
            program.result.node = program.node(STATUS_FAILED, U32)


def pattern(size: int) -> bytes:
    return bytes(at * 29 % 251 for at in range(size))

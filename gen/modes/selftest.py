"""`P_selftest`: known answers, to run on the device."""

from collections.abc import Callable, Mapping, Sequence
from functools import reduce

from ..abi.module import STATUS_FAILED, STATUS_OK
from ..describe.ciphers import NONCE_BYTES
from ..ir.nodes import BYTE, U32, Node, Op, Relation
from ..program.program import Program


def selftest(new: Callable[[str], Program], key_sizes: Mapping[str, int], batch: int) -> Program:
    """It runs the cipher's first vector, if there is one, and a batch of blocks and one more."""
    test = _Test(new("selftest"), max(key_sizes.values(), default=0), batch + 1)
    kinds = {"block": test.block, "stream": test.stream, "permutation": test.permutation}
    kinds[test.cipher.kind]()
    return test.program.returning(test.status)


class _Test:
    def __init__(self, program: Program, schedule_bytes: int, blocks: int) -> None:
        self.program, self.cipher, self.blocks = program, program.setting.cipher, blocks
        cipher, size = self.cipher, program.block_bytes
        self.status = program.var(STATUS_OK, U32)
        self.key, self.input = _pattern(cipher.key_bytes), _pattern(size)[::-1]
        for vector in cipher.vectors[:1]:
            self.key = bytes.fromhex(vector.key)
            if cipher.kind != "stream":
                self.input = bytes.fromhex(vector.input)[:size]
        self.schedule = program.buffer("schedule", schedule_bytes)
        self.text = program.buffer("text", size * (blocks if cipher.key_words else 1))
        self.given = program.buffer("given", max(cipher.key_bytes, size, NONCE_BYTES))

    def forward(self, data: bytes, counter: int = 0) -> bytes:
        return self.cipher.interpret(self.cipher.forward, self.key, data, counter)

    def call(self, name: str, *arguments: Node | int) -> None:
        self.program.checked_call(self.status, name, *arguments)

    def fill(self, buffer: Node, data: bytes) -> None:
        self.program.copy_table(buffer, data)

    def expect(self, expected: bytes) -> None:
        """Of the first block of the text."""
        program, at = self.program, self.program.var(0)
        difference = program.var(0, BYTE)
        with program.repeat_while((at, Relation.NE, len(expected)), at, difference):
            pair = program.load(BYTE, self.text, at), program.table_byte(expected, at)
            difference.node = program.compute(Op.OR, difference, program.compute(Op.XOR, *pair))
            program.add(at, 1)
        whole = program.var(program.resize(difference, program.setting.size))
        with program.when((whole, Relation.NE, 0), self.status):
            self.status.node = program.node(STATUS_FAILED, U32)

    def expect_sum(self, blocks: Sequence[bytes]) -> None:
        """XOR every block of the text into the first."""
        program, size = self.program, self.program.block_bytes
        at = program.var(size)
        with program.repeat_while((at, Relation.NE, size * len(blocks)), at):
            program.xor_bytes(self.text, self.text, program.compute(Op.ADD, self.text, at), size)
            program.add(at, size)
        self.expect(reduce(int.__xor__, map(int.from_bytes, blocks)).to_bytes(size))

    def set_key(self, verb: str) -> None:
        self.fill(self.given, self.key)
        self.call(f"set_{verb}_key", self.schedule, self.given)

    def block(self) -> None:
        size, text = self.program.block_bytes, self.text
        self.set_key("encrypt")
        self.program.zero(text, size * self.blocks)
        self.fill(self.given, self.input)
        self.call("ctr", self.schedule, text, text, size * self.blocks, self.given)
        first = int.from_bytes(self.input)
        counters = [((first + at) % 256**size).to_bytes(size) for at in range(self.blocks)]
        self.expect_sum([self.forward(counter) for counter in counters])
        self.fill(text, self.input)
        self.call("encrypt", self.schedule, text, text)
        self.expect(self.forward(self.input))
        if self.cipher.backward:
            self.set_key("decrypt")
            self.call("decrypt", self.schedule, text, text)
            self.expect(self.input)

    def stream(self) -> None:
        length, nonce = self.program.block_bytes * self.blocks, _pattern(NONCE_BYTES)
        self.set_key("encrypt")
        self.program.zero(self.text, length)
        self.fill(self.given, nonce)
        first = self.program.node(1, U32)
        self.call("xor", self.schedule, self.text, self.text, length, self.given, first)
        self.expect_sum([self.forward(nonce, 1 + at) for at in range(self.blocks)])

    def permutation(self) -> None:
        self.fill(self.text, self.input)
        self.call("permute", self.text)
        self.expect(self.forward(self.input))
        if self.cipher.backward:
            self.call("inverse", self.text)
            self.expect(self.input)


def _pattern(size: int) -> bytes:
    return bytes(at * 29 % 251 for at in range(size))

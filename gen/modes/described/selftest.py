"""Writes `P_selftest` for a described mode: a known answer, and a forgery that must fail."""

from collections.abc import Callable, Mapping
from functools import cache

from ...abi.module import STATUS_BAD_TAG, STATUS_FAILED
from ...abi.signatures import Role, Signature
from ...constructions.construction import Computed
from ...ir.nodes import BYTE, U32, Data, KeyedBytes, Node, Op, Relation
from ...program.program import Operand, Program, Var
from ..selftest import pattern
from .plan import ModePlan

_AD_BYTES = 5
_STREAMING = ("init", "update")


class ModeSelfTest:
    """Runs each function that is `present` on a message of two blocks and a few bytes."""

    def __init__(self, plan: ModePlan, program: Program, present: Mapping[str, Signature]) -> None:
        self.plan, self.program, self.present = plan, program, present
        self.bytes = plan.tools.workspace(program).bytes
        construction, lengths = plan.construction, plan.fixed or plan.construction.usual_lengths
        self.nonce_length, self.tag_length = lengths["nonce"], lengths["tag"]
        self.length = min(2 * program.block_bytes + 3, construction.longest(self.nonce_length))
        self.ad_length = (
            min(_AD_BYTES, construction.longest_ad) if construction.kind == "aead" else 0
        )
        # One pattern is the key, the nonce, the associated data and the message.
        self.pattern = pattern(max(construction.key_bytes, self.nonce_length, self.length))
        self.given = program.buffer("given", len(self.pattern))
        self.text = program.buffer("text", self.length + self.tag_length)
        self.tag = program.compute(Op.ADD, self.text, self.length)
        self.answer = self._table(self.length + self.tag_length, cache(self._answer))

    def write(self, key_bytes: int, state_bytes: int) -> None:
        program = self.program
        keys = program.buffer("schedule", key_bytes) if "set_key" in self.present else self.given
        has_state = "init" in self.present
        state = program.buffer("state", state_bytes) if has_state else self.given
        self.arguments: dict[Role, Operand] = {
            **dict.fromkeys((Role.KEYS, Role.NEW_KEYS), keys),
            **dict.fromkeys((Role.STATE, Role.NEW_STATE, Role.LAST_STATE), state),
            **dict.fromkeys((Role.KEY, Role.NONCE, Role.AD), self.given),
            **dict.fromkeys((Role.TAG, Role.NEW_TAG), self.tag),
            **dict.fromkeys((Role.IN, Role.OUT), self.text),
            **{Role.LENGTH: self.length, Role.AD_LENGTH: self.ad_length},
            **{Role.NONCE_LENGTH: self.nonce_length, Role.TAG_LENGTH: self.tag_length},
        }
        program.copy_table(self.given, self.pattern)
        self.bytes.copy(self.text, self.given, self.length)
        for name in filter(self.present.__contains__, ("set_key", *_STREAMING)):
            self._call(self.present[name])
        for signature in (each for each in self.present.values() if each.is_public):
            if Role.NEW_TAG in signature.roles:
                self._try_making(signature)
            elif Role.TAG in signature.roles:
                self._try_checking(signature)

    def _try_making(self, signature: Signature) -> None:
        self.bytes.zero(self.tag, self.tag_length)
        self._call(signature)
        self._expect(self.answer)

    def _try_checking(self, signature: Signature) -> None:
        program = self.program
        program.copy_table(self.text, self.answer)
        self._call(signature)
        self._fail_unless(self.bytes.compare(self.text, self.given, self.length), 0)
        program.copy_table(self.text, self.answer)
        last = self.tag_length - 1
        program.store(
            self.tag, last, program.compute(Op.XOR, program.load(BYTE, self.tag, last), 1)
        )
        status = program.call(signature.name, *self._arguments(signature), result=U32)
        self._fail_unless(status, STATUS_BAD_TAG)

    def _arguments(self, signature: Signature) -> list[Operand]:
        return [self.arguments[role] for role in signature.roles]

    def _call(self, signature: Signature) -> None:
        if signature.has_status:
            self.program.checked_call(signature, *self._arguments(signature))
        else:
            self.program.call(signature.name, *self._arguments(signature))

    def _expect(self, table: Data) -> None:
        expected = self.program.buffer("expected", table.size)
        self.program.copy_table(expected, table)
        self._fail_unless(self.bytes.compare(self.text, expected, table.size), 0)

    def _fail_unless(self, value: Node, wanted: int) -> None:
        program = self.program
        with program.when((Var(value), Relation.NE, wanted), program.result):
            program.result.node = program.node(STATUS_FAILED, U32)

    def _answer(self, key: bytes) -> bytes:
        """The text as a function must leave it: the output or else the message, and the tag."""
        construction, message = self.plan.construction, self.pattern[: self.length]
        nonce, ad = self.pattern[: self.nonce_length], self.pattern[: self.ad_length]
        function = next(iter(construction.functions))
        computed: Computed = construction.run(function, message, key, nonce, ad, self.tag_length)
        return (computed.output or message) + computed.tag

    def _table(self, size: int, value: Callable[[bytes], bytes]) -> Data:
        """A table that the key decides. A built-in key is not known until the file is written."""
        if self.plan.fixed is not None:
            return Data(8, (0,) * size, keyed=(KeyedBytes(0, size, value),))
        return Data(8, tuple(value(self.pattern[: self.plan.construction.key_bytes])))

"""A module, built, and the unfaulted calls that make its key structures and states."""

import hashlib
from dataclasses import replace

from ...abi.module import STATUS_OK, Module
from ...abi.signatures import Role
from ..oracle import oracle_for
from .golden import Golden, GoldenRecorder
from .junk import JunkKind, kind_of
from .packets import PacketCalls
from .rig import build_firmware
from .scenario import Scenario, faulted_calls, make_scenario, piece_of, shape_of
from .verdict import SILENT, Verdict

WINDOW_MARK = "/* @window */"


class DeviceUnderTest:
    def __init__(self, module: Module) -> None:
        self._module, self._oracle = module, oracle_for(module.cipher)
        self._source = module.source.split("\n")
        self._key_structures: dict[tuple[str, int, int], bytes] = {}
        self.firmware = build_firmware(module)
        self.recorder = GoldenRecorder(self.firmware)
        self._packets = PacketCalls(module, self.recorder) if module.construction else None
        self.sha256 = hashlib.sha256(module.source.encode()).hexdigest()
        numbered = enumerate(self._source, 1)
        self.window = {line for line, text in numbered if text.rstrip().endswith(WINDOW_MARK)}

    def text(self, line: int) -> str:
        return self._source[line - 1].strip().removesuffix(WINDOW_MARK).strip()

    def excepting(self, verdict: Verdict, in_register: bool, line: int) -> Verdict:
        is_excepted = verdict == SILENT and in_register and line in self.window
        return (*verdict, "silent_in_window") if is_excepted else verdict

    def golden(self, function: str, seed: int, index: int) -> Golden:
        """The run of one of `faulted_calls`."""
        if self._packets:
            return self._packets.golden(*faulted_calls(self._module)[function], seed, index)
        scenario = self._prepared(function, seed, index)
        if kind_of(index) is JunkKind.LEFTOVERS:
            # By turns, the earlier call has other buffers and lengths, or the very same.
            earlier = self._prepared(function, seed + 1, index if index // len(JunkKind) % 2 else 0)
            self.recorder.record(earlier)  # which refuses a call that is wrong
            scenario = replace(scenario, earlier=earlier)
        golden = self.recorder.record(scenario)
        return replace(golden, sequels=self._sequels(golden)) if scenario.state.size else golden

    def _prepared(self, function: str, seed: int, index: int) -> Scenario:
        """Make the call with its state: an update's own; for an `_init`, junk or an older one."""
        state, roles = b"", self._module.signatures[function].roles
        if Role.STATE in roles:
            state = self._state(function, seed, index)
        elif Role.NEW_STATE in roles and shape_of(self._module, function, index).done:
            state = self._state(function, seed + 1, index)
        return self._scenario(function, seed, index, state)

    def _partner(self, function: str, role: Role) -> str:
        partner = self._module.partner(self._module.signatures[function], role)
        assert partner
        return partner.name

    def _state(self, function: str, seed: int, index: int) -> bytes:
        start = self._partner(function, Role.NEW_STATE)
        state = self.recorder.record(self._scenario(start, seed, index)).state
        if piece := range(shape_of(self._module, function, index).done):
            return self._updated(function, seed, index, state, piece).state
        return state

    def _sequels(self, golden: Golden) -> tuple[Golden, ...]:
        """The updates on the rest of the block and then the next, up to the counter's limit."""
        scenario, block = golden.scenario, self._module.cipher.block_bytes
        function, seed, index = scenario.function, scenario.seed, scenario.index
        piece = piece_of(self._module, function, index)
        start = piece.stop if scenario.expected_status == STATUS_OK else piece.start
        boundary = start - start % block + block
        sequels, state = list[Golden](), golden.state
        for piece in (range(start, boundary), range(boundary, boundary + block)):
            update = self._updated(function, seed, index, state, piece)
            if update.scenario.expected_status != STATUS_OK:
                # A state that has lost its place may refuse a block, and yet allow a byte.
                return *sequels, self._updated(function, seed, index, state, piece[:1])
            sequels.append(update)
            state = update.state
        return tuple(sequels)

    def _updated(self, function: str, seed: int, index: int, state: bytes, piece: range) -> Golden:
        update = self._partner(function, Role.STATE)
        return self.recorder.record(self._scenario(update, seed, index, state, piece))

    def _scenario(
        self, function: str, seed: int, index: int, state: bytes = b"", piece: range | None = None
    ) -> Scenario:
        signature = self._module.signatures[function]
        is_keyed = Role.KEYS in signature.roles and not self._module.built_in_key
        keys = self._key_structure(signature.setter, seed, index) if is_keyed else b""
        return make_scenario(self._module, self._oracle, function, seed, index, keys, state, piece)

    def _key_structure(self, setter: str, seed: int, index: int) -> bytes:
        if (setter, seed, index) not in self._key_structures:
            golden = self.recorder.record(self._scenario(setter, seed, index))
            self._key_structures[setter, seed, index] = golden.output
        return self._key_structures[setter, seed, index]

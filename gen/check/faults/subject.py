"""A module, built, and the unfaulted calls that make its key structures and states."""

import hashlib
from dataclasses import replace

from ...abi.module import STATUS_OK, Module
from ..interface import Role
from ..oracle import oracle_for
from .golden import Golden, Recorder
from .junk import Kind, kind_of
from .rig import build_firmware
from .scenario import STREAMING, Scenario, make_scenario, piece_of, shape_of, signature_of
from .verdict import SILENT, Verdict

WINDOW_MARK = "/* @window */"


class Subject:
    def __init__(self, module: Module) -> None:
        self._module, self._oracle = module, oracle_for(module.cipher)
        self._source = module.source.split("\n")
        self._schedules: dict[tuple[str, int, int], bytes] = {}
        mode = "xor" if module.cipher.kind == "stream" else "ctr"
        self._init, self._update = f"{mode}_init", f"{mode}_update"
        self.firmware = build_firmware(module)
        self.recorder = Recorder(self.firmware)
        self.sha256 = hashlib.sha256(module.source.encode()).hexdigest()
        numbered = enumerate(self._source, 1)
        self.window = {line for line, text in numbered if text.rstrip().endswith(WINDOW_MARK)}

    def text(self, line: int) -> str:
        return self._source[line - 1].strip().removesuffix(WINDOW_MARK).strip()

    def excepting(self, verdict: Verdict, in_register: bool, line: int) -> Verdict:
        is_excepted = verdict == SILENT and in_register and line in self.window
        return (*verdict, "silent_in_window") if is_excepted else verdict

    def golden(self, function: str, seed: int, index: int) -> Golden:
        scenario = self._prepared(function, seed, index)
        if kind_of(index) is Kind.LEFTOVERS:
            # By turns, the earlier call has other buffers and lengths, or the very same.
            earlier = self._prepared(function, seed + 1, index if index // len(Kind) % 2 else 0)
            self.recorder.record(earlier)  # which refuses a call that is wrong
            scenario = replace(scenario, earlier=earlier)
        golden = self.recorder.record(scenario)
        return replace(golden, sequels=self._sequels(golden)) if function in STREAMING else golden

    def _prepared(self, function: str, seed: int, index: int) -> Scenario:
        """An update goes on with its message. An `_init` gets junk, or another message's state."""
        state = b""
        if function == self._update:
            state = self._state(seed, index)
        elif function == self._init and shape_of(self._module, function, index).done:
            state = self._state(seed + 1, index)
        return self._scenario(function, seed, index, state)

    def _state(self, seed: int, index: int) -> bytes:
        state = self.recorder.record(self._scenario(self._init, seed, index)).state
        if piece := range(shape_of(self._module, self._update, index).done):
            return self._updated(seed, index, state, piece).state
        return state

    def _sequels(self, golden: Golden) -> tuple[Golden, ...]:
        """The rest of the block and then the next one, up to the counter's limit."""
        scenario, block = golden.scenario, self._module.cipher.block_bytes
        seed, index = scenario.seed, scenario.index
        piece = piece_of(self._module, scenario.function, index)
        start = piece.stop if scenario.expected_status == STATUS_OK else piece.start
        boundary = start - start % block + block
        sequels, state = list[Golden](), golden.state
        for piece in (range(start, boundary), range(boundary, boundary + block)):
            update = self._updated(seed, index, state, piece)
            if update.scenario.expected_status != STATUS_OK:
                # A state that has lost its place may refuse a block, and yet allow a byte.
                return *sequels, self._updated(seed, index, state, piece[:1])
            sequels.append(update)
            state = update.state
        return tuple(sequels)

    def _updated(self, seed: int, index: int, state: bytes, piece: range) -> Golden:
        return self.recorder.record(self._scenario(self._update, seed, index, state, piece))

    def _scenario(
        self, function: str, seed: int, index: int, state: bytes = b"", piece: range | None = None
    ) -> Scenario:
        signature = signature_of(function)
        is_keyed = Role.SCHEDULE in signature.roles
        schedule = self._schedule(signature.setter, seed, index) if is_keyed else b""
        return make_scenario(
            self._module, self._oracle, function, seed, index, schedule, state, piece
        )

    def _schedule(self, setter: str, seed: int, index: int) -> bytes:
        if (setter, seed, index) not in self._schedules:
            golden = self.recorder.record(self._scenario(setter, seed, index))
            self._schedules[setter, seed, index] = golden.output
        return self._schedules[setter, seed, index]

"""The calls of a described mode that faults are injected into, on true packets and on forgeries."""

import random
from dataclasses import replace
from typing import NamedTuple

from ...abi.module import STATUS_BAD_LENGTH, STATUS_BAD_TAG, STATUS_OK, Module
from ...abi.signatures import Role
from ..described.oracle import ModeInputs, ModeOracle
from ..mode_lengths import loop_blocks
from .golden import Golden, GoldenRecorder
from .junk import JunkKind, JunkWords, kind_of
from .scenario import CHANGED_DATA, NOWHERE, WRONG_TAG, Scenario, lay_out, open_memory
from .shapes import packets

_STATES = (Role.NEW_STATE, Role.STATE, Role.LAST_STATE)


class _TrialPacket(NamedTuple):
    """What a call is given, and what it must make of that."""

    inputs: ModeInputs
    sent: bytes  # the ciphertext, or else the message
    tag: bytes
    piece: range  # of the message, for an update
    status: int = STATUS_OK


class PacketCalls:
    """Makes each call, after the unfaulted ones that give it a key structure and a state."""

    def __init__(self, module: Module, recorder: GoldenRecorder) -> None:
        assert module.construction
        self._module, self._recorder, self._construction = module, recorder, module.construction
        self._oracle = ModeOracle(module.construction)
        self._block = loop_blocks(module.construction)[-1]
        self._structures: dict[tuple[int, int], bytes] = {}

    def golden(self, function: str, forgery: str, seed: int, index: int) -> Golden:
        true = self._packet(seed, index)
        packet = self._forged(true, forgery, index) if forgery else true
        scenario = replace(self._prepared(function, seed, index, packet), forgery=forgery)
        if kind_of(index) is JunkKind.LEFTOVERS:
            # A forgery follows the packet that it was made from, which has left its tag behind.
            other = (seed, index) if forgery else (seed + 1, index * (index // len(JunkKind) % 2))
            earlier = self._prepared(function, *other, self._packet(*other))
            self._recorder.record(earlier)  # which refuses a call that is wrong
            scenario = replace(scenario, earlier=earlier)
        golden = self._recorder.record(scenario)
        if not scenario.state.size or packet.status != STATUS_OK:
            return golden
        return replace(golden, sequels=self._sequels(golden, packet))

    def _packet(self, seed: int, index: int) -> _TrialPacket:
        module, construction, shapes = self._module, self._construction, packets(self._block)
        shape, chance = shapes[index % len(shapes)], random.Random(f"packet {seed} {index}")
        lengths = dict(module.fixed_lengths or construction.usual_lengths)
        if shape.is_brief and not module.fixed_lengths:
            lengths = {"nonce": construction.nonce_lengths[0], "tag": construction.tag_lengths[0]}
        ad_length = min(shape.ad, construction.longest_ad) if construction.kind == "aead" else 0
        length = min(shape.length, construction.longest(lengths["nonce"]))
        key = module.built_in_key or chance.randbytes(module.key_length)
        nonce, ad, message = map(chance.randbytes, (lengths["nonce"], ad_length, length))
        inputs = ModeInputs(key, nonce, ad, message, lengths["tag"])
        output, tag = self._oracle.answer(inputs)
        is_refused = shape.is_refused and self._named(Role.NEW_KEYS)
        status = STATUS_BAD_LENGTH if is_refused else STATUS_OK
        return _TrialPacket(
            inputs, output or inputs.message, tag, range(shape.done, length), status
        )

    def _forged(self, true: _TrialPacket, forgery: str, index: int) -> _TrialPacket:
        """Change one bit; or add to the data, which a loop that ends early would not notice."""
        refused = true._replace(status=STATUS_BAD_TAG if true.status == STATUS_OK else true.status)
        if forgery == WRONG_TAG:
            return refused._replace(tag=_flipped(true.tag, -1 - index))
        assert forgery == CHANGED_DATA
        is_longest = len(true.sent) == self._construction.longest(len(true.inputs.nonce))
        if true.sent and (index % 2 or is_longest):
            changed = refused._replace(sent=_flipped(true.sent, -1 - index))
        else:
            changed = refused._replace(sent=true.sent + b"\x01")
        # Under a weak cipher the old tag may still be right, and then this would be no forgery.
        if self._tag_of(changed) == true.tag:
            return changed._replace(tag=_flipped(true.tag, -1 - index))
        return changed

    def _tag_of(self, packet: _TrialPacket) -> bytes:
        """The right tag for what is sent."""
        key, nonce, ad, *_ = packet.inputs
        function = "open" if self._construction.kind == "aead" else "mac"
        return self._construction.run(function, packet.sent, key, nonce, ad, packet.tag).tag

    def _named(self, role: Role) -> str:
        """The first function that takes this role, if there is one."""
        return next((name for name, s in self._module.signatures.items() if role in s.roles), "")

    def _prepared(self, function: str, seed: int, index: int, packet: _TrialPacket) -> Scenario:
        """Make the call with its state. An `init` gets junk, or the state of another message."""
        roles, state, piece = self._module.signatures[function].roles, b"", packet.piece
        if Role.STATE in roles:
            state = self._state(seed, index, packet, piece.start)
        elif Role.LAST_STATE in roles:
            state = self._state(seed, index, packet, len(packet.sent))
        elif Role.NEW_STATE in roles and piece.start:
            state = self._state(seed + 1, index, self._packet(seed + 1, index), piece.start)
        return self._scenario(function, seed, index, packet, state)

    def _state(self, seed: int, index: int, packet: _TrialPacket, done: int) -> bytes:
        """The state after so many bytes."""
        if packet.status == STATUS_BAD_TAG:  # only the last call can tell
            packet = packet._replace(status=STATUS_OK)
        state, packet = b"", packet._replace(piece=range(done))
        for role in (Role.NEW_STATE, Role.STATE):
            call = self._scenario(self._named(role), seed, index, packet, state)
            state = self._recorder.record(call).state
        return state

    def _sequels(self, golden: Golden, packet: _TrialPacket) -> tuple[Golden, ...]:
        """The calls that end the message."""
        scenario, state, sequels = golden.scenario, golden.state, []
        is_new = Role.NEW_STATE in self._module.signatures[scenario.function].roles
        packet = packet._replace(piece=range(len(packet.sent)))
        for role in (Role.STATE, Role.LAST_STATE) if is_new else (Role.LAST_STATE,):
            call = self._scenario(self._named(role), scenario.seed, scenario.index, packet, state)
            sequels.append(self._recorder.record(call))
            state = sequels[-1].state
        return tuple(sequels)

    def _key_structure(self, seed: int, index: int) -> bytes:
        if (seed, index) not in self._structures:
            call = self._scenario(
                self._named(Role.NEW_KEYS), seed, index, self._packet(seed, index)
            )
            self._structures[seed, index] = self._recorder.record(call).output
        return self._structures[seed, index]

    def _scenario(
        self, function: str, seed: int, index: int, packet: _TrialPacket, state: bytes = b""
    ) -> Scenario:
        """Odd keys work in place. A new tag follows the output, so that one span holds both."""
        module, (key, nonce, ad, message, tag_length) = self._module, packet.inputs
        roles, chance = module.signatures[function].roles, random.Random(f"old {seed} {index}")
        data, result = (packet.sent, message) if Role.TAG in roles else (message, packet.sent)
        if Role.STATE in roles:
            data = packet.sent[packet.piece.start : packet.piece.stop]
        written = len(data) * (Role.OUT in roles)
        result = result[:written] + packet.tag * (Role.NEW_TAG in roles)
        old = chance.randbytes(written + tag_length * (Role.NEW_TAG in roles))
        in_place = Role.OUT in roles and index % 2 == 1
        old = data + old[written:] if in_place else old

        held = {Role.KEY: key, Role.NEW_KEYS: chance.randbytes(module.key_bytes)}
        held |= {Role.NONCE: nonce, Role.AD: ad, Role.TAG: packet.tag}
        held |= dict.fromkeys(_STATES, state) | ({} if in_place else {Role.IN: data})
        if Role.KEYS in roles and not module.built_in_key:
            held[Role.KEYS] = self._key_structure(seed, index)
        held = {role: held[role] for role in roles if role in held} | {Role.OUT: old}
        sizes = {r: module.state_bytes if r in _STATES else len(each) for r, each in held.items()}
        spans = lay_out(sizes, index)
        out = spans[Role.OUT]
        values = {Role.KEYS: 0, Role.IN: out.start, Role.NEW_TAG: out.start + written}
        values |= {role: span.start for role, span in spans.items()}
        values |= {Role.LENGTH: len(data), Role.AD_LENGTH: len(ad), Role.NONCE_LENGTH: len(nonce)}
        too_long = self._construction.tag_lengths[-1] + 1
        values[Role.TAG_LENGTH] = too_long if packet.status == STATUS_BAD_LENGTH else tag_length
        arguments = tuple(values[role] for role in roles)
        expected = {STATUS_OK: result, STATUS_BAD_TAG: bytes(written), STATUS_BAD_LENGTH: old}
        regions = [*spans.values(), *open_memory(module)]
        return Scenario(
            function=function,
            seed=seed,
            index=index,
            key=key,
            input=data,
            arguments=arguments,
            contents={span.start: held[role] for role, span in spans.items()},
            junk=JunkWords(arguments, regions, tempts=packet.status != STATUS_OK),
            output=spans.get(Role.NEW_KEYS, out),
            keys=spans.get(Role.KEYS, NOWHERE),
            counter=NOWHERE,
            counts_on_failure=False,
            state=next((spans[role] for role in _STATES if role in spans), NOWHERE),
            expected=None if Role.NEW_KEYS in roles else expected[packet.status],
            expected_counter=b"",
            expected_status=packet.status,
        )


def _flipped(data: bytes, place: int) -> bytes:
    changed = bytearray(data)
    changed[place % len(data)] ^= 1 << place % 8
    return bytes(changed)

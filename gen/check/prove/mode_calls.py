"""What each function of a described mode must do, in terms of its description."""

from collections.abc import Mapping
from itertools import accumulate, pairwise
from typing import NamedTuple

from ...abi.module import STATUS_BAD_LENGTH, STATUS_BAD_TAG, STATUS_OK, STATUS_TOO_LONG
from ...abi.signatures import Role, Signature
from ...constructions.expressions import buffers_under
from ...symbolic.terms import InputKind, Symbolic, SymbolicBytes, is_zero, join, select, xor
from ..program import Executable
from .caller import CaseCaller, Passed
from .common_claims import NULL, Keying
from .counters import CounterSet
from .mode_description import ModeResult, ModeTerms, described
from .nonce_counters import NonceByte, counter_sources, has_public_counter, public_nonce
from .placements import BufferPlaces

_USUAL_COUNTER = CounterSet(1)


class ModeMessage(NamedTuple):
    """The lengths of a call's buffers, and their places. An empty one at offset 0 is null."""

    length: int
    ad: int
    nonce: int
    tag: int
    places: BufferPlaces = BufferPlaces()
    pieces: tuple[int, ...] | None = None  # their lengths, if it is not just one
    is_forged: bool = False  # it comes with any wrong tag, and else with a right one
    counter: CounterSet | None = None  # of a public counter whose low bytes are the nonce's

    @property
    def binding(self) -> dict[Role, int]:
        """What the setter is told."""
        return {Role.NONCE_LENGTH: self.nonce, Role.TAG_LENGTH: self.tag}

    def __str__(self) -> str:
        facts = [f"{self.length} bytes {self.places}"]
        facts += [] if self.pieces is None else [f"in pieces of {list(self.pieces)}"]
        facts += [str(self.counter)] if self.counter else []
        facts += [f"{self.ad} of associated data"] if self.ad else []
        facts += [f"{self.nonce} of nonce"] if self.nonce else []
        return ", ".join([*facts, f"{self.tag} of {'wrong ' * self.is_forged}tag"])


class _LastCall(NamedTuple):
    """What the last call on a message must do."""

    status: Symbolic
    tag: SymbolicBytes  # to give it, or else for it to write
    output: SymbolicBytes | None = None  # None: it must write nothing


class ModeCalls:
    """A wrong tag is the right one XOR an unknown that is not zero, so one case covers them all.

    If `open` reads the tag that it is given, that is an unknown itself, supposed right or wrong.
    """

    def __init__(self, program: Executable) -> None:
        assert program.module.construction
        self._program, self._construction = program, program.module.construction
        self._keying = Keying(program)
        self._has_public_counter = has_public_counter(self._construction)
        opening = self._construction.graphs.get("open")
        self._reads_tag = bool(opening and "tag" in buffers_under(opening.roots))

    def run(self, function: Signature, message: ModeMessage, caller: CaseCaller) -> None:
        if Role.TAG in function.roles:
            self._run_check(function, message, caller)
            return
        output, tag, _ = self._made(given := self._given(message, caller))
        caller.describe([*output, *tag])
        keys = self._keying.structure(caller, function, message.binding)
        self._make_calls(function, message, caller, keys, given, _LastCall(STATUS_OK, tag, output))

    def _run_check(self, function: Signature, message: ModeMessage, caller: CaseCaller) -> None:
        given, result, error = self._received(function, message, caller)
        assert given.tag
        caller.describe([*result.output, *result.tag, *given.tag])
        keys = self._keying.structure(caller, function, message.binding)
        is_right = caller.suppose(is_zero(join(8, *error)), int(not message.is_forged))
        output = tuple(select(is_right, byte, 0) for byte in result.output)
        outcome = _LastCall(select(is_right, STATUS_OK, STATUS_BAD_TAG), given.tag, output)
        self._make_calls(function, message, caller, keys, given, outcome)

    def run_too_long(
        self,
        function: Signature,
        message: ModeMessage,
        claimed: Mapping[Role, int],
        caller: CaseCaller,
    ) -> None:
        """The call is told of lengths that its buffers do not have."""
        keys = self._keying.structure(caller, function, message.binding)
        outcome = _LastCall(STATUS_TOO_LONG, caller.unknown("tag", message.tag))
        given = self._given(message, caller)
        arguments = self._arguments(function, message, caller, given, outcome)
        caller.call(function, {**arguments, Role.KEYS: keys, **claimed}, None, outcome.status)

    def run_refused(
        self,
        functions: list[Signature],
        message: ModeMessage,
        binding: Mapping[Role, int] | None,
        caller: CaseCaller,
    ) -> None:
        """Each function refuses a key whose `binding` the setter has refused, or a wiped one."""
        module, alignment = self._program.module, self._program.key_alignments["key"]
        structure: SymbolicBytes = (0,) * module.key_bytes
        if binding:
            setter = module.signatures["set_key"]
            # A refusal may leave the old nonce length, on which readers branch, so it is known.
            usable = self._keying.fill(caller, setter, message.binding)
            arguments: dict[Role, Symbolic | Passed] = {
                Role.NEW_KEYS: Passed(usable, alignment, is_written=True),
                Role.KEY: Passed(self._keying.key(caller)),
                **binding,
            }
            structure = caller.call(setter, arguments, None, STATUS_BAD_LENGTH)[Role.NEW_KEYS]
        keys = Passed(structure, alignment)
        given = self._given(message, caller)
        outcome = _LastCall(STATUS_BAD_LENGTH, caller.unknown("tag", message.tag))
        for function in functions:
            self._make_calls(function, message, caller, keys, given, outcome)

    def any_tag(self, message: ModeMessage, caller: CaseCaller) -> SymbolicBytes:
        return self._made(self._given(message, caller)).tag

    def counter_sources(self, message: ModeMessage) -> list[NonceByte]:
        return counter_sources(self._construction, *message[:4]) if self._has_public_counter else []

    def _nonce(self, message: ModeMessage, caller: CaseCaller) -> SymbolicBytes:
        if not self._has_public_counter:
            return caller.unknown("nonce", message.nonce, InputKind.PUBLIC)
        counter = message.counter or _USUAL_COUNTER
        return public_nonce(caller, message.nonce, self.counter_sources(message), counter)

    def _given(self, message: ModeMessage, caller: CaseCaller) -> ModeTerms:
        return ModeTerms(
            self._keying.key(caller),
            self._nonce(message, caller),
            caller.unknown("ad", message.ad),
            caller.unknown("data", message.length),
            message.tag,
        )

    def _made(self, given: ModeTerms) -> ModeResult:
        """By `seal`, `mac` or `hash`."""
        return described(self._construction, next(iter(self._construction.functions)), given)

    def _open(self, given: ModeTerms) -> ModeResult:
        return described(self._construction, "open", given)

    def _received(
        self, function: Signature, message: ModeMessage, caller: CaseCaller
    ) -> tuple[ModeTerms, ModeResult, SymbolicBytes]:
        """What a function that checks a tag is given, what it computes, and the tag's error."""
        given, opens = self._given(message, caller), Role.OUT in function.roles
        if not (opens and self._reads_tag):
            result = self._open(given) if opens else self._made(given)
            if not message.is_forged:
                return given._replace(tag=result.tag), result, ()
            error = caller.unknown("error in the tag", message.tag, InputKind.FORGERY)
            return given._replace(tag=tuple(map(xor, result.tag, error))), result, error
        tag = caller.unknown("tag", message.tag)
        result = self._open(given := given._replace(tag=tag))
        return given, result, tuple(map(xor, result.tag, tag))

    def _make_calls(
        self,
        function: Signature,
        message: ModeMessage,
        caller: CaseCaller,
        keys: Passed | int,
        given: ModeTerms,
        outcome: _LastCall,
    ) -> None:
        arguments = {**self._arguments(function, message, caller, given, outcome), Role.KEYS: keys}
        if function.one_shot:
            status = outcome.status if outcome.output is None else STATUS_OK
            state = self._pass_pieces(function, message, caller, keys, given.message, status)
            if Role.LAST_STATE not in function.roles:
                return
            arguments[Role.LAST_STATE] = Passed(state, self._program.state_alignment)
        results = {Role.OUT: outcome.output, Role.NEW_TAG: outcome.tag}
        wanted = {role: each for role, each in results.items() if each and role in function.roles}
        caller.call(function, arguments, None if outcome.output is None else wanted, outcome.status)

    def _pass_pieces(
        self,
        function: Signature,
        message: ModeMessage,
        caller: CaseCaller,
        keys: Passed | int,
        data: SymbolicBytes,
        status: Symbolic,
    ) -> SymbolicBytes:
        """Gives the state after them."""
        module, offset = self._program.module, self._program.state_alignment
        room = caller.room("state", module.state_bytes, offset)
        start = {Role.KEYS: keys, Role.NEW_STATE: room}
        state = caller.call(module.signatures["init"], start, None, status)[Role.NEW_STATE]
        pieces = (len(data),) if message.pieces is None else message.pieces
        ends = () if Role.NEW_STATE in function.roles else accumulate(pieces, initial=0)
        for first, last in pairwise(ends):
            arguments = {
                Role.KEYS: keys,
                Role.STATE: Passed(state, offset, is_written=True),
                Role.IN: _buffer(data[first:last], message.places.input),
                Role.LENGTH: last - first,
            }
            state = caller.call(module.signatures["update"], arguments, None, status)[Role.STATE]
        return state

    def _arguments(
        self,
        function: Signature,
        message: ModeMessage,
        caller: CaseCaller,
        given: ModeTerms,
        outcome: _LastCall,
    ) -> dict[Role, Symbolic | Passed]:
        (offset, output, other, _), may_write = message.places, outcome.output is not None
        is_in_place = output is None and Role.OUT in function.roles
        source = _buffer(given.message, offset, is_in_place and may_write)
        arguments = {
            Role.IN: source,
            Role.OUT: source,
            Role.LENGTH: message.length,
            Role.NONCE: _buffer(given.nonce, other),
            Role.AD: _buffer(given.ad, offset),
            Role.AD_LENGTH: message.ad,
            Role.TAG: Passed(outcome.tag, other),
        }
        if Role.NEW_TAG in function.roles:
            old = caller.room("tag", message.tag).contents
            arguments[Role.NEW_TAG] = Passed(old, other, may_write)
        if Role.OUT in function.roles and output is not None:
            old = caller.room("output", message.length).contents
            arguments[Role.OUT] = _buffer(old, output, may_write)
        return dict(arguments)


def _buffer(contents: SymbolicBytes, offset: int, is_written: bool = False) -> Passed | int:
    return Passed(contents, offset, is_written) if contents or offset else NULL

"""What each function of a cipher's own interface must do, in terms of the description."""

from itertools import accumulate, pairwise
from typing import NamedTuple

from ...abi.module import STATUS_OK, STATUS_TOO_LONG, STREAM_BLOCKS
from ...abi.signatures import Role, Signature
from ...symbolic.terms import InputKind, Symbolic, SymbolicBytes, join, split, xor
from ..program import Executable
from .caller import CallArguments, CaseCaller, Passed
from .common_claims import Keying
from .counters import CounterSet
from .description import DescribedPrimitive
from .placements import BufferPlaces

NUMBER_BYTES = 4  # of a stream cipher's counter
_NONCE_BYTES = 12


class CipherMessage(NamedTuple):
    length: int
    places: BufferPlaces
    counter: CounterSet | None = None
    pieces: tuple[int, ...] = ()  # the lengths of all but the last, if it comes in pieces

    def __str__(self) -> str:
        facts = [f"{self.length} bytes {self.places}"]
        facts += [str(self.counter)] if self.counter else []
        facts += [f"in pieces that start with {list(self.pieces)}"] if self.pieces else []
        return ", ".join(facts)


class _Expected(NamedTuple):
    data: SymbolicBytes
    output: SymbolicBytes
    start: dict[Role, Symbolic | SymbolicBytes]  # the counter, IV, nonce and number
    end: dict[Role, SymbolicBytes]  # those of them that the call changes
    limit: int | None = None  # the most bytes that it may take


class CipherCalls:
    """Decryption is given what encryption makes of any plaintext, and must give that back.

    Then encryption is one-to-one, so those are all the ciphertexts, and no inverse is trusted.
    """

    def __init__(self, program: Executable, primitive: DescribedPrimitive) -> None:
        self._program, self._primitive = program, primitive
        self._block, self._keying = program.module.cipher.block_bytes, Keying(program)

    def run(self, function: Signature, message: CipherMessage, caller: CaseCaller) -> None:
        expected = self._expect(function.one_shot or function, message, caller)
        caller.describe([*expected.data, *expected.output])
        caller.describe(byte for each in expected.end.values() for byte in each)
        given: dict[Role, Symbolic | Passed] = {
            role: Passed(value, message.places.other, is_written=role in expected.end)
            if isinstance(value, tuple)
            else value
            for role, value in expected.start.items()
        }
        given[Role.KEYS] = self._keying.structure(caller, function)
        if function.one_shot:
            self._run_in_pieces(function, message, caller, expected, given)
        else:
            self._call(function, caller, given, expected, message.places, slice(0, message.length))

    def first_block(self, caller: CaseCaller) -> SymbolicBytes:
        key = self._keying.key(caller)
        if self._program.module.cipher.kind == "stream":
            return self._primitive(key, _nonce(caller), 1)
        return self._primitive(key, caller.unknown("data", self._block))

    def _run_in_pieces(
        self,
        function: Signature,
        message: CipherMessage,
        caller: CaseCaller,
        expected: _Expected,
        given: CallArguments,
    ) -> None:
        module, offset = self._program.module, message.places.other
        start = module.partner(function, Role.NEW_STATE)
        assert start
        opening = {**given, Role.NEW_STATE: caller.room("state", module.state_bytes, offset)}
        if Role.COUNTER_BLOCK in given:
            counter = given[Role.COUNTER_BLOCK]
            assert isinstance(counter, Passed)
            opening[Role.NONCE] = Passed(counter.contents, offset)
        state = caller.call(start, opening)[Role.NEW_STATE]
        ends = [*accumulate(message.pieces, initial=0), message.length]
        for first, last in pairwise(ends if function is not start else ()):
            arguments = {Role.KEYS: given[Role.KEYS], Role.STATE: Passed(state, offset, True)}
            part = slice(first, last)
            state = self._call(function, caller, arguments, expected, message.places, part)

    def _call(
        self,
        function: Signature,
        caller: CaseCaller,
        given: CallArguments,
        expected: _Expected,
        places: BufferPlaces,
        part: slice,
    ) -> SymbolicBytes:
        """Pass a part of the message. Gives the state that the call leaves, if it has one."""
        data, is_refused = expected.data[part], (expected.limit or part.stop) < part.stop
        is_in_place = places.output is None
        output = source = Passed(data, places.input, is_written=is_in_place and not is_refused)
        if places.output is not None:
            old = caller.room("output", len(data)).contents
            output = Passed(old, places.output, is_written=not is_refused)
        arguments = {**given, Role.IN: source, Role.IN_PLACE: source, Role.OUT: output}
        arguments |= {Role.LENGTH: len(data), Role.BLOCKS: len(data) // self._block}
        wanted = {Role.OUT: expected.output[part], Role.IN_PLACE: expected.output, **expected.end}
        wanted = {role: wanted[role] for role in function.roles if role in wanted}
        status = STATUS_TOO_LONG if is_refused else STATUS_OK
        left = caller.call(function, arguments, None if is_refused else wanted, status)
        return left.get(Role.STATE, ())

    def _expect(self, function: Signature, message: CipherMessage, caller: CaseCaller) -> _Expected:
        key, plain = self._keying.key(caller), caller.unknown("data", message.length)
        if message.counter:
            return self._counted(function, message.counter, key, plain, caller)
        is_chained = Role.IV in function.roles
        chain = [caller.unknown("iv", self._block if is_chained else 0, InputKind.PUBLIC)]
        for at in range(0, len(plain), self._block):
            block = plain[at : at + self._block]
            chain.append(self._primitive(key, _xored(block, chain[-1]) if is_chained else block))
        cipher = tuple(byte for block in chain[1:] for byte in block)
        texts = (cipher, plain) if function.backward else (plain, cipher)
        return _Expected(*texts, {Role.IV: chain[0]}, {Role.IV: chain[-1]} if is_chained else {})

    def _counted(
        self,
        function: Signature,
        counter: CounterSet,
        key: SymbolicBytes,
        plain: SymbolicBytes,
        caller: CaseCaller,
    ) -> _Expected:
        is_stream = Role.NUMBER in function.roles
        size = NUMBER_BYTES if is_stream else self._block
        upper, count = counter.upper(caller, size), -(-len(plain) // self._block)
        steps = (counter.plus(upper, size, at) for at in range(count + 1))
        counters = [(low, *split(high, 8, size - 1)) for low, high in steps]
        if not is_stream:
            blocks = [each[::-1] for each in counters]
            stream = [byte for each in blocks[:-1] for byte in self._primitive(key, each)]
            start, end = Role.COUNTER_BLOCK, {Role.COUNTER_BLOCK: blocks[-1]}
            return _Expected(plain, _xored(plain, stream), {start: blocks[0]}, end)
        nonce, numbers = _nonce(caller), [join(8, *c) for c in counters]
        stream = [byte for each in numbers[:-1] for byte in self._primitive(key, nonce, each)]
        # Any set that comes near the last block is a single value.
        limit = (STREAM_BLOCKS - numbers[0]) * self._block if isinstance(numbers[0], int) else None
        given: dict[Role, Symbolic | SymbolicBytes] = {Role.NONCE: nonce, Role.NUMBER: numbers[0]}
        return _Expected(plain, _xored(plain, stream), given, {}, limit)


def _nonce(caller: CaseCaller) -> SymbolicBytes:
    return caller.unknown("nonce", _NONCE_BYTES, InputKind.PUBLIC)


def _xored(a: SymbolicBytes, b: SymbolicBytes | list[Symbolic]) -> SymbolicBytes:
    return tuple(map(xor, a, b))

"""The lengths and placements at which a described mode is proved."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from ...abi.signatures import Role, Signature
from ...constructions.expressions import MESSAGE, Operation
from ..mode_lengths import expressions, loop_blocks, not_allowed, sampled, thresholds
from ..program import Executable
from .caller import Claim, ProofCase
from .common_claims import Keying, selftest_claim, wipe_claim
from .counters import LOW_VALUES, CounterSet
from .mode_calls import ModeCalls, ModeMessage
from .placements import BufferPlaces, Placements

_FURTHEST_THRESHOLD = 260  # in bytes; it takes in a length that outgrows one byte
_BUFFERS = {MESSAGE: "a message", "ad": "associated data", "nonce": "a nonce"}
_UNREAD = "only its status, accesses and timing, since no function here ends a message"
_COUNTERS = (
    "every carry of a secret counter; of one that starts at a constant, those that these "
    "lengths reach"
)

ModeFamily = tuple[str, list[ProofCase]]
"""Some cases, and what they cover in words."""


def mode_claims(program: Executable) -> list[Claim]:
    return [_ModeFamilies(program, each).claim() for each in program.module.signatures.values()]


class _ModeFamilies:
    """The cases for one function. The longest come first, so that the rest repeat their work."""

    def __init__(self, program: Executable, function: Signature) -> None:
        module = program.module
        assert module.construction
        self._program, self._module, self._function = program, module, function
        self._construction = construction = module.construction
        self._calls, self._placements = ModeCalls(program), Placements(program.platform)
        self._turns = self._placements.in_turn()
        self._block, *_ = blocks = loop_blocks(construction)
        self._longest = (2 * module.batch_blocks + 1) * blocks[-1]
        self._longest_ad = (2 * module.batch_blocks + 1) * loop_blocks(construction, "ad")[-1]
        self._largest_size = 256**program.platform.pointer_bytes - 1
        self._is_aead = construction.kind == "aead"
        self._has_keystream = any(e.op is Operation.WRITE_XORED for e in expressions(construction))
        self._usual = ModeMessage(1, 0, module.usual_length("nonce"), module.usual_length("tag"))
        is_fixed = bool(module.fixed_lengths)
        self._nonces = [self._usual.nonce] if is_fixed else construction.nonce_lengths
        self._tags = [self._usual.tag] if is_fixed else construction.tag_lengths

    def claim(self) -> Claim:
        function = self._function
        if function.sets_key:
            return self._setter_claim()
        if Role.REFRESHED in function.roles:
            return Keying(self._program).refresher_claim(function)
        if Role.WIPED in function.roles:
            return wipe_claim(self._program, function)
        if not function.parameters:
            return selftest_claim(function)
        families = [each for each in self._families() if each[1]]
        cases = [case for _, cases in families for case in cases]
        is_inner = function.one_shot and Role.LAST_STATE not in function.roles
        later = [*self._taking(Role.STATE), *self._taking(Role.LAST_STATE)] if is_inner else []
        readers = [each.name for each in later if each is not function]
        covers = [words for words, _ in families]
        covers += [_UNREAD] * bool(is_inner and not self._taking(Role.LAST_STATE))
        covers += [_COUNTERS] * self._has_keystream
        covers += ["the right tag and every wrong one, throughout"] * (Role.TAG in function.roles)
        return Claim(function.name, covers, cases, readers)

    def _families(self) -> Iterator[ModeFamily]:
        roles = self._function.roles
        if Role.NEW_STATE in roles:
            yield "any state before it", self._cases([self._usual])
        elif Role.STATE in roles:
            yield from self._pieces()
        else:
            yield self._message_lengths()
            yield from self._ad_lengths() if self._is_aead else ()
            yield from self._bindings()
            yield from self._thresholds()
            yield from self._counters() if self._is_aead else ()
            yield from self._limits() if self._is_aead else ()
        if self._function.key_type and not self._module.built_in_key:
            refused = [None, self._bad_bindings()[0]]
            cases = [self._refusal([self._function], each) for each in refused]
            yield "it refuses a wiped key, and a good one that the setter then refused", cases

    def _message_lengths(self) -> ModeFamily:
        most = self._most(self._usual.nonce)
        lengths = range(most, -1, -1)
        if self._is_aead:
            pairs, placed = self._placements.of_lengths(lengths, 0)
            placed = f"with no associated data, {placed}"
        else:
            pairs, placed = self._only_read(lengths)
        if self._function.one_shot:
            placed = f"in one piece, {placed}"
        messages = [self._usual._replace(length=n, places=places) for n, places in pairs]
        messages.append(self._usual._replace(length=0))
        words = f"each length from 0 to {most} bytes, {placed}; a null pointer for no bytes"
        return words, self._cases(messages)

    def _ad_lengths(self) -> Iterator[ModeFamily]:
        most = min(self._longest_ad, self._construction.longest_ad)
        pairs, placed = self._only_read(range(most, 0, -1))
        messages = [self._usual._replace(ad=n, places=places) for n, places in pairs]
        words = f"each length of associated data from 1 to {most} bytes, with one byte of message"
        yield f"{words}, {placed}", self._cases(messages)
        longest = self._most(self._usual.nonce)
        messages = [self._usual._replace(length=n, ad=most) for n in (longest, 0) if most]
        words = f"{most} bytes of associated data with a message of 0 or {longest}"
        yield words, self._cases(self._placed(messages))

    def _only_read(self, lengths: Sequence[int]) -> tuple[list[tuple[int, BufferPlaces]], str]:
        """Places for a buffer that is not written, and those in words."""
        turns = self._placements.only_read()
        pairs = [(n, each) for n in lengths[:1] for each in self._placements.of_longest_input()]
        pairs += ((n, next(turns)) for n in lengths[1:])
        return pairs, self._placements.turns_in_words()

    def _bindings(self) -> Iterator[ModeFamily]:
        usual, nonces = self._usual, sampled(self._nonces, self._block)[::-1]
        if len(nonces) > 1:
            messages = self._placed(usual._replace(nonce=each) for each in nonces)
            messages += [usual._replace(nonce=0)] * (0 in nonces)  # as a null pointer
            words = f"nonces of {_listed(nonces)} bytes, on one byte; elsewhere of {usual.nonce}"
            yield words, self._cases(messages)
            # Its counter may start anywhere, where that of the usual nonce is a constant.
            size = self._construction.cipher.block_bytes
            other = min(set(nonces) - {usual.nonce}, key=lambda each: (abs(each - size), each))
            most = self._most(other)
            messages = self._placed([usual._replace(length=most, nonce=other)])
            yield f"{most} bytes with a nonce of {other}", self._cases(messages)
        if len(self._tags) > 1:
            messages = self._placed(usual._replace(tag=each) for each in self._tags)
            words = f"tags of {_listed(self._tags)} bytes, on one byte; elsewhere of {usual.tag}"
            yield words, self._cases(messages)

    def _thresholds(self) -> Iterator[ModeFamily]:
        """Lengths past the others, around which the description does something else."""
        usual, construction = self._usual, self._construction
        others = {MESSAGE: usual.length, "ad": usual.ad, "nonce": usual.nonce, "tag": usual.tag}
        spans = {MESSAGE: (0, construction.longest(usual.nonce))}
        tried = {MESSAGE: range(self._longest + 1), "ad": range(self._longest_ad + 1)}
        if self._is_aead:
            spans |= {
                "ad": (0, construction.longest_ad),
                "nonce": (self._nonces[0], self._nonces[-1]),
            }
        for name, span in spans.items():
            known = tried.get(name) or sampled(self._nonces, self._block)
            lengths = [
                each
                for each in thresholds(construction, name, others, span)[::-1]
                if each <= _FURTHEST_THRESHOLD and each not in known
                if name != "nonce" or each in self._nonces
            ]
            field = "length" if name == MESSAGE else name
            changes: list[dict[str, Any]] = [{field: each} for each in lengths]
            messages = self._placed(usual._replace(**each) for each in changes)
            yield f"{_BUFFERS[name]} of {_listed(lengths)} bytes", self._cases(messages)

    def _counters(self) -> Iterator[ModeFamily]:
        """Carries in a counter on which code may branch. Any other is simply an unknown."""
        block, last = self._construction.cipher.block_bytes, LOW_VALUES - 1
        nonces = (each for each in sampled(self._nonces, self._block) if each <= 2 * block)
        shapes = [
            self._usual._replace(nonce=n, length=min(block + 1, self._most(n))) for n in nonces
        ]
        sizes = {each: len(self._calls.counter_sources(each)) for each in shapes}
        if not any(sizes.values()):
            return
        shape = max(sizes, key=sizes.__getitem__)
        upper_bits, most = 8 * sizes[shape] - 8, self._most(shape.nonce)
        messages = [shape._replace(counter=CounterSet(last, n)) for n in range(upper_bits + 1)]
        for count in range(1, min(most // block, last) + 1):
            counter = CounterSet(LOW_VALUES - count, min(upper_bits, 9))
            messages.append(shape._replace(length=most, counter=counter))
        words = (
            f"with a nonce of {shape.nonce} bytes, a carry into each of its bits in the counter, "
            f"and one after each block of {most} bytes; elsewhere that counter's last byte is 1"
        )
        yield words, self._cases(self._placed(messages))

    def _limits(self) -> Iterator[ModeFamily]:
        construction, largest = self._construction, self._largest_size
        nonces = sampled(self._nonces, self._block)
        limits = [(Role.LENGTH, construction.longest(nonce), nonce) for nonce in nonces]
        limits.append((Role.AD_LENGTH, construction.longest_ad, self._usual.nonce))
        cases = []
        for role, limit, nonce in (each for each in limits if each[1] < largest):
            message = self._usual._replace(ad=1, nonce=nonce, places=next(self._turns))
            for length in dict.fromkeys((limit + 1, largest)):
                run = partial(self._calls.run_too_long, self._function, message, {role: length})
                text = f"{role.name.lower()} is {length}, with a nonce of {nonce} bytes"
                cases.append(ProofCase(text, run, message.places.skew))
        yield "it refuses a length just past each limit, and the largest size_t", cases

    def _pieces(self) -> Iterator[ModeFamily]:
        """From each count of pending bytes, pieces that stop short of, fill and pass a block."""
        block, total = self._block, self._longest + self._block + 2
        splits = [(1, total - 1), (1,) * total]
        for first in range(block + 2):
            rest = -first % block
            seconds = {0, max(rest - 1, 0), rest, rest + 1, rest + block, rest + block + 1}
            splits += ((first, second, total - first - second) for second in sorted(seconds))
        turns = self._placements.only_read()
        messages = [
            self._usual._replace(length=total, places=next(turns), pieces=p) for p in splits
        ]
        messages.append(self._usual._replace(length=0, pieces=()))
        ending = [*self._taking(Role.LAST_STATE), self._function][0]
        words = (
            f"{total} bytes: one by one; or a piece of 0 to {block + 1}, one that is empty, stops "
            "short of a block's end, or fills or passes that block or the next, and then the rest"
        )
        yield words, self._cases(messages, ending)

    def _setter_claim(self) -> Claim:
        any_tag = partial(self._calls.any_tag, self._usual)
        claim = Keying(self._program).setter_claim(self._function, any_tag, self._usual.binding)
        bindings = self._bad_bindings()
        cases = [self._refusal(self._taking(Role.KEYS), each) for each in bindings]
        words = f"it refuses {len(bindings)} bad lengths over a good key, and so do all its readers"
        return claim._replace(covers=[*claim.covers, words], cases=[*claim.cases, *cases])

    def _bad_bindings(self) -> list[dict[Role, int]]:
        allowed = {Role.TAG_LENGTH: self._tags, Role.NONCE_LENGTH: self._nonces}
        return [
            {**self._usual.binding, role: length}
            for role, lengths in allowed.items()
            if role is Role.TAG_LENGTH or self._is_aead
            for length in not_allowed(lengths, self._largest_size, quick=False)
        ]

    def _refusal(self, functions: list[Signature], binding: Mapping[Role, int] | None) -> ProofCase:
        text = "a wiped key"
        if binding:
            nonces = f"nonces of {binding[Role.NONCE_LENGTH]} bytes and " * self._is_aead
            text = f"a key for {nonces}tags of {binding[Role.TAG_LENGTH]} bytes"
        return ProofCase(text, partial(self._calls.run_refused, functions, self._usual, binding))

    def _most(self, nonce: int) -> int:
        """The longest message that is proved with a nonce of that length."""
        return min(self._longest, self._construction.longest(nonce))

    def _taking(self, role: Role) -> list[Signature]:
        return [each for each in self._module.signatures.values() if role in each.roles]

    def _placed(self, messages: Iterable[ModeMessage]) -> list[ModeMessage]:
        return [each._replace(places=next(self._turns)) for each in messages]

    def _cases(
        self, messages: Iterable[ModeMessage], function: Signature | None = None
    ) -> list[ProofCase]:
        function = function or self._function
        run = partial(self._calls.run, function)
        if Role.TAG in function.roles:
            messages = (m._replace(is_forged=each) for m in messages for each in (False, True))
        return [ProofCase(str(each), partial(run, each), each.places.skew) for each in messages]


def _listed(numbers: Iterable[int]) -> str:
    """In rising order, with each run of three or more as its ends."""
    runs: list[list[int]] = []
    for number in sorted(numbers):
        if runs and runs[-1][-1] == number - 1:
            runs[-1].append(number)
        else:
            runs.append([number])
    return ", ".join(
        f"{run[0]} to {run[-1]}" if len(run) > 2 else ", ".join(map(str, run)) for run in runs
    )

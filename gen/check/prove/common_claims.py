"""Claims about setters, wipes and the self-test, which every kind of module has."""

from collections.abc import Callable, Mapping
from functools import partial

from ...abi.signatures import Role, Signature
from ...symbolic.terms import InputKind, SymbolicBytes, xor
from ..program import Executable
from .caller import CaseCaller, Claim, Passed, ProofCase
from .placements import BufferPlaces, Placements

NULL = 0
_REPEATED = 64  # one case in so many, where a key has two setters


class Keying:
    """Sets keys. What a structure holds needs no description, since only the code reads it."""

    def __init__(self, program: Executable) -> None:
        self._program, self._module = program, program.module

    def key(self, caller: CaseCaller) -> SymbolicBytes:
        built_in = self._module.built_in_key
        return tuple(built_in) if built_in else caller.unknown("key", self._module.key_length)

    def structure(
        self, caller: CaseCaller, reader: Signature, lengths: Mapping[Role, int] | None = None
    ) -> Passed | int:
        """The argument that gives a function its key. The setter has filled it somewhere else."""
        if not reader.key_type or self._module.built_in_key:
            return NULL
        setter = self._module.setter(reader, from_shares=caller.prefers_shares)
        filled = self.fill(caller, setter, lengths)
        if caller.refresher:
            filled = self._refreshed(caller, caller.refresher, filled)
        return Passed(filled, self._program.key_alignments[reader.key_type])

    def fill(
        self,
        caller: CaseCaller,
        setter: Signature,
        lengths: Mapping[Role, int] | None = None,
        offset: int = 0,
        wanted: SymbolicBytes | None = None,
    ) -> SymbolicBytes:
        assert setter.key_type
        shares = [self.key(caller)]
        if Role.SHARE in setter.roles:
            mask = caller.unknown("share", len(shares[0]), InputKind.RANDOM)
            shares = [tuple(map(xor, shares[0], mask)), mask]
        size, alignment = self._module.key_sizes, self._program.key_alignments
        arguments: dict[Role, int | Passed] = {
            Role.NEW_KEYS: caller.room("keys", size[setter.key_type], alignment[setter.key_type]),
            Role.KEY: Passed(shares[0], offset),
            Role.SHARE: Passed(shares[-1], offset),
            **(lengths or {}),
        }
        expected = None if wanted is None else {Role.NEW_KEYS: wanted}
        return caller.call(setter, arguments, expected)[Role.NEW_KEYS]

    def setter_claim(
        self,
        setter: Signature,
        any_result: Callable[[CaseCaller], SymbolicBytes],
        lengths: Mapping[Role, int] | None = None,
    ) -> Claim:
        """It fills the same structure wherever the key lies. `any_result` guides the search."""

        def run(places: BufferPlaces, caller: CaseCaller) -> None:
            caller.describe(any_result(caller))
            skew, caller.skew = caller.skew, 0
            aligned = self.fill(caller, setter, lengths)
            caller.skew, caller.calls = skew, 0  # and so with the same random bytes
            self.fill(caller, setter, lengths, places.input, wanted=aligned)

        placements = Placements(self._program.platform)
        cases = [
            ProofCase(f"the key at offset {places.input}", partial(run, places), places.skew)
            for places in placements.each_offset()
        ]
        readers = [
            name
            for name, each in self._module.signatures.items()
            if Role.KEYS in each.roles and each.key_type == setter.key_type
        ]
        return Claim(setter.name, [f"the key {placements.in_words()}"], cases, readers)

    def refresher_claim(self, refresher: Signature) -> Claim:
        """It holds for any contents, and so for any number of calls."""
        assert refresher.key_type
        size = self._module.key_sizes[refresher.key_type]

        def joined(structure: SymbolicBytes) -> SymbolicBytes:
            return tuple(map(xor, structure[: size // 2], structure[size // 2 :]))

        def run(caller: CaseCaller) -> None:
            old = caller.unknown("structure", size)
            caller.describe(joined(old))
            new = self._refreshed(caller, refresher, old)
            caller.expect(joined(new), joined(old), "the XOR of the two shares")

        words = "any contents: the XOR of the structure's two halves stays as it was"
        return Claim(refresher.name, [words], [ProofCase("any contents", run)])

    def _refreshed(
        self, caller: CaseCaller, refresher: Signature, structure: SymbolicBytes
    ) -> SymbolicBytes:
        assert refresher.key_type
        passed = Passed(structure, self._program.key_alignments[refresher.key_type], True)
        return caller.call(refresher, {Role.REFRESHED: passed})[Role.REFRESHED]


def after_each_setter(program: Executable, claim: Claim) -> Claim:
    """Cases take the key in shares if they can. Then some are run again on the plain key."""
    module = program.module
    reader = module.signatures[claim.function]
    if Role.KEYS not in reader.roles or not reader.key_type or module.built_in_key:
        return claim
    shared, plain = (module.setter(reader, from_shares=each).name for each in (True, False))
    if shared == plain:
        return claim

    def run(case: ProofCase, caller: CaseCaller) -> None:
        caller.prefers_shares = False
        case.run(caller)

    again = [
        case._replace(text=f"{case.text}, after {plain}", run=partial(run, case))
        for case in claim.cases[::_REPEATED]
    ]
    words = f"all that after {shared}; the first case and every {_REPEATED}th after {plain} too"
    return claim._replace(covers=[*claim.covers, words], cases=[*claim.cases, *again])


def after_a_refresh(program: Executable, claim: Claim) -> Claim:
    """The first case is run again, to show that the function reads a key that has new masks."""
    reader = program.module.signatures[claim.function]
    refreshers = (each for each in program.module.refreshers if each.key_type == reader.key_type)
    if Role.KEYS not in reader.roles or not (refresher := next(refreshers, None)):
        return claim
    first = claim.cases[0]

    def run(caller: CaseCaller) -> None:
        caller.refresher = refresher
        first.run(caller)

    again = first._replace(text=f"{first.text}, after {refresher.name}", run=run)
    words = f"the first case after {refresher.name} too"
    return claim._replace(covers=[*claim.covers, words], cases=[*claim.cases, again])


def wipe_claim(program: Executable, wipe: Signature) -> Claim:
    module = program.module
    size = module.key_sizes[wipe.key_type] if wipe.key_type else module.state_bytes
    offset = program.key_alignments[wipe.key_type] if wipe.key_type else program.state_alignment

    def run(caller: CaseCaller) -> None:
        wiped = Passed(caller.unknown("structure", size), offset, is_written=True)
        caller.call(wipe, {Role.WIPED: wiped}, {Role.WIPED: (0,) * size})

    return Claim(wipe.name, ["any contents"], [ProofCase("any contents", run)])


def selftest_claim(selftest: Signature) -> Claim:
    case = ProofCase("its one call", lambda caller: caller.call(selftest, {}))
    return Claim(selftest.name, ["it returns OK"], [case])

"""Which of a mode's functions a file exports."""

from collections.abc import Iterable, Mapping, Sequence

from .. import names
from ..abi.signatures import Role, Signature
from ..errors import InputError
from ..modes.catalog import MODES
from ..modes.described.signatures import INTERFACES
from ..modes.own import OWN_INTERFACES
from ..modes.selftest import SELFTEST
from ..program.mode import EntryPoint
from ..protect.masking.protection import Masking


def plain_names(only: Iterable[str]) -> tuple[str, ...]:
    """The names in one order and spelling, so that a file records the same command for them."""
    modes = (*OWN_INTERFACES, *MODES.values())
    offered = Masking().interface([entry for mode in modes for entry in mode.entry_points])
    known = [SELFTEST.name, *(entry.signature.name for entry in offered)]
    known += [signature.name for interface in INTERFACES.values() for signature in interface]
    return tuple(sorted({names.find(given, known) or given for given in only}))


def exported_functions(
    entries: Mapping[str, EntryPoint], only: Sequence[str] | None
) -> dict[str, Signature]:
    """The functions that were asked for, with those that a caller needs in order to use them."""
    signatures = {name: entry.signature for name, entry in entries.items()}
    if not only:
        return signatures
    named = {_function_named(given, entries) for given in only}
    chosen = named | {needed for name in named for needed in entries[name].needs}
    users = [signature for signature in signatures.values() if runs_rounds(signature)]
    for name, signature in signatures.items():
        served = [user.name for user in users if signature.key_type in (None, user.key_type)]
        if name in named and chosen.isdisjoint(served):
            raise InputError(
                f"{name} serves no function that --only names; add one of {', '.join(served)}"
            )
        if signature.sets_key and not chosen.isdisjoint(served):
            chosen.add(name)
    return {name: signature for name, signature in signatures.items() if name in chosen}


def _function_named(given: str, entries: Mapping[str, EntryPoint]) -> str:
    if found := names.find(given, entries):
        return found
    mend = f"use any of {', '.join(entries)}"
    if endings := [name for name in entries if given.lower().endswith(f"_{name}")]:
        mend = f"leave out the prefix, as in {max(endings, key=len)}, and {mend}"
    raise InputError(f"unknown function {given!r} in --only; {mend}")


def runs_rounds(signature: Signature) -> bool:
    return not {Role.KEYS, Role.IN_PLACE, Role.NEW_TAG}.isdisjoint(signature.roles)

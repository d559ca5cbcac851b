"""Which of a mode's functions a file exports."""

from collections.abc import Mapping, Sequence

from .. import names
from ..abi.signatures import Role, Signature
from ..errors import InputError
from ..program.mode import EntryPoint


def exported_functions(
    entries: Mapping[str, EntryPoint], only: Sequence[str] | None
) -> dict[str, Signature]:
    """The functions that were asked for, with those that a caller needs in order to use them."""
    signatures = {name: entry.signature for name, entry in entries.items()}
    if not only:
        return signatures
    chosen = {_function_named(given, entries) for given in only}
    chosen |= {needed for name in chosen for needed in entries[name].needs}
    users = [signature for signature in signatures.values() if _runs_rounds(signature)]
    for name, signature in signatures.items():
        served = [user.name for user in users if signature.key_type in (None, user.key_type)]
        if name in chosen and chosen.isdisjoint(served):
            raise InputError(
                f"{name} serves no function that --only names; add one of {', '.join(served)}"
            )
        if signature.sets_key and not chosen.isdisjoint(served):
            chosen.add(name)
    return {name: signature for name, signature in signatures.items() if name in chosen}


def _function_named(given: str, entries: Mapping[str, EntryPoint]) -> str:
    if found := names.find(given, entries):
        return found
    raise InputError(
        f"unknown function {given!r} in --only; use any of {', '.join(entries)}, without the prefix"
    )


def _runs_rounds(signature: Signature) -> bool:
    return Role.KEYS in signature.roles or Role.IN_PLACE in signature.roles

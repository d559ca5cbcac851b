"""Finds the mode, or the construction, that a user's description file defines."""

import copy
from dataclasses import fields

from ..describe.ciphers import Cipher
from ..describe.family import member_name
from ..describe.loader import DescriptionFile
from ..errors import InputError
from .kinds import ModeDescription


def subject_in(file: DescriptionFile, member: str | None) -> Cipher | ModeDescription:
    """What the file gives in place of a cipher: a construction if it has one, or else a cipher."""
    found, ciphers = _modes_in(file), _members(file.ciphers)
    if found and member in ciphers and not file.families:
        return file.ciphers[ciphers[member]]
    choices = found if member else {name: mode for name, mode in found.items() if mode.over}
    if member and file.families and member not in _members(found):
        choices = {}
    elif not member and (ciphers or file.families):  # these win over one that was only imported
        choices = {name: mode for name, mode in choices.items() if _is_own(file, name, mode)}
    else:
        choices = choices or found
    return _picked(file, choices, member) if choices else file.cipher(member)


def mode_in(file: DescriptionFile, member: str | None) -> ModeDescription:
    """What the file gives to --mode."""
    if not (found := _modes_in(file)):
        raise InputError(
            f"{file.end}: defines no mode; end with `mode = Aead(...)` or `mode = Mac(...)`"
        )
    for_any_cipher = {name: mode for name, mode in found.items() if not mode.over}
    return _picked(file, found if member else for_any_cipher or found, member)


def _modes_in(file: DescriptionFile) -> dict[str, ModeDescription]:
    return {name: each for name, each in file.names.items() if isinstance(each, ModeDescription)}


def _members(found: dict[str, Cipher] | dict[str, ModeDescription]) -> dict[str | None, str]:
    """The variables' names, by their spellings after `FILE.py:`."""
    return {member_name(name): name for name in found}


def _is_own(file: DescriptionFile, name: str, mode: ModeDescription) -> bool:
    return name == "mode" or file.holds(mode._place)


def _picked(
    file: DescriptionFile, found: dict[str, ModeDescription], member: str | None
) -> ModeDescription:
    if member in (members := _members(found)):
        return _with_siblings(file, found[members[member]])
    own = {name: mode for name, mode in found.items() if _is_own(file, name, mode)} or found
    if member is None and ("mode" in own or len(set(own.values())) == 1):
        return _with_siblings(file, own.get("mode") or next(iter(own.values())))
    cause = f"has no mode {member!r}" if member else "defines several modes"
    raise InputError(
        f"{file.path} {cause}; pick one of {', '.join(own)}, as in {file.path}:{next(iter(own))}"
    )


def _with_siblings(file: DescriptionFile, mode: ModeDescription) -> ModeDescription:
    """A copy whose functions can import the file's siblings whenever they run."""
    bound = copy.copy(mode)
    for field in fields(mode):
        if callable(function := getattr(mode, field.name)):
            object.__setattr__(bound, field.name, file.importing(function))
    return bound

"""Finds the mode that a command names, and the ciphers that it runs over."""

from .. import names
from ..errors import InputError
from ..modes.catalog import MODES, mode_for
from .subjects import CipherArgument, Subject, built_in, find_subject


def subjects_and_mode(
    cipher: CipherArgument | None, mode: str | None
) -> tuple[list[Subject], str | None]:
    """The ciphers and the mode's own name. No cipher stands for all that the mode suits."""
    mode = None if mode is None else _mode_named(mode)
    if cipher is None:
        subjects = [find_subject(name) for name in built_in()]
        return [each for each in subjects if not mode or each.traced.kind == MODES[mode].kind], mode
    if isinstance(cipher, str) and (parts := _split(cipher)):
        if mode not in (None, parts[1]):
            raise InputError(f"{cipher} is in the mode {parts[1]}, not {mode}; drop --mode")
        cipher, mode = parts
    subject = find_subject(cipher)
    if mode:
        mode_for(subject.traced, mode)  # refuses once, rather than for each target and variant
    return [subject], mode


def _split(given: str) -> tuple[str, str] | None:
    """The built-in cipher and the mode, if `given` is the one's name followed by the other's."""
    pairs = {f"{cipher}-{mode}": (cipher, mode) for cipher in built_in() for mode in MODES}
    found = names.find(given, pairs)
    return pairs[found] if found else None


def _mode_named(given: str) -> str:
    if found := names.find(given, MODES):
        return found
    raise InputError(
        f"unknown mode {given!r}; use {' or '.join(MODES)}, "
        "or leave it out for single blocks, ECB and counter mode"
    )

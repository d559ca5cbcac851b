"""Finds the mode that a command names, and the ciphers that it runs over."""

from functools import lru_cache

from .. import names
from ..constructions.construction import Construction
from ..constructions.kinds import ModeDescription, lengths_in
from ..describe.trace import Traced
from ..errors import InputError
from ..modes.catalog import MODES, mode_for
from .subjects import CipherArgument, Subject, block_modes, built_in, find_subject


def mode_summaries() -> dict[str, str]:
    """Each built-in mode over block ciphers, by name."""
    return {name: mode.summary for name, mode in (*MODES.items(), *block_modes().items())}


def subjects_and_mode(
    cipher: CipherArgument | None, mode: str | None
) -> tuple[list[Subject], str | None]:
    """The ciphers and the mode's own name. No cipher stands for all that the mode suits."""
    mode = None if mode is None else _mode_named(mode)
    if cipher is None:
        subjects = [find_subject(name) for name in built_in()]
        return [each for each in subjects if not mode or _suits(mode, each.traced)], mode
    if isinstance(cipher, str) and (parts := _split(cipher)):
        if mode not in (None, parts[1]):
            raise InputError(f"{cipher} is in the mode {parts[1]}, not {mode}; drop --mode")
        cipher, mode = parts
    subject = find_subject(cipher)
    if mode:
        _check_suits(mode, subject)  # refuses once, rather than for each target and variant
    return [subject], mode


def described_mode(subject: Subject, mode: str | None) -> ModeDescription | None:
    """The description of the subject's own mode or of the named one, if there is one."""
    return block_modes()[mode].mode if mode in block_modes() else subject.own_mode


@lru_cache(maxsize=16)
def construction_of(subject: Subject, mode: str | None) -> Construction | None:
    if description := described_mode(subject, mode):
        with subject.described() as primitive:
            return Construction(mode or "", description, primitive, subject.traced)
    return None


def _suits(mode: str, cipher: Traced) -> bool:
    if mode in MODES:
        return cipher.kind == MODES[mode].kind
    sizes = block_modes()[mode].mode.block_bytes
    return cipher.kind == "block" and (sizes is None or cipher.block_bytes in lengths_in(sizes))


def _check_suits(mode: str, subject: Subject) -> None:
    cipher = subject.traced
    if subject.own_mode:
        raise InputError(f"{subject.name} has a mode of its own; drop --mode")
    if mode in MODES:
        mode_for(cipher, mode)
    elif cipher.kind != "block":
        raise InputError(
            f"{mode} is a mode for block ciphers, and {cipher.name} is none; "
            "leave out the mode, or choose a block cipher"
        )
    elif not _suits(mode, cipher):
        raise InputError(
            f"{mode} does not suit the {cipher.block_bytes}-byte blocks of {cipher.name}; "
            + _other_modes(mode, cipher)
        )


def _other_modes(unsuited: str, cipher: Traced) -> str:
    """Name the modes that do suit the cipher: those that do the same job, if there are any."""
    suited = [name for name in block_modes() if _suits(name, cipher)]
    kind = type(block_modes()[unsuited].mode)
    if alike := [name for name in suited if type(block_modes()[name].mode) is kind] or suited:
        return f"use --mode {' or '.join(alike)}"
    return f"only {' and '.join(MODES)} does, with no tag, so choose a cipher with 16-byte blocks"


def _split(given: str) -> tuple[str, str] | None:
    """The built-in cipher and the mode, if `given` is the one's name followed by the other's."""
    pairs = {f"{c}-{mode}": (c, mode) for c in built_in() for mode in mode_summaries()}
    found = names.find(given, pairs)
    return pairs[found] if found else None


def _mode_named(given: str) -> str:
    if found := names.find(given, mode_summaries()):
        return found
    *others, last = mode_summaries()
    raise InputError(
        f"unknown mode {given!r}; use {', '.join(others)} or {last}, "
        "or leave it out for single blocks, ECB and counter mode"
    )

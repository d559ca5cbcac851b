"""Finds the mode that a command names, and the ciphers that it runs over."""

import os
from dataclasses import replace
from functools import lru_cache

from .. import names
from ..constructions.construction import Construction, ModeKind, kind_of
from ..constructions.kinds import ModeDescription, lengths_in
from ..describe.ciphers import Cipher
from ..describe.trace import Traced
from ..errors import InputError
from ..options import MASKED, PROTECTIONS_OF_MODES, ModeArgument, Options, Variant
from .subjects import (
    CipherArgument,
    Subject,
    UserMode,
    block_modes,
    built_in,
    built_in_constructions,
    find_subject,
)


def mode_summaries() -> dict[str, str]:
    """Each built-in mode over block ciphers, by name."""
    from ..modes.catalog import MODES  # which loads much of the compiler

    plain = {name: mode.summary for name, mode in MODES.items()}
    return plain | {name: entry.summary for name, entry in block_modes().items()}


def subjects_and_mode(
    cipher: CipherArgument | None, mode: ModeArgument | None
) -> tuple[list[Subject], str | None]:
    """The ciphers and the mode's own name. No cipher stands for all that the mode suits."""
    if cipher is not None:
        subject, name = subject_and_mode(cipher, mode)
        return [subject], name
    name, users = _mode_given(mode)
    subjects = [replace(find_subject(each), user_mode=users) for each in built_in()]
    return [each for each in subjects if not name or _suits(name, each)], name


def subject_and_mode(
    cipher: CipherArgument, mode: ModeArgument | None
) -> tuple[Subject, str | None]:
    name, users = _mode_given(mode)
    if isinstance(cipher, str) and (parts := _split(cipher)):
        if users or name not in (None, parts[1]):
            raise InputError(
                f"{cipher} is in the mode {parts[1]}, not {users.typed if users else name}; "
                "drop --mode"
            )
        cipher, name = parts
    subject = replace(find_subject(cipher), user_mode=users)
    if name:
        _check_suits(name, subject)  # refuses once, rather than for each target and variant
    return subject, name


def described_mode(subject: Subject, mode: str | None) -> ModeDescription | None:
    """The description of the subject's own mode or of the named one, if there is one."""
    if subject.user_mode and subject.user_mode.name == mode:
        return subject.user_mode.description
    return block_modes()[mode].mode if mode in block_modes() else subject.own_mode


def construction_of(subject: Subject, mode: str | None) -> Construction | None:
    if not (description := described_mode(subject, mode)):
        return None
    traced = subject.traced
    with subject.importable():
        return _construction(mode or "", description, subject.cipher, traced)


@lru_cache(maxsize=16)
def _construction(name: str, mode: ModeDescription, cipher: Cipher, traced: Traced) -> Construction:
    return Construction(name, mode, cipher, traced)


def takes_variant(subject: Subject, mode: str | None, variant: Variant) -> bool:
    """Whether the variant's protection is made for the mode."""
    if not (description := described_mode(subject, mode)):
        return True
    protection = variant.options.protection or "none"
    if protection not in MASKED:
        return protection in PROTECTIONS_OF_MODES
    for entry in (*block_modes().values(), *built_in_constructions().values()):
        if entry.mode is description:  # recorded, so that listing them traces nothing
            return not entry.multiplies
    construction = construction_of(subject, mode)
    return not (construction and construction.multiplies)


def ways_to_mask(kind: ModeKind, subject: Subject) -> str:
    """Advice for someone whose mode of this kind cannot be masked."""
    if not subject.own_mode:
        modes = [
            each for each in _suited_modes(subject, kind) if not block_modes()[each].multiplies
        ]
        if modes and subject.is_built_in:
            return f"use {' or '.join(names.with_mode(subject.name, each) for each in modes)}"
        if modes:
            return f"use --mode {' or '.join(modes)}"
    whole, over_blocks = (
        [name for name, e in entries.items() if kind_of(e.mode) == kind and not e.multiplies]
        for entries in (built_in_constructions(), block_modes())
    )
    return f"use {' or '.join(whole) or 'a block cipher that suits ' + ' or '.join(over_blocks)}"


def vectors_for_unknown_ciphers(construction: Construction | None) -> list[str]:
    """Why each such vector of a mode is not run. Its cipher may be a slip, or in another file."""
    if construction is None:
        return []
    mode, own = construction.mode, construction.cipher.name
    known = [own] if mode.over else [own, *built_in()]
    return [
        f"vectors[{index}] of {mode._place}, whose cipher {vector.cipher!r} is not {own}"
        + ("" if mode.over else " nor a built-in one")
        for index, vector in enumerate(mode.vectors)
        if vector.cipher and not names.find(vector.cipher, known)
    ]


def check_fixed_lengths(subject: Subject, options: Options) -> None:
    """Refuse --nonce-bytes and --tag-bytes where they would do nothing."""
    mode = described_mode(subject, options.mode_name)
    kind = mode and kind_of(mode)
    for name, length, kinds in (
        ("nonce", options.nonce_bytes, ("aead",)),
        ("tag", options.tag_bytes, ("aead", "mac")),
    ):
        if length is not None and kind not in kinds:
            raise InputError(
                f"{names.with_mode(subject.name, options.mode_name)} has no {name} length "
                f"to choose; drop --{name}-bytes"
            )
        if length is not None and options.key is None:
            raise InputError(
                f"--{name}-bytes is for a built-in key; "
                "add --key, or drop it and pass the length to set_key"
            )


def ways_to_get(kind: ModeKind, subject: Subject) -> str:
    """Advice for someone who wants a mode of this kind, and has named only a cipher."""
    if modes := _suited_modes(subject, kind):
        return f"pass mode={' or '.join(map(repr, modes))}"
    alike = {n: e.mode for n, e in built_in_constructions().items() if kind_of(e.mode) == kind}
    if found := [name for name, mode in alike.items() if mode.over is subject.cipher] or alike:
        return f"use {' or '.join(found)}"
    modes = [name for name, entry in block_modes().items() if kind_of(entry.mode) == kind]
    return f"choose a block cipher that suits {' or '.join(modes)}"


def _suits(mode: str, subject: Subject) -> bool:
    from ..modes.catalog import MODES

    description, outline = described_mode(subject, mode), subject.cipher._outline
    return description._suits(outline) if description else outline.kind == MODES[mode].kind


def _check_suits(mode: str, subject: Subject) -> None:
    from ..modes.catalog import mode_for

    if subject.own_mode:
        raise InputError(f"{subject.name} has a mode of its own; drop --mode")
    description, cipher = described_mode(subject, mode), subject.traced
    if not description:
        mode_for(cipher, mode)
    elif cipher.kind != "block":
        mend = "leave out the mode, or choose a block cipher"
        if over_it := _constructions_over(subject.cipher):
            mend = f"choose a block cipher, or use {' or '.join(over_it)} with no --mode"
        raise InputError(f"{mode} is a mode for block ciphers, and {cipher.name} is none; {mend}")
    elif not _suits(mode, subject):
        raise InputError(
            f"{mode} does not suit the {cipher.block_bytes}-byte blocks of {cipher.name}; "
            + _other_modes(description, subject)
        )


def _suited_modes(subject: Subject, kind: ModeKind | None = None) -> list[str]:
    return [
        name
        for name, entry in block_modes().items()
        if entry.mode._suits(subject.cipher._outline) and kind in (None, kind_of(entry.mode))
    ]


def _other_modes(unsuited: ModeDescription, subject: Subject) -> str:
    """Name the modes that do suit the cipher: those that do the same job, if there are any."""
    if alike := _suited_modes(subject, kind_of(unsuited)) or _suited_modes(subject):
        return f"use --mode {' or '.join(alike)}"
    plain = " and ".join(name for name in mode_summaries() if name not in block_modes())
    size = lengths_in(unsuited.block_bytes or 0)[-1]
    return f"only {plain} does, with no tag, so choose a cipher with {size}-byte blocks"


def _constructions_over(cipher: Cipher) -> list[str]:
    return [name for name, entry in built_in_constructions().items() if entry.mode.over is cipher]


def _split(given: str) -> tuple[str, str] | None:
    """The built-in cipher and the mode, if `given` is the one's name followed by the other's."""
    pairs = {f"{c}-{mode}": (c, mode) for c in built_in() for mode in mode_summaries()}
    found = names.find(given, pairs)
    return pairs[found] if found else None


def _mode_given(given: ModeArgument | None) -> tuple[str | None, UserMode | None]:
    """The mode's name, and where it comes from if it is a user's."""
    if given is None:
        return None, None
    if isinstance(given, ModeDescription):
        users: UserMode | None = UserMode.of_object(given)
    elif isinstance(given, str | os.PathLike):
        name = names.find(os.fspath(given), mode_summaries())
        users = UserMode.of_file(given, has_other_meaning=bool(name))
    else:
        raise InputError(f"the mode is {given!r}; pass a name, a path, or an Aead or a Mac")
    if users:
        return users.name, users
    if name is None:
        raise InputError(f"unknown mode {given!r}; {_mend_for_mode(str(given))}")
    return name, None


def _mend_for_mode(given: str) -> str:
    if os.path.isfile(f"{given}.py"):
        return f"did you mean {given}.py?"
    constructions = built_in_constructions()
    if meant := [name for name in constructions if names.without(given, name) is not None]:
        return f"give {' or '.join(meant)} in place of the cipher, with no --mode"
    *others, last = mode_summaries()
    return (
        f"use {', '.join(others)} or {last}, "
        "or leave it out for single blocks, ECB and counter mode"
    )

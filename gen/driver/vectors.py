"""Reads a file of vectors, knowing the built-in ciphers and every mode that can run one."""

from functools import partial
from pathlib import Path

from .. import names
from ..check.vectors.algorithms import ModeNames
from ..check.vectors.described import DescribedUse
from ..check.vectors.file import VectorFile, read_vector_file
from ..check.vectors.modes import VectorMode
from ..check.vectors.selection import Selection
from ..constructions.construction import kind_of
from ..errors import InputError
from ..modes.catalog import MODES
from ..modes.own import OWN_INTERFACES
from .modes import construction_of, described_mode
from .subjects import (
    Subject,
    block_modes,
    built_in,
    built_in_constructions,
    built_in_tracers,
    find_subject,
)


def vector_modes() -> dict[str, VectorMode]:
    """The modes by the names that files give them, with those of a cipher's own functions first."""
    return {
        signature.vector_mode: VectorMode(mode.kind, signature, mode.name or None)
        for mode in (*OWN_INTERFACES, *MODES.values())
        for signature in (entry.signature for entry in mode.entry_points)
        if signature.vector_mode and not signature.backward
    }


def _mode_names() -> ModeNames:
    parts = (name.rpartition("-") for name in built_in_constructions())
    return ModeNames(block_modes(), [ending for cipher, _, ending in parts if cipher in built_in()])


def read_vectors(path: Path) -> VectorFile:
    return read_vector_file(path, built_in_tracers(), vector_modes(), _mode_names())


def subject_of(file: VectorFile, has_mode: bool) -> str:
    """The name of what the file is for. It ends in the file's described mode, unless `has_mode`."""
    if construction := file.construction_among(built_in_constructions()):
        return construction
    mode = file.only_mode if file.only_mode in block_modes() else None
    try:
        cipher = file.cipher_among(built_in())
    except InputError:
        if not (found := _first_to_agree(file, mode)):
            raise
        cipher = found
    return names.with_mode(cipher, None if has_mode else mode)


def _first_to_agree(file: VectorFile, mode: str | None) -> str | None:
    """NIST's files for lightweight cryptography, and those for some modes, name no cipher."""
    if any(record.algorithm for record in file.records):
        return None
    for name in built_in() if mode else built_in_constructions():
        subject = find_subject(name)
        if mode and not block_modes()[mode].mode._suits(subject.cipher._outline):
            continue
        use = _use(subject, mode, is_asked_for=False)
        if (mode or file.only_mode == use.kind) and file.agrees_with(use):
            return name
    return None


def select_vectors(
    file: VectorFile, subject: Subject, mode: str | None, *, thorough: bool = False
) -> Selection:
    """The answers for the mode; or with none, for every built-in mode that suits the cipher."""
    if described_mode(subject, mode):
        uses = [_use(subject, mode, is_asked_for=True)]
    else:
        suited = (
            n for n, each in block_modes().items() if each.mode._suits(subject.cipher._outline)
        )
        uses = [] if mode else [_use(subject, name, is_asked_for=False) for name in suited]
    with subject.importable():
        return file.select(subject.traced, mode, uses, thorough=thorough)


def _use(subject: Subject, mode: str | None, *, is_asked_for: bool) -> DescribedUse:
    description, name = described_mode(subject, mode), mode or subject.name
    assert description
    entry = (block_modes() if mode else built_in_constructions()).get(name)
    entry = entry if entry and entry.mode is description else None
    return DescribedUse(
        name=name,
        home=mode,
        kind=kind_of(description),
        bind=partial(construction_of, subject, mode),
        is_asked_for=is_asked_for,
        is_built_in=entry is not None,
        hint=entry.mismatch_hint if entry else "",
    )

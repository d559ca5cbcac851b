"""Reads a file of vectors, knowing the built-in ciphers and every mode that can run one."""

from pathlib import Path

from ..check.vectors.file import VectorFile, read_vector_file
from ..check.vectors.modes import VectorMode
from ..modes.catalog import MODES
from ..modes.own import OWN_INTERFACES
from .subjects import built_in_tracers


def vector_modes() -> dict[str, VectorMode]:
    """The modes by the names that files give them, with those of a cipher's own functions first."""
    return {
        signature.vector_mode: VectorMode(mode.kind, signature, mode.name or None)
        for mode in (*OWN_INTERFACES, *MODES.values())
        for signature in (entry.signature for entry in mode.entry_points)
        if signature.vector_mode and not signature.backward
    }


def read_vectors(path: Path) -> VectorFile:
    return read_vector_file(path, built_in_tracers(), vector_modes())

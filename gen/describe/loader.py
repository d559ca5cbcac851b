"""Reads a user's description file."""

from dataclasses import replace
from pathlib import Path
from types import ModuleType

from ..errors import InputError
from .ciphers import Cipher
from .siblings import Siblings
from .trace import Traced, blaming, trace


def trace_file(path: Path, name: str) -> Traced:
    """Load and trace a description, whose functions may import its siblings when they run."""
    cipher, siblings = _load(path)
    with siblings.importable():
        traced = trace(cipher, name)
    if traced.reference is None:
        return traced
    return replace(traced, reference=siblings.importable()(traced.reference))


def _load(path: Path) -> tuple[Cipher, Siblings]:
    """Run the file, and find the one cipher that it defines, or the one named `cipher`."""
    try:
        source = path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}; check the path") from None
    module = ModuleType(f"roundsmith_description_{path.stem}")
    module.__file__ = str(path)
    siblings = Siblings(path, module)
    with siblings.importable(), blaming(f"{path}:1"):
        exec(compile(source, str(path), "exec", dont_inherit=True), vars(module))
    return _cipher_in(module, f"{path}:{max(len(source.splitlines()), 1)}"), siblings


def _cipher_in(module: ModuleType, end: str) -> Cipher:
    found = {name: value for name, value in vars(module).items() if isinstance(value, Cipher)}
    if "cipher" in found:
        return found["cipher"]
    if len(set(found.values())) == 1:
        return next(iter(found.values()))
    if found:
        raise InputError(f"{end}: defines {', '.join(found)}; name the one to compile `cipher`")
    raise InputError(
        f"{end}: defines no cipher; end with `cipher = BlockCipher(...)` or `Permutation(...)`"
    )

"""Reads a user's description file."""

import sys
from pathlib import Path
from types import ModuleType

from roundsmith.gen.describe.ciphers import Cipher
from roundsmith.gen.describe.trace import blaming
from roundsmith.gen.errors import InputError


def load(path: Path) -> Cipher:
    """Run the file, and return the one cipher that it defines, or the one named `cipher`."""
    try:
        source = path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}; check the path") from None
    module = ModuleType(f"roundsmith_description_{path.stem}")
    module.__file__ = str(path)
    # As for a script: dataclasses look the module up, and the file may import its neighbours.
    sys.modules[module.__name__] = module
    folder = str(path.resolve().parent)
    sys.path.insert(0, folder)
    try:
        with blaming(f"{path}:1"):
            exec(compile(source, str(path), "exec", dont_inherit=True), vars(module))
    finally:
        sys.path.remove(folder)
    found = {name: value for name, value in vars(module).items() if isinstance(value, Cipher)}
    if "cipher" in found:
        return found["cipher"]
    if len(set(found.values())) == 1:
        return next(iter(found.values()))
    end = f"{path}:{max(len(source.splitlines()), 1)}"
    if found:
        raise InputError(f"{end}: defines {', '.join(found)}; name the one to compile `cipher`")
    raise InputError(
        f"{end}: defines no cipher; end with `cipher = BlockCipher(...)` or `Permutation(...)`"
    )

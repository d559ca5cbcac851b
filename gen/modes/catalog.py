"""The list of modes."""

from .. import names
from ..describe.trace import Traced
from ..errors import InputError
from ..program.mode import Mode
from .cbc import CBC
from .own import OWN_INTERFACES

MODES: dict[str, Mode] = {mode.name: mode for mode in (CBC,)}


def mode_for(cipher: Traced, name: str | None) -> Mode:
    """The mode of that name, or else the cipher's own interface."""
    if name is None:
        return next(mode for mode in OWN_INTERFACES if mode.kind == cipher.kind)
    mode = MODES[names.choose("mode", name, MODES)]
    if mode.kind != cipher.kind:
        raise InputError(
            f"{mode.name} is a mode for {mode.kind} ciphers, and {cipher.name} is none; "
            f"leave out the mode, or choose a {mode.kind} cipher"
        )
    return mode

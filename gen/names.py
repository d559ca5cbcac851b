"""Finds a name however it is spelt."""

import difflib
import re
from collections.abc import Collection, Sequence

from .errors import InputError

_FEW = 6
_ONE_SLIP = 0.85  # the likeness of two short names that differ by a letter


def _bare(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def with_mode(cipher: str, mode: str | None) -> str:
    """The name of a cipher in a mode, as a command takes it."""
    return f"{cipher}-{mode}" if mode else cipher


def find(given: str, names: Collection[str]) -> str | None:
    """The name that differs from `given` only in case and punctuation."""
    return next((name for name in names if _bare(name) == _bare(given)), None)


def choose(what: str, given: str, names: Collection[str]) -> str:
    """The name that `given` stands for. An unknown one is an error that offers the nearest."""
    if found := find(given, names):
        return found
    raise unknown(what, given, names)


def nearest(given: str, names: Collection[str]) -> list[str]:
    """The names that contain `given`, or else those most like it."""
    wanted, by_bare = _bare(given), {_bare(name): name for name in names}
    near = [bare for bare in by_bare if wanted and wanted in bare]
    return [by_bare[each] for each in near or difflib.get_close_matches(wanted, by_bare, 3, 0.5)]


def without(part: str, given: str) -> str | None:
    """The rest of a name that begins or ends with `part`, or None if it does neither."""
    bare, part = _bare(given), _bare(part)
    rest = bare.removesuffix(part) if bare.endswith(part) else bare.removeprefix(part)
    return None if rest == bare else rest


def unknown(what: str, given: str, names: Collection[str], near: Sequence[str] = ()) -> InputError:
    if near := near or nearest(given, names):
        mend = f"did you mean {' or '.join(near[:_FEW])}?"
    else:
        mend = f"use one of {', '.join(names)}"
    return InputError(f"unknown {what} {given!r}; {mend}")


def misspelt_model(given: str, names: Collection[str]) -> str | None:
    """The name with the same model, such as m4, of which `given` is a slip or a short form.

    Names of processors that differ in their model are alike, and yet are different processors.
    """
    wanted = _bare(given)
    for name in names:
        model = re.search(r"[a-z]\d.*", _bare(name))
        is_close = difflib.SequenceMatcher(None, wanted, _bare(name)).ratio() >= _ONE_SLIP
        if model and wanted.endswith(model[0]) and (is_close or wanted == model[0]):
            return name
    return None

"""Checks and writes the file of a plot. Matplotlib is an optional extra."""

import io
import os
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import InputError
from .output import replace_file

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_UNDATED: dict[str, dict[str, None]] = {
    "png": {},
    "svg": {"Date": None},
    "pdf": {"CreationDate": None},
}


def check_plot(path: Path) -> None:
    """Refuse before a long run what would fail after it."""
    if path.suffix[1:].lower() not in _UNDATED:
        raise InputError(f"cannot draw {path}; end its name with .png, .svg or .pdf")
    if os.path.isdir(path) or not os.path.isdir(path.parent):
        raise InputError(f"cannot write {path}; name a file in a folder that exists")
    if not find_spec("matplotlib"):
        raise InputError("a plot needs matplotlib; install Roundsmith with its extra `plot`")


def save_plot(figure: "Figure", path: Path) -> None:
    """Writes a figure. The same figure gives the same bytes."""
    import matplotlib

    form, drawn = path.suffix[1:].lower(), io.BytesIO()
    with matplotlib.rc_context({"svg.hashsalt": "roundsmith", "svg.fonttype": "none"}):
        figure.savefig(drawn, format=form, dpi=130, metadata=_UNDATED[form])
    replace_file(path, drawn.getvalue())

"""Fills in templates: those of `templates/` by name, and a target's own by its path."""

import re
import textwrap
from collections.abc import Mapping
from functools import cache
from pathlib import Path

import jinja2

_ROOT = Path(__file__).parents[2]


def _commented(text: str, margin: str = " * ") -> str:
    """Wraps `text` to continue a comment, which it cannot end."""
    harmless = re.sub(r"(?<=\*)(?=/)|(?<=/)(?=\*)|(?<=\?)(?=\?)", " ", text)
    printable = re.sub(r"[^ -~\s]|[^\x00-\x7f]", lambda found: ascii(found[0])[1:-1], harmless)
    lines = textwrap.wrap(
        " ".join(printable.split()), 94, break_long_words=False, break_on_hyphens=False
    )
    return f"\n{margin}".join(lines)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([_ROOT / "templates", _ROOT]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["commented"] = _commented
    return environment


def fill(template: str, values: Mapping[str, object]) -> str:
    return _environment().get_template(template).render(values)

"""Fills in the files of `templates/`."""

import re
import textwrap
from collections.abc import Mapping
from functools import cache

import jinja2


def _commented(text: str, margin: str = " * ") -> str:
    """`text`, wrapped to continue a comment that it cannot end."""
    harmless = re.sub(r"(?<=\*)(?=/)|(?<=/)(?=\*)|(?<=\?)(?=\?)", " ", text)
    printable = re.sub(r"[^ -~\s]|[^\x00-\x7f]", lambda found: ascii(found[0])[1:-1], harmless)
    lines = textwrap.wrap(
        " ".join(printable.split()), 94, break_long_words=False, break_on_hyphens=False
    )
    return f"\n{margin}".join(lines)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("roundsmith.templates", ""),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["commented"] = _commented
    return environment


def fill(template: str, values: Mapping[str, object]) -> str:
    return _environment().get_template(template).render(values)

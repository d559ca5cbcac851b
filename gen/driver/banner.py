"""The command that a generated file records. It is only read: anybody may have written it."""

import shlex
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

from ..errors import InputError
from ..options import CHOICES, Options
from .source_files import SourceFiles

_START = "To remake it: roundsmith emit "
_SHAPES = ("lanes", "pack", "unroll", *CHOICES)  # the options that can change the batch


class RecordedCommand(NamedTuple):
    cipher: str | None
    flags: Mapping[str, str]  # the word after each, by the name of its field

    @property
    def options(self) -> Options:
        """Those that shape the code, and are still valid. None of them names a file."""
        options = Options()
        for name in _SHAPES:
            if word := self.flags.get(name):
                with suppress(InputError, ValueError):
                    value: Any = word if name in CHOICES else int(word)
                    options = replace(options, **{name: value})
        return options


def recorded_command(files: SourceFiles) -> RecordedCommand:
    """From the source's banner, or else the header's. It is empty if neither has one."""
    for comment in (*files.source.comments, *files.header.comments):
        try:
            words = shlex.split(comment.partition(_START)[2])
        except ValueError:
            continue
        if words:
            pairs = ((flag, word) for flag, word in pairwise(words) if flag.startswith("--"))
            return RecordedCommand(words[0], {f[2:].replace("-", "_"): word for f, word in pairs})
    return RecordedCommand(None, {})

"""Collects the code as one pass leaves it, as text for `--dump-after`."""

from .. import names
from ..backend.machine import Routine
from ..backend.printer import print_allocated, print_routine
from ..errors import InputError
from ..ir.nodes import Function
from ..ir.printer import print_function
from .context import Stage
from .passes import PASSES

_NAMES = [each.name for each in PASSES]


class Dump:
    """One pass's output. Give `watch` to the compiler, and then ask for `text`."""

    def __init__(self, after: str) -> None:
        self._after = names.find(after, _NAMES)
        if not self._after:
            raise InputError(f"unknown pass {after!r}; use one of {', '.join(_NAMES)}")
        self._ran: set[str] = set()
        self._texts: dict[str, str] = {}

    def watch(self, stage: Stage) -> None:
        """Print at once, since later passes work in place. A second attempt replaces the first."""
        self._ran.add(stage.after)
        if stage.after == self._after:
            self._texts[stage.name] = f"# {stage.name}, after {stage.after}\n{_printed(stage)}"

    def text(self, module: str) -> str:
        """All that the pass worked on. `module` names what was compiled, for an error."""
        if not self._texts:
            ran = ", ".join(name for name in _NAMES if name in self._ran)
            raise InputError(f"the pass {self._after} does not run for {module}; use one of {ran}")
        return "\n".join(self._texts.values())


def _printed(stage: Stage) -> str:
    if isinstance(stage.code, Function):
        return print_function(stage.code, stage.name.replace(" ", "_"))
    if isinstance(stage.code, Routine):
        return print_routine(stage.code)
    return print_allocated(stage.code)

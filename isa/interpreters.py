"""The targets whose leakage is modelled, each with its interpreter."""

from ..gen.check.leakage.recorder import Core
from .thumb.interpreter import Interpreter

INTERPRETERS: dict[str, type[Core]] = {"cortex-m3": Interpreter, "cortex-m4": Interpreter}

"""The targets whose leakage is modelled, each with its interpreter."""

from roundsmith.gen.leakage.recorder import Core
from roundsmith.isa.thumb.interpreter import Interpreter

INTERPRETERS: dict[str, type[Core]] = {"cortex-m3": Interpreter, "cortex-m4": Interpreter}

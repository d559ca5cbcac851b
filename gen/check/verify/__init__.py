"""Verification of one module, by the list of checks that suits its interface."""

from collections import Counter
from collections.abc import Sequence

from ...abi.module import Module
from ..answers import KnownAnswer
from ..program import naming
from .ciphers import verify_cipher
from .constructions import verify_construction


def verify_module(
    module: Module,
    *,
    quick: bool = False,
    also_interpret: bool = False,
    answers: Sequence[KnownAnswer] = (),
    left_out: Counter[str] | None = None,
    too_long: Counter[str] | None = None,
) -> int:
    """Run every check, and return the number of calls made. A failure raises CheckError.

    Where there is a reference, only a sample of blocks is also run through the interpreter,
    unless `also_interpret` is set. `left_out` counts, by reason, the cases that are not run;
    the quick ones all are. An answer that the emulator cannot hold is bad input, unless `too_long`
    is there to count it.
    """
    verify = verify_construction if module.construction else verify_cipher
    with naming(module):
        return verify(module, quick, also_interpret, answers, left_out, too_long)

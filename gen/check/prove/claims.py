"""What is to be proved of a module, of whatever kind."""

from ..program import Executable
from .caller import Claim
from .cipher_claims import cipher_claims
from .description import DescribedPrimitive
from .mode_claims import mode_claims


def claims_about(program: Executable) -> list[Claim]:
    """One for each function that it exports, in the order of its header."""
    if program.module.construction:
        return mode_claims(program)
    return cipher_claims(program, DescribedPrimitive.of(program.module.cipher))

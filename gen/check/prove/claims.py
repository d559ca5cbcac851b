"""What is to be proved of a module, of whatever kind."""

from ..program import Executable
from .caller import Claim
from .cipher_claims import cipher_claims
from .common_claims import after_a_refresh, after_each_setter
from .description import DescribedPrimitive
from .mode_claims import mode_claims


def claims_about(program: Executable) -> list[Claim]:
    """One for each function that it exports, in the order of its header."""
    if program.module.construction:
        claims = mode_claims(program)
    else:
        claims = cipher_claims(program, DescribedPrimitive.of(program.module.cipher))
    return [after_each_setter(program, after_a_refresh(program, each)) for each in claims]

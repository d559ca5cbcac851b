"""Code that is not masked, and lets random bytes shuffle the lanes of its registers."""

from ...symbolic.stops import Stop
from ...symbolic.terms import InputKind, TermOp, WordTerm, unknowns_in
from .algebra import Algebra
from .bits.forms import Bits


class Shuffled(Stop):
    """Random bytes choose between values that are not the same."""


class ShufflingAlgebra(Algebra):
    """An exchange of equal copies vanishes by itself. After any other, nothing would match."""

    def _settle(self, term: WordTerm, bits: Bits) -> Bits:
        if term.op is TermOp.SELECT and bits != self.blaster.bits(term.args[2], len(bits)):
            causes = (each.attr.secrecy for each in unknowns_in(term.args[:1]))
            if set(causes) == {InputKind.RANDOM}:
                raise Shuffled("it shuffles unlike lanes at random, which is beyond the prover")
        return super()._settle(term, bits)

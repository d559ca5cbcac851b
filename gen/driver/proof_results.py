"""What `prove` returns."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

ProofVerdict = Literal["proved", "refuted", "undecided"]


@dataclass(frozen=True, kw_only=True)
class Counterexample:
    """Inputs on which the emulator saw the code go wrong."""

    case: str  # the lengths and the places of the buffers
    fault: str
    # Each input in hex, by name. There are two sets if the fault is that their paths differ.
    inputs: tuple[Mapping[str, str], ...]


@dataclass(frozen=True, kw_only=True)
class FunctionProof:
    """The verdict on one exported function."""

    name: str  # without the prefix
    verdict: ProofVerdict
    covers: tuple[str, ...] = ()  # the claim, in words. It holds only if the verdict is "proved"
    cases: int = 0  # that the claim consists of
    reason: str | None = None  # why it is undecided
    counterexample: Counterexample | None = None  # why it is refuted


@dataclass(frozen=True, kw_only=True)
class ModuleProof:
    """The verdicts on one cipher, target and variant."""

    cipher: str
    mode: str | None  # None for the cipher's own functions
    target: str
    variant: str
    functions: tuple[FunctionProof, ...]
    secret_tables: tuple[str, ...] = ()  # which the header declares, and a secret may index

    @property
    def verdict(self) -> ProofVerdict:
        """The worst of its functions'."""
        verdicts = {each.verdict for each in self.functions}
        if "refuted" in verdicts:
            return "refuted"
        return "proved" if verdicts == {"proved"} else "undecided"

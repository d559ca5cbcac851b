"""The reasons for which a symbolic run stops early."""

from .terms import Symbolic


class Stop(Exception):
    """The message goes on from the instruction's text, which the executor puts before it."""

    where = ""

    def __str__(self) -> str:
        return f"{self.where} {super().__str__()}".strip()


class Breach(Stop):
    """The code breaks a promise, whatever the unknowns are."""


class Exposed(Stop):
    """The code breaks a promise for the unknowns, if there are any, that set the bit `when`."""

    def __init__(self, message: str, when: Symbolic) -> None:
        super().__init__(message)
        self.when = when


class Steered(Stop):
    """A branch or an address depends on `value`, which is not known to be constant."""

    def __init__(self, message: str, value: Symbolic) -> None:
        super().__init__(message)
        self.value = value


class Unmodelled(Stop):
    """The prover cannot go on, though the code may be right."""

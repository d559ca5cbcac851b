"""An instruction's operand that a built-in key decides."""

from dataclasses import dataclass

from ..ir.nodes import Node


@dataclass(frozen=True)
class KeyImmediate:
    """The highest byte of a number, or of its negative. The file names it by a symbol."""

    parts: tuple[Node, ...]  # the number's bytes, lowest first, as nodes of the key schedule
    is_negated: bool = False

    def __str__(self) -> str:
        return "-key" if self.is_negated else "key"

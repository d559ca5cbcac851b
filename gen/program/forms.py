"""The contracts of inner forms: ways to hold a string in which some operation is quicker.

A mode keeps a value in such a form from block to block, and converts only what enters or leaves.
"""

from abc import ABC, abstractmethod

from .workspace import Held, Workspace


class InnerForm(ABC):
    """Its methods may overwrite an operand only through `writable` or `reusable`."""

    # If not 0, it only moves bits within each word of so many bytes. So it suits any number of
    # words, and bitwise operations work on it unchanged.
    word_bytes = 0

    @abstractmethod
    def inner_size(self, size: int) -> int:
        """The bytes that it takes to hold a string of `size`."""

    @abstractmethod
    def of_constant(self, value: bytes) -> bytes:
        """What `enter` would make of a known string."""

    @abstractmethod
    def enter(self, space: Workspace, plain: Held) -> Held: ...

    @abstractmethod
    def leave(self, space: Workspace, inner: Held) -> Held: ...


class FieldForm(InnerForm):
    """An element of a finite field, as a target multiplies it. It need not be fully reduced.

    No method may let a secret decide a branch or an address.
    """

    prepared_size: int  # the bytes that `prepare` gives
    in_registers = False  # whether a loop should carry an element there, and not in memory

    @abstractmethod
    def prepare(self, space: Workspace, multiplier: Held) -> Held:
        """Do all the work that depends only on a multiplier. A key structure may keep it."""

    @abstractmethod
    def horner(self, space: Workspace, inner: Held, addend: Held, prepared: Held) -> Held:
        """One step of Horner's rule: the plain `addend` plus the element, times the multiplier."""

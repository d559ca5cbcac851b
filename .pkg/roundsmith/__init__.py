"""Roundsmith: describe a cipher once, and get verified assembly for small processors.

The names in `__all__` are the whole public interface. Everything else may change.
"""

from roundsmith.gen.describe.ciphers import BlockCipher, Permutation, StreamCipher, Vector
from roundsmith.gen.describe.words import Table, Word, constant, join, rounds, split

__all__ = [
    "BlockCipher",
    "Permutation",
    "StreamCipher",
    "Table",
    "Vector",
    "Word",
    "constant",
    "join",
    "rounds",
    "split",
]

"""The language of descriptions, and the inversion that derives decryption."""

from .ciphers import BlockCipher, Permutation, StreamCipher, Vector
from .words import Table, Word, constant, join, rounds, split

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

"""The language of modes, in which authenticated encryption, MACs and hashes are described."""

from .fields import BinaryField, PrimeField
from .kinds import Aead, Hash, Mac
from .numbers import Number
from .packet import Packet, Underlying
from .strings import Bytes, choose

__all__ = [
    "Aead",
    "BinaryField",
    "Bytes",
    "Hash",
    "Mac",
    "Number",
    "Packet",
    "PrimeField",
    "Underlying",
    "choose",
]

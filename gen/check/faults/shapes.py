"""What changes from key to key in a message: its length, and how near its counter is to the end.

Keys take the shapes in turn. Their number is prime, so each meets every layout and kind of junk.
The first takes the richest path: the loop over blocks turns, and each kind of tail runs.
"""

from enum import Enum, auto
from typing import NamedTuple

from ...abi.module import Module


class Reach(Enum):
    """How far a message takes its counter. Past the last block `ctr` wraps, and `xor` refuses."""

    ANYWHERE = auto()
    LAST_BLOCK = auto()
    PAST_LAST_BLOCK = auto()


class Shape(NamedTuple):
    length: int
    reach: Reach = Reach.ANYWHERE
    done: int = 0  # the bytes of the message that precede an update


def whole_messages(module: Module) -> list[Shape]:
    block = module.cipher.block_bytes
    batch = module.batch_blocks * block
    return [
        Shape(batch + 2 * block - 1),
        Shape(batch + 1, Reach.LAST_BLOCK),
        Shape(block + 3),
        Shape(batch + block),
        Shape(block + 1, Reach.PAST_LAST_BLOCK),
        Shape(1),
        Shape(0),
        Shape(block, Reach.LAST_BLOCK),
        Shape(3),
        Shape(batch),
        Shape(block - 1),
        Shape(batch + block, Reach.PAST_LAST_BLOCK),
        Shape(2 * batch + block + 2),
    ]


def pieces(module: Module) -> list[Shape]:
    """The shapes of an update. The first has keystream left, then a batch, and then a tail."""
    block = module.cipher.block_bytes
    batch, half = module.batch_blocks * block, -(-block // 2)
    return [
        Shape(batch + block - 1, done=half),
        Shape(batch + 1, Reach.LAST_BLOCK),
        Shape(block + 3, done=block - 1),
        Shape(batch + block, done=block),
        Shape(block + 1, Reach.PAST_LAST_BLOCK, done=half),
        Shape(1, done=1),
        Shape(0, done=half),
        Shape(block),
        Shape(3, Reach.LAST_BLOCK, done=block - 1),
        Shape(2 * batch + half),
        Shape(block - 1, Reach.LAST_BLOCK, done=1),
        Shape(batch + block, Reach.PAST_LAST_BLOCK),
        Shape(1, Reach.PAST_LAST_BLOCK, done=block),
    ]


class PacketShape(NamedTuple):
    length: int
    ad: int = 0
    done: int = 0  # the bytes of the message that precede an update
    is_brief: bool = False  # it has the shortest nonce and tag
    is_refused: bool = False  # its key was set with a length that the mode does not allow


def packets(block: int) -> list[PacketShape]:
    """The shapes of a described mode's message, whose loops take so many bytes a trip."""
    return [
        PacketShape(2 * block + 1, ad=3, done=1),
        PacketShape(block + 3, ad=block + 1, done=block),
        PacketShape(0),
        PacketShape(block, is_brief=True),
        PacketShape(3, ad=1, is_refused=True),
        PacketShape(1, ad=block, is_brief=True),
        PacketShape(2 * block, done=block - 1),
        PacketShape(0, ad=2),
        PacketShape(block - 1, ad=block - 1, done=block - 1),
        PacketShape(block + 1, done=2, is_brief=True),
        PacketShape(3, ad=2 * block + 1, done=1),
        PacketShape(block, ad=block, done=block // 2),
        PacketShape(3 * block + 2, done=block + 1),
    ]

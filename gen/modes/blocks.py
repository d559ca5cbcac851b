"""The primitive by itself: on one block, on many, or on a permutation's state."""

from collections.abc import Sequence

from ..abi.signatures import (
    BLOCKS,
    DECRYPT_KEYS,
    IN,
    KEYS,
    OUT,
    BlockFunction,
    Parameter,
    Role,
    Signature,
)
from ..program.blocks import StoredBlocks
from ..program.engine import Engine
from ..program.mode import EntryPoint
from ..program.program import Program


def _one_block(program: Program, engine: Engine) -> None:
    _, out, source = program.arguments
    engine.one(program, out, source)


def _many_blocks(program: Program, engine: Engine) -> None:
    _, out, source, count = program.arguments
    engine.run(program, StoredBlocks(out=out, source=source, left=count))


def _in_place(program: Program, engine: Engine) -> None:
    (state,) = program.arguments
    engine.one(program, state, state)


def _each_on_its_own(
    primitive: BlockFunction, blocks: Sequence[bytes], start: bytes, number: int
) -> tuple[bytes, bytes]:
    return b"".join(primitive(block, 0) for block in blocks), start


def _forward(name: str, contract: str, *parameters: Parameter) -> Signature:
    mode = "ecb" if IN in parameters else "permute"
    return Signature(name, parameters, contract, reference=_each_on_its_own, vector_mode=mode)


def _backward(name: str, contract: str, *parameters: Parameter) -> Signature:
    return _forward(name, contract, *parameters)._replace(backward=True, undoes=_each_on_its_own)


_ONE, _MANY = "one block of {block} bytes.", "blocks of {block} bytes, each on its own (ECB)."
_STATE = Parameter("state", "uint8_t *", role=Role.IN_PLACE)

ENCRYPT = EntryPoint(_forward("encrypt", f"Encrypts {_ONE}", KEYS, OUT, IN), _one_block)
DECRYPT = EntryPoint(_backward("decrypt", f"Decrypts {_ONE}", DECRYPT_KEYS, OUT, IN), _one_block)
ENCRYPT_BLOCKS = EntryPoint(
    _forward("encrypt_blocks", f"Encrypts {_MANY}", KEYS, OUT, IN, BLOCKS), _many_blocks
)
DECRYPT_BLOCKS = EntryPoint(
    _backward("decrypt_blocks", f"Decrypts {_MANY}", DECRYPT_KEYS, OUT, IN, BLOCKS), _many_blocks
)
PERMUTE = EntryPoint(_forward("permute", "Permutes {block} bytes in place.", _STATE), _in_place)
INVERSE = EntryPoint(
    _backward("inverse", "Undoes the permutation of {block} bytes, in place.", _STATE), _in_place
)

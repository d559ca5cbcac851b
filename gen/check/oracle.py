"""The right answers: from the reference if there is one, else from the IR's interpreter."""

from collections.abc import Callable

from ..describe.trace import Traced, blaming
from ..errors import CheckError, InputError
from .interface import STREAM_BLOCKS

# A key, a block or nonce, and a stream cipher's counter give one block.
BlockFunction = Callable[[bytes, bytes, int], bytes]


def interpreted(cipher: Traced) -> BlockFunction:
    return lambda key, data, counter: cipher.interpret(cipher.forward, key, data, counter)


def referenced(cipher: Traced) -> BlockFunction | None:
    reference = cipher.reference
    if reference is None:
        return None

    def call(key: bytes, data: bytes, counter: int) -> bytes:
        arguments = {"block": (data, key), "permutation": (data,), "stream": (key, data, counter)}
        with blaming(cipher.place):
            result: object = reference(*arguments[cipher.kind])
        if not isinstance(result, bytes | bytearray):
            found = f"a {type(result).__name__}"
        elif len(result) != cipher.block_bytes:
            found = f"{len(result)} bytes"
        else:
            return bytes(result)
        raise InputError(
            f"{cipher.place}: the reference returns {found}; return {cipher.block_bytes} bytes"
        )

    return call


def compared(cipher: Traced) -> BlockFunction:
    """The interpreter, held to the reference on every block if there is one."""
    interpret, reference = interpreted(cipher), referenced(cipher)

    def call(key: bytes, data: bytes, counter: int) -> bytes:
        result = interpret(key, data, counter)
        if reference and (other := reference(key, data, counter)) != result:
            given = f"key {key.hex()}, " * bool(key) + f"input {data.hex()}"
            given += f", counter {counter}" * (cipher.kind == "stream")
            raise CheckError(
                f"{cipher.place}: the description gives {result.hex()}, but the reference gives "
                f"{other.hex()}, for {given}; mend one, and add a Vector to tell which is right"
            )
        return result

    return call


class Oracle:
    """The modes over a block function. It remembers blocks, since cases share most of theirs."""

    def __init__(self, cipher: Traced, function: BlockFunction) -> None:
        self._cipher, self._function, self._size = cipher, function, cipher.block_bytes
        self._known: dict[tuple[bytes, bytes, int], bytes] = {}

    def forward(self, key: bytes, data: bytes, iv: bytes = b"", counter: int = 0) -> bytes:
        """Block by block; or in counter mode, if `iv` is a counter block or a nonce."""
        size = self._size
        starts = range(0, len(data), size)
        if not iv:
            return b"".join(self._block(key, data[at : at + size], 0) for at in starts)
        stream = b"".join(self._keystream(key, iv, counter, step) for step in range(len(starts)))
        return bytes(a ^ b for a, b in zip(data, stream, strict=False))

    def _keystream(self, key: bytes, iv: bytes, counter: int, step: int) -> bytes:
        if self._cipher.kind == "stream":
            assert counter + step < STREAM_BLOCKS
            return self._block(key, iv, counter + step)
        number = (int.from_bytes(iv) + step) % 256**self._size
        return self._block(key, number.to_bytes(self._size), 0)

    def _block(self, *given: *tuple[bytes, bytes, int]) -> bytes:
        if given not in self._known:
            self._known[given] = self._function(*given)
        return self._known[given]


def oracle_for(cipher: Traced, *, also_interpret: bool = False) -> Oracle:
    reference = None if also_interpret else referenced(cipher)
    return Oracle(cipher, reference or compared(cipher))

"""The right answers: from the reference if there is one, else from the IR's interpreter."""

from collections.abc import Callable, Collection
from functools import partial
from typing import NamedTuple

from ..abi.signatures import Role, Signature
from ..describe.ciphers import NONCE_BYTES
from ..describe.trace import Traced, blaming
from ..errors import CheckError, InputError

# A key, a block or nonce, and a stream cipher's counter give one block.
KeyedPrimitive = Callable[[bytes, bytes, int], bytes]


def interpreted(cipher: Traced) -> KeyedPrimitive:
    return lambda key, data, counter: cipher.interpret(cipher.forward, key, data, counter)


def referenced(cipher: Traced) -> KeyedPrimitive | None:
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


def compared(cipher: Traced, secret_key: bytes | None = None) -> KeyedPrimitive:
    """The interpreter, held to the reference on every block if there is one.

    No error shows `secret_key`, or a result under it.
    """
    interpret, reference = interpreted(cipher), referenced(cipher)

    def call(key: bytes, data: bytes, counter: int) -> bytes:
        result = interpret(key, data, counter)
        if reference and (other := reference(key, data, counter)) != result:
            if key == secret_key:
                raise CheckError(
                    f"{cipher.place}: the description and the reference disagree under the "
                    "built-in key; mend one, and add a Vector to tell which is right"
                )
            given = f"key {key.hex()}, input {data.hex()}" if key else f"input {data.hex()}"
            given += f", counter {counter}" if counter else ""
            raise CheckError(
                f"{cipher.place}: the description gives {result.hex()}, but the reference gives "
                f"{other.hex()}, for {given}; mend one, and add a Vector to tell which is right"
            )
        return result

    return call


class Example(NamedTuple):
    """What a function is given, and what it must leave."""

    data: bytes
    output: bytes
    iv: bytes  # the counter block, IV or nonce after the call


class Oracle:
    """Runs any function's reference. It remembers blocks, since cases share most of theirs."""

    def __init__(self, cipher: Traced, primitive: KeyedPrimitive) -> None:
        self._primitive, self._size = primitive, cipher.block_bytes
        self._known: dict[tuple[bytes, bytes, int], bytes] = {}
        self._undone: dict[tuple[bytes, bytes], bytes] = {}

    def example(
        self, signature: Signature, key: bytes, plain: bytes, iv: bytes = b"", counter: int = 0
    ) -> Example:
        """A call on the plaintext `plain`; or, for a backward function, one that gives it back.

        So the derived inverse, which is under test, is never the source of an answer.
        """
        signature = signature.one_shot or signature
        assert signature.reference
        forward = signature.undoes or signature.reference
        output, left = forward(partial(self._block, key), self._blocks(plain), iv, counter)
        if not signature.undoes:
            return Example(plain, output, left)
        _, left = signature.reference(partial(self._undo, key), self._blocks(output), iv, counter)
        return Example(output, plain, left)

    def _blocks(self, data: bytes) -> list[bytes]:
        return [data[at : at + self._size] for at in range(0, len(data), self._size)]

    def _block(self, key: bytes, data: bytes, counter: int) -> bytes:
        if (key, data, counter) not in self._known:
            result = self._known[key, data, counter] = self._primitive(key, data, counter)
            self._undone[key, result] = data
        return self._known[key, data, counter]

    def _undo(self, key: bytes, data: bytes, counter: int) -> bytes:
        return self._undone[key, data]


def iv_bytes(roles: Collection[Role], cipher: Traced) -> int:
    """The size of the counter block, IV or nonce that a function with these roles takes."""
    if Role.COUNTER_BLOCK in roles or Role.IV in roles:
        return cipher.block_bytes
    return NONCE_BYTES if Role.NONCE in roles else 0


def oracle_for(
    cipher: Traced, *, also_interpret: bool = False, secret_key: bytes | None = None
) -> Oracle:
    reference = None if also_interpret else referenced(cipher)
    return Oracle(cipher, reference or compared(cipher, secret_key))

"""Runs a description on symbolic words."""

import random
import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any, Literal

from ..errors import InputError
from ..ir.interpreter import Interpreter
from ..ir.nodes import U32, Function, Node, Op, Type, nodes
from ..ir.rewriter import prune
from ..ir.taint import PUBLIC, SECRET
from .ciphers import NONCE_BYTES, BlockCipher, Cipher, Permutation, Vector
from .invert import invert
from .recording import MAX_OPERATIONS, recording
from .words import ByteOrder, Word


@dataclass(frozen=True, eq=False)
class Traced:
    """A description as IR. Its functions take the key's words, then the block's.

    A stream cipher's take the nonce's words and the counter in place of a block.
    """

    name: str
    kind: Literal["block", "permutation", "stream"]
    word: Type
    order: ByteOrder
    key_words: int
    block_words: int
    forward: Function
    backward: Function | None
    vectors: Sequence[Vector]
    reference: Callable[..., bytes] | None
    place: str  # the file and line that define the cipher

    @property
    def key_bytes(self) -> int:
        return self.key_words * self.word.size

    @property
    def block_bytes(self) -> int:
        return self.block_words * self.word.size

    def interpret(self, function: Function, key: bytes, data: bytes, counter: int = 0) -> bytes:
        """Run `forward` or `backward` on one block, or on a nonce and `counter`."""
        size, memory = self.word.size, key + data
        words = [
            int.from_bytes(memory[at : at + size], self.order) for at in range(0, len(memory), size)
        ]
        words += [counter] if self.kind == "stream" else []
        results = Interpreter().call(function, words)
        return b"".join(result.to_bytes(size, self.order) for result in results)


@contextmanager
def blaming(place: str) -> Iterator[None]:
    """Report an exception in a user's code as bad input, at its line in the file of `place`."""
    try:
        yield
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        file = place.rpartition(":")[0]
        lines = [f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == file]
        message = " ".join(str(error).split())
        if isinstance(error, SyntaxError) and error.filename == file:
            lines, message = [error.lineno or 1], error.msg
        where = f"{file}:{lines[-1]}" if lines else place
        cause = ": ".join(filter(None, (type(error).__name__, message)))
        raise InputError(f"{where}: {cause}") from None


def trace(cipher: Cipher, name: str) -> Traced:
    word = Type(cipher.word_bits)
    kind: Literal["block", "permutation", "stream"]
    forward: Callable[..., Any]
    supplied: Callable[..., Any] | None = None
    if isinstance(cipher, Permutation):
        kind, key_words, block_words = "permutation", 0, cipher.state_words
        forward, supplied, reversible = cipher.permute, cipher.inverse, not cipher.forward_only
    elif isinstance(cipher, BlockCipher):
        kind, key_words, block_words = "block", cipher.key_words, cipher.block_words
        forward, supplied, reversible = cipher.encrypt, cipher.decrypt, not cipher.forward_only
    else:
        kind, key_words, block_words = "stream", cipher.key_words, cipher.block_words
        forward, reversible = cipher.keystream, False

    def record(function: Callable[..., Any]) -> Function:
        place = _definition(function) or cipher._place
        count = NONCE_BYTES // word.size if kind == "stream" else block_words
        with recording() as builder, blaming(place):
            key = [Word(builder.param(word)) for _ in range(key_words)]
            taint = PUBLIC if kind == "stream" else SECRET  # of a nonce, or of a block
            data = [Word(builder.param(word, taint)) for _ in range(count)]
            arguments: list[Any] = [data, key] if key else [data]
            if kind == "stream":
                arguments = [key, data, Word(builder.param(U32, PUBLIC))]
            results = _results(function(*arguments), word, block_words, place)
        recorded = prune(builder.finish(results))
        _check_own_words(recorded, place)
        return recorded

    traced, backward = record(forward), None
    if supplied:
        backward = record(supplied)
        _check_undoes(traced, backward, key_words, _definition(supplied) or cipher._place)
    elif reversible:
        option = "inverse" if kind == "permutation" else "decrypt"
        mend = f"pass {option}=your_function, or forward_only=True"
        backward = invert(traced, key_words, cipher._place, mend)
    return Traced(
        name,
        kind,
        word,
        cipher.byte_order,
        key_words,
        block_words,
        traced,
        backward,
        tuple(cipher.vectors),
        cipher.reference,
        cipher._place,
    )


def _definition(function: Callable[..., Any]) -> str | None:
    while isinstance(function, partial):
        function = function.func
    code = getattr(function, "__code__", None)
    return f"{code.co_filename}:{code.co_firstlineno}" if code else None


def _check_own_words(function: Function, place: str) -> None:
    own = {*function.params, *nodes(function.body)}
    uses = [(node.origin.place, node.args) for node in nodes(function.body)]
    for where, used in (*uses, (place, function.results)):
        if any(node not in own and node.op is not Op.CONST for node in used):
            raise InputError(
                f"{where}: this uses a word kept from another call; "
                "compute it again, and keep no words in globals"
            )


def _check_undoes(forward: Function, backward: Function, key_words: int, place: str) -> None:
    """Refuse a wrong inverse. Later checks compare with it, so they would not notice."""
    generator = random.Random(0)
    for _ in range(4):
        words = [generator.getrandbits(param.type.bits) for param in forward.params]
        key, block = words[:key_words], words[key_words:]
        if Interpreter().call(backward, key + Interpreter().call(forward, words)) != block:
            raise InputError(
                f"{place}: this function does not undo the forward one; "
                "mend it, or leave it out to have it derived"
            )


def _results(returned: Any, word: Type, count: int, place: str) -> list[Node]:
    wanted = f"return a list of {count} words of {word.bits} bits"
    if not isinstance(returned, Iterable):
        raise InputError(f"{place}: this function returns no list; {wanted}")
    words = list(islice(returned, MAX_OPERATIONS))
    if len(words) != count:
        raise InputError(f"{place}: this function returns {len(words)} words; {wanted}")
    for at, item in enumerate(words):
        if not isinstance(item, Word) or item.bits != word.bits:
            found = f"{item.bits} bits" if isinstance(item, Word) else type(item).__name__
            raise InputError(f"{place}: result {at} of this function is {found}; {wanted}")
    return [item._node for item in words]

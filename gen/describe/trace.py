"""Runs a description on symbolic words."""

import random
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal, NamedTuple

from ..errors import InputError
from ..ir.interpreter import Interpreter
from ..ir.nodes import BYTE, Function, Op, Type, nodes
from ..ir.rewriter import prune
from ..ir.taint import PUBLIC, SECRET
from ..spelling.plainest import plainest
from ..spelling.whole_words import WordLayout, joined_layout, on_words
from .bits import MACHINE_WIDTHS
from .ciphers import Cipher, Vector
from .invert import invert
from .outline import definition
from .printing import diverted
from .recording import recording
from .widen import on_bytes, widen
from .words import ByteOrder, Word


@dataclass(frozen=True, eq=False)
class Traced:
    """A description as IR. Its functions take the key's words, then the block's.

    A stream cipher's take the nonce's words and the counter in place of a block. Where the
    description's words have an odd width, the words here are their bytes in memory. Where they are
    bytes that it only joins, the words here are the joined ones.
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
    described_bits: int  # the width of the description's own words
    described_order: ByteOrder
    recorded: Function  # `forward` on those words, just as the description ran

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


def _mend_for_words(error: BaseException) -> str | None:
    is_on_int = isinstance(error, AttributeError) and isinstance(error.obj, int)
    return "to make a word of it, use constant(value, bits)" if is_on_int else None


@contextmanager
def blaming(
    place: str, mend_for: Callable[[BaseException], str | None] = _mend_for_words
) -> Iterator[None]:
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
        if mend := mend_for(error):
            message += f"; {mend}"
        where = f"{file}:{lines[-1]}" if lines else place
        cause = ": ".join(filter(None, (type(error).__name__, message)))
        raise InputError(f"{where}: {cause}") from None


class Recorded(NamedTuple):
    """One direction of a description, on words of the description's own widths."""

    function: Function
    prints: bool = False


def trace(cipher: Cipher, name: str) -> Traced:
    outline = cipher._outline
    forward = record(cipher, outline.forward).function
    backward = record_backward(cipher, forward)
    is_odd = cipher.word_bits not in MACHINE_WIDTHS
    word = BYTE if is_odd else Type(cipher.word_bits)
    groups = outline.key_words, outline.data_words

    def lowered(function: Function) -> Function:
        return widen(on_bytes(function, groups, cipher.byte_order) if is_odd else function)

    traced = Traced(
        name,
        outline.kind,
        word,
        cipher.byte_order,
        outline.key_bytes // word.size,
        outline.block_bytes // word.size,
        lowered(forward),
        lowered(backward.function) if backward else None,
        tuple(cipher.vectors),
        cipher.reference and diverted(drops_prints=True)(cipher.reference),
        cipher._place,
        cipher.word_bits,
        cipher.byte_order,
        forward,
    )
    layout = joined_layout(traced.forward, traced.key_words) if cipher.word_bits == 8 else None
    return _on_whole_words(traced, layout) if layout else traced


def _on_whole_words(cipher: Traced, layout: WordLayout) -> Traced:
    return replace(
        cipher,
        word=layout.word,
        order=layout.order,
        key_words=cipher.key_bytes // layout.word.size,
        block_words=cipher.block_bytes // layout.word.size,
        forward=on_words(cipher.forward, layout),
        backward=cipher.backward and on_words(cipher.backward, layout),
    )


def record(cipher: Cipher, function: Callable[..., Any]) -> Recorded:
    """Run one of the description's functions on secret words."""
    outline, place = cipher._outline, definition(function) or cipher._place
    secrets = outline.key_words if outline.kind == "stream" else len(outline.widths)
    with diverted(drops_prints=True) as output, blaming(place):
        with recording() as taken:
            inputs = [
                Word(taken.builder.param(Type(bits), SECRET if at < secrets else PUBLIC))
                for at, bits in enumerate(outline.widths)
            ]
            results = [word._node for word in outline.call(function, inputs, place)]
        recorded = prune(taken.builder.finish(results))
        _check_own_words(recorded, place)
        if taken.has_stand_ins:
            _check_prints_only_show(recorded, partial(outline.run, function), place)
    return Recorded(recorded, output.has_dropped)


def record_backward(cipher: Cipher, forward: Function) -> Recorded | None:
    """The inverse, if the cipher has one: its author's, or one derived from `forward`."""
    outline = cipher._outline
    if outline.supplied:
        backward = record(cipher, outline.supplied)
        place = definition(outline.supplied) or cipher._place
        _check_undoes(forward, backward.function, outline.key_words, place)
        return backward
    if not outline.has_inverse:
        return None
    option = "inverse" if outline.kind == "permutation" else "decrypt"
    mend = f"pass {option}=your_function, or forward_only=True"
    plain = plainest(forward, outline.key_words)  # so that its inverse is plain too
    return Recorded(invert(plain, outline.key_words, cipher._place, mend))


def _samples(function: Function) -> list[list[int]]:
    generator = random.Random(0)
    return [[generator.getrandbits(p.type.bits) for p in function.params] for _ in range(4)]


def _check_prints_only_show(
    recorded: Function, run: Callable[[list[int]], list[int]], place: str
) -> None:
    """Refuse a function in which a number that was made up for `print` has reached the result."""
    if any(run(words) != Interpreter().call(recorded, words) for words in _samples(recorded)):
        raise InputError(
            f"{place}: the result depends on a secret word that is converted inside print(); "
            "move that step out of print()"
        )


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
    for words in _samples(forward):
        key, block = words[:key_words], words[key_words:]
        if Interpreter().call(backward, key + Interpreter().call(forward, words)) != block:
            raise InputError(
                f"{place}: this function does not undo the forward one; "
                "mend it, or leave it out to have it derived"
            )

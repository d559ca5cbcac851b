"""How the functions of any kind of description are called."""

import inspect
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import islice
from typing import Any, Literal, NamedTuple

from ..errors import InputError
from .recording import MAX_OPERATIONS, caller
from .words import Word, constant

NONCE_BYTES = 12
_COUNTER_BITS = 32


class Outline(NamedTuple):
    """A description in the terms that all three kinds share."""

    kind: Literal["block", "permutation", "stream"]
    word_bits: int
    key_words: int
    block_words: int
    forward: Callable[..., Any]
    supplied: Callable[..., Any] | None = None  # the author's own inverse
    has_inverse: bool = False

    @property
    def key_bytes(self) -> int:
        return self.key_words * self.word_bits // 8

    @property
    def block_bytes(self) -> int:
        return self.block_words * self.word_bits // 8

    @property
    def data_words(self) -> int:
        """The words of the block, or of a stream cipher's nonce."""
        return 8 * NONCE_BYTES // self.word_bits if self.kind == "stream" else self.block_words

    @property
    def widths(self) -> list[int]:
        """Of all the inputs: the key's words, those of the block or nonce, and any counter."""
        counter = [_COUNTER_BITS] if self.kind == "stream" else []
        return [self.word_bits] * (self.key_words + self.data_words) + counter

    def call(self, function: Callable[..., Any], inputs: list[Word], place: str) -> list[Word]:
        """Call one of the description's functions, and check what it returns."""
        key, data = inputs[: self.key_words], inputs[self.key_words :]
        if self.kind == "stream":
            returned = function(key, data[:-1], data[-1])
        else:
            returned = function(data, key) if key else function(data)
        wanted = f"return a list of {self.block_words} words of {self.word_bits} bits"
        if not isinstance(returned, Iterable):
            raise InputError(f"{place}: this function returns no list; {wanted}")
        words = list(islice(returned, MAX_OPERATIONS))
        if len(words) != self.block_words:
            raise InputError(f"{place}: this function returns {len(words)} words; {wanted}")
        for at, item in enumerate(words):
            if not isinstance(item, Word) or item.bits != self.word_bits:
                found = f"{item.bits} bits" if isinstance(item, Word) else type(item).__name__
                raise InputError(f"{place}: result {at} of this function is {found}; {wanted}")
        return words

    def run(self, function: Callable[..., Any], inputs: Sequence[int]) -> list[int]:
        """Call one of the description's functions on known words."""
        words = [constant(*each) for each in zip(inputs, self.widths, strict=True)]
        return [int(word) for word in self.call(function, words, definition(function) or caller())]


def definition(function: Callable[..., Any]) -> str | None:
    """The file and line that define a function."""
    function = inspect.unwrap(function)
    while isinstance(function, partial):
        function = function.func
    code = getattr(function, "__code__", None)
    return f"{code.co_filename}:{code.co_firstlineno}" if code else None

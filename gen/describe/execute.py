"""Runs a description on bytes, by translating what it records to straight-line Python."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, cast
from weakref import WeakKeyDictionary

from ..errors import InputError
from ..ir.nodes import Function, Node, Op, nodes
from ..ir.semantics import result_of
from .bits import moves, picked_bits
from .ciphers import Cipher
from .outline import Outline
from .trace import Recorded, record, record_backward

BlockRunner = Callable[[Sequence[int], Iterable[Sequence[int]]], Iterable[Sequence[int]]]
"""From the key's words and each block's, gives each result's words before it takes the next."""

_SPELLINGS = {
    Op.XOR: "{0} ^ {1}",
    Op.AND: "{0} & {1}",
    Op.OR: "{0} | {1}",
    Op.ADD: "{0} + {1} & {mask}",
    Op.SUB: "{0} - {1} & {mask}",
    Op.MUL: "{0} * {1} & {mask}",
    Op.SHL: "{0} << {amount} & {mask}",
    Op.SHR: "{0} >> {amount}",
    Op.ROR: "{0} >> {amount} | {0} << {bits} - {amount} & {mask}",
}
_translated: WeakKeyDictionary[Cipher, dict[bool, BlockRunner]] = WeakKeyDictionary()


def run_blocks(cipher: Cipher, key: bytes, data: bytes, *, backward: bool = False) -> bytes:
    """Put each block of `data` through a block cipher or a permutation."""
    size = cipher._outline.block_bytes
    blocks = (_words(cipher, data[at : at + size]) for at in range(0, len(data), size))
    return _bytes(cipher, _runner(cipher, backward)(_words(cipher, key), blocks))


def key_stream(cipher: Cipher, key: bytes, nonce: bytes, counters: range) -> bytes:
    words = _words(cipher, nonce)
    blocks = ([*words, counter] for counter in counters)
    return _bytes(cipher, _runner(cipher, False)(_words(cipher, key), blocks))


def under_key(cipher: Cipher, key: bytes) -> Callable[..., bytes]:
    """A function of one block, or of a nonce and a counter. The key schedule runs only once."""
    waiting = deque[list[int]]()
    results = iter(_runner(cipher, False)(_words(cipher, key), iter(waiting.popleft, None)))

    def run(block: bytes, *counter: int) -> bytes:
        waiting.append([*_words(cipher, block), *counter])
        return _bytes(cipher, [next(results)])

    return run


def _shifts(cipher: Cipher, size: int) -> range:
    return range(0, 8 * size, cipher.word_bits)[:: 1 if cipher.byte_order == "little" else -1]


def _words(cipher: Cipher, data: bytes) -> list[int]:
    number, mask = int.from_bytes(data, cipher.byte_order), (1 << cipher.word_bits) - 1
    return [number >> shift & mask for shift in _shifts(cipher, len(data))]


def _bytes(cipher: Cipher, blocks: Iterable[Sequence[int]]) -> bytes:
    size = cipher._outline.block_bytes
    shifts = _shifts(cipher, size)
    numbers = (sum(map(int.__lshift__, words, shifts)) for words in blocks)
    return b"".join(number.to_bytes(size, cipher.byte_order) for number in numbers)


def _runner(cipher: Cipher, backward: bool) -> BlockRunner:
    known = _translated.setdefault(cipher, {})
    if backward not in known:
        outline = cipher._outline
        recorded: Recorded | None = record(cipher, outline.forward)
        if backward and recorded:
            recorded = record_backward(cipher, recorded.function)
        if recorded is None:
            raise InputError(f"{cipher._place}: this has no inverse; drop forward_only=True")
        if recorded.prints:  # its author wants to see them
            written = outline.supplied if backward and outline.supplied else outline.forward
            return partial(_as_written, outline, written)
        known[backward] = _translate(recorded.function, outline.key_words)
    return known[backward]


def _as_written(
    outline: Outline,
    function: Callable[..., Any],
    key: Sequence[int],
    blocks: Iterable[Sequence[int]],
) -> Iterator[Sequence[int]]:
    return (outline.run(function, [*key, *block]) for block in blocks)


def _translate(function: Function, key_words: int) -> BlockRunner:
    """Write a Python function, which runs the key schedule once and then loops over the blocks."""
    scope: dict[str, Any] = {}
    key, block = function.params[:key_words], function.params[key_words:]
    early, schedule, rounds = set(key), list[str](), list[str]()
    for node in nodes(function.body):
        is_early = all(arg in early or arg.op is Op.CONST for arg in node.args)
        early.update([node] * is_early)
        (schedule if is_early else rounds).append(f"{_name(node)} = {_expression(node, scope)}")
    lines = [f"{_listed(key)} = key", *schedule, f"for {_listed(block)} in blocks:"]
    lines += [f" {line}" for line in (*rounds, f"yield {_listed(function.results)}")]
    exec("\n ".join(["def run(key, blocks):", *lines]), scope)
    return cast(BlockRunner, scope["run"])


def _name(node: Node) -> str:
    return str(node.value) if node.op is Op.CONST else f"v{node.serial}"


def _listed(values: Iterable[Node]) -> str:
    return f"[{', '.join(map(_name, values))}]"


def _expression(node: Node, scope: dict[str, Any]) -> str:
    """Python for one operation. What it needs beside its operands is put in `scope`."""
    if spelling := _SPELLINGS.get(node.op):
        type = node.type
        return spelling.format(
            *map(_name, node.args), mask=type.mask, bits=type.bits, amount=node.attr
        )
    if node.op in (Op.SHUFFLE, Op.GATHER):
        return " | ".join(
            f"{_name(source)} {'<<' if left > 0 else '>>'} {abs(left)} & {mask}"
            for (source, left), mask in moves(picked_bits(node)).items()
        )
    name = f"g{node.serial}"
    if node.op is Op.LOOKUP:
        scope[name] = node.table.values
        return f"{name}[{_name(node.args[0])}]"
    scope[name] = partial(result_of, node)
    return f"{name}({_listed(node.args)})"

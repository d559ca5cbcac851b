"""Reads each slot of a key structure as bytes of terms, however the passes have packed it."""

from typing import NamedTuple

from ...ir.nodes import U64, Attribute, Node, Op

_WITH_CONSTANT = frozenset({Op.ADD, Op.SUB, Op.XOR})  # a constant of zero changes nothing
_IN_FORMULAS = _WITH_CONSTANT | {Op.AND, Op.OR, Op.ROR, Op.SHL, Op.SHR, Op.CONST}
_DEEPEST = 4  # operations; a deeper expression is a link of a chain


class Formula(NamedTuple):
    """An expression of one key word, which leaves open which word that is."""

    op: Op
    attr: Attribute = None
    args: tuple["Formula", ...] = ()


KEY_WORD = Formula(Op.PARAM)


class KeyTerm(NamedTuple):
    """A formula of the key word at this `position`, and perhaps an `op` with a constant."""

    formula: Formula
    position: int
    op: Op | None = None
    constant: int = 0


class TermByte(NamedTuple):
    """One byte of a term."""

    term: KeyTerm
    byte: int


class Finish(NamedTuple):
    """What is done to a slot's bytes, once they are joined."""

    rotation: int = 0  # to the right, by less than a byte
    spread: int | None = None  # the bit that fills the slot, for bitsliced rounds


class SlotBytes(NamedTuple):
    """A slot's value, as its bytes. An integer is a constant byte."""

    parts: tuple[TermByte | int, ...]
    finish: Finish

    @property
    def has_constants(self) -> bool:
        return any(isinstance(part, TermByte) and part.term.op for part in self.parts)

    @property
    def pattern(self) -> object:
        """What values must share for one piece of code to make them all."""
        kinds = (None if isinstance(p, int) else (p.term.formula, p.byte) for p in self.parts)
        return self.finish, *kinds


class SelectionReader:
    """Reads the values of one key schedule, whose params are the `key_words`."""

    def __init__(self, key_words: list[Node]) -> None:
        self.indices = {word: at for at, word in enumerate(key_words)}

    def read(self, value: Node) -> SlotBytes | None:
        rotation, spread = 0, None
        if value.op is Op.SPREAD:
            value, spread = value.args[0], value.amount
        elif value.op is Op.ROR and value.type.lanes == 1:
            value, rotation = value.args[0], value.amount
        parts = self._bytes(value)
        if parts is None or len(parts) > U64.size:
            return None
        turned = parts[rotation // 8 :] + parts[: rotation // 8]
        return SlotBytes(tuple(turned), Finish(rotation % 8, spread))

    def _bytes(self, node: Node, depth: int = _DEEPEST) -> list[TermByte | int] | None:
        if node.op is Op.CONST:
            return list(node.value.to_bytes(node.type.size, "little"))
        if node.op is Op.SHUFFLE and depth:
            read = [self._bytes(arg, depth - 1) for arg in node.args]
            sources = [each for each in read if each is not None]
            if len(sources) < len(read):
                return None
            return [sources[pick[0]][pick[1]] if pick else 0 for pick in node.picks]
        if (kept := _kept_bytes(node)) and depth:
            parts = self._bytes(node.args[0], depth - 1)
            return parts and [part if keep else 0 for part, keep in zip(parts, kept, strict=True)]
        term = self._term(node)
        return [TermByte(term, at) for at in range(node.type.size)] if term else None

    def _term(self, node: Node) -> KeyTerm | None:
        op, constant = None, 0
        if node.op in _WITH_CONSTANT and node.args[1].op is Op.CONST:
            node, op, constant = node.args[0], node.op, node.args[1].value
        words: set[int] = set()
        formula = self._formula(node, words, _DEEPEST)
        return KeyTerm(formula, words.pop(), op, constant) if formula and len(words) == 1 else None

    def _formula(self, node: Node, words: set[int], depth: int) -> Formula | None:
        """The formula of `node`, if it has one. The key words that it reads join `words`."""
        if node in self.indices:
            words.add(self.indices[node])
            return KEY_WORD
        if node.op not in _IN_FORMULAS or not depth:
            return None
        args = [self._formula(arg, words, depth - 1) for arg in node.args]
        return Formula(node.op, node.attr, tuple(filter(None, args))) if all(args) else None


def _kept_bytes(node: Node) -> bytes | None:
    """The mask of an AND that keeps or clears whole bytes."""
    if node.op is not Op.AND or node.args[1].op is not Op.CONST:
        return None
    mask = node.args[1].value.to_bytes(node.type.size, "little")
    return mask if set(mask) <= {0, 255} else None

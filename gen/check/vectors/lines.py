"""What the text formats share: lines of `name = value` or `Name: value`, and hex."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from roundsmith.gen.errors import InputError

MAX_VALUE_BYTES = 1 << 24

_FIELD = re.compile(r"([A-Za-z][\w .-]{0,40}?)\s*[=:]\s*(.*)")
_COMMENT = re.compile(r'((?:"[^"]*"|[^#/;]|/(?!/))*+)(.*)')
_HEX_LINE = re.compile(r"(0[xX]|[0-9a-fA-F\s,\\])+")
_PIECE = re.compile(r'(?:\b[rR](\d{1,18})\s+)?(?:"([^"]*)"|((?:(?!\b[rR]\d+\s|").)+))|(")')
_SPELLINGS = {
    "key": ("key", "k", "mk", "masterkey", "userkey"),
    "iv": ("iv", "nonce"),
    "ctr": ("ctr", "initcounter", "counterblock"),
    "counter": ("counter", "initialblock", "initialblockcounter", "blockcounter"),
    "input": ("pt", "plaintext", "plain", "p", "input", "in"),
    "output": ("ct", "ciphertext", "cipher", "c", "output", "out"),
    "count": ("count", "i"),
}
_NAMES = {spelling: name for name, spellings in _SPELLINGS.items() for spelling in spellings}
VALUES = ("key", "iv", "ctr", "counter", "input", "output")


class Line(NamedTuple):
    number: int
    name: str  # a field's, in its one spelling; empty for any other line
    text: str  # the field's value, or the whole line


def read_lines(text: str) -> Iterator[Line]:
    """A value goes on after a backslash, and on lines that hold nothing but hex."""
    field, continued = None, False
    for number, whole in enumerate(text.splitlines(), 1):
        parts = _COMMENT.fullmatch(whole)
        content = parts[1].strip() if parts else ""
        named = _FIELD.fullmatch(content)
        more_hex = field and field.name in VALUES and _HEX_LINE.fullmatch(content)
        if field and (more_hex or (continued and not (named and _name(named[1]) in VALUES))):
            field = field._replace(text=f"{field.text} {content.removesuffix(chr(92))}")
        elif content or not whole.strip() or not field:
            if field:
                yield field
            field = Line(number, _name(named[1]), named[2].removesuffix("\\")) if named else None
            if not field:
                yield Line(number, "", whole.strip())
        continued = content.endswith("\\") or (continued and not content)
    if field:
        yield field


def _name(spelt: str) -> str:
    bare = re.sub(r"[\W_]", "", spelt.lower())
    return _NAMES.get(bare, bare)


def decoded(given: Mapping[str, str], where: str) -> dict[str, object]:
    """The fields of a Record. A `?` stands where a request file awaits its answer."""
    values = {name: given[name].strip() for name in VALUES if given.get(name, "").strip("? ")}
    if "ctr" in values:
        values["iv"] = values.pop("ctr")
    elif "counter" in values and "iv" not in values:
        values["iv"] = values.pop("counter")
    return {n: text if n == "counter" else _plain_hex(text, where) for n, text in values.items()}


def _plain_hex(text: str, where: str) -> str:
    """With repeats such as `r64 00` written out, and quoted text as its bytes."""
    pieces, size = [], 0
    for count, quoted, digits, stray in _PIECE.findall(text):
        piece = quoted.encode().hex() + re.sub(r"0[xX]|[\s,:]", "", digits) + stray
        size += len(piece) // 2 * int(count or 1)
        if size > MAX_VALUE_BYTES:
            raise InputError(f"{where} has a value of over {MAX_VALUE_BYTES} bytes; shorten it")
        pieces.append(piece and piece * int(count or 1))
    return "".join(pieces)

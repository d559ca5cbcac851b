"""What the text formats share: lines of `name = value` or `Name: value`, and hex."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ...errors import InputError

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
    "input": ("pt", "plaintext", "plain", "p", "input", "in", "msg", "message", "payload"),
    "output": ("ct", "ciphertext", "cipher", "c", "output", "out", "md", "digest"),
    "ad": ("ad", "aad", "adata", "header"),
    "tag": ("tag", "t", "mac"),
    "seek": ("seek", "seek64"),
    "count": ("count", "i"),
}
_NAMES = {spelling: name for name, spellings in _SPELLINGS.items() for spelling in spellings}
# KISA's letters. In a file with no sign of tags, they are more likely a cipher's sizes.
_LETTERS = {"n": "iv", "a": "ad", "m": "input"}
_SIGN_OF_TAGS = re.compile(r"\[?\s*(tlen|t|a)\s*[=:]", re.IGNORECASE)
VALUES = ("key", "iv", "ctr", "counter", "ad", "input", "output", "tag")
# These may name an algorithm, or be prose, in place of giving a value.
_AMBIGUOUS = ("cipher", "digest", "mac", "message", "header")


class Line(NamedTuple):
    number: int
    name: str  # a field's, in its one spelling; empty for any other line
    text: str  # the field's value, or the whole line
    spelling: str = ""  # the name as written, in lower case and without punctuation


def text_of(content: bytes) -> str:
    """Decode a file as any system saves it, with or without a byte-order mark."""
    return content.decode(json.detect_encoding(content), "replace")


def read_lines(text: str) -> Iterator[Line]:
    """Read the lines. A value goes on after a backslash, and on lines of nothing but hex."""
    field, continued = None, False
    rows = text.splitlines()
    has_tags = any(_SIGN_OF_TAGS.match(row.strip()) for row in rows)
    known = _NAMES | _LETTERS if has_tags else _NAMES
    for number, whole in enumerate(rows, 1):
        parts = _COMMENT.fullmatch(whole)
        content = parts[1].strip() if parts else ""
        named = _FIELD.fullmatch(content)
        more_hex = field and field.name in VALUES and _HEX_LINE.fullmatch(content)
        if field and (
            more_hex
            or (continued and not (named and _field(known, 0, *named.groups()).name in VALUES))
        ):
            field = field._replace(text=f"{field.text} {content.removesuffix(chr(92))}")
        elif content or not whole.strip() or not field:
            if field:
                yield field
            field = _field(known, number, named[1], named[2].removesuffix("\\")) if named else None
            if not field:
                yield Line(number, "", whole.strip())
        continued = content.endswith("\\") or (continued and not content)
    if field:
        yield field


def _field(known: Mapping[str, str], number: int, name: str, text: str) -> Line:
    spelling = bare(name)
    is_value = not (spelling in _AMBIGUOUS and is_a_name(text))
    return Line(number, known.get(spelling, spelling) if is_value else spelling, text, spelling)


def bare(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def is_a_name(text: str) -> bool:
    """Whether it is words rather than hex, even hex with a slip in it."""
    is_hex = _HEX_LINE.fullmatch(text) or re.match(r"[\da-fA-F]{8}|[rR]\d+\s", text)
    return text[:1].isalpha() and not is_hex


def whole_number(text: str) -> int:
    """Read a number in decimal, or in hex after `0x`. Raises ValueError for anything else."""
    if not re.fullmatch(r"\d{1,30}|0x[\da-f]{1,30}", text.strip(), re.IGNORECASE):
        raise ValueError(text)
    return int(text, 16 if "x" in text.lower() else 10)


def seek_in(text: str, where: str) -> int:
    try:
        return whole_number(text or "0")
    except ValueError:
        raise InputError(f"{where} seeks to {text!r}; give a number of bytes") from None


def other_fields(given: Mapping[str, str], *understood: str) -> dict[str, str]:
    return {name: text for name, text in given.items() if name not in (*VALUES, *understood)}


def decoded(given: Mapping[str, str], where: str, is_described: bool = False) -> dict[str, object]:
    """The fields of a Record. A `?` stands where a request file awaits its answer.

    In a described mode, even an empty input has an answer.
    """
    values = {name: given[name].strip() for name in VALUES if given.get(name, "").strip("? ")}
    if all(given.get(name, "?").strip() == "" for name in ("input", "output")):
        values |= {"input": "", "output": ""}  # an empty message
    elif is_described and not given.get("input", "?").strip():
        values["input"] = ""
    if "ctr" in values:
        values["iv"] = values.pop("ctr")
    elif "counter" in values and "iv" not in values:
        values["iv"] = values.pop("counter")
    return {n: text if n == "counter" else _plain_hex(text, where) for n, text in values.items()}


def _plain_hex(text: str, where: str) -> str:
    """Turn a value into plain hex, writing out quoted text and repeats such as `r64 00`."""
    pieces, size = [], 0
    for count, quoted, digits, stray in _PIECE.findall(text):
        piece = quoted.encode().hex() + re.sub(r"0[xX]|[\s,:]", "", digits) + stray
        size += len(piece) // 2 * int(count or 1)
        if size > MAX_VALUE_BYTES:
            raise InputError(f"{where} has a value of over {MAX_VALUE_BYTES} bytes; shorten it")
        pieces.append(piece and piece * int(count or 1))
    return "".join(pieces)

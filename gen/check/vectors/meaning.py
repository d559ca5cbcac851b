"""Turns a record into a known answer for one cipher, by the fields that change its meaning."""

import re
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from ...abi.module import STREAM_BLOCKS
from ...abi.signatures import Role
from ...describe.ciphers import NONCE_BYTES
from ...describe.trace import Traced
from ...errors import InputError
from ..answers import KnownAnswer, UnequalLengths, parse_answer
from .algorithms import numbers_in
from .lines import whole_number
from .modes import CipherInMode
from .record import ANOTHER_MODE, MEANT_TO_FAIL, MID_STREAM, MONTE_CARLO, UNANSWERED, Record

_COUNTER_BYTES = 4  # of a stream cipher
_REMARK = re.compile(
    r"count|(tc|test|case|vector)?(id|number|index)?|name|title|label|source|origin|ref(erence)?|url"
    r"|comments?|notes?|remarks?|desc(ription)?|section|page|author|date|version|set|flags"
    r"|algorithm(name|type)?|cipher|mode|test|operation|direction|nextiv"
    r"|availablein|fipsversion|unapproved|securitycategory|settaglate|setivlate"
    r"|(key|block|iv|pt|aad|tag|truncated|output)(size|len|length)|[akmnpt]?len|l"
)
_USUAL = re.compile(r"iterations=1|seek=0|result=(valid|pass|ok)|valid=(true|1)")
_SETTING = re.compile(r"[\w:+-]+|(0x|[\da-f\s,])+|[\[{].*", re.IGNORECASE)  # not prose
_REASONS = {
    "rounds": "for a stated number of rounds",
    "iterations": MONTE_CARLO,
    "seek": MID_STREAM,
    "tweak": "with a tweak",
    "result": MEANT_TO_FAIL,
    "valid": MEANT_TO_FAIL,
    "ad": ANOTHER_MODE,
    "tag": ANOTHER_MODE,
}


class Doubt(NamedTuple):
    """Something in a vector that may or may not make it one for another computation."""

    reason: str  # for skipping it
    value: str = ""


class Reading(NamedTuple):
    """A record, taken as an answer for one cipher in one mode."""

    answer: KnownAnswer
    doubts: tuple[Doubt, ...]
    is_right: bool = False
    home: str | None = None  # the --mode whose module runs it


def read_as(
    record: Record, use: CipherInMode, where: str, doubts: list[Doubt], is_built_in: bool
) -> Reading | str:
    """Give the answer, with `doubts` and its own; or say why it is skipped."""
    fields, cipher, signature = (
        {"key": "", "iv": "", **record.fields},
        use.cipher,
        use.mode.signature,
    )
    has_key_stream = Role.LENGTH in signature.roles
    if record.pads_with_zeros and has_key_stream:
        fields.setdefault("input", "0" * len(str(fields.get("output", ""))))
    if "input" not in fields or "output" not in fields:
        return UNANSWERED
    if misfit := block_misfit(record, cipher):
        return misfit
    others: dict[str, str] = {
        name: str(fields.pop(name)) for name in ("ad", "tag") if name in fields
    }
    if record.seek and not has_key_stream:
        others["seek"] = str(record.seek)
    doubts = [*doubts, *doubts_in({**others, **record.others}, cipher)]
    counter = fields.pop("counter", 0)
    with suppress(ValueError):  # parse_answer says what is wrong
        counter = whole_number(counter) if isinstance(counter, str) else counter
    try:
        mode = signature.vector_mode
        answer = parse_answer(where, record.label, mode, counter, must_fail=False, **fields)
    except InputError as error:
        # Published files have such slips, which must not cost a file its other vectors.
        if use.mode.home:
            return _unusable(error, record, cipher)
        if not (doubts and isinstance(error, UnequalLengths)):
            raise
        return doubts[0].reason
    placed = Reading(answer, ())
    if Role.COUNTER_BLOCK in signature.roles:
        placed = _first_counter_block(answer, record, cipher)
    elif Role.NUMBER in signature.roles:
        placed = _first_stream_block(answer, record, cipher, is_built_in)
    answer = placed.answer
    if has_key_stream and not use.misfit(answer):
        answer = _from_start_of_block(answer, record.seek % cipher.block_bytes, use)
    if Role.COUNTER_BLOCK in signature.roles and _wraps(answer, record, cipher):
        return f"for a counter of {record.counter_bytes} bytes, which wraps"
    doubts += placed.doubts
    return use.misfit(answer) or Reading(answer, tuple(doubts), use.gives(answer), use.mode.home)


def block_misfit(record: Record, cipher: Traced) -> str | None:
    # Past 128, a number in a name is a key's size more often than a block's.
    if record.block_bits in (None, 8 * cipher.block_bytes, max(8 * cipher.key_bytes, 129)):
        return None
    return f"for a block of {record.block_bits} bits, not {8 * cipher.block_bytes}"


def _unusable(error: InputError, record: Record, cipher: Traced) -> str:
    if not isinstance(error, UnequalLengths):
        return f"with a malformed value ({record.label})"
    given, made = error.lengths
    is_padded = given < made <= given + cipher.block_bytes and not made % cipher.block_bytes
    return "with padding" if is_padded else f"with unequal lengths ({record.label})"


def doubts_in(others: dict[str, str], cipher: Traced) -> list[Doubt]:
    """Make a doubt of each field, except remarks and settings with their usual values."""
    doubts = []
    for name, text in others.items():
        value = text.strip().lower()
        is_own = name == "rounds" and [value] == numbers_in(cipher.name)
        is_remark = _REMARK.fullmatch(name) or not (name in _REASONS or _SETTING.fullmatch(value))
        if value and not (is_own or is_remark or _USUAL.fullmatch(f"{name}={value}")):
            doubts.append(Doubt(_REASONS.get(name, f"with the unknown field {name!r}"), value))
    return doubts


def _first_counter_block(answer: KnownAnswer, record: Record, cipher: Traced) -> Reading:
    size = cipher.block_bytes
    iv = answer.iv.ljust(size, b"\0") if record.pads_with_zeros else answer.iv
    if len(iv) == size:
        width = min(record.counter_bytes or size, size)
        count = (int.from_bytes(iv[-width:]) + record.seek // size) % 256**width
        iv = iv[:-width] + count.to_bytes(width)
    return Reading(replace(answer, iv=iv), ())


def _wraps(answer: KnownAnswer, record: Record, cipher: Traced) -> bool:
    """Whether a narrow counter overflows, where the whole block would carry."""
    width, further = record.counter_bytes, (len(answer.input) - 1) // cipher.block_bytes
    if not width or width >= cipher.block_bytes:
        return False
    return int.from_bytes(answer.iv[-width:]) + further >= 1 << 8 * width


def _first_stream_block(
    answer: KnownAnswer, record: Record, cipher: Traced, is_built_in: bool
) -> Reading:
    nonce, counter = answer.iv, answer.counter + record.seek // cipher.block_bytes
    short, doubts = NONCE_BYTES - _COUNTER_BYTES, []
    if record.pads_with_zeros and not nonce:
        nonce = bytes(short)
    if record.counter_in_iv and len(nonce) == _COUNTER_BYTES + NONCE_BYTES:
        counter += int.from_bytes(nonce[:_COUNTER_BYTES], "little")
        nonce = nonce[_COUNTER_BYTES:]
    elif len(nonce) == short and counter < STREAM_BLOCKS**2:
        # By custom the counter then has 64 bits, and its upper half comes before the nonce.
        upper, counter = divmod(counter, STREAM_BLOCKS)
        nonce = upper.to_bytes(_COUNTER_BYTES, "little") + nonce
        if not (record.pads_with_zeros and is_built_in):
            doubts.append(Doubt(f"for a nonce of {short} bytes, not {NONCE_BYTES}"))
    return Reading(replace(answer, iv=nonce, counter=counter), tuple(doubts))


def _from_start_of_block(answer: KnownAnswer, unused: int, use: CipherInMode) -> KnownAnswer:
    """Extend it back to its block's start, where the functions begin, by the description."""
    if not unused:
        return answer
    before = replace(answer, input=bytes(unused))
    key_stream = use.output(before)
    return replace(answer, input=before.input + answer.input, output=key_stream + answer.output)

"""Reads the file that `--key` names. No error quotes it, nor its name, which may be the key."""

import re
from pathlib import Path

from ..check.vectors.lines import text_of
from ..errors import InputError

_MOST_BYTES = 1 << 16
_PREFIX = r"0[xX](?=[0-9a-fA-F])"
_LEGAL = re.compile(rf"(?:{_PREFIX}|[0-9a-fA-F\s,:])*")
_SHORT_BYTE = re.compile(r"\b0[xX]([0-9a-fA-F])\b")  # as C allows
_MEND = "write the key alone, with two hex digits for each byte"


def read_key(name: str) -> bytes:
    text = text_of(_contents(name))
    if (legal := _LEGAL.match(text)) and legal.end() < len(text):
        lines = text[: legal.end() + 1].splitlines()
        raise InputError(
            f"the key file has a character that is not hex, in line {len(lines)} at column "
            f"{len(lines[-1])}; {_MEND}"
        )
    digits = re.sub(rf"{_PREFIX}|[\s,:]", "", _SHORT_BYTE.sub(r"0\1", text))
    if not digits:
        raise InputError(f"the key file is empty; {_MEND}")
    if len(digits) % 2:
        raise InputError(f"the key file has an odd number of digits, {len(digits)}; {_MEND}")
    return bytes.fromhex(digits)


def _contents(name: str) -> bytes:
    try:
        with Path(name).open("rb") as file:
            content = file.read(_MOST_BYTES + 1)
    except OSError as error:
        raise InputError(
            f"cannot read the key file: {error.strerror}; "
            "put the key in a file, in hex, and give that file's name after --key"
        ) from None
    if len(content) > _MOST_BYTES:
        raise InputError(f"the key file has over {_MOST_BYTES} bytes; {_MEND}")
    return content

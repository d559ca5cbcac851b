"""The names that files give to ciphers and modes."""

import re

KINDS = ("aead", "mac", "hash")  # of described modes; each stands for a mode that is not named

_WITH_A_TAG = re.compile(r"(?:gcm|ccm|eax|ocb|[cgh]mac|poly1305)(?:[-_]?siv)?", re.IGNORECASE)
_MODE = re.compile(
    r"ecb|ctr|cbc|cfb\d*|ofb\d*|gcm|ccm\d*|eax|ocb\d*|siv|xts|wrap|kwp?|[cgh]mac|poly1305|aead\d*"
)


def cipher_and_mode(name: str) -> tuple[str, str]:
    """Splits a name such as `NAME-128-CTR`. The mode is in lower case; empty if there is none."""
    words = re.split(r"(?i)[-/_ ]|(?=poly1305)", re.sub(r"(?i)^id-", "", name.strip()))
    for at, word in enumerate(words[1:], 1):
        after_a_size = at == len(words) - 1 and words[at - 1].isdigit() and word.isalpha()
        if _MODE.fullmatch(word.lower()) or after_a_size:
            return "-".join(filter(None, words[:at])), "-".join(words[at:]).lower()
    return name.strip(), ""


def is_mode(name: str) -> bool:
    return bool(_MODE.fullmatch(name.lower()))


def modes_with_tags(text: str) -> set[str]:
    """The authenticated modes that the text mentions."""
    return {name.lower() for name in _WITH_A_TAG.findall(text)}


def family_of(name: str) -> str:
    """The word that it begins with."""
    return re.split("[^a-z]", name.lower())[0]


def is_related(stated: str, cipher: str) -> bool:
    """Whether the names begin with the same word, give or take an ending of `stated`."""
    return bool(family_of(cipher)) and family_of(stated).startswith(family_of(cipher))


def numbers_in(name: str) -> list[str]:
    return re.findall(r"\d+", name)

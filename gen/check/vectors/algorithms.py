"""The names that files give to ciphers and modes."""

import re
from collections.abc import Collection

KINDS = ("aead", "mac", "hash")  # of described modes; each stands for a mode that is not named

# Modes that no description in the catalogue gives. A file's vectors for those must be told apart.
_PLAIN = r"ecb|ctr|cbc|cfb\d*|ofb\d*|xts"
_WITH_A_TAG = "ocb", "gmac", "hmac"
_OTHERS = r"siv|wrap|kwp?|aead\d*"
_IN_HEADINGS = "ecb|ctr|p?cbc|cfb|ofb|xts"


class ModeNames:
    """Finds the modes in a file's names and headings.

    The catalogue gives its `block_modes`, and the `endings` that its constructions add to the name
    of a cipher. Files often write such an ending with no hyphen.
    """

    def __init__(self, block_modes: Collection[str], endings: Collection[str]) -> None:
        tagged = "|".join(map(re.escape, (*block_modes, *endings, *_WITH_A_TAG)))
        self._with_a_tag = re.compile(rf"(?:{tagged})(?:[-_]?siv)?", re.IGNORECASE)
        self._any = re.compile(rf"{_PLAIN}|(?:{tagged})\d*|{_OTHERS}", re.IGNORECASE)
        gaps = "[-/_ ]", *(f"(?={re.escape(ending)})" for ending in endings)
        self._gap = re.compile("|".join(gaps), re.IGNORECASE)
        self._in_headings = "|".join([_IN_HEADINGS, *map(re.escape, block_modes)])

    def cipher_and_mode(self, name: str) -> tuple[str, str]:
        """Split a name such as `NAME-128-CTR`. The mode is in lower case, or empty."""
        words = self._gap.split(re.sub(r"(?i)^id-", "", name.strip()))
        for at, word in enumerate(words[1:], 1):
            after_a_size = at == len(words) - 1 and words[at - 1].isdigit() and word.isalpha()
            if self.is_mode(word) or after_a_size:
                return "-".join(filter(None, words[:at])), "-".join(words[at:]).lower()
        return name.strip(), ""

    def is_mode(self, name: str) -> bool:
        return bool(self._any.fullmatch(name))

    def with_tags(self, text: str) -> set[str]:
        """The authenticated modes that the text mentions."""
        return {name.lower() for name in self._with_a_tag.findall(text)}

    def in_file_name(self, name: str) -> set[str]:
        return set(re.findall(self._in_headings, name.lower()))

    def stated_by(self, heading: str) -> str:
        """The mode that a heading of NIST's or KISA's is for, or an empty string."""
        pattern = rf"(?:(?:data|test|kat) for |^\[[^]]*?\b)({self._in_headings})"
        found = re.search(pattern, heading.lower())
        return found[1] if found else ""


def family_of(name: str) -> str:
    """The word that it begins with."""
    return re.split("[^a-z]", name.lower())[0]


def is_related(stated: str, cipher: str) -> bool:
    """Whether the names begin with the same word, give or take an ending of `stated`."""
    return bool(family_of(cipher)) and family_of(stated).startswith(family_of(cipher))


def numbers_in(name: str) -> list[str]:
    return re.findall(r"\d+", name)

"""The compiler knows no cipher, and the ciphers know no instruction."""

import re
from pathlib import Path

import pytest

import roundsmith

ROOT = Path(__file__).parents[1]
_FAMILIES = {re.match("[a-z]+", cipher.name)[0] for cipher in roundsmith.catalog().ciphers}
CIPHER = rf"(?i)(?<![a-z])({'|'.join(sorted(_FAMILIES))}|rijndael|alzette)(?![a-z])"
# Only those mnemonics that are neither words nor operations of the description language.
MACHINE = (
    r"(?i)\b(u(add|sub)(8|16)|uxt[bh](16)?|ubfx|bfi|pkh(bt|tb)|eor|orr|ld[rm][bh]?|str[bh]|stm"
    r"|mov[wt]?|ldi|ldd|lpm|sbrc|s[lr]li|addi|xori|lbu|v(eor|add|shl|sri|tbl)|ld4r|r\d\d?)\b"
    r"|roundsmith\.(isa|gen\.backend)"
)


def mentions(pattern, folder):
    files = sorted(path for suffix in ("py", "j2") for path in folder.rglob(f"*.{suffix}"))
    assert files
    return [
        f"{path.relative_to(folder)}:{number}: {found[0]}"
        for path in files
        for number, line in enumerate(path.read_text().splitlines(), 1)
        if (found := re.search(pattern, line))
    ]


@pytest.mark.parametrize("folder", ["gen", "isa", "templates"])
def test_no_cipher_is_named(folder):
    assert mentions(CIPHER, ROOT / folder) == []


def test_kernels_name_no_instruction_or_register():
    assert mentions(MACHINE, ROOT / "kernels") == []


def test_passes_and_the_back_end_import_no_instruction_set():
    for folder in ("ir", "describe", "passes", "modes", "backend"):
        assert mentions(r"roundsmith\.(isa|kernels)", ROOT / "gen" / folder) == []


@pytest.mark.parametrize(
    ("pattern", "line"),
    [
        (CIPHER, "if is_hight:"),
        (CIPHER, "# as in ChaCha20"),
        (MACHINE, "hint = 'UADD8'"),
        (MACHINE, "keep = 'r12'"),
        (MACHINE, "from roundsmith.isa import TARGETS"),
    ],
)
def test_a_breach_is_noticed(pattern, line, tmp_path):
    (tmp_path / "planted.py").write_text(f"height = least = 0\n{line}\n")
    assert [each.split(":")[1] for each in mentions(pattern, tmp_path)] == ["2"]

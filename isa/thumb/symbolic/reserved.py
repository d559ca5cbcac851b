"""Encodings that Capstone reads, though the architecture leaves their effect open."""

import re

# The bits of each halfword, highest first.
_RESERVED = re.compile(
    "|".join(
        (
            "01000111.....(?!000)...",  # bx and blx end in zeros
            "0100010100......",  # the comparison of high registers, on two low ones
            "1110101......... 1...............",  # a shifted register as the second operand
            "11101010110(1.... ................|..... ...........1....)",  # pkhbt and pkhtb
            "111010001101.... (?!11110000)........000.....",  # tbb and tbh
            "1111000......... 00(?!00)......00000000",  # a byte of zeros, repeated
            "11110111...0.... 0...............",  # bit fields
            "11110011...0.... 0.........1.....",
            "111110100....... ........11......",  # extensions
            r"1111101010.1(?P<source>....) 1111....10..(?!(?P=source))....",  # rev, rbit and clz
            "111100111010(?!1111 10000)(.... 10.0.00000000000)",  # nop
        )
    )
)
_INSERTION = re.compile("111100110110.... 0(?P<first>...)....(?P<first_low>..)0(?P<last>.....)")


def is_reserved(encoding: bytes) -> bool:
    halfwords = (encoding[at : at + 2] for at in range(0, len(encoding), 2))
    bits = " ".join(f"{int.from_bytes(each, 'little'):016b}" for each in halfwords)
    if insertion := _INSERTION.fullmatch(bits):
        return insertion["last"] < insertion["first"] + insertion["first_low"]
    return bool(_RESERVED.fullmatch(bits))

"""The arguments and flags that several commands share."""

import functools
import inspect
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from .. import names
from ..driver.key_file import read_key
from ..errors import InputError
from ..options import BUDGETS, CHOICES, MAX_LANES, Options

_BYTES_IN = {"k": 1 << 10, "m": 1 << 20}
_CIPHER = "A built-in name, a description file such as my_cipher.py, or FILE.py:MEMBER."
OneCipher = Annotated[str, typer.Argument(metavar="CIPHER", help=_CIPHER)]
OneTarget = Annotated[
    str, typer.Option(metavar="NAME", help="A target or a chip; see `roundsmith list`.")
]
OneVariant = Annotated[str, typer.Option(metavar="NAME", help="A named set of options.")]
Ciphers = Annotated[str | None, typer.Argument(metavar="CIPHER", help=f"{_CIPHER} Default: all.")]
Targets = Annotated[
    str | None, typer.Option(metavar="NAME", help="A target or a chip. Default: every target.")
]
Variants = Annotated[str | None, typer.Option(metavar="NAME", help="Default: every variant.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
SourceFile = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE.S",
        help="Check this file, with the header beside it. Its banner gives the default names.",
    ),
]
TimeLimit = Annotated[
    float,
    typer.Option(metavar="SECONDS", help="Of processor time, for the proof of each function."),
]
MemoryLimit = Annotated[int, typer.Option(metavar="MB", help="For the proofs on each core.")]


def _number(meaning: str) -> object:
    return Annotated[int | None, typer.Option(metavar="N", help=meaning)]


def _budget(meaning: str) -> object:
    return Annotated[str | None, typer.Option(metavar="BYTES", help=meaning)]


def _choice(name: str, meaning: str) -> object:
    choices = ", ".join(CHOICES[name])
    return Annotated[str | None, typer.Option(metavar="NAME", help=f"{meaning}: {choices}.")]


_OPTION_FLAGS = {
    "mode": Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="A mode over a block cipher: see `roundsmith list`, or give a file.",
        ),
    ],
    "only": Annotated[
        list[str] | None,
        typer.Option(
            metavar="FUNCTION",
            help="Just this (without the prefix) and its setter. Repeat, or list with commas.",
        ),
    ],
    # It is read as it is parsed. If it is the key itself, no later error can quote the rest of it.
    "key": Annotated[
        bytes | None,
        typer.Option(
            metavar="FILE",
            parser=read_key,
            is_eager=True,
            help="Build in the key that this file holds in hex. The source is then a secret.",
        ),
    ],
    "nonce_bytes": _number("With --key: the nonce's length, which set_key would have taken."),
    "tag_bytes": _number("With --key: the tag's length, likewise."),
    "lanes": _number(f"Blocks at once in the bulk functions: 1 to {MAX_LANES}."),
    "pack": _number("Words of a block in one register: 1, 2 or 4."),
    "unroll": _number("Rounds in the body of a loop; 0 for no loop."),
    "precompute": Annotated[
        bool | None,
        typer.Option(
            "--precompute/--no-precompute",
            help="Take what the nonce fixes out of the counter loop.",
        ),
    ],
    "tables": _choice("tables", "Which look-up tables to use"),
    "table_memory": _choice("table_memory", "Where an AVR keeps tables"),
    "keys": _choice("keys", "Round keys"),
    "protection": _choice("protection", "Against faults or side channels"),
    "prefer": _choice("prefer", "Wherever one can be traded for the other"),
    "share_rounds": Annotated[
        bool | None,
        typer.Option(
            "--share-rounds/--no-share-rounds",
            help="Keep one copy of the rounds, or one in each function.",
        ),
    ],
    "short_products": Annotated[
        bool | None,
        typer.Option(
            "--short-products/--no-short-products",
            help="Multiply in a mode's field with the least code, however slow.",
        ),
    ],
    "flash": _budget("The quickest code whose whole file fits so much flash, such as 900 or 2K."),
    "ram": _budget("Likewise for RAM: key structures, stack and tables."),
    "reserve": Annotated[
        list[str] | None,
        typer.Option(metavar="REGISTER", help="Leave it alone. Repeat, or list with commas."),
    ],
    "clear_stack": Annotated[
        bool | None,
        typer.Option(
            "--clear-stack/--no-clear-stack",
            help="Zero the stack and the scratch registers before each return.",
        ),
    ],
    "strict_alignment": Annotated[
        bool | None,
        typer.Option(
            "--strict-alignment/--no-strict-alignment",
            help="On Arm, make no misaligned access. Buffers may still have any alignment.",
        ),
    ],
}


def with_option_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Give `command` a flag for each field of Options, in place of its parameter `options`."""
    own = dict(inspect.signature(command).parameters)
    if own.pop("options", None) is None:
        return command
    keyword = inspect.Parameter.KEYWORD_ONLY
    parameters = [parameter.replace(kind=keyword) for parameter in own.values()]
    parameters += [
        inspect.Parameter(name, keyword, default=None, annotation=flag)
        for name, flag in _OPTION_FLAGS.items()
    ]

    @functools.wraps(command)
    def run(**given: Any) -> None:
        options = _options({name: given.pop(name) for name in _OPTION_FLAGS})
        command(**given, options=options)

    vars(run)["__signature__"] = inspect.Signature(parameters)
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def _options(given: dict[str, Any]) -> Options:
    for name, choices in CHOICES.items():
        if given[name] is not None:
            given[name] = names.choose(f"--{name.replace('_', '-')}", given[name], choices)
    for name in BUDGETS:
        if given[name] is not None:
            given[name] = _bytes(name, given[name])
    if given["only"] is not None:
        given["only"] = tuple(listed(given["only"]))
    registers = map(str.lower, listed(given.pop("reserve")))
    return Options(**given, reserve=tuple(dict.fromkeys(registers)) or None)


def _bytes(name: str, given: str) -> int:
    """Read a size as a data sheet or a linker script writes it."""
    match = re.fullmatch(r"(0x[\da-f]{1,30}|\d{1,30})\s*(?:([km])i?)?b?", given.strip().lower())
    if not match:
        raise InputError(f"--{name} is {given!r}; use a whole number of bytes, such as 900 or 2K")
    number, unit = match.groups()
    return int(number, 16 if "x" in number else 10) * _BYTES_IN.get(unit, 1)


def listed(given: list[str] | None) -> list[str]:
    """The values of a flag that may be repeated, or list them with commas."""
    return " ".join(given or ()).replace(",", " ").split()


def cores() -> int:
    """How many processes a command may keep busy."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1

"""The cipher that a command works on: a built-in one, a file, or a description object.

Like `api`, it loads the compiler and the built-in ciphers only when they are needed.
"""

import os
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING

from .. import names
from ..constructions.kinds import ModeDescription
from ..constructions.loader import mode_in, subject_in
from ..describe.ciphers import Cipher
from ..describe.family import CipherFamily
from ..describe.trace import Traced, trace
from ..errors import InputError
from ..options import Trait, Variant
from .sources import DescriptionSource

if TYPE_CHECKING:
    from ...kernels.common.entry import Entry, ModeEntry, Published
    from ..target.target import Target

CipherArgument = str | os.PathLike[str] | Cipher | ModeDescription

_CODE_SUFFIXES = (".s", ".c", ".h")
_trace_built_in = cache(trace)  # a user's description may change between calls, but these cannot


def built_in() -> "dict[str, Entry]":
    from ...kernels import CIPHERS

    return CIPHERS


def block_modes() -> "dict[str, ModeEntry]":
    from ...kernels import BLOCK_MODES

    return BLOCK_MODES


def built_in_constructions() -> "dict[str, ModeEntry]":
    from ...kernels import CONSTRUCTIONS

    return CONSTRUCTIONS


def built_in_cipher(name: str) -> Cipher:
    """The description of a built-in cipher or permutation, for a construction's `over`."""
    if not isinstance(name, str):
        raise InputError(f"the name is a {type(name).__name__}; pass a str, as `list` shows it")
    return built_in()[names.choose("cipher", name, built_in())].cipher


class UserMode(DescriptionSource):
    """A user's mode over any block cipher."""

    @cached_property
    def description(self) -> ModeDescription:
        mode = mode_in(self.file, self.member) if self.file else self.origin
        assert isinstance(mode, ModeDescription)
        if mode.over:
            raise InputError(
                f"{mode._place}: this mode has over=, and so a primitive of its own; "
                f"give {self.typed} in place of the cipher, with no --mode"
            )
        return mode


@dataclass(frozen=True, eq=False)
class Subject(DescriptionSource):
    """A cipher, or a construction. It brings along any mode of the user's that a job names."""

    user_mode: UserMode | None = None

    @property
    def stays_in_process(self) -> bool:
        return self.is_object or bool(self.user_mode and self.user_mode.is_object)

    @cached_property
    def description(self) -> Cipher | ModeDescription:
        if isinstance(self.origin, str):
            entry = built_in_constructions().get(self.name)
            return entry.mode if entry else built_in()[self.name].cipher
        found = subject_in(self.file, self.member) if self.file else self.origin
        assert isinstance(found, Cipher | ModeDescription)
        if isinstance(found, ModeDescription) and not found.over:
            raise InputError(
                f"{found._place}: this is a mode for any block cipher; "
                f"name a cipher and add --mode {self.typed}, or give the mode its own with over="
            )
        return found

    @property
    def own_mode(self) -> ModeDescription | None:
        """The mode of a construction."""
        return self.description if isinstance(self.description, ModeDescription) else None

    @property
    def cipher(self) -> Cipher:
        """The cipher, or the primitive under a construction."""
        found = self.own_mode.over if self.own_mode else self.description
        assert isinstance(found, Cipher)
        return found

    @cached_property
    def entry(self) -> "Entry | None":
        """What the catalogue records of a built-in cipher, or of one under a construction."""
        if not self.own_mode:
            return built_in()[self.name] if self.is_built_in else None
        primitive = _entry_of(self.cipher)
        return primitive and replace(primitive, published=())

    @property
    def published(self) -> "tuple[Published, ...]":
        return self.entry.published if self.entry else ()

    @property
    def caveats(self) -> tuple[str, ...]:
        return self.entry.caveats if self.entry else ()

    @cached_property
    def traits(self) -> frozenset[Trait]:
        from ..pipeline.variants import traits_of

        if self.entry:  # recorded, so that listing them traces nothing
            return self.entry.traits
        return traits_of(self.traced.forward, self.traced.key_words)

    def variants(self, target: "Target", *, only_suited: bool = True) -> dict[str, Variant]:
        """The variants on `target`. A cipher's own replaces the generic one of its name."""
        from ..pipeline.variants import generic_variants

        own = self.entry.variants if self.entry else ()
        return {
            variant.name: variant
            for variant in (*generic_variants(target), *own)
            if variant.targets is None or target.family in variant.targets
            if not only_suited or self.traits.issuperset(variant.needs)
        }

    @cached_property
    def traced(self) -> Traced:
        if self.entry:
            return _trace_built_in(self.cipher, self.name)
        return (self.file.trace if self.file else trace)(self.cipher, self.name)

    def importable(self) -> AbstractContextManager[None]:
        """A context in which the cipher's functions may be run."""
        return self.file.importable() if self.file else nullcontext()


def built_in_tracers() -> dict[str, Callable[[], Traced]]:
    """A function that traces each built-in cipher, by the cipher's name."""
    return {name: partial(_trace_built_in, each.cipher, name) for name, each in built_in().items()}


def find_subject(cipher: CipherArgument) -> Subject:
    if isinstance(cipher, Cipher | ModeDescription):
        entry = _entry_of(cipher)
        return Subject(entry.name, entry.name) if entry else Subject.of_object(cipher)
    if isinstance(cipher, CipherFamily):
        raise InputError(f"this is a family; pick one of {', '.join(cipher)}, as in family[name]")
    if not isinstance(cipher, str | os.PathLike):
        raise InputError(
            f"the cipher is a {type(cipher).__name__}; pass a name, a path, "
            "or a BlockCipher, Permutation or StreamCipher"
        )
    if os.fspath(cipher).lower().endswith(_CODE_SUFFIXES) and os.path.isfile(cipher):
        raise InputError(
            f"{os.fspath(cipher)} is code, and not the description of a cipher; "
            "to check a generated file, give it to prove or verify after --source"
        )
    known = [*built_in(), *built_in_constructions()]
    name = names.find(os.fspath(cipher), known)
    if in_a_file := Subject.of_file(cipher, has_other_meaning=bool(name)):
        return in_a_file
    if name is None:
        raise _unknown(os.fspath(cipher), known)
    return Subject(name, name)


def _entry_of(description: object) -> "Entry | None":
    return next((each for each in built_in().values() if each.cipher is description), None)


def _unknown(given: str, known: list[str]) -> InputError:
    """If the name has a mode in it, offer the nearest ciphers in that mode."""
    if os.path.isfile(f"{given}.py"):
        return names.unknown("cipher", given, known, [f"{given}.py"])
    suited = {
        mode: [name for name, each in built_in().items() if entry.mode._suits(each.cipher._outline)]
        for mode, entry in block_modes().items()
    }
    for mode, ciphers in suited.items():
        if (rest := names.without(mode, given)) == "":
            return InputError(
                f"{mode} is a mode; put a block cipher's name before it, as in {ciphers[0]}-{mode}"
            )
        if rest and (near := names.nearest(rest, ciphers)):
            return names.unknown("cipher", given, known, [f"{name}-{mode}" for name in near])
    near = names.nearest(given, known)
    if near and names.without(near[0], given):  # a whole name, and then a slip for a mode's
        pairs = [f"{near[0]}-{mode}" for mode, ciphers in suited.items() if near[0] in ciphers]
        near = [*names.nearest(given, [near[0], *pairs])[:1], *near]
    return names.unknown("cipher", given, known, list(dict.fromkeys(near)))

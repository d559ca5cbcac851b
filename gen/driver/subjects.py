"""The cipher that a command works on: a built-in one, a file, or a description object.

Like `api`, it loads the compiler and the built-in ciphers only when they are needed.
"""

import os
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .. import names
from ..constructions.kinds import ModeDescription
from ..describe.ciphers import Cipher
from ..describe.family import CipherFamily, member_name
from ..describe.loader import loaded, trace_file
from ..describe.trace import Traced, trace
from ..errors import InputError
from ..options import Trait, Variant

if TYPE_CHECKING:
    from ...kernels.common.entry import Entry, ModeEntry, Published
    from ..target.target import Target

CipherArgument = str | os.PathLike[str] | Cipher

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


@dataclass(frozen=True, eq=False)
class Subject:
    """A cipher's name, and where its description comes from."""

    name: str
    origin: str | Path | Cipher  # a str is a built-in name
    member: str | None = None  # of a family

    @property
    def is_built_in(self) -> bool:
        return isinstance(self.origin, str)

    @property
    def argument(self) -> str:
        """What stands for it on a command line, the same on every machine."""
        if self.is_built_in:
            return self.name
        stem = self.name.removesuffix(f"-{self.member}") if self.member else self.name
        file = self.origin.name if isinstance(self.origin, Path) else f"{stem}.py"
        return f"{file}:{self.member}" if self.member else file

    @property
    def typed(self) -> str:
        """What stands for it on a command line in the current folder."""
        is_file = isinstance(self.origin, Path)
        return str(Path(str(self.origin)).with_name(self.argument)) if is_file else self.argument

    @property
    def own_mode(self) -> ModeDescription | None:
        """The mode of a construction, whose cipher is then the primitive under it."""
        entry = built_in_constructions().get(self.name) if self.is_built_in else None
        return entry.mode if entry else None

    @property
    def entry(self) -> "Entry":
        """What the catalogue records of a built-in cipher, or of a construction's primitive."""
        if mode := self.own_mode:
            primitive = next(each for each in built_in().values() if each.cipher is mode.over)
            return replace(primitive, published=())
        return built_in()[self.name]

    @property
    def published(self) -> "tuple[Published, ...]":
        return self.entry.published if self.is_built_in else ()

    @property
    def caveats(self) -> tuple[str, ...]:
        return self.entry.caveats if self.is_built_in else ()

    @cached_property
    def traits(self) -> frozenset[Trait]:
        from ..pipeline.variants import traits_of

        if self.is_built_in:  # recorded, so that listing them traces nothing
            return self.entry.traits
        return traits_of(self.traced.forward, self.traced.key_words)

    def variants(self, target: "Target", *, only_suited: bool = True) -> dict[str, Variant]:
        """The variants on `target`. A cipher's own replaces the generic one of its name."""
        from ..pipeline.variants import generic_variants

        own = self.entry.variants if self.is_built_in else ()
        return {
            variant.name: variant
            for variant in (*generic_variants(target), *own)
            if variant.targets is None or target.family in variant.targets
            if not only_suited or self.traits.issuperset(variant.needs)
        }

    @cached_property
    def traced(self) -> Traced:
        if isinstance(self.origin, str):
            return _trace_built_in(self.entry.cipher, self.name)
        if isinstance(self.origin, Path):
            return trace_file(self.origin, self.name, self.member)
        return trace(self.origin, self.name)

    def described(self) -> AbstractContextManager[Cipher]:
        """The description itself, whose functions may be run until the context ends."""
        if isinstance(self.origin, Path):
            return loaded(self.origin, self.member)
        origin = self.origin
        return nullcontext(self.entry.cipher if isinstance(origin, str) else origin)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle only the name and origin, since a user's traced functions cannot be pickled."""
        return Subject, (self.name, self.origin, self.member)


def built_in_tracers() -> dict[str, Callable[[], Traced]]:
    """A function that traces each built-in cipher, by the cipher's name."""
    return {name: partial(_trace_built_in, each.cipher, name) for name, each in built_in().items()}


def find_subject(cipher: CipherArgument) -> Subject:
    if isinstance(cipher, Cipher):
        file = Path((cipher._family_place or cipher._place).rpartition(":")[0])
        return _user_subject(
            file.stem if file.suffix == ".py" else "cipher", cipher, cipher._member or None
        )
    if isinstance(cipher, CipherFamily):
        raise InputError(f"this is a family; pick one of {', '.join(cipher)}, as in family[name]")
    if not isinstance(cipher, str | os.PathLike):
        raise InputError(
            f"the cipher is a {type(cipher).__name__}; pass a name, a path, "
            "or a BlockCipher, Permutation or StreamCipher"
        )
    if picked := _file_and_member(os.fspath(cipher)):
        return _user_subject(picked[0].stem, *picked)
    if isinstance(cipher, str) and not cipher.lower().endswith(".py"):
        known = [*built_in(), *built_in_constructions()]
        if not os.path.isfile(cipher) or names.find(cipher, known):
            name = names.choose("cipher", cipher, known)
            return Subject(name, name)
    return Subject(Path(cipher).stem, Path(cipher))


def _user_subject(stem: str, origin: Path | Cipher, member: str | None) -> Subject:
    return Subject(f"{stem}-{member}" if member else stem, origin, member)


def _file_and_member(given: str) -> tuple[Path, str] | None:
    """Read FILE:MEMBER. A colon after a drive's letter, or within a file's name, is not that."""
    file, _, member = given.rpartition(":")
    if len(file) < 2 or given.lower().endswith(".py") or os.path.isfile(given):
        return None
    is_file = file.lower().endswith(".py") or os.path.isfile(file)
    return (Path(file), member_name(member)) if is_file else None

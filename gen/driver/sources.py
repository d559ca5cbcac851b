"""Where a description comes from: a built-in name, a file, or an object."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from ..constructions.kinds import ModeDescription
from ..describe.ciphers import Cipher
from ..describe.family import member_name
from ..describe.loader import DescriptionFile


@dataclass(frozen=True, eq=False)
class DescriptionSource:
    """The name of a cipher or a mode, and where its description comes from."""

    name: str
    origin: str | Path | Cipher | ModeDescription  # a str is a built-in name
    member: str | None = None  # of a family, or one of a file's modes

    @classmethod
    def of_object(cls, description: Cipher | ModeDescription) -> Self:
        """An object takes its name from the file that made it."""
        place, member, nameless = description._place, None, "mode"
        if isinstance(description, Cipher):
            place, member = description._family_place or place, description._member or None
            nameless = "cipher"
        file = Path(place.rpartition(":")[0])
        return cls._of_a_user(file.stem if file.suffix == ".py" else nameless, description, member)

    @classmethod
    def of_file(cls, given: str | os.PathLike[str], *, has_other_meaning: bool) -> Self | None:
        """The file, unless `given` is only a name. A file with no .py loses to a known name."""
        if picked := _file_and_member(os.fspath(given)):
            return cls._of_a_user(picked[0].stem, *picked)
        is_name = isinstance(given, str) and not given.lower().endswith(".py")
        if is_name and (has_other_meaning or not os.path.isfile(given)):
            return None
        return cls(Path(given).stem, Path(given))

    @classmethod
    def _of_a_user(
        cls, stem: str, origin: Path | Cipher | ModeDescription, member: str | None
    ) -> Self:
        return cls(f"{stem}-{member}" if member else stem, origin, member)

    @property
    def is_built_in(self) -> bool:
        return isinstance(self.origin, str)

    @property
    def is_object(self) -> bool:
        """Whether it is an object, which cannot leave this process."""
        return not isinstance(self.origin, str | Path)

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

    @cached_property
    def file(self) -> DescriptionFile | None:
        return DescriptionFile(self.origin) if isinstance(self.origin, Path) else None

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle only the fields, since a user's functions cannot be pickled."""
        return type(self), tuple(getattr(self, name) for name in self.__dataclass_fields__)


def _file_and_member(given: str) -> tuple[Path, str] | None:
    """Read FILE:MEMBER. A colon after a drive's letter, or within a file's name, is not that."""
    file, _, member = given.rpartition(":")
    if len(file) < 2 or given.lower().endswith(".py") or os.path.isfile(given):
        return None
    is_file = file.lower().endswith(".py") or os.path.isfile(file)
    return (Path(file), member_name(member)) if is_file else None

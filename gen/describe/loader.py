"""Reads a user's description file."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from types import ModuleType
from typing import TypeVar

from ..errors import InputError
from .ciphers import Cipher
from .family import CipherFamily
from .printing import diverted
from .siblings import Siblings
from .trace import Traced, blaming, trace

Result = TypeVar("Result")


class DescriptionFile:
    """Runs a file, and finds what it defines."""

    def __init__(self, path: Path) -> None:
        try:
            source = path.read_bytes()
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}; check the path") from None
        module = ModuleType(f"roundsmith_description_{path.stem}")
        module.__file__ = str(path)
        self.path, self.end = path, f"{path}:{max(len(source.splitlines()), 1)}"
        self.names, self._siblings = vars(module), Siblings(path, module)
        with self.importable(), diverted(drops_prints=False), blaming(f"{path}:1"):
            exec(compile(source, str(path), "exec", dont_inherit=True), self.names)

    @property
    def ciphers(self) -> dict[str, Cipher]:
        return {name: each for name, each in self.names.items() if isinstance(each, Cipher)}

    @property
    def families(self) -> list[CipherFamily[Cipher]]:
        found = (each for each in self.names.values() if isinstance(each, CipherFamily))
        return list({id(each): each for each in found}.values())

    def holds(self, place: str) -> bool:
        return place.rpartition(":")[0] == str(self.path)

    def importable(self) -> AbstractContextManager[None]:
        """A context in which the file's functions can import its siblings."""
        return self._siblings.importable()

    def cipher(self, member: str | None) -> Cipher:
        """Its family's member, its only cipher, or the one named `cipher`."""
        return _member_in(self, member) or _cipher_in(self)

    def trace(self, cipher: Cipher, name: str) -> Traced:
        with self.importable():
            traced = trace(cipher, name)
        return replace(traced, reference=traced.reference and self.importing(traced.reference))

    def importing(self, function: Callable[..., Result]) -> Callable[..., Result]:
        """One of its functions, made able to import the file's siblings whenever it runs."""
        return self._siblings.importable()(function)


def _member_in(file: DescriptionFile, member: str | None) -> Cipher | None:
    """The member that is picked, or None if the file is to give a cipher of its own."""
    own = [each for each in file.families if file.holds(each._place)]
    families, path = own or file.families, file.path
    if member is None:
        # A loop that fills a family may leave its last cipher behind, which is nobody's choice.
        named, has_any = file.names.get("cipher"), bool(file.ciphers)
        if not families or (isinstance(named, Cipher) and named._member) or (has_any and not own):
            return None
    if not families:
        raise InputError(
            f"{path} defines no CipherFamily, so it has no member {member!r}; drop that part"
        )
    if len(families) > 1:
        raise InputError(
            f"{families[1]._place}: this is the file's second CipherFamily; merge them"
        )
    (family,) = families
    if member and member in family:
        return family[member]
    cause = f"has no member {member!r}" if member else "defines a family"
    example = f"{path}:{next(iter(family))}"
    raise InputError(f"{path} {cause}; pick one of {', '.join(family)}, as in {example}")


def _cipher_in(file: DescriptionFile) -> Cipher:
    found, end = file.ciphers, file.end
    if "cipher" in found:
        return found["cipher"]
    if len(set(found.values())) == 1:
        return next(iter(found.values()))
    if found:
        raise InputError(
            f"{end}: defines {', '.join(found)}; name the one to compile `cipher`, "
            "or put them in a CipherFamily"
        )
    raise InputError(
        f"{end}: defines no cipher; end with `cipher = BlockCipher(...)` or `Permutation(...)`, "
        "or with `family = CipherFamily({name: cipher, ...})`"
    )

"""What `emit` writes beside a source and its header: build files, and the OpenMP function."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

from ..abi.module import Module
from ..describe.trace import Traced
from ..errors import InputError
from ..names import with_mode
from ..options import Options
from ..target.target import Target
from .package_members import member_of, members_with
from .templating import fill

Package = Literal["cmake", "make", "arduino"]
PACKAGES: tuple[Package, ...] = get_args(Package)

_END_OF_DECLARATIONS = "\n#ifdef __cplusplus\n"
_SKETCH = "examples/SelfTest/SelfTest.ino"


@dataclass(frozen=True)
class Extras:
    package: str | None = None
    openmp: bool = False

    @property
    def flags(self) -> list[str]:
        return (["--openmp"] if self.openmp else []) + (
            ["--package", self.package] if self.package else []
        )

    def check(
        self, cipher: Traced, options: Options, target: Target, targets: Mapping[str, Target]
    ) -> None:
        hosted = [name for name, each in targets.items() if each.toolchain.is_hosted]
        if self.openmp and target.name not in hosted:
            raise InputError(f"{target.name} has no threads; --openmp is for {', '.join(hosted)}")
        if self.openmp and (cipher.kind != "block" or options.mode):
            name = with_mode(cipher.name, options.mode_name)
            raise InputError(f"{name} has no counter mode to share out; drop --openmp")
        if self.openmp and options.only and "ctr" not in options.only:
            raise InputError("--openmp shares out ctr; add ctr to --only, or drop --openmp")
        if self.package == "arduino" and (
            self.openmp or (target.name in hosted and target.toolchain.prefix)
        ):
            what = "OpenMP" if self.openmp else target.name
            raise InputError(f"Arduino does not build for {what}; use --package cmake or make")

    def files(
        self, module: Module, command: str, folder: Path, targets: Mapping[str, Target]
    ) -> dict[str, str]:
        """Every file, by its path within `folder`: the source first, and the header second.

        A build file goes on building the other ciphers that it has in that folder.
        """
        prefix, files = module.prefix, module.files
        values = {
            "module": module,
            "cipher": module.cipher,
            "prefix": prefix,
            "macro": prefix.upper(),
            "command": command,
            "openmp": self.openmp,
        }
        if self.openmp:
            before, end, after = module.header.rpartition(_END_OF_DECLARATIONS)
            files[f"{prefix}.h"] = before + fill("parallel.h.j2", values) + end + after
            files[f"{prefix}_parallel.c"] = fill("parallel.c.j2", values)
        if not self.package:
            return files
        own = member_of(prefix, files[f"{prefix}.h"], targets)
        assert own
        members = members_with(own, self.package, folder, targets)
        shared = values | {"members": members}
        if self.package == "cmake":
            return files | {"CMakeLists.txt": fill("cmake.j2", shared)}
        if self.package == "make":
            fragment = fill("make_fragment.j2", values | {"members": [own], "sources": own.sources})
            return files | {"Makefile": fill("makefile.j2", shared), f"{prefix}.mk": fragment}
        files = {f"src/{name}": text for name, text in files.items()}
        files["library.properties"] = fill("arduino.j2", shared)
        # An earlier sketch is replaced, since it may call a self-test that is no longer there.
        if any(member.tests_itself for member in members) or os.path.isfile(folder / _SKETCH):
            files[_SKETCH] = fill("sketch.j2", shared)
        return files

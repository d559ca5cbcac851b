"""What `emit` writes beside a source and its header: build files, and the OpenMP function."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

from ..abi.module import STATUSES, Module
from ..abi.prefixes import is_taken_in_rust
from ..describe.trace import Traced
from ..errors import InputError
from ..names import with_mode
from ..options import Options
from ..target.target import Target
from .package_members import LAYOUTS, member_of, members_with
from .rust_interface import RustInterface
from .templating import fill

Package = Literal["cmake", "make", "arduino", "cargo", "zephyr", "esp-idf"]
PACKAGES: tuple[Package, ...] = get_args(Package)

_END_OF_DECLARATIONS = "\n#ifdef __cplusplus\n"
_SKETCH = "examples/SelfTest/SelfTest.ino"
_FRAMEWORKS = {"zephyr": "Zephyr", "esp-idf": "ESP-IDF"}
# The files that serve all the ciphers of a folder, each with its template.
_BUILD_FILES = {
    "cmake": {"CMakeLists.txt": "cmake.j2"},
    "make": {"Makefile": "makefile.j2"},
    "arduino": {"library.properties": "arduino.j2"},
    "cargo": {
        "src/lib.rs": "rust_library.rs.j2",
        "build.rs": "rust_build.rs.j2",
        "Cargo.toml": "cargo.toml.j2",
    },
    "zephyr": {
        "CMakeLists.txt": "zephyr_cmake.j2",
        "Kconfig": "zephyr_kconfig.j2",
        "zephyr/module.yml": "zephyr_module.yml.j2",
    },
    "esp-idf": {
        "CMakeLists.txt": "esp_idf_cmake.j2",
        "idf_component.yml": "esp_idf_component.yml.j2",
    },
}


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
        self,
        cipher: Traced,
        options: Options,
        prefix: str,
        target: Target,
        targets: Mapping[str, Target],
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
        if self.openmp and self.package in ("cargo", *_FRAMEWORKS):
            raise InputError(
                f"--package {self.package} does not build for OpenMP; "
                "drop --openmp, or use --package cmake or make"
            )
        if self.package in _FRAMEWORKS and self.package not in target.toolchain.frameworks:
            suited = [t.name for t in targets.values() if self.package in t.toolchain.frameworks]
            raise InputError(
                f"the package for {_FRAMEWORKS[self.package]} is not for {target.name}; "
                f"use --target {' or '.join(suited)}, or another --package"
            )
        if self.package == "cargo" and is_taken_in_rust(prefix):
            raise InputError(f"{prefix} has a meaning of its own in Rust; give another --prefix")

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
        shared = values | {"members": members, "statuses": STATUSES}
        if self.package == "cargo":
            rust = {"rust": RustInterface(module), "toolchain": own.target.toolchain}
            files[f"{prefix}.rs"] = fill("rust_module.rs.j2", values | rust)
        files = {LAYOUTS[self.package].sources + name: text for name, text in files.items()}
        files |= {name: fill(each, shared) for name, each in _BUILD_FILES[self.package].items()}
        if self.package == "make":
            alone = values | {"members": [own], "sources": own.sources}
            files[f"{prefix}.mk"] = fill("make_fragment.j2", alone)
        # An earlier sketch is replaced, since it may call a self-test that is no longer there.
        if self.package == "arduino" and (
            any(member.tests_itself for member in members) or os.path.isfile(folder / _SKETCH)
        ):
            files[_SKETCH] = fill("sketch.j2", shared)
        return files

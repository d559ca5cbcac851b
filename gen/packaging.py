"""What `emit` writes beside a source and its header: build files, and the OpenMP function."""

from dataclasses import dataclass
from typing import Literal, get_args

from roundsmith.gen.describe.trace import Traced
from roundsmith.gen.errors import InputError
from roundsmith.gen.module import Module
from roundsmith.gen.templating import fill
from roundsmith.isa.toolchains import GNU

Package = Literal["cmake", "make", "arduino"]
PACKAGES: tuple[Package, ...] = get_args(Package)

_END_OF_DECLARATIONS = "\n#ifdef __cplusplus\n"


@dataclass(frozen=True)
class Extras:
    package: str | None = None
    openmp: bool = False

    @property
    def flags(self) -> list[str]:
        return ["--openmp"] * self.openmp + (["--package", self.package] if self.package else [])

    def check(self, cipher: Traced, target: str) -> None:
        hosted = [name for name, toolchain in GNU.items() if toolchain.is_hosted]
        if self.openmp and target not in hosted:
            raise InputError(f"{target} has no threads; --openmp is for {', '.join(hosted)}")
        if self.openmp and cipher.kind != "block":
            raise InputError(f"{cipher.name} has no counter mode to share out; drop --openmp")
        if self.package == "arduino" and (self.openmp or (target in hosted and target != "c")):
            what = "OpenMP" if self.openmp else target
            raise InputError(f"Arduino does not build for {what}; use --package cmake or make")

    def files(self, module: Module, command: str) -> dict[str, str]:
        """By path within the output folder; the source first, and the header second."""
        prefix, files = module.prefix, module.files
        values = {
            "module": module,
            "cipher": module.cipher,
            "prefix": prefix,
            "macro": prefix.upper(),
            "command": command,
            "openmp": self.openmp,
            "toolchain": GNU[module.target],
            "sources": [module.source_name, *[f"{prefix}_parallel.c"] * self.openmp],
        }
        if self.openmp:
            before, end, after = module.header.rpartition(_END_OF_DECLARATIONS)
            files[f"{prefix}.h"] = before + fill("parallel.h.j2", values) + end + after
            files[f"{prefix}_parallel.c"] = fill("parallel.c.j2", values)
        if self.package == "arduino":
            files = {f"src/{name}": text for name, text in files.items()}
        templates = self._build_files(module)
        return files | {name: fill(template, values) for name, template in templates.items()}

    def _build_files(self, module: Module) -> dict[str, str]:
        if self.package == "cmake":
            return {"CMakeLists.txt": "cmake.j2"}
        if self.package == "make":
            return {"Makefile": "makefile.j2", f"{module.prefix}.mk": "make_fragment.j2"}
        if self.package == "arduino":
            sketch = {} if module.uses_random else {"examples/SelfTest/SelfTest.ino": "sketch.j2"}
            return {"library.properties": "arduino.j2", **sketch}
        return {}

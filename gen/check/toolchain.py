"""Builds generated files with the Clang and LLD inside the ziglang package."""

import os
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import ziglang

from ..errors import CheckError, InputError
from ..simulation.elf import read_image
from ..simulation.image import Image
from ..simulation.machine import Platform, Violation
from .c_runtime import multiplications

ZIG = Path(ziglang.__file__).parent
_SECONDS = 600
_SPARE_BYTES = 1 << 20  # a tool's output is no larger than its inputs and this much more
# Without -ffreestanding, so that the compiler calls the C library wherever it would for a user.
_COMMON_FLAGS = ("-nostdinc", "-isystem", str(ZIG / "lib" / "include"))
_C_FLAGS = (
    *("-std=c99", "-pedantic", "-Wall", "-Wextra"),
    *("-ffunction-sections", "-fdata-sections", "-fomit-frame-pointer"),
)


@dataclass(frozen=True)
class Workshop:
    """A scratch folder in which to build for one platform."""

    folder: Path
    platform: Platform

    def write(self, name: str, text: str) -> None:
        with _scratch_writes():
            (self.folder / name).write_bytes(text.encode())

    def compile(self, name: str, optimization: str = "-O2", *, with_lines: bool = False) -> Image:
        """Compile or assemble the file `name` to `name`.o."""
        language = (*_C_FLAGS, optimization) if name.endswith(".c") else ()
        debugging = ["-g"] if with_lines else []
        flags = (*self.platform.clang_flags, *_COMMON_FLAGS, *language, *debugging)
        self._run("clang", *flags, "-c", name, "-o", f"{name}.o")
        return read_image(self.folder / f"{name}.o")

    def build(
        self, name: str, optimization: str = "-O2", *beside: str, with_lines: bool = False
    ) -> Image:
        """Compile and link, with the files `beside`. C may need multiplications, but no library."""
        objects = {name: self.compile(name, optimization, with_lines=with_lines)}
        if name.endswith(".c") and (runtime := multiplications(objects[name].symbols)):
            self.write("c-runtime.c", runtime)
            objects["c-runtime.c"] = self.compile("c-runtime.c", optimization)
        objects |= {other: self.compile(other) for other in beside}
        sections = {section: None for each in objects.values() for section in each.sections}
        self.write("layout.ld", _layout(self.platform, sections))
        flags = ("--script=layout.ld", "--entry=0", "--nmagic", "--emit-relocs")
        self._run("ld.lld", *flags, *(f"{each}.o" for each in objects), "-o", "image.elf")
        return read_image(self.folder / "image.elf")

    def _run(self, tool: str, *arguments: str) -> None:
        try:
            done = subprocess.run(
                [ZIG / "zig", tool, *arguments],
                cwd=self.folder,
                env=os.environ | {"TMPDIR": str(self.folder)},  # for Clang's own scratch files
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=_SECONDS,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise CheckError(f"cannot run {tool}: {error}; reinstall ziglang") from None
        if done.returncode or done.stderr:  # a warning is a failure too
            self._require_room()
            lines = done.stderr.splitlines() or [f"{tool} exits with status {done.returncode}"]
            causes = [line for line in lines if "error:" in line or "warning:" in line]
            raise Violation(f"does not build cleanly: {(causes or lines)[0]}")

    def _require_room(self) -> None:
        """Refuse a full disk, on which the tools fail although the code is not to blame."""
        held = sum(file.stat().st_size for file in self.folder.iterdir())
        with _scratch_writes(), tempfile.TemporaryFile(dir=self.folder) as probe:
            probe.write(bytes(held + _SPARE_BYTES))


@contextmanager
def workshop(platform: Platform, files: Mapping[str, str]) -> Iterator[Workshop]:
    with _scratch_writes():
        scratch = tempfile.TemporaryDirectory(prefix="roundsmith-")
    with scratch as folder:
        shop = Workshop(Path(folder), platform)
        for name, text in files.items():
            shop.write(name, text)
        yield shop


@contextmanager
def _scratch_writes() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        # Python tries to write in each usual folder, and so has none if all are full.
        cause = (
            f"{tempfile.tempdir}: {error.strerror}"
            if tempfile.tempdir
            else "each is full or read-only"
        )
        raise InputError(
            f"the checks cannot write in the temporary folder ({cause}); "
            "free some space, or set TMPDIR to another folder"
        ) from None


def _layout(platform: Platform, sections: Iterable[str]) -> str:
    """A linker script that parts sections, so overruns show, and aligns none more than it asks."""
    placed = [
        f'. = MAX(ALIGN(16), {platform.origin(name)}) + 17; "{name}" : {{ *("{name}") }}'
        for name in sorted(sections, key=platform.origin)
    ]
    return "\n".join(
        ["SECTIONS {", *placed, "/DISCARD/ : { *(*.exidx* .eh_frame .note.gnu.property) }", "}"]
    )

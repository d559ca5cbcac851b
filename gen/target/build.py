"""How users build a target's code, and how a file recognises the cores that run it."""

from typing import NamedTuple


class RustBuild(NamedTuple):
    """How a crate builds a target's code."""

    triples: tuple[str, ...] = ()  # how the names of Rust's targets that run it start; or any does
    # Rust's own assembler takes it. Otherwise a C compiler does, such as Rust needs there to link.
    assembles: bool = False
    opening: str = ""  # what that assembler must be told first


class Toolchain(NamedTuple):
    """The GNU tools for a target, and the systems that they build for."""

    prefix: str  # of gcc, ar and the rest; empty if any compiler serves
    flags: str
    is_hosted: bool = False  # it runs under an operating system
    arduino: str = "*"  # the architecture that an Arduino library names
    cmake: str = ""  # a template of what CMakeLists.txt needs for this target alone
    rust: RustBuild = RustBuild()
    frameworks: tuple[str, ...] = ()  # those of "zephyr" and "esp-idf" that run its code


class Guard(NamedTuple):
    """What the preprocessor sees on a core that runs a target's code."""

    condition: str
    precedence: int = 0  # a core that passes several guards is advised to use the highest
    # Conditions, each with how to name the target where it holds, if its own name will not do.
    advice: tuple[tuple[str, str], ...] = ()
    near_miss: str = ""  # a template of further branches, for cores that only lack a flag
    # Holds where a build forbids misaligned accesses. Empty if the code never makes one.
    forbids_misaligned: str = ""

"""Builds a module, and checks that its symbols and its header are what it claims."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from ..abi.module import STATUS_BAD_LENGTH, STATUS_BAD_TAG, STATUS_OK, STATUS_TOO_LONG, Module
from ..errors import CheckError
from ..simulation.image import Image
from ..simulation.machine import Platform, Violation
from .toolchain import Workshop, workshop

_PROBE, _GENERATOR = "header-probe.c", "random-bytes.c"
# Alignments by Clang's flags, header and probe. Measurements build one module many times.
_probed: dict[tuple[str, ...], dict[str, int]] = {}


@dataclass(frozen=True)
class Executable:
    module: Module
    platform: Platform
    image: Image
    key_alignments: dict[str, int]  # by key type, as the header has them
    state_alignment: int = 1

    @property
    def from_c(self) -> bool:
        return self.module.source_name.endswith(".c")


@contextmanager
def naming(module: Module) -> Iterator[None]:
    """Report a violation as a failed check of `module`."""
    try:
        yield
    except Violation as violation:
        name = f"{module.name} {module.target} {module.variant}"
        raise CheckError(f"{name}: {violation}") from None


def build_program(
    module: Module, platform: Platform, optimization: str = "-O2", *, with_lines: bool = False
) -> Executable:
    """Build and link the module. `with_lines` fills `image.lines`, which is slow."""
    beside = {_GENERATOR: empty_generator(module.prefix)} if module.uses_random else {}
    with workshop(platform, {**module.files, **beside}) as shop:
        alignments = _check_header(module, shop)
        image = shop.build(module.source_name, optimization, *beside, with_lines=with_lines)
    _check_symbols(module, image)
    state_alignment = alignments.pop("state", 1)
    if module.strict_alignment and not module.source_name.endswith(".c"):  # C is its compiler's
        platform = platform.trapping_misaligned()
    return Executable(module, platform, image, alignments, state_alignment)


def _check_header(module: Module, shop: Workshop) -> dict[str, int]:
    """Check what the header declares, and return the alignment of each of its types."""
    probe = _probe(module)
    asked = (*shop.platform.clang_flags, module.header, probe)
    if asked not in _probed:
        shop.write(_PROBE, probe)
        facts = shop.compile(_PROBE).symbols
        _probed[asked] = {t: facts[f"{module.prefix}_{t}_alignment"].size for t in _types(module)}
    return dict(_probed[asked])


def _types(module: Module) -> list[str]:
    return [*module.key_sizes, *(["state"] if module.state_bytes else [])]


def _check_symbols(module: Module, image: Image) -> None:
    promised = [f"{module.prefix}_{function}" for function in module.signatures]
    for name in promised:
        symbol = image.symbols.get(name)
        if not (symbol and symbol.is_public_function and symbol.size):
            raise Violation(f"{name} is not a global function with a size")
        if symbol.section != f".text.{name}":
            raise Violation(f"{name} is not in a section of its own")
    allowed = {module.generator, *promised, *(f"{name}_{module.fingerprint}" for name in promised)}
    for name, symbol in image.symbols.items():
        if (
            symbol.is_public_function
            and name.startswith(module.prefix + "_")
            and name not in allowed
        ):
            raise Violation(f"exports {name}, which is not in its interface")


def empty_generator(prefix: str) -> str:
    """C for a generator that only returns: the machine fills the buffer."""
    name = f"{prefix}_random"
    return (
        f'#include "{prefix}.h"\n'
        f"typedef __typeof__({name}) declared;\n"  # by the header
        f"void {name}(uint8_t *buffer, size_t length) {{ (void)buffer; (void)length; }}\n"
    )


def _probe(module: Module) -> str:
    """C that compiles only against a true header. Its arrays' sizes are the types' alignments."""
    prefix = module.prefix
    lines = [f'#include "{prefix}.h"']
    for expression, value in _claims(module).items():
        message = f"the header should have {expression} = {value}"
        lines.append(f'__extension__ _Static_assert({expression} == {value}u, "{message}");')
    for type in _types(module):
        lines.append(f"const char {prefix}_{type}_alignment[__alignof__({prefix}_{type})] = {{1}};")
    for name, signature in module.signatures.items():
        pointer = f"(*const {prefix}_{name}_pointer)"
        declared = signature.declaration(prefix).replace(f" {prefix}_{name}(", f" {pointer}(")
        lines.append(f"{declared} = {prefix}_{name};")
    return "\n".join(lines) + "\n"


def _claims(module: Module) -> dict[str, int]:
    macros = _mode_claims(module)
    if not module.construction or module.cipher.kind == "block":
        macros["BLOCK_BYTES"] = module.cipher.block_bytes
    if module.key_length:
        macros["KEY_BYTES"] = module.key_length
    if module.stack_bytes is not None:
        macros["STACK_BYTES"] = module.stack_bytes
    if any(signature.has_status for signature in module.signatures.values()):
        macros["OK"] = STATUS_OK
    if any(signature.may_refuse for signature in module.signatures.values()):
        macros["TOO_LONG"] = STATUS_TOO_LONG
    sizes = {f"sizeof({module.prefix}_{k})": size for k, size in module.key_sizes.items() if size}
    if module.state_bytes:
        sizes[f"sizeof({module.prefix}_state)"] = module.state_bytes
    return sizes | {f"{module.prefix.upper()}_{name}": value for name, value in macros.items()}


def _mode_claims(module: Module) -> dict[str, int]:
    if not (construction := module.construction):
        return {}
    if construction.kind == "hash":
        return {"DIGEST_BYTES": construction.tag_size}
    macros = {"BAD_TAG": STATUS_BAD_TAG, "BAD_LENGTH": STATUS_BAD_LENGTH}
    names = ("nonce", "tag") if construction.kind == "aead" else ("tag",)
    return macros | {f"{name.upper()}_BYTES": module.usual_length(name) for name in names}

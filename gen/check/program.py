"""Builds a module, and checks that its symbols and its header are what it claims."""

from dataclasses import dataclass

from ..abi.module import STATUS_OK, STATUS_TOO_LONG, Module
from ..simulation.image import Image
from ..simulation.machine import Platform, Violation
from .interface import SIGNATURES, Role, generator_of, has_status, key_sizes, promised_by
from .toolchain import workshop

_PROBE, _GENERATOR = "header-probe.c", "random-bytes.c"
_C_TYPES = {
    Role.NEW_SCHEDULE: "{key} *",
    Role.SCHEDULE: "const {key} *",
    Role.KEY: "const uint8_t *",
    Role.SHARE: "const uint8_t *",
    Role.OUT: "uint8_t *",
    Role.IN: "const uint8_t *",
    Role.STATE: "uint8_t *",
    Role.BLOCKS: "size_t",
    Role.LENGTH: "size_t",
    Role.COUNTER_BLOCK: "uint8_t *",
    Role.NONCE: "const uint8_t *",
    Role.COUNTER: "uint32_t",
}


@dataclass(frozen=True)
class Program:
    module: Module
    platform: Platform
    image: Image
    key_alignments: dict[str, int]  # by key type, as the header has them

    @property
    def from_c(self) -> bool:
        return self.module.source_name.endswith(".c")


def build_program(
    module: Module, platform: Platform, optimization: str = "-O2", *, with_lines: bool = False
) -> Program:
    """`with_lines` fills `image.lines`, which takes a while for long code."""
    promised = promised_by(module)
    if set(module.functions) != set(promised):
        raise Violation(f"has {', '.join(module.functions)} in place of {', '.join(promised)}")
    beside = {_GENERATOR: _empty_generator(module)} if module.uses_random else {}
    with workshop(platform, {**module.files, **beside, _PROBE: _probe(module)}) as shop:
        facts = shop.compile(_PROBE).symbols
        image = shop.build(module.source_name, optimization, *beside, with_lines=with_lines)
    for name in (f"{module.prefix}_{function}" for function in (*promised, *module.companions)):
        symbol = image.symbols.get(name)
        if not (symbol and symbol.is_public_function and symbol.size):
            raise Violation(f"{name} is not a global function with a size")
        if symbol.section != f".text.{name}":
            raise Violation(f"{name} is not in a section of its own")
    alignments = {key: facts[f"{module.prefix}_{key}_alignment"].size for key in key_sizes(module)}
    if module.strict_alignment and not module.source_name.endswith(".c"):  # C is its compiler's
        platform = platform.trapping_misaligned()
    return Program(module, platform, image, alignments)


def _empty_generator(module: Module) -> str:
    """It only returns, and the machine fills the buffer. The header must declare it."""
    name = generator_of(module)
    return (
        f'#include "{module.prefix}.h"\n'
        f"typedef __typeof__({name}) declared;\n"
        f"void {name}(uint8_t *buffer, size_t length) {{ (void)buffer; (void)length; }}\n"
    )


def _probe(module: Module) -> str:
    """C that compiles only against a true header. Its arrays' sizes are the keys' alignments."""
    prefix = module.prefix
    lines = [f'#include "{prefix}.h"']
    for expression, value in _claims(module).items():
        message = f"the header should have {expression} = {value}"
        lines.append(f'__extension__ _Static_assert({expression} == {value}u, "{message}");')
    for key in key_sizes(module):
        lines.append(f"const char {prefix}_{key}_alignment[__alignof__({prefix}_{key})] = {{1}};")
    for function in module.functions:
        signature, name = SIGNATURES[function], f"{prefix}_{function}"
        types = ", ".join(_C_TYPES[role] for role in signature.roles)
        types = types.format(key=f"{prefix}_{signature.key_type}")
        result = "uint32_t" if has_status(module, function) else "void"
        lines.append(f"{result} (*const {name}_pointer)({types}) = {name};")
    return "\n".join(lines) + "\n"


def _claims(module: Module) -> dict[str, int]:
    macros = {"BLOCK_BYTES": module.cipher.block_bytes}
    if module.cipher.key_bytes:
        macros["KEY_BYTES"] = module.cipher.key_bytes
    if module.stack_bytes is not None:
        macros["STACK_BYTES"] = module.stack_bytes
    if any(has_status(module, function) for function in module.functions):
        macros["OK"] = STATUS_OK
    if "xor" in module.functions:
        macros["TOO_LONG"] = STATUS_TOO_LONG
    sizes = {f"sizeof({module.prefix}_{key})": size for key, size in key_sizes(module).items()}
    return sizes | {f"{module.prefix.upper()}_{name}": value for name, value in macros.items()}

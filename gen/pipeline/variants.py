"""The variants that any cipher can have, and the traits that decide which suit it."""

from dataclasses import replace

from ..backend.processor import Processor
from ..ir.nodes import U32, Function, has_lookups
from ..options import (
    CONSTANT_TIME,
    FAST,
    FOR_SIZE,
    SMALL,
    Options,
    ProtectionName,
    TableMemory,
    Trait,
    Variant,
)
from ..passes.linear.linear_bytes import linear_byte_functions
from ..target.target import Target

_MEMORIES: tuple[tuple[TableMemory, str], ...] = ("ram", "RAM"), ("flash", "flash")
RAM_TABLES, FLASH_TABLES = (
    Variant(
        f"{memory}-tables",
        f"tables in {name}",
        Options(tables="linear", table_memory=memory),
        compact=True,
        weights=FOR_SIZE,
        needs=(Trait.TABLES,),
    )
    for memory, name in _MEMORIES
)
_NO_TABLES = Variant(
    "no-tables",
    "shifts in place of tables",
    Options(tables="described"),
    needs=(Trait.LINEAR_BYTES,),
)
_TABLES = Variant(
    "tables",
    "linear functions of a byte as tables; with SIMD, in registers",
    Options(tables="linear"),
    needs=(Trait.LINEAR_BYTES,),
)
_T_TABLE = Variant(
    "t-table",
    "look-ups fused with the linear layer after them",
    Options(tables="fused"),
    needs=(Trait.LOOKUPS,),
)
_MASKED: dict[ProtectionName, str] = {
    "masked": "in two shares; in simulation no single value leaks",
    "masked-hardened": "masked; in simulation no single transition leaks either",
}
_PROTECTED = (
    Variant(
        "fault-hardened",
        "everything twice, compared and read back; no escape in its fault model",
        Options(protection="fault-hardened"),
    ),
    Variant("bitsliced", "one bit of 32 blocks in each register", Options(protection="bitsliced")),
    *(Variant(name, summary, Options(protection=name)) for name, summary in _MASKED.items()),
)


def generic_variants(target: Target) -> list[Variant]:
    """The variants that suit a target, as its features and protections decide."""
    if not isinstance(target, Processor):
        return [FAST, SMALL, CONSTANT_TIME]
    features, variants = target.features, [FAST, SMALL]
    if features.simd:  # `small` is then one group of lanes, in a loop
        variants = [FAST, replace(SMALL, options=Options()), _TABLES, _NO_TABLES]
    elif features.register == U32 and not features.rotates_operand_of:
        variants.append(_TABLES)  # a look-up is quicker than rotations that are not free
    if features.register == U32:
        variants.append(_T_TABLE)
    variants.append(CONSTANT_TIME)
    variants += [each for each in _PROTECTED if each.options.protection in target.protections]
    if features.tables.paged:  # flash is a separate space, and RAM is scarce
        placed = RAM_TABLES, FLASH_TABLES, replace(_NO_TABLES, compact=True, weights=FOR_SIZE)
        variants += [*placed, *map(_on_the_fly, placed)]
    return variants


def _on_the_fly(variant: Variant) -> Variant:
    return replace(
        variant.overridden(Options(keys="on-the-fly")),
        name=f"{variant.name}-otf",
        summary=f"{variant.summary}, and round keys made on the fly",
        compact=False,
        needs=(*variant.needs, Trait.KEY),
    )


def traits_of(forward: Function, key_words: int) -> frozenset[Trait]:
    looks_up = has_lookups(forward)
    linear = not looks_up and bool(linear_byte_functions(forward))
    found = {
        Trait.KEY: bool(key_words),
        Trait.LOOKUPS: looks_up,
        Trait.LINEAR_BYTES: linear,
        Trait.TABLES: looks_up or linear,
    }
    return frozenset(trait for trait, holds in found.items() if holds)

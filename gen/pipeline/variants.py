"""The variants that any cipher can have, and the traits that decide which suit it."""

from dataclasses import replace

from ..ir.nodes import Function, Op, nodes
from ..options import FAST, SMALL, Options, Protection, Trait, Variant
from ..passes.linear.linear_bytes import linear_byte_functions

_WORD_FAMILIES = ("thumb", "rv32i", "neon")
_PLACEMENTS = (
    ("ram-tables", "tables in RAM", Options(tables="linear", table_memory="ram"), Trait.TABLES),
    (
        "flash-tables",
        "tables in flash",
        Options(tables="linear", table_memory="flash"),
        Trait.TABLES,
    ),
    ("no-tables", "shifts in place of tables", Options(tables="described"), Trait.LINEAR_BYTES),
)

_SLICED: tuple[tuple[Protection, str, tuple[str, ...]], ...] = (
    ("bitsliced", "one bit of 32 blocks in each register", ("thumb", "rv32i")),
    ("masked", "bitsliced, in two shares; in simulation no single value leaks", ("thumb",)),
    ("masked-hardened", "masked; in simulation no single transition leaks either", ("thumb",)),
)

GENERIC = (
    FAST,
    SMALL,
    replace(SMALL, options=Options(), targets=("neon",)),  # one group of lanes, in a loop
    Variant(
        "tables",
        "linear functions of a byte as tables; on NEON, in registers",
        Options(tables="linear"),
        targets=("rv32i", "neon"),
        needs=(Trait.LINEAR_BYTES,),
    ),
    Variant(*_PLACEMENTS[2][:3], targets=("neon",), needs=(Trait.LINEAR_BYTES,)),
    Variant(
        "t-table",
        "look-ups fused with the linear layer after them",
        Options(tables="fused"),
        targets=_WORD_FAMILIES,
        needs=(Trait.LOOKUPS,),
    ),
    Variant(
        "fault-hardened",
        "everything twice, compared and read back; no escape in its fault model",
        Options(protection="fault-hardened"),
        targets=("thumb", "rv32i"),
    ),
    *(
        Variant(name, summary, Options(protection=name), targets=targets, needs=(Trait.NO_LOOKUPS,))
        for name, summary, targets in _SLICED
    ),
    *(
        Variant(name, summary, options, True, True, ("avr",), (trait,))
        for name, summary, options, trait in _PLACEMENTS
    ),
    *(
        Variant(
            f"{name}-otf",
            f"{summary}, and round keys made on the fly",
            replace(options, keys="on-the-fly"),
            bulk_by_calls=True,
            targets=("avr",),
            needs=(trait, Trait.KEY),
        )
        for name, summary, options, trait in _PLACEMENTS
    ),
)


def traits_of(forward: Function, key_words: int) -> frozenset[Trait]:
    looks_up = any(node.op is Op.LOOKUP for node in nodes(forward.body))
    linear = not looks_up and bool(linear_byte_functions(forward))
    found = {
        Trait.KEY: bool(key_words),
        Trait.LOOKUPS: looks_up,
        Trait.NO_LOOKUPS: not looks_up,
        Trait.LINEAR_BYTES: linear,
        Trait.TABLES: looks_up or linear,
    }
    return frozenset(trait for trait, holds in found.items() if holds)

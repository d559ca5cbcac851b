"""A random description with a target, a variant and options for it, all from one seed."""

import random
from dataclasses import replace
from typing import NamedTuple

from roundsmith import InputError, Options
from roundsmith.gen.backend.processor import Processor
from roundsmith.gen.check.answers import KnownAnswer
from roundsmith.gen.errors import TooBig
from roundsmith.gen.modes.catalog import MODES
from roundsmith.gen.modes.own import OWN_INTERFACES
from roundsmith.gen.options import FAST, SLICED, Trait, Variant
from roundsmith.gen.pipeline.compiler import compile_module
from roundsmith.gen.pipeline.variants import generic_variants
from roundsmith.isa import ALL_TARGETS, TARGETS
from support.answers import encrypted
from support.random_descriptions import edge_value, random_shape, random_source, trace_source

_IN_LANES = [
    replace(FAST, name=name, options=Options(protection=name), targets=("cortex-m4",))
    for name in ("fault-2way", "fault-4way")
]
PAIRS = list(
    {
        (target.name, variant.name): variant
        for target in TARGETS.values()
        for variant in (*generic_variants(target), *_IN_LANES)
        if variant.targets is None or target.name in variant.targets
    }.items()
)
_AVR_CHIPS = ("avr", "avr", "atmega328p", "atmega1284p", "atmega2560", "attiny85")
_ROOMIEST_AVR = "atmega1284p"


class Trial(NamedTuple):
    seed: int
    shape: object
    target: str
    variant: Variant
    options: Options

    def __str__(self):
        return f"{self.seed}-{self.target}-{self.variant.name}"

    @property
    def source(self):
        return random_source(self.seed, **self.shape._asdict())


def pair_of(seed):
    """The seeds go through every variant on every target in turn."""
    return PAIRS[(seed + seed // len(PAIRS)) % len(PAIRS)]


def random_trial(seed):
    generator = random.Random(f"trial {seed}")
    (target, _), variant = pair_of(seed)
    shape = _suited(random_shape(seed), variant)
    if target == "avr":
        target = generator.choice(_AVR_CHIPS)
    options = _options(generator, shape, ALL_TARGETS[target], variant)
    options = options if generator.randrange(4) else Options()
    is_slow = shape.tables and variant.overridden(options).avoids_lookups  # circuits are long
    interface = _interface(generator, shape, is_slow)
    if isinstance(ALL_TARGETS[target], Processor) and not generator.randrange(6):
        options = replace(options, clear_stack=True)
    return Trial(seed, shape, target, variant, replace(options, **interface))


def _interface(generator, shape, is_slow):
    """Now and then another mode, or only some of the functions."""
    name = generator.choice(list(MODES)) if not generator.randrange(4) else None
    suited = (MODES[name],) if name and MODES[name].kind == shape.kind else OWN_INTERFACES
    mode = next(each for each in suited if each.kind == shape.kind)
    signatures = [entry.signature for entry in mode.entry_points]
    names = [s.name for s in signatures if s.reference and (shape.invertible or not s.backward)]
    is_subset = not generator.randrange(5) or is_slow
    only = (*generator.choices(names, k=2), "selftest") if is_subset else None
    return {"mode": mode.name or None, "only": only}


def _suited(shape, variant):
    if variant in _IN_LANES:
        sizes = {"bits": 8, "copies": 2, "words": 8, "key_words": shape.key_words or 4}
        return shape._replace(kind="block", tables=False, on_bits=False, **sizes)
    if variant.options.protection in SLICED:
        is_wide = shape.bits == 32 and shape.words > 4 and not shape.on_bits
        if is_wide and not shape.invertible:  # sliced side by side
            return shape._replace(tables=False, copies=4, words=16)
        return shape
    if Trait.LOOKUPS in variant.needs or variant.avoids_lookups:
        return shape._replace(tables=True, copies=1)
    return shape


def _options(generator, shape, target, variant):
    def sometimes(*values):
        return generator.choice(values) if values and not generator.randrange(3) else None

    has_simd = isinstance(target, Processor) and target.features.simd
    plain = variant.options.protection is None
    has_lanes = plain and shape.kind == "block" and not has_simd
    in_vectors = has_simd and shape.kind != "permutation" and not shape.on_bits
    vector = 128 // shape.bits if in_vectors else 0
    lanes = (2, 3, 4, 8) if shape.words <= 8 else (2,)
    reservable = list(target.reservable) if isinstance(target, Processor) else []
    reserved = tuple(generator.sample(reservable, min(generator.choice((1, 2)), len(reservable))))
    tables = ("described", "linear", "circuits", *(() if target.address_bits == 16 else ["fused"]))
    return Options(
        lanes=sometimes(1, *(lanes if has_lanes else ()), *(n for n in (vector, 2 * vector) if n)),
        pack=sometimes(1, shape.copies) if shape.bits * shape.copies <= 32 else None,
        unroll=generator.choice((None, 0, 1, 1, 2, 3)),
        precompute=sometimes(True, False, False),
        tables=sometimes(*(() if variant.options.tables == "circuits" else tables)),
        table_memory=sometimes("ram", "flash"),
        keys=sometimes("stored", "on-the-fly", "on-the-fly"),
        reserve=sometimes(reserved),
        strict_alignment=sometimes(True),
        prefer=sometimes("size", "size", "speed"),
        share_rounds=sometimes(True, True, False),
    )


def compile_trial(trial):
    """A refused option is dropped, and code too big for an AVR gets more room or is made small."""
    cipher = trace_source(trial.source)
    target, variant = trial.target, trial.variant.overridden(trial.options)
    while True:
        try:
            return compile_module(cipher, ALL_TARGETS[target], variant, "sample", "")
        except TooBig:
            smallest = replace(variant.overridden(Options(lanes=1)), compact=True)
            if target != _ROOMIEST_AVR:
                target = _ROOMIEST_AVR
            elif variant != smallest:
                variant = smallest
            else:
                raise
        except InputError as refusal:
            variant = replace(variant, options=_mended(variant.options, refusal))


def _mended(options, refusal):
    mends = {
        "pack": {"pack": None},
        "lane": {"lanes": None},
        "stored": {"keys": "stored"},
        "use fault-hardened": {"protection": "fault-hardened"},
    }
    for hint, change in mends.items():
        if hint in str(refusal) and replace(options, **change) != options:
            return replace(options, **change)
    raise refusal


def edge_answers(cipher, seed):
    """Known answers whose keys, blocks, counters and nonces are made of edge values."""
    generator = random.Random(f"edges {seed}")

    def words(size):
        count = size // cipher.word.size
        values = [edge_value(generator, cipher.word.bits) for _ in range(count)]
        return b"".join(value.to_bytes(cipher.word.size, cipher.order) for value in values)

    block = cipher.block_bytes
    shapes = {
        "block": [("ecb", 0, 3), ("ecb", 0, 3), ("ctr", block, 2), ("cbc", block, 3)],
        "stream": [("stream", 12, 1)] * 6,
        "permutation": [("permute", 0, 6)],
    }
    for mode, iv_bytes, blocks in shapes[cipher.kind]:
        key, iv, text = words(cipher.key_bytes), words(iv_bytes), words(blocks * block)
        counter = edge_value(generator, 32) if mode == "stream" else 0
        output = encrypted(cipher, mode, key, text, iv, counter)
        yield KnownAnswer(
            label="edges", mode=mode, key=key, iv=iv, counter=counter, input=text, output=output
        )

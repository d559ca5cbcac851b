"""The pipeline: every pass by its name, in order, with the contexts in which it applies."""

from typing import Any

from ..backend.any_alignment import group_accesses
from ..backend.check_allocation import check_allocation
from ..backend.machine import Allocated, Routine
from ..backend.order import order_for_pressure
from ..backend.share_bases import share_bases
from ..backend.sink import sink
from ..ir.nodes import Function
from ..passes.bytes.carried_zeros import find_carried_zeros
from ..passes.bytes.trim_fields import trim_fields
from ..passes.linear.linear_bytes import tabulate_linear_bytes
from ..passes.linear.mixes import recognize_mixes
from ..passes.loops.find_rounds import find_rounds
from ..passes.loops.hoist_invariants import hoist_invariants
from ..passes.loops.store_loops import loop_over_stores
from ..passes.memory.stage_accesses import stage_accesses
from ..passes.words.skip_masks import skip_masks
from ..spelling.idioms import replace_idioms
from ..spelling.regroup import regroup_xors
from ..spelling.rotations import find_rotations
from . import arithmetic_steps, byte_steps, function_steps, machine_steps, round_steps
from .context import Context as C
from .context import Pass

# A pass takes the code and the context. It returns new code, or None if it works in place.
# fmt: off

# On the rounds of one direction. An engine takes them at the point that suits it.
KEYS: list[Pass[Function]] = [
    Pass("describe"),
    Pass("idioms",           C.always,        lambda f, c: replace_idioms(f)),
    Pass("regroup-xors",     C.always,        lambda f, c: regroup_xors(f, c.cipher.key_words)),
    Pass("find-rotations",   C.always,        lambda f, c: find_rotations(f, c.prefers_tables())),
    Pass("bit-permutations", C.moves_bits,    round_steps.permute_bits),
    Pass("hoist-keys",       C.stores_keys,   round_steps.hoist),
    Pass("keys-on-the-fly",  C.derives_keys,  round_steps.derive_keys),
    Pass("find-rounds",      C.always,        lambda f, c: find_rounds(f)),
    Pass("plain-arithmetic", C.always,        arithmetic_steps.make_plain),
    Pass("key-layers",       C.stores_keys,   round_steps.shape_keys),
]
LAYERS: list[Pass[Function]] = [
    Pass("slice-cells",      C.slices_cells,  round_steps.slice_rounds),
    Pass("linear-layers",    C.always,        round_steps.shape_layers),
    Pass("byte-tables",      C.tabulates,     lambda f, c: tabulate_linear_bytes(f, c.early)),
]
ROLL: Pass[Function] = Pass("roll", C.rolls, round_steps.roll_rounds)
LOGIC: list[Pass[Function]] = [
    Pass("factor-rotations", C.has_registers, round_steps.factor),
    Pass("shorten-circuits", C.always,        round_steps.shorten),
    Pass("move-nots",        C.has_registers, round_steps.complement),
    Pass("interleave",       C.interleaves,   round_steps.interleave_words),
]
MIXES: Pass[Function] = Pass("mixes", C.always, lambda f, c: recognize_mixes(f, c.early))
PACK: Pass[Function] = Pass("pack", C.always, round_steps.pack)

# On each function, once a mode, an engine and a protection have composed it.
LOWERING: list[Pass[Function]] = [
    Pass("compose"),
    Pass("circuits",         C.avoids_lookups, function_steps.circuits),
    Pass("align-accesses",   C.must_align,    function_steps.align),
    Pass("byte-loops",       C.loops_layers,  function_steps.byte_loops),
    Pass("secret-rotations", C.always,        arithmetic_steps.rotations),
    Pass("products",         C.always,        arithmetic_steps.products),
    Pass("align-fields",     C.in_words,      function_steps.align_odd_widths),
    Pass("trim-fields",      C.in_bytes,      lambda f, c: trim_fields(f, c.builder())),
    Pass("split-wide",       C.splits_wide,   function_steps.split),
    Pass("keys-first",       C.saves_copies,  function_steps.keys_first),
    Pass("represent",        C.in_words,      function_steps.represent_words),
    Pass("skip-masks",       C.in_words,      lambda f, c: skip_masks(f, c.builder(), c.features)),
    Pass("stretch-loops",    C.loops_stretches, function_steps.loop_stretches),
    Pass("pend-rotations",   C.rotates_free,  function_steps.pend),
    Pass("plain-shifts",     C.only_shifts,   function_steps.shifts),
    Pass("part-loops",       C.loops_parts,   byte_steps.loop_parts),
    Pass("carried-zeros",    C.in_bytes,      lambda f, c: find_carried_zeros(f, c.builder())),
    Pass("step-rotations",   C.in_bytes,      byte_steps.step),
    Pass("two-address",      C.overwrites,    function_steps.two_address),
    Pass("column-loops",     C.in_bytes,      byte_steps.loop_columns),
    Pass("columns",          C.in_bytes,      byte_steps.order_columns),
    Pass("split-words",      C.in_bytes,      byte_steps.split_words),
    Pass("store-loops",      C.loops_parts,   lambda f, c: loop_over_stores(f, c.builder())),
    Pass("copies",           C.in_bytes,      byte_steps.copies),
    Pass("stage-accesses",   C.loops_bytes,   lambda f, c: stage_accesses(f, c.builder())),
    Pass("pool-constants",   C.in_words,      function_steps.pool),
    Pass("fetch-keys",       C.always,        function_steps.fetch_keys),
    Pass("hoist-invariants", C.has_registers, lambda f, c: hoist_invariants(f)),
    Pass("split-pointers",   C.in_bytes,      byte_steps.split_pointers),
    Pass("place-tables",     C.has_registers, function_steps.tables),
]

# On each function that handles shares, once the size of the key structure is settled.
MASK_WORDS: Pass[Function] = Pass("mask-words", C.is_masked, function_steps.mask)

# On machine code, before and after it has registers. Portable C stops short of these.
SELECTED: list[Pass[Routine]] = [
    Pass("select"),
    Pass("guard-secrets",    C.has_secrets,   machine_steps.guard_secrets),
    Pass("sink",             C.in_words,      lambda r, c: sink(r)),
    Pass("share-bases",      C.lacks_bases,   lambda r, c: share_bases(r, c.registers)),
    Pass("order",            C.may_reorder,   lambda r, c: order_for_pressure(r, c.registers)),
    Pass("group-look-ups",   C.may_reorder,   machine_steps.group_loads),
    Pass("plan-loads",       C.may_reorder,   machine_steps.plan_spills),
    Pass("rematerialize",    C.always,        machine_steps.place_recipes),
    Pass("group-accesses",   C.always,        lambda r, c: group_accesses(r.body, c.registers)),
    Pass("combine",          C.always,        lambda r, c: c.processor.combine(r, c.registers)),
]
ALLOCATED: list[Pass[Allocated]] = [
    Pass("allocate"),
    Pass("recolor",          C.may_reorder,   machine_steps.recolor),
    Pass("short-encodings",  C.saves_words,   machine_steps.shorten),
    Pass("park",             C.can_park,      machine_steps.park),
    Pass("check-allocation", C.always,        lambda a, c: check_allocation(a, c.registers)),
    Pass("clear-secrets",    C.has_secrets,   machine_steps.clear_secrets),
]
# fmt: on

PASSES: tuple[Pass[Any], ...] = (
    *KEYS,
    *LAYERS,
    ROLL,
    *LOGIC,
    MIXES,
    PACK,
    *LOWERING,
    MASK_WORDS,
    *SELECTED,
    *ALLOCATED,
)

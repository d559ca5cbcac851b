"""Gives a described mode its engines and its fields."""

from collections.abc import Callable

from ..constructions.construction import Construction
from ..constructions.fields import BinaryField, FiniteField
from ..errors import InputError, Unmaskable
from ..fields.binary import binary_form
from ..fields.prime import prime_form
from ..fields.setting import FieldSetting
from ..ir.nodes import U32, U64
from ..modes.described.interface import described_mode
from ..modes.described.toolbox import Toolbox
from ..options import PROTECTIONS_OF_MODES
from ..program.engine import Engine
from ..program.forms import FieldForm
from ..program.mode import Mode
from ..program.routines import LocalRoutines
from ..program.workspace import Habits
from .context import Context
from .exports import plain_names
from .permutations import PermutationEngines


def engine_and_mode(
    construction: Construction,
    context: Context,
    new_engine: Callable[[Context], Engine],
    is_vetted: bool,
) -> tuple[Engine, Mode]:
    protection = context.options.protection or "none"
    if protection not in PROTECTIONS_OF_MODES:
        raise InputError(
            f"{protection} is not made for {construction.full_name}; "
            "use the variant fast, small, constant-time, fault-hardened or masked"
        )
    if context.is_masked() and construction.multiplies:
        raise Unmaskable(
            f"{construction.full_name} multiplies in a finite field, "
            "and that product cannot be masked"
        )
    engines = PermutationEngines(construction, context, new_engine)
    permutations, stages = engines.by_arguments, engines.stages()
    engine = next(iter(permutations.values()), None) or new_engine(context)
    habits = _habits(context, engine)._replace(is_vetted=is_vetted)

    def field_form(field: FiniteField, ones: bytes) -> FieldForm:
        features = context.features if context.has_registers() else None
        setting = FieldSetting(
            features, context.variant.compact, habits, ones, bool(context.options.short_products)
        )
        return (
            binary_form(field, setting)
            if isinstance(field, BinaryField)
            else prime_form(field, setting)
        )

    routines = LocalRoutines(owner=engine)
    in_place = not context.features.tables.paged
    tools = Toolbox(
        construction, engine, permutations, field_form, habits, routines, in_place, stages
    )
    only = context.options.only
    has_both = not only or {"seal", "open"} <= set(plain_names(only))
    may_merge = has_both and context.variant.compact and not is_vetted
    mode = described_mode(tools, _fixed_lengths(construction, context), may_merge)
    engine.setting = engine.setting._replace(
        state_bytes=mode.state_bytes(context.cipher, context.parts), moves_words=habits.moves_words
    )
    return engine, mode


def _habits(context: Context, engine: Engine) -> Habits:
    word = 1 if context.in_bytes() else max(U32.size, engine.setting.access_bytes)
    takes_any_address = context.in_words() and not (
        context.features.aligned or context.must_align()
    )
    return Habits(
        in_registers=not context.variant.compact,
        word_bytes=word,
        alignment=U64.size if context.target.address_bits == U64.bits else word,
        is_native=context.has_registers(),
        moves_words=takes_any_address and not context.variant.compact,
        shuns_byte_loops=takes_any_address and context.cipher.kind == "permutation",
    )


def _fixed_lengths(construction: Construction, context: Context) -> dict[str, int] | None:
    """With a built-in key there is no setter, so the options give the lengths."""
    options = context.options
    if not context.builds_key_in():
        return None
    asked = {"nonce": options.nonce_bytes, "tag": options.tag_bytes}
    usual = construction.usual_lengths
    lengths = {name: usual[name] if length is None else length for name, length in asked.items()}
    for name, length in lengths.items():
        construction.check_length(name, length)
    return lengths

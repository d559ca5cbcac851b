"""From a traced description to the text of a source file and its header."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from ..abi.module import Module
from ..abi.signatures import COMPANIONS, SIGNATURES
from ..backend.processor import Processor
from ..describe.trace import Traced
from ..directions.choose import kind_of_direction
from ..directions.plain import Lowered, Unit
from ..emit.render import render
from ..errors import InputError
from ..ir.nodes import RANDOM, Data, Op, nodes
from ..modes.selftest import selftest
from ..modes.streaming import state_bytes, streaming, wipes
from ..options import Variant
from ..target.target import Language, Listing, Symbols, Target


@contextmanager
def _without_collection() -> Iterator[None]:
    """The IR is many small objects that mostly live to the end, which the collector rescans."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@_without_collection()
def compile_module(
    cipher: Traced,
    target: Target,
    variant: Variant,
    prefix: str,
    command: str,
    caveats: Sequence[str] = (),
    targets: Sequence[Target] = (),  # those that the file may advise, if built for another core
) -> Module:
    target.check_cipher(cipher)
    variant = _settled(variant, target)
    kind = kind_of_direction(target, variant)
    lowered, symbols = lower_module(cipher, target, variant), Symbols(prefix)
    listings = _listings(lowered, symbols)
    public = [name for name, listing in listings.items() if listing.signature.is_public]
    stacks = [listings[name].stack_bytes for name in public if name != "selftest"]
    sizes = {name: layout.size for name, layout in lowered.layouts.items()}
    module = Module(
        cipher=cipher,
        target=target.name,
        platform=target.platform,
        variant=variant.name,
        prefix=prefix,
        source_name=f"{prefix}.{target.template.split('.')[-2]}",
        source="",
        header="",
        functions=tuple(name for name in public if name not in COMPANIONS),
        key_bytes=sizes.get("key", 0),
        decrypt_key_bytes=sizes.get("decrypt_key", 0),
        stack_bytes=max((size for size in stacks if size is not None), default=None),
        batch_blocks=lowered.batch_blocks,
        secret_tables=tuple(dict.fromkeys(map(symbols.table, _secret_tables(lowered)))),
        companions=tuple(name for name in public if name in COMPANIONS),
        state_bytes=state_bytes(cipher) * bool(sizes),
        protection=variant.options.protection or "none",
        has_status=kind.has_status,
        uses_random=kind.uses_random,
        takes_shares=kind.takes_shares and bool(cipher.key_words),
        strict_alignment=bool(variant.options.strict_alignment),
        notes=(*caveats, *filter(None, [kind.note])),
    )
    target.check_fit(module, list(listings.values()), symbols)
    return render(
        module, target, list(listings.values()), symbols, lowered.layouts, command, targets
    )


def lower_module(cipher: Traced, target: Target, variant: Variant) -> Lowered:
    variant = _settled(variant, target)
    kind, lowered = kind_of_direction(target, variant), Lowered()
    for forwards in (True, False)[: 1 + bool(cipher.backward)]:
        direction = kind(cipher, forwards, target, variant)
        direction.lower(lowered)
    sizes = {name: layout.size for name, layout in lowered.layouts.items()}
    for program in (
        *streaming(direction.program, cipher),
        *wipes(direction.program, sizes),
        selftest(direction.program, sizes, lowered.batch_blocks),
    ):
        if program.signature.name not in lowered.units:  # a protection may bring its own
            lowered.add(program.signature, program.finish(), direction.plain_lowering())
    return lowered


def _settled(variant: Variant, target: Target) -> Variant:
    if variant.options.reserve and not isinstance(target, Processor):
        raise InputError("portable C names no registers; pass -ffixed-REGISTER to its compiler")
    return target.settled(variant)


def _listings(lowered: Lowered, symbols: Symbols) -> dict[str, Listing]:
    """The interface in its own order, then local routines. Each stack includes its callees'."""
    names = [name for name in dict.fromkeys([*SIGNATURES, *lowered.units]) if name in lowered.units]
    symbols.signatures = {name: lowered.units[name].signature for name in names}
    own = {name: _write(lowered.units[name], symbols) for name in names}
    callees = {
        name: {node.attr for node in nodes(unit.function.body) if node.op is Op.CALL} - {RANDOM}
        for name, unit in lowered.units.items()
    }

    def depth(name: str) -> int:
        listing = own[name]
        below = (listing.call_bytes + depth(callee) for callee in callees[name])
        return (listing.stack_bytes or 0) + max(below, default=0)

    return {
        name: listing if listing.stack_bytes is None else listing._replace(stack_bytes=depth(name))
        for name, listing in own.items()
    }


def _write(unit: Unit, symbols: Symbols) -> Listing:
    signature, function, lowering = unit
    if isinstance(lowering.target, Language):
        return lowering.target.write(function, signature, symbols)
    assert isinstance(lowering.target, Processor)
    return lowering.target.write(lowering.machine_code(function, signature), signature, symbols)


def _secret_tables(lowered: Lowered) -> Iterator[Data]:
    for unit in lowered.units.values():
        for node in nodes(unit.function.body):
            if node.op is Op.LOOKUP:
                yield node.attr.home

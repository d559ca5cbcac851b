"""Compiles a traced description to the text of a source file and its header."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from ..abi.module import Module
from ..backend.processor import Processor
from ..constructions.construction import Construction
from ..describe.trace import Traced
from ..emit.key_values import KeyValues
from ..emit.render import render
from ..errors import CheckError, InputError
from ..ir.collector import without_collection
from ..ir.nodes import Data, Op, nodes
from ..ir.taint import ANY_COPY
from ..modes.selftest import SELFTEST
from ..options import Variant
from ..target.target import Symbols, Target
from .call_graph import CallGraph
from .context import Context, Watch
from .listings import listings_of
from .lowered import Lowered


@without_collection()
def compile_module(
    cipher: Traced,
    target: Target,
    variant: Variant,
    prefix: str,
    command: str,
    caveats: Sequence[str] = (),
    targets: Sequence[Target] = (),  # those that the file may advise, if built for another core
    watch: Watch | None = None,
    construction: Construction | None = None,  # a described mode over the cipher
) -> Module:
    """Compile the module. `watch` is shown the code after each pass."""
    target.check_cipher(cipher)
    graph, symbols = lower_module(cipher, target, variant, watch, construction), Symbols(prefix)
    listings, exported = listings_of(graph, symbols), graph.exported
    stacks = [listings[name].stack_bytes for name in exported if name != SELFTEST.name]
    key = variant.options.key
    sizes = {} if key else {name: layout.size for name, layout in graph.layouts.items()}
    has_state = any(signature.takes_state for signature in exported.values())
    tables = map(symbols.table, _secret_tables(graph.functions.values()))
    protection, options = graph.protection, graph.context.options
    if graph.context.avoids_lookups():
        _refuse_lookups(graph.functions)
    notes = [protection.note or engine.note for engine in graph.engines.values()]
    written = list(listings.values())
    module = Module(
        cipher=cipher,
        mode=graph.mode.name,
        target=target.name,
        platform=target.platform,
        variant=variant.name,
        prefix=prefix,
        source_name=f"{prefix}.{target.suffix}",
        source="",
        header="",
        signatures=exported,
        key_bytes=sizes.get("key", 0),
        decrypt_key_bytes=sizes.get("decrypt_key", 0),
        state_bytes=graph.state_bytes if has_state else 0,
        state_alignment=graph.mode.state_alignment,
        construction=construction,
        fixed_lengths=graph.mode.fixed_lengths,
        stack_bytes=max((size for size in stacks if size is not None), default=None),
        batch_blocks=graph.batch_blocks,
        thresholds=tuple(sorted({each.threshold for each in graph.engines.values()} - {0})),
        secret_tables=tuple(dict.fromkeys(tables)),
        protection=options.protection or "none",
        uses_random=protection.uses_random,
        strict_alignment=bool(options.strict_alignment),
        clears_stack=bool(options.clear_stack),
        notes=(*caveats, *filter(None, dict.fromkeys(notes))),
        cautions=graph.mode.cautions,
        built_in_key=key,
        static_footprint=target.footprint(written, symbols.tables),
    )
    target.check_fit(module, written, symbols)
    schedules = [engine.primitive.schedule.builder for engine in graph.engines.values()]
    values = KeyValues(key, cipher, schedules) if key else None
    return render(module, target, written, symbols, graph.layouts, command, targets, values)


def lower_module(
    cipher: Traced,
    target: Target,
    variant: Variant,
    watch: Watch | None = None,
    construction: Construction | None = None,
) -> CallGraph:
    """Make the module's functions, and take them as far as the IR goes."""
    if variant.options.reserve and not isinstance(target, Processor):
        raise InputError("portable C names no registers; pass -ffixed-REGISTER to its compiler")
    if variant.options.clear_stack and not isinstance(target, Processor):
        raise InputError(
            "portable C cannot reach the stack and the registers that its compiler uses; "
            "drop --clear-stack, or choose an assembly target"
        )
    context = Context(cipher, target, target.settled(variant), watch, construction=construction)
    return CallGraph(context)


def _refuse_lookups(functions: Mapping[str, Lowered]) -> None:
    for name, lowered in functions.items():
        if any(_secret_tables([lowered])):
            raise CheckError(f"{name} has a look-up in place of a circuit; please report this")


def _secret_tables(functions: Iterable[Lowered]) -> Iterator[Data]:
    for lowered in functions:
        for node in nodes(lowered.function.body):
            if node.op is Op.LOOKUP and node.taint & ~ANY_COPY:
                yield node.table.home

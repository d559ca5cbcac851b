"""From a traced description to the text of a source file and its header."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from roundsmith.gen.describe.trace import Traced
from roundsmith.gen.errors import InputError
from roundsmith.gen.ir.builder import Builder, Folding
from roundsmith.gen.ir.nodes import U32, Data, Function, Op, nodes
from roundsmith.gen.lowering import Lowering, machine_code
from roundsmith.gen.modes import blocks, keystream
from roundsmith.gen.modes.program import Program, Setting
from roundsmith.gen.modes.set_key import set_key
from roundsmith.gen.modes.signatures import SIGNATURES
from roundsmith.gen.module import Module
from roundsmith.gen.options import Variant
from roundsmith.gen.passes.hoist_keys import hoist_keys
from roundsmith.gen.passes.key_layout import KeyLayout
from roundsmith.gen.passes.roll import Unrolling, roll
from roundsmith.gen.planner import Planner
from roundsmith.gen.render import render
from roundsmith.gen.target import Language, Listing, Processor, Symbols, Target


@dataclass
class Lowered:
    """A module's functions in their last IR form."""

    functions: dict[str, Function] = field(default_factory=dict)
    layouts: dict[str, KeyLayout] = field(default_factory=dict)  # by the key type's name
    batch_blocks: int = 1


def compile_module(
    cipher: Traced, target: Target, variant: Variant, prefix: str, command: str
) -> Module:
    lowered, symbols = lower_module(cipher, target, variant), Symbols(prefix)
    names = [name for name in SIGNATURES if name in lowered.functions]
    listings = {name: _write(lowered, name, target, variant, symbols) for name in names}
    for name, listing in listings.items():  # callees come first, and call nothing
        callees = [n.attr for n in nodes(lowered.functions[name].body) if n.op is Op.CALL]
        if listing.stack_bytes is not None:
            deepest = max((listings[callee].stack_bytes or 0 for callee in callees), default=0)
            listings[name] = listing._replace(stack_bytes=listing.stack_bytes + deepest)
    stacks = [each.stack_bytes for each in listings.values() if each.stack_bytes is not None]
    sizes = {name: layout.size for name, layout in lowered.layouts.items()}
    module = Module(
        cipher=cipher,
        target=target.name,
        variant=variant.name,
        prefix=prefix,
        source_name=f"{prefix}.{target.template.split('.')[-2]}",
        source="",
        header="",
        functions=tuple(names),
        key_bytes=sizes.get("key", 0),
        decrypt_key_bytes=sizes.get("decrypt_key", 0),
        stack_bytes=max(stacks, default=None),
        batch_blocks=lowered.batch_blocks,
        secret_tables=tuple(dict.fromkeys(map(symbols.table, _secret_tables(lowered)))),
    )
    return render(module, target, list(listings.values()), symbols, lowered.layouts, command)


def lower_module(cipher: Traced, target: Target, variant: Variant) -> Lowered:
    if cipher.kind != "block" and (variant.options.lanes or 1) > 1:
        raise InputError(f"{cipher.name} is no block cipher, and runs one lane; drop that option")
    lowered = Lowered()
    for traced, forwards in ((cipher.forward, True), (cipher.backward, False)):
        if traced:
            _lower_direction(lowered, cipher, traced, forwards, target, variant)
    return lowered


def _lower_direction(
    lowered: Lowered,
    cipher: Traced,
    traced: Function,
    forwards: bool,
    target: Target,
    variant: Variant,
) -> None:
    hoisted, schedule = hoist_keys(traced, cipher.key_words)
    last_described = max((node.serial for node in nodes(schedule.finish().body)), default=0)
    access_bytes = U32.size if isinstance(target, Processor) else cipher.word.size
    setting = Setting(cipher, schedule, target.address, target.size, access_bytes)
    planner, lowering = Planner(hoisted, setting, target, variant), Lowering(target, schedule)
    precompute = variant.options.precompute is not False
    verb = "encrypt" if forwards else "decrypt"

    def program(name: str) -> Program:
        return Program(setting, SIGNATURES[name])

    made: dict[str, Function] = {}
    if cipher.kind == "permutation":
        name = "permute" if forwards else "inverse"
        made[name] = blocks.in_place(program(name), planner.single())
    elif cipher.kind == "stream":
        made["xor"] = keystream.stream(program("xor"), planner.single(), precompute)
    else:
        bulk = planner.bulk()
        lowered.batch_blocks = max(lowered.batch_blocks, bulk.blocks if bulk else 1)
        made[verb] = blocks.one_block(program(verb), planner.single())
        made[f"{verb}_blocks"] = blocks.many_blocks(program(f"{verb}_blocks"), bulk, verb)
        if forwards:
            made["ctr"] = keystream.counter_mode(program("ctr"), bulk, precompute)
    lowered.functions |= {name: lowering.lower(function) for name, function in made.items()}

    if cipher.key_words:
        setter, constants = set_key(setting, lowering.layout, last_described), Builder(Folding.NONE)
        if variant.compact:
            setter = roll(setter, constants, Unrolling())
        lowered.functions[f"set_{verb}_key"] = Lowering(target, constants).lower(setter)
        lowered.layouts["key" if forwards else "decrypt_key"] = lowering.layout


def _write(
    lowered: Lowered, name: str, target: Target, variant: Variant, symbols: Symbols
) -> Listing:
    function, signature = lowered.functions[name], SIGNATURES[name]
    if isinstance(target, Language):
        return target.write(function, signature, symbols)
    assert isinstance(target, Processor)
    code = machine_code(function, signature, target, variant.compact)
    return target.write(code, signature, symbols)


def _secret_tables(lowered: Lowered) -> Iterator[Data]:
    for function in lowered.functions.values():
        yield from (node.attr for node in nodes(function.body) if node.op is Op.LOOKUP)

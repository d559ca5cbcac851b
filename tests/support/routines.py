"""Compiles hand-built functions for a target, with no cipher or mode around them."""

from dataclasses import replace

from roundsmith import Options
from roundsmith.gen.backend.processor import Processor
from roundsmith.gen.emit.render import render
from roundsmith.gen.options import FAST
from roundsmith.gen.pipeline.context import Context
from roundsmith.gen.pipeline.lowering import machine_code
from roundsmith.gen.pipeline.passes import LOWERING
from roundsmith.gen.target.target import Symbols
from support import toy


def compile_routines(target, functions, foreign=(), options=Options()):  # noqa: B008
    """`functions` maps signatures to their IR. Returns the module, and each listing by name.

    `foreign` has the signatures of callees that another file defines.
    """
    context = Context(toy.block_cipher(), target, target.settled(FAST.overridden(options)))
    symbols = Symbols("p", signatures={each.name: each for each in (*functions, *foreign)})
    listings = {}
    for signature, function in functions.items():
        code = context.run(LOWERING, function)
        if isinstance(target, Processor):
            code = machine_code(code, signature, context)
        listings[signature.name] = target.write(code, signature, symbols)
    module = replace(
        toy.module(target=target.name),
        prefix="p",
        source_name=f"p.{target.suffix}",
        signatures={each.name: each for each in functions if each.is_public},
    )
    return render(module, target, list(listings.values()), symbols, {}, "", ()), listings

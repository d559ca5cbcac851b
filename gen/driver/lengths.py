"""Cost against the length of the message: the measurement and its plot."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from ..abi.signatures import Role, Signature
from ..emit.plots import check_plot, save_plot
from ..errors import InputError
from ..options import FAST, Options
from .results import LengthCurve
from .subjects import CipherArgument

if TYPE_CHECKING:
    from ..abi.module import Module

_LONGEST_IN_SMALL_RAM = 1024  # where a pointer has 16 bits


def bench_lengths(
    cipher: CipherArgument,
    *,
    target: str,
    variant: str = "fast",
    options: Options | None = None,
    lengths: Sequence[int] | None = None,
) -> list[LengthCurve]:
    """Measure a message at each length: in the variant, and in unprotected code with one lane."""
    from ..check.measure import measure_lengths
    from ..check.mode_lengths import loop_blocks
    from .jobs import plan
    from .tasks import interface_options

    job = plan(cipher, target, variant, options)[0]
    if job.subject.traced.kind == "permutation" and not job.construction:
        raise InputError(f"{job.subject.name} takes no message; choose a block or stream cipher")
    job = job.fitted()
    module, platform = job.compile_and_warn(), job.platform
    function, single = _bulk_function(module), job
    if module.protection != "none":
        only = job.options.only and (function.name,)
        plain = replace(interface_options(job.options), only=only)
        single = replace(job, variant=FAST, options=plain, chosen=None)
    single = replace(single, options=replace(single.options, lanes=1))
    block = loop_blocks(job.construction)[-1] if job.construction else module.cipher.block_bytes
    chosen = tuple(lengths or _lengths(block, block * module.batch_blocks, platform.pointer_bytes))
    if job.construction and not lengths:
        longest = job.construction.longest(module.usual_length("nonce"))
        chosen = tuple(length for length in chosen if length <= longest)
    if Role.BLOCKS in function.roles:
        chosen = tuple(dict.fromkeys(length + -length % block for length in chosen))
    curves = []
    modules = {job.variant.name: module}
    if not job.construction or module.batch_blocks > 1 or module.protection != "none":
        modules[f"{single.variant.name}, one lane"] = single.compile()
    for label, each in modules.items():
        curves.append(
            LengthCurve(
                label=f"{job.name} {job.target} {label}",
                function=function.name,
                unit=platform.unit,
                basis=platform.cycle_basis,
                lengths=chosen,
                cycles=tuple(cost.cycles for cost in measure_lengths(each, function.name, chosen)),
            )
        )
    return curves


def _bulk_function(module: "Module") -> Signature:
    """The function to measure: one of any length if there is one, and else one that has lanes."""
    bulk = [signature for signature in module.workers if signature.is_bulk]
    if not bulk:
        raise InputError("no function in --only takes a length; add one that does, or drop --only")
    return min(bulk, key=lambda signature: (Role.BLOCKS in signature.roles, signature.is_serial))


def _lengths(block: int, batch: int, pointer_bytes: int) -> list[int]:
    """The default lengths: dense up to one batch, and then both sides of each further one."""
    most = max(8 * batch, 1024) if pointer_bytes > 2 else _LONGEST_IN_SMALL_RAM
    steps = (*range(block, batch + 1, max(block, batch // 16)), *(batch << n for n in range(8)))
    return sorted({at for step in steps for at in (step // 2, step, step + 1) if 0 < at <= most})


def plot_lengths(curves: Sequence[LengthCurve], path: str | os.PathLike[str]) -> None:
    """Draw the curves, as PNG, SVG or PDF."""
    check_plot(Path(path))
    from matplotlib.figure import Figure
    from matplotlib.ticker import StrMethodFormatter

    figure = Figure(figsize=(8, 4.5), layout="constrained")
    axes = figure.subplots()
    for curve in curves:
        costs = [
            cycles / length for cycles, length in zip(curve.cycles, curve.lengths, strict=True)
        ]
        axes.loglog(curve.lengths, costs, ".-", label=curve.label, lw=1)
        axes.set(xlabel="message, bytes", ylabel=f"{curve.unit} a byte ({curve.basis})")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(StrMethodFormatter("{x:g}"))
    axes.grid(alpha=0.3, which="both")
    axes.legend(frameon=False)
    save_plot(figure, Path(path))

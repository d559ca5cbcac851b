"""`fast` and `small` on every target: a table beside compiled C, and speed against size."""

from pathlib import Path

from benchmarks.papers.figures import Figures, Functions
from benchmarks.papers.page import bold_if
from benchmarks.papers.tables import Build
from roundsmith import Measurement
from roundsmith.gen.driver.tasks import BenchComparison
from roundsmith.gen.emit.plots import save_plot

CIPHERS = (
    *("hight", "lea-128", "cham-64-128", "speck-64-128", "simon-64-128"),
    *("crax-s-10", "chacha20", "aes-128", "simpira-128", "ascon-p12"),
)
TARGETS = (
    *("cortex-m0plus", "cortex-m3", "cortex-m4", "avr"),
    *("rv32e", "rv32i", "armv7-neon", "aarch64"),
)
_MARKERS = {"fast": "o", "small": "s"}
BUILDS = tuple(
    Build(
        cipher,
        target,
        variant,
        comparisons=(BenchComparison.COMPILED_C,) if variant == "fast" else (),
    )
    for cipher in CIPHERS
    for target in TARGETS
    for variant in _MARKERS
)


def _bulk(functions: Functions) -> Measurement | None:
    return next((functions[name] for name in ("ctr", "xor", "permute") if name in functions), None)


def cells(figures: Figures, builds: list[Build]) -> list[list[str]]:
    """Each cell is ours, then C's in brackets; ours is bold where it is the slower."""
    ciphers, targets = (dict.fromkeys(build[at] for build in builds) for at in (0, 1))
    rows = {build[:2]: _bulk(figures.functions(build)) for build in builds}
    bases = {row.target: f"{row.basis} {row.unit}" for row in rows.values() if row}
    lines = [["Cipher", *(f"{target}: {bases.get(target, '-')}" for target in targets)]]
    for cipher in ciphers:
        lines.append([f"`{cipher}`", *(_cell(rows[cipher, target]) for target in targets)])
    return lines


def _cell(row: Measurement | None) -> str:
    if row is None:
        return "-"
    ours, in_c = f"{row.cycles_per_byte:.1f}", row.c_cycles_per_byte
    if in_c is None:
        return ours
    return f"{bold_if(ours, row.cycles_per_byte > in_c)} ({in_c:.1f})"


def draw(figures: Figures, builds: list[Build], path: Path) -> None:
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D
    from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

    figure = Figure(figsize=(14, 7), layout="constrained")
    panels = dict(zip(TARGETS, figure.subplots(2, 4).flat, strict=True))
    colours = {cipher: f"C{at}" for at, cipher in enumerate(CIPHERS)}
    lines: dict[tuple[str, str], list[tuple[int, float]]] = {}
    for build in builds:
        if row := _bulk(figures.functions(build)):
            point = row.code_bytes + row.table_bytes, row.cycles_per_byte
            lines.setdefault((build.cipher, build.target), []).append(point)
            axes = panels[build.target]
            axes.plot(*point, _MARKERS[build.variant], color=colours[build.cipher], ms=5)
            axes.set(title=build.target, ylabel=f"{row.unit} a byte ({row.basis})")
    for (cipher, target), points in lines.items():
        panels[target].loglog(*zip(*points, strict=True), color=colours[cipher], lw=0.8)
    for axes in panels.values():
        axes.set_xlabel("code and tables, bytes")
        for axis in (axes.xaxis, axes.yaxis) if axes.lines else ():
            axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
            axis.set_major_formatter(StrMethodFormatter("{x:g}"))
            axis.set_minor_formatter(NullFormatter())
    keys = [Line2D([], [], color=colour, label=cipher) for cipher, colour in colours.items()]
    keys += [Line2D([], [], color="grey", ls="", marker=m, label=v) for v, m in _MARKERS.items()]
    figure.legend(handles=keys, loc="outside lower center", ncols=6, frameon=False)
    save_plot(figure, path)

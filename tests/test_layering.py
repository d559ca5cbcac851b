"""What each part of the source may know: the words that it uses, and the files that it imports."""

import ast
import re
from collections import defaultdict
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import pytest

import roundsmith
from roundsmith.kernels import BLOCK_MODES, CONSTRUCTIONS
from support.imports import Source

ROOT = Path(__file__).parents[1]
_FAMILIES = {re.match("[a-z]+", cipher.name)[0] for cipher in roundsmith.catalog().ciphers}
CIPHER = rf"(?i)(?<![a-z])({'|'.join(sorted(_FAMILIES))}|rijndael|alzette)(?![a-z])"
_MODES = {*BLOCK_MODES, *(name.rpartition("-")[2] for name in CONSTRUCTIONS), "ghash"}
# Such a name may also begin an identifier in camel case.
MODE = rf"(?i:(?<![a-z])({'|'.join(sorted(_MODES))}))(?![a-z])"
# Only those mnemonics that are neither words nor operations of the description language.
MACHINE = (
    r"(?i)\b(u(add|sub)(8|16)|uxt[bh](16)?|ubfx|bfi|pkh(bt|tb)|eor|orr|ld[rm][bh]?|str[bh]|stm"
    r"|mov[wt]?|ldi|ldd|lpm|sbrc|s[lr]li|addi|xori|lbu|v(eor|add|shl|sri|tbl)|ld4r|r\d\d?)\b"
)


def mentions(pattern, folder):
    files = sorted(path for suffix in ("py", "j2") for path in folder.rglob(f"*.{suffix}"))
    assert files
    return [
        f"{path.relative_to(folder)}:{number}: {found[0]}"
        for path in files
        for number, line in enumerate(path.read_text().splitlines(), 1)
        if (found := re.search(pattern, line))
    ]


@pytest.mark.parametrize("folder", ["gen", "isa", "templates"])
def test_no_cipher_is_named(folder):
    assert mentions(CIPHER, ROOT / folder) == []


@pytest.mark.parametrize("folder", ["gen", "isa", "templates"])
def test_no_described_mode_is_named(folder):
    assert mentions(MODE, ROOT / folder) == []


def test_kernels_name_no_instruction_or_register():
    assert mentions(MACHINE, ROOT / "kernels") == []


@pytest.mark.parametrize(
    ("pattern", "line"),
    [
        (CIPHER, "if is_hight:"),
        (CIPHER, "# as in ChaCha20"),
        (MODE, "if is_gcm:"),
        (MODE, "class GhashTable: ..."),
        (MODE, "# as Poly1305 does"),
        (MACHINE, "hint = 'UADD8'"),
        (MACHINE, "keep = 'r12'"),
    ],
)
def test_a_breach_is_noticed(pattern, line, tmp_path):
    (tmp_path / "planted.py").write_text(f"height = least = 0\n{line}\n")
    assert [each.split(":")[1] for each in mentions(pattern, tmp_path)] == ["2"]


def cycles(source):
    """Cycles between packages. At each depth, a package stands for all that lies below it.

    The first depth is that of gen/ir and isa/avr: gen/driver is above isa, and gen/ir below it.
    """
    found = []
    for depth in range(2, max(len(path.parts) for path in source.trees) + 1):
        graph = defaultdict(set)
        for pair in source.imports:
            importer, imported = ("/".join(path.parent.parts[:depth]) for path in pair)
            graph[importer] |= {imported} - {importer}
        try:
            TopologicalSorter(graph).prepare()
        except CycleError as error:
            found.append(" <- ".join(error.args[1]))
    return found


def within(path, folders):
    return any(path.is_relative_to(folder) for folder in folders)


def imports_between(source, importers, imported, *, but=()):
    return [
        f"{each.importer} imports {each.imported}"
        for each in source.imports
        if within(each.importer, importers) and not within(each.importer, but)
        if within(each.imported, imported)
    ]


def modes_engines_and_protections_meet(source):
    three = {"gen/modes", "gen/engines", "gen/protect"}
    return [line for one in three for line in imports_between(source, [one], three - {one})]


def the_compiler_imports_a_target_or_cipher(source):
    in_gen = imports_between(source, ["gen"], ["isa", "kernels"], but=["gen/driver", "gen/cli"])
    return in_gen + imports_between(source, ["isa"], ["kernels"])


def a_cipher_imports_a_back_end(source):
    return imports_between(source, ["kernels"], ["isa", "gen/backend"])


# The language in which ciphers and modes are described. It says what a description means, so the
# prover must share it. It computes a description's constants with ir/semantics.
LANGUAGE = ("gen/describe", "gen/constructions")
BEHIND_THE_LANGUAGE = (*LANGUAGE, "gen/ir", "gen/spelling", "gen/circuits")
# All else that the prover may reach. None of it gives a meaning to an operation or an instruction.
SHARED_WITH_THE_PROVER = (
    *("gen/errors.py", "gen/names.py", "gen/options.py", "gen/ir/collector.py"),
    *("gen/abi/module.py", "gen/abi/signatures.py"),
    *("gen/ir/nodes.py", "gen/ir/taint.py", "gen/circuits/circuit.py"),  # a recording's types
    *("gen/check/program.py", "gen/check/toolchain.py", "gen/check/c_runtime.py"),
    *("gen/simulation/elf.py", "gen/simulation/image.py", "gen/simulation/machine.py"),
    *("gen/check/mode_lengths.py", "gen/check/hanging.py", "gen/check/traces.py"),
    *("isa/avr/devices", "isa/avr/simulator/decode.py"),
)


def is_of_the_prover(path):
    is_meaning = path.parts[0] == "isa" and "symbolic" in path.with_suffix("").parts
    return is_meaning or within(path, ["gen/symbolic", "gen/check/prove"])


def reached_from_the_prover(source, *, stops_at=()):
    """Each file that it imports, however indirectly, with the chain that leads there."""
    imported = defaultdict(list)
    for each in source.imports:
        imported[each.importer].append(each.imported)
    chains = {path: str(path) for path in source.trees if is_of_the_prover(path)}
    for path in (waiting := list(chains)):
        for other in () if within(path, stops_at) else imported[path]:
            if other not in chains:
                chains[other] = f"{chains[path]} imports {other}"
                waiting.append(other)
    return {path: chain for path, chain in chains.items() if not is_of_the_prover(path)}


def the_prover_reaches_the_compiler(source):
    return [
        chain
        for stops_at, allowed in ((LANGUAGE, LANGUAGE), ((), BEHIND_THE_LANGUAGE))
        for path, chain in reached_from_the_prover(source, stops_at=stops_at).items()
        if not within(path, (*allowed, *SHARED_WITH_THE_PROVER))
    ]


def unresolved_imports(source):
    return source.unresolved


def classes_with_one_name(source):
    homes = defaultdict(list)
    for path, node in source.nodes(ast.ClassDef):
        homes[node.name.lstrip("_")].append(path.as_posix())
    for path, node in source.nodes(ast.Assign):
        name = ast.unparse(node.targets[0]).lstrip("_")
        is_alias = re.fullmatch(r"([A-Z][a-z]+)+", name) and not isinstance(node.value, ast.Call)
        if is_alias and not node.col_offset:
            homes[name].append(path.as_posix())
    return [f"{name}: {', '.join(paths)}" for name, paths in homes.items() if len(paths) > 1]


HIDDEN = "def f():\n    if TYPE_CHECKING:\n        "
BREACHES = [
    (classes_with_one_name, {"gen/a/x.py": "class Step: ...", "gen/b/y.py": "Step = int | str"}),
    (cycles, {"gen/a/x.py": "from ..b import y", "gen/b/y.py": f"{HIDDEN}from ..a.x import z"}),
    (cycles, {"gen/a/x.py": "from .b.y import z", "gen/a/b/y.py": "from .. import x"}),
    (
        cycles,  # only once gen/a is taken as a whole
        {
            "gen/a/one/x.py": "from ...b import y",
            "gen/b/y.py": "from ..a.two import z",
            "gen/a/two/z.py": "",
        },
    ),
    (
        modes_engines_and_protections_meet,
        {"gen/engines/simd/x.py": "from ...protect import y", "gen/protect/y.py": ""},
    ),
    (
        the_compiler_imports_a_target_or_cipher,
        {"gen/check/x.py": f"{HIDDEN}from ...isa import TARGETS", "isa/__init__.py": ""},
    ),
    (a_cipher_imports_a_back_end, {"kernels/x.py": "from ..isa import y", "isa/y.py": ""}),
    (
        the_prover_reaches_the_compiler,
        {"isa/a/symbolic.py": f"{HIDDEN}from . import instructions", "isa/a/instructions.py": ""},
    ),
    (
        the_prover_reaches_the_compiler,
        {
            "gen/abi/module.py": "from ..ir.semantics import evaluate",
            "gen/check/prove/x.py": "from ...abi import module",
            "gen/ir/semantics.py": "",
        },
    ),
    (
        the_prover_reaches_the_compiler,
        {
            "gen/describe/trace.py": "from ..passes import y",
            "gen/symbolic/x.py": "from ..describe import trace",
            "gen/passes/y.py": "",
        },
    ),
    (unresolved_imports, {"gen/x.py": "from .Y import z", "gen/y.py": ""}),
    (unresolved_imports, {"gen/x.py": "from roundsmith.gen import y", "gen/y.py": ""}),
    (unresolved_imports, {"gen/x.py": "import a_missing_library"}),
    (classes_with_one_name, {"gen/x.py": "class Slot: ...", "isa/y.py": "class _Slot: ..."}),
]


@pytest.fixture(scope="module")
def source():
    return Source(ROOT)


@pytest.mark.parametrize("breaches", dict.fromkeys(rule for rule, _ in BREACHES))
def test_the_source_has_no_case_of(breaches, source):
    assert source.imports
    assert breaches(source) == []


@pytest.mark.parametrize(("breaches", "files"), BREACHES)
def test_a_planted_case_is_noticed(breaches, files, tmp_path):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert breaches(Source(tmp_path))
    (tmp_path / next(iter(files))).write_text("")
    assert breaches(Source(tmp_path)) == []

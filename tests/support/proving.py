"""A file that is quick to prove, ways to edit it, and proofs of a few cases of any module."""

import re
import shutil
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import roundsmith
from roundsmith.gen.check.program import build_program
from roundsmith.gen.check.prove.budget import ProofBudget
from roundsmith.gen.check.prove.claims import claims_about
from roundsmith.gen.check.prove.prover import Prover

TINY = Path(__file__).parents[2] / "examples" / "tiny.py"
_BUDGET = ProofBudget(seconds=120)


@cache
def _emitted(cipher, target, variant, prefix, options):
    with TemporaryDirectory() as folder:
        settings = {"target": target, "variant": variant, "prefix": prefix, "options": options}
        emitted = roundsmith.emit(cipher, **settings, directory=folder, verify=False)
        return {path.name: path.read_text() for path in (emitted.source, emitted.header)}


def write_files(
    folder, cipher="crax-s-10", target="rv32i", variant="small", prefix=None, **options
):
    """Write a source and its header, by default with only `encrypt`, and give the source's path."""
    options = roundsmith.Options(**{"only": ("encrypt",), **options})
    files = _emitted(cipher, target, variant, prefix, options)
    for name, text in files.items():
        (folder / name).write_text(text)
    return folder / next(iter(files))


def copy_released(folder):
    """A file of the first release, whose header states no batch."""
    shutil.copytree(Path(__file__).with_name("released"), folder, dirs_exist_ok=True)
    return folder / "crax_s_10.S"


def edit(path, pattern, replacement, after=""):
    """Replace the first match that follows the text `after`."""
    text = path.read_text()
    start = text.index(after)
    rest, count = re.subn(pattern, replacement, text[start:], count=1, flags=re.DOTALL)
    assert count
    path.write_text(text[:start] + rest)


def verdicts_of(proofs):
    return {each.name: each.verdict for proof in proofs for each in proof.functions}


def unproved_among(module, count):
    """By function, what is not proved among `count` of its cases, evenly spread over them all."""
    program = build_program(module, module.platform())
    prover, claims, found = Prover(program, _BUDGET), claims_about(program), {}
    assert [claim.function for claim in claims] == list(module.signatures)
    for claim in claims:
        places = {(2 * n + 1) * len(claim.cases) // (2 * count) for n in range(count)}
        if unproved := prover.prove(claim.cases[at] for at in sorted(places)):
            found[claim.function] = unproved
    return found

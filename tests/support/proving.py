"""A file that is quick to prove, and ways to edit it."""

import re
import shutil
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import roundsmith

TINY = Path(__file__).parents[2] / "examples" / "tiny.py"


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

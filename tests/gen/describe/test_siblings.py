"""Each call reads a description's siblings afresh, and leaves the caller's modules alone."""

import importlib
import os
import py_compile
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import ModuleType

import pytest

import roundsmith
from roundsmith.gen.driver.subjects import find_subject

DESCRIPTION = """\
from roundsmith import Permutation
{top}

def permute(state):
    {lazy}
    return [state[0] ^ MASK]

def reference(state):
    {lazy}
    return bytes([state[0] ^ MASK])

cipher = Permutation(permute, word_bits=8, state_words=1, reference=reference)
"""
ADDS_A_FOLDER = "import os, sys; sys.path.insert(0, os.path.dirname(__file__) + '/../common')"
LAYOUTS = {
    "module": ("from masks import MASK", "masks.py", {}),
    "package": ("from masks import MASK", "masks/a.py", {"masks/__init__.py": "from .a import *"}),
    "namespace package": ("from masks.deep.a import MASK", "masks/deep/a.py", {}),
    "indirect": ("from outer import MASK", "masks.py", {"outer.py": "from masks import MASK"}),
    "by name": ("import importlib; MASK = importlib.import_module('masks').MASK", "masks.py", {}),
    "added folder": (f"{ADDS_A_FOLDER}; from masks import MASK", "../common/masks.py", {}),
    "a standard name": ("from random import MASK", "random.py", {}),
}


def write(folder, files):
    for name, text in files.items():
        path = Path(os.path.normpath(folder / name))
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


def describe(folder, mask, layout="module", lazily=False):
    line, holder, others = LAYOUTS[layout]
    text = DESCRIPTION.format(top="" if lazily else line, lazy=line if lazily else "")
    write(folder, {"toy.py": text, holder: f"MASK = {mask}", **others})
    return folder / "toy.py"


def traced(path):
    return find_subject(path).traced


def masks(cipher):
    """As the compiler sees it, and as the reference does."""
    return cipher.interpret(cipher.forward, b"", b"\0")[0], cipher.reference(b"\0")[0]


@pytest.mark.parametrize("lazily", [False, True], ids=["at the top", "in functions"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_two_descriptions_keep_their_own_siblings(tmp_path, layout, lazily):
    path, finders, random = list(sys.path), list(sys.meta_path), sys.modules["random"]
    one, two = (traced(describe(tmp_path / f"{n}/toy", n, layout, lazily)) for n in (1, 2))
    assert [masks(one), masks(two), masks(one)] == [(1, 1), (2, 2), (1, 1)]
    assert (sys.path, sys.meta_path, sys.modules["random"]) == (path, finders, random)
    assert not [name for name in sys.modules if name.startswith(("masks", "outer"))]


def test_emit_compiles_the_second_cipher_from_its_own_constants(tmp_path):
    for mask in (0x35, 0x6B):
        path = describe(tmp_path / str(mask), mask)
        source = roundsmith.emit(path, target="c", directory=path.parent).source.read_text().lower()
        assert ("0x35" in source, "0x6b" in source) == (mask == 0x35, mask == 0x6B)


@pytest.mark.parametrize("layout", ["module", "package"])
def test_an_edit_that_keeps_size_and_time_is_seen(tmp_path, layout):
    path, sibling = describe(tmp_path, 1, layout), tmp_path / LAYOUTS[layout][1]
    py_compile.compile(sibling, invalidation_mode=py_compile.PycInvalidationMode.TIMESTAMP)
    assert masks(traced(path)) == (1, 1)
    before = sibling.stat()
    sibling.write_text("MASK = 2")
    os.utime(sibling, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert masks(traced(path)) == (2, 2)


@pytest.mark.parametrize("layout", ["module", "package", "namespace package"])
def test_the_callers_module_of_the_same_name_is_neither_used_nor_lost(
    tmp_path, monkeypatch, layout
):
    mine = {name: ModuleType(name) for name in ("masks", "masks.a")}
    mine["masks"].__path__ = []
    for name, module in mine.items():
        module.MASK = 9
        monkeypatch.setitem(sys.modules, name, module)
    assert masks(traced(describe(tmp_path, 1, layout, lazily=True))) == (1, 1)
    assert {name: each for name, each in sys.modules.items() if name.startswith("masks")} == mine


def test_a_description_that_fails_leaves_nothing_behind(tmp_path):
    path = describe(tmp_path, 1)
    path.write_text("import masks\n1 / 0")
    with pytest.raises(roundsmith.InputError, match=r"toy\.py:2: ZeroDivisionError"):
        traced(path)
    assert "masks" not in sys.modules


@pytest.mark.parametrize("folder", [".venv/lib/site-packages", "on_the_callers_path"])
def test_a_library_under_the_descriptions_folder_stays_imported(tmp_path, monkeypatch, folder):
    path = describe(tmp_path, 1)
    write(tmp_path, {f"{folder}/a_library.py": "MASK = 3", "masks.py": "from a_library import *"})
    monkeypatch.syspath_prepend(tmp_path / folder)
    assert masks(traced(path)) == (3, 3)
    library = sys.modules["a_library"]
    traced(path)
    assert sys.modules.pop("a_library") is library


def test_a_package_with_compiled_code_is_loaded_once(tmp_path):
    compiled = Path(importlib.import_module("markupsafe._speedups").__file__)
    path = describe(tmp_path, 1)
    write(tmp_path, {"native/__init__.py": "", "masks.py": "import native._speedups\nMASK = 1"})
    shutil.copy(compiled, tmp_path / "native")
    traced(path)
    package = sys.modules["native"]
    traced(path)
    assert sys.modules.pop("native") is package
    del sys.modules["native._speedups"]


def test_threads_do_not_see_each_others_siblings(tmp_path):
    paths = [describe(tmp_path / str(n), f"__import__('time').sleep(0.01) or {n}") for n in (1, 2)]
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(lambda path: masks(traced(path)), paths)) == [(1, 1), (2, 2)]

"""The documentation's examples are what the compiler and Python print, and its links hold."""

import doctest
import re
from pathlib import Path

import pytest

import roundsmith
from support.building import attempt, gcc, module, quietly, write

ROOT = Path(__file__).parents[1]
PAGE = (ROOT / "docs" / "architecture.md").read_text()
DUMPS = re.findall(r"```text\n(# [^\n]*, after ([\w-]+)\n.*?)\n```", PAGE, re.DOTALL)


def is_printed(shown, name, directory):
    """A line of three dots stands for any lines."""
    options = roundsmith.Options(unroll=2, only=("encrypt",))
    settings = {"target": "cortex-m3", "options": options, "dump_after": name, "verify": False}
    printed = roundsmith.emit(ROOT / "examples" / "tiny.py", **settings, directory=directory).dump
    return bool(re.search(".*".join(map(re.escape, shown.split("  ...\n"))), printed, re.DOTALL))


@pytest.mark.parametrize(("shown", "name"), DUMPS, ids=[name for _, name in DUMPS])
def test_each_dump_is_current(shown, name, tmp_path):
    assert is_printed(shown, name, tmp_path)


def test_a_stale_dump_is_noticed(tmp_path):
    assert len(DUMPS) == PAGE.count("```text") > 0
    shown, name = DUMPS[0]
    assert not is_printed(shown.replace("add", "sub"), name, tmp_path)


def wrong_examples(page, run_code):
    """Count the sessions' wrong answers. With `run_code`, they follow on from the page's code."""
    names, runner = {}, doctest.DocTestRunner()
    for language, text in re.findall(r"```(python|pycon)\n(.*?)```", page, re.DOTALL):
        if language == "pycon":
            session = doctest.DocTestParser().get_doctest(text, names, "page", None, 0)
            runner.run(session, clear_globs=False)
            names = session.globs
        elif run_code:
            exec(text, names)
    assert runner.tries
    return runner.failures


@pytest.mark.parametrize(
    ("name", "run_code"),
    [("writing-a-cipher", True), ("writing-a-mode", True), ("commands", False)],
)
def test_each_example_gives_what_it_shows(name, run_code):
    assert not wrong_examples((ROOT / "docs" / f"{name}.md").read_text(), run_code)


def test_a_wrong_example_is_noticed():
    assert wrong_examples("```python\nx = 1\n```\n```pycon\n>>> x\n2\n```", run_code=True)


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page):
    for link in re.findall(r"\]\(([^\s:]+?)\)", re.sub(r"`.*?`", "", prose(page))):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            yield link


def test_each_link_leads_somewhere():
    pages = [ROOT / "README.md", *ROOT.glob("[a-z]*/README.md"), *ROOT.glob("docs/*.md")]
    assert [(page.name, link) for page in pages for link in broken_links(page)] == []


def test_a_broken_link_is_noticed(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("## `A` head\n[a](#a-head) [`b`](page.md#b) [c](gone.md)")
    assert list(broken_links(page)) == ["page.md#b", "gone.md"]


SEALING = """
#include <stdio.h>
int main(void)
{
    uint8_t packet[5] = "hello", tag[16], key[16] = {1}, nonce[16] = {2};
    if (!seal_packet(packet, 5, tag, key, nonce)) return 1;
    for (int at = 0; at < 21; at++) printf("%02x", at < 5 ? packet[at] : tag[at - 5]);
    return 0;
}
"""


def test_the_readmes_first_example_seals_a_packet(tmp_path):
    example = re.search(r"```c\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[1]
    write(tmp_path, module("ascon-aead128", "c", prefix="ascon_aead128"), main_c=example + SEALING)
    quietly(tmp_path, *gcc("c"), "main.c", "ascon_aead128.c", "-o", "program")
    key, nonce = b"\1" + bytes(15), b"\2" + bytes(15)
    sealed = roundsmith.seal("ascon-aead128", b"hello", key=key, nonce=nonce)
    assert attempt(tmp_path, "./program") == (0, sealed.hex())

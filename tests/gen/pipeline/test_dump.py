import re

import pytest

import roundsmith
from roundsmith import InputError, Options
from roundsmith.gen.driver.subjects import find_subject
from roundsmith.gen.pipeline.context import Stage
from roundsmith.gen.pipeline.dump import Dump
from support.building import DESCRIPTIONS
from support.matrix import repeat

SPECK = DESCRIPTIONS / "speck_32_64.py"


def dump(folder, after, target="cortex-m4"):
    settings = {"variant": "small", "options": Options(only=("encrypt",)), "verify": False}
    return roundsmith.emit(
        SPECK, target=target, directory=folder, dump_after=after, **settings
    ).dump


def headings(text):
    return re.findall(r"^# (.*), after ", text, re.MULTILINE)


@pytest.mark.parametrize("target", ["c", repeat("avr"), "cortex-m4"])
def test_each_pass_that_an_error_offers_gives_the_same_text_every_time(target, tmp_path):
    with pytest.raises(InputError, match="the pass keys-on-the-fly does not run") as error:
        dump(tmp_path, "keys-on-the-fly", target)
    assert list(tmp_path.iterdir()) == []
    offered = str(error.value).partition("use one of ")[2].split(", ")
    texts = [dump(tmp_path, name, target) for name in offered]
    assert headings(texts[0]) == ["encrypt rounds"]
    assert sorted(headings(texts[-1])) == ["encrypt", "set_encrypt_key"]
    assert all(f", after {name}\n" in text for name, text in zip(offered, texts, strict=True))
    assert dump(tmp_path, offered[-1], target) == texts[-1]


def test_each_form_of_code_is_printed_as_its_pass_left_it(tmp_path):
    composed, selected, allocated = (dump(tmp_path, p) for p in ("compose", "select", "allocate"))
    assert "function encrypt(" in composed
    assert re.search(r"eor %\d+", selected)
    assert re.search(r"eor \$\d+", allocated)
    assert dump(tmp_path, None) is None


def test_of_two_attempts_the_last_is_shown():
    cipher, both, last = find_subject(SPECK).traced, Dump("roll"), Dump("roll")
    both.watch(Stage("roll", "rounds", cipher.forward, None))
    first = both.text("")
    for each in (both, last):
        each.watch(Stage("roll", "rounds", cipher.backward, None))
    assert first != both.text("") == last.text("")

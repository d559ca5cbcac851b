"""What each fault-detecting variant catches, and controls that must escape."""

import pytest

from roundsmith import InputError, Options
from roundsmith.gen.faults.campaign import Settings, run_campaign
from roundsmith.gen.jobs import plan
from roundsmith.gen.modes import twice
from support.building import module

ROLLED = Options(unroll=4)  # the same checks around less code, which is quicker to simulate
MAIN = ["set_encrypt_key", "encrypt", "ctr"]


def campaign(made, functions, **settings):
    return run_campaign(made, Settings(functions=functions, **settings)).total


@pytest.mark.parametrize(
    ("cipher", "target", "functions"),
    [
        ("hight", "cortex-m4", ["set_encrypt_key", "encrypt", "decrypt", "ctr"]),
        ("lea-128", "cortex-m3", ["encrypt", "encrypt_blocks"]),
        ("speck-64-128", "rv32i", MAIN),
    ],
)
def test_nothing_escapes_the_hardened_variant(cipher, target, functions):
    total = campaign(module(cipher, target, "fault-hardened"), functions, samples=1)
    assert (total.escaped, total.detected > total.faults // 10) == (0, True)


@pytest.mark.exhaustive
@pytest.mark.parametrize("target", ["cortex-m3", "cortex-m4", "rv32i"])
@pytest.mark.parametrize("cipher", ["hight", "lea-128"])
def test_nothing_escapes_the_whole_campaign(cipher, target):
    assert campaign(module(cipher, target, "fault-hardened"), ()).escaped == 0


def test_the_window_is_short_and_traps_follow_each_return():
    made = module("hight", "cortex-m4", "fault-hardened")
    for function in made.functions:
        text = made.source.partition(f"\np_{function}:")[2].partition(".cfi_endproc")[0]
        assert 0 < text.count("@window") <= 8
        assert text.split("pc}")[1].split() == ["udf", "#0"] * 4


@pytest.mark.parametrize("variant", ["task-parallel", "fault-2way"])
def test_skips_escape_from_plain_and_two_way_code(variant):
    total = campaign(
        module("hight", "cortex-m4", variant), ["encrypt"], models=["skip"], skip_keys=2
    )
    assert total.escaped > total.faults // 4


@pytest.mark.parametrize(("variant", "model"), [("fault-2way", "byte"), ("fault-4way", "skip")])
def test_the_papers_schemes_catch_most_of_what_they_aim_at(variant, model):
    total = campaign(
        module("hight", "cortex-m4", variant), ["encrypt"], models=[model], skip_keys=2
    )
    assert 0 < total.escaped < total.detected // 20


def test_skipped_stores_escape_without_the_read_back(monkeypatch):
    compare = twice._Twice.compare

    def only_the_records(self, a, b, *rest, **named):
        if a is self.first:
            compare(self, a, b, *rest, **named)

    monkeypatch.setattr(twice._Twice, "compare", only_the_records)
    weakened = plan("hight", "cortex-m4", "fault-hardened", ROLLED)[0].compile()
    assert campaign(weakened, ["encrypt"], models=["skip"], skip_keys=2).escaped > 0


@pytest.mark.parametrize(
    ("cipher", "target", "protection", "advice"),
    [
        ("lea-128", "cortex-m4", "fault-2way", "use fault-hardened"),
        ("hight", "avr", "fault-hardened", "cortex-m3"),
    ],
)
def test_a_protection_that_does_not_fit_is_refused(cipher, target, protection, advice):
    with pytest.raises(InputError, match=advice):
        module(cipher, target, "fast", options=Options(protection=protection))

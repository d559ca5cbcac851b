import runpy
from pathlib import Path

import pytest

pytest.importorskip("resource", reason="measuring a process needs a Unix")
_BENCHMARK = runpy.run_path(Path(__file__).parents[1] / "benchmarks" / "compile_time.py")
emit_usage, ladder_usage = _BENCHMARK["emit_usage"], _BENCHMARK["ladder_usage"]


def test_the_main_job_stays_within_its_memory():
    assert emit_usage("hight", "cortex-m4").megabytes < 300


@pytest.mark.parametrize("variant", ["fast", "small"])
def test_time_grows_no_faster_than_the_rounds(variant):
    """A ratio, since seconds belong to the machine. Quadratic growth would give nearly 64."""
    few, many = (ladder_usage(rounds, 32, "cortex-m4", variant) for rounds in (24, 192))
    assert many.seconds < 8 * few.seconds

"""A trial of long masked code skips the searches. The code that is written never does."""

from roundsmith import Options
from roundsmith.gen.driver.jobs import plan
from roundsmith.gen.pipeline import passes, trial


def test_rough_trials_search_less_and_leave_the_code_as_short(monkeypatch):
    order, ordered = passes.order_for_pressure, []

    def counted(routine, registers):
        ordered.append(routine)
        order(routine, registers)

    def compiled():
        ordered.clear()
        job = plan("speck-64-128", "cortex-m3", "masked", Options(only=("encrypt_blocks",)))[0]
        return job.compile().source, len(ordered)

    monkeypatch.setattr(passes, "order_for_pressure", counted)
    source, searches = compiled()
    monkeypatch.setattr(trial, "_MOST_SEARCHED", 0)
    rough_source, rough_searches = compiled()
    assert 0 < rough_searches < searches
    assert rough_source.count("\n") == source.count("\n")  # the break-even may move by a block

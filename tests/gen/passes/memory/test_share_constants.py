import pytest

from roundsmith import Options
from roundsmith.gen.check.verify import verify_module
from support.building import module


@pytest.mark.parametrize("target", ["avr", "cortex-m3"])
def test_both_directions_read_one_table(target):
    def table_bytes(*functions):
        made = module("lea-128", target, options=Options(keys="on-the-fly", only=functions))
        assert verify_module(made, quick=True)
        lines = (line.split() for line in made.source.splitlines())
        sizes = {".byte": 1, ".4byte": 4}
        return sum(sizes.get(line[0], 0) * len(line[1:]) for line in lines if line)

    assert table_bytes("encrypt", "decrypt") < table_bytes("encrypt") + table_bytes("decrypt") - 300

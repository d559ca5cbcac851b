import json
from dataclasses import replace

import pytest

import roundsmith
from roundsmith import CheckError, InputError
from roundsmith.gen.cli.main import main
from roundsmith.gen.protect.gadgets.checks import check
from roundsmith.gen.protect.gadgets.circuit import Gate
from roundsmith.gen.protect.gadgets.function import read_function


def test_finds_the_adder_of_twelve_gates():
    assert len(roundsmith.gadget("s = a ^ b ^ c", "o = a & b ^ a & c ^ b & c").gates) == 12


@pytest.mark.parametrize("function", ["y = a & b", "0001", "y = a | b"])
def test_finds_a_product_of_six_gates(function):
    assert len(roundsmith.gadget(function).gates) == 6


def test_the_command_prints_json(capsys):
    assert main(["gadget", "y = a & b", "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert (printed["version"], len(printed["gates"])) == (1, 6)


@pytest.mark.parametrize(
    "outputs", [["a & b & c"], ["a & b ^ c & d"], ["a +"], ["a", "b", "c"], []]
)
def test_what_is_too_large_or_malformed_is_refused(outputs):
    with pytest.raises(InputError):
        roundsmith.gadget(*outputs)


def test_gates_that_cannot_do_it_are_reported():
    with pytest.raises(CheckError, match="no gadget"):
        roundsmith.gadget("a & b", gates=["xor"])


def test_each_kind_of_bad_gadget_is_caught():
    function, good = read_function(["y = a & b"]), roundsmith.gadget("y = a & b")
    unmasking = Gate("plain", "xor", ("a0", "a1"))
    products = tuple(Gate(f"p{i}{j}", "and", (f"a{i}", f"b{j}")) for i in (0, 1) for j in (0, 1))
    with pytest.raises(CheckError, match="wrong"):
        check(replace(good, outputs={"y": ("a0", "a1")}), function)
    with pytest.raises(CheckError, match="leaks"):
        check(replace(good, gates=(*good.gates, unmasking)), function)
    zero = replace(
        good, gates=(*products, Gate("z", "xor", ("a0", "a0"))), outputs={"y": ("z", "z")}
    )
    with pytest.raises(CheckError, match="not uniform"):
        check(zero, replace(function, tables={"y": (0, 0, 0, 0)}))

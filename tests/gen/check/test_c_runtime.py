"""Compiled C links, and is right, where its compiler calls a routine for a product."""

import random

import pytest

from roundsmith.gen.check.toolchain import workshop
from roundsmith.gen.simulation.image import Span
from roundsmith.gen.simulation.machine import Argument, Call
from support.platforms import PLATFORMS

MULTIPLY = "void multiply(unsigned long long *words) { words[0] *= words[1]; }\n"


@pytest.mark.parametrize("optimization", ["-O2", "-Os"])
@pytest.mark.parametrize(
    ("target", "routine"), [("cortex-m0plus", "__aeabi_lmul"), ("rv32i", "__muldi3")]
)
def test_a_product_of_64_bits(target, routine, optimization):
    with workshop(PLATFORMS[target], {"main.c": MULTIPLY}) as shop:
        image = shop.build("main.c", optimization)
    assert routine in image.symbols
    machine, generator = PLATFORMS[target].boot(image, from_c=True), random.Random(0)
    words = Span(machine.heap.start, 16)
    rights = {"readable": [], "writable": [words], "instruction_limit": 10_000}
    for factors in (b"\xff" * 16, *(generator.randbytes(16) for _ in range(8))):
        machine.write(words.start, factors)
        machine.call(Call(symbol="multiply", arguments=[Argument(words.start, 4)], **rights))
        x, y = (int.from_bytes(factors[at : at + 8], "little") for at in (0, 8))
        assert machine.read(words)[:8] == (x * y % 2**64).to_bytes(8, "little")

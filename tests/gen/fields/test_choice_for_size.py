"""`small` takes the forms with the least cycles times flash. A budget can reach the shortest."""

import pytest

from roundsmith import Options
from roundsmith.gen.check.measure import measure_lengths
from roundsmith.gen.driver.budget import whole_footprint
from roundsmith.gen.driver.budget_plan import choices_to_try
from roundsmith.gen.driver.jobs import plan

OVER_PRIMES, OVER_POLYNOMIALS = "chacha20-poly1305", "aes-128-gcm"
wide = pytest.mark.exhaustive


def cycles_and_flash(name, target, short_products):
    module = plan(name, target, "small", Options(short_products=short_products))[0].compile("p")
    return measure_lengths(module, "seal", [256])[0].cycles, whole_footprint(module)[0]


@pytest.mark.parametrize(
    ("name", "target"),
    [
        (OVER_PRIMES, "cortex-m4"),
        *(pytest.param(OVER_PRIMES, t, marks=wide) for t in ("cortex-m0plus", "rv32i", "avr")),
        *(pytest.param(OVER_POLYNOMIALS, t, marks=wide) for t in ("cortex-m4", "aarch64")),
    ],
)
def test_the_shortest_form_costs_more_than_it_saves(name, target):
    cycles, flash = cycles_and_flash(name, target, None)
    slower, shorter = cycles_and_flash(name, target, True)
    assert shorter < flash
    assert cycles * flash < slower * shorter


@pytest.mark.parametrize(("name", "multiplies"), [(OVER_PRIMES, True), ("hight-cmac", False)])
def test_a_budget_tries_it_only_where_there_are_products(name, multiplies):
    job = plan(name, "cortex-m4", None, Options(flash=2000))[0]
    assert any(each.short_products for each in choices_to_try(job)) == multiplies

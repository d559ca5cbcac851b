"""The sharing of cases, with workers that only pretend; and the processes that real ones run in."""

import random
import time
from collections import defaultdict
from contextlib import closing
from functools import partial

import pytest

from roundsmith.gen.check.prove.budget import ProofBudget
from roundsmith.gen.driver.crew import Crew, Lost
from roundsmith.gen.driver.proof_schedule import ProofLedger, ProofSchedule
from roundsmith.gen.driver.proof_worker import (
    ClaimOutline,
    OpenedModule,
    ProofFailure,
    ProofTurn,
    ProvedCases,
)

CASES = {"short": 3, "long": 1000}
SECONDS_A_CASE = 0.1


def pretend(modules, seats, seed=0, fault=None):
    """Answer in a random order. `fault` is the answer to the turn that reaches case 100."""
    claims = {name: ClaimOutline((), count, (), False) for name, count in CASES.items()}
    ledgers = [ProofLedger(job) for job in range(modules)]
    schedule, generator = ProofSchedule(ledgers, (), ProofBudget()), random.Random(seed)
    asked, opened, tried, most_spent = {}, {}, defaultdict(list), 0
    while not all(each.is_done for each in ledgers):
        idle = [seat for seat in range(seats) if seat not in asked]
        asked |= {seat: request for seat, request, _ in schedule.requests(idle)}
        request = asked.pop(seat := generator.choice(list(asked)))
        if not isinstance(request, ProofTurn):
            opened[seat] = request
            schedule.record(seat, OpenedModule(request, claims, (), [], 1))
            continue
        cases, most_spent = request.cases[:10], max(most_spent, request.spent)
        tried[opened[seat], request.function, seat] += cases
        done = ProvedCases(len(cases), len(cases) * SECONDS_A_CASE)
        schedule.record(seat, fault if fault and 100 in cases else done)
    return ledgers, tried, most_spent


@pytest.mark.parametrize(("modules", "seats"), [(1, 1), (1, 2), (1, 7), (3, 2), (2, 5)])
@pytest.mark.parametrize("seed", range(3))
def test_each_case_is_proved_once_and_in_long_runs(modules, seats, seed):
    ledgers, tried, most_spent = pretend(modules, seats, seed)
    for module, ledger in enumerate(ledgers):
        assert ledger.proved == CASES
        for function, count in CASES.items():
            shares = [each for key, each in tried.items() if key[:2] == (module, function)]
            assert sorted(case for share in shares for case in share) == list(range(count))
    long = {key: share for key, share in tried.items() if key[1] == "long"}
    assert {seat for _, _, seat in long} == set(range(seats))
    runs = sum(case - 1 not in share for share in long.values() for case in share)
    assert runs <= modules + 5 * (seats - 1)
    assert most_spent > 0.9 * CASES["long"] * SECONDS_A_CASE  # all runs draw on one budget


@pytest.mark.parametrize(
    ("fault", "reason"),
    [(ProofFailure("wrong"), "wrong"), (Lost(False), "died"), (Lost(True), "more than")],
)
def test_a_failure_stops_all_runs_of_its_function_alone(fault, reason):
    [ledger], _, _ = pretend(1, 2, fault=fault)
    assert list(ledger.failures) == ["long"]
    assert reason in ledger.failures["long"].reason
    assert ledger.proved["short"] == CASES["short"]
    assert ledger.proved["long"] < 400


def test_a_worker_that_hangs_or_dies_is_replaced():
    with closing(Crew(partial(partial, time.sleep), 2)) as crew:
        for request, seconds, answer in (
            (600, 0, Lost(True)),
            (-1, 600, Lost(False)),
            (0, 600, None),
        ):
            crew.send(1, request, seconds)
            assert crew.idle == [0]
            assert crew.receive() == (1, answer)

"""Halving a failing batch, as a table."""

import pytest

from handoff_takeover.engine.batches import EarlyGate, next_batch


@pytest.mark.parametrize(
    ("approved", "failed", "batch"),
    [
        ([], [], []),
        ([1, 2, 3, 4], [], [1, 2, 3, 4]),
        ([1, 2, 3, 4], [[1, 2, 3, 4]], [1, 2]),
        ([1, 2, 3, 4], [[1, 2, 3, 4], [1, 2]], [1]),
        ([3, 4], [[1, 2, 3, 4]], [3]),  # the first half has landed
        ([4], [[1, 2, 3, 4]], [4]),
        ([1, 2, 3], [[1, 2, 3]], [1]),
        ([2, 3, 4], [[1, 2, 3, 4], [1, 2]], [2]),
        ([3, 4, 5], [[1, 2, 3, 4], [1, 2]], []),  # the suspects are gone, so the queue starts over
    ],
)
def test_the_next_batch(approved, failed, batch):
    assert next_batch(approved, failed) == batch


@pytest.mark.parametrize("bad", range(16))
def test_one_bad_lane_of_sixteen_is_alone_after_at_most_six_gates(bad):
    approved, failed, gates = list(range(16)), [], 1
    while (batch := next_batch(approved, failed)) != [bad]:
        gates += 1
        if bad in batch:
            failed.append(batch)
        else:
            approved = [lane for lane in approved if lane not in batch]

    assert gates <= 6
    assert [lane for lane in approved if lane < bad] == []


@pytest.mark.parametrize(("has_passed", "now", "waits"), [(True, 159, True), (True, 161, False), (False, 131, False)])
def test_the_rest_of_a_batch_is_waited_for_as_long_as_its_gate_took(has_passed, now, waits):
    assert EarlyGate({}, "tip", has_passed, began=100, ended=130).is_worth_waiting_for(now) == waits

"""Halving a failing batch, as a table."""

import pytest

from handoff_takeover.core.landing.batches import next_batch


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

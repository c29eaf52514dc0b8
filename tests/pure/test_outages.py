"""How long one job waits for a limit to end."""

import time

from handoff_takeover.agents.protocol import Outcome
from handoff_takeover.config import Run
from handoff_takeover.core.jobs.outages import Patience

LIMITED = Outcome(ending="rate_limited")


def test_the_pauses_double_until_they_have_used_up_the_wait(set_waits):
    set_waits(first_rate_limit=5)
    patience = Patience(Run(wait=20))

    left = []
    while patience.until(LIMITED):
        left.append(patience.left)

    assert left == [15, 5, 0]


def test_the_timeout_of_a_call_does_not_bound_the_wait():
    in_an_hour = Outcome(ending="rate_limited", resets_at=time.time() + 3600)

    assert Patience(Run(timeout=1.5)).until(in_an_hour)
    assert not Patience(Run(wait=1.5)).until(in_an_hour)

"""When an agent's service fails: we wait where that helps, and pause where it does not. Neither costs an attempt."""

import threading
import time
from collections.abc import Callable

from handoff_takeover.agents.protocol import Outcome
from handoff_takeover.config import FILE, Run
from handoff_takeover.core.journal import events as e
from handoff_takeover.errors import WaitingError
from handoff_takeover.phrases import clock_time, phrase
from handoff_takeover.processes import Cancelled
from handoff_takeover.text import one_line
from handoff_takeover.waits import waits


class Paused(WaitingError):
    """No agent can work until a person has acted."""


class Patience:
    """What is left of `run.wait` for one job."""

    def __init__(self, run: Run) -> None:
        self.left = run.wait
        self._next_pause = waits().first_rate_limit

    def until(self, outcome: Outcome) -> float:
        """When to call again. Zero if waiting will not help, or would take too long."""
        now = time.time()
        until_reset = outcome.resets_at - now
        if outcome.ending != "rate_limited" or self.left <= 0 or until_reset > self.left:
            return 0.0
        pause = max(until_reset, min(self._next_pause, self.left))
        self.left -= pause
        self._next_pause = min(waits().longest_rate_limit, 2 * self._next_pause)
        return now + pause

    def sit_out(self, called: e.Called, stopping: threading.Event, is_over: Callable[[], bool]) -> bool:
        """Returns whether the agent is to be called again. Raises if only a person can help."""
        if not called.waits_until:
            _pause_unless_able_to_work(called.outcome)
            return False
        # By the wall's clock, since a limit also runs out while the machine sleeps.
        while (remaining := called.waits_until - time.time()) > 0:
            if stopping.wait(min(0.2, remaining)) or is_over():
                raise Cancelled
        return True


def _pause_unless_able_to_work(outcome: Outcome) -> None:
    said = one_line(outcome.message, 200) or phrase("it printed nothing")
    if outcome.ending == "logged_out":
        raise Paused(phrase("the agent is not logged in: {said}", said=said), phrase("log in, then run again"))
    if outcome.ending == "refused":
        hint = phrase(
            "mend its balance, or its model or `args` in {file}, and run again; `takeover doctor` may help", file=FILE
        )
        raise Paused(phrase("the agent could not work: {said}", said=said), hint)
    if outcome.ending == "rate_limited":
        when = phrase("later")
        if outcome.resets_at > time.time():
            when = phrase("after {time}", time=clock_time(outcome.resets_at))
        message = phrase("the rate limit or outage outlasts `run.wait`: {said}", said=said)
        raise Paused(message, phrase("run again {when}, or raise `wait` under [run] in {file}", when=when, file=FILE))

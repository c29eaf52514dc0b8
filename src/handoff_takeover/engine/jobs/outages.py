"""When an agent's service fails: we wait where that helps, and pause where it does not. Neither costs an attempt."""

import time
from collections.abc import Callable
from threading import Event

from handoff_takeover.agents.protocol import Outcome
from handoff_takeover.config import FILE, Run
from handoff_takeover.engine.journal import events as e
from handoff_takeover.errors import WaitingError
from handoff_takeover.language import tr
from handoff_takeover.processes import Cancelled
from handoff_takeover.text import clock_time, one_line
from handoff_takeover.waits import waits


class Paused(WaitingError):
    """No agent can work until a person has acted."""


class Patience:
    """What is left of `run.wait` for one job."""

    def __init__(self, run: Run) -> None:
        self.left = run.longest_wait
        self.pause = waits().first_rate_limit

    def until(self, outcome: Outcome) -> float:
        """When to call again. Zero if waiting will not help, or would take too long."""
        now = time.time()
        if outcome.ending != "rate_limited" or self.left <= 0 or outcome.resets_at - now > self.left:
            return 0.0
        pause = max(outcome.resets_at - now, min(self.pause, self.left))
        self.left, self.pause = self.left - pause, min(waits().longest_rate_limit, 2 * self.pause)
        return now + pause

    def sit_out(self, called: e.Called, stopping: Event, is_over: Callable[[], bool]) -> bool:
        """Returns whether the agent is to be called again."""
        outcome, said = called.outcome, one_line(called.outcome.message, 200) or tr("it printed nothing")
        if outcome.ending == "logged_out":
            raise Paused(tr("the agent is not logged in: {said}", said=said), tr("log in, then run again"))
        if outcome.ending == "refused":
            hint = tr(
                "mend its balance, or its model or `args` in {file}, and run again; `takeover doctor` may help",
                file=FILE,
            )
            raise Paused(tr("the agent could not work: {said}", said=said), hint)
        if outcome.ending == "rate_limited" and not called.waits_until:
            when = (
                tr("after {time}", time=clock_time(outcome.resets_at))
                if outcome.resets_at > time.time()
                else tr("later")
            )
            message = tr("the rate limit or outage outlasts `run.wait`: {said}", said=said)
            raise Paused(message, tr("run again {when}, or raise `wait` under [run] in {file}", when=when, file=FILE))
        while time.time() < called.waits_until:  # by the wall's clock, since a limit also runs out while we sleep
            if stopping.wait(min(0.2, max(0.0, called.waits_until - time.time()))) or is_over():
                raise Cancelled
        return bool(called.waits_until)

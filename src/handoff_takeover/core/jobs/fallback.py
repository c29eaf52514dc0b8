"""Which agent gets a job: the role's own, or while that waits for its service, the next one in `run.fallback`."""

import math
import time

from handoff_takeover.agents.protocol import Outcome
from handoff_takeover.config import Role
from handoff_takeover.core.takeover import Rest, Takeover
from handoff_takeover.phrases import phrase
from handoff_takeover.text import one_line
from handoff_takeover.waits import waits


class Choice:
    """The agents for one job. What a call shows of an agent's service holds for all jobs of the run."""

    def __init__(self, takeover: Takeover, role: Role | None) -> None:
        self._takeover = takeover
        self._rests = takeover.rests
        self._agents = takeover.programs(role) if role else []
        self._tried: set[str] = set()  # since the job last waited

    def agent(self) -> str:
        """If all of them rest, it is the first to be back."""
        return self._available() or min(self._agents, key=self._rests_until)

    def successor(self, agent: str, outcome: Outcome) -> str:
        """Call this after each call. Returns the agent that takes the job over at once, if one does."""
        if not self._begin_rest(agent, outcome):
            self._rests.pop(agent, None)
            return ""
        self._tried.add(agent)
        if successor := self._available():
            return successor
        self._tried.clear()  # it waits now, and then any of them may be back
        return ""

    def to_wait_for(self, agent: str, outcome: Outcome) -> Outcome:
        """When no agent is left: the outage that may end first."""
        rests = dict(self._rests)
        if agent not in rests:
            return outcome
        outcomes = [outcome, *(rests[name].outcome for name in self._agents if name in rests and name != agent)]
        outages = [each for each in outcomes if each.ending == "rate_limited"]
        return min(outages, key=lambda outage: outage.resets_at, default=outcome)

    def _available(self) -> str:
        now = time.time()
        return next((name for name in self._agents if name not in self._tried and self._rests_until(name) <= now), "")

    def _rests_until(self, agent: str) -> float:
        rest = self._rests.get(agent)
        return rest.until if rest else 0.0

    def _begin_rest(self, agent: str, outcome: Outcome) -> bool:
        if outcome.ending == "rate_limited":
            last = self._rests.get(agent)
            pause = min(2 * last.pause, waits().longest_rate_limit) if last else waits().first_rate_limit
            self._rests[agent] = Rest(max(outcome.resets_at, time.time() + pause), pause, outcome)
            return True
        if outcome.ending in ("logged_out", "refused") and agent in self._agents[1:]:
            # The role's own agent would stop the run for this. A fallback must not, since that one will be back.
            self._rests[agent] = Rest(math.inf, math.inf, outcome)
            said = one_line(outcome.message, 200) or phrase("it printed nothing")
            message = phrase("the fallback `{agent}` cannot work, and is passed over: {said}", agent=agent, said=said)
            self._takeover.ws.journal.note_once(f"fallback {agent}", message, phrase("`takeover doctor` may help"))
            return True
        return False

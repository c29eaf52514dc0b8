"""Who does a job, as the events add up. Each lane has one worker, and so has each scout's job. Pure."""

from typing import NamedTuple

from msgspec import Struct

from handoff_takeover.agents.protocol import Outcome
from handoff_takeover.core.journal import events as e
from handoff_takeover.core.journal.records import Job

MOST_MISSES = 2  # a reviewer is asked this often for its verdict, and then the person is


class OpenJob(Struct):
    posted: Job
    since: float
    shown: bool = False  # by `takeover next`
    misses: int = 0  # calls that gave no usable reply
    unexplained: int = 0  # approvals that lacked the reason for failing old tests

    @property
    def awaits_person(self) -> bool:
        return self.posted.for_person or self.misses >= MOST_MISSES or self.unexplained >= MOST_MISSES


class Conversation(NamedTuple):
    """A builder's, which its next round continues."""

    agent: str
    last_call: Outcome


class Worker(Struct):
    """It has one job at a time, and at most one agent program at work on it."""

    job: OpenJob | None = None
    call: e.Calling | None = None  # an agent program that has not ended
    is_calling_builder: bool = False  # kept apart from the job, which `tell` can take away in the middle of the call
    outage: e.Called | None = None  # the last call, if the run is waiting for its service
    conversation: Conversation | None = None
    cost: float = 0.0
    tokens: int = 0

    @property
    def awaits_person(self) -> bool:
        return bool(self.job and self.job.awaits_person)

    def apply(self, event: e.Event) -> None:
        """For an event of a live lane."""
        match event:
            case e.Posted():
                self.job = OpenJob(event.job, event.at)
            case e.Built() | e.Committed() | e.Approved() | e.Returned():
                self.job = None
            case e.Unexplained() if self.job:
                self.job.unexplained += 1

    def begin_call(self, event: e.Calling) -> None:
        self.call = event
        self.outage = None
        self.is_calling_builder = bool(self.job and self.job.posted.role == "builder")

    def end_call(self, event: e.Called) -> None:
        self._remember_conversation(event.outcome)
        self.call = None
        self.outage = event if event.waits_until else None
        self.cost += event.cost
        self.tokens += event.tokens
        if event.missed and self.job and self.job.posted.id == event.job:
            self.job.misses += 1

    def _has_another_agent_built(self, outcome: Outcome) -> bool:
        """The conversation has then missed a brief, or does not know the worktree."""
        if not (self.call and self.is_calling_builder and self.conversation):
            return False
        return self.call.agent != self.conversation.agent and outcome.may_have_worked

    def _remember_conversation(self, outcome: Outcome) -> None:
        if outcome.ending == "forgotten" or self._has_another_agent_built(outcome):
            self.conversation = None
        if outcome.ending != "forgotten" and self.call and self.is_calling_builder and outcome.conversation:
            # If the service refused a first call, the conversation may not hold the brief, and is not continued.
            has_the_brief = self.call.resume or outcome.has_worked or outcome.ending in ("finished", "over_budget")
            if has_the_brief:
                self.conversation = Conversation(self.call.agent, outcome)

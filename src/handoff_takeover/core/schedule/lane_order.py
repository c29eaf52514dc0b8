"""Which lane waits for which, so that no agent is paid for work that another landing is sure to undo.

1. A lane is not reviewed while it meets one that is in review or in the queue. `lanes/review_line.py` finds that out.
2. Lanes that clash with what has landed go to their builders one at a time, if they clash in the same way.
3. Topics that add to one sequence are built one at a time.

Nothing waits for ever. A lane in review or in the queue waits for no other, a lane under rule 1 waits only for those,
and of two that need a brief, the later one waits. Nobody waits for a lane that has failed, or that needs the person.
"""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.journal.phases import BETWEEN_ROUNDS, IN_REVIEW_OR_QUEUED, UNLANDED
from handoff_takeover.core.journal.state import State
from handoff_takeover.core.schedule import obstacles
from handoff_takeover.core.schedule.steps import Facts
from handoff_takeover.planning.plan import Plan, Topic


class Wait(NamedTuple):
    ahead: Lane
    why: Literal["review", "clash", "sequence"]  # the rules above, in order
    paths: list[str]


class LaneOrder(NamedTuple):
    plan: Plan
    state: State
    facts: Facts

    def wait_of(self, lane: Lane) -> Wait | None:
        if lane.phase == "committed" and lane.in_line and lane.in_line.behind:
            ahead = self.state.lanes[lane.in_line.behind]
            return Wait(ahead, "review", lane.in_line.paths) if self.is_on_its_way(ahead) else None
        if lane.phase == "returned" and lane.topic in self.plan.topics:
            return self._before_a_brief(lane)
        return None

    def wait_to_open(self, topic: Topic) -> Wait | None:
        if not topic.sequences:
            return None
        for other in self._moving():
            if shared := self._shared_sequences(topic, other):
                return Wait(other, "sequence", shared)
        return None

    def is_target_moving(self) -> bool:
        """A landing moves its logs to done/ a moment before the target. What began then would lack that landing."""
        return any(
            lane.phase == "landing" and lane.topic not in self.state.stalls for lane in self.state.unended.values()
        )

    def is_on_its_way(self, lane: Lane) -> bool:
        """Whether it has had its turn under rule 1, and will land unless a fault is found."""
        is_being_checked = lane.phase == "committed" and lane.in_line and not lane.in_line.behind
        return bool(is_being_checked or lane.phase in IN_REVIEW_OR_QUEUED) and self._is_moving(lane)

    def _before_a_brief(self, lane: Lane) -> Wait | None:
        topic = self.plan.topics[lane.topic]
        if not (topic.sequences or lane.clash):
            return None
        for other in self._moving():
            if other.phase in BETWEEN_ROUNDS and _waits_since(other) >= _waits_since(lane):
                continue
            if shared := self._shared_sequences(topic, other):
                return Wait(other, "sequence", shared)
            if _clash_alike(lane, other):
                return Wait(other, "clash", lane.returns[-1].paths)
        return None

    def _shared_sequences(self, topic: Topic, other: Lane) -> list[str]:
        theirs = self.plan.topics.get(other.topic)
        return [folder for folder in topic.sequences if theirs and folder in theirs.sequences]

    def _moving(self) -> Iterator[Lane]:
        return filter(self._is_moving, self.state.unended.values())

    def _is_moving(self, lane: Lane) -> bool:
        """Whether it can land with no word from the person."""
        facts = self.facts
        if lane.phase not in UNLANDED or lane.topic in self.state.stalls:
            return False
        if lane.phase == "landing":  # whatever its log seems to say: see `is_target_moving`
            return True
        if obstacles.in_the_log(lane, self.plan):
            return False
        if lane.worker.awaits_person or (lane.phase == "reviewing" and facts.is_reviewed_by_the_person):
            return False
        if obstacles.lacks_final_review(lane, self.plan):
            return False
        is_in_this_run = facts.is_selected(lane.topic) and lane.topic not in facts.unconsented
        return is_in_this_run and self.plan.topics[lane.topic].status == "ready"


def _waits_since(lane: Lane) -> tuple[float, int]:
    return lane.returns[-1].at if lane.returns else lane.opened.at, lane.number


def _clash_alike(lane: Lane, other: Lane) -> bool:
    """Nothing shows where two lanes that fail with the target would meet, so all of those take turns."""
    own = lane.clash
    theirs = other.clash
    if not own or not theirs or own is not lane.returns[-1]:
        return False
    return own.cause == theirs.cause == "together" or not set(own.paths).isdisjoint(theirs.paths)

"""A lane waits for its review if that would have to be repeated once another lane has landed.

That is so if the two conflict, add code at the same place, or add to the same sequence.
"""

from collections.abc import Collection

from handoff_takeover.config import PERSON
from handoff_takeover.core.journal import events as e
from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.lanes import joined_tests, shared_files
from handoff_takeover.core.schedule.lane_order import LaneOrder
from handoff_takeover.core.takeover import Takeover
from handoff_takeover.git import repository
from handoff_takeover.git.paths import paths_of


def enter(takeover: Takeover, lane: Lane, base: str, paths: list[str]) -> bool:
    """Returns whether the lane may go on. `paths` are those that it changes."""
    ws = takeover.ws
    if ws.target.remote or ws.config.run.reviewer == PERSON:
        return True  # the lane ahead would wait for a person before it lands
    sequences = ws.sequences.added(takeover.tip(), base, lane.head)
    with takeover.review_line:  # or two lanes that come at the same moment would not see each other
        place = e.InLine(lane=lane.number)
        for other in _on_their_way(takeover, lane):
            if met := _common_files(takeover, lane, paths, other) or _common_sequences(takeover, sequences, other):
                place = e.InLine(other.number, met, lane=lane.number)
                break
        takeover.record(place)
    return not place.behind


def _on_their_way(takeover: Takeover, lane: Lane) -> list[Lane]:
    ws = takeover.ws
    with ws.journal.guard:
        others = [other for other in ws.state.unended.values() if other is not lane and other.head]
        if not others:
            return []
        order = LaneOrder(ws.planner.plan(), ws.state, takeover.facts)
        return list(filter(order.is_on_its_way, others))


def _common_files(takeover: Takeover, lane: Lane, paths: list[str], other: Lane) -> list[str]:
    """Those in which merging the two would take an agent."""
    ws = takeover.ws
    theirs = other.changed_paths
    if other.review.verified_head != other.head:
        theirs = paths_of(repository.changes(ws.git, other.base, other.head))
    common = set(paths).intersection(theirs).difference(ws.config.merge.regenerate)
    if not common:
        return []
    merged = shared_files.merge_texts(ws, other.head, lane.head, common)
    for_an_agent = [*merged.conflicts, *joined_tests.for_a_reviewer(ws, merged.joints)]
    return [path for path in for_an_agent if path in common]


def _common_sequences(takeover: Takeover, own: Collection[str], other: Lane) -> list[str]:
    theirs = takeover.ws.sequences.added(takeover.tip(), other.base, other.head) if own else {}
    return [folder for folder in theirs if folder in own]

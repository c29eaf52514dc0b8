"""The conflicts that are predicted between running lanes."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import takewhile

from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.journal.state import State
from handoff_takeover.notice import Notice
from handoff_takeover.phrases import listed, phrase


def rivals(state: State, lane: Lane) -> list[str]:
    """The topics whose running lanes this one is predicted to conflict with."""
    if not lane.can_still_conflict:
        return []
    numbers = [number for pair in state.predicted_conflicts if lane.number in pair for number in pair]
    others = [state.lanes[number] for number in numbers if number != lane.number]
    return [other.topic for other in others if other.can_still_conflict]


def is_in_a_new_file(state: State, pair: tuple[int, int]) -> bool:
    """Whether this predicted conflict is in a file that no earlier one of the same takeover is in."""
    began = state.lanes[pair[0]].began
    known: set[str] = set()
    for earlier in takewhile(lambda other: other != pair, state.predicted_conflicts):
        if state.lanes[earlier[0]].began is began:
            known.update(state.predicted_conflicts[earlier])
    return not known.issuperset(state.predicted_conflicts[pair])


def warnings(state: State, topics: set[str]) -> Iterator[Notice]:
    """One for each group of running lanes that would conflict in the same files, if it holds any of `topics`."""
    paths_of_group: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for path, group in _topics_by_path(state).items():
        if group & topics:
            paths_of_group[tuple(sorted(group))].append(path)
    for (first, *others), paths in paths_of_group.items():
        message = phrase(
            "its changes would conflict with those of {rivals} in {paths}",
            rivals=listed(others, 8),
            paths=listed(paths),
        )
        yield Notice(message, phrase("each that lands later resolves it, one at a time"), first)


def _topics_by_path(state: State) -> dict[str, set[str]]:
    found: dict[str, set[str]] = defaultdict(set)
    for (one, other), paths in state.predicted_conflicts.items():
        if state.lanes[one].can_still_conflict and state.lanes[other].can_still_conflict:
            for path in paths:
                found[path] |= {state.lanes[one].topic, state.lanes[other].topic}
    return found

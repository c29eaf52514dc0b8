"""Whether a lane's commit can be merged with the target and no agent.

It is asked before the lane is checked and reviewed, so that neither is done in vain, and again when it is to land.
"""

from typing import NamedTuple

from handoff_takeover.core.journal import events as e
from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.journal.phases import LANDED
from handoff_takeover.core.lanes import joined_tests, scope, shared_files
from handoff_takeover.core.takeover import Takeover
from handoff_takeover.git import repository
from handoff_takeover.git.merging import Joint
from handoff_takeover.phrases import Words, listed, phrase


class Clean(NamedTuple):
    tree: str
    joints: list[Joint]  # all in files of tests


def attempt(takeover: Takeover, lane: Lane, base: str, paths: list[str], tip: str, onto: str) -> Clean | e.Returned:
    """The lane changes `paths` on top of `base`. `onto` is `tip`, or that with other lanes merged in."""
    ws = takeover.ws
    if not repository.contains(ws.git, tip, base):
        return e.Returned("rewound", phrase("{target} was rewound past this lane's start", target=takeover.target))
    merged = shared_files.merge(takeover, lane, onto, lane.head, paths)
    if merged.conflicts:
        whom, others = landed_in(takeover, base, tip, merged.conflicts)
        summary = phrase("it conflicts with {whom} in {conflicts}", whom=whom, conflicts=listed(merged.conflicts))
        return e.Returned("conflict", summary, others=others, paths=merged.conflicts)
    if folders := list(ws.sequences.overtaken(tip, (base, lane.head), (base, onto))):
        whom, others = landed_in(takeover, base, tip, folders)
        summary = phrase(
            "{folders} has gained files from {whom}, which it must follow", whom=whom, folders=listed(folders)
        )
        return e.Returned("sequence", summary, others=others, paths=folders)
    if joined := joined_tests.for_a_reviewer(ws, merged.joints):
        whom, others = landed_in(takeover, base, tip, joined)
        summary = phrase("it and {whom} add lines at one place in {paths}", whom=whom, paths=listed(joined))
        return e.Returned("joint", summary, others=others, paths=joined)
    if fault := scope.fault_in_tree(ws.git, ws.config.checks, tip, merged.tree, paths):
        return e.Returned("together", phrase("merged with {target}, {fault}", target=takeover.target, fault=fault))
    if back := joined_tests.defined_twice(takeover, onto, merged.tree, paths):
        return back
    return Clean(merged.tree, merged.joints)


def landed_in(takeover: Takeover, base: str, tip: str, places: list[str]) -> tuple[Words, list[int]]:
    """The names and the numbers of the lanes that have landed since `base`, and have changed any of these places."""
    since = set(repository.commits_outside(takeover.git, base, tip, takeover.config.dir))
    others = []
    for other in takeover.ws.journal.lanes_in(LANDED):
        if other.landing.merge in since and _changes_any(other, places):
            others.append(other)
    return listed([other.topic for other in others]) or takeover.target, [other.number for other in others]


def _changes_any(lane: Lane, places: list[str]) -> bool:
    return any(repository.inside(path, place) for path in lane.changed_paths for place in places)

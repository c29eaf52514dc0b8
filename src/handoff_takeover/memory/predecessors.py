"""The finished topics that a topic follows, for its builder's brief.

Its own log was written with them in mind, and seldom says again why they were done, or what they rejected.
"""

import re
from typing import NamedTuple

from handoff_takeover.core.workspace import Workspace
from handoff_takeover.logs import excerpts, results
from handoff_takeover.logs.model import Log
from handoff_takeover.memory.decisions import decisions_and_answers
from handoff_takeover.planning.plan import Plan

_ROOM = 12_000  # characters of reasoning in one brief. Each topic has an equal share
_NOTICED = re.compile(r"\bN-[0-9a-f]{6}\b")


class Predecessor(NamedTuple):
    topic: str
    path: str  # of its log
    reasoning: str
    is_cut: bool
    decisions: list[str]
    results: str


def find_predecessors(ws: Workspace, plan: Plan, log: Log) -> list[Predecessor]:
    """Those that it depends on, an earlier handoff of its name, and one in which its work was noticed."""
    logs = [plan.topics[name].log if name in plan.topics else plan.done.get(name) for name in log.depends_on]
    logs.append(plan.done.get(log.topic))
    if noticed := set(_NOTICED.findall(log.text)):
        texts = ws.planner.logs().done.texts()
        logs += [plan.done.get(name) for name, text in texts.items() if noticed.intersection(results.noticed(text))]
    found = {other.path: other for other in logs if other}
    return [_describe(other, _ROOM // len(found)) for other in found.values()]


def _describe(log: Log, room: int) -> Predecessor:
    reasoning = excerpts.reasoning(log.text)
    decisions = decisions_and_answers(log, set())
    # The first and the last line of an entry are our markers.
    lines = [line for entry in results.every(log.text) for line in entry.text.split("\n")[1:-1]]
    return Predecessor(
        log.topic, log.path, reasoning[:room], len(reasoning) > room, decisions, "\n".join(lines).strip()
    )

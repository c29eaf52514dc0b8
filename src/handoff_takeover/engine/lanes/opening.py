"""Opening a lane: its first commit, its branch and its folder."""

import re
from collections.abc import Collection
from itertools import count
from pathlib import Path

from handoff_takeover.engine.checks import commands
from handoff_takeover.engine.context import Takeover
from handoff_takeover.engine.journal import events as e
from handoff_takeover.engine.lanes import earlier_work
from handoff_takeover.engine.workspace import Workspace
from handoff_takeover.errors import WaitingError
from handoff_takeover.git import repository

_LONGEST_SLUG = 60  # bytes


def open_lane(takeover: Takeover, topic: str) -> None:
    tip = takeover.tip()
    _refuse_stale_log(takeover, topic, tip)
    start, origin = earlier_work.find(takeover, topic, tip)
    branches = repository.branches(takeover.git)
    with takeover.ws.journal.transaction() as state:
        branch, folder = free_names(takeover.ws, topic, branches)
        port = commands.free_port(folder, commands.ports_in_use(takeover.ws))
        opened = e.Opened(topic, branch, str(folder), port, tip, start, origin, lane=len(state.lanes) + 1)
        takeover.record(*takeover.beginning(), opened)


def _refuse_stale_log(takeover: Takeover, topic: str, tip: str) -> None:
    """On an older branch, the log still asks for work that has landed."""
    lane, plan = takeover.state.latest.get(topic), takeover.ws.plan()
    if not (lane and lane.phase == "finished" and topic in plan.topics):
        return
    logs = [plan.topics[topic].log, plan.done.get(lane.closed_as)]
    is_known = any(log and lane.results_id in log.entry_ids for log in logs)
    again = {lane.todos[name].fingerprint for name in lane.done} & {t.fingerprint for t in plan.topics[topic].workable}
    is_away = repository.current_branch(takeover.git) != takeover.target
    if again and not is_known and is_away and repository.contains(takeover.git, tip, lane.merge):
        message = f"has landed on {takeover.target}, and the branch checked out here has an older copy of its log"
        raise WaitingError(message, f"switch to {takeover.target}, or merge it into this branch")


def free_names(ws: Workspace, topic: str, branches: Collection[str]) -> tuple[str, Path]:
    """A branch and a folder that nothing has or ever had, also where case is ignored."""
    slug = re.sub(r"[\W_]+", "-", topic).encode()[:_LONGEST_SLUG].decode(errors="ignore").strip("-") or "topic"
    names = [*branches, *(lane.opened.branch for lane in ws.state.lanes.values())]
    taken = {name.casefold() for name in names}
    prefix = next(name for number in count() if (name := "handoff" + "-lanes" * number) not in taken)
    taken |= {"/".join(name.split("/")[:2]) for name in taken}
    for name in (slug if number == 1 else f"{slug}-{number}" for number in count(1)):
        folder = ws.lanes_folder / name
        if f"{prefix}/{name}".casefold() not in taken and not folder.exists():
            break
    return f"{prefix}/{name}", folder

"""One lane in full, for `takeover show`. The fields of these types are the JSON keys."""

from contextlib import suppress

from msgspec import Struct

from handoff_takeover.agents import activity, roles
from handoff_takeover.engine.journal import events as e
from handoff_takeover.engine.journal.lane import LANDED, Lane
from handoff_takeover.engine.lanes import intake, leftovers
from handoff_takeover.engine.noticed import Noticed
from handoff_takeover.engine.reporting import status
from handoff_takeover.engine.reporting.report import LaneReport, of_lane
from handoff_takeover.engine.reporting.status import FORMAT, LaneStatus
from handoff_takeover.engine.workspace import Workspace
from handoff_takeover.errors import UsageError
from handoff_takeover.git import diffs, merging, repository
from handoff_takeover.git.working_tree import IN_SUBMODULE

MOST_STEPS = 20


class TodoDetail(Struct):
    id: str
    text: str
    grade: str  # empty until the work is verified


class Return(Struct):
    cause: str
    summary: str
    evidence: str


class Detail(Struct, kw_only=True):
    format: int = FORMAT
    lane: LaneStatus
    port: int
    todos: list[TodoDetail]
    returns: list[Return]  # why it came back, oldest first
    steps: list[str]  # the latest of its latest agent
    report: LaneReport
    noticed: list[Noticed]
    diff: str | None  # None unless it was asked for


def gather(ws: Workspace, lane: Lane, *, with_diff: bool) -> Detail:
    now = status.gather(ws, [lane.topic])
    return Detail(
        lane=now.lanes[0],
        report=of_lane(ws, ws.look(), lane),
        noticed=now.noticed,
        port=lane.opened.port,
        todos=[TodoDetail(todo.id, todo.text, lane.grades.get(todo.id, "")) for todo in lane.todos.values()],
        returns=[Return(back.cause, back.summary, back.evidence) for back in lane.returns],
        steps=steps(ws, last_call(lane))[-MOST_STEPS:],
        diff=diff(ws, lane) if with_diff else None,
    )


def last_call(lane: Lane) -> e.Calling | None:
    return next((event for event in reversed(lane.history) if isinstance(event, e.Calling)), None)


def steps(ws: Workspace, calling: e.Calling | None) -> list[str]:
    with suppress(UsageError):  # its program is no longer configured
        if calling:
            return list(activity.steps(roles.adapter(calling.agent, ws.config, ws.root), ws.transcript(calling)))
    return []


def diff(ws: Workspace, lane: Lane) -> str:
    """With what is uncommitted or new. The worktree's index is not touched, since its agent may be using git."""
    if lane.phase in LANDED or not ws.worktrees.owns(lane.worktree):
        head = lane.head if lane.phase in LANDED else repository.tip(ws.git, lane.branch) or lane.head
        sides = ((lane.base, head), (f"{lane.merge}^1", lane.merge))  # git prunes a lane's commits after a squash
        found = next((pair for pair in sides if all(repository.commit(ws.git, name) for name in pair)), None)
        return diffs.patch(ws.git, *found, ws.config.dir) if found else ""
    git = ws.git.at(lane.worktree)
    head, tip = repository.commit(git, "HEAD"), ws.standing.tip(lane.began.target)
    base = lane.base if lane.conflicts or not (head and tip) else intake.base_of(git, lane, head, tip)
    work = [path for kind, path in leftovers.work(git, lane) if kind not in ("!!", IN_SUBMODULE)]
    return diffs.patch(git, base or lane.base, merging.snapshot(git, work), ws.config.dir)

"""One lane in full, for `takeover show`. The fields of these types are the JSON keys."""

from msgspec import Struct

from handoff_takeover.agents import activity, roles
from handoff_takeover.core import findings
from handoff_takeover.core.jobs import job_files
from handoff_takeover.core.journal import events as e
from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.journal.phases import LANDED
from handoff_takeover.core.lanes import intake, leftovers
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.errors import UsageError
from handoff_takeover.git import merging, repository
from handoff_takeover.git.paths import paths_of
from handoff_takeover.memory.noticed import Noticed
from handoff_takeover.phrases import Words
from handoff_takeover.report import lane_report, status
from handoff_takeover.report.lane_report import LaneReport, Return
from handoff_takeover.report.lane_status import LaneStatus

MOST_STEPS = 20


class TodoDetail(Struct):
    id: str
    text: str
    grade: str  # empty until the work is verified


class Detail(Struct, kw_only=True):
    format: int = status.FORMAT
    lane: LaneStatus
    port: int
    todos: list[TodoDetail]
    returns: list[Return]
    steps: list[Words]  # the latest of its latest agent
    report: LaneReport
    noticed: list[Noticed]
    diff: str | None  # None unless it was asked for


def gather(ws: Workspace, lane: Lane, *, with_diff: bool) -> Detail:
    now = status.gather(ws, [lane.topic])
    found = Detail(
        lane=now.lanes[0],
        report=lane_report.of_lane(ws, ws.planner.snapshot(), lane),
        noticed=now.noticed,
        port=lane.opened.port,
        todos=[TodoDetail(todo.id, todo.text, lane.grades.get(todo.id, "")) for todo in lane.work.todos.values()],
        returns=lane_report.returns(ws.state, lane),
        steps=steps(ws, last_call(lane))[-MOST_STEPS:],
        diff=diff(ws, lane) if with_diff else None,
    )
    return ws.secrets.mask_document(found)


def last_call(lane: Lane) -> e.Calling | None:
    for event in reversed(lane.history):
        if isinstance(event, e.Calling):
            return event
    return None


def steps(ws: Workspace, calling: e.Calling | None) -> list[Words]:
    if calling is None:
        return []
    try:
        adapter = roles.adapter(calling.agent, ws.config, ws.root)
    except UsageError:  # its program is no longer configured
        return []
    return list(activity.steps(adapter, job_files.transcript(ws.home, calling)))


def diff(ws: Workspace, lane: Lane) -> str:
    if lane.phase in LANDED:
        return _diff_of_commits(ws, lane, lane.head)
    if not ws.worktrees.owns(lane.worktree):
        return _diff_of_commits(ws, lane, repository.tip(ws.git, lane.branch) or lane.head)
    return _diff_of_worktree(ws, lane)


def _diff_of_commits(ws: Workspace, lane: Lane, head: str) -> str:
    """After a squash, git prunes a lane's own commits in time. Its landing then shows the same."""
    merge = lane.landing.merge
    for old, new in ((lane.base, head), (f"{merge}^1", merge)):
        if repository.commit(ws.git, old) and repository.commit(ws.git, new):
            return findings.patch(ws, lane, old, new)
    return ""


def _diff_of_worktree(ws: Workspace, lane: Lane) -> str:
    """With what is uncommitted or new. The worktree's index is not touched, since its agent may be using git."""
    git = ws.git.at(lane.worktree)
    head = repository.commit(git, "HEAD")
    tip = ws.target.tip(lane.began.target)
    base = lane.base
    if head and tip and not lane.files.conflicts:
        base = intake.base_of(git, lane, head, tip) or lane.base
    tree = merging.snapshot(git, paths_of(leftovers.committable(git, lane)))
    return findings.patch(ws, lane, base, tree)

"""What happened, with its proof. The fields of these types are the JSON keys."""

from msgspec import Struct

from handoff_takeover.core.journal import events as e
from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.journal.state import State
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.memory.noticed import Noticed
from handoff_takeover.notice import Notice
from handoff_takeover.planning.plan import archive_warnings
from handoff_takeover.report import lane_report, status, takeover_warnings
from handoff_takeover.report.lane_report import LaneReport
from handoff_takeover.report.status import Status
from handoff_takeover.report.warnings import lost_logs


class Report(Struct, kw_only=True):
    format: int = status.FORMAT
    project: str
    status: Status
    cost_usd: float
    gate_runs: int
    transcripts: str
    warnings: list[Notice]  # those that no lane's report has
    lanes: list[LaneReport]
    unstarted: dict[str, list[str]]  # open topics with no lane, and what they depend on


def gather(ws: Workspace, *, last: bool = False) -> Report:
    """Of every takeover, or of the `last` stretch of work, and of the lanes that still wait."""
    state = ws.state
    plan = ws.planner.plan()
    now = status.gather(ws, warnings=[*archive_warnings(plan, ws.handoffs.logs().done), *lost_logs(ws, plan)])
    snapshot = ws.planner.snapshot()
    lanes = ws.journal.lanes()
    history = state.history
    if last:
        history = history[state.stretch :]
        lanes = _at_work_in(history, lanes)
        now.noticed = _noticed_in(lanes, now.noticed)
    now.confirmed = status.confirmed(snapshot.plan, history)
    now.assumed = status.assumed(snapshot.plan, lanes)
    now.grades = status.count_grades(snapshot, lanes)
    now.unconfined |= any(isinstance(event, (e.Began, e.Resumed)) and event.is_unconfined for event in history)
    calls = [event for event in history if isinstance(event, e.Called)]
    found = Report(
        project=ws.root.name,
        status=now,
        cost_usd=round(sum(call.cost for call in calls), 6),
        gate_runs=sum(isinstance(event, e.Gated) for event in history),
        transcripts=str(ws.home / "calls") if calls else "",
        warnings=[*_not_in_a_lanes_report(state, now.other_problems), *takeover_warnings.skipped_tests(ws)],
        lanes=[lane_report.of_lane(ws, snapshot, lane) for lane in lanes],
        unstarted={name: topic.log.depends_on for name, topic in plan.topics.items() if name not in state.latest},
    )
    return ws.secrets.mask_document(found)  # people pass a report on, and their own logs may hold a secret


def _at_work_in(history: list[e.Event], lanes: list[Lane]) -> list[Lane]:
    numbers = {event.lane for event in history if not isinstance(event, e.Cleaned)}  # any run tries to clean up
    return [lane for lane in lanes if lane.live or lane.number in numbers]


def _noticed_in(lanes: list[Lane], noticed: list[Noticed]) -> list[Noticed]:
    topics = {name for lane in lanes for name in (lane.topic, lane.landing.closed_as)}
    return [item for item in noticed if item.topic in topics]


def _not_in_a_lanes_report(state: State, problems: list[Notice]) -> list[Notice]:
    recorded = {*takeover_warnings.notes(state, state.latest), *takeover_warnings.flaky_commands(state, state.latest)}
    return [problem for problem in problems if not (problem.topic and problem in recorded)]

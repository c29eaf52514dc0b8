"""One lane's line of the status. The fields of these types are the JSON keys."""

import time
from contextlib import suppress

from msgspec import Struct

from handoff_takeover.agents import activity, roles
from handoff_takeover.config import PERSON
from handoff_takeover.core.jobs import job_files
from handoff_takeover.core.journal import events as e
from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.journal.records import Grade
from handoff_takeover.core.journal.state import State
from handoff_takeover.core.journal.worker import Worker
from handoff_takeover.core.schedule import obstacles
from handoff_takeover.core.schedule.lane_order import LaneOrder, Wait
from handoff_takeover.core.schedule.steps import Facts
from handoff_takeover.core.target.planner import Snapshot
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.errors import UsageError
from handoff_takeover.phrases import Words, clock_time, listed, phrase
from handoff_takeover.planning.plan import Plan
from handoff_takeover.report import conflicts


class Unguarded(Struct):
    """The first line of a place in the code that no test needs."""

    file: str
    line: int


class ProofStatus(Struct):
    todos: dict[str, Grade]  # empty until the work is verified
    old_tests: str | None  # pass, fail or unchanged; None while that is not known
    unguarded: list[Unguarded]


class LaneStatus(Struct):
    topic: str
    state: str
    branch: str
    worktree: str
    head: str
    attempt: int
    reason: Words  # why it came back, or why it stands still
    commit: str  # the one on the target that landed it
    cost_usd: float
    tokens: int
    conflicts_with: list[str]
    quiet_seconds: int  # since its last event, or since its agent last printed
    proof: ProofStatus
    url: str  # of its pull request, if it has one
    activity: Words  # what its agent is doing now, or what that waits for


def of_lane(ws: Workspace, snapshot: Snapshot, lane: Lane, *, is_running: bool) -> LaneStatus:
    """`is_running` says whether any process is taking over. Without one, nothing is in the gate or waits to retry."""
    is_in_the_gate = is_running and lane.phase == "approved" and lane.number in ws.state.gating
    return LaneStatus(
        topic=lane.topic,
        state="landing" if is_in_the_gate else snapshot.state(lane),
        branch=lane.branch,
        worktree=str(lane.worktree),
        head=lane.head or lane.opened.start,
        attempt=max(1, lane.work.round),
        reason=_reason(ws, snapshot, lane),
        commit=snapshot.commit(lane),
        cost_usd=round(lane.worker.cost, 6),
        tokens=lane.worker.tokens,
        conflicts_with=conflicts.rivals(ws.state, lane),
        quiet_seconds=max(0, int(time.time() - _last_active(ws, lane))),
        proof=proof_of(lane),
        url=lane.pull.url,
        activity=_activity(ws, lane.worker, is_running=is_running),
    )


def proof_of(lane: Lane) -> ProofStatus:
    proof = lane.proof
    return ProofStatus(lane.grades, proof.old_tests, [Unguarded(place.file, place.line) for place in proof.unguarded])


def kept_worktree(lane: Lane) -> Words:
    """Why its worktree is still there after the lane has ended. Empty if it is not."""
    return lane.cleaned.kept if lane.cleaned and lane.worktree.exists() else ""


def is_return_the_reason(state: State, lane: Lane) -> bool:
    """Whether the lane's `reason` is why it last came back. A stall or a kept worktree is more pressing."""
    if lane.topic in state.stalls or kept_worktree(lane):
        return False
    return bool(lane.returns) and lane.state in ("building", "failed")


def waiting_for_service(called: e.Called) -> Words:
    if 0 < called.outcome.resets_at <= called.waits_until:  # otherwise it waits for another agent's service
        return phrase("usage limit; it resets at {time}", time=clock_time(called.outcome.resets_at))
    return phrase("trying again at {time}: rate limited or down", time=clock_time(called.waits_until))


def _reason(ws: Workspace, snapshot: Snapshot, lane: Lane) -> Words:
    state = ws.state
    if lane.topic in state.stalls:
        return state.stalls[lane.topic].message
    if lane.phase == "approved":
        return obstacles.in_the_log(lane, snapshot.plan)
    if wait := lane_order(ws, snapshot.plan).wait_of(lane):
        return in_words(wait)
    if snapshot.is_missing(lane):
        return phrase("no longer on {target}", target=lane.began.target)
    if kept := kept_worktree(lane):
        return phrase("its worktree is kept: {kept}", kept=kept)
    return lane.returns[-1].summary if is_return_the_reason(state, lane) else ""


def lane_order(ws: Workspace, plan: Plan) -> LaneOrder:
    return LaneOrder(plan, ws.state, Facts(is_reviewed_by_the_person=ws.config.run.reviewer == PERSON))


def in_words(wait: Wait) -> Words:
    topic = wait.ahead.topic
    if wait.why == "clash":
        return phrase("waits for {topic} to resolve a conflict", topic=topic)
    if wait.why == "sequence":
        return phrase("waits for its turn in {paths}, after {topic}", paths=listed(wait.paths), topic=topic)
    return phrase("waits for {topic} to land, since they meet in {paths}", topic=topic, paths=listed(wait.paths))


def _last_active(ws: Workspace, lane: Lane) -> float:
    at = lane.history[-1].at
    if lane.worker.call:
        with suppress(FileNotFoundError):
            at = max(at, (job_files.transcript(ws.home, lane.worker.call) / "stdout").stat().st_mtime)
    return at


def _activity(ws: Workspace, worker: Worker, *, is_running: bool) -> Words:
    if worker.call:
        with suppress(UsageError):  # its program is no longer configured
            adapter = roles.adapter(worker.call.agent, ws.config, ws.root)
            return activity.latest(adapter, job_files.transcript(ws.home, worker.call))
    if worker.outage and worker.job and is_running:
        return waiting_for_service(worker.outage)
    return ""

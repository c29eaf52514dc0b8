"""Having an agent program do a job.

A shell around the program writes down its exit status. So an agent that outlives a killed run is not wasted and not
doubled: the next run waits for it, and takes its reply.
"""

import os
import shlex
import shutil
import sys
import sysconfig
import time
from contextlib import suppress
from pathlib import Path

from handoff_takeover import files, processes
from handoff_takeover.agents import replies, roles
from handoff_takeover.agents.protocol import Adapter, Outcome, Printed, Request
from handoff_takeover.agents.replies import BuilderReply, ReviewerReply
from handoff_takeover.config import Config
from handoff_takeover.engine.checks import commands
from handoff_takeover.engine.context import Takeover
from handoff_takeover.engine.jobs import briefs, scout
from handoff_takeover.engine.jobs.replies import BRIEF, FOLLOW_UP, REPLY, builder_reply, judged, written_reply
from handoff_takeover.engine.journal import events as e
from handoff_takeover.engine.journal.lane import Desk, Lane, OpenJob, send_back
from handoff_takeover.engine.lanes import leftovers
from handoff_takeover.engine.lanes.checkout_watch import GIT_TRACE
from handoff_takeover.engine.workspace import Workspace
from handoff_takeover.errors import UsageError, WaitingError
from handoff_takeover.processes import Cancelled, Tree
from handoff_takeover.text import listed, one_line
from handoff_takeover.waits import waits

MOST_MISSES = 2
_CUT_SHORT = -128  # the status of an agent that was killed along with its run. It is called again, at no cost
_WRAPPER = 'status=$1; shift; "$@"; code=$?; echo $code > "$status"; exit $code'
_HOOK = shlex.join([sys.executable, "-P", "-m", "handoff_takeover.mail.hook"])


class Paused(WaitingError):
    """No agent can work until a person has acted."""


def call(takeover: Takeover, desk: Desk) -> None:
    """Work on the desk's open job until it is done, or a call has been used up."""
    waited, wait = 0.0, waits().first_rate_limit
    job, timeout = desk.job, takeover.config.run.timeout
    while True:
        if calling := desk.call:
            outcome = _conclude(takeover.ws, calling, job, _wait_for_survivor(takeover, calling))
        elif job and (lost := briefs.repost_if_lost(takeover.ws, desk, job.posted)) and job is desk.job:
            takeover.record(*lost)
            return
        elif job and job is desk.job and job.posted.role in takeover.agents:
            outcome = _start(takeover, _lane(desk), job)
        else:
            return
        if outcome.ending == "logged_out":
            raise Paused(f"the agent is not logged in: {one_line(outcome.message, 200)}", "log in, then run again")
        if outcome.ending == "over_budget":
            raise _over_budget(takeover.state.cost, takeover.config)
        if outcome.ending != "rate_limited":
            return
        if waited >= timeout:
            message = f"the rate limit has outlasted the timeout: {one_line(outcome.message, 200)}"
            raise Paused(message, "run again later")
        pause = min(wait, timeout - waited)
        processes.wait(takeover.stopping.wait, pause, lambda: takeover.is_over(_lane(desk)))
        if takeover.stopping.is_set():
            raise Cancelled
        waited, wait = waited + pause, min(waits().longest_rate_limit, 2 * wait)


def _lane(desk: Desk) -> Lane | None:
    return desk if isinstance(desk, Lane) else None


def _start(takeover: Takeover, lane: Lane | None, job: OpenJob) -> Outcome:
    posted, config = job.posted, takeover.config
    budget = config.run.budget_usd and config.run.budget_usd - takeover.state.cost
    if budget is not None and budget <= 0:
        raise _over_budget(takeover.state.cost, config)
    agent, folder = takeover.agents[posted.role], Path(posted.folder)
    earlier = lane.conversation if lane and posted.role == "builder" else None
    resume = earlier[1].conversation if earlier and earlier[0] == agent else ""
    request = Request(
        role=posted.role,
        name=f"<{posted.role}>{posted.topic or 'handoffs'}",
        shared=folder,
        options=config.options(posted.role),
        resume=resume,
        budget=budget,
        hook=_HOOK if config.messages.enabled else "",
        mail=takeover.ws.post.store.folder if config.messages.enabled else "",
    )
    launch = _adapter(takeover.ws, agent).launch(request)
    calling = e.Calling(posted.id, agent, Tree.new(), resume, lane=lane.number if lane else None)
    kept = takeover.ws.transcript(calling)
    kept.mkdir(parents=True)
    shutil.copyfile(folder / (FOLLOW_UP if resume and (folder / FOLLOW_UP).exists() else BRIEF), kept / BRIEF)
    (folder / REPLY).unlink(missing_ok=True)
    (folder / GIT_TRACE).touch()
    takeover.record(calling)
    status: int | None
    try:
        status = processes.run(
            ["/bin/sh", "-c", _WRAPPER, "agent", str(kept / "status"), *launch.argv],
            tree=calling.tree,
            cwd=Path(posted.cwd),
            env=_environment(takeover.ws, posted, lane) | launch.env,
            stdin=kept / BRIEF,
            output=kept / "stdout",
            errors=kept / "stderr",
            timeout=config.run.timeout,
            cancelled=lambda: takeover.is_over(lane),
        )
    except (Cancelled, OSError):
        _conclude(takeover.ws, calling, None, None)
        raise
    return _conclude(takeover.ws, calling, job, status)


def _wait_for_survivor(takeover: Takeover, calling: e.Calling) -> int | None:
    """Wait for the agent of a killed run. Returns its exit status, or None after a timeout."""
    status = takeover.ws.transcript(calling) / "status"

    def is_gone(patience: float) -> bool:
        if status.exists() or not calling.tree.runs("sh", "dash", "bash"):
            return True
        time.sleep(patience)
        return False

    left = takeover.config.run.timeout - (time.time() - calling.at)
    try:
        in_time = processes.wait(is_gone, left, lambda: takeover.is_over(takeover.state.lane_of(calling)))
        written = files.tail(status) if status.exists() else ""
    except Cancelled:
        calling.tree.end()
        _conclude(takeover.ws, calling, None, None)
        raise
    calling.tree.end()
    if not in_time:
        return None
    return int(written) if written.isdecimal() and int(written) < 128 else _CUT_SHORT


def _conclude(ws: Workspace, calling: e.Calling, job: OpenJob | None, status: int | None) -> Outcome:
    """Record the call, together with what follows from it."""
    kept, lane = ws.transcript(calling), ws.state.lane_of(calling)
    outcome, totals = Outcome(ending="crashed"), tuple[str, ...]()
    with suppress(FileNotFoundError, UsageError):  # it never started, or its program is no longer configured
        adapter = _adapter(ws, calling.agent)
        outcome = adapter.outcome(Printed(1 if status is None else status, kept / "stdout", kept / "stderr"))
        totals = adapter.running_totals if calling.resume else ()
    if outcome.ending == "forgotten" and not calling.resume:
        outcome.ending = "crashed"
    before = lane.conversation[1] if lane and lane.conversation else Outcome()
    called = e.Called(calling.job, outcome, outcome.cost, outcome.tokens, lane=calling.lane)
    for name in totals:
        if getattr(outcome, name) >= getattr(before, name):
            setattr(called, name, getattr(outcome, name) - getattr(before, name))
    follows: list[e.Event] = []
    if job and not Path(job.posted.folder, BRIEF).exists():  # it had nowhere to reply
        follows = briefs.repost_if_lost(ws, lane or Desk(), job.posted)
        if lane and lane.has_lost_a_folder:
            follows = send_back(ws.config.run.attempts, lane, e.Returned("unjudged", "its folders keep being deleted"))
    elif job and status != _CUT_SHORT and (status is None or outcome.ending in ("finished", "crashed")):
        follows = _consequence(ws, job, called, calling.agent, timed_out=status is None)
    outcome.message = outcome.message[-1000:]
    with ws.journal.transaction() as state:
        ws.journal.record(
            called, *(follows if job and (lane or state.scouts.get(calling.job, Desk())).job is job else [])
        )
    return outcome


def _consequence(ws: Workspace, job: OpenJob, called: e.Called, agent: str, *, timed_out: bool) -> list[e.Event]:
    outcome, lane = called.outcome, ws.state.lane_of(called)
    said = outcome.message if outcome.ending == "finished" else ""
    data = written_reply(job.posted) or replies.in_message(said, job.posted.role)
    trouble = _trouble(outcome)
    if lane and timed_out:
        summary = f"the {job.posted.role} timed out after {ws.config.run.timeout:g} s"
        return send_back(ws.config.run.attempts, lane, e.Returned("timeout", summary))
    if lane and job.posted.role == "builder":
        try:
            return [e.Built(builder_reply(job.posted, data), trouble, lane=lane.number)]
        except UsageError as error:
            return [e.Built(BuilderReply(), trouble, f"{error.message}; {error.hint}", lane=lane.number)]
    if lane is None:
        return scout.conclude(ws, job.posted, data, trouble)
    try:
        if not data:
            raise UsageError(trouble or "it wrote no reply", "")
        verdict = replies.parse(data, ReviewerReply)
    except UsageError as error:
        called.missed = True
        return _after_a_miss(ws.config.run.attempts, lane, job, error.message)
    if verdict.verdict == "changes" and ws.worktrees.owns(lane.worktree):
        leftovers.set_aside(ws, lane, "the reviewer")
    events = judged(ws.config, lane, verdict, agent)
    if isinstance(events[0], e.Unexplained):
        _add_to_brief(
            job,
            "An earlier approval lacked `old_tests`, and does not count. Give it, or ask for changes.",
        )
    return events


def _add_to_brief(job: OpenJob, words: str) -> None:
    with open(Path(job.posted.folder, BRIEF), "a", encoding="utf-8", errors="replace") as brief:
        brief.write(f"\n{words}\n")


def _after_a_miss(attempts: int, lane: Lane, job: OpenJob, why: str) -> list[e.Event]:
    if job.misses + 1 < MOST_MISSES:
        _add_to_brief(job, f"An earlier try at this job gave no usable reply: {one_line(why, 500)}")
        return []
    return send_back(attempts, lane, e.Returned("unjudged", f"the reviewer twice gave no verdict: {why}"))


def _trouble(outcome: Outcome) -> str:
    if outcome.denied:
        return f"permission was denied for {listed([one_line(denial, 80) for denial in outcome.denied], 3)}"
    if outcome.ending == "crashed":
        return f"the agent failed: {one_line(outcome.message[-300:]) or 'it printed nothing'}"
    return ""


def _environment(ws: Workspace, job: e.Job, lane: Lane | None) -> dict[str, str]:
    port = lane.opened.port if lane else commands.free_port(Path(job.cwd), commands.ports_in_use(ws))
    env = commands.environment(Path(job.cwd), job.topic, port)
    assigned = job.todos or (lane.claimed if lane else [])
    return env | {
        "PATH": os.pathsep.join([env.get("PATH", os.defpath), sysconfig.get_path("scripts")]),  # for `handoff send`
        "GIT_TRACE_SETUP": str(Path(job.folder, GIT_TRACE)),
        "HANDOFF_ROLE": job.role,
        "HANDOFF_TODOS": ",".join(todo.id for todo in assigned),
        "HANDOFF_ATTEMPT": str(lane.attempt if lane else 1),
        "HANDOFF_REPLY": str(Path(job.folder, REPLY)),
    }


def _adapter(ws: Workspace, agent: str) -> Adapter:
    return roles.adapter(agent, ws.config, ws.root)


def _over_budget(cost: float, config: Config) -> Paused:
    message = f"the budget is spent: ${cost:.2f} of ${config.run.budget_usd or 0:.2f}"
    return Paused(message, "raise budget_usd in handoff.toml, then run again")

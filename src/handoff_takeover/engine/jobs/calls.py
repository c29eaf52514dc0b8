"""Having an agent program do a job."""

import os
import shlex
import shutil
import sys
import sysconfig
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from handoff_takeover import processes
from handoff_takeover.agents import activity, replies, roles
from handoff_takeover.agents.protocol import Adapter, Outcome, Printed, Request
from handoff_takeover.agents.replies import BuilderReply, ReviewerReply
from handoff_takeover.config import Config
from handoff_takeover.engine.checks import commands, environment
from handoff_takeover.engine.context import Takeover
from handoff_takeover.engine.jobs import briefs, scout, survivors
from handoff_takeover.engine.jobs.outages import Patience, Paused
from handoff_takeover.engine.jobs.replies import BRIEF, FOLLOW_UP, REPLY, builder_reply, judged, written_reply
from handoff_takeover.engine.journal import events as e
from handoff_takeover.engine.journal.lane import Desk, Lane, OpenJob, send_back
from handoff_takeover.engine.lanes import leftovers
from handoff_takeover.engine.lanes.checkout_watch import GIT_TRACE
from handoff_takeover.engine.workspace import Workspace
from handoff_takeover.errors import UsageError
from handoff_takeover.language import term, tr
from handoff_takeover.processes import Cancelled, Tree
from handoff_takeover.text import listed, one_line

_HOOK = shlex.join([sys.executable, "-P", "-m", "handoff_takeover.mail.hook"])


def call(takeover: Takeover, desk: Desk) -> None:
    """Work on the desk's open job until it is done, or a call has been used up."""
    job, patience = desk.job, Patience(takeover.config.run)
    while True:
        if calling := desk.call:
            with _recorded_if_cut_short(takeover.ws, calling):
                status = survivors.wait_for(takeover, calling, lambda: _is_unwanted(takeover, _lane(desk)))
        elif job and (lost := briefs.repost_if_lost(takeover.ws, desk, job.posted)) and job is desk.job:
            takeover.record(*lost)
            return
        elif job and job is desk.job and job.posted.role in takeover.agents:
            calling, status = _start(takeover, _lane(desk), job)
        else:
            return
        called = _conclude(takeover.ws, calling, job, status, patience)
        if called.outcome.ending == "over_budget":
            raise _over_budget(takeover.state.cost, takeover.config)
        if not patience.sit_out(
            called, takeover.stopping, lambda: takeover.is_over(_lane(desk)) or job is not desk.job
        ):
            return


def _is_unwanted(takeover: Takeover, lane: Lane | None) -> bool:
    """A lane is sent back under its agent when the person has told it something."""
    return takeover.is_over(lane) or bool(lane and lane.phase == "returned")


@contextmanager
def _recorded_if_cut_short(ws: Workspace, calling: e.Calling) -> Iterator[None]:
    try:
        yield
    except (Cancelled, OSError):
        _conclude(ws, calling, None, None, Patience(ws.config.run))
        raise


def _lane(desk: Desk) -> Lane | None:
    return desk if isinstance(desk, Lane) else None


def _start(takeover: Takeover, lane: Lane | None, job: OpenJob) -> tuple[e.Calling, int | None]:
    """Returns the call and its exit status, which is None after a timeout."""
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
        checkout=takeover.ws.root,
    )
    launch = _adapter(takeover.ws, agent).launch(request)
    program = shutil.which(launch.argv[0]) or launch.argv[0]  # it may be in the virtual environment that its PATH lacks
    calling = e.Calling(posted.id, agent, Tree.new(), resume, time.monotonic(), lane=lane.number if lane else None)
    kept = takeover.ws.transcript(calling)
    kept.mkdir(parents=True)
    shutil.copyfile(folder / (FOLLOW_UP if resume and (folder / FOLLOW_UP).exists() else BRIEF), kept / BRIEF)
    (folder / REPLY).unlink(missing_ok=True)
    (folder / GIT_TRACE).touch()
    takeover.record(calling)
    with _recorded_if_cut_short(takeover.ws, calling):
        return calling, processes.run(
            survivors.wrapped(kept, [program, *launch.argv[1:]]),
            tree=calling.tree,
            cwd=Path(posted.cwd),
            env=_environment(takeover, posted, lane) | launch.env,
            stdin=kept / BRIEF,
            output=kept / "stdout",
            errors=kept / "stderr",
            timeout=config.run.timeout,
            cancelled=lambda: _is_unwanted(takeover, lane),
        )


def _conclude(
    ws: Workspace, calling: e.Calling, job: OpenJob | None, status: int | None, patience: Patience
) -> e.Called:
    """Record the call, together with what follows from it."""
    kept, lane = ws.transcript(calling), ws.state.lane_of(calling)
    outcome, totals = Outcome(ending="crashed"), tuple[str, ...]()
    with suppress(FileNotFoundError, UsageError):  # it never started, or its program is no longer configured
        adapter = _adapter(ws, calling.agent)
        outcome = adapter.outcome(Printed(1 if status is None else status, kept / "stdout", kept / "stderr"))
        totals = adapter.running_totals if calling.resume else ()
        outcome.has_worked = adapter.has_stream and any(activity.steps(adapter, kept))
        did_nothing = adapter.has_stream and not outcome.has_worked and status not in (None, survivors.CUT_SHORT)
        if outcome.ending == "crashed" or (outcome.ending == "forgotten" and not calling.resume):
            outcome.ending = "refused" if did_nothing else "crashed"
    before = lane.conversation[1] if lane and lane.conversation else Outcome()
    called = e.Called(calling.job, outcome, outcome.cost, outcome.tokens, lane=calling.lane)
    if status is None and not outcome.has_worked:  # the program's own retries were waiting too
        patience.left -= ws.config.run.timeout
    called.waits_until = patience.until(outcome) if job else 0.0
    for name in totals:
        setattr(outcome, name, getattr(outcome, name) or getattr(before, name))  # an interrupted call gives no totals
        if getattr(outcome, name) >= getattr(before, name):
            setattr(called, name, getattr(outcome, name) - getattr(before, name))
    follows: list[e.Event] = []
    if job and not Path(job.posted.folder, BRIEF).exists():  # it had nowhere to reply
        follows = briefs.repost_if_lost(ws, lane or Desk(), job.posted)
        if lane and lane.has_lost_a_folder:
            follows = send_back(
                ws.config.run.attempts, lane, e.Returned("unjudged", tr("its folders keep being deleted"))
            )
    elif job and status != survivors.CUT_SHORT and outcome.ending in ("finished", "crashed"):
        follows = _consequence(ws, job, called, calling.agent, timed_out=status is None)
    outcome.message = outcome.message[-1000:]
    with ws.journal.transaction() as state:
        ws.journal.record(
            called, *(follows if job and (lane or state.scouts.get(calling.job, Desk())).job is job else [])
        )
    return called


def _consequence(ws: Workspace, job: OpenJob, called: e.Called, agent: str, *, timed_out: bool) -> list[e.Event]:
    outcome, lane = called.outcome, ws.state.lane_of(called)
    said = outcome.message if outcome.ending == "finished" else ""
    data = written_reply(job.posted) or replies.in_message(said, job.posted.role)
    trouble = _trouble(outcome)
    timeout = tr("the {role} timed out after {timeout:g} s", role=term(job.posted.role), timeout=ws.config.run.timeout)
    if lane and job.posted.role == "builder":
        if timed_out:
            return send_back(ws.config.run.attempts, lane, e.Returned("timeout", timeout))
        try:
            return [e.Built(builder_reply(job.posted, data), trouble, lane=lane.number)]
        except UsageError as error:
            return [e.Built(BuilderReply(), trouble, f"{error.message}; {error.hint}", lane=lane.number)]
    if lane is None:
        return scout.conclude(ws, job.posted, data, trouble)
    try:
        if timed_out or not data:
            raise UsageError(timeout if timed_out else trouble or tr("it wrote no reply"), "")
        verdict = replies.parse(data, ReviewerReply)
    except UsageError as error:
        called.missed, called.why = True, one_line(error.message, 300)
        _add_to_brief(job, f"An earlier try at this job gave no usable reply: {called.why}")
        return []
    if verdict.verdict == "changes" and ws.worktrees.owns(lane.worktree):
        leftovers.set_aside(ws, lane, tr("the reviewer"))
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


def _trouble(outcome: Outcome) -> str:
    if outcome.denied:
        return tr(
            "permission was denied for {denied}", denied=listed([one_line(denial, 80) for denial in outcome.denied], 3)
        )
    if outcome.ending == "crashed":
        return tr("the agent failed: {message}", message=one_line(outcome.message[-300:]) or tr("it printed nothing"))
    return ""


def _environment(takeover: Takeover, job: e.Job, lane: Lane | None) -> dict[str, str]:
    port = lane.opened.port if lane else commands.free_port(Path(job.cwd), commands.ports_in_use(takeover))
    env = environment.of_worktree(takeover.ws, Path(job.cwd), job.topic, port)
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
    message = tr(
        "the budget is spent: ${cost:.2f} of ${budget_usd:.2f}", cost=cost, budget_usd=config.run.budget_usd or 0
    )
    return Paused(message, tr("raise budget_usd in handoff.toml, then run again"))

"""Having an agent program do a job. The call, and what follows from it, are recorded together."""

import os
import shutil
import sysconfig
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from handoff_takeover import files, processes
from handoff_takeover.agents import roles
from handoff_takeover.agents.command import Command
from handoff_takeover.agents.protocol import Adapter, Bounds, Request
from handoff_takeover.core.checks import commands, confined
from handoff_takeover.core.jobs import job_files, lost_jobs, outcomes, replies, survivors
from handoff_takeover.core.jobs.fallback import Choice
from handoff_takeover.core.jobs.job_files import BRIEF, FOLLOW_UP, REPLY
from handoff_takeover.core.jobs.outages import Patience, Paused
from handoff_takeover.core.journal import events as e
from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.journal.records import Job
from handoff_takeover.core.journal.worker import OpenJob, Worker
from handoff_takeover.core.lanes.checkout_watch import GIT_TRACE
from handoff_takeover.core.takeover import Takeover
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.git.worktrees import is_scratch
from handoff_takeover.phrases import phrase
from handoff_takeover.processes import Cancelled, Tree
from handoff_takeover.sandbox.sandbox import Sandbox

_TAKEN_OVER = (
    "\nAnother agent began this job, and was cut off. Look at `git status` first, and carry on what it left.\n"
)


def call(takeover: Takeover, worker: Worker, lane: Lane | None = None) -> None:
    """Work on the open job until it is done, or a call has been used up. A scout has no lane."""
    job = worker.job
    patience = Patience(takeover.config.run)
    choice = Choice(takeover, job.posted.role if job else None)
    while True:
        if calling := worker.call:  # it has outlived the run that started it
            with _recorded_if_cut_short(takeover, calling):
                status = survivors.wait_for(takeover, calling, lambda: _is_unwanted(takeover, lane))
        elif job and _may_start(takeover, worker, job, lane):
            calling, status = _start(takeover, job.posted, lane, choice.agent())
        else:
            return
        called = _conclude(takeover, worker, calling, job, status, patience, choice)
        if called.handed_to:
            continue
        if called.outcome.ending == "over_budget":
            raise _over_budget(takeover)
        if not patience.sit_out(called, takeover.stopping, lambda: takeover.is_over(lane) or job is not worker.job):
            return


def _may_start(takeover: Takeover, worker: Worker, job: OpenJob, lane: Lane | None) -> bool:
    """A job whose folders are gone is posted again instead."""
    repost = lost_jobs.repost_if_lost(takeover.ws, job.posted, lane)
    if job is not worker.job:  # somebody has done it by hand, or sent its lane back
        return False
    takeover.record(*repost)
    return not repost and job.posted.role in takeover.agents


def _is_unwanted(takeover: Takeover, lane: Lane | None) -> bool:
    """When the person tells a lane something, it is sent back while its agent still runs."""
    return takeover.is_over(lane) or bool(lane and lane.phase == "returned")


@contextmanager
def _recorded_if_cut_short(takeover: Takeover, calling: e.Calling) -> Iterator[None]:
    """A call that we end has still cost money, and has a conversation to continue."""
    try:
        yield
    except (Cancelled, OSError):
        takeover.record(outcomes.shortened(outcomes.read(takeover.ws, calling, None)))
        raise


def _start(takeover: Takeover, job: Job, lane: Lane | None, agent: str) -> tuple[e.Calling, int | None]:
    """Returns the call and its exit status, which is None after a timeout."""
    ws = takeover.ws
    adapter = roles.adapter(agent, ws.config, ws.root)
    resume = _conversation_to_continue(job, lane, agent)
    budget = _remaining_budget(takeover)
    calling = e.Calling(job.id, agent, Tree.new(), resume, time.monotonic(), lane=lane.number if lane else None)
    sandbox = _sandbox(takeover, job, lane, adapter)
    transcript = _prepare_files(ws, job, calling)
    if lane and _was_begun_by_another(lane, job, agent):
        files.append(transcript / BRIEF, _TAKEN_OVER.encode())
    launch = adapter.launch(_request(takeover, job, calling, sandbox.bounds(transcript), budget))
    takeover.record(calling)
    with _recorded_if_cut_short(takeover, calling):
        status = processes.run(
            survivors.wrapped(transcript, launch.argv),
            tree=calling.tree,
            cwd=Path(job.cwd),
            env=sandbox.env | _variables(job, lane, sandbox) | launch.env,
            stdin=transcript / BRIEF,
            output=transcript / "stdout",
            errors=transcript / "stderr",
            timeout=ws.config.run.timeout,
            cancelled=lambda: _is_unwanted(takeover, lane),
        )
    return calling, status


def _conversation_to_continue(job: Job, lane: Lane | None, agent: str) -> str:
    """Only a builder continues one. A reviewer is to look with fresh eyes."""
    earlier = lane.worker.conversation if lane and job.role == "builder" else None
    return earlier.last_call.conversation if earlier and earlier.agent == agent else ""


def _was_begun_by_another(lane: Lane, job: Job, agent: str) -> bool:
    calls = [event for event in lane.this_round if isinstance(event, e.Calling) and event.job == job.id]
    return job.role == "builder" and any(call.agent != agent for call in calls)


def _remaining_budget(takeover: Takeover) -> float | None:
    """Raises if it is spent."""
    budget = takeover.config.run.budget_usd
    if budget is None:
        return None
    if budget <= takeover.state.cost:
        raise _over_budget(takeover)
    return budget - takeover.state.cost


def _request(takeover: Takeover, job: Job, calling: e.Calling, bounds: Bounds, budget: float | None) -> Request:
    ws = takeover.ws
    return Request(
        role=job.role,
        name=f"<{job.role}>{job.topic or 'handoffs'}",
        shared=Path(job.folder),
        bounds=bounds,
        options=roles.options(ws.config, job.role, calling.agent, takeover.agents[job.role]),
        resume=calling.resume,
        budget=budget,
        hook=ws.mail.hook,
        mail=ws.mail.folder,
        checkout=ws.root,
    )


def _prepare_files(ws: Workspace, job: Job, calling: e.Calling) -> Path:
    """Returns the call's transcript folder, with the brief that the agent gets."""
    folder = Path(job.folder)
    transcript = job_files.transcript(ws.home, calling)
    transcript.mkdir(parents=True)
    brief = FOLLOW_UP if calling.resume and (folder / FOLLOW_UP).exists() else BRIEF
    shutil.copyfile(folder / brief, transcript / BRIEF)
    (folder / REPLY).unlink(missing_ok=True)
    (folder / GIT_TRACE).touch()
    return transcript


def _sandbox(takeover: Takeover, job: Job, lane: Lane | None, adapter: Adapter) -> Sandbox:
    """Commands need to write their worktree. A reviewer's is only a copy of the lane."""
    ws = takeover.ws
    cwd = Path(job.cwd)
    writable = [Path(job.folder)]
    runs_commands = job.role == "reviewer" or isinstance(adapter, Command)
    if job.role == "builder" or (runs_commands and is_scratch(cwd)):
        writable += ws.confinement.worktree_with_entry(cwd)
    port = lane.opened.port if lane else commands.free_port(cwd, commands.ports_in_use(takeover))
    access = adapter.access(ws.root)
    return ws.confinement.sandbox(cwd, writable, topic=job.topic, port=port, access=access, mail=ws.mail.writable())


def _variables(job: Job, lane: Lane | None, sandbox: Sandbox) -> dict[str, str]:
    """Those that an agent has, and a check has not."""
    todos = (job.todos or lane.work.claimed) if lane else []
    attempt = lane.work.round if lane else 1
    return {
        "PATH": os.pathsep.join([sandbox.env.get("PATH", os.defpath), sysconfig.get_path("scripts")]),  # for `handoff`
        "GIT_TRACE_SETUP": str(Path(job.folder, GIT_TRACE)),
        "HANDOFF_ROLE": job.role,
        "HANDOFF_TODOS": ",".join(todo.id for todo in todos),
        "HANDOFF_ATTEMPT": str(attempt),
        "HANDOFF_REPLY": str(Path(job.folder, REPLY)),
        commands.SHOW: job.folder,  # so that it can try a todo's `show`
    }


def _conclude(
    takeover: Takeover,
    worker: Worker,
    calling: e.Calling,
    job: OpenJob | None,
    status: int | None,
    patience: Patience,
    choice: Choice,
) -> e.Called:
    """`job` is the one that the call was for. It may have been taken away since, and then nothing follows."""
    called = outcomes.read(takeover.ws, calling, status)
    consequences: list[e.Event] = []
    if status is None and not called.outcome.has_worked:  # the program spent that time on retries of its own
        patience.left -= takeover.config.run.timeout
    if job:
        called.handed_to = choice.successor(calling.agent, called.outcome)
        if not called.handed_to:
            called.waits_until = patience.until(choice.to_wait_for(calling.agent, called.outcome))
        consequences = replies.consequences(takeover, job.posted, called, calling.agent, status)
    if called.outcome.ending in ("crashed", "refused", "logged_out"):
        _note_if_confinement_is_the_cause(takeover.ws, calling, called)
    with takeover.ws.journal.transaction():
        if worker.job is not job:
            consequences = []
        takeover.record(outcomes.shortened(called), *consequences)
    return called


def _note_if_confinement_is_the_cause(ws: Workspace, calling: e.Calling, called: e.Called) -> None:
    """A program of the user's own may lack its key, or the folder for its settings."""
    if cause := confined.explain_output(ws, called.outcome.message):
        message = phrase("the agent `{agent}` has failed: {cause}", agent=calling.agent, cause=cause.message)
        ws.journal.note_once(f"confined {cause.hint}", message, cause.hint)


def _over_budget(takeover: Takeover) -> Paused:
    message = phrase(
        "the budget is spent: ${cost:.2f} of ${budget_usd:.2f}",
        cost=takeover.state.cost,
        budget_usd=takeover.config.run.budget_usd or 0,
    )
    return Paused(message, phrase("raise budget_usd in handoff.toml, then run again"))

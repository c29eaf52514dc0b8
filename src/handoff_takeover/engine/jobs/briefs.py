"""Posting jobs: each gets a folder outside the repository with its brief, and a place for the reply.

A brief never names the user's checkout, since an agent that knows the path tends to work there. So the paths in it
count from the job's own folder.
"""

import os
import re
import shutil
from collections.abc import Collection
from pathlib import Path

from handoff_takeover import files, resources
from handoff_takeover.agents.replies import BuilderReply
from handoff_takeover.config import Role
from handoff_takeover.engine.checks import setup
from handoff_takeover.engine.context import Takeover
from handoff_takeover.engine.jobs import memory
from handoff_takeover.engine.jobs.replies import BRIEF, FOLLOW_UP, REPLY
from handoff_takeover.engine.journal import events as e
from handoff_takeover.engine.journal.lane import Desk, Lane
from handoff_takeover.engine.journal.state import State
from handoff_takeover.engine.lanes import checkout_watch, scope, sync
from handoff_takeover.engine.lanes.worktree import ensure_worktree
from handoff_takeover.engine.proof import rules, test_files
from handoff_takeover.engine.workspace import Workspace
from handoff_takeover.errors import WaitingError
from handoff_takeover.git import diffs, working_tree
from handoff_takeover.language import tr
from handoff_takeover.logs import results
from handoff_takeover.logs.model import Log, Todo
from handoff_takeover.mail.store import lane_name, presented
from handoff_takeover.planning import globs
from handoff_takeover.planning.plan import Plan
from handoff_takeover.text import takeover_command

_INLINE_EACH, _INLINE_ALL, _LONGEST_PATCH = 50_000, 200_000, 60_000


def new_job(ws: Workspace, role: Role, topic: str, cwd: Path, number: str) -> e.Job:
    folder = ws.scratch("jobs") / number
    shutil.rmtree(folder, ignore_errors=True)  # ours, from a posting that a kill cut short
    folder.mkdir(parents=True)
    return e.Job(number, role, topic, str(cwd), str(folder))


def write(takeover: Takeover, job: e.Job, template: str, name: str = BRIEF, /, **values: object) -> None:
    """What a template passes through `exact` keeps its paths: a reviewer must see a patch as it is."""
    ws, kept, token = takeover.ws, list[str](), os.urandom(8).hex()

    def exact(text: str) -> str:
        kept.append(text)
        return token

    reply = os.path.relpath(f"{job.folder}/{REPLY}", job.cwd)
    values |= {"job": job, "reply": reply, "config": ws.config, "target": takeover.target, "exact": exact}
    # A subagent's `cd` lasts for one command, and its next one would run in the user's checkout.
    values["prefix"] = "" if job.role in takeover.agents else f"{takeover_command('exec', job.topic)} --"
    values["program"] = takeover.agents.get(job.role, "")
    text = resources.render(f"briefs/{template}.md.j2", **values)
    text = re.sub(rf"{re.escape(str(ws.lanes_folder))}/[^/\s'\"`]+/?", "./", text)
    text = re.sub(rf"(?<![\w.-]){re.escape(str(ws.root))}(?:/|(?![\w-]|\.\w))", "./", text)
    text = re.sub(token, lambda _: kept.pop(0), text)
    files.replace(Path(job.folder, name), text.encode(errors="replace"))


def attachments(ws: Workspace, job: e.Job, log: Log, under: str = "", room: int = _INLINE_ALL) -> list[tuple[str, str]]:
    """Copies of the files beside a log: each one's path, and its text if that is short."""
    found = []
    for source in ws.folder.attachments(log):
        copy = Path(job.folder, "attachments", under, source.relative_to((ws.root / log.path).parent))
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, copy)
        data = copy.read_bytes() if copy.stat().st_size <= min(room, _INLINE_EACH) else b""
        text = "" if b"\0" in data else data.decode("utf-8-sig", "replace")
        room -= len(text)
        found.append((os.path.relpath(copy, job.cwd), text))
    return found


def post_builder(takeover: Takeover, lane: Lane, plan: Plan) -> None:
    """`plan` is the one in which the scheduler checked consent. A newer one could hold a check that has none."""
    topic = plan.topics[lane.topic]
    ensure_worktree(takeover, lane)
    last = lane.returns[-1] if lane.returns else None
    if lane.behind:
        sync.catch_up(takeover, lane)
    if last and last.cause in ("rewound", "pushed") and not (lane.conflicts or lane.behind) and lane.claimed:
        # It was carried over cleanly, so there is nothing to build.
        checkout_watch.remember(takeover.ws, lane)
        takeover.record(*takeover.beginning(), e.Built(BuilderReply(list(lane.results.values())), lane=lane.number))
        return
    job = new_job(takeover.ws, "builder", lane.topic, lane.worktree, _job_id(lane))
    job.todos = [
        e.AssignedTodo(t.id, t.text, t.fingerprint, t.files, t.avoid, t.accept, t.checks) for t in topic.workable
    ]
    job.answers = [question.id for question in topic.log.questions if question.answer]
    job.answers += [decision.id for decision in topic.log.decisions if decision.is_told]
    job.decided = topic.log.decided
    mail = takeover.ws.post.peek(lane_name(lane.topic))
    values = {
        "lane": lane,
        "log": topic.log,
        "todos": topic.workable,
        "left_out": _left_out(plan, lane.topic),
        "others": _others(takeover.state, lane),
        "mail": [presented(message) for message in mail],
    }
    neighbours, learned = _neighbours(takeover.ws, lane, plan), _learned(topic.log, plan)
    attached = attachments(takeover.ws, job, topic.log)
    past = {
        "remembered": memory.recall(takeover.ws, lane, [*topic.files, *(path for _, path in lane.changes)]),
        "moved_on": memory.moved_on(takeover.ws, lane, topic),
    }
    write(takeover, job, "builder", **values, **past, attachments=attached, neighbours=neighbours, learned=learned)
    # A conversation that resumes knows the log as it was. If that has changed, it gets the whole brief again.
    is_the_same = list(lane.todos.values()) == job.todos and lane.decided == job.decided
    if last and last.cause != "outdated" and is_the_same:
        write(takeover, job, "follow-up", FOLLOW_UP, **values)
    checkout_watch.remember(takeover.ws, lane)
    takeover.record(*takeover.beginning(), e.Posted(job, lane=lane.number))
    takeover.ws.post.mark_read(lane_name(lane.topic), mail)


def restore(ws: Workspace) -> None:
    """Since the open jobs were posted, somebody may have deleted or moved their folders, or set or unset `test`."""
    for desk, job in ws.state.open_jobs():
        if desk.call:
            continue
        if (
            isinstance(desk, Lane)
            and job.posted.role == "reviewer"
            and job.posted.for_person != rules.needs_the_person(ws.config, desk.changes)
        ):
            ws.journal.record(e.Committed(desk.head, desk.ignored, lane=desk.number))
        else:
            ws.journal.record(*repost_if_lost(ws, desk, job.posted))


def repost_if_lost(ws: Workspace, desk: Desk, job: e.Job) -> list[e.Event]:
    """The events that have a job posted again, at no cost, if its brief or its worktree is gone."""
    if Path(job.folder, BRIEF).exists() and ws.worktrees.owns(Path(job.cwd)):
        return []
    if not isinstance(desk, Lane):
        return [e.Scouted(job=job.id)]
    if job.role == "reviewer":
        return [e.Committed(desk.head, desk.ignored, lane=desk.number)]
    return [e.Returned("outdated", tr("its folder was deleted or moved"), lane=desk.number)]


def reviewer_job(takeover: Takeover, lane: Lane, verified: e.Verified) -> e.Job:
    log = takeover.ws.folder.get(lane.topic)
    if log is None or log.invalid:
        raise WaitingError(
            tr("its log is gone or cannot be read"), tr("restore the log, or `takeover abandon` the lane")
        )
    cwd = lane.worktree
    steering = [path for _, path in verified.changes if scope.steers(path)]
    if steering or any(scope.steers(path) and not working_tree.is_cache(path) for path in lane.ignored):
        cwd = setup.scratch_worktree(takeover.ws, f"review-{lane.number}", lane.head)
    if steering:
        working_tree.take_from(takeover.git.at(cwd), verified.base, steering)
    both = [path for _, path in verified.changes if test_files.is_both(path) and path not in verified.proof.tests]
    job = new_job(takeover.ws, "reviewer", lane.topic, cwd, _job_id(lane))
    job.for_person = rules.needs_the_person(takeover.config, verified.changes)
    write(
        takeover,
        job,
        "reviewer",
        lane=lane,
        log=log,
        verified=verified,
        tests=_patch(takeover.ws, job, "tests", verified.base, lane.head, verified.proof.tests)
        if verified.proof.old_tests == "fail" and verified.proof.tests
        else None,
        testing=test_files.about_testing(diffs.patch(takeover.git, verified.base, lane.head, "", both))[:_LONGEST_PATCH]
        if both
        else "",
        notes=[event for event in lane.history if isinstance(event, e.Noted)],
        surprises=scope.surprises(lane, verified.changes, takeover.config.dir),
        others=_others(takeover.state, lane),
        remembered=memory.recall(takeover.ws, lane, [*lane.declared, *(path for _, path in verified.changes)]),
        change=_patch(takeover.ws, job, "change", verified.base, lane.head),
        fix=_patch(takeover.ws, job, "fix", lane.reviewed, lane.head) if lane.reviewed else None,
        attachments=attachments(takeover.ws, job, log),
    )
    return job


def _patch(ws: Workspace, job: e.Job, name: str, old: str, new: str, paths: Collection[str] = ()) -> tuple[str, str]:
    """Most reviewers cannot run git. Returns the patch's file, and its text if that is short."""
    patch, path = diffs.patch(ws.git, old, new, ws.config.dir, paths), Path(job.folder, f"{name}.patch")
    files.replace(path, patch.encode(errors="surrogateescape"))
    return os.path.relpath(path, job.cwd), patch if len(patch) <= _LONGEST_PATCH else ""


def _left_out(plan: Plan, name: str) -> list[tuple[Todo, list[str]]]:
    """The topic's other todos, each with the open questions that it waits for."""
    topic = plan.topics[name]
    others = (todo for todo in topic.log.todos if todo not in topic.workable)
    return [(todo, [ask.text for ask in plan.questions if f"{name}#{todo.id}" in ask.blocks]) for todo in others]


def _job_id(lane: Lane) -> str:
    return f"J{lane.number}.{1 + sum(isinstance(event, e.Posted) for event in lane.history)}"


def _others(state: State, lane: Lane) -> list[Lane]:
    """The lanes that this one has conflicted or failed with."""
    return [state.lanes[n] for n in dict.fromkeys(n for back in lane.returns for n in back.others)]


def _neighbours(ws: Workspace, lane: Lane, plan: Plan) -> list[dict[str, object]]:
    """The topics that name the same files: open ones, and those that have landed in this takeover."""
    mine = plan.topics[lane.topic].files
    shared = {name for overlap in plan.overlaps if lane.topic in overlap.topics for name in overlap.topics}
    found: list[dict[str, object]] = []
    for name in sorted(shared - {lane.topic})[:20]:
        topic = plan.topics[name]
        if paths := [path for path in topic.files if globs.any_meet([path], mine)]:
            todos = [todo for todo in topic.log.todos if todo.state == "open"]
            found.append({"topic": name, "paths": paths, "todos": todos, "said": {}, "landed": False})
    with ws.journal.guard:
        landed = [other for other in ws.state.lanes.values() if other.done and ws.state.is_current(other)]
    for other in landed[-20:]:
        if paths := [path for _, path in other.changes if globs.any_meet([path], mine)]:
            found.append(
                {"topic": other.topic, "paths": paths, "todos": other.claimed, "said": other.said, "landed": True}
            )
    return found


def _learned(log: Log, plan: Plan) -> dict[str, str]:
    """The results entries of its dependencies."""
    logs = {name: plan.topics[name].log if name in plan.topics else plan.done.get(name) for name in log.depends_on}
    return {
        name: "\n".join(line for entry in results.every(found.text) for line in entry.text.split("\n")[1:-1]).strip()
        for name, found in logs.items()
        if found
    }

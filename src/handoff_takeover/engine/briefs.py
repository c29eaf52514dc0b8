"""Posting jobs: each gets a folder outside the repository with its brief, and a place for the reply.

A brief never names the user's checkout, since an agent that knows the path tends to work there. So the paths in it
count from the job's own folder.
"""

import os
import re
import shutil
from pathlib import Path

from handoff_takeover import files, resources
from handoff_takeover.agents.replies import BuilderReply
from handoff_takeover.config import FILE, Role
from handoff_takeover.engine import checks, lanes, strays
from handoff_takeover.engine import events as e
from handoff_takeover.engine.jobs import BRIEF, FOLLOW_UP, REPLY
from handoff_takeover.engine.state import Lane
from handoff_takeover.engine.takeover import Takeover
from handoff_takeover.errors import WaitingError
from handoff_takeover.git import repository, worktrees
from handoff_takeover.logs.model import Log
from handoff_takeover.mail.store import lane_name, presented
from handoff_takeover.planning import globs
from handoff_takeover.planning.plan import Plan

STEERING = frozenset(
    {".claude", ".agents", ".codex", ".gemini", ".opencode", ".mcp.json", "opencode.json", "opencode.jsonc"}
    | {"CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", "AGENTS.override.md", "GEMINI.md"}
)
_INLINE_EACH, _INLINE_ALL, _LONGEST_PATCH = 50_000, 200_000, 60_000
_RESULTS = re.compile(r"<!-- handoff entry kind=results[^\n]*\n(.*?)<!-- handoff end -->", re.S)


def new_job(takeover: Takeover, role: Role, topic: str, cwd: Path, number: str) -> e.Job:
    folder = takeover.ws.scratch("jobs") / number
    shutil.rmtree(folder, ignore_errors=True)  # ours, from a posting that a kill cut short
    folder.mkdir(parents=True)
    return e.Job(number, role, topic, str(cwd), str(folder))


def write(takeover: Takeover, job: e.Job, template: str, name: str = BRIEF, /, **values: object) -> None:
    reply = os.path.relpath(f"{job.folder}/{REPLY}", job.cwd)
    text = resources.render(
        f"briefs/{template}.md.j2", job=job, reply=reply, config=takeover.config, target=takeover.target, **values
    )
    text = re.sub(rf"{re.escape(str(takeover.ws.lanes_folder))}/[^/\s'\"`]+/?", "./", text)
    text = re.sub(rf"(?<![\w.-]){re.escape(str(takeover.ws.root))}(?:/|(?![\w-]|\.\w))", "./", text)
    files.replace(Path(job.folder, name), text.encode(errors="replace"))


def attachments(takeover: Takeover, job: e.Job, log: Log, under: str = "") -> list[tuple[str, str]]:
    """Copies of the files beside a log: each one's path, and its text if that is short."""
    found, room = [], _INLINE_ALL
    for source in takeover.ws.folder.attachments(log):
        copy = Path(job.folder, "attachments", under, source.relative_to((takeover.ws.root / log.path).parent))
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, copy)
        data = copy.read_bytes() if copy.stat().st_size <= min(room, _INLINE_EACH) else b""
        text = "" if b"\0" in data else data.decode("utf-8-sig", "replace")
        room -= len(text)
        found.append((os.path.relpath(copy, job.cwd), text))
    return found


def post_builder(takeover: Takeover, lane: Lane, plan: Plan) -> None:
    """`plan` is the one that found this due, so the todos given out are the ones that have consent."""
    topic, git = plan.topics[lane.topic], lanes.git_in(takeover, lane)
    last = lane.returns[-1] if lane.returns else None
    if lane.behind:
        lanes.catch_up(takeover, lane)
    if last and last.cause == "rewound" and not lane.conflicts and lane.claimed:
        # It was carried over cleanly, so there is nothing to build.
        takeover.record(*takeover.begin(), e.Built(BuilderReply(list(lane.results.values())), lane=lane.number))
        return
    job = new_job(takeover, "builder", lane.topic, git.folder, _job_id(lane))
    job.tasks = [e.Task(t.id, t.text, t.fingerprint, t.files, t.avoid, t.accept, t.checks) for t in topic.workable]
    job.answers = [question.id for question in topic.log.questions if question.answer]
    mail = takeover.ws.post.peek(lane_name(lane.topic))
    values = {
        "lane": lane,
        "log": topic.log,
        "todos": topic.workable,
        "held": [todo for todo in topic.log.todos if todo.state == "open" and todo not in topic.workable],
        "others": _others(takeover, lane),
        "mail": [presented(message) for message in mail],
    }
    neighbours, learned = _neighbours(takeover, lane, plan), _learned(topic.log, plan)
    attached = attachments(takeover, job, topic.log)
    write(takeover, job, "builder", **values, attachments=attached, neighbours=neighbours, learned=learned)
    # A conversation that resumes knows the log as it was. If that has changed, it gets the whole brief again.
    if last and last.cause != "outdated" and list(lane.tasks.values()) == job.tasks and lane.answers == job.answers:
        write(takeover, job, "follow-up", FOLLOW_UP, **values)
    strays.remember_checkout(takeover, lane)
    takeover.record(*takeover.begin(), e.Posted(job, lane=lane.number))
    takeover.ws.post.mark_read(lane_name(lane.topic), mail)


def restore(takeover: Takeover) -> None:
    """Somebody may have deleted the folders of the jobs that are open. Such a job is posted again."""
    for job in takeover.state.open_jobs():
        is_whole = Path(job.posted.folder, BRIEF).exists() and Path(job.posted.cwd).exists()
        if not is_whole and job.lane not in takeover.state.calls:
            takeover.record(
                e.Returned("outdated", "its folder was deleted", lane=job.lane) if job.lane else e.Scouted()
            )


def reviewer_job(takeover: Takeover, lane: Lane, verified: e.Verified) -> e.Job:
    log = takeover.ws.folder.get(lane.topic)
    if log is None or log.invalid:
        raise WaitingError("its log is gone or cannot be read", "restore the log, or `takeover abandon` the lane")
    cwd = Path(lane.opened.worktree)
    steering = [path for _, path in verified.changes if steers(path)]
    if steering or any(steers(path) and not worktrees.is_cache(path) for path in lane.ignored):
        cwd = checks.checkout(takeover, f"review-{lane.number}", lane.head)
    if steering:
        worktrees.take_from(takeover.git.at(cwd), verified.base, steering)
    job = new_job(takeover, "reviewer", lane.topic, cwd, _job_id(lane))
    write(
        takeover,
        job,
        "reviewer",
        lane=lane,
        log=log,
        verified=verified,
        surprises=surprises(lane, verified.changes, takeover.config.dir),
        others=_others(takeover, lane),
        change=_patch(takeover, job, "change", verified.base, lane.head),
        fix=_patch(takeover, job, "fix", lane.reviewed, lane.head) if lane.reviewed else None,
        attachments=attachments(takeover, job, log),
    )
    return job


def _patch(takeover: Takeover, job: e.Job, name: str, old: str, new: str) -> tuple[str, str]:
    """Most reviewers cannot run git. Returns the patch's file, and its text if that is short."""
    patch, path = repository.patch(takeover.git, old, new, takeover.config.dir), Path(job.folder, f"{name}.patch")
    files.replace(path, patch.encode(errors="surrogateescape"))
    return os.path.relpath(path, job.cwd), patch if len(patch) <= _LONGEST_PATCH else ""


def steers(path: str) -> bool:
    return any(part in STEERING for part in path.split("/"))


def surprises(lane: Lane, changes: list[repository.Change], handoffs: str) -> list[tuple[str, str]]:
    """The changes that nobody asked for, or that could bend the lane's own checking, each with what is odd."""
    declared = lane.declared
    steering, outside = [], []
    for kind, path in changes:
        verb = {"D": "deleted", "A": "added"}.get(kind, "changed")
        if repository.inside(path, handoffs):
            steering.append((path, f"{verb}; the handoffs folder is taken from the target, so this does not land"))
        elif steers(path) or path == FILE:
            steering.append((path, f"{verb}; it steers agents or the takeover"))
        elif not any(globs.covers(pattern, path) for pattern in declared):
            outside.append((path, f"{verb}; no todo names it"))
    return steering + outside


def _job_id(lane: Lane) -> str:
    return f"J{lane.number}.{1 + sum(isinstance(event, e.Posted) for event in lane.history)}"


def _others(takeover: Takeover, lane: Lane) -> list[Lane]:
    """The lanes that this one has conflicted or failed with."""
    return [takeover.state.lanes[n] for n in dict.fromkeys(n for back in lane.returns for n in back.others)]


def _neighbours(takeover: Takeover, lane: Lane, plan: Plan) -> list[dict[str, object]]:
    """The topics that name the same files: open ones, and those that have landed in this takeover."""
    mine = plan.topics[lane.topic].files
    shared = {name for overlap in plan.overlaps if lane.topic in overlap.topics for name in overlap.topics}
    found: list[dict[str, object]] = []
    for name in sorted(shared - {lane.topic})[:20]:
        topic = plan.topics[name]
        if paths := [path for path in topic.files if globs.any_meet([path], mine)]:
            found.append({"topic": name, "paths": paths, "todos": topic.workable, "said": {}, "landed": False})
    with takeover.ws.journal.guard:
        landed = [other for other in takeover.state.lanes.values() if other.done and takeover.state.is_current(other)]
    for other in landed[-20:]:
        if paths := [path for _, path in other.changes if globs.any_meet([path], mine)]:
            found.append(
                {"topic": other.topic, "paths": paths, "todos": other.claimed, "said": other.said, "landed": True}
            )
    return found


def _learned(log: Log, plan: Plan) -> dict[str, str]:
    """The results entries of its dependencies."""
    logs = {name: plan.topics[name].log if name in plan.topics else plan.done.get(name) for name in log.depends_on}
    return {name: "\n".join(_RESULTS.findall(found.text)).strip() for name, found in logs.items() if found}

"""Making a reviewer's job, for work that has been verified."""

import os
import shutil
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from handoff_takeover import files
from handoff_takeover.config import PERSON
from handoff_takeover.core import findings
from handoff_takeover.core.jobs import briefs, job_files
from handoff_takeover.core.journal import events as e
from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.journal.records import BeforeAndAfter, Job, Shot
from handoff_takeover.core.lanes import review_copy, scope, shared_files
from handoff_takeover.core.proof import rules
from handoff_takeover.core.takeover import Takeover
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.errors import WaitingError
from handoff_takeover.git import diffs, merging, repository
from handoff_takeover.git.paths import paths_of
from handoff_takeover.phrases import phrase

_LONGEST_PATCH = 60_000  # characters that stand in the brief itself


class Patch(NamedTuple):
    """Not every reviewer can run git, so they are given patches."""

    path: str
    text: str  # empty if it is too long for the brief
    is_empty: bool


class Patches(NamedTuple):
    change: Patch
    tests: Patch | None  # the part of it that may hide a failure
    fix: Patch | None  # since the last verdict
    resolution: Patch | None  # what the builder of an undo has made of the revert


def make(takeover: Takeover, lane: Lane, verified: e.Verified) -> Job:
    ws = takeover.ws
    log = ws.handoffs.get(lane.topic)
    if log is None or log.invalid:
        hint = phrase("restore the log, or `takeover abandon` the lane")
        raise WaitingError(phrase("its log is gone or cannot be read"), hint)
    for_person = rules.needs_the_person(takeover.config, verified)
    is_the_persons = for_person or takeover.config.run.reviewer == PERSON  # who may want to commit a fix there
    copy = review_copy.Copy(lane.worktree) if is_the_persons else review_copy.make(takeover, lane, verified)
    job = job_files.new_lane_job(ws, "reviewer", lane, copy.folder)
    job.for_person = for_person
    returns = _returns_since_verdict(lane)
    clashed_with = dict.fromkeys(number for back in returns for number in back.others)
    briefs.write(
        takeover,
        job,
        "reviewer",
        lane=lane,
        log=log,
        copy=copy,
        verified=verified,
        patches=_write_patches(ws, job, lane, verified),
        shows=[_with_copied_pictures(job, number, show) for number, show in enumerate(verified.shows, 1)],
        notes=list(dict.fromkeys(event.notice for event in lane.this_round if isinstance(event, e.Noted))),
        returns=returns,
        rest_of_log=briefs.rest_of_log(log, [todo for todo in log.todos if todo.id in lane.work.claimed_ids]),
        surprises=scope.surprises(ws, lane, verified.changes),
        others=[takeover.state.lanes[number] for number in clashed_with],
        remembered=takeover.memory.earlier_decisions(ws, lane, [*lane.work.declared, *paths_of(verified.changes)]),
        attachments=briefs.attachments(ws, job, log),
    )
    return job


def _write_patches(ws: Workspace, job: Job, lane: Lane, verified: e.Verified) -> Patches:
    def since(name: str, old: str) -> Patch:
        return _write_patch(job, name, findings.patch(ws, lane, old, lane.head))

    proof = verified.proof
    tests = fix = resolution = None
    if proof.tests and (proof.failure or proof.lost_count or proof.cannot_fail):
        tests = _write_patch(job, "tests", diffs.patch(ws.git, verified.base, lane.head, ws.config.dir, proof.tests))
    if lane.review.judged_head:
        fix = since("fix", _as_last_judged(ws, lane, verified.base))
    elif lane.is_undo and verified.base == lane.opened.base:
        resolution = since("resolution", lane.opened.start)
    return Patches(since("change", verified.base), tests, fix, resolution)


def _with_copied_pictures(job: Job, number: int, show: BeforeAndAfter) -> BeforeAndAfter:
    """Ours are in the user's checkout, which a brief never names."""

    def copied(shot: Shot, side: str) -> Shot:
        folder = Path(job.folder, f"show-{number}", side)
        if shot.pictures:
            shutil.copytree(shot.folder, folder)
        return replace(shot, folder=os.path.relpath(folder, job.cwd))

    return replace(show, before=copied(show.before, "before"), after=copied(show.after, "after"))


def _as_last_judged(ws: Workspace, lane: Lane, base: str) -> str:
    """The work that was last reviewed, on top of the lane's present `base`, with markers where that conflicts.

    So what has landed meanwhile is no part of the difference to the lane's head, and how a conflict was resolved is.
    """
    review = lane.review
    if review.judged_base == base or not repository.commit(ws.git, review.judged_base):
        return review.judged_head
    changelogs = shared_files.changelogs(ws.config, lane.changed_paths)
    tree = merging.apply_diff(ws.git, review.judged_base, review.judged_head, base, ws.config.dir, changelogs).tree
    return findings.add_to(ws, tree, lane, review.judged_base, review.judged_head)


def _returns_since_verdict(lane: Lane) -> list[e.Returned]:
    """With the verdict itself, if that sent the work back. All before it has been dealt with."""
    found: list[e.Returned] = []
    for event in lane.history:
        if isinstance(event, e.Approved) or (isinstance(event, e.Returned) and event.cause == "review"):
            found = []
        if isinstance(event, e.Returned):
            found.append(event)
    return found


def _write_patch(job: Job, name: str, text: str) -> Patch:
    file = Path(job.folder, f"{name}.patch")
    files.replace(file, text.encode(errors="surrogateescape"))
    return Patch(os.path.relpath(file, job.cwd), text if len(text) <= _LONGEST_PATCH else "", not text)

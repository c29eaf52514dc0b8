"""The work that a lane starts from, when there is some: an earlier lane's, a revert, or a branch that its log names."""

from contextlib import suppress
from typing import NamedTuple

from handoff_takeover.core import findings
from handoff_takeover.core.journal import events as e
from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.lanes import reverting, shared_files, unfit
from handoff_takeover.core.takeover import Takeover
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.errors import UsageError, WaitingError
from handoff_takeover.git import diffs, merging, remotes, repository, working_tree
from handoff_takeover.git.paths import paths_of, paths_outside
from handoff_takeover.git.remotes import Remote
from handoff_takeover.git.repository import HEADS
from handoff_takeover.git.runner import Git
from handoff_takeover.logs.model import Log, Todo
from handoff_takeover.notice import Notice
from handoff_takeover.phrases import Words, listed, phrase, term, with_placeholders
from handoff_takeover.text import takeover_command

_WRITTEN_BY_INIT = ("handoff.toml", ".claude", ".agents")  # that is nobody's started work


class Start(NamedTuple):
    commit: str
    origin: Words = ""  # where the work in it comes from
    undoes: tuple[int, ...] = ()  # see `Opened`
    attachments: tuple[str, ...] = ()  # the same


def find(takeover: Takeover, topic: str, tip: str) -> Start:
    log = takeover.ws.handoffs.get(topic)
    if log and log.undo:
        return _from_revert(takeover, log, log.undo, tip)
    return _from_earlier_lane(takeover.ws, topic, tip) or _from_started_branch(takeover, topic, tip) or Start(tip)


def carry_over(ws: Workspace, old: str, new: str, tip: str, lane: Lane) -> tuple[str, list[str]]:
    """A commit on `tip` with what has changed from `old` to `new`, and the files in which that conflicts."""
    changelogs = shared_files.changelogs(ws.config, paths_of(repository.changes(ws.git, old, new)))
    tree, conflicts = merging.apply_diff(ws.git, old, new, tip, ws.config.dir, changelogs)
    tree = findings.add_to(ws, tree, lane, old, new)
    subject = ws.subjects.of_work(lane.topic, "carry earlier work over")
    return merging.commit_tree(ws.git, tree, [tip], subject), conflicts


def about_missing_branch(takeover: Takeover, log: Log, opened: e.Opened) -> list[e.Noted]:
    """A branch that is gone has most often been merged. But it may only not have been fetched."""
    git = takeover.git
    if opened.origin or not _names_started_work(takeover, log) or _find_branch(git, log.branch)[0] or not git("remote"):
        return []
    message = phrase(
        "its log names the branch {branch}, which this clone does not have, so it starts without that work",
        branch=log.branch,
    )
    hint = phrase(
        "if a remote has it, a fetch is needed: run `git fetch`, then `takeover tell` the topic to merge that branch"
    )
    return [e.Noted(Notice(message, hint), lane=opened.lane)]


def _from_revert(takeover: Takeover, log: Log, todo: Todo, tip: str) -> Start:
    ws = takeover.ws
    latest = ws.state.latest.get(log.topic)
    lanes = reverting.landings(ws.state, latest) if latest else []
    if not lanes:
        drop = with_placeholders(takeover_command("drop", f"{log.topic}#{todo.id}", "--why", "TEXT"), "TEXT")
        hint = phrase("run the takeover where it was landed, or give the undo up with `{command}`", command=drop)
        raise WaitingError(phrase("{id} is to undo a landing that this clone has not made", id=todo.id), hint)
    tree, conflicts = reverting.without(takeover, lanes, tip)
    start = merging.commit_tree(ws.git, tree, [tip], ws.subjects.of_work(log.topic, "revert"))
    origin = phrase("a revert of its landing")
    if conflicts:
        origin = phrase("a revert of its landing, which conflicts in {conflicts}", conflicts=listed(conflicts, 20))
    return Start(start, origin, tuple(lane.number for lane in lanes))


def _from_earlier_lane(ws: Workspace, topic: str, tip: str) -> Start | None:
    """After `retry`: the work that was undone or abandoned."""
    lane = ws.state.latest.get(topic)
    work = _work_of(ws.git, lane) if lane else None
    if not lane or not work or not repository.commit(ws.git, work[0]):  # git may have pruned it
        return None
    start, conflicts = carry_over(ws, *work, tip, lane)
    conflicts = sorted({*conflicts, *diffs.Added(ws.git, tip, start).files_with(diffs.MARKER.search)})
    marked = phrase("; conflict markers are left in {conflicts}", conflicts=listed(conflicts, 20)) if conflicts else ""
    how = term(lane.phase)
    if lane.phase == "undone" and not lane.landing.revert:
        how = phrase("taken off the target")
    return Start(start, phrase("an earlier lane, which was {how}{marked}", how=how, marked=marked))


def _work_of(git: Git, lane: Lane) -> tuple[str, str] | None:
    """Two commits, whose difference is the work of a lane that has stopped. None if that work is not wanted again."""
    landing = lane.landing
    if landing.closed_as or lane.was_given_up_by_us:
        return None
    if lane.phase == "undone" and landing.revert:
        return landing.revert, f"{landing.revert}^"
    if lane.phase == "undone":
        return f"{landing.merge}^1", landing.merge
    if lane.phase == "abandoned" and not lane.is_undo and (tip := repository.tip(git, lane.branch)):
        return repository.merge_base(git, lane.base, tip), tip
    return None


def _from_started_branch(takeover: Takeover, topic: str, tip: str) -> Start | None:
    git = takeover.git
    log = takeover.ws.handoffs.get(topic)
    if not log or not _names_started_work(takeover, log):
        return None
    remote = takeover.ws.target.remote
    if remote:
        _fetch_branch(git, remote, log.branch)
    start, name = _find_branch(git, log.branch)
    if not start:
        _require_no_fetch(git, log, is_fetched=bool(remote))
        return None
    attachments = tuple(repository.entries(git, start, [takeover.ws.handoffs.place_of(topic)]))
    if adopted := _adopt_edits(takeover, log, start):
        origin = phrase("the branch {branch}, with its uncommitted edits", branch=name)
        return Start(adopted, origin, attachments=attachments)
    if repository.contains(git, tip, start):
        return None
    return Start(start, phrase("the branch {branch}", branch=name), attachments=attachments)


def _names_started_work(takeover: Takeover, log: Log) -> bool:
    """Every handoff records the branch that it was written on. The default branch is nobody's unfinished work."""
    earlier = takeover.state.latest.get(log.topic)
    has_landed_it = earlier and earlier.landing.merge and not earlier.landing.closed_as
    if has_landed_it or log.branch in ("", takeover.target):
        return False
    trunks = [takeover.target, repository.default_branch(takeover.git)]
    on_remotes = [f"{remote}/{name}" for remote in takeover.git("remote").split() for name in trunks]
    return log.branch not in trunks + on_remotes


def _fetch_branch(git: Git, remote: Remote, branch: str) -> None:
    if not repository.tip(git, branch) and git.ok("check-ref-format", HEADS + branch):
        with suppress(UsageError):  # the remote has no such branch
            remote.fetch(branch.removeprefix(f"{remote.name}/"))


def _find_branch(git: Git, name: str) -> tuple[str, str]:
    """Its tip, and its name here. A local branch comes before a remote's."""
    if tip := repository.tip(git, name):
        return tip, name
    return remotes.find_branch(git, name)


def _require_no_fetch(git: Git, log: Log, *, is_fetched: bool) -> None:
    """The log shows that the work is elsewhere if it names a remote's branch, or a commit that we never had."""
    names = git("remote").split()
    names_a_remote = any(log.branch.startswith(f"{remote}/") for remote in names)
    if names_a_remote or (names and not is_fetched and log.commit and not repository.commit(git, log.commit)):
        message = phrase(
            "work was begun on {branch}, which this clone does not have, so a fetch is needed", branch=log.branch
        )
        hint = phrase("run `git fetch`; if that branch is gone for good, take it out of {path}", path=log.path)
        raise WaitingError(message, hint)


def _adopt_edits(takeover: Takeover, log: Log, start: str) -> str:
    """A commit of the edits in the checkout that has the log's branch, if there are any. That checkout is only read."""
    worktrees = takeover.ws.worktrees
    checkouts = [path for path, branch in worktrees.all() if branch == log.branch]
    if not checkouts or not worktrees.owns(checkouts[0]):
        return ""
    git = takeover.git.at(checkouts[0])
    edits = _started_edits(git, takeover.config.dir)
    if not edits:
        return ""
    if not takeover.options.adopt:
        message = phrase(
            "work was begun on {branch}, which has uncommitted edits: {edits}", branch=log.branch, edits=listed(edits)
        )
        raise WaitingError(message, phrase("commit them, or run again with --adopt to copy them into the lane"))
    subject = takeover.ws.subjects.of_work(log.topic, f"uncommitted edits from {log.branch}")
    return merging.commit_tree(git, merging.snapshot(git, edits), [start], subject)


def _started_edits(git: Git, handoffs: str) -> list[str]:
    edits = paths_of(repository.dirty(git))
    for ours in (handoffs, *_WRITTEN_BY_INIT):
        edits = paths_outside(edits, ours)
    return [path for path in edits if not working_tree.is_cache(path) and not unfit.flaw_of(git.folder, path)]

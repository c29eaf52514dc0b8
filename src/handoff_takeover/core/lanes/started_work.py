"""The work that was begun before the handoff: on a branch that its log names, or in a detached worktree."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from handoff_takeover.core.journal import events as e
from handoff_takeover.core.lanes import unfit
from handoff_takeover.core.takeover import Takeover
from handoff_takeover.errors import UsageError, WaitingError
from handoff_takeover.git import merging, remotes, repository, working_tree
from handoff_takeover.git.paths import paths_of, paths_outside
from handoff_takeover.git.remotes import Remote
from handoff_takeover.git.repository import HEADS
from handoff_takeover.git.runner import Git
from handoff_takeover.logs.model import Log
from handoff_takeover.notice import Notice
from handoff_takeover.phrases import Words, listed, phrase

_WRITTEN_BY_INIT = ("handoff.toml", ".claude", ".agents")  # that is nobody's started work


class Start(NamedTuple):
    commit: str
    origin: Words = ""  # where the work in it comes from
    undoes: tuple[int, ...] = ()  # see `Opened`
    attachments: tuple[str, ...] = ()  # the same


class _Started(NamedTuple):
    """Work that the conversation which wrote the handoff had begun."""

    commit: str
    name: str  # of its branch, or else of its worktree
    origin: Words
    checkout: Path | None  # where it may have uncommitted edits


def find(takeover: Takeover, topic: str, tip: str) -> Start | None:
    git = takeover.git
    log = takeover.ws.handoffs.get(topic)
    if not log or _has_landed_its_start(takeover, log):
        return None
    if not _names_started_branch(takeover, log):
        return _from_detached_worktree(takeover, log, tip)
    remote = takeover.ws.target.remote
    if remote:
        _fetch_branch(git, remote, log.branch)
    start, name = _find_branch(git, log.branch)
    if not start:
        _require_no_fetch(git, log, is_fetched=bool(remote))
        return None
    checkout = next((path for path, branch in takeover.ws.worktrees.all() if branch == log.branch), None)
    origin = phrase("the branch {branch}", branch=name)
    return _from_started_work(takeover, log, tip, _Started(start, name, origin, checkout))


def _from_detached_worktree(takeover: Takeover, log: Log, tip: str) -> Start | None:
    """Git may have given the worktree's name to another since, so its edits count only while it is at that commit."""
    start = log.detached and repository.commit(takeover.git, log.detached)
    if not start:
        return None
    checkout = takeover.ws.worktrees.named(log.worktree)
    if checkout and repository.commit(takeover.git.at(checkout), "HEAD") != start:
        checkout = None
    origin = phrase("the worktree {name}", name=log.worktree)
    return _from_started_work(takeover, log, tip, _Started(start, log.worktree, origin, checkout))


def _from_started_work(takeover: Takeover, log: Log, tip: str, started: _Started) -> Start | None:
    attachments = tuple(repository.entries(takeover.git, started.commit, [takeover.ws.handoffs.place_of(log.topic)]))
    if adopted := _adopt_edits(takeover, log, started):
        origin = phrase("{origin}, with its uncommitted edits", origin=started.origin)
        return Start(adopted, origin, attachments=attachments)
    if repository.contains(takeover.git, tip, started.commit):
        return None
    return Start(started.commit, started.origin, attachments=attachments)


def _has_landed_its_start(takeover: Takeover, log: Log) -> bool:
    earlier = takeover.state.latest.get(log.topic)
    return bool(earlier and earlier.landing.merge and not earlier.landing.closed_as)


def _names_started_branch(takeover: Takeover, log: Log) -> bool:
    """Every handoff records the branch that it was written on. The default branch is nobody's unfinished work."""
    if log.branch in ("", takeover.target):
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


def _adopt_edits(takeover: Takeover, log: Log, started: _Started) -> str:
    """A commit of the edits in the checkout that has the started work, if there are any. That checkout is only read."""
    if not started.checkout or not takeover.ws.worktrees.owns(started.checkout):
        return ""
    git = takeover.git.at(started.checkout)
    edits = _started_edits(git, takeover.config.dir)
    if not edits:
        return ""
    if not takeover.options.adopt:
        message = phrase(
            "work was begun on {branch}, which has uncommitted edits: {edits}", branch=started.name, edits=listed(edits)
        )
        raise WaitingError(message, phrase("commit them, or run again with --adopt to copy them into the lane"))
    subject = takeover.ws.subjects.of_work(log.topic, f"uncommitted edits from {started.name}")
    return merging.commit_tree(git, merging.snapshot(git, edits), [started.commit], subject)


def _started_edits(git: Git, handoffs: str) -> list[str]:
    edits = paths_of(repository.dirty(git))
    for ours in (handoffs, *_WRITTEN_BY_INIT):
        edits = paths_outside(edits, ours)
    return [path for path in edits if not working_tree.is_cache(path) and not unfit.flaw_of(git.folder, path)]


def about_missing_branch(takeover: Takeover, log: Log, opened: e.Opened) -> list[e.Noted]:
    """A branch that is gone has most often been merged. But it may only not have been fetched."""
    git = takeover.git
    is_expected = not _has_landed_its_start(takeover, log) and _names_started_branch(takeover, log)
    if opened.origin or not is_expected or _find_branch(git, log.branch)[0] or not git("remote"):
        return []
    message = phrase(
        "its log names the branch {branch}, which this clone does not have, so it starts without that work",
        branch=log.branch,
    )
    hint = phrase(
        "if a remote has it, a fetch is needed: run `git fetch`, then `takeover tell` the topic to merge that branch"
    )
    return [e.Noted(Notice(message, hint), lane=opened.lane)]

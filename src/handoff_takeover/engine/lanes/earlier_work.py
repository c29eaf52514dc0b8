"""The work that a lane starts from, when there is some: an earlier lane's, or a branch that its log names."""

from contextlib import suppress

from handoff_takeover.engine import subjects
from handoff_takeover.engine.context import Takeover
from handoff_takeover.engine.journal import events as e
from handoff_takeover.engine.lanes import shared_files, unfit
from handoff_takeover.engine.workspace import Workspace
from handoff_takeover.errors import UsageError, WaitingError
from handoff_takeover.git import diffs, merging, remotes, repository, working_tree
from handoff_takeover.git.runner import Git
from handoff_takeover.language import term, tr
from handoff_takeover.logs.model import Log
from handoff_takeover.text import listed

_OURS = ("handoff.toml", ".claude", ".agents")  # what `handoff init` writes is no started work


def find(takeover: Takeover, topic: str, tip: str) -> tuple[str, str]:
    """The lane's first commit, and in words where that comes from."""
    return _earlier_lane(takeover.ws, topic, tip) or _started_branch(takeover, topic, tip) or (tip, "")


def carried(ws: Workspace, old: str, new: str, tip: str, topic: str) -> tuple[str, list[str]]:
    union = shared_files.changelogs(ws.config, (path for _, path in repository.changes(ws.git, old, new)))
    tree, conflicts = merging.carry(ws.git, old, new, tip, ws.config.dir, union)
    return merging.commit_tree(
        ws.git, tree, [tip], subjects.of_work(ws.style, topic, "carry earlier work over")
    ), conflicts


def _earlier_lane(ws: Workspace, topic: str, tip: str) -> tuple[str, str] | None:
    """After `retry`: the work that was undone or abandoned."""
    lane = ws.state.latest.get(topic)
    if lane is None or lane.closed_as or (lane.abandoned and lane.abandoned.why):
        return None
    if lane.phase == "undone":
        old, new = (lane.revert, f"{lane.revert}^") if lane.revert else (f"{lane.merge}^1", lane.merge)
    elif lane.phase == "abandoned" and (new := repository.tip(ws.git, lane.branch)):
        old = repository.fork_point(ws.git, lane.base, new)
    else:
        return None
    if not repository.commit(ws.git, old):  # git has pruned it
        return None
    start, conflicts = carried(ws, old, new, tip, topic)
    conflicts = sorted({*conflicts, *diffs.Added(ws.git, tip, start).files_with(diffs.MARKER.search)})
    marked = tr("; conflict markers are left in {conflicts}", conflicts=listed(conflicts, 20)) if conflicts else ""
    how = tr("taken off the target") if lane.phase == "undone" and not lane.revert else term(lane.phase)
    return start, tr("an earlier lane, which was {how}{marked}", how=how, marked=marked)


def unfound(takeover: Takeover, log: Log, opened: e.Opened) -> list[e.Noted]:
    """A branch that is gone has most often been merged. But it may only not have been fetched."""
    git = takeover.git
    if opened.origin or not _names_work(takeover, log) or _branch(git, log.branch)[0] or not git("remote"):
        return []
    message = tr(
        "its log names the branch {branch}, which this clone does not have, so it starts without that work",
        branch=log.branch,
    )
    hint = tr(
        "if a remote has it, a fetch is needed: run `git fetch`, then `takeover tell` the topic to merge that branch"
    )
    return [e.Noted(message, hint, lane=opened.lane)]


def _names_work(takeover: Takeover, log: Log) -> bool:
    """Every handoff records the branch that it was written on. The default branch is nobody's unfinished work."""
    earlier = takeover.state.latest.get(log.topic)
    if log.branch in ("", takeover.target) or (earlier and earlier.merge and not earlier.closed_as):
        return False
    ours = (takeover.target, repository.default_branch(takeover.git))
    return log.branch not in (
        *ours,
        *(f"{remote}/{name}" for remote in takeover.git("remote").split() for name in ours),
    )


def _branch(git: Git, name: str) -> tuple[str, str]:
    return (start, name) if (start := repository.tip(git, name)) else remotes.find_branch(git, name)


def _started_branch(takeover: Takeover, topic: str, tip: str) -> tuple[str, str] | None:
    git, log, remote = takeover.git, takeover.ws.folder.get(topic), takeover.ws.remote
    if not log or not _names_work(takeover, log):
        return None
    if remote and not repository.tip(git, log.branch) and git.ok("check-ref-format", repository.HEADS + log.branch):
        with suppress(UsageError):  # the remote has no such branch
            remote.fetch(log.branch.removeprefix(f"{remote.name}/"))
    start, name = _branch(git, log.branch)
    if not start:
        _require_no_fetch(git, log, is_fetched=bool(remote))
        return None
    if adopted := _uncommitted(takeover, log, start):
        return adopted, tr("the branch {branch}, with its uncommitted edits", branch=name)
    return None if repository.contains(git, tip, start) else (start, tr("the branch {branch}", branch=name))


def _require_no_fetch(git: Git, log: Log, *, is_fetched: bool) -> None:
    """The log shows that the work is elsewhere if it names a remote's branch, or a commit that we never had."""
    names = git("remote").split()
    is_remote = any(log.branch.startswith(f"{remote}/") for remote in names)
    if is_remote or (names and log.commit and not is_fetched and not repository.commit(git, log.commit)):
        hint = tr("run `git fetch`; if that branch is gone for good, take it out of {path}", path=log.path)
        raise WaitingError(
            tr("work was begun on {branch}, which this clone does not have, so a fetch is needed", branch=log.branch),
            hint,
        )


def _uncommitted(takeover: Takeover, log: Log, start: str) -> str:
    """A commit of the edits in the checkout that has the log's branch. That checkout is only read."""
    checkout = next((found for found in takeover.ws.worktrees.all() if found.branch == log.branch), None)
    if not checkout or not takeover.ws.worktrees.owns(checkout.path):
        return ""
    git = takeover.git.at(checkout.path)
    aside = (takeover.config.dir, *_OURS)
    edits = [path for _, path in repository.dirty(git) if not any(repository.inside(path, name) for name in aside)]
    edits = [path for path in edits if not working_tree.is_cache(path) and not unfit.why(git.folder, path)]
    if edits and not takeover.options.adopt:
        raise WaitingError(
            tr(
                "work was begun on {branch}, which has uncommitted edits: {edits}",
                branch=log.branch,
                edits=listed(edits),
            ),
            tr("commit them, or run again with --adopt to copy them into the lane"),
        )
    message = subjects.of_work(takeover.ws.style, log.topic, f"uncommitted edits from {log.branch}")
    return merging.commit_tree(git, merging.snapshot(git, edits), [start], message) if edits else ""

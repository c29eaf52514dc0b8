"""The work that a lane starts from, when there is some: an earlier lane's, or a branch that its log names."""

from handoff_takeover.engine import subjects
from handoff_takeover.engine.context import Takeover
from handoff_takeover.engine.lanes import shared_files, unfit
from handoff_takeover.engine.workspace import Workspace
from handoff_takeover.errors import WaitingError
from handoff_takeover.git import diffs, merging, repository, working_tree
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


def _started_branch(takeover: Takeover, topic: str, tip: str) -> tuple[str, str] | None:
    log, earlier = takeover.ws.folder.get(topic), takeover.state.latest.get(topic)
    if not log or log.branch in ("", takeover.target) or (earlier and earlier.merge and not earlier.closed_as):
        return None
    # Every handoff records the branch that it was written on. The default branch is nobody's unfinished work.
    if not (start := repository.tip(takeover.git, log.branch)) or log.branch == repository.default_branch(takeover.git):
        return None
    if adopted := _uncommitted(takeover, log, start):
        return adopted, tr("the branch {branch}, with its uncommitted edits", branch=log.branch)
    return (
        None if repository.contains(takeover.git, tip, start) else (start, tr("the branch {branch}", branch=log.branch))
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

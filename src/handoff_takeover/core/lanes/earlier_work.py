"""The work that a lane starts from, when there is some: an earlier lane's, a revert, or its `started_work`."""

from handoff_takeover.core import findings
from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.lanes import reverting, shared_files, started_work
from handoff_takeover.core.lanes.started_work import Start
from handoff_takeover.core.takeover import Takeover
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.errors import WaitingError
from handoff_takeover.git import diffs, merging, repository
from handoff_takeover.git.paths import paths_of
from handoff_takeover.git.runner import Git
from handoff_takeover.logs.model import Log, Todo
from handoff_takeover.phrases import listed, phrase, term, with_placeholders
from handoff_takeover.text import takeover_command


def find(takeover: Takeover, topic: str, tip: str) -> Start:
    log = takeover.ws.handoffs.get(topic)
    if log and log.undo:
        return _from_revert(takeover, log, log.undo, tip)
    return _from_earlier_lane(takeover.ws, topic, tip) or started_work.find(takeover, topic, tip) or Start(tip)


def carry_over(ws: Workspace, old: str, new: str, tip: str, lane: Lane) -> tuple[str, list[str]]:
    """A commit on `tip` with what has changed from `old` to `new`, and the files in which that conflicts."""
    changelogs = shared_files.changelogs(ws.config, paths_of(repository.changes(ws.git, old, new)))
    tree, conflicts = merging.apply_diff(ws.git, old, new, tip, ws.config.dir, changelogs)
    tree = findings.add_to(ws, tree, lane, old, new)
    subject = ws.subjects.of_work(lane.topic, "carry earlier work over")
    return merging.commit_tree(ws.git, tree, [tip], subject), conflicts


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

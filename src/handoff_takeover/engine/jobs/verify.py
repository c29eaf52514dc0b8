"""From a builder's word to a commit that is worth a review."""

import re
from collections.abc import Iterator

from handoff_takeover import files
from handoff_takeover.engine.checks import commands
from handoff_takeover.engine.context import Takeover
from handoff_takeover.engine.jobs import briefs
from handoff_takeover.engine.journal import events as e
from handoff_takeover.engine.journal.state import Lane
from handoff_takeover.engine.lanes import checkout_watch, leftovers
from handoff_takeover.engine.lanes.worktree import ensure_worktree
from handoff_takeover.engine.workspace import Workspace
from handoff_takeover.git import repository, worktrees
from handoff_takeover.git.runner import Git, GitError
from handoff_takeover.logs import entries
from handoff_takeover.logs.entries import Line
from handoff_takeover.planning import globs
from handoff_takeover.text import listed, one_line

_NOT_THE_BUILDERS = re.compile(r"\.lock|failed to (sign|write)|No space left|Read-only file")


def verify(takeover: Takeover, lane: Lane) -> None:
    git = ensure_worktree(takeover, lane)
    if lane.phase == "built":
        back = _commit(takeover.ws, lane, git)
    else:  # a kill or a stall interrupted the checks
        leftovers.set_aside(takeover.ws, lane, git, "a check", ignored_is_generated=True)
        back = None
    back = back or _check(takeover, lane, git)
    if back:
        takeover.ws.send_back(lane, back)


def _commit(ws: Workspace, lane: Lane, git: Git) -> e.Returned | None:
    untouched = [path for path, was in lane.unmarked.items() if files.signature(git.folder / path) == was]
    if untouched := untouched and [path for path in worktrees.unmerged(git) if path in untouched]:
        return e.Returned("verify", f"the conflict in {listed(untouched)} is not resolved")
    summary = "; ".join(todo.text for todo in lane.claimed) or "work so far"
    try:
        ignored = worktrees.commit_all(
            git, ws.config.subject(f"{lane.topic}: {summary}"), leftovers.still_generated(git, lane)
        )
    except GitError as error:
        if _NOT_THE_BUILDERS.search(error.output):
            raise
        advice = "If it is the message that was refused, commit the work yourself; `commit_prefix` changes ours."
        return e.Returned(
            "verify", f"git refused the commit: {one_line(error.output, 200)}", f"{error.output}\n\n{advice}"
        )
    _ask_about_blocked(ws, lane)
    ignored = [path for path in ignored if path not in lane.generated]
    committed = e.Committed(repository.commit(git, "HEAD"), ignored, lane=lane.number)
    ws.journal.record(committed, *checkout_watch.compare(ws, lane))
    return None


def _check(takeover: Takeover, lane: Lane, git: Git) -> e.Returned | None:
    if lane.built.malformed:
        return e.Returned("verify", lane.built.malformed)
    if not lane.claimed:
        return e.Returned("blocked", "every todo is blocked")
    base = repository.fork_point(git, takeover.tip(), lane.head)  # the builder may have merged the target itself
    if not repository.contains(git, base, lane.base):
        base = lane.base
        if not repository.contains(git, lane.head, base):
            return e.Returned("verify", f"the lane no longer holds {takeover.target} at {base[:7]}", merge=True)
    changes = repository.changes(git, base, lane.head)
    trouble = f" ({lane.built.trouble})" if lane.built.trouble else ""
    if fault := _fault(takeover.ws, lane, git, base, changes):
        return e.Returned("verify", fault + trouble)
    ran: list[e.CheckResult] = []
    for command in dict.fromkeys([takeover.config.checks.test, *lane.checks]):
        if command and not e.failure(ran):
            ran.append(commands.run(takeover, command, git.folder, lane.topic, lane.opened.port, lane))
    if ran:
        leftovers.set_aside(takeover.ws, lane, git, "a check", ignored_is_generated=True)
    if broken := e.failure(ran):
        return e.Returned("verify", broken.verdict + trouble, broken.evidence())
    verified = e.Verified(base, changes, ran, lane=lane.number)
    takeover.record(verified, e.Posted(briefs.reviewer_job(takeover, lane, verified), lane=lane.number))
    takeover.record(*_remarks(takeover.ws, lane))
    return None


def _remarks(ws: Workspace, lane: Lane) -> Iterator[e.Noted]:
    """What does not stop the work, but what the person would want to know of it."""
    if lane.built.trouble:
        yield e.Noted(f"its builder did not end well ({lane.built.trouble})", "the reviewer is told", lane=lane.number)
    if lost := [path for _, path in lane.changes if repository.inside(path, ws.config.dir)]:
        hint = f"{ws.config.dir} is taken from the target; the change is in the commit {lane.head[:7]}"
        yield e.Noted(f"its change to {listed(lost)} does not land", hint, lane=lane.number)


def _fault(ws: Workspace, lane: Lane, git: Git, base: str, changes: list[repository.Change]) -> str:
    """What is wrong with the commit that git alone can show."""
    paths = [path for _, path in changes if not repository.inside(path, ws.config.dir)]
    if not paths:
        results = (lane.results[todo.id] for todo in lane.claimed)
        excused = all(result.result == "no_change" and result.note.strip() for result in results)
        return "" if excused else "nothing was changed"
    for todo in lane.todos.values():
        # One todo's `avoid` does not forbid what another todo of the lane is to change.
        theirs = [path for other in lane.todos.values() if other is not todo for path in other.files]
        forbidden = [path for path in paths if any(globs.covers(pattern, path) for pattern in todo.avoid)]
        if forbidden := [path for path in forbidden if path not in theirs]:
            return f"it changes {listed(forbidden)}, which {todo.id} says to avoid"
    if nested := worktrees.nested(git, paths):
        return f"{listed(nested)} is a git repository of its own: `git rm --cached` it, and move its .git away"
    marked = [path for path in repository.with_markers(ws.git, base, lane.head) if path in paths]
    return f"conflict markers are left in {listed(marked)}" if marked else ""


def _ask_about_blocked(ws: Workspace, lane: Lane) -> None:
    """A todo that the builder calls blocked becomes a question on that todo alone."""
    blocked = [result for result in lane.results.values() if result.result == "blocked"]
    folder, entry_id = ws.folder, f"{lane.opened.at:.3f}-{lane.attempt}"
    if not blocked:
        return
    with folder.lock():
        log = folder.require(lane.topic)
        if entry_id not in log.entry_ids:
            questions = [
                Line(
                    log.next_id("Q", number),
                    entries.inert(f"{result.id} is blocked: {result.note or 'the builder gave no reason'}"),
                    fields=[("decider", "user"), ("blocks", result.id)],
                )
                for number, result in enumerate(blocked)
            ]
            language = ws.config.language
            folder.append(log, entries.render("question", language, attributes={"id": entry_id}, questions=questions))

"""From a builder's word to a commit that is worth a review."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext

from handoff_takeover import files
from handoff_takeover.engine import subjects
from handoff_takeover.engine.checks import hooks, setup
from handoff_takeover.engine.context import Takeover
from handoff_takeover.engine.jobs import briefs, testing
from handoff_takeover.engine.journal import events as e
from handoff_takeover.engine.journal.lane import Lane
from handoff_takeover.engine.lanes import checkout_watch, intake, scope
from handoff_takeover.engine.lanes.staging import Refused
from handoff_takeover.engine.lanes.worktree import ensure_worktree, set_up_again
from handoff_takeover.engine.proof import rules, square
from handoff_takeover.engine.workspace import Workspace
from handoff_takeover.git import diffs, repository, working_tree
from handoff_takeover.language import tr
from handoff_takeover.logs import entries
from handoff_takeover.logs.entries import Line
from handoff_takeover.text import listed


def verify(takeover: Takeover, lane: Lane) -> None:
    ws, tip, had_lost_one = takeover.ws, takeover.tip(), lane.has_lost_a_folder
    if ensure_worktree(takeover, lane) and lane.phase == "built":
        back: e.Returned | None = e.Returned(
            "verify" if had_lost_one else "outdated", tr("its worktree was deleted, with any work that was uncommitted")
        )
    elif lane.phase == "built" or repository.commit(ws.git.at(lane.worktree), "HEAD") != lane.head:
        with _turn_for_hook(takeover, lane):
            back = _take(ws, lane, tip)
    else:  # a kill or a stall interrupted the checks
        back = None
    if back := back or _check(takeover, lane, tip):
        ws.send_back(lane, back)


def _turn_for_hook(takeover: Takeover, lane: Lane) -> AbstractContextManager[object]:
    """A `pre-commit` hook may run the tests, and must not do so beside the gate."""
    return takeover.turns.take(takeover.ends_with(lane)) if hooks.exists(takeover.ws, "pre-commit") else nullcontext()


def _take(ws: Workspace, lane: Lane, tip: str) -> e.Returned | None:
    git = ws.git.at(lane.worktree)
    notes, stashes = checkout_watch.compare(ws, lane)
    ws.journal.record(*notes)
    untouched = [path for path, was in lane.unmarked.items() if files.signature(git.folder / path) == was]
    if untouched := untouched and [path for path in working_tree.unmerged(git) if path in untouched]:
        return e.Returned("verify", tr("the conflict in {untouched} is not resolved", untouched=listed(untouched)))
    if stashes:
        advice = tr(
            "Bring it back with `git stash apply {stashes}` if it is needed. Never pop: the stash is shared.",
            stashes=stashes[0],
        )
        return e.Returned("verify", tr("its builder left work in the stash {stashes}", stashes=stashes[0][:12]), advice)
    try:
        ignored = intake.take(ws, lane, tip, _subject(ws, lane))
    except Refused as refusal:
        return e.Returned("verify", refusal.summary, refusal.advice)
    _ask_about_blocked(ws, lane)
    ws.journal.record(e.Committed(repository.commit(git, "HEAD"), ignored, lane=lane.number))
    return None


def _subject(ws: Workspace, lane: Lane) -> str:
    """The log's own is for the first commit alone: a release tool makes a changelog line of each."""
    if lane.start == lane.opened.start and not lane.head and (given := subjects.given(ws.folder.get(lane.topic))):
        return given
    return subjects.of_work(ws.style, lane.topic, "; ".join(todo.text for todo in lane.claimed) or "work so far")


def _check(takeover: Takeover, lane: Lane, tip: str) -> e.Returned | None:
    ws = takeover.ws
    if lane.built.malformed:
        return e.Returned("verify", lane.built.malformed)
    if not lane.claimed:
        return e.Returned("blocked", tr("every todo is blocked"))
    base = intake.base_of(ws.git, lane, lane.head, tip)
    if not repository.contains(ws.git, base, lane.base):
        return e.Returned(
            "verify",
            tr("the lane no longer holds {target} at {base}", target=takeover.target, base=lane.base[:7]),
            merge=True,
        )
    changes = repository.changes(ws.git, base, lane.head)
    trouble = f" ({lane.built.trouble})" if lane.built.trouble else ""
    if fault := _fault(ws, lane, base, changes):
        return e.Returned("verify", fault + trouble)
    if ws.config.checks.setup and setup.depends_on(ws, [path for _, path in changes]):
        set_up_again(takeover, lane)  # a builder in a sandbox can name a new dependency, but cannot install it
    tested = testing.run(takeover, lane, base, tip, changes)
    if tested.back:
        return tested.back
    proof = square.measure(takeover, lane, base, changes, tested.commit)
    if not ws.worktrees.owns(lane.worktree):
        return None  # it was deleted meanwhile. The next turn makes it again
    if rules.needs_a_test(
        ws.config.checks, lane, proof, [p for _, p in changes if not repository.inside(p, ws.config.dir)]
    ):
        evidence = (
            tr("The old tests fail on your code, too:\n{evidence}", evidence=proof.failure.evidence())
            if proof.failure
            else ""
        )
        return e.Returned("untested", tr("no test fails without this change"), evidence)
    verified = e.Verified(base, changes, tested.ran, proof, lane=lane.number)
    takeover.record(verified, e.Posted(briefs.reviewer_job(takeover, lane, verified), lane=lane.number))
    takeover.record(*_remarks(lane, ws.config.dir))
    return None


def _remarks(lane: Lane, handoffs: str) -> Iterator[e.Noted]:
    """What does not stop the work, but what the person would want to know of it."""
    if lane.built.trouble:
        yield e.Noted(
            tr("its builder did not end well ({trouble})", trouble=lane.built.trouble),
            tr("the reviewer is told"),
            lane=lane.number,
        )
    if lost := [path for _, path in lane.changes if repository.inside(path, handoffs)]:
        hint = tr(
            "{handoffs} is taken from the target; the change is in the commit {head}",
            handoffs=handoffs,
            head=lane.head[:7],
        )
        yield e.Noted(tr("its change to {lost} does not land", lost=listed(lost)), hint, lane=lane.number)


def _fault(ws: Workspace, lane: Lane, base: str, changes: list[repository.Change]) -> str:
    """What is wrong with the commit that git alone can show."""
    paths = [path for _, path in changes if not repository.inside(path, ws.config.dir)]
    if not paths:
        results = (lane.results[todo.id] for todo in lane.claimed)
        excused = all(result.result == "no_change" and result.note.strip() for result in results)
        return "" if excused else tr("nothing was changed")
    for todo in lane.todos.values():
        if forbidden := scope.forbidden(lane, todo, paths):
            return tr("it changes {forbidden}, which {id} says to avoid", forbidden=listed(forbidden), id=todo.id)
    if marked := [
        path for path in diffs.Added(ws.git, base, lane.head).files_with(diffs.MARKER.search) if path in paths
    ]:
        return tr("conflict markers are left in {marked}", marked=listed(marked))
    return scope.config_fault(ws.git, ws.config.checks, base, lane.head, paths)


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
                    entries.inert(
                        tr(
                            "{id} is blocked: {note}",
                            id=result.id,
                            note=result.note or tr("the builder gave no reason"),
                        )
                    ),
                    fields=[("decider", "user"), ("blocks", result.id)],
                )
                for number, result in enumerate(blocked)
            ]
            language = ws.config.language
            folder.append(log, entries.render("question", language, attributes={"id": entry_id}, questions=questions))

"""From a builder's word to a commit that is worth a review. The cheap steps come first:

1. Take the work: commit it on the lane's branch (`lanes/intake.py`).
2. Look for the faults that git alone can show, such as conflict markers.
3. Wait for a lane that must land first (`lanes/review_line.py`), and merge with the target (`lanes/trial_merge.py`).
4. Run `test` and the todos' checks (`testing.py`).
5. Measure its proof (`proof/measuring.py`), and run its `show` commands (`proof/showing.py`).
6. Post the reviewer's job (`reviewer_job.py`).

A step that finds a fault gives the `Returned` event that sends the lane back.
"""

from contextlib import AbstractContextManager, nullcontext

from handoff_takeover import files
from handoff_takeover.core import findings
from handoff_takeover.core.checks import setup
from handoff_takeover.core.jobs import blocked_todos, reviewer_job, testing
from handoff_takeover.core.journal import events as e
from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.journal.records import Proof
from handoff_takeover.core.lanes import checkout_watch, intake, joined_tests, review_line, scope, trial_merge
from handoff_takeover.core.lanes.staging import Refused
from handoff_takeover.core.lanes.worktree import ensure_worktree, set_up_again
from handoff_takeover.core.proof import measuring, rules, showing
from handoff_takeover.core.proof.runs import FlakyNewTest
from handoff_takeover.core.takeover import Takeover
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.git import diffs, repository, working_tree
from handoff_takeover.git.paths import paths_inside, paths_of, paths_outside
from handoff_takeover.git.repository import Change
from handoff_takeover.git.runner import Git
from handoff_takeover.phrases import Words, listed, phrase


def verify(takeover: Takeover, lane: Lane) -> None:
    tip = takeover.tip()
    back = take_work(takeover, lane, tip)
    if not back and not takeover.pull_requests.return_if_unchanged(takeover, lane):
        back = _check_claims(takeover, lane, tip)
    if back:
        takeover.send_back(lane, back)


def send_back_if_overtaken(takeover: Takeover, lane: Lane) -> None:
    """For a lane whose review has not begun: the target may have moved since, so that it would be repeated."""
    tip = takeover.tip()
    if lane.phase != "reviewing" or lane.worker.call or tip == lane.review.target:
        return
    merged = trial_merge.attempt(takeover, lane, lane.base, lane.changed_paths, tip, tip)
    with takeover.ws.journal.transaction():
        if isinstance(merged, e.Returned) and lane.phase == "reviewing":
            takeover.send_back(lane, merged)


def take_work(takeover: Takeover, lane: Lane, tip: str) -> e.Returned | None:
    """Step 1. Unless the lane is to go back, its `head` then holds all of its builder's work."""
    ws = takeover.ws
    is_second_loss = lane.has_lost_a_folder
    was_deleted = ensure_worktree(takeover, lane)
    if was_deleted and lane.phase == "built":
        summary = phrase("its worktree was deleted, with any work that was uncommitted")
        return e.Returned("verify" if is_second_loss else "outdated", summary)
    if lane.phase != "built" and repository.commit(ws.git.at(lane.worktree), "HEAD") == lane.head:
        return None  # it was taken already, and then a kill or a stall interrupted the checks
    with _turn_for_hook(takeover, lane):
        return _commit_work(ws, lane, tip)


def _turn_for_hook(takeover: Takeover, lane: Lane) -> AbstractContextManager[object]:
    """A `pre-commit` hook may run the tests, and must not do so beside the gate."""
    return takeover.turns.take(takeover.ends_with(lane)) if takeover.ws.hooks.exists("pre-commit") else nullcontext()


def _commit_work(ws: Workspace, lane: Lane, tip: str) -> e.Returned | None:
    git = ws.git.at(lane.worktree)
    stashes = checkout_watch.report_changes(ws, lane)
    if unresolved := _untouched_conflicts(git, lane):
        return e.Returned("verify", phrase("the conflict in {paths} is not resolved", paths=listed(unresolved)))
    if stashes:
        advice = f"Bring it back with `git stash apply {stashes[0]}` if it is needed. Never pop: the stash is shared."
        return e.Returned("verify", phrase("its builder left work in the stash {stash}", stash=stashes[0][:12]), advice)
    try:
        ignored = intake.take(ws, lane, tip, _subject(ws, lane))
    except Refused as refusal:
        return e.Returned("verify", refusal.summary, refusal.advice)
    blocked_todos.ask(ws, lane)
    ws.journal.record(e.Committed(repository.commit(git, "HEAD"), ignored, lane=lane.number))
    return None


def _untouched_conflicts(git: Git, lane: Lane) -> list[str]:
    """A conflict in a binary or a deleted file has no markers. It is resolved once the file is written or staged."""
    untouched = [path for path, was in lane.files.unmarked.items() if files.signature(git.folder / path) == was]
    if not untouched:
        return []
    return [path for path in working_tree.unmerged(git) if path in untouched]


def _subject(ws: Workspace, lane: Lane) -> str:
    """The log's own subject is for the first commit alone, since a release tool makes a changelog line of each."""
    is_first = lane.start == lane.opened.start and not lane.head
    if is_first and (asked_for := ws.subjects.asked_for_by(ws.handoffs.get(lane.topic))):
        return asked_for
    return ws.subjects.of_work(lane.topic, "; ".join(todo.text for todo in lane.work.claimed) or "work so far")


def _check_claims(takeover: Takeover, lane: Lane, tip: str) -> e.Returned | None:
    built = lane.work.built
    if built.has_crashed or built.malformed:
        return e.Returned("verify", built.malformed or built.trouble)
    blocked_todos.doubt(takeover.ws, lane, [todo for todo in lane.work.needing_no_change if not todo.checks])
    if not lane.work.claimed:
        return e.Returned("blocked", phrase("every todo is blocked"))
    return _check_commit(takeover, lane, tip)


def _check_commit(takeover: Takeover, lane: Lane, tip: str) -> e.Returned | None:
    """Steps 2 and 3. With None, the review is posted, or the lane waits for another."""
    ws = takeover.ws
    base = intake.base_of(ws.git, lane, lane.head, tip)
    if not repository.contains(ws.git, base, lane.base):
        summary = phrase("the lane no longer holds {target} at {base}", target=takeover.target, base=lane.base[:7])
        return e.Returned("verify", summary, merge=True)
    changes = repository.changes(ws.git, base, lane.head)
    code = paths_outside(paths_of(changes), ws.config.dir)
    if fault := _fault_in_changes(ws, lane, base, [*code, *findings.among(ws, lane, changes)]):
        advice = f"Your work is committed. `git restore --source={base[:12]} FILE` puts a file back as it was."
        return e.Returned("verify", testing.with_trouble(fault, lane), advice if changes else "")
    if not review_line.enter(takeover, lane, base, code):
        return None
    tip = takeover.tip()  # a lane that was ahead may have landed just now
    merged = trial_merge.attempt(takeover, lane, base, code, tip, tip) if base != tip else None
    if isinstance(merged, e.Returned):
        return merged
    if lane.clash and (back := joined_tests.defined_twice(takeover, base, lane.head, code)):  # since that merge
        return back
    return _test_and_post(takeover, lane, base, tip, changes, merged)


def _test_and_post(
    takeover: Takeover, lane: Lane, base: str, tip: str, changes: list[Change], merged: trial_merge.Clean | None
) -> e.Returned | None:
    """Steps 4 to 6."""
    ws = takeover.ws
    if ws.config.checks.setup and setup.depends_on(ws, paths_of(changes)):
        set_up_again(takeover, lane)  # a builder in a sandbox can name a new dependency, but cannot install it
    tested = testing.run(takeover, lane, base, tip, merged)
    if isinstance(tested, testing.Failed):
        return _after_failure(takeover, lane, tip, tested)
    try:
        proof = measuring.measure(takeover, lane, base, tested)
    except FlakyNewTest as flaky:
        return e.Returned("verify", phrase("a new test passes only some of the time"), flaky.broken.evidence())
    if rules.goes_back_for_a_test(ws.config.checks, lane, proof):
        return _untested(proof)
    verified = e.Verified(base, changes, tested.ran, proof, tested.target, lane=lane.number)
    verified.shows = showing.run(takeover, lane, tested)
    if not ws.worktrees.owns(lane.worktree):
        return None  # it was deleted meanwhile. The next step makes it again
    if any(kind == "A" for kind, _ in changes):
        verified.taken_numbers = ws.sequences.taken_numbers(tip, base, lane.head)
    takeover.record(verified, e.Posted(reviewer_job.make(takeover, lane, verified), lane=lane.number))
    _note_oddities(ws, lane)
    return None


def _after_failure(takeover: Takeover, lane: Lane, tip: str, failed: testing.Failed) -> e.Returned | None:
    """If the check is only of todos that are said to need no change, the person is asked, and the rest goes on."""
    command = failed.broken.command
    owners = [todo for todo in lane.work.claimed if command in todo.checks]
    if (
        not owners
        or command == takeover.config.checks.test
        or any(todo not in lane.work.needing_no_change for todo in owners)
    ):
        return failed.back
    blocked_todos.doubt(takeover.ws, lane, owners, failed.broken)
    return _check_claims(takeover, lane, tip)


def _fault_in_changes(ws: Workspace, lane: Lane, base: str, paths: list[str]) -> Words:
    """Empty if git alone shows nothing wrong. `paths` are the changed files, without the logs."""
    if not paths:
        return "" if lane.work.needing_no_change == lane.work.claimed else phrase("nothing was changed")
    for todo in lane.work.todos.values():
        if forbidden := scope.forbidden(lane, todo, paths):
            return phrase("it changes {forbidden}, which {id} says to avoid", forbidden=listed(forbidden), id=todo.id)
    with_markers = diffs.Added(ws.git, base, lane.head).files_with(diffs.MARKER.search)
    if marked := [path for path in with_markers if path in paths]:
        return phrase("conflict markers are left in {marked}", marked=listed(marked))
    return scope.fault_in_tree(ws.git, ws.config.checks, base, lane.head, paths)


def _untested(proof: Proof) -> e.Returned:
    evidence = []
    if proof.failure:
        evidence += ["The old tests fail on your code, too:", proof.failure.evidence()]
    if proof.lost:
        evidence += ["These tests pass on the target, and no longer with your change:", *proof.lost]
    for broken in proof.broken:
        evidence += [f"Your change breaks the check of {broken.topic}#{broken.todo}:", broken.result.evidence()]
    return e.Returned("untested", phrase("no test fails without this change"), "\n".join(evidence))


def _note_oddities(ws: Workspace, lane: Lane) -> None:
    """What does not stop the work, but what the person would want to know of it."""
    if trouble := lane.work.built.trouble:
        message = phrase("its builder did not end well ({trouble})", trouble=trouble)
        ws.journal.note(message, phrase("the reviewer is told"), lane)
    in_handoffs = paths_inside(lane.changed_paths, ws.config.dir)
    kept = findings.of_lane(ws, lane)
    if lost := [path for path in in_handoffs if path not in kept]:
        hint = phrase(
            "{handoffs} is taken from the target; the change is in the commit {head}",
            handoffs=ws.config.dir,
            head=lane.head[:7],
        )
        ws.journal.note(phrase("its change to {lost} does not land", lost=listed(lost)), hint, lane)

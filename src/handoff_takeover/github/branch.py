"""The branch of a pull request. Others may push to it too, and we never rewrite it."""

from handoff_takeover.core import findings
from handoff_takeover.core.journal import events as e
from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.landing import commit_message
from handoff_takeover.core.takeover import Takeover
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.git import merging, repository, working_tree
from handoff_takeover.git.paths import paths_inside, paths_of
from handoff_takeover.github import claims
from handoff_takeover.phrases import listed, phrase


def commit_to_push(ws: Workspace, lane: Lane, merge: str, tip: str) -> str:
    """The code of `merge`, as a commit on what the lane's pull request holds."""
    pushed = lane.pull.pushed
    if not pushed:
        return merge
    parent = _with_the_target(ws, lane, pushed, tip)
    message = commit_message.for_landing(ws, lane)
    if lane.pull.sent:  # a release tool would make a changelog line of each commit with the log's subject
        message = ws.subjects.of_work(lane.topic, "work so far") + message[message.index("\n") :]
    tree = merging.with_folder(ws.git, f"{merge}^{{tree}}", parent, ws.config.dir)
    return merging.commit_tree(ws.git, tree, [parent], message)


def take_pushed_commits(takeover: Takeover, lane: Lane, tip: str) -> list[str]:
    """What somebody has pushed to the lane's pull request joins its work. Returns the files with conflict markers."""
    ws = takeover.ws
    ours = lane.pull.pushed
    theirs = ws.target.remote.tip(lane.opened.remote_branch) if ws.target.remote else ""
    if not ours or not theirs or theirs == ours or claims.is_empty(ws, theirs):
        return []
    git = ws.git.at(lane.worktree)
    head = repository.commit(git, "HEAD")
    tree, conflicts = merging.apply_diff(git, ours, theirs, head, ws.config.dir)
    parents = [head]
    fork = repository.merge_base(git, tip, theirs)
    if fork and not repository.contains(git, head, fork):  # they have merged the target
        parents.append(fork)
    tree = merging.with_folder(git, tree, parents[-1], ws.config.dir)
    tree = findings.add_to(ws, tree, lane, lane.base, head)
    subject = ws.subjects.of_work(lane.topic, "carry earlier work over")
    working_tree.start_branch(git, lane.branch, merging.commit_tree(git, tree, parents, subject))
    _note_edits_to_logs(ws, lane, ours, theirs, fork or tip)
    takeover.record(e.Pushed(theirs, lane=lane.number))
    return conflicts


def _with_the_target(ws: Workspace, lane: Lane, pushed: str, tip: str) -> str:
    """A host that rebases drops merge commits, so ours holds no work: where the sides conflict, it takes the target."""
    if repository.contains(ws.git, pushed, tip):
        return pushed
    tree, conflicts = merging.plain_merge(ws.git, pushed, tip)
    subject = ws.subjects.line(f"Merge {lane.began.target} into {lane.opened.remote_branch}")
    return merging.commit_tree(ws.git, f"{tip}^{{tree}}" if conflicts else tree, [pushed, tip], subject)


def _note_edits_to_logs(ws: Workspace, lane: Lane, ours: str, theirs: str, on_target: str) -> None:
    """Logs are written from the user's copy, so such an edit does not land. What came with the target is no edit."""
    not_from_target = paths_inside(paths_of(repository.changes(ws.git, on_target, theirs)), ws.config.dir)
    lost = [path for path in paths_of(repository.changes(ws.git, ours, theirs)) if path in not_from_target]
    if lost:
        message = phrase(
            "somebody changed {lost} in its pull request, and we write that from your copy", lost=listed(lost)
        )
        ws.journal.note(message, phrase("their change is in the commit {theirs}", theirs=theirs[:7]), lane)

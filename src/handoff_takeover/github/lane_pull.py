"""Which pull request is a lane's, and what its end means for the lane. Publishing and following both ask this."""

from bisect import bisect_left
from functools import partial

from handoff_takeover.core.journal import events as e
from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.takeover import Takeover
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.errors import WaitingError
from handoff_takeover.git import merging, repository
from handoff_takeover.git.paths import paths_of, paths_outside
from handoff_takeover.git.runner import Git
from handoff_takeover.github import pulls
from handoff_takeover.github.gh import Gh
from handoff_takeover.github.pulls import Pull
from handoff_takeover.phrases import phrase


def gh_for(ws: Workspace, lane: Lane) -> Gh:
    return Gh(ws.target.remote_named(lane.began.remote))


def find(gh: Gh, lane: Lane) -> Pull | None:
    """The branch may have had other pull requests, which were closed. Ours may have been made just before a kill."""
    newest_first = pulls.of_branch(gh, lane.opened.remote_branch)
    if lane.pull.submitted:
        return _known_or_successor(newest_first, lane.pull.submitted.number)
    ours = lane.pull.submitting.commit if lane.pull.submitting else ""
    for pull in newest_first:
        if pull.state == "OPEN" or pull.head == ours:
            return pull
    return None


def _known_or_successor(newest_first: list[Pull], number: int) -> Pull | None:
    """Somebody may have closed the pull request that we know, and opened another from the same branch."""
    known = {pull.number: pull for pull in newest_first}.get(number)
    if not known or known.state != "CLOSED":
        return known
    for pull in newest_first:
        if pull.number > number and pull.state != "CLOSED":
            return pull
    return known


def ending(takeover: Takeover, lane: Lane, pull: Pull) -> e.Abandoned | e.Merged:
    """What to record of a pull request that is no longer open."""
    tip = takeover.fetch()
    if pull.merge and repository.contains(takeover.git, tip, pull.merge):
        return e.Merged(pull.merge, _latest_round_in(takeover.git, lane, pull), lane=lane.number)
    # A merge bot or a maintainer may put the commits on the target themselves, and then only close the pull request.
    for submitting in reversed(lane.pull.rounds):
        if lane.pull.sent and (commit := _arrival(takeover.ws, submitting, tip)):
            return e.Merged(commit, submitting.commit, lane=lane.number)
    if pull.state == "CLOSED":
        return e.Abandoned(was_closed=True, lane=lane.number)
    message = phrase(
        "the host says that {url} is merged, but {target} does not hold it", url=pull.url, target=takeover.target
    )
    raise WaitingError(message, phrase("run again; if it went to another branch, `takeover abandon` the lane"))


def _arrival(ws: Workspace, submitting: e.Submitting, tip: str) -> str:
    """The commit with which the target got this round's work. Empty if it does not have that."""
    holds = partial(_holds, ws, submitting)
    if not repository.commit(ws.git, submitting.commit) or not holds(tip):
        return ""
    oldest_first = ws.git("rev-list", "--first-parent", "--reverse", f"{submitting.base}..{tip}").split()
    return oldest_first[bisect_left(oldest_first, True, key=holds)] if oldest_first else ""


def _holds(ws: Workspace, submitting: e.Submitting, commit: str) -> bool:
    """After a squash or a rebase, its results in the log show that, or else its code does."""
    git = ws.git
    logs = ws.config.dir
    if repository.contains(git, commit, submitting.commit):
        return True
    if submitting.carries_log and repository.mentions(git, commit, submitting.work[:12], logs):
        return True
    if not paths_outside(paths_of(repository.changes(git, submitting.base, submitting.commit)), logs):
        return False
    merged = merging.merge(git, commit, submitting.commit, logs)
    return not merged.conflicts and not repository.changes(git, commit, merged.tree)


def _latest_round_in(git: Git, lane: Lane, pull: Pull) -> str:
    """Our newest commit that `pull` holds, if any. It may have been merged just before our latest push."""
    head = repository.commit(git, pull.head)
    if not head:
        return ""
    for submitting in reversed(lane.pull.rounds):
        if repository.contains(git, head, submitting.commit):
            return submitting.commit
    return ""

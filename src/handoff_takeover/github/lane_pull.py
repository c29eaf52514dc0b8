"""Which pull request is a lane's, and what its end means for the lane. Publishing and following both ask this."""

from handoff_takeover.core.journal import events as e
from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.takeover import Takeover
from handoff_takeover.errors import WaitingError
from handoff_takeover.git import repository
from handoff_takeover.git.runner import Git
from handoff_takeover.github import pulls
from handoff_takeover.github.gh import Gh
from handoff_takeover.github.pulls import Pull
from handoff_takeover.phrases import phrase


def gh_for(takeover: Takeover, lane: Lane) -> Gh:
    remote = takeover.ws.target.remote_named(lane.began.remote)
    return Gh(takeover.ws.root, remote.url())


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
    if pull.state == "CLOSED":
        return e.Abandoned(was_closed=True, lane=lane.number)
    tip = takeover.fetch()
    if not (pull.merge and repository.contains(takeover.git, tip, pull.merge)):
        message = phrase(
            "the host says that {url} is merged, but {target} does not hold it", url=pull.url, target=takeover.target
        )
        raise WaitingError(message, phrase("run again; if it went to another branch, `takeover abandon` the lane"))
    return e.Merged(pull.merge, _latest_round_in(takeover.git, lane, pull), lane=lane.number)


def _latest_round_in(git: Git, lane: Lane, pull: Pull) -> str:
    """Our newest commit that `pull` holds, if any. It may have been merged just before our latest push."""
    head = repository.commit(git, pull.head)
    if not head:
        return ""
    for submitting in reversed(lane.pull.rounds):
        if repository.contains(git, head, submitting.commit):
            return submitting.commit
    return ""

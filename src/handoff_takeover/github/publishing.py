"""Putting a lane's work up: pushing it, and opening its pull request. Merging that is for the team.

The step first asks the remote and the host how things stand, so it can be repeated after any kill or outage.
"""

from handoff_takeover.core.journal import events as e
from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.takeover import Takeover
from handoff_takeover.errors import WaitingError
from handoff_takeover.git import repository
from handoff_takeover.git.remotes import Remote
from handoff_takeover.git.runner import Git
from handoff_takeover.github import claims, drafts, lane_pull, pulls
from handoff_takeover.github.gh import Gh, HostError, if_possible
from handoff_takeover.github.pulls import Pull
from handoff_takeover.phrases import phrase


def publish(takeover: Takeover, lane: Lane) -> None:
    wanted = lane.pull.submitting
    assert wanted
    gh = lane_pull.gh_for(takeover.ws, lane)
    pull = lane_pull.find(gh, lane)
    if not _push_if_needed(takeover, lane, pull, wanted):
        return
    if not pull:
        pull = _create(gh, lane, wanted)
    elif pull.state == "OPEN":
        pull = drafts.with_body(pull, wanted.body)
        with if_possible():  # the commits and the log say the same as the body
            pulls.set_body(gh, pull, pull.body)
    events: list[e.Event] = [e.Submitted(pull.number, pull.url, lane=lane.number)]
    if pull.state == "OPEN":
        drafts.update(takeover.ws, gh, lane, pull)
    else:
        events.append(lane_pull.ending(takeover, lane, pull))
    takeover.record(*events)


def _push_if_needed(takeover: Takeover, lane: Lane, pull: Pull | None, wanted: e.Submitting) -> bool:
    """Returns False if somebody else's push is in the way."""
    remote = takeover.ws.target.remote_named(lane.began.remote)
    remote.fetch()
    theirs = remote.tip(lane.opened.remote_branch)
    if not _has_arrived(takeover.ws.git, wanted.commit, pull, theirs):
        if pull and pull.state != "OPEN":
            return True  # it has ended without this commit, and a push would only bring its branch back
        if theirs and theirs != lane.pull.pushed:
            _give_way(takeover, lane, pull, remote, theirs)
            return False
        if theirs and not repository.contains(takeover.git, wanted.commit, theirs):
            takeover.record(e.Requeued(lane=lane.number))  # an earlier release made this to replace the claim
            return False
        if not remote.push(lane.opened.remote_branch, wanted.commit, theirs):
            return False  # somebody was faster, as the next turn finds
    if lane.pull.sent is not wanted:
        takeover.record(e.Pushed(wanted.commit, lane=lane.number))
    return True


def _has_arrived(git: Git, commit: str, pull: Pull | None, branch_tip: str) -> bool:
    """The host remembers a pull request's head after its branch is deleted."""
    if pull and pull.head == commit:
        return True
    return bool(branch_tip) and repository.contains(git, branch_tip, commit)


def _give_way(takeover: Takeover, lane: Lane, pull: Pull | None, remote: Remote, theirs: str) -> None:
    """What somebody has added to our branch goes to the builder. A branch that was replaced is a teammate's claim."""
    branch = lane.opened.remote_branch
    if not pull and not repository.contains(takeover.ws.git, theirs, lane.pull.pushed or theirs):
        raise claims.held(takeover.ws, remote, branch)
    summary = phrase("somebody has pushed to {branch}", branch=branch)
    takeover.send_back(lane, e.Returned("pushed", summary, merge=True))


def _create(gh: Gh, lane: Lane, wanted: e.Submitting) -> Pull:
    """The host refuses a second pull request for a branch. So a failure may only mean that ours is there already."""
    failure = WaitingError(phrase("the host does not list its new pull request yet"), phrase("run again"))
    try:
        pulls.create(gh, lane.opened.remote_branch, lane.began.target, wanted.title, wanted.body)
    except HostError as error:
        failure = error
    if pull := lane_pull.find(gh, lane):
        return pull
    raise failure

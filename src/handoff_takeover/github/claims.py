"""Claiming a topic for this clone, where work lands by pull request.

The claim is the topic's branch on the remote, which git creates only if it does not exist. Until there is work, the
branch holds only an empty commit that no other clone could have made. The work is added on top of that.
"""

import os
from collections.abc import Iterator

from handoff_takeover.core.journal import events as e
from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.takeover import Takeover
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.errors import WaitingError
from handoff_takeover.git import merging, repository
from handoff_takeover.git.remotes import PREFIX, PushRefused, Remote
from handoff_takeover.github import pulls
from handoff_takeover.github.gh import Gh
from handoff_takeover.logs import results
from handoff_takeover.phrases import phrase
from handoff_takeover.text import command_line, digest, slug

_TRAILER = "Handoff-Claim"


def branch_for(ws: Workspace, topic: str, tip: str) -> str:
    """Every clone must come to the same name. Each further landing of a name gets a branch of its own."""
    name = topic if slug(topic) == topic else f"{slug(topic)}-{digest(topic)[:6]}"
    landed = sum(len(results.every(log.text)) for log in ws.target_logs.namesakes(tip, topic))
    landed += sum(_was_merged_without_its_log(lane) for lane in ws.journal.lanes() if lane.topic == topic)
    return f"{PREFIX}{name}.{landed + 1}" if landed else PREFIX + name


def _was_merged_without_its_log(lane: Lane) -> bool:
    """The target's logs do not show such a landing."""
    return bool(lane.landing.merge and lane.pull.sent and not lane.pull.sent.carries_log)


def prepare_claim(ws: Workspace, remote: Remote, topic: str, tip: str) -> tuple[str, str]:
    """The branch, and the commit by which it will be ours. Raises if a teammate has it."""
    branch = branch_for(ws, topic, tip)
    theirs = remote.tip(branch)
    commit = _earlier_claim(ws, remote, branch, theirs) if theirs else _new_claim(ws, topic, tip)
    pulls.of_branch(Gh(remote), branch)  # no builder is paid while `gh` cannot work
    return branch, commit


def _new_claim(ws: Workspace, topic: str, tip: str) -> str:
    subject = ws.subjects.line(f"Claim {topic}")
    message = f"{subject}\n\n{_TRAILER}: {os.urandom(8).hex()}\n"
    return merging.commit_tree(ws.git, f"{tip}^{{tree}}", [tip], message)


def _earlier_claim(ws: Workspace, remote: Remote, branch: str, theirs: str) -> str:
    """This clone's newest commit in `theirs`, the tip of the remote's branch. With none, a teammate has the branch."""
    for lane in reversed(ws.journal.lanes()):
        if lane.opened.remote_branch != branch:
            continue
        for commit in filter(None, _maybe_pushed(lane)):
            if repository.contains(ws.git, theirs, commit):
                return commit
    raise held(ws, remote, branch)


def _maybe_pushed(lane: Lane) -> Iterator[str]:
    """Newest first. A kill may have come between a push and its record."""
    if lane.pull.submitting:
        yield lane.pull.submitting.commit
    yield lane.pull.pushed or lane.opened.claim


def push_claim(takeover: Takeover, lane: Lane) -> bool:
    """Returns whether the topic is ours. If another clone was faster, the lane ends before it has cost anything."""
    ws = takeover.ws
    branch = lane.opened.remote_branch
    claim = lane.opened.claim
    remote = ws.target.remote_named(lane.began.remote)
    remote.fetch()
    if theirs := remote.tip(branch):
        is_ours = repository.contains(ws.git, theirs, claim)
    else:
        is_ours = remote.push(branch, claim, "")
    # A teammate's pull request may have been merged, and its branch deleted, since this lane was opened.
    if is_ours and branch == branch_for(ws, lane.topic, takeover.fetch()):
        takeover.record(e.Pushed(claim, lane=lane.number))
        return True
    takeover.record(e.Abandoned(phrase("a teammate has taken it"), lane=lane.number))
    return False


def release_claim(ws: Workspace, lane: Lane) -> None:
    branch = lane.opened.remote_branch
    claim = lane.opened.claim
    remote = ws.target.remote_named(lane.began.remote)
    remote.fetch()
    if remote.tip(branch) == claim and is_empty(ws, claim):
        try:
            remote.push(branch, "", claim)
        except PushRefused:  # a ruleset may forbid that for good, and the lane must end all the same
            message = phrase("its claim {branch} could not be deleted on {name}", branch=branch, name=remote.name)
            ws.journal.note(message, phrase("until somebody who may deletes it, only this clone can build it"), lane)
    ws.journal.record(e.Pushed("", lane=lane.number))


def is_empty(ws: Workspace, commit: str) -> bool:
    """Whether the commit is only a claim."""
    return f"\n{_TRAILER}: " in ws.git("cat-file", "commit", commit)


def held(ws: Workspace, remote: Remote, branch: str) -> WaitingError:
    who = ws.git("rev-list", "-1", "--no-commit-header", "--format=%an <%ae>, %as", remote.tip(branch), "--")
    delete = command_line("git", "push", remote.name, "--delete", branch)
    hint = phrase("wait for their pull request. If they have given it up, `{delete}` frees it", delete=delete)
    message = phrase("is claimed on {name}/{branch} by {who}", name=remote.name, branch=branch, who=who)
    return WaitingError(message, hint)

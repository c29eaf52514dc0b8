"""What becomes of a topic's open pull request when the person drops its work, or says something about it."""

from collections.abc import Iterable

from handoff_takeover.core import caller
from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.journal.phases import LANDED
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.errors import HandoffError
from handoff_takeover.notice import Notice
from handoff_takeover.phrases import Words, phrase
from handoff_takeover.text import takeover_command


def hold_back(ws: Workspace, topics: Iterable[str]) -> list[Notice]:
    """Make a draft of each that is outdated. The command has done its own work by now, so this never fails it."""
    found = []
    for topic in topics:
        lanes = ws.journal.refresh().of_topic.get(topic, [])
        submitter = _submitter(lanes)
        if submitter and not caller.is_agent(ws) and (notice := _hold_back(ws, lanes[-1], submitter)):
            found.append(notice)
    return found


def _submitter(lanes: list[Lane]) -> Lane | None:
    """The lane whose pull request may be open. After a retry, that is not the newest."""
    for lane in reversed(lanes):
        if lane.phase in LANDED or (lane.abandoned and lane.abandoned.was_closed):
            return None
        if lane.pull.rounds:
            return lane
    return None


def _hold_back(ws: Workspace, lane: Lane, submitter: Lane) -> Notice | None:
    from handoff_takeover.github import drafts, lane_pull  # late, since most projects have no pull requests

    url = submitter.pull.url or submitter.opened.remote_branch
    is_outdated = drafts.is_outdated(ws, lane)
    try:
        gh = lane_pull.gh_for(ws, submitter)
        pull = lane_pull.find(gh, submitter)
        if not pull or pull.state == "CLOSED":
            return None
        url = pull.url
        if pull.state == "MERGED":
            message = phrase("its pull request {url} is merged already", url=url)
            return Notice(message, phrase("if that work must go or change, revert it or write a new todo"), lane.topic)
        if is_outdated:
            drafts.make(gh, pull)
    except HandoffError as error:
        if is_outdated:
            message = phrase("its pull request {url} can still be merged: {why}", url=url, why=error.message)
            return Notice(message, phrase("make it a draft or close it, or warn its reviewers"), lane.topic)
    if not is_outdated:
        message = phrase("its pull request {url} stays as it is, and can be merged", url=url)
        return Notice(message, phrase("if it must wait for this, make it a draft"), lane.topic)
    message = phrase("its pull request {url} is a draft now, so nobody can merge it", url=url)
    return Notice(message, _next_step(ws, lane), lane.topic)


def _next_step(ws: Workspace, lane: Lane) -> Words:
    topic = ws.planner.plan().topics.get(lane.topic)
    if not topic or topic.status == "finished":
        return phrase("close it, since nothing is left to build")
    if lane.awaits_retry:
        return phrase("close it, or carry on with `{command}`", command=takeover_command("retry", lane.topic))
    return phrase("the run that updates it makes it ready again")

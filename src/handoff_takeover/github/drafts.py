"""Keeping a pull request from being merged while it is not what the person wants. The host merges no draft.

A banner in its body tells the team why. It is written first and removed last, so after any kill it also tells us that
the draft is of our making. One that somebody else has made stays as it is.
"""

from itertools import takewhile

from handoff_takeover import resources
from handoff_takeover.core.journal import events as e
from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.schedule import unheard
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.github import lane_pull, pulls
from handoff_takeover.github.gh import Gh, if_possible
from handoff_takeover.github.pulls import Pull

_END_OF_BANNER = "<!-- handoff: outdated -->"


def is_outdated(ws: Workspace, lane: Lane) -> bool:
    """Whether the person has dropped the work that is on the pull request, or has said something that it lacks."""
    topic = ws.planner.plan().topics.get(lane.topic)
    if not topic or not lane.pull.sent or lane.phase == "abandoned":
        return True
    since_sent = takewhile(lambda event: event is not lane.pull.sent, reversed(lane.history))
    if any(map(_is_sent_back_by_the_person, since_sent)):
        return True
    return bool(unheard.changes(lane, topic)) or ws.mail.has_word_from_person(lane.topic)


def _is_sent_back_by_the_person(event: e.Event) -> bool:
    if not isinstance(event, e.Returned):
        return False
    return event.cause in ("told", "outdated") or (event.cause == "host" and event.is_forgiven)


def update(ws: Workspace, gh: Gh, lane: Lane, pull: Pull) -> None:
    """For an open pull request. Not every repository has drafts, and the banner must then do."""
    if is_outdated(ws, lane):
        with if_possible():
            make(gh, pull)
    elif lane.phase in ("submitting", "submitted"):
        _lift(gh, pull)


def hold_back(ws: Workspace, lane: Lane) -> None:
    """Before a round that the person has caused, since the pull request is not followed while an agent works."""
    if not lane.pull.submitted or not is_outdated(ws, lane):
        return
    gh = lane_pull.gh_for(ws, lane)
    with if_possible():
        pull = lane_pull.find(gh, lane)
        if pull and pull.state == "OPEN":
            make(gh, pull)


def make(gh: Gh, pull: Pull) -> None:
    if pull.is_draft:
        return
    if _END_OF_BANNER not in pull.body:
        banner = resources.render("pull-request-outdated.md.j2").strip()
        pulls.set_body(gh, pull, f"{banner}\n\n{_END_OF_BANNER}\n\n{pull.body}")
    pulls.set_draft(gh, pull, is_draft=True)


def with_body(pull: Pull, body: str) -> Pull:
    """The pull request with a new body under its banner, if it has one."""
    banner, end, _ = pull.body.partition(_END_OF_BANNER)
    return pull._replace(body=f"{banner}{end}\n\n{body}" if end else body)


def _lift(gh: Gh, pull: Pull) -> None:
    _, end, body = pull.body.partition(_END_OF_BANNER)
    if not end:
        return
    if pull.is_draft:
        pulls.set_draft(gh, pull, is_draft=False)
    pulls.set_body(gh, pull, body.lstrip())

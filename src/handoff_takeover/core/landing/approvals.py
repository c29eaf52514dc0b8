"""Whether a lane's approval still holds. It is asked before a candidate is built, and again before that lands."""

from collections.abc import Iterable

from handoff_takeover.core.journal import events as e
from handoff_takeover.core.journal.lane import Lane, verify_again
from handoff_takeover.core.lanes.worktree import ensure_worktree
from handoff_takeover.core.proof import rules
from handoff_takeover.core.schedule import obstacles, unheard
from handoff_takeover.core.takeover import Takeover
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.errors import HandoffError
from handoff_takeover.git import repository
from handoff_takeover.logs.folder import Folder
from handoff_takeover.logs.model import Log
from handoff_takeover.phrases import phrase
from handoff_takeover.planning.plan import Plan

MOST_LATE_COMMITS = 3  # reviews in one round that a late commit may make worthless


def withdraw_stale(takeover: Takeover, lanes: list[Lane]) -> None:
    """Take each lane out of the queue whose commit has changed, or for which the settings now ask more."""
    for lane in lanes:
        if lane.phase != "approved":
            continue
        if rules.is_short_of_proof(takeover.config.checks, lane) or rules.lacks_the_person(takeover.config, lane):
            takeover.record(verify_again(lane))
        elif _has_a_late_commit(takeover, lane):
            _review_again(takeover, lane)


def is_held_back(ws: Workspace, lane: Lane, plan: Plan) -> bool:
    """Whether its log stands in the way, or the person has said something that its builder has not heard."""
    if lane.phase != "approved" or obstacles.in_the_log(lane, plan):
        return True
    return bool(unheard.changes(lane, plan.topics[lane.topic])) or ws.mail.has_word_from_person(lane.topic)


def what_is_asked(handoffs: Folder, topics: Iterable[str]) -> dict[str, object]:
    """The parts of each open log that must be heard before anything lands. Two results are only ever compared."""
    found: dict[str, object] = {}
    for topic in topics:
        log = handoffs.get(topic)
        found[topic] = log and _asked_in(log)
    return found


def _asked_in(log: Log) -> object:
    todos = [(todo.id, todo.state, todo.fingerprint, todo.owner) for todo in log.todos]
    questions = [question.id for question in log.questions]
    return todos, questions, log.decided, log.draft, bool(log.doubts)


def _has_a_late_commit(takeover: Takeover, lane: Lane) -> bool:
    try:
        ensure_worktree(takeover, lane)
    except HandoffError as error:  # what lands is the approved commit, so this need not hold it up
        takeover.ws.journal.note(error.message, error.hint, lane)
        return False
    return repository.commit(takeover.git.at(lane.worktree), "HEAD") != lane.head


def _review_again(takeover: Takeover, lane: Lane) -> None:
    if lane.review.late_commits + 1 < MOST_LATE_COMMITS:
        takeover.record(e.Moved(lane=lane.number))
    else:
        summary = phrase("commits keep being added to the lane during or after its review")
        takeover.send_back(lane, e.Returned("unjudged", summary))

"""Noticing what becomes of a lane's pull request: reviews, failing checks, conflicts, and its end.

Each look asks the host afresh. What a builder was told is in the journal as `heard`, so nothing goes back twice.
"""

from handoff_takeover.core.journal import events as e
from handoff_takeover.core.journal.lane import Lane, return_events
from handoff_takeover.core.landing import announcing
from handoff_takeover.core.takeover import Takeover
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.errors import WaitingError
from handoff_takeover.git import merging, repository
from handoff_takeover.github import failed_checks, lane_pull, pulls
from handoff_takeover.github.gh import Gh
from handoff_takeover.github.pulls import Check, Pull, Remark
from handoff_takeover.phrases import Words, joined, listed, phrase

_MOST_CHECKS = 5  # whose logs are fetched for one round
_LONGEST_SUMMARY = 2000  # characters of what one check says of itself
_LONGEST_EVIDENCE = 60_000  # characters


def follow(takeover: Takeover, lane: Lane) -> None:
    gh = lane_pull.gh_for(takeover, lane)
    phase = lane.phase
    pull = lane_pull.find(gh, lane)
    if not pull:
        message = phrase("the host no longer has its pull request {url}", url=lane.pull.url)
        raise WaitingError(message, phrase("`takeover abandon` the lane"))
    events: list[e.Event] = []
    if pull.state != "OPEN":
        events = [lane_pull.ending(takeover, lane, pull)]
    elif phase == "submitted":
        events = _feedback(takeover, gh, lane, pull)
    with takeover.ws.journal.transaction():
        if lane.phase == phase:  # the person may have spoken meanwhile
            takeover.record(*events)
    if lane.phase == "finished":
        announcing.tell_other_lanes(takeover.ws, lane)


def _feedback(takeover: Takeover, gh: Gh, lane: Lane, pull: Pull) -> list[e.Event]:
    """All that is new goes to the builder in one round. A conflict goes through the queue, and may need no builder."""
    tip = takeover.tip()
    heard = {name for back in lane.returns for name in back.heard}
    remarks = pulls.remarks(gh, pull, heard)
    is_current = _shows_latest_push(lane, pull)
    failed = failed_checks.unheard(gh, pull, heard) if is_current else []
    blame = failed_checks.blame(gh, lane, failed, tip)
    notes = failed_checks.note_on_target(takeover, lane, blame.on_target)
    if remarks or blame.on_lane:
        back = _returned(gh, pull, remarks, blame.on_lane)
        return [*notes, *return_events(lane, back, takeover.config.run.attempts)]
    if is_current and _needs_the_target(takeover.ws, lane, pull, tip, blame.mended):
        return [e.Requeued(lane=lane.number)]
    return notes


def _shows_latest_push(lane: Lane, pull: Pull) -> bool:
    """For a moment after a push, the host still shows the head from before it."""
    pushes = {event.commit for event in lane.history if isinstance(event, e.Pushed)}
    return pull.head not in pushes - {lane.pull.pushed}


def _needs_the_target(ws: Workspace, lane: Lane, pull: Pull, tip: str, mended: list[Check]) -> bool:
    """Whether the target has moved on in a way that matters: it conflicts, adds to a sequence, or mends a check."""
    git = ws.git
    head = pull.head
    if not repository.commit(git, head):  # it was pushed after our last fetch
        head = lane.pull.pushed or tip
    if repository.contains(git, head, tip):
        return False
    if mended or pull.conflicts or merging.plain_merge(git, head, tip).conflicts:
        return True
    return bool(ws.sequences.overtaken(tip, (lane.base, lane.head), (lane.base, tip)))


def _returned(gh: Gh, pull: Pull, remarks: list[Remark], failed: list[Check]) -> e.Returned:
    heard = [remark.id for remark in remarks]
    heard += [failed_checks.heard_as(pull, check) for check in failed]
    return e.Returned("host", _summary(remarks, failed), _evidence(gh, remarks, failed), merge=True, heard=heard)


def _summary(remarks: list[Remark], failed: list[Check]) -> Words:
    reasons = []
    if asking := [remark.author for remark in remarks if remark.asks_for_changes]:
        reasons.append(phrase("{asking} asks for changes", asking=listed(asking)))
    if failed:
        reasons.append(phrase("the check {ours} fails", ours=failed_checks.names(failed)))
    return phrase("on its pull request, {reasons}", reasons=joined("; ", reasons))


def _evidence(gh: Gh, remarks: list[Remark], failed: list[Check]) -> str:
    """For the builder. Requests for changes come before mere talk, since the end may be cut off."""
    parts = []
    for check in failed[:_MOST_CHECKS]:
        parts.append(f"Check {check.name}:\n{check.words[:_LONGEST_SUMMARY]}\n{pulls.log_of(gh, check)}")
    for remark in sorted(remarks, key=lambda remark: not remark.asks_for_changes):
        if remark.words:
            parts.append(f"From {remark.author}:\n{remark.words}")
    return "\n\n".join(parts)[:_LONGEST_EVIDENCE]

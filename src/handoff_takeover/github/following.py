"""Noticing what becomes of a lane's pull request: reviews, failing checks, conflicts, and its end.

Each look asks the host afresh. What a builder was told is in the journal as `heard`, so nothing goes back twice.
"""

from msgspec.structs import replace

from handoff_takeover.core.journal import events as e
from handoff_takeover.core.journal.lane import Lane, return_events
from handoff_takeover.core.landing import announcing
from handoff_takeover.core.takeover import Takeover
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.errors import WaitingError
from handoff_takeover.git import merging, repository
from handoff_takeover.github import checks, drafts, failed_checks, lane_pull, remarks
from handoff_takeover.github.checks import Check, Checks
from handoff_takeover.github.failed_checks import Blame
from handoff_takeover.github.gh import Gh
from handoff_takeover.github.pulls import Pull
from handoff_takeover.github.remarks import Remark, Talk
from handoff_takeover.notice import Notice
from handoff_takeover.phrases import Words, concat, joined, listed, phrase

_MOST_CHECKS = 5  # whose logs are fetched for one round
_LONGEST_SUMMARY = 2000  # characters of what one check says of itself
_LONGEST_EVIDENCE = 60_000  # characters


def follow(takeover: Takeover, lane: Lane) -> None:
    gh = lane_pull.gh_for(takeover.ws, lane)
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
    if pull.state == "OPEN":
        drafts.update(takeover.ws, gh, lane, pull)
    if lane.phase == "finished":
        announcing.tell_other_lanes(takeover.ws, lane)


def _feedback(takeover: Takeover, gh: Gh, lane: Lane, pull: Pull) -> list[e.Event]:
    """All that is new goes to the builder in one round. A conflict goes through the queue, and may need no builder."""
    heard = {name for each in takeover.state.of_topic[lane.topic] for back in each.returns for name in back.heard}
    talk = remarks.unheard(gh, pull, heard)
    is_current = _shows_latest_push(lane, pull)
    judge = failed_checks.Judge(takeover, gh, lane)
    on_head = judge.checks_of(pull.head) if is_current else Checks([], has_hidden=False)
    blame = judge.sort(on_head)
    if talk.for_builder or "builder" in blame:
        return [*_note_left_out(lane, talk), *_send_back(takeover, gh, lane, pull, talk.for_builder, blame)]
    if is_current and _needs_the_target(takeover.ws, lane, pull, takeover.tip(), blame.get("mended", [])):
        return [e.Requeued(lane=lane.number)]
    need = _need(takeover.target, pull, blame, on_head, talk)
    if _in_english(need) == _in_english(lane.pull.need):
        return []
    return [e.Submitted(pull.number, pull.url, need, lane=lane.number)]


def _need(target: str, pull: Pull, blame: dict[Blame, list[Check]], on_head: Checks, talk: Talk) -> Notice | None:
    """What the person should know first of a pull request that stays as it is."""
    if theirs := blame.get("person") or blame.get("mended"):  # a mended one still fails, though it has the target
        return failed_checks.for_the_person(failed_checks.on_its_pull_request(failed_checks.failing(theirs)), pull.url)
    if "target" in blame:
        shared = failed_checks.names(blame["target"])
        message = phrase(
            "the check {shared} fails on {target} too, so it is not this lane's fault", shared=shared, target=target
        )
        return Notice(concat(message, f" ({pull.url})"), phrase("mend it on {target}", target=target))
    if "undecided" in blame:
        message = phrase(
            "{failure} on {url}, and is still running on {target}",
            failure=failed_checks.failing(blame["undecided"]),
            url=pull.url,
            target=target,
        )
        return Notice(message, phrase("run again when it has ended there, which shows whose fault it is"))
    if on_head.has_hidden:
        message = phrase("waits for {url}, whose check runs the token of `gh` may not read", url=pull.url)
        return Notice(message, phrase("look at them yourself, or run `gh auth login` without a fine-grained token"))
    if talk.has_comment_by_person:
        hint = phrase("have it merged, or send it back with a review; your plain comment starts nothing")
        return Notice(phrase("waits for its pull request: {url}", url=pull.url), hint)
    return None


def _in_english(need: Notice | None) -> str:
    """Words that were read from the journal need not equal the ones that were written."""
    return f"{need.message} {need.hint}" if need else ""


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


def _send_back(
    takeover: Takeover, gh: Gh, lane: Lane, pull: Pull, said: list[Remark], blame: dict[Blame, list[Check]]
) -> list[e.Event]:
    failed = blame.get("builder", [])
    if said:  # those words may be about a check that was left to the person
        failed = [*failed, *blame.get("person", [])]
    heard = [remark.id for remark in said]
    heard += [failed_checks.heard_as(pull, check) for check in failed]
    back = e.Returned("host", _summary(said, failed), _evidence(gh, said, failed), merge=True, heard=heard)
    back.is_for_checks = not said
    if any(remark.voice == "person" and remark.asks_for_changes for remark in said):  # it is as free as `tell`
        return [replace(back, is_forgiven=True, lane=lane.number)]
    return return_events(lane, back, takeover.config.run.attempts)


def _note_left_out(lane: Lane, talk: Talk) -> list[e.Event]:
    if not talk.left_out:
        return []
    authors = listed(sorted({remark.author or "ghost" for remark in talk.left_out}))  # GitHub's name for a deleted one
    message = phrase(
        "its builder did not get what {authors} wrote on {url}, since they may not write to the repository",
        authors=authors,
        url=lane.pull.url,
    )
    hint = phrase("to pass it on, quote it in a review; for a bot, its name is enough")
    return [e.Noted(Notice(message, hint), lane=lane.number)]


def _summary(said: list[Remark], failed: list[Check]) -> Words:
    reasons: list[Words] = []
    if asking := sorted({remark.author for remark in said if remark.asks_for_changes}):
        reasons.append(phrase("{asking} asks for changes", asking=listed(asking)))
    if failed:
        reasons.append(failed_checks.failing(failed))
    return failed_checks.on_its_pull_request(joined("; ", reasons))


def _evidence(gh: Gh, said: list[Remark], failed: list[Check]) -> str:
    """For the builder. Requests for changes come before mere talk, since the end may be cut off."""
    parts = []
    for check in failed[:_MOST_CHECKS]:
        parts.append(f"Check {check.name}:\n{check.words[:_LONGEST_SUMMARY]}\n{checks.log_of(gh, check)}")
    for remark in sorted(said, key=lambda remark: not remark.asks_for_changes):
        if remark.words:
            parts.append(f"From {remark.author}:\n{remark.words}")
    return "\n\n".join(parts)[:_LONGEST_EVIDENCE]

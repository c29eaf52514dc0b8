"""A lane's pull request: putting it up, and noticing what becomes of it. Merging it is for the team.

Each step first asks the remote and the host how things stand, so it can be repeated after any kill or outage.
"""

from handoff_takeover.core.journal import events as e
from handoff_takeover.core.journal.lane import Lane, return_events
from handoff_takeover.core.landing import announcing
from handoff_takeover.core.takeover import Takeover
from handoff_takeover.errors import WaitingError
from handoff_takeover.git import merging, repository
from handoff_takeover.github import claims, pulls
from handoff_takeover.github.gh import Gh, HostError, if_possible
from handoff_takeover.github.pulls import Check, Pull
from handoff_takeover.notice import Notice
from handoff_takeover.phrases import joined, listed, phrase
from handoff_takeover.text import one_line

_LONGEST_EVIDENCE = 60_000  # characters


def publish(takeover: Takeover, lane: Lane) -> None:
    ws, wanted, branch = takeover.ws, lane.pull.submitting, lane.opened.remote_branch
    assert wanted
    remote, gh = ws.target.remote_named(lane.began.remote), _gh(takeover, lane)
    pull = _find(gh, lane)
    remote.fetch()
    now = remote.tip(branch)
    is_there = (pull and pull.head == wanted.commit) or (now and repository.contains(ws.git, now, wanted.commit))
    if not is_there and (not pull or pull.state == "OPEN"):
        if now and now != lane.pull.pushed:
            if not (pull or repository.contains(ws.git, now, lane.pull.pushed or now)):
                raise claims.held(ws, remote, branch)
            takeover.send_back(
                lane, e.Returned("pushed", phrase("somebody has pushed to {branch}", branch=branch), merge=True)
            )
            return
        if not (is_there := remote.push(branch, wanted.commit, now)):
            return  # somebody was faster, as the next turn finds
    if is_there and lane.pull.sent is not wanted:
        takeover.record(e.Pushed(wanted.commit, lane=lane.number))
    if not pull:
        pull = _create(gh, lane, wanted)
    elif lane.pull.submitted and pull.state == "OPEN":
        with if_possible():  # the commits and the log say the same
            pulls.set_body(gh, pull, wanted.body)
    ending = _ending(takeover, lane, pull) if pull.state != "OPEN" else []
    takeover.record(e.Submitted(pull.number, pull.url, lane=lane.number), *ending)


def follow(takeover: Takeover, lane: Lane) -> None:
    gh, phase = _gh(takeover, lane), lane.phase
    if not (pull := _find(gh, lane)):
        raise WaitingError(
            phrase("the host no longer has its pull request {url}", url=lane.pull.url),
            phrase("`takeover abandon` the lane"),
        )
    if pull.state != "OPEN":
        events = _ending(takeover, lane, pull)
    else:
        events = _feedback(takeover, gh, lane, pull) if phase == "submitted" else []
    with takeover.ws.journal.transaction():
        if lane.phase == phase:  # the person may have spoken meanwhile
            takeover.record(*events)
    if lane.phase == "finished":
        announcing.tell_other_lanes(takeover.ws, lane)


def _gh(takeover: Takeover, lane: Lane) -> Gh:
    return Gh(takeover.ws.root, takeover.ws.target.remote_named(lane.began.remote).url())


def _find(gh: Gh, lane: Lane) -> Pull | None:
    """The branch may have had other pull requests, which were closed. Ours may have been made just before a kill."""
    found = pulls.of_branch(gh, lane.opened.remote_branch)
    if lane.pull.submitted:
        known = next((pull for pull in found if pull.number == lane.pull.submitted.number), None)
        successor = (pull for pull in found if known and pull.number > known.number and pull.state != "CLOSED")
        return next(successor, known) if known and known.state == "CLOSED" else known
    ours = lane.pull.submitting.commit if lane.pull.submitting else ""
    return next((pull for pull in found if pull.state == "OPEN" or pull.head == ours), None)


def _create(gh: Gh, lane: Lane, wanted: e.Submitting) -> Pull:
    """The host refuses a second one for the same branch. So a failure may only mean that it is there already."""
    failure: WaitingError = WaitingError(phrase("the host does not list its new pull request yet"), phrase("run again"))
    try:
        pulls.create(gh, lane.opened.remote_branch, lane.began.target, wanted.title, wanted.body)
    except HostError as error:
        failure = error
    if pull := _find(gh, lane):
        return pull
    raise failure


def _ending(takeover: Takeover, lane: Lane, pull: Pull) -> list[e.Event]:
    if pull.state == "CLOSED":
        return [e.Abandoned(was_closed=True, lane=lane.number)]
    tip = takeover.fetch()
    if not (pull.merge and repository.contains(takeover.git, tip, pull.merge)):
        message = phrase(
            "the host says that {url} is merged, but {target} does not hold it", url=pull.url, target=takeover.target
        )
        raise WaitingError(message, phrase("run again; if it went to another branch, `takeover abandon` the lane"))
    # It may have been merged just before our latest push, which is then not in it.
    rounds = [event.commit for event in reversed(lane.history) if isinstance(event, e.Submitting)]
    head = repository.commit(takeover.git, pull.head)
    taken = next((commit for commit in rounds if head and repository.contains(takeover.git, head, commit)), "")
    return [e.Merged(pull.merge, taken, lane=lane.number)]


def _feedback(takeover: Takeover, gh: Gh, lane: Lane, pull: Pull) -> list[e.Event]:
    """All that is new goes to the builder in one round. A conflict goes through the queue, and may need no builder."""
    git, tip = takeover.git, takeover.tip()
    heard = {name for back in lane.returns for name in back.heard}
    remarks = pulls.remarks(gh, pull, heard)
    # The host may still show the head from before our push.
    earlier = {event.commit for event in lane.history if isinstance(event, e.Pushed)} - {lane.pull.pushed}
    is_current = pull.head not in earlier
    checks = pulls.checks(gh, pull.head) if is_current else []
    failed = [check for check in checks if check.state == "failed" and f"{pull.head} {check.name}" not in heard]
    ours, notes, is_stale = _blame(takeover, gh, lane, failed, tip)
    if remarks or ours:
        asking = [remark.author for remark in remarks if remark.asks_for_changes]
        reasons = [phrase("{asking} asks for changes", asking=listed(asking))] if asking else []
        reasons += (
            [phrase("the check {ours} fails", ours=listed([one_line(check.name, 60) for check in ours]))]
            if ours
            else []
        )
        evidence = [f"Check {c.name}:\n{c.words[:2000]}\n{pulls.log_of(gh, c)}" for c in ours[:5]]
        evidence += [
            f"From {r.author}:\n{r.words}" for r in sorted(remarks, key=lambda r: not r.asks_for_changes) if r.words
        ]
        back = e.Returned(
            "host",
            phrase("on its pull request, {reasons}", reasons=joined("; ", reasons)),
            "\n\n".join(evidence)[:_LONGEST_EVIDENCE],
            merge=True,
        )
        back.heard = [*(remark.id for remark in remarks), *(f"{pull.head} {check.name}" for check in ours)]
        return [*notes, *return_events(lane, back, takeover.config.run.attempts)]
    head = pull.head if repository.commit(git, pull.head) else lane.pull.pushed or tip
    is_behind = is_current and not repository.contains(git, head, tip)
    if is_behind and (is_stale or pull.conflicts or merging.plain_merge(git, head, tip).conflicts):
        return [e.Requeued(lane=lane.number)]
    return notes


def _blame(
    takeover: Takeover, gh: Gh, lane: Lane, failed: list[Check], tip: str
) -> tuple[list[Check], list[e.Event], bool]:
    """The checks that are the lane's fault; notes on the others; and whether the target has been mended since."""
    if not failed:
        return [], [], False
    base = lane.pull.sent.base if lane.pull.sent else tip
    now = {check.name: check.state for check in pulls.checks(gh, tip)}
    then = now if base == tip else {check.name: check.state for check in pulls.checks(gh, base)}
    shared = [check.name for check in failed if now.get(check.name) == "failed"]
    undecided = [check for check in failed if now.get(check.name) in ("failed", "pending")]
    mended = [check for check in failed if check not in undecided and then.get(check.name) == "failed"]
    message = phrase(
        "the check {shared} fails on {target} too, so it is not this lane's fault",
        shared=listed([one_line(name, 60) for name in shared]),
        target=takeover.target,
    )
    key = f"fails on the target {' '.join(shared)}"
    is_news = shared and not takeover.state.has_noted(key)
    notes: list[e.Event] = (
        [e.Noted(Notice(message, phrase("mend it on {target}", target=takeover.target)), key, lane=lane.number)]
        if is_news
        else []
    )
    return [check for check in failed if check not in (*undecided, *mended)], notes, bool(mended)

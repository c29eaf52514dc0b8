"""What only a person can move: the lines under "Needs you". One whose level is `error` makes the run a failure."""

from collections.abc import Collection, Iterator
from pathlib import Path

from msgspec.structs import replace

from handoff_takeover.core import consent
from handoff_takeover.core.consent_file import Consent
from handoff_takeover.core.jobs.job_files import BRIEF
from handoff_takeover.core.journal import events as e
from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.journal.phases import ABANDONABLE
from handoff_takeover.core.journal.state import State, is_topic
from handoff_takeover.core.journal.worker import MOST_MISSES, OpenJob
from handoff_takeover.core.proof import rules
from handoff_takeover.core.schedule import obstacles
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.notice import Notice
from handoff_takeover.phrases import listed, phrase
from handoff_takeover.planning import plan as planning
from handoff_takeover.planning.plan import Plan, Topic
from handoff_takeover.text import one_line, takeover_command, unmarked


def gather(ws: Workspace, plan: Plan, whole: Plan, selected: Collection[str]) -> list[Notice]:
    """`plan` is the part of the `whole` that is about the `selected` topics."""
    state = ws.state
    needs = [*_stalls(state, plan, selected), *plan.holds.values(), *_pulls_without_a_log(state, whole, selected)]
    agreed = ws.consent
    for name, topic in plan.topics.items():
        needs += _todos_of_the_person(topic)
        if name in plan.holds:
            continue
        # Only the first that applies is named, since the others cannot be acted on before it.
        need = (
            _reading(state, topic)
            or _of_lane(state.latest.get(name), whole)
            or _unselected_dependency(topic, selected)
            or _consent(agreed, topic)
        )
        if need:
            needs.append(replace(need, topic=name))
    if has_repository_moved(ws):
        message = phrase("this repository was moved or copied from {checkout}", checkout=state.began.checkout)
        needs.append(Notice(message, phrase("`takeover next` carries on here")))
    return needs


def has_repository_moved(ws: Workspace) -> bool:
    """Whether the takeover under way began in another folder, so that its jobs are in another repository's."""
    return not ws.state.ended and Path(ws.state.began.checkout) != ws.root


def _stalls(state: State, plan: Plan, selected: Collection[str]) -> Iterator[Notice]:
    for key, notice in state.stalls.items():
        if not is_topic(key):
            yield notice
            continue
        is_live = key in state.latest and state.latest[key].live  # its log may be gone
        if key in plan.topics or (is_live and not selected):
            yield replace(notice, topic=key)


def _pulls_without_a_log(state: State, plan: Plan, selected: Collection[str]) -> Iterator[Notice]:
    for name, lane in state.unended.items():
        is_open = lane.pull.submitted and lane.phase in ABANDONABLE and lane.phase != "abandoned"
        if not is_open or name in plan.topics or (selected and name not in selected):
            continue
        closed = lane.pull.sent and plan.done.get(lane.pull.sent.closed_as)
        if closed and lane.results_id in closed.entry_ids:
            continue  # it is merged, as the next run finds
        message = phrase("its log is gone, but its pull request is open: {url}", url=lane.pull.url)
        yield Notice(message, phrase("close that, or bring the log back; then run again"), name)


def _todos_of_the_person(topic: Topic) -> Iterator[Notice]:
    for todo in topic.due_for_the_person:
        message = phrase("{id} is yours: {text}", id=todo.id, text=unmarked(todo.text, 300))
        hint = phrase("when it is done: {command}", command=takeover_command("done", f"{topic.name}#{todo.id}"))
        yield Notice(message, hint, topic.name)


def _reading(state: State, topic: Topic) -> Notice | None:
    if topic.status != "needs_reading" or any(topic.name in job.digests for job in state.scouts.jobs):
        return None
    (first_doubt,) = planning.doubt_warnings(topic.log, most=1)
    if not topic.log.is_acceptable:  # so without a scout, its remedy is the only way on
        return first_doubt
    return replace(first_doubt, hint=planning.ways_to_read(topic.log))


def _of_lane(lane: Lane | None, plan: Plan) -> Notice | None:
    if lane is None:
        return None
    if lane.phase == "submitted":
        message = phrase("waits for its pull request: {url}", url=lane.pull.url)
        return lane.pull.need or Notice(message, phrase("have it reviewed and merged, then run again"))
    if lane.worker.job and lane.worker.job.awaits_person:
        return _review(lane, lane.worker.job)
    if obstacles.awaits_final_review(lane, plan):
        return _final_review(lane)
    if lane.phase == "approved" and (obstacle := obstacles.in_the_log(lane, plan)):
        message = phrase("is approved, but {obstacle}", obstacle=obstacle)
        return Notice(message, phrase("`takeover plan` shows what is open"))
    return None


def _final_review(lane: Lane) -> Notice:
    hint = phrase(
        "try it with `{try_it}`; then `{approve}`, or --changes TEXT",
        try_it=takeover_command("exec", lane.topic),
        approve=takeover_command("review", lane.topic, "--approve"),
    )
    message = phrase("has passed its review, and waits for yours")
    if lane.shows:
        look = takeover_command("show", lane.topic)
        message = phrase("has passed its review, and waits for yours; `{look}` has its before and after", look=look)
    return Notice(message, hint)


def _review(lane: Lane, job: OpenJob) -> Notice:
    """For a review that waits for the person, in one of three ways."""
    look = takeover_command("show", lane.topic, "--diff")
    approve = takeover_command("review", lane.topic, *rules.approval_flags(lane.proof.old_tests))
    if job.posted.for_person:
        return _review_for_the_person(lane, look, approve)
    if job.misses >= MOST_MISSES:
        why = [event.why for event in lane.history if isinstance(event, e.Called)][-1]
        retry = takeover_command("retry", lane.topic)
        hint = phrase(
            "see `{look}`, then `{command}`; or `{again}` asks again", look=look, command=approve, again=retry
        )
        return Notice(phrase("waits for a review, since its reviewer twice gave no verdict: {why}", why=why), hint)
    brief = Path(job.posted.folder, BRIEF)
    hint = phrase("read {path}, then `{verdict}`, or --changes TEXT", path=brief, verdict=approve)
    return Notice(phrase("fails the old tests, and its reviewer twice gave no reason why that is right"), hint)


def _review_for_the_person(lane: Lane, look: str, approve: str) -> Notice:
    if lane.review.proof.lacks_a_test or rules.has_no_tests(lane.review.ran):
        hint = phrase("see `{look}`, then `{command}`, or --changes TEXT", look=look, command=approve)
        if lane.review.proof.lacks_a_test:
            return Notice(phrase("waits for your review, since no test needs its code, and no reason is given"), hint)
        return Notice(phrase("waits for your review, since it changes code and `test` finds no test"), hint)
    hint = phrase(
        'see `{look}`, then `{command}`. Or set `test` under [checks]; `test = ""` says that there is none',
        look=look,
        command=approve,
    )
    return Notice(phrase("waits for your review, since it changes code and no `test` is set"), hint)


def _unselected_dependency(topic: Topic, selected: Collection[str]) -> Notice | None:
    outside = [name for name in topic.waits_for if name not in selected]
    if not selected or not outside:
        return None
    return Notice(phrase("waits for {outside}", outside=listed(outside)), phrase("name that too, or name no topic"))


def _consent(agreed: Consent, topic: Topic) -> Notice | None:
    missing = agreed.missing(consent.in_log(topic.log)) if topic.status == "ready" else []
    if not missing:
        return None
    commands = listed([f"`{one_line(command.text, 200)}`" for command in missing])
    hint = phrase("agree with `takeover next --yes`; a run that is under way notices")
    return Notice(phrase("waits for consent to run {commands}", commands=commands), hint)

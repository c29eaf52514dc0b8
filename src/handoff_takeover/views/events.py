"""One line for each event that a person would want to hear of."""

import time

from handoff_takeover.core.journal import events as e
from handoff_takeover.core.journal.records import first_failure
from handoff_takeover.core.journal.state import State, is_topic
from handoff_takeover.language import tr, translate
from handoff_takeover.phrases import Words, phrase
from handoff_takeover.report.conflicts import is_in_a_new_file
from handoff_takeover.report.lane_report import Return
from handoff_takeover.report.lane_status import waiting_for_service
from handoff_takeover.report.status import Status, for_the_person
from handoff_takeover.report.takeover_warnings import checkout_changes, flakiness
from handoff_takeover.text import one_line
from handoff_takeover.views.words import listed, term

_PLAIN: dict[type, Words] = {
    e.Built: phrase("built; verifying"),
    e.Moved: phrase("has a commit that was not reviewed; verifying again"),
    e.Unexplained: phrase("the reviewer approved, but gave no reason why the old tests may fail"),
    e.Failed: phrase("failed: out of attempts"),
    e.Retried: phrase("gets fresh attempts"),
    e.Undone: phrase("undone"),
}


def line(event: e.Event, state: State) -> str:
    """Empty for an event that is only bookkeeping."""
    said = translate(describe(event, state))
    topic = f"{state.lanes[event.lane].topic}: " if event.lane else ""
    return said and f"{time.strftime('%H:%M:%S', time.localtime(event.at))} {one_line(topic + said)}"


def needs(status: Status) -> list[str]:
    said = (f"{need.topic} {translate(need.message)} ({translate(need.hint)})" for need in for_the_person(status))
    return [one_line(tr("needs you: {words}", words=words)) for words in said]


def describe(event: e.Event, state: State) -> Words:
    match event:
        case e.Checked():
            return tr(
                "the target is {value} at {commit}",
                value=term("green" if event.green else "red"),
                commit=event.commit[:7],
            )
        case e.Opened():
            return tr("opened {branch}", branch=event.branch) + (
                tr(" from {origin}", origin=event.origin) if event.origin else ""
            )
        case e.Posted(job=job) if job.role == "scout":
            return tr("a scout is to read {digests}", digests=listed(list(job.digests)))
        case e.Posted(job=job):
            return (
                tr("building {todos}", todos=listed([todo.id for todo in job.todos]))
                if job.role == "builder"
                else tr("verified; in review")
            )
        case e.Called() if event.waits_until:
            return waiting_for_service(event)
        case e.Scouted() if event.refused:
            return "; ".join(
                tr("the reading of {name} is refused: {why}", name=name, why=why) for name, why in event.refused.items()
            )
        case e.Called(missed=True):
            return tr("the agent gave no usable reply")
        case e.Verified(proof=proof) if proof.old_tests == "fail":
            return tr("the old tests fail on its code")
        case e.Approved():
            return tr("approved by {by}", by=event.by)
        case e.Returned():
            return tr("sent back: {summary}", summary=event.summary)
        case e.Gating(lanes=[]):
            return tr("testing the target alone")
        case e.Gating():
            return tr("gate: testing {lanes}", lanes=listed([state.lanes[number].topic for number in event.lanes]))
        case e.Gated() if event.ran or event.lanes:
            broken = first_failure(event.ran)
            return tr("gate: {verdict}", verdict=broken.verdict) if broken else tr("gate: passed")
        case e.Flaked():
            return flakiness(event)
        case e.Landed(lane=int(number)):
            return tr("landed as {merge}", merge=state.lanes[number].landing.merge[:7])
        case e.Submitted():
            return tr("submitted as {url}", url=event.url)
        case e.Merged():
            return tr("its pull request is merged, as {commit}", commit=event.commit[:7])
        case e.Abandoned(was_closed=True):
            return tr("abandoned: its pull request was closed")
        case e.Closing() if closed := [name for name, new in event.names.items() if new]:
            return tr("moving to done/: {closed}", closed=listed(closed))
        case e.Closed() if event.output:
            return tr("{folder} has not landed: the gate fails only with it", folder=event.folder)
        case e.Cleaned() if event.kept:
            return tr("worktree kept: {kept}", kept=event.kept)
        case e.Stalled():
            return (
                f"{event.key}: {translate(event.notice.message)}"
                if not event.lane and is_topic(event.key)
                else event.notice.message
            )
        case e.Noted():
            return event.notice.message
        case e.CheckoutChanged():
            return checkout_changes(event)
        case e.Relocated():
            return tr("carrying on in {folder}", folder=event.folder)
        case e.Abandoned():
            return tr("abandoned: {why}", why=event.why) if event.why else term("abandoned")
        case e.ConflictPredicted(lane=int(number)) if is_in_a_new_file(state, (number, event.other)):
            return tr(
                "would conflict with {topic} in {paths}",
                topic=state.lanes[event.other].topic,
                paths=listed(event.paths),
            )
    return _PLAIN.get(type(event), "")


def in_short(back: Return) -> Words:
    """Why a lane went back, without the command that failed in the gate. The report has that."""
    if back.cause == "together":
        whom = back.others[0] if back.others else tr("a commit on the target")
        return tr("it passes alone, but fails together with {whom}", whom=whom)
    return tr("it fails alone in the gate") if back.cause == "gate" else back.summary

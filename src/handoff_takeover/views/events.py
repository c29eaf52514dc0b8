"""One line for each event that a person would want to hear of."""

import time
from functools import singledispatch

from handoff_takeover.core.journal import events as e
from handoff_takeover.core.journal.records import first_failure
from handoff_takeover.core.journal.state import State, is_topic
from handoff_takeover.core.schedule.lane_order import Wait
from handoff_takeover.language import tr, translate
from handoff_takeover.phrases import Words, concat, joined, listed, phrase, term
from handoff_takeover.report.conflicts import is_in_a_new_file
from handoff_takeover.report.lane_report import Return
from handoff_takeover.report.lane_status import in_words, waiting_for_service
from handoff_takeover.report.status import Status, for_the_person
from handoff_takeover.report.takeover_warnings import checkout_changes, flakiness
from handoff_takeover.text import one_line
from handoff_takeover.views.words import labelled

_ALWAYS_THE_SAME: dict[type, Words] = {
    e.Built: phrase("built; verifying"),
    e.Moved: phrase("has a commit that was not reviewed; verifying again"),
    e.Unexplained: phrase("the reviewer approved, but gave no reason why the old tests may fail"),
    e.Failed: phrase("failed: out of attempts"),
    e.Retried: phrase("gets fresh attempts"),
    e.Accepted: phrase("approved by you"),
}


def line(event: e.Event, state: State) -> str:
    """Empty for an event that is only bookkeeping."""
    said = translate(describe(event, state))
    if not said:
        return ""
    if event.lane:
        said = labelled(state.lanes[event.lane].topic, said)
    clock = time.strftime("%H:%M:%S", time.localtime(event.at))
    return f"{clock} {one_line(said)}"


def needs(status: Status) -> list[str]:
    return [
        one_line(tr("needs you: {topic} {message} ({hint})", topic=need.topic, message=need.message, hint=need.hint))
        for need in for_the_person(status)
    ]


def in_short(back: Return) -> Words:
    """Why a lane went back, without the command that failed in the gate. The report has that."""
    if back.cause == "together":
        whom = back.others[0] if back.others else phrase("a commit on the target")
        return phrase("it passes alone, but fails together with {whom}", whom=whom)
    if back.cause == "gate":
        return phrase("it fails alone in the gate")
    return back.summary


@singledispatch
def describe(event: e.Event, state: State) -> Words:
    """Empty for an event that is only bookkeeping. An event whose words depend on its fields has a function below."""
    return _ALWAYS_THE_SAME.get(type(event), "")


# The takeover as a whole


@describe.register
def _relocated(event: e.Relocated, state: State) -> Words:
    return phrase("carrying on in {folder}", folder=event.folder)


@describe.register
def _stalled(event: e.Stalled, state: State) -> Words:
    if is_topic(event.key) and not event.lane:  # with a lane, `line` names the topic
        return joined(": ", [event.key, event.notice.message])
    return event.notice.message


@describe.register
def _noted(event: e.Noted, state: State) -> Words:
    return event.notice.message


@describe.register
def _checkout_changed(event: e.CheckoutChanged, state: State) -> Words:
    return checkout_changes(event.paths, event.commits)


# Jobs and calls


@describe.register
def _posted(event: e.Posted, state: State) -> Words:
    job = event.job
    if job.role == "scout":
        return phrase("a scout is to read {digests}", digests=listed(list(job.digests)))
    if job.role == "builder":
        return phrase("building {todos}", todos=listed([todo.id for todo in job.todos]))
    return phrase("verified; in review")


@describe.register
def _called(event: e.Called, state: State) -> Words:
    if event.handed_to:
        return phrase("its agent cannot work now, so {agent} takes the job", agent=event.handed_to)
    if event.waits_until:
        return waiting_for_service(event)
    return phrase("the agent gave no usable reply") if event.missed else ""


@describe.register
def _scouted(event: e.Scouted, state: State) -> Words:
    refusals = [
        phrase("the reading of {name} is refused: {why}", name=name, why=why) for name, why in event.refused.items()
    ]
    return joined("; ", refusals)


# A lane, up to its approval


@describe.register
def _opened(event: e.Opened, state: State) -> Words:
    origin = phrase(" from {origin}", origin=event.origin) if event.origin else ""
    return concat(phrase("opened {branch}", branch=event.branch), origin)


@describe.register
def _in_line(event: e.InLine, state: State) -> Words:
    return in_words(Wait(state.lanes[event.behind], "review", event.paths)) if event.behind else ""


@describe.register
def _verified(event: e.Verified, state: State) -> Words:
    return phrase("the old tests fail on its code") if event.proof.old_tests == "fail" else ""


@describe.register
def _approved(event: e.Approved, state: State) -> Words:
    return phrase("approved by {by}", by=event.by)


@describe.register
def _returned(event: e.Returned, state: State) -> Words:
    if event.cause == "joint":
        return phrase("{summary}; keeping both", summary=event.summary)
    return phrase("sent back: {summary}", summary=event.summary)


@describe.register
def _conflict_predicted(event: e.ConflictPredicted, state: State) -> Words:
    if event.lane is None or not is_in_a_new_file(state, (event.lane, event.other)):
        return ""
    rival = state.lanes[event.other].topic
    return phrase("would conflict with {topic} in {paths}", topic=rival, paths=listed(event.paths))


# Checks


@describe.register
def _checked(event: e.Checked, state: State) -> Words:
    colour = term("green" if event.green else "red")
    return phrase("the target is {value} at {commit}", value=colour, commit=event.commit[:7])


@describe.register
def _flaked(event: e.Flaked, state: State) -> Words:
    return flakiness(event)


@describe.register
def _gating(event: e.Gating, state: State) -> Words:
    if not event.lanes:
        return phrase("testing the target alone")
    return phrase("gate: testing {lanes}", lanes=listed([state.lanes[number].topic for number in event.lanes]))


@describe.register
def _gated(event: e.Gated, state: State) -> Words:
    if broken := first_failure(event.ran):
        return phrase("gate: {verdict}", verdict=broken.verdict)
    return phrase("gate: passed") if event.ran or event.lanes else ""


# Landing, and what comes after it


@describe.register
def _landed(event: e.Landed, state: State) -> Words:
    lane = state.lane_of(event)
    return phrase("landed as {merge}", merge=lane.landing.merge[:7]) if lane else ""


@describe.register
def _submitted(event: e.Submitted, state: State) -> Words:
    return event.need.message if event.need else phrase("submitted as {url}", url=event.url)


@describe.register
def _merged(event: e.Merged, state: State) -> Words:
    return phrase("its pull request is merged, as {commit}", commit=event.commit[:7])


@describe.register
def _cleaned(event: e.Cleaned, state: State) -> Words:
    return phrase("worktree kept: {kept}", kept=event.kept) if event.kept else ""


@describe.register
def _closing(event: e.Closing, state: State) -> Words:
    closed = [topic for topic, name_in_done in event.names.items() if name_in_done]
    return phrase("done: {topics}", topics=listed(closed)) if closed else ""


@describe.register
def _closed(event: e.Closed, state: State) -> Words:
    return phrase("{folder} has not landed: the gate fails only with it", folder=event.folder) if event.output else ""


@describe.register
def _undone(event: e.Undone, state: State) -> Words:
    """It is recorded for each lane of the topic, and said once."""
    lane = state.lane_of(event)
    is_said_later = lane and state.latest[lane.topic].is_undo and not lane.is_undo
    return "" if is_said_later else phrase("undone")


@describe.register
def _abandoned(event: e.Abandoned, state: State) -> Words:
    if event.was_closed:
        return phrase("abandoned: its pull request was closed")
    return phrase("abandoned: {why}", why=event.why) if event.why else term("abandoned")

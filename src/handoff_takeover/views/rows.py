"""What the screen's table says of each topic."""

import time
from typing import NamedTuple

from handoff_takeover.core.journal import events as e
from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.journal.state import State
from handoff_takeover.language import tr, translate
from handoff_takeover.phrases import Words, phrase
from handoff_takeover.report.lane_report import LaneReport, as_return
from handoff_takeover.report.lane_status import LaneStatus, is_return_the_reason
from handoff_takeover.report.status import Status, TopicStatus
from handoff_takeover.views import events, grades, states
from handoff_takeover.views.page import duration
from handoff_takeover.views.words import listed

_LONG_SILENCE = 60  # seconds


class Row(NamedTuple):
    topic: str
    state: str  # one of `states.STATES`. Not translated, and nor is `proof`: the table picks colours by them
    todos: str
    attempt: str = ""
    time: str = ""
    cost: str = ""
    proof: str = ""
    activity: str = ""


def of_topics(status: Status, state: State) -> list[Row]:
    """What has landed comes last, with the weakest proof first."""
    lanes = {lane.topic: lane for lane in status.lanes}
    rows = []
    for topic in status.topics:
        if topic.name in lanes and _speaks_for(state.latest[topic.name], topic):
            rows.append(_of_lane(topic, lanes[topic.name], status, state))
        else:
            rows.append(_without_a_lane(topic, status))
    landed = {lane.topic: grades.rank(lane.proof) for lane in status.lanes if lane.state in ("landed", "closed")}
    return sorted(rows, key=lambda row: landed.get(row.topic, (-1, False)))


def state_of(topic: TopicStatus, status: Status) -> str:
    """The word for a topic that no lane speaks for."""
    is_asked = any(topic.name in ask.topics for ask in status.questions if ask.blocks)
    return states.of_topic(topic.status, topic.waits_for, is_asked=is_asked)


def state_in_report(lane: LaneReport, status: Status) -> str:
    """The report has earlier lanes too. One that has landed only a part of its topic says how the rest stands."""
    of_topic = next((state_of(topic, status) for topic in status.topics if topic.name == lane.topic), "")
    latest = next((each for each in status.lanes if each.topic == lane.topic), None)
    if latest is None:
        return states.of_lane(lane.state, "", of_topic)
    state = latest.state if lane.state == "landed" else lane.state
    return states.of_lane(state, latest.reason, of_topic)


def _speaks_for(lane: Lane, topic: TopicStatus) -> bool:
    """A lane that has ended says nothing about a topic that has more work to do. Nor does one that we gave up."""
    if lane.was_given_up_by_us:
        return False
    return lane.live or lane.awaits_retry or topic.status in ("closed", "held")


def _without_a_lane(topic: TopicStatus, status: Status) -> Row:
    waits = topic.waits_for
    if topic.status == "blocked":
        waits = [ask.id for ask in status.questions if topic.name in ask.topics] + waits
    activity = translate(topic.reason)
    if waits:
        activity = tr("after {waits}", waits=listed(waits))
    elif topic.status == "blocked":
        activity = tr("what is left is yours to do")
    return Row(topic.name, state_of(topic, status), f"{topic.done}/{topic.todos}", activity=activity)


def _of_lane(topic: TopicStatus, shown: LaneStatus, status: Status, state: State) -> Row:
    lane = state.latest[topic.name]
    waits_for_its_log = lane.phase == "returned" and topic.status not in ("ready", "closed")
    of_topic = state_of(topic, status)
    return Row(
        topic=topic.name,
        state=of_topic if waits_for_its_log else states.of_lane(shown.state, shown.reason, of_topic),
        todos=f"{topic.done}/{topic.todos}",
        attempt=str(shown.attempt),
        time=duration(_ended_at(lane) - lane.opened.at),
        cost=f"${shown.cost_usd:.2f}" if shown.cost_usd else "",
        proof=grades.weakest(shown.proof),
        activity=_activity(shown, lane, state),
    )


def _ended_at(lane: Lane) -> float:
    """Now, for a lane that goes on."""
    endings = [event for event in lane.history if isinstance(event, (e.Landed, e.Merged, e.Failed, e.Abandoned))]
    return endings[-1].at if endings and not lane.live else time.time()


def _activity(shown: LaneStatus, lane: Lane, state: State) -> str:
    activity = shown.activity or _reason(shown, lane, state) or _latest_news(shown, lane, state)
    if lane.live and shown.quiet_seconds >= _LONG_SILENCE and not lane.worker.outage:
        return tr("{quiet_seconds} ago: {activity}", quiet_seconds=duration(shown.quiet_seconds), activity=activity)
    return translate(activity)


def _reason(shown: LaneStatus, lane: Lane, state: State) -> Words:
    if is_return_the_reason(state, lane) and shown.reason == lane.returns[-1].summary:
        return events.in_short(as_return(state, lane.returns[-1]))
    return shown.reason


def _latest_news(shown: LaneStatus, lane: Lane, state: State) -> Words:
    news: Words
    if shown.conflicts_with:
        news = phrase("would conflict with {conflicts_with}", conflicts_with=listed(shown.conflicts_with))
    else:
        descriptions = (events.describe(event, state) for event in reversed(lane.history))
        news = next(filter(None, descriptions), "")
    if shown.proof.old_tests == "fail":
        return phrase("old tests fail; {activity}", activity=news)
    return news

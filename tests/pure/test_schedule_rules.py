"""Single rules of the scheduler. Each test shows the step that is due, and then that one fact holds it back."""

import pytest

from handoff_takeover.agents.replies import BuilderReply
from handoff_takeover.core.journal import events as e
from handoff_takeover.core.journal.records import AssignedTodo, CheckResult, Job
from handoff_takeover.core.journal.state import Resource, State
from handoff_takeover.core.schedule.due import due, is_idle
from handoff_takeover.core.schedule.retries import resting
from handoff_takeover.core.schedule.steps import Facts, Setback, Step
from handoff_takeover.logs.model import Dependency, Doubt, Log, Question, Todo
from handoff_takeover.notice import Notice
from handoff_takeover.planning import plan as planning
from handoff_takeover.planning.sequences import Sequences

OPENED = [e.Began("main", ""), e.Opened("a", "", "", 0, "", "", lane=1), e.Prepared(lane=1)]
APPROVED = [
    *OPENED,
    e.Posted(Job("J1", "builder", "a", "", "", todos=[AssignedTodo("T1", "", "")]), lane=1),
    e.Built(BuilderReply(), lane=1),
    e.Committed("head", lane=1),
    e.Verified("", [], [CheckResult("test", seconds=30)], lane=1),
    e.Approved("", at=100, lane=1),
]
LANDED = [*APPROVED, e.Landing("merge", lane=1), e.Landed(lane=1)]
JUST_EDITED = {"watching": True, "changed_at": {"a": 0.0}}


def log(topic="a", state="open", **fields):
    return Log(topic=topic, path=topic, todos=[Todo(id="T1", text="", state=state)], **fields)


def kinds(events, *logs, absent=(), **facts):
    """Of the steps that are due for the topic `a`."""
    state = State()
    for event in events:
        state.apply(event)
    plan = planning.make(
        {each.topic: each for each in logs}, {}, dict.fromkeys(absent, Notice("")), absent, (), Sequences(None, list)
    )
    steps = due(plan, state, Facts(**{"has_baseline": True, "scouting": False} | facts))
    return [step.kind for step in steps if "a" in step.topics]


@pytest.mark.parametrize(
    "changed",
    [
        log(draft=True),
        log(doubts=[Doubt(1, "prose")]),
        log(dependencies=[Dependency("b", 1)]),
        log(questions=[Question(id="Q1", text="?", blocks=["T1"])]),
    ],
    ids=["draft", "doubted", "dependency", "question"],
)
def test_an_approved_lane_waits_while_its_log_stands_in_the_way(changed):
    assert kinds(APPROVED, log(), log("b")) == ["land"]
    assert kinds(APPROVED, changed, log("b")) == []


@pytest.mark.parametrize(
    ("events", "state", "kind"), [([], "open", "open"), (APPROVED, "open", "land"), ([], "done", "close")]
)
def test_a_log_that_is_being_written_is_not_acted_on(events, state, kind):
    assert kinds(events, log(state=state)) == [kind]
    assert kinds(events, log(state=state), **JUST_EDITED) == []


def test_an_answer_that_came_after_the_brief_sends_an_approved_lane_back():
    assert kinds(APPROVED, log(questions=[Question(id="Q1", text="?", answer="yes")])) == ["refresh"]


def test_a_later_entry_that_ticks_the_last_box_is_read_before_the_topic_closes():
    assert kinds([], log(state="done", written=2, read=True), scouting=True) == ["close"]
    assert kinds([], log(state="done", written=2), scouting=True) == []


def test_an_approved_lane_waits_for_the_scout_to_read_a_later_entry():
    assert kinds(APPROVED, log(written=2, read=True), scouting=True) == ["land"]
    assert kinds(APPROVED, log(written=1), log("b"), scouting=True) == ["land"]
    assert kinds(APPROVED, log(written=2), scouting=True) == []


def test_results_are_not_written_for_a_landing_that_is_gone():
    assert kinds(LANDED, log()) == ["log_results"]
    assert kinds(LANDED, log(), absent=["a"]) == []


def test_a_failed_lane_is_given_up_before_its_finished_topic_closes():
    failed = [*OPENED, e.Returned("verify", "", lane=1), e.Failed(lane=1)]

    assert kinds(failed, log(state="done")) == ["give_up"]


def test_no_lane_opens_for_a_topic_whose_closing_a_kill_cut_short():
    assert kinds([e.Closing({"a": "a"})], log()) == ["close"]


def test_no_lane_opens_while_agents_are_paused_or_a_log_is_unread():
    assert kinds([], log(), paused=True) == []
    assert kinds([], log(), log("b"), scouting=True) == []


@pytest.mark.parametrize(
    ("key", "failed", "times", "pause"),
    [("a", False, 1, 2), ("a", False, 3, 8), ("a", False, 9, 15), ("a", True, 9, 300), (Resource.TARGET, True, 9, 300)],
)
def test_each_pause_after_a_stall_is_twice_the_last_up_to_a_limit(key, failed, times, pause):
    state = State()
    state.apply(e.Stalled(key, Notice("", level="error" if failed else "warning")))

    def is_left_alone(now):
        return key in resting(state, Facts(watching=True, now=now, setbacks={key: Setback(0, times, "tip")}, tip="tip"))

    assert (is_left_alone(pause - 0.1), is_left_alone(pause)) == (True, False)


def test_only_a_run_that_watches_tests_a_red_baseline_again_and_at_once_if_it_has_moved():
    state, plan = State(), planning.make({"a": Log(topic="a", path="a", todos=[Todo(id="T1", text="")])}, {})
    state.apply(e.Stalled(Resource.TARGET, Notice("red", level="error")))

    def is_due(**facts):
        return due(plan, state, Facts(setbacks={Resource.TARGET: Setback(0, 1, "old")}, **facts)) == [Step("baseline")]

    assert not is_due(watching=True, tip="old", now=1)
    assert is_due(watching=True, tip="old", now=2)
    assert is_due(watching=True, tip="new", now=1)
    assert not is_due(watching=False, tip="new", now=99)


@pytest.mark.parametrize(
    ("tried_at", "now", "agents", "is_due", "goes_on"),
    [
        (0, 1, ["builder"], False, True),
        (0, 2, ["builder"], True, True),
        (59, 60, ["builder"], True, False),  # the last try
        (60, 999, ["builder"], False, False),
        (0, 2, [], False, False),  # `takeover next` never waits
    ],
)
def test_a_lane_that_waits_for_the_target_is_tried_until_the_wait_is_over(tried_at, now, agents, is_due, goes_on):
    state = State()
    state.apply(e.Stalled("a", Notice("red")))
    facts = Facts(now=now, agents=agents, tip="tip", setbacks={"a": Setback(tried_at, 1, "tip", patient_until=60)})

    assert ("a" not in resting(state, facts)) == is_due
    assert is_idle(planning.Plan(), state, facts) != goes_on


@pytest.mark.parametrize(("wall_time", "lands"), [(129, False), (131, True)])
def test_an_approved_lane_waits_for_one_in_review_as_long_as_its_own_checks_took(wall_time, lands):
    reviewing = [e.Opened("b", "", "", 0, "", "", lane=2), e.Posted(Job("J2", "reviewer", "b", "", ""), lane=2)]

    found = kinds([*APPROVED, *reviewing], log(), log("b"), running=[Step("call", ("b",))], wall_time=wall_time)

    assert found == ["land"] * lands


@pytest.mark.parametrize(
    ("later", "running"),
    [([], []), ([e.Verified("", [], [], lane=2), e.Approved("", at=101, lane=2)], [Step("call", ("b",))])],
    ids=["between two steps", "approved by a step that has not ended"],
)
def test_a_nearly_approved_lane_is_waited_for_at_every_moment(later, running):
    events = [
        *APPROVED,
        e.Opened("b", "", "", 0, "", "", lane=2),
        e.Prepared(lane=2),
        e.Posted(Job("J2", "builder", "b", "", "", todos=[AssignedTodo("T1", "", "")]), lane=2),
        e.Built(BuilderReply(), lane=2),
        e.Committed("head", lane=2),
        *later,
    ]

    assert kinds(events, log(), log("b"), running=running, wall_time=102) == []
    assert kinds(events, log(), log("b"), running=running, wall_time=131) == ["land"]


@pytest.mark.parametrize(
    ("facts", "kind"),
    [
        (Facts(has_baseline=True), "open"),
        (Facts(has_baseline=True, is_red=True), "open"),  # only `e2e` fails
        (Facts(baseline="an older tip"), "baseline"),
        (Facts(is_red=True, baseline="an older tip"), "baseline"),
        (Facts(is_red=True, allow_red_base=True), "baseline"),
        (Facts(is_red=True, allow_red_base=True, baseline="tip"), "open"),
    ],
)
def test_a_lane_opens_only_on_code_that_is_known_to_be_green(facts, kind):
    plan = planning.make({"a": Log(topic="a", path="a", todos=[Todo(id="T1", text="")])}, {})

    assert [step.kind for step in due(plan, State(), facts)] == [kind]


def with_a_migration(topic):
    return Log(topic=topic, path=topic, todos=[Todo(id="T1", text="", files=["migrations/"])])


def building(topic, lane):
    job = Job(f"J{lane}", "builder", topic, "", "", todos=[AssignedTodo("T1", "", "")])
    return [e.Opened(topic, "", "", 0, "", "", lane=lane), e.Prepared(lane=lane), e.Posted(job, lane=lane)]


@pytest.mark.parametrize(("events", "kind"), [([], "open"), (OPENED, "brief")])
def test_a_topic_waits_for_its_turn_in_a_sequence_unless_the_other_lane_has_stalled(events, kind):
    logs = list(map(with_a_migration, "ab"))
    events = [*events, *building("b", 2)]
    assert kinds(events, *logs) == []
    assert kinds([*events, e.Stalled("b", Notice(""), lane=2)], *logs) == [kind]


def test_a_lane_whose_review_is_the_persons_gives_up_its_turn():
    logs = list(map(with_a_migration, "ab"))
    events = [*building("b", 1), e.Posted(Job("J2", "reviewer", "b", "", ""), lane=1)]
    assert kinds(events, *logs) == []
    assert kinds(events, *logs, is_reviewed_by_the_person=True) == ["open"]


def test_a_lane_that_waits_for_another_takes_no_slot():
    events = []
    for lane, topic in enumerate("bc", 1):
        events += [*building(topic, lane), e.Built(BuilderReply(), lane=lane), e.Committed("head", lane=lane)]
    events.append(e.InLine(lane=1))
    logs = [log(topic) for topic in "abc"]

    assert kinds(events, *logs, slots=2) == []
    assert kinds([*events, e.InLine(behind=1, lane=2)], *logs, slots=2) == ["open"]


@pytest.mark.parametrize(
    ("events", "kind"),
    [
        ([], "open"),
        (OPENED, "brief"),
        ([*APPROVED[:6], e.InLine(behind=2, lane=1)], "verify"),
    ],
)
def test_nothing_goes_ahead_of_a_landing_whose_log_has_moved_before_the_target(events, kind):
    landing = [*building("b", 2), e.Landing("merge", lane=2)]
    assert kinds([*landing, *events], log()) == []
    assert kinds([*landing, *events, e.Landed(lane=2)], log()) == [kind]

"""The pure scheduler, driven through random graphs, failures, answers, edits, consent, pauses and restarts.

`World` stands in for git, agents and people. Each step is a generator, so that steps interleave at every `yield` and a
restart can cut one short. It keeps its own record of what was approved and landed, to hold the scheduler to.
"""

import random
from collections import Counter
from typing import get_args

import pytest

from handoff_takeover.agents.protocol import Outcome
from handoff_takeover.agents.replies import BuilderReply, TodoResult
from handoff_takeover.core.journal import events as e
from handoff_takeover.core.journal.lane import return_events
from handoff_takeover.core.journal.records import AssignedTodo, Job
from handoff_takeover.core.journal.state import Resource, State
from handoff_takeover.core.schedule.due import due, is_idle
from handoff_takeover.core.schedule.lane_order import LaneOrder
from handoff_takeover.core.schedule.reading import unassigned, unread
from handoff_takeover.core.schedule.steps import Facts, Kind, Setback
from handoff_takeover.logs.model import Dependency, Doubt, Log, Question, Todo
from handoff_takeover.notice import Notice
from handoff_takeover.planning import plan as planning
from handoff_takeover.planning.sequences import Sequences
from handoff_takeover.processes import Tree
from handoff_takeover.waits import Waits

ATTEMPTS, MOST_TURNS, SETTLE = 2, 8000, Waits().settle
FILES = ["1.py", "2.py", "3.py", "4.py", "shop/migrations/", "docs/adr/"]
SEQUENCES = Sequences(None, list)


class World:
    by_pull_request = False

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.slots = self.random.randint(1, 4)
        self.agents = self.random.choice(
            [("scout", "builder", "reviewer"), ("scout", "builder")]
        )  # or a person reviews
        self.scouting, self.watching, self.reached = self.happens(0.6), self.happens(0.5), Counter()
        self.now, self.started, self.changed_at, self.unconsented = 0.0, 0.0, {}, set()
        self.state, self.logs, self.done = State(), {}, {}
        self.forget_the_run()
        self.heads, self.approved, self.merged = {}, set(), []
        names = [f"t{number}" for number in range(self.random.randint(1, 8))]
        for number, name in enumerate(names):
            needs = [Dependency(other, 1) for other in names[:number] if self.happens(0.3)]
            self.logs[name] = Log(topic=name, path=name, dependencies=needs)
            self.logs[name].doubts = [Doubt(1, "prose")] * (self.scouting and self.happens(0.2))
            for _ in range(self.random.randint(1, 3)):
                self.add_todo(self.logs[name])
            if self.happens(0.3):
                self.ask(self.logs[name], self.random.choice([None, ["T1"]]))

    def forget_the_run(self):
        self.running, self.setbacks, self.baseline_passed, self.paused = {}, {}, False, False
        self.started, self.last_conflict_scan = self.now, (self.now, self.now)
        self.fetched, self.followed = None, {}

    def calls(self):
        return [worker for worker in self.workers() if worker.call]

    def workers(self):
        return [*self.state.scouts.workers.values(), *(lane.worker for lane in self.state.lanes.values())]

    def assert_settled(self, topic):
        at = self.changed_at[topic]
        assert self.now - at >= SETTLE or (at <= self.started and not self.watching), "a log is still being written"

    def assert_may_build(self, topic):
        self.assert_settled(topic)
        assert topic not in self.unconsented, "no consent"
        assert not self.logs[topic].doubts, "building what was not understood"
        assert all(map(self.is_finished, self.logs[topic].depends_on)), "started before its dependencies"

    def assert_no_common_sequence(self, topic, lane):
        plan = self.looked_at[0]
        other = plan.topics.get(lane.topic)
        if other and other.status == "ready" and not any(lane.topic in ask.topics for ask in plan.questions):
            assert not set(other.files) & set(plan.topics[topic].files) & set(FILES[-2:]), "opened out of turn"

    def happens(self, chance):
        return self.random.random() < chance

    def add_todo(self, log):
        log.todos.append(Todo(id=f"T{len(log.todos) + 1}", text="", files=[self.random.choice(FILES)]))
        log.digest, log.read, self.changed_at[log.topic] = str(len(log.todos)), False, self.now
        if self.happens(0.15):  # it comes with a new check
            self.unconsented.add(log.topic)

    def ask(self, log, blocks):
        log.questions.append(Question(id=f"Q{len(log.questions) + 1}", text="?", blocks=blocks))

    def is_finished(self, topic):
        log = self.logs.get(topic) or self.done[topic]
        asking = (asked for asked in log.questions if not asked.answer)
        waiting = ({t.state for t in log.todos if asked.blocks is None or t.id in asked.blocks} for asked in asking)
        return all(todo.state != "open" for todo in log.todos) and all(states == {"dropped"} for states in waiting)

    def emit(self, *events):
        for event in events:
            self.state.apply(event)

    def play(self):
        for turn in range(MOST_TURNS):
            self.now += 0.2
            is_waiting = self.start_what_is_due()
            if not self.running:
                if not is_waiting and not self.person_unblocks_something():
                    return
                continue
            step = self.random.choice(list(self.running))
            if next(self.running[step], "over") == "over":
                del self.running[step]
            if turn < 400:
                self.disturb(step)
        pytest.fail("it never ends")

    def start_what_is_due(self):
        """Returns whether the scheduler waits for time to pass."""
        plan = planning.make(self.logs, self.done, sequences=SEQUENCES)
        facts = Facts(
            running=list(self.running), slots=self.slots, agents=self.agents, scouting=self.scouting, tip="tip",
            watching=self.watching, started=self.started, now=self.now, paused=self.paused, setbacks=self.setbacks,
            unconsented=self.unconsented, changed_at=self.changed_at,
            last_conflict_scan=self.last_conflict_scan, has_baseline=self.baseline_passed,
            is_reviewed_by_the_person="reviewer" not in self.agents,
            by_pull_request=self.by_pull_request, fetched=self.fetched, followed=self.followed,
        )  # fmt: skip
        self.looked_at = plan, self.state, facts
        for step in due(plan, self.state, facts):
            assert not any(set(step.keys) & set(other.keys) for other in self.running), "two steps share a key"
            assert step not in self.running
            for key in self.state.stalls.keys() & step.keys:
                assert self.now - self.setbacks[key].at >= facts.waits.first_retry, "tried again at once"
                assert self.watching or not self.state.stalls[key].is_error, "a failure is tried again"
            self.reached[step.kind] += 1
            self.running[step] = getattr(self, step.kind)(*step.topics, *filter(None, [step.job]))
            next(self.running[step])  # its checks, against the world as the scheduler saw it
        assert sum(step.kind in ("baseline", "land", "close", "reopen") for step in self.running) <= 1
        assert sum(step.kind == "open" for step in self.running) <= 1
        assert len(self.calls()) <= self.slots, "more agents than slots"
        return not is_idle(plan, self.state, facts)

    def disturb(self, step):
        log = self.random.choice(list(self.logs.values())) if self.logs else None
        if self.happens(0.03):
            self.restart()
        elif self.happens(0.01) and step in self.running and not step.kind.startswith("call"):
            del self.running[step]
            for key in step.keys:
                self.setbacks[key] = Setback(self.now, self.setbacks.get(key, Setback(0, 0)).times + 1)
                self.emit(e.Stalled(key, Notice("", level="error" if self.happens(0.5) else "warning")))
        elif self.state.scouts.workers and self.happens(0.2):  # edited under its scout
            self.add_todo(log) if log else None
        elif self.happens(0.005):
            self.paused = True
        elif log and self.happens(0.02) and (lane := self.state.latest.get(log.topic)):
            if lane.phase == "finished" and log.topic not in self.state.closing:  # an `undo` that a kill cut short
                self.restart()
                self.emit(e.Undoing("revert", lane=lane.number))
        elif log and self.happens(0.01):
            self.add_todo(log)
        elif log and self.happens(0.01):
            self.ask(log, self.random.choice([None, ["T1"], []]))
        elif log and self.happens(0.01) and (todo := self.random.choice(log.todos)).state == "open":
            todo.state = "dropped"
        elif log and self.happens(0.01) and (lane := self.state.latest.get(log.topic)):
            if lane.phase in ("opening", "building", "committed", "reviewing", "approved", "failed"):
                self.emit(e.Abandoned(lane=lane.number))
        elif self.happens(0.03):
            self.person_unblocks_something()

    def restart(self):
        history, self.state = self.state.history, State()
        self.forget_the_run()
        self.emit(*history, e.Resumed())
        if (called := [lane for lane in self.state.lanes.values() if lane.worker.call]) and self.happens(
            0.2
        ):  # given up while no run was there to end its agent
            self.emit(e.Abandoned(lane=self.random.choice(called).number))

    def person_unblocks_something(self):
        reviewing = [lane for lane in self.state.latest.values() if lane.phase == "reviewing"]
        if self.state.stalls or self.paused:
            self.restart()
        elif self.unconsented:
            self.unconsented.remove(min(self.unconsented))
        elif reviewing and "reviewer" not in self.agents:
            self.judge(self.random.choice(reviewing))
        elif asked := [question for log in self.logs.values() for question in log.questions if not question.answer]:
            self.random.choice(asked).answer = "yes"
        elif held := [lane for lane in self.state.latest.values() if lane.awaits_retry]:
            self.emit(e.Retried(lane=self.random.choice(held).number))
        else:
            return False
        return True

    def send_back(self, lane, cause):
        self.emit(*return_events(lane, e.Returned(cause, "", paths=[self.random.choice(FILES[:2])]), ATTEMPTS))

    def judge(self, lane):
        if self.happens(0.2):
            self.send_back(lane, "review")
        else:
            self.approved.add(lane.head)
            self.emit(e.Approved("", lane=lane.number))

    def post(self, lane, role, **fields):
        self.emit(e.Posted(Job(str(self.state.jobs_posted), role, lane.topic, "", "", **fields), lane=lane.number))

    # The steps, by the scheduler's names for them.

    def baseline(self):
        yield
        self.baseline_passed = True
        self.emit(e.Checked("tip", True), e.Unstalled(Resource.TARGET))

    def watch_conflicts(self):
        began = self.now
        yield
        self.last_conflict_scan = began, self.now

    def brief_scouts(self):
        digests = unassigned(*self.looked_at)
        assert self.scouting and self.baseline_passed and digests
        for topic in digests:
            self.assert_settled(topic)
        for batch in filter(None, (list(digests)[::2], list(digests)[1::2])):
            yield
            self.emit(
                e.Posted(Job(f"S{self.state.jobs_posted}", "scout", "", "", "", digests={t: digests[t] for t in batch}))
            )

    def dismiss_scout(self, job):
        assert not self.state.scouts.workers[job].call
        yield
        self.emit(e.Scouted(job=job))

    def call_scout(self, job):
        worker = self.state.scouts.workers[job]
        if not worker.call:
            assert self.baseline_passed and not self.paused
            self.emit(e.Calling(job, "agent", Tree("", 0)))
        yield
        asked = {
            t: was for t, was in worker.job.posted.digests.items() if t in self.logs and self.logs[t].digest == was
        }
        refused = {
            t: "why" for t, was in asked.items() if not self.state.scouts.times_refused(t, was) and self.happens(0.2)
        }
        read = {topic: was for topic, was in asked.items() if topic not in refused}
        for topic in read:
            self.logs[topic].doubts = []
        self.emit(e.Called(job, Outcome()), e.Scouted(job=job, read=read, refused=refused))

    def reopen(self, topic):
        lane = self.state.latest[topic]
        assert lane.landing.revert
        yield
        self.emit(e.Undone(lane=lane.number) if self.happens(0.5) else e.Undoing("", lane=lane.number))

    def open(self, topic, **fields):
        assert self.baseline_passed
        self.assert_may_build(topic)
        assert not self.paused
        assert not unread(*self.looked_at), "started before the scout had read"
        assert not any(lane.live for lane in self.state.lanes.values() if lane.topic == topic), "a second lane"
        for lane in self.state.lanes.values():
            if lane.phase == "building" and lane.topic not in {*self.state.stalls, *self.unconsented}:
                self.assert_no_common_sequence(topic, lane)
        yield
        began = [e.Began("main", "")] * self.state.ended
        self.emit(*began, e.Opened(topic, "", "", 0, "", "", **fields, lane=len(self.state.lanes) + 1))

    def prepare(self, topic):
        yield
        self.emit(e.Prepared(lane=self.state.latest[topic].number))

    def brief(self, topic):
        log = self.logs[topic]
        self.assert_may_build(topic)
        tasks = [AssignedTodo(todo.id, "", "") for todo in planning.make(self.logs, self.done).topics[topic].workable]
        answers = [question.id for question in log.questions if question.answer]
        assert tasks
        yield
        self.post(self.state.latest[topic], "builder", todos=tasks, answers=answers)

    def call(self, topic):
        lane = self.state.latest[topic]
        job = lane.worker.job
        if not lane.worker.call:
            assert not self.paused
            self.emit(e.Calling(job.posted.id, "agent", Tree("", 0), lane=lane.number))
        yield
        yield
        self.emit(e.Called(lane.worker.call.job, Outcome(), lane=lane.number))
        if not job or lane.worker.job is not job or self.happens(0.1):
            return
        if job.posted.role == "builder":
            self.heads[lane.number] = f"{topic}-{len(self.state.history)}"
            results = [TodoResult(name, "blocked" if self.happens(0.1) else "done") for name in lane.work.todos]
            self.emit(e.Built(BuilderReply(results), lane=lane.number))
        else:
            self.judge(lane)

    def verify(self, topic):
        lane = self.state.latest[topic]
        yield
        if lane.phase == "built":
            for name in filter(lane.work.is_blocked, lane.work.todos):
                self.ask(self.logs[topic], [name])
            self.emit(e.Committed(self.heads[lane.number], lane=lane.number))
        ahead = filter(LaneOrder(*self.looked_at).is_on_its_way, self.state.unended.values())
        met = [other.number for other in ahead if other is not lane and self.happens(0.5)]
        self.emit(e.InLine(met[0] if met else 0, lane=lane.number))
        yield
        if met:
            return
        if not lane.work.claimed or self.happens(0.3):
            self.send_back(lane, self.random.choice(["verify", *e.CLASHES]) if lane.work.claimed else "blocked")
        else:
            self.emit(e.Verified("", [], [], lane=lane.number))
            self.post(lane, "reviewer")

    def refresh(self, topic):
        yield
        self.send_back(self.state.latest[topic], "outdated")

    def give_up(self, topic):
        assert self.is_finished(topic)
        self.assert_settled(topic)
        yield
        self.emit(e.Abandoned("nothing is left", lane=self.state.latest[topic].number))

    def land(self, *topics):
        lanes = [self.state.latest[topic] for topic in topics]
        assert all(lane.head in self.approved for lane in lanes), "an unapproved commit is to land"
        for lane in (lane for lane in lanes if lane.phase == "approved"):
            self.assert_settled(lane.topic)
            assert all(map(self.is_finished, self.logs[lane.topic].depends_on)), "landing before its dependencies"
            asked = [question.blocks for question in self.logs[lane.topic].questions if not question.answer]
            claimed = {todo.id for todo in self.logs[lane.topic].todos if todo.state == "open"} & {
                t.id for t in lane.work.claimed
            }
            assert not any(claimed if blocks is None else claimed & set(blocks) for blocks in asked), "over a question"
        yield
        for lane in lanes:
            if lane.phase == "landing":
                self.emit((e.Landed if lane.head in self.merged else e.Requeued)(lane=lane.number))
            elif lane.phase == "approved" and self.happens(0.2):
                self.send_back(lane, self.random.choice(["conflict", "gate", "together"]))
            elif lane.phase == "approved" and self.happens(0.1):
                self.heads[lane.number] += "+"
                self.emit(e.Moved(lane=lane.number))
            elif lane.phase == "approved":
                yield from self.deliver(lane)

    def deliver(self, lane):
        self.emit(e.Landing(lane.head, lane=lane.number))
        yield
        assert lane.head not in self.merged, "landed twice"
        self.merged.append(lane.head)
        yield
        self.emit(e.Landed(lane=lane.number))

    def log_results(self, topic):
        lane = self.state.latest[topic]
        assert lane.head in self.merged
        yield
        done = [todo for todo in self.logs[topic].todos if todo.id in {task.id for task in lane.work.claimed}]
        for todo in done:
            todo.state = "done"
        yield
        self.emit(e.Logged([todo.id for todo in done], lane=lane.number))

    def close(self, *topics):
        lanes = {topic: lane for topic, lane in self.state.latest.items() if topic in topics}
        for topic in () if self.state.closing else topics:
            has_results = topic in lanes and lanes[topic].phase == "logged"
            assert has_results or self.is_finished(topic), "closing over an open todo"
            if not has_results:
                self.assert_settled(topic)
            assert has_results or topic not in lanes or not lanes[topic].live, "closing under a live lane"
        yield
        self.emit(e.Closing(dict(self.state.closing) or {topic: topic for topic in topics}))
        yield
        names = {topic: name if self.is_finished(topic) else "" for topic, name in self.state.closing.items()}
        self.emit(e.Closing(names))
        self.done |= {topic: self.logs.pop(topic) for topic, name in names.items() if name and topic in self.logs}
        yield
        self.emit(e.Closed())

    def clean(self, topic):
        lane = self.state.latest[topic]
        assert not lane.worker.call, "cleaning under a running agent"
        assert lane.head in self.merged or lane.phase == "abandoned", "cleaning unlanded work"
        yield
        self.emit(e.Cleaned(lane=lane.number))


class Team(World):
    """Work lands by pull request."""

    by_pull_request = True

    def person_unblocks_something(self):
        if super().person_unblocks_something():
            return True
        self.restart()  # to hear what became of the pull requests
        return any(lane.phase == "submitted" for lane in self.state.latest.values())

    def fetch(self):
        yield
        self.fetched = self.now

    def open(self, topic):
        assert self.fetched is not None, "started before a fetch"
        yield from super().open(topic, claim="claim")

    def land(self, *topics):
        assert len(topics) == 1 and self.fetched is not None
        yield from super().land(*topics)

    def deliver(self, lane):
        yield
        if lane.phase == "approved":
            self.emit(e.Submitting(lane.head, "", lane.head, "", "", "", [], False, lane=lane.number))

    def publish(self, topic):
        lane = self.state.latest[topic]
        assert lane.pull.submitting.commit in self.approved, "an unapproved commit is to be pushed"
        yield
        self.emit(e.Pushed(lane.pull.submitting.commit, lane=lane.number))
        yield
        self.emit(e.Submitted(lane.number, "url", lane=lane.number))
        self.followed[topic] = self.now

    def follow(self, topic):
        lane = self.state.latest[topic]
        assert lane.pull.submitted and not lane.worker.call
        assert self.fetched > self.followed.get(topic, -1), "the host is asked twice after one fetch"
        yield
        self.followed[topic] = self.now
        if lane.phase != "submitted" or self.happens(0.2):
            return
        if self.happens(0.1):
            self.emit(e.Abandoned(was_closed=True, lane=lane.number))
        elif self.happens(0.2):
            self.send_back(lane, "host")
        elif self.happens(0.1):
            self.emit(e.Requeued(lane=lane.number))
        else:
            self.merged.append(lane.pull.sent.head)
            self.emit(e.Merged("merge", lane=lane.number))

    def release(self, topic):
        lane = self.state.latest[topic]
        assert lane.phase == "abandoned" and not lane.pull.sent, "freeing a claim that is in use"
        yield
        self.emit(e.Pushed("", lane=lane.number))


@pytest.mark.parametrize(
    ("kind", "start", "unreached"),
    [*((World, start, {"fetch", "publish", "follow", "release"}) for start in (0, 50, 100)), (Team, 0, set())],
)
def test_every_topic_gets_done_in_order_whatever_happens_on_the_way(kind, start, unreached):
    reached = Counter()
    for seed in range(start, start + 50):
        print("seed", seed)
        world = kind(seed)

        world.play()

        assert list(world.logs) == []
        assert not world.calls()
        assert all(lane.cleaned and not (lane.live or lane.awaits_release) for lane in world.state.lanes.values())
        reached += world.reached
    assert set(reached) == set(get_args(Kind)) - unreached

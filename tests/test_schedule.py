"""The pure scheduler, driven through random graphs, failures, answers and restarts.

`World` stands in for git, agents and people. Each step is a generator, so that steps interleave at every `yield` and a
restart can cut one short. It keeps its own record of what was approved and landed, to hold the scheduler to.
"""

import random

import pytest

from handoff_takeover.agents.protocol import Outcome
from handoff_takeover.agents.replies import BuilderReply, TodoResult
from handoff_takeover.engine import events as e
from handoff_takeover.engine.schedule import Facts, due
from handoff_takeover.engine.state import TARGET, State
from handoff_takeover.logs.model import Dependency, Log, Question, Todo
from handoff_takeover.planning import plan as planning
from handoff_takeover.processes import Tree

ATTEMPTS, MOST_TURNS = 2, 5000


class World:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.slots = self.random.randint(1, 4)
        self.agents = self.random.choice([("builder", "reviewer"), ("builder",)])  # or else a person reviews
        self.state, self.logs, self.done = State(), {}, {}
        self.running, self.stalled, self.baseline_passed = {}, set(), False
        self.heads, self.approved, self.merged = {}, set(), []
        names = [f"t{number}" for number in range(self.random.randint(1, 8))]
        for number, name in enumerate(names):
            needs = [Dependency(other, 1) for other in names[:number] if self.happens(0.3)]
            self.logs[name] = Log(topic=name, path=name, dependencies=needs)
            for _ in range(self.random.randint(1, 3)):
                self.add_todo(self.logs[name])
            if self.happens(0.3):
                self.ask(self.logs[name], self.random.choice([None, ["T1"]]))

    def happens(self, chance):
        return self.random.random() < chance

    def add_todo(self, log):
        log.todos.append(Todo(id=f"T{len(log.todos) + 1}", text="", files=[f"{self.random.randrange(6)}.py"]))

    def ask(self, log, blocks):
        log.questions.append(Question(id=f"Q{len(log.questions) + 1}", text="?", blocks=blocks))

    def is_finished(self, topic):
        log = self.logs.get(topic) or self.done[topic]
        return all(todo.state != "open" for todo in log.todos) and all(asked.answer for asked in log.questions)

    def emit(self, *events):
        for event in events:
            self.state.apply(event)

    def play(self):
        for turn in range(MOST_TURNS):
            self.start_what_is_due()
            if not self.running:
                if not self.person_unblocks_something():
                    return
                continue
            step = self.random.choice(list(self.running))
            if next(self.running[step], "over") == "over":
                del self.running[step]
            if turn < 400:
                self.disturb(step)
        pytest.fail("it never ends")

    def start_what_is_due(self):
        plan = planning.make(self.logs, self.done)
        facts = Facts(running=list(self.running), stalled=self.stalled, slots=self.slots, scouting=False)
        facts.agents, facts.baseline = self.agents, self.baseline_passed
        for step in due(plan, self.state, facts):
            assert not any(set(step.keys) & set(other.keys) for other in self.running), "two steps share a topic"
            assert self.stalled.isdisjoint(step.keys)
            self.running[step] = getattr(self, step.kind)(*step.keys)
            next(self.running[step])  # its checks, against the world as the scheduler saw it
        assert sum(step.kind in ("baseline", "land", "close") for step in self.running) <= 1
        assert len(self.state.calls) <= self.slots, "more agents than slots"

    def disturb(self, step):
        log = self.random.choice(list(self.logs.values())) if self.logs else None
        if self.happens(0.03):
            self.restart()
        elif self.happens(0.01) and step in self.running and step.kind != "call":
            del self.running[step]
            self.stalled.update(step.keys)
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
        self.running, self.stalled, self.baseline_passed = {}, set(), False
        self.emit(*history, e.Resumed())
        if self.state.calls and self.happens(0.2):  # given up while no run was there to end its agent
            self.emit(e.Abandoned(lane=self.random.choice(list(self.state.calls))))

    def person_unblocks_something(self):
        reviewing = [lane for lane in self.state.latest.values() if lane.phase == "reviewing"]
        if self.stalled:
            self.stalled = set()
        elif reviewing and "reviewer" not in self.agents:
            self.judge(self.random.choice(reviewing))
        elif asked := [question for log in self.logs.values() for question in log.questions if not question.answer]:
            self.random.choice(asked).answer = "yes"
        elif held := [lane for lane in self.state.latest.values() if lane.holds]:
            self.emit(e.Retried(lane=self.random.choice(held).number))
        else:
            return False
        return True

    def send_back(self, lane, cause):
        back = e.Returned(cause, "", lane=lane.number)
        self.emit(back, *[e.Failed(lane=lane.number)] * (not back.free and lane.failures + 1 >= ATTEMPTS))

    def judge(self, lane):
        if self.happens(0.2):
            self.send_back(lane, "review")
        else:
            self.approved.add(lane.head)
            self.emit(e.Approved("", lane=lane.number))

    def post(self, lane, role, **fields):
        self.emit(e.Posted(e.Job(str(self.state.jobs), role, lane.topic, "", "", **fields), lane=lane.number))

    # The steps, by the scheduler's names for them.

    def baseline(self, key):
        assert key == TARGET
        yield
        self.baseline_passed = True

    def open(self, topic):
        assert self.baseline_passed
        assert all(map(self.is_finished, self.logs[topic].depends_on)), "started before its dependencies"
        assert not any(lane.live for lane in self.state.lanes.values() if lane.topic == topic), "a second lane"
        yield
        began = [e.Began("main", "")] * self.state.ended
        self.emit(*began, e.Opened(topic, "", "", 0, "", "", lane=len(self.state.lanes) + 1))

    def prepare(self, topic):
        yield
        self.emit(e.Prepared(lane=self.state.latest[topic].number))

    def brief(self, topic):
        log = self.logs[topic]
        assert all(map(self.is_finished, log.depends_on)), "briefed before its dependencies"
        tasks = [e.Task(todo.id, "", "") for todo in planning.make(self.logs, self.done).topics[topic].workable]
        answers = [question.id for question in log.questions if question.answer]
        assert tasks
        yield
        self.post(self.state.latest[topic], "builder", tasks=tasks, answers=answers)

    def call(self, topic):
        lane = self.state.latest[topic]
        job = lane.job
        if lane.number not in self.state.calls:
            self.emit(e.Calling(job.posted.id, "agent", Tree("", 0), lane=lane.number))
        yield
        yield
        self.emit(e.Called(self.state.calls[lane.number].job, Outcome(), lane=lane.number))
        if not job or lane.job is not job or self.happens(0.1):
            return
        if job.posted.role == "builder":
            self.heads[lane.number] = f"{topic}-{len(self.state.history)}"
            results = [TodoResult(name, "blocked" if self.happens(0.1) else "done") for name in lane.tasks]
            self.emit(e.Built(BuilderReply(results), lane=lane.number))
        else:
            self.judge(lane)

    def verify(self, topic):
        lane = self.state.latest[topic]
        yield
        if lane.phase == "built":
            for name in filter(lane.is_blocked, lane.tasks):
                self.ask(self.logs[topic], [name])
            self.emit(e.Committed(self.heads[lane.number], lane=lane.number))
        yield
        if not lane.claimed or self.happens(0.2):
            self.send_back(lane, "verify" if lane.claimed else "blocked")
        else:
            self.emit(e.Verified("", [], [], lane=lane.number))
            self.post(lane, "reviewer")

    def refresh(self, topic):
        yield
        self.send_back(self.state.latest[topic], "outdated")

    def give_up(self, topic):
        assert self.is_finished(topic)
        yield
        self.emit(e.Abandoned("nothing is left", lane=self.state.latest[topic].number))

    def land(self, *topics):
        lanes = [self.state.latest[topic] for topic in topics]
        assert all(lane.head in self.approved for lane in lanes), "an unapproved commit is to land"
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
                self.emit(e.Landing(lane.head, lane=lane.number))
                yield
                assert lane.head not in self.merged, "landed twice"
                self.merged.append(lane.head)
                yield
                self.emit(e.Landed(lane=lane.number))

    def record(self, topic):
        lane = self.state.latest[topic]
        assert lane.head in self.merged
        yield
        done = [todo for todo in self.logs[topic].todos if todo.id in {task.id for task in lane.claimed}]
        for todo in done:
            todo.state = "done"
        yield
        self.emit(e.Recorded([todo.id for todo in done], lane=lane.number))

    def close(self, *topics):
        lanes = {topic: lane for topic, lane in self.state.latest.items() if topic in topics}
        for topic in () if self.state.filing else topics:
            has_results = topic in lanes and lanes[topic].phase == "recorded"
            assert has_results or self.is_finished(topic), "closing over an open todo"
            assert has_results or topic not in lanes or not lanes[topic].live, "closing under a live lane"
        yield
        self.emit(e.Filing(dict(self.state.filing) or {topic: topic for topic in topics}))
        yield
        names = {topic: name if self.is_finished(topic) else "" for topic, name in self.state.filing.items()}
        self.emit(e.Filing(names))
        self.done |= {topic: self.logs.pop(topic) for topic, name in names.items() if name and topic in self.logs}
        yield
        self.emit(e.Filed())

    def clean(self, topic):
        lane = self.state.latest[topic]
        assert lane.number not in self.state.calls, "cleaning under a running agent"
        assert lane.head in self.merged or lane.phase == "abandoned", "cleaning unlanded work"
        yield
        self.emit(e.Cleaned(lane=lane.number))


@pytest.mark.parametrize("seeds", [range(start, start + 50) for start in range(0, 150, 50)], ids=str)
def test_every_topic_gets_done_in_order_whatever_happens_on_the_way(seeds):
    for seed in seeds:
        print("seed", seed)
        world = World(seed)

        world.play()

        assert list(world.logs) == []
        assert not world.state.calls
        assert all(lane.cleaned and not lane.live for lane in world.state.lanes.values())

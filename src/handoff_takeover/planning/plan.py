"""All the logs, taken together."""

from collections.abc import Collection, Iterator, Mapping
from itertools import pairwise
from typing import Literal

from msgspec import Struct

from handoff_takeover.errors import nearest
from handoff_takeover.language import tr
from handoff_takeover.logs.archive import Archive, may_have_open_todo
from handoff_takeover.logs.model import Log, Problem, Todo
from handoff_takeover.planning import graph, overlaps, questions
from handoff_takeover.planning.overlaps import Overlap
from handoff_takeover.planning.questions import Ask
from handoff_takeover.text import takeover_command

Status = Literal["ready", "waiting", "blocked", "held", "needs_reading", "draft", "invalid", "finished"]
_MOST_SUGGESTIONS = 20  # each compares a name with every topic


class Hold(Struct, frozen=True):
    """Why a topic stands still, whatever its log says, until a person acts."""

    message: str
    hint: str
    has_failed: bool = False
    is_absent: bool = False  # it was landed, and the target does not hold it


class Topic(Struct):
    log: Log
    status: Status = "ready"
    files: list[str] = []  # of its open todos
    workable: list[Todo] = []  # open, not the person's, and blocked by no question
    waits_for: list[str] = []
    chain: int = 0  # the length of the longest chain that it begins

    @property
    def name(self) -> str:
        return self.log.topic


class Plan(Struct):
    topics: dict[str, Topic] = {}
    done: Mapping[str, Log] = {}
    waves: list[list[str]] = []
    critical_path: list[str] = []
    overlaps: list[Overlap] = []
    questions: list[Ask] = []
    problems: list[Problem] = []
    holds: dict[str, Hold] = {}  # by topic, also for one in done/

    def is_absent(self, topic: str) -> bool:
        return topic in self.holds and self.holds[topic].is_absent

    def is_finished_as(self, log: Log) -> bool:
        """Whether a topic would have nothing left to do or to ask, if this were its log."""
        is_asked = any(log.topic in ask.topics for ask in self.questions)
        return not (is_asked or log.doubts or log.unfinished or any(todo.state == "open" for todo in log.todos))

    def in_the_way(self, name: str) -> list[str]:
        """The questions and topics that keep an open topic from starting."""
        topic = self.topics[name]
        if topic.status not in ("blocked", "waiting"):
            return []
        return [*(ask.id for ask in self.questions if name in ask.topics and ask.blocks), *topic.waits_for]


def make(logs: Mapping[str, Log], done: Mapping[str, Log], holds: Mapping[str, Hold] | None = None) -> Plan:
    plan = Plan({name: Topic(log) for name, log in logs.items()}, done, holds=dict(holds or {}))
    plan.problems = [problem for log in logs.values() for problem in _own_problems(log)]
    heard = [log for log in logs.values() if not (log.invalid or log.draft)]
    finished = {log.topic for log in heard if not log.doubts and not any(t.state == "open" for t in log.todos)}
    deciding = [log for log in heard if log.topic not in finished]
    plan.questions = [*questions.from_keys(deciding), *questions.from_logs(heard)]
    _set_statuses(plan)
    _order(plan)
    files = {name: topic.files for name, topic in plan.topics.items() if topic.status != "draft"}
    plan.overlaps = overlaps.find(files)
    plan.problems += _trespasses(plan, files)
    plan.problems.sort(key=lambda problem: problem.level)
    return plan


def only(plan: Plan, names: Collection[str]) -> Plan:
    """The part of `plan` that is about `names`, or all of it without any."""
    if not names:
        return plan
    waves = ([name for name in wave if name in names] for wave in plan.waves)
    needed = {*names, *(need for name in names if name in plan.topics for need in plan.topics[name].waits_for)}
    return Plan(
        topics={name: topic for name, topic in plan.topics.items() if name in names},
        done=plan.done,
        waves=[wave for wave in waves if wave],
        critical_path=[name for name in plan.critical_path if name in names],
        overlaps=[overlap for overlap in plan.overlaps if any(name in names for name in overlap.topics)],
        questions=[ask for ask in plan.questions if any(name in names for name in ask.topics)],
        problems=[problem for problem in plan.problems if problem.topic in names],
        holds={name: hold for name, hold in plan.holds.items() if name in needed},
    )


def about_done(plan: Plan, done: Archive) -> Iterator[Problem]:
    """Open decisions that go against finished ones, and finished logs that have gained work."""
    heard = [topic for topic in plan.topics.values() if topic.status not in ("invalid", "draft")]
    deciding = [topic.log for topic in heard if topic.status != "finished"]
    if keys := questions.settings(deciding).keys():
        earlier = done.where(lambda text: not keys.isdisjoint(questions.keys_in(text)))
        yield from questions.against_finished(deciding, [*earlier, *(t.log for t in heard if t.status == "finished")])
    yield from _reopened(done.where(may_have_open_todo))


def held(plan: Plan) -> list[Problem]:
    return [Problem(name, "warning", hold.message, hint=hold.hint) for name, hold in plan.holds.items()]


def ways_to_read(topic: str) -> str:
    scout, accept = takeover_command("read", topic), takeover_command("read", topic, "--accept")
    return tr(
        "have a scout read it: `{scout}`; or, if the draft in `takeover plan` is right: `{accept}`",
        scout=scout,
        accept=accept,
    )


def doubts(log: Log, most: int = 3) -> Iterator[Problem]:
    for doubt in log.doubts[:most] if not log.draft else ():
        hint = tr("{remedy}; or {topic}", remedy=doubt.remedy, topic=ways_to_read(log.topic))
        yield Problem(
            log.topic, "warning", tr("needs reading: {reason}", reason=doubt.reason), log.path, doubt.line, hint
        )


def _own_problems(log: Log) -> Iterator[Problem]:
    yield from log.problems
    yield from doubts(log)
    if log.hints and (log.unfinished or not log.todos):
        hint = tr("fill in the template's hints, or delete them")
        yield Problem(log.topic, "warning", tr("the template is not filled in"), log.path, log.hints[0], hint)


def _set_statuses(plan: Plan) -> None:
    blocked = {todo for ask in plan.questions for todo in ask.blocks}
    asked = {name for ask in plan.questions for name in ask.topics}
    for name, topic in plan.topics.items():
        log = topic.log
        open_todos = [todo for todo in log.todos if todo.state == "open"]
        topic.files = list(dict.fromkeys(path for todo in open_todos for path in todo.files))
        if log.invalid:
            topic.status = "invalid"
        elif log.draft or (not open_todos and (log.unfinished or (log.hints and not log.todos))):
            topic.status = "draft"
        elif plan.is_absent(name):
            topic.status = "held"
        elif log.doubts:
            topic.status = "needs_reading"
        elif not open_todos and name not in asked:
            topic.status = "finished"
        else:
            topic.workable = [todo for todo in open_todos if not todo.owner and f"{name}#{todo.id}" not in blocked]
            topic.status = "held" if name in plan.holds else "ready" if topic.workable else "blocked"


def _order(plan: Plan) -> None:
    unfinished = {name: topic for name, topic in plan.topics.items() if topic.status != "finished"}
    for topic in unfinished.values():
        for need in topic.log.depends_on:
            if need in unfinished or plan.is_absent(need):
                topic.waits_for.append(need)
            elif need not in plan.topics and need not in plan.done:
                known = [*plan.topics, *plan.done] if len(plan.problems) < _MOST_SUGGESTIONS else []
                hint = nearest(need, (name for name in known if name != topic.name), tr("correct or remove it"))
                _invalidate(plan, topic, need, tr("depends on `{need}`, which is no topic", need=need), hint)
        if topic.waits_for and topic.status == "ready":
            topic.status = "waiting"
    needs = {name: topic.waits_for for name, topic in unfinished.items()}
    for cycle in graph.cycles(needs):
        message = tr(
            "dependency cycle: {cycle}", cycle=" -> ".join(cycle if len(cycle) < 30 else [*cycle[:9], "…", cycle[-1]])
        )
        for name, need in pairwise(cycle):
            _invalidate(plan, unfinished[name], need, message, tr("remove one of these dependencies"))
    after = graph.dependents(needs)
    plan.waves = graph.waves(
        {n: needs[n] for n, topic in unfinished.items() if topic.status not in ("invalid", "draft")}
    )
    lengths = graph.chain_lengths(after, plan.waves)
    plan.critical_path = graph.longest_chain(after, lengths)
    for name, length in lengths.items():
        plan.topics[name].chain = length
    for ask in plan.questions:
        later = graph.downstream(after, ask.topics).difference(ask.topics)
        ask.waiting = len(ask.blocks) + sum(t.state == "open" for name in later for t in unfinished[name].log.todos)
    plan.questions.sort(key=lambda ask: -ask.waiting)


def _invalidate(plan: Plan, topic: Topic, need: str, message: str, hint: str) -> None:
    line = next(dependency.line for dependency in topic.log.dependencies if dependency.topic == need)
    plan.problems.append(Problem(topic.name, "error", message, topic.log.path, line, hint))
    if topic.status != "draft":
        topic.status, topic.workable = "invalid", []


def _trespasses(plan: Plan, files: Mapping[str, list[str]]) -> Iterator[Problem]:
    avoid = {name: [p for t in plan.topics[name].log.todos if t.state == "open" for p in t.avoid] for name in files}
    for name, path, other in overlaps.trespasses(files, avoid):
        log = plan.topics[name].log
        line = next(todo.line for todo in log.todos if path in todo.files)
        yield Problem(
            name,
            "warning",
            tr("changes {path}, which {other} says to avoid", path=path, other=other),
            log.path,
            line,
            tr("only {other} is bound by that; if it should hold for all, change this todo", other=other),
        )


def _reopened(done: list[Log]) -> Iterator[Problem]:
    for log in done:
        if todo := next((todo for todo in log.todos if todo.state == "open"), None):
            hint = tr("move the folder out of done/ to have it taken over")
            yield Problem(
                log.topic, "warning", tr("is in done/, but {id} is open", id=todo.id), log.path, todo.line, hint
            )

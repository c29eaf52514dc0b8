"""All the logs, taken together."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import chain, pairwise, takewhile
from typing import Literal, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from handoff_takeover.errors import nearest
from handoff_takeover.logs.archive import Archive, may_have_open_todo
from handoff_takeover.logs.model import Log, Todo
from handoff_takeover.notice import Notice
from handoff_takeover.phrases import Words, listed, phrase
from handoff_takeover.planning import globs, graph, overlaps, questions
from handoff_takeover.planning.overlaps import Overlap
from handoff_takeover.planning.questions import Ask
from handoff_takeover.planning.sequences import Sequences
from handoff_takeover.text import takeover_command

Status = Literal["ready", "waiting", "blocked", "held", "needs_reading", "draft", "invalid", "finished"]
_MOST_SUGGESTIONS = 20  # each compares a name with every topic
_UNUSABLE = ("invalid", "draft")  # the statuses of topics whose logs cannot be acted on
_Value = TypeVar("_Value")
_AboutTopics = TypeVar("_AboutTopics", Overlap, Ask)


class Topic(Struct):
    log: Log
    status: Status = "ready"
    files: list[str] = []  # of its open todos
    workable: list[Todo] = []  # open, not the person's, and blocked by no question
    waits_for: list[str] = []
    sequences: list[str] = []  # the folders in which it takes turns with other topics
    chain: int = 0  # the length of the longest chain that it begins

    @property
    def name(self) -> str:
        return self.log.topic

    @property
    def due_for_the_person(self) -> list[Todo]:
        """The person's todos that wait for no other topic, and for no builder's todo above them in the log."""
        if self.status in ("draft", "invalid", "needs_reading") or self.waits_for or self.log.undo:
            return []
        return list(takewhile(lambda todo: todo.owner, _open_todos(self.log)))


class Plan(Struct):
    topics: dict[str, Topic] = {}
    done: Mapping[str, Log] = {}
    waves: list[list[str]] = []
    critical_path: list[str] = []
    overlaps: list[Overlap] = []
    sequences: list[Overlap] = []  # each with its topics, in the order of their turns
    questions: list[Ask] = []
    problems: list[Notice] = []
    trespasses: list[tuple[Notice, set[str]]] = []  # the problems about an `avoid`, each with the topics that go there
    holds: dict[str, Notice] = {}  # why a topic stands still until a person acts, also for one in done/
    absent: Collection[str] = ()  # the held topics that were landed, and that the target does not hold
    unread: Collection[str] = ()  # the held topics whose logs may ask for other work than their todos say

    def is_absent(self, topic: str) -> bool:
        return topic in self.absent

    def is_finished_as(self, log: Log) -> bool:
        """Whether a topic would have nothing left to do or to ask, if this were its log."""
        is_asked = any(log.topic in ask.topics for ask in self.questions)
        return not (is_asked or log.doubts or log.unfinished or _open_todos(log))

    def in_the_way(self, name: str) -> list[str]:
        """The questions and topics that keep an open topic from starting."""
        topic = self.topics[name]
        if topic.status not in ("blocked", "waiting"):
            return []
        blocking = [ask.id for ask in self.questions if name in ask.topics and ask.blocks]
        return blocking + topic.waits_for


def make(
    logs: Mapping[str, Log],
    done: Mapping[str, Log],
    holds: Mapping[str, Notice] | None = None,
    absent: Collection[str] = (),
    unread: Collection[str] = (),
    sequences: Sequences | None = None,
) -> Plan:
    topics = {name: Topic(log) for name, log in logs.items()}
    plan = Plan(topics, done, holds=dict(holds or {}), absent=absent, unread=unread)
    for log in logs.values():
        plan.problems += _own_problems(log)
    plan.questions = _collect_questions(logs.values())
    _set_statuses(plan)

    unfinished = {name: topic for name, topic in plan.topics.items() if topic.status != "finished"}
    for topic in unfinished.values():
        _resolve_dependencies(plan, topic, unfinished)
    needs = {name: topic.waits_for for name, topic in unfinished.items()}
    _invalidate_cycles(plan, needs)
    _order_topics(plan, needs, sequences)
    _order_questions(plan, needs)

    _find_overlaps(plan)
    plan.problems.sort(key=lambda problem: problem.level)
    return plan


def only(plan: Plan, names: Collection[str]) -> Plan:
    """The part of `plan` that is about `names`, or all of it without any."""
    if not names:
        return plan
    chosen = set(names)
    topics = _with_keys(plan.topics, chosen)
    waited_for = chain.from_iterable(topic.waits_for for topic in topics.values())
    waves = [_among(wave, chosen) for wave in plan.waves]
    return Plan(
        topics=topics,
        done=plan.done,
        waves=list(filter(None, waves)),
        critical_path=_among(plan.critical_path, chosen),
        overlaps=_about_any(plan.overlaps, chosen),
        sequences=_about_any(plan.sequences, chosen),
        questions=_about_any(plan.questions, chosen),
        problems=[problem for problem in plan.problems if problem.topic in chosen],
        holds=_with_keys(plan.holds, chosen.union(waited_for)),
        absent=plan.absent,
        unread=plan.unread,
    )


def _among(names: list[str], chosen: set[str]) -> list[str]:
    return [name for name in names if name in chosen]


def _with_keys(by_topic: dict[str, _Value], chosen: set[str]) -> dict[str, _Value]:
    return {name: value for name, value in by_topic.items() if name in chosen}


def _about_any(items: list[_AboutTopics], chosen: set[str]) -> list[_AboutTopics]:
    return [item for item in items if chosen.intersection(item.topics)]


def archive_warnings(plan: Plan, done: Archive) -> Iterator[Notice]:
    """Open decisions that go against finished ones, and finished logs that have gained work."""
    usable = [topic for topic in plan.topics.values() if topic.status not in _UNUSABLE]
    unfinished = [topic.log for topic in usable if topic.status != "finished"]
    finished = [topic.log for topic in usable if topic.status == "finished"]
    if keys := questions.settings(unfinished).keys():
        archived = done.where(lambda text: not keys.isdisjoint(questions.keys_in(text)))
        yield from questions.against_finished(unfinished, [*archived, *finished])
    yield from _reopened(done.where(may_have_open_todo))


def hold_warnings(plan: Plan) -> list[Notice]:
    return [replace(hold, level="warning") for hold in plan.holds.values()]


def ways_to_read(log: Log) -> Words:
    scout = takeover_command("read", log.topic)
    if not log.is_acceptable:
        return phrase("have a scout read it: `{scout}`", scout=scout)
    return phrase(
        "have a scout read it: `{scout}`; or, if the draft in `takeover plan` is right: `{accept}`",
        scout=scout,
        accept=takeover_command("read", log.topic, "--accept"),
    )


def doubt_warnings(log: Log, most: int = 3) -> Iterator[Notice]:
    """A warning for each of the first parts of the log that the parser could not account for."""
    if log.draft:
        return
    for doubt in log.doubts[:most]:
        message = phrase("needs reading: {reason}", reason=doubt.reason)
        hint = phrase("{remedy}; or {topic}", remedy=doubt.remedy, topic=ways_to_read(log))
        yield Notice(message, hint, log.topic, path=log.path, line=doubt.line)


def _open_todos(log: Log) -> list[Todo]:
    return [todo for todo in log.todos if todo.state == "open"]


def _collect_questions(logs: Iterable[Log]) -> list[Ask]:
    usable = [log for log in logs if not (log.invalid or log.draft)]
    # A topic with no work left contradicts nobody: `archive_warnings` only warns when a later decision differs.
    with_work = [log for log in usable if log.doubts or _open_todos(log)]
    return [*questions.from_keys(with_work), *questions.from_logs(usable)]


def _own_problems(log: Log) -> Iterator[Notice]:
    yield from log.problems
    yield from doubt_warnings(log)
    if log.hints and (log.unfinished or not log.todos):
        hint = phrase("fill in the template's hints, or delete them")
        yield Notice(phrase("the template is not filled in"), hint, log.topic, path=log.path, line=log.hints[0])


def _set_statuses(plan: Plan) -> None:
    """Give each topic its files, its workable todos, and the status that it has before dependencies count."""
    blocked: set[str] = set()  # todos, as `topic#T1`
    asked: set[str] = set()  # topics
    for ask in plan.questions:
        blocked.update(ask.blocks)
        asked.update(ask.topics)
    for name, topic in plan.topics.items():
        open_todos = _open_todos(topic.log)
        topic.files = list(dict.fromkeys(chain.from_iterable(todo.files for todo in open_todos)))
        if status := _status_without_work(plan, name, asked):
            topic.status = status
        else:
            undo = topic.log.undo  # it goes alone, since its lane lands as a revert
            topic.workable = _workable(name, [undo] if undo else open_todos, blocked)
            topic.status = _status_with_work(plan, name)


def _status_without_work(plan: Plan, name: str, asked: set[str]) -> Status | None:
    """The status of a topic that has no todos to offer a builder. None for one that may have some."""
    log = plan.topics[name].log
    if log.invalid:
        return "invalid"
    if log.draft or _is_unfilled_template(log):
        return "draft"
    if plan.is_absent(name) or name in plan.unread:
        return "held"
    if log.doubts:
        return "needs_reading"
    if not _open_todos(log) and name not in asked:
        return "finished"
    return None


def _status_with_work(plan: Plan, name: str) -> Status:
    if name in plan.holds:
        return "held"
    return "ready" if plan.topics[name].workable else "blocked"


def _is_unfilled_template(log: Log) -> bool:
    """Whether the log lacks open todos only because nobody has written them yet."""
    if log.todos:
        return log.unfinished and not _open_todos(log)
    return log.unfinished or bool(log.hints)


def _workable(name: str, open_todos: list[Todo], blocked: set[str]) -> list[Todo]:
    return [todo for todo in open_todos if not todo.owner and f"{name}#{todo.id}" not in blocked]


def _resolve_dependencies(plan: Plan, topic: Topic, unfinished: Collection[str]) -> None:
    """Note what the topic still waits for. A dependency on a topic that does not exist makes it invalid."""
    for need in topic.log.depends_on:
        if need in unfinished or plan.is_absent(need):
            topic.waits_for.append(need)
        elif need not in plan.topics and need not in plan.done:
            hint = _suggest_dependency(plan, topic, need)
            _invalidate(plan, topic, need, phrase("depends on `{need}`, which is no topic", need=need), hint)
    if topic.waits_for and topic.status == "ready":
        topic.status = "waiting"


def _suggest_dependency(plan: Plan, topic: Topic, unknown: str) -> Words:
    known = [*plan.topics, *plan.done] if len(plan.problems) < _MOST_SUGGESTIONS else []
    others = [name for name in known if name != topic.name]
    return nearest(unknown, others, phrase("correct or remove it"))


def _invalidate_cycles(plan: Plan, needs: graph.Graph) -> None:
    for cycle in graph.cycles(needs):
        shown = cycle if len(cycle) < 30 else [*cycle[:9], "…", cycle[-1]]
        message = phrase("dependency cycle: {cycle}", cycle=" -> ".join(shown))
        for name, need in pairwise(cycle):
            _invalidate(plan, plan.topics[name], need, message, phrase("remove one of these dependencies"))


def _order_topics(plan: Plan, needs: graph.Graph, sequences: Sequences | None) -> None:
    after = {name: list(needs[name]) for name in needs if plan.topics[name].status not in _UNUSABLE}
    plan.waves = graph.waves(after)
    if sequences and len(after) > 1:
        _find_sequences(plan, sequences)
    for sequence in plan.sequences:
        # A turn is no dependency. A topic that waits for the person gives it up, so nothing is shown behind that one.
        able = [name for name in sequence.topics if plan.topics[name].status in ("ready", "waiting")]
        for earlier, later in pairwise(able):
            after[later].append(earlier)
    if plan.sequences:
        plan.waves = graph.waves(after)
    dependents = graph.dependents(after)
    lengths = graph.chain_lengths(dependents, plan.waves)
    plan.critical_path = graph.longest_chain(dependents, lengths)
    for name, length in lengths.items():
        plan.topics[name].chain = length


def _find_sequences(plan: Plan, sequences: Sequences) -> None:
    """Turns follow the waves, so that no topic has its turn before one that it depends on."""
    topics_of = defaultdict(list)
    for name in chain.from_iterable(plan.waves):
        for folder in sequences.added_to_by(plan.topics[name].files):
            topics_of[folder].append(name)
    plan.sequences = [Overlap(folder, names) for folder, names in sorted(topics_of.items()) if len(names) > 1]
    for sequence in plan.sequences:
        for name in sequence.topics:
            plan.topics[name].sequences.append(sequence.path)


def _order_questions(plan: Plan, needs: graph.Graph) -> None:
    """First the question for which most todos wait."""
    dependents = graph.dependents(needs)
    for ask in plan.questions:
        later = graph.downstream(dependents, ask.topics).difference(ask.topics)
        ask.waiting = len(ask.blocks) + sum(len(_open_todos(plan.topics[name].log)) for name in later)
    plan.questions.sort(key=lambda ask: -ask.waiting)


def _invalidate(plan: Plan, topic: Topic, need: str, message: Words, hint: Words) -> None:
    """Report an error at the line where the topic depends on `need`."""
    line = next(dependency.line for dependency in topic.log.dependencies if dependency.topic == need)
    plan.problems.append(Notice(message, hint, topic.name, "error", path=topic.log.path, line=line))
    if topic.status != "draft":
        topic.status = "invalid"
        topic.workable = []


def _find_overlaps(plan: Plan) -> None:
    """Note the files that several topics name, and warn where one says to avoid what others change."""
    files = {}
    avoid = {}
    for name, topic in plan.topics.items():
        if topic.status != "draft":
            files[name] = topic.files
            avoid[name] = [path for todo in _open_todos(topic.log) for path in todo.avoid]
    plan.overlaps = overlaps.find(files)
    by_avoider: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for name, path, avoider in overlaps.trespasses(files, avoid):
        by_avoider[avoider].append((name, path))
    for avoider, found in by_avoider.items():
        warning = _trespass_warning(plan.topics[avoider].log, found)
        plan.problems.append(warning)
        plan.trespasses.append((warning, {name for name, _ in found}))


def _trespass_warning(log: Log, found: list[tuple[str, str]]) -> Notice:
    """`found` are the other topics, each with a path that this log says to avoid."""
    paths = list(dict.fromkeys(path for _, path in found))
    line = next(todo.line for todo in _open_todos(log) if globs.any_overlap(paths, todo.avoid))
    others = listed(sorted({name for name, _ in found}))
    message = phrase("says to avoid {paths}, which is to be changed by {others}", paths=listed(paths), others=others)
    hint = phrase("only {topic} is bound by that; if it should hold for all, change their todos", topic=log.topic)
    return Notice(message, hint, log.topic, path=log.path, line=line)


def _reopened(done: list[Log]) -> Iterator[Notice]:
    for log in done:
        if open_todos := _open_todos(log):
            first = open_todos[0]
            message = phrase("is in done/, but {id} is open", id=first.id)
            hint = phrase("move the folder out of done/ to have it taken over")
            yield Notice(message, hint, log.topic, path=log.path, line=first.line)

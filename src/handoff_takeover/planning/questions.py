"""What must be asked: the logs' open questions, and decisions that contradict each other."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from msgspec import Struct

from handoff_takeover.language import tr
from handoff_takeover.logs.model import Decision, Log, Problem, Question
from handoff_takeover.logs.paths import spans
from handoff_takeover.text import digest, listed, takeover_command

_SETTING = re.compile(r"([^\W\d][\w-]*(?:\.[\w-]+)+)\s*[=＝](?!=)\s*(\S.*)", re.S)


class Source(Struct):
    path: str
    line: int
    quote: str
    topic: str = ""


class Ask(Struct, kw_only=True):
    """A question for the person. Its fields are the JSON keys."""

    id: str
    kind: Literal["open", "contradiction"] = "open"
    text: str
    topics: list[str] = []
    blocks: list[str] = []
    sources: list[Source] = []
    leaning: str = ""
    grade: str = ""
    decider: str = ""
    waiting: int = 0  # todos that wait for the answer, in dependent topics too
    command: str = ""

    def __post_init__(self) -> None:
        keep = ("--keep", "TOPIC") if self.kind == "contradiction" else ()
        self.command = takeover_command("answer", self.id, *keep) + " '<answer>'"


class Setting(NamedTuple):
    log: Log
    decision: Decision
    value: str


def contradiction_id(*parts: str) -> str:
    return f"C-{digest(*parts)[:6]}"


def settings(logs: Iterable[Log]) -> dict[str, list[Setting]]:
    """Each dotted key, with the value that each log last approved for it."""
    found: dict[str, dict[str, Setting]] = defaultdict(dict)
    for log in logs:
        for decision in log.decisions:
            if decision.approved and not decision.withdrawn:
                for key, value in keyed(decision):
                    found[key][log.topic] = Setting(log, decision, value)
    return {key: list(by_topic.values()) for key, by_topic in found.items()}


def keyed(decision: Decision) -> Iterator[tuple[str, str]]:
    for span in spans(decision.text) if "=" in decision.text or "＝" in decision.text else ():
        if (found := _SETTING.fullmatch(span)) and not any(span in part for part in decision.overruled):
            yield found[1].casefold(), " ".join(found[2].split()).strip("\"'")


def keys_in(text: str) -> set[str]:
    """Every key that a log with this text may set, found without parsing it."""
    return {key.casefold() for key in re.findall(r"`\s*([\w.-]+)\s*[=＝]", text)}


def spelling(decision: Decision, key: str) -> list[str]:
    """The code spans in which the decision sets `key`."""
    return [span for span in spans(decision.text) if (found := _SETTING.fullmatch(span)) and found[1].casefold() == key]


def clashes(logs: Iterable[Log]) -> dict[str, tuple[str, list[Setting]]]:
    """Each key that has two values, by the id of that contradiction."""
    found = settings(logs).items()
    return {contradiction_id(key): (key, sides) for key, sides in found if len({side.value for side in sides}) > 1}


def from_keys(logs: Iterable[Log]) -> Iterator[Ask]:
    for name, (key, sides) in clashes(logs).items():
        values = listed([tr("{value} in {topic}", value=side.value, topic=side.log.topic) for side in sides])
        yield Ask(
            id=name,
            kind="contradiction",
            text=tr("Which value holds for {key}: {values}?", key=key, values=values),
            topics=[side.log.topic for side in sides],
            blocks=[todo for side in sides for todo in _blocked(side.log, None)],
            sources=[Source(side.log.path, side.decision.line, side.decision.text, side.log.topic) for side in sides],
        )


def against_finished(logs: Iterable[Log], finished: Iterable[Log]) -> Iterator[Problem]:
    earlier = settings(sorted(finished, key=lambda log: log.modified))
    for key, sides in settings(logs).items() if earlier else ():
        for side in sides:
            if key in earlier and (old := earlier[key][-1]).value != side.value:
                message = tr(
                    "{key} is {value} here, but was {value2} in {path}:{line}",
                    key=key,
                    value=side.value,
                    value2=old.value,
                    path=old.log.path,
                    line=old.decision.line,
                )
                hint = tr("if the change is meant, nothing is needed")
                yield Problem(side.log.topic, "warning", message, side.log.path, side.decision.line, hint)


def from_logs(logs: list[Log]) -> Iterator[Ask]:
    shared: dict[str, list[tuple[Log, Question]]] = defaultdict(list)
    for log in logs:
        for question in log.questions:
            if question.contradiction:
                shared[question.contradiction].append((log, question))
            elif not (question.answer or _is_moot(log, question)):
                yield _ask(f"{log.topic}#{question.id}", [(log, question)])
    topics = {log.topic for log in logs}
    for name, held in shared.items():
        unanswered = [(log, question) for log, question in held if not question.answer]
        # A later reading of one side that no longer finds the contradiction ends it.
        if any(_is_moot(log, question) for log, question in held):
            continue
        if unanswered and topics.intersection(unanswered[0][1].between) <= {log.topic for log, _ in held}:
            yield _ask(name, unanswered)


def _is_moot(log: Log, question: Question) -> bool:
    """Whether all the work that hung on it was dropped."""
    states = {todo.state for todo in log.todos if question.blocks is None or todo.id in question.blocks}
    return states == {"dropped"}


def _ask(name: str, held: list[tuple[Log, Question]]) -> Ask:
    first = held[0][1]
    return Ask(
        id=name,
        kind="contradiction" if first.contradiction else "open",
        text=first.text,
        topics=[log.topic for log, _ in held],
        blocks=[todo for log, question in held for todo in _blocked(log, question.blocks)],
        sources=[Source(log.path, _line(log, asked), asked.quote or asked.text, log.topic) for log, asked in held],
        leaning=first.leaning,
        grade=first.grade,
        decider=first.decider,
    )


def _line(log: Log, question: Question) -> int:
    """Where the quote stands, which is above the reading that cites it."""
    at = log.text.find(question.quote.partition("\n")[0]) if question.quote else -1
    return question.line if at < 0 else log.text.count("\n", 0, at) + 1


def _blocked(log: Log, ids: list[str] | None) -> list[str]:
    return [f"{log.topic}#{todo.id}" for todo in log.todos if todo.state == "open" and (ids is None or todo.id in ids)]

"""`handoff why`: from a line of code to the handoff behind it. It asks only git and the logs, never the journal."""

import os
import re
from collections import defaultdict
from itertools import product
from pathlib import Path

from msgspec import Struct

from handoff_takeover.core.workspace import Workspace
from handoff_takeover.errors import UsageError, nearest
from handoff_takeover.git import authorship, repository
from handoff_takeover.git.authorship import Origin
from handoff_takeover.logs.model import Log
from handoff_takeover.memory import tracing
from handoff_takeover.memory.tracing import Recorded, Trace
from handoff_takeover.phrases import phrase
from handoff_takeover.planning import globs

_FILE_AND_LINE = re.compile(r"(.+?)(?:[:：]|#L)(\d{1,9})(?::\d*){0,2}", re.S)  # editors also give a column
_MOST_NAMES = 20_000  # that are compared with a misspelt one


class TodoBehind(Struct):
    id: str
    text: str
    grade: str  # empty if the log has none


class DecisionBehind(Struct):
    id: str
    text: str
    reason: str
    approved: bool
    overruled: list[str]
    answer: str  # the person's, while it was pending. It holds where the two differ


class Answer(Struct):
    id: str
    question: str
    answer: str


class Handoff(Struct):
    topic: str
    title: str
    path: str  # of its log; empty if that is not in this checkout
    commit: str
    lines: list[int]
    todos: list[TodoBehind] = []
    decisions: list[DecisionBehind] = []
    answers: list[Answer] = []


class Why(Struct, kw_only=True):
    """Its fields are the JSON keys."""

    format: int = 1
    file: str
    line: int | None
    handoffs: list[Handoff]  # newest first
    commit: str  # the one that wrote the line, if one was asked for and it is committed
    subject: str
    shallow: bool  # older history is missing from this clone
    planned: list[str]  # the logs of the open topics that mean to change the file


def why(ws: Workspace, typed: str) -> Why:
    head = repository.require_commit(ws.git)
    name, line = _split_line_number(typed)
    path = _require_file(ws, name)
    lines = _lines_by_origin(ws, head, path, line)
    cut_off = _ends_of_shallow_history(ws, head)
    traceable = {origin: numbers for origin, numbers in lines.items() if origin.commit.id not in cut_off}
    wrote = next(iter(lines)).commit if line and lines else authorship.Commit("", "")
    topics = ws.planner.plan().topics.values()
    return Why(
        file=path,
        line=line,
        handoffs=_handoffs(ws, head, path, traceable),
        planned=[topic.log.path for topic in topics if globs.any_covers(topic.files, path)],
        commit=wrote.id,
        subject=wrote.subject,
        shallow=len(traceable) < len(lines),
    )


def _split_line_number(typed: str) -> tuple[str, int | None]:
    found = _FILE_AND_LINE.fullmatch(typed)
    if not found or os.path.lexists(typed):
        return typed, None
    return found[1], int(found[2])


def _require_file(ws: Workspace, name: str) -> str:
    """Its path from the repository's root. It may be typed from there or from here, and with backslashes."""
    hint = phrase("give a file of this repository, as FILE or FILE:LINE")
    spellings = product((Path.cwd(), ws.root), (name, name.replace("\\", "/")))
    existing = list(filter(os.path.exists, (folder / spelling for folder, spelling in spellings)))
    if not existing:
        offer = nearest(name, repository.tracked(ws.git)[:_MOST_NAMES], hint)
        raise UsageError(phrase("there is no file `{name}`", name=name), offer)
    file = existing[0].resolve()
    if not (file.is_file() and file.is_relative_to(ws.root)):
        raise UsageError(phrase("`{name}` is no file of this repository", name=name), hint)
    return str(file.relative_to(ws.root))


def _lines_by_origin(ws: Workspace, head: str, path: str, line: int | None) -> dict[Origin, list[int]]:
    """The numbers of all committed lines, or only of the one that was asked for."""
    origins = authorship.blame(ws.git, path) if repository.existing(ws.git, head, [path]) else []
    if line is not None:
        _require_line(path, line, len(origins) or len((ws.root / path).read_bytes().splitlines()))
    lines = defaultdict(list)
    for number, origin in enumerate(origins, 1):
        if origin and line in (None, number):
            lines[origin].append(number)
    return lines


def _require_line(path: str, line: int, length: int) -> None:
    if not 0 < line <= length:
        message = phrase("{path} has no line {line}: it ends at line {length}", path=path, line=line, length=length)
        raise UsageError(message, phrase("leave the line out, or correct it"))


def _ends_of_shallow_history(ws: Workspace, head: str) -> list[str]:
    """In a shallow clone, git blames the oldest commits for all that is older still."""
    if ws.git("rev-parse", "--is-shallow-repository") != "true":
        return []
    return ws.git("rev-list", "--max-parents=0", head).split()


def _handoffs(ws: Workspace, head: str, path: str, lines: dict[Origin, list[int]]) -> list[Handoff]:
    paths = {path, *(origin.path for origin in lines)}
    found: dict[tuple[str, str], Handoff] = {}  # by topic and results entry, since a topic may land more than once
    for trace in tracing.trace(ws, head, lines, paths):
        if trace.recorded:
            key = (trace.recorded.log.topic, trace.recorded.entry.id)
            handoff = _describe(trace, trace.recorded, paths)
        elif trace.landing:
            key = (trace.landing.topic, "")
            handoff = Handoff(trace.landing.topic, trace.landing.topic, "", trace.landing.id, [])
        else:
            continue
        kept = found.setdefault(key, handoff)
        kept.lines = sorted([*kept.lines, *lines[trace.origin]])
    return list(found.values())


def _describe(trace: Trace, recorded: Recorded, paths: set[str]) -> Handoff:
    log = recorded.log
    return Handoff(
        topic=log.topic,
        title=log.title,
        path=log.path,
        commit=trace.landing.id if trace.landing else trace.origin.commit.id,
        lines=[],
        todos=_todos_behind(recorded, paths),
        decisions=_decisions_behind(log),
        answers=[Answer(question.id, question.text, question.answer) for question in log.questions if question.answer],
    )


def _todos_behind(recorded: Recorded, paths: set[str]) -> list[TodoBehind]:
    """The todos that name the file, or else all that landed together."""
    grades = recorded.entry.grades
    landed = [todo for todo in recorded.log.todos if todo.id in grades]
    naming = [todo for todo in landed if any(globs.any_covers(todo.files, path) for path in paths)]
    return [TodoBehind(todo.id, todo.text, grades[todo.id]) for todo in naming or landed]


def _decisions_behind(log: Log) -> list[DecisionBehind]:
    return [
        DecisionBehind(
            decision.id, decision.text, decision.reason, decision.approved, decision.overruled, decision.answer
        )
        for decision in log.decisions
        if not decision.withdrawn
    ]

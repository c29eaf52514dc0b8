"""`handoff why`: from a line of code to the handoff behind it. It asks only git and the logs, never the journal."""

import os
import re
from collections import defaultdict
from functools import cache
from pathlib import Path

from msgspec import Struct

from handoff_takeover.core.workspace import Workspace
from handoff_takeover.errors import UsageError, nearest
from handoff_takeover.git import authorship, repository
from handoff_takeover.git.authorship import Landing, Origin
from handoff_takeover.logs import results
from handoff_takeover.logs.model import Log
from handoff_takeover.logs.results import Results
from handoff_takeover.phrases import phrase
from handoff_takeover.planning import globs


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
    path, line = _place(ws, typed)
    origins = dict(enumerate(authorship.blame(ws.git, path), 1)) if repository.existing(ws.git, head, [path]) else {}
    if line is not None:
        length = len(origins) or len((ws.root / path).read_bytes().splitlines())
        if not 0 < line <= length:
            raise UsageError(
                phrase("{path} has no line {line}: it ends at line {length}", path=path, line=line, length=length),
                phrase("leave the line out, or correct it"),
            )
        origins = {line: origins.get(line)}
    lines: dict[Origin, list[int]] = defaultdict(list)
    for number, origin in origins.items():
        if origin:
            lines[origin].append(number)
    is_shallow = ws.git("rev-parse", "--is-shallow-repository") == "true"
    # Git gives all that is older than a shallow clone to its oldest commit.
    cut = ws.git("rev-list", "--max-parents=0", head).split() if is_shallow else []
    wrote = next(iter(lines)).commit if line and lines else authorship.Commit("", "")
    known = {origin: numbers for origin, numbers in lines.items() if origin.commit.id not in cut}
    return Why(
        file=path,
        line=line,
        handoffs=_handoffs(ws, head, path, known),
        planned=[
            t.log.path for t in ws.planner.plan().topics.values() if any(globs.covers(each, path) for each in t.files)
        ],
        commit=wrote.id,
        subject=wrote.subject,
        shallow=len(known) < len(lines),
    )


def _place(ws: Workspace, typed: str) -> tuple[str, int | None]:
    """Editors and compilers also give a column."""
    found = None if os.path.lexists(typed) else re.fullmatch(r"(.+?)(?:[:：]|#L)(\d{1,9})(?::\d*){0,2}", typed, re.S)
    name = found[1] if found else typed
    spellings = (base / spelling for base in (Path.cwd(), ws.root) for spelling in (name, name.replace("\\", "/")))
    file = next((each.resolve() for each in spellings if os.path.exists(each)), None)
    if not file:
        hint = nearest(
            name, repository.tracked(ws.git)[:20_000], phrase("give a file of this repository, as FILE or FILE:LINE")
        )
        raise UsageError(phrase("there is no file `{name}`", name=name), hint)
    if not (file.is_file() and file.is_relative_to(ws.root)):
        raise UsageError(
            phrase("`{name}` is no file of this repository", name=name),
            phrase("give a file of this repository, as FILE or FILE:LINE"),
        )
    return str(file.relative_to(ws.root)), int(found[2]) if found else None


def _handoffs(ws: Workspace, head: str, path: str, lines: dict[Origin, list[int]]) -> list[Handoff]:
    logs, names = ws.handoffs.logs(), {path, *(origin.path for origin in lines)}
    brought = authorship.brought_by(ws.git, head, {origin.commit.id for origin in lines})
    signs = {*names, *(landing.id[:12] for landing in brought.values())}
    near = [*logs.done.where(lambda text: any(sign in text for sign in signs)), *logs.open.values()]
    entries = sorted(
        ((log, entry) for log in near for entry in results.every(log.text)), key=lambda pair: -pair[1].time
    )
    labels = cache(lambda commit: authorship.labels(ws.git, commit))
    found: dict[tuple[str, str], Handoff] = {}
    for origin in sorted(lines, key=lambda origin: -int(origin.label.partition(" ")[0])):
        if landing := brought.get(origin.commit.id):
            match = _results_of(ws, landing, entries)
        else:  # a rebase drops our merges, and keeps the commits under them
            touching = [(log, entry) for log, entry in entries if origin.path in entry.changed]
            match = next((p for p in touching if origin.label in labels(p[1].id) or _is_subject(origin, p[0])), None)
        if match:
            handoff = _described(*match, names, landing.id if landing else origin.commit.id)
        elif landing:
            handoff = Handoff(landing.topic, landing.topic, "", landing.id, [])
        else:
            continue
        kept = found.setdefault((handoff.topic, match[1].id if match else ""), handoff)
        kept.lines = sorted([*kept.lines, *lines[origin]])
    return list(found.values())


def _results_of(ws: Workspace, landing: Landing, entries: list[tuple[Log, Results]]) -> tuple[Log, Results] | None:
    """A landing that was squashed or rebased has another id than the log gives. Its results are the next after it."""
    if exact := next(((log, entry) for log, entry in entries if landing.id.startswith(entry.id)), None):
        return exact
    named = [(log, entry) for log, entry in entries if re.fullmatch(rf"{re.escape(landing.topic)}(-\d+)?", log.topic)]
    newer = [p for p in named if not repository.mentions(ws.git, f"{landing.id}^1", p[1].id, ws.config.dir)]
    return next(reversed(newer), None)


def _is_subject(origin: Origin, log: Log) -> bool:
    """Whether the commit has the subject that we give to this topic's work."""
    subject = origin.commit.subject
    return subject == log.subject or bool(re.search(rf"(^| ){re.escape(log.topic)}: ", subject))


def _described(log: Log, entry: Results, paths: set[str], commit: str) -> Handoff:
    """The todos that name the file, or else all that landed together."""
    grades = entry.grades
    todos = [todo for todo in log.todos if todo.id in grades]
    naming = [todo for todo in todos if any(globs.covers(pattern, path) for pattern in todo.files for path in paths)]
    return Handoff(
        topic=log.topic,
        title=log.title,
        path=log.path,
        commit=commit,
        lines=[],
        todos=[TodoBehind(todo.id, todo.text, grades[todo.id]) for todo in naming or todos],
        decisions=[
            DecisionBehind(d.id, d.text, d.reason, d.approved, d.overruled) for d in log.decisions if not d.withdrawn
        ],
        answers=[Answer(q.id, q.text, q.answer) for q in log.questions if q.answer],
    )

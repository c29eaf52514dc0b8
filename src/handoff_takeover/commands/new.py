"""`handoff new`: one conversation's entry, which begins a topic's log or is appended to it."""

import json
import os
import re
from pathlib import Path
from typing import NamedTuple

from handoff_takeover import files, resources
from handoff_takeover.commands import assumptions, new_entry, plan_folder, renumbering
from handoff_takeover.commands.new_entry import Text
from handoff_takeover.core import caller, consent
from handoff_takeover.core.consent_file import Command
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.errors import UsageError
from handoff_takeover.git import holding, repository
from handoff_takeover.logs import entries, folder, reader, results, vocabulary
from handoff_takeover.logs.model import FORMAT, LOG, Log
from handoff_takeover.memory import noticed
from handoff_takeover.memory.noticed import Noticed
from handoff_takeover.phrases import phrase, with_placeholders
from handoff_takeover.text import code, one_line, takeover_command, unmarked
from handoff_takeover.wiring import open_post


class Written(NamedTuple):
    log: Log
    created: bool


class Source(NamedTuple):
    """What `--from` gives."""

    text: bytes
    attachments: dict[str, Path]  # by their paths beside the log


class Request(NamedTuple):
    """What the command line says of the entry."""

    topic: str
    depends_on: list[str]
    session: str
    language: str


def write(ws: Workspace, request: Request, source: Source | None) -> Written:
    """Without a `source`, the entry is a scaffold to fill in. The person consents to a check by writing it."""
    written, checks = _write_entry(ws, request, source)
    if not caller.is_agent(ws):  # an agent of a takeover cannot consent for the user
        ws.consent.grant(checks)
    return written


def from_noticed(ws: Workspace, name: str, request: Request, source: Source | None) -> Written:
    """An agent's words become only a draft. With a `source`, the person has written the handoff already."""
    caller.require_person(ws, "handoff new --noticed")
    item = noticed.require(ws, name)
    noticed.log_of(ws, item)  # it raises if that log is missing, and then nothing must have been written
    written = write(ws, request, source) if source else _write_draft(ws, request, item)
    noticed.settle(ws, item, "became", code(written.log.topic))
    return written


def from_overruled(ws: Workspace, name: str, request: Request) -> Written:
    """The draft of the work that the person's answer to an assumed decision calls for."""
    caller.require_person(ws, "handoff new --overruled")
    log, decision = assumptions.require(ws, name)
    if not decision.answer:
        answer = with_placeholders(takeover_command("answer", name, "TEXT"), "TEXT")
        hint = phrase("first say what holds instead: {command}", command=answer)
        raise UsageError(phrase("{name} has not been overruled", name=name), hint)
    if old := ws.handoffs.get(request.topic):
        raise _name_taken(old)
    draft = resources.render(
        "log/follow-up.md.j2",
        log=log,
        decision=decision,
        answer=entries.inert(decision.answer),
        title=f"{unmarked(log.title, 50)}: {unmarked(decision.answer, 50)}",
        files=list(dict.fromkeys(path for entry in results.since_reopening(log.text) for path in entry.changed)),
        words=vocabulary.words_for(request.language),
    )
    written, _ = _write_entry(ws, request, Source(draft.encode(), {}))
    return written


def _write_draft(ws: Workspace, request: Request, item: Noticed) -> Written:
    """No consent is given, since the words are an agent's."""
    old = ws.handoffs.get(request.topic)
    if not old:
        words = vocabulary.words_for(request.language)
        draft = resources.render("log/noticed.md.j2", item=item, words=words, title=unmarked(item.text, 70))
        written, _ = _write_entry(ws, request, Source(draft.encode(), {}))
        return written
    if old.draft and item.id in old.text:
        return Written(old, True)  # we wrote it, and were killed before the item's own log said so
    raise _name_taken(old)


def _name_taken(old: Log) -> UsageError:
    message = phrase("there is a topic `{topic}` already", topic=old.topic)
    return UsageError(message, phrase("give the draft a name of its own"))


def _write_entry(ws: Workspace, request: Request, source: Source | None) -> tuple[Written, list[Command]]:
    """Also returns the checks that the entry gives."""
    topic = request.topic
    text = new_entry.take_apart(source.text if source else None)
    attachments = source.attachments if source else {}
    request = request._replace(depends_on=_require_dependencies(request, text))
    with ws.handoffs.lock():
        old = _existing_log(ws, topic, is_given=bool(source))
        before = old or Log(topic=topic, path=f"{ws.config.dir}/{topic}/{LOG}")
        commit = repository.commit(new_entry.git_of_the_conversation(ws), "HEAD")
        text = text._replace(body=_complete_body(ws, before, text, commit, request.language))
        marks = {"commit": commit[:12], "conversation": _conversation_id(), "worktree": _detached_worktree(ws)}
        entry = _render(ws, request, old, text, marks)
        _require_writable(ws, before, entry)
        file = ws.root / before.path
        plan_folder.require_room(attachments, file.parent)
        if marks["worktree"]:
            holding.hold(ws.git, commit)
        # These come first, since a takeover may begin as soon as the log is there.
        plan_folder.copy(ws, attachments, ws.handoffs.place_of(file.parent.name))
        if old:
            ws.handoffs.append(old, entry)
        else:
            files.replace(file, entry.encode())
        log = ws.handoffs.require(topic)
    return Written(log, not old), _checks_given(before, log, text.body)


def _existing_log(ws: Workspace, topic: str, *, is_given: bool) -> Log | None:
    """A folder that has only other files gets its log from the text that is given."""
    for other in ws.handoffs.logs().open:
        if other != topic and other.casefold() == topic.casefold():
            message = phrase("`{topic}` differs from the topic `{other}` only in case", topic=topic, other=other)
            raise UsageError(message, phrase("add to `{other}`, or choose another name", other=other))
    old = ws.handoffs.get(topic)
    if old and is_given and not ws.handoffs.has_log(os.path.dirname(old.path)):
        return None
    return old


def _require_dependencies(request: Request, text: Text) -> list[str]:
    """Those on the command line, and those in the text's frontmatter."""
    names = list(dict.fromkeys(map(folder.topic_name, [*request.depends_on, *text.head.depends_on])))
    if request.topic in names:
        message = phrase("{topic} cannot depend on itself", topic=request.topic)
        raise UsageError(message, phrase("leave that --depends-on out"))
    return names


def _complete_body(ws: Workspace, log: Log, text: Text, commit: str, language: str) -> str:
    branch = text.head.branch or new_entry.branch_to_record(ws, log)
    state = new_entry.describe_state(ws, branch, commit, language)
    if not text.body:
        return new_entry.scaffold(log, state, language)
    return new_entry.with_state(renumbering.renumber(text.body, log), state, language)


def _render(ws: Workspace, request: Request, old: Log | None, text: Text, marks: dict[str, str]) -> str:
    title = one_line(text.head.title or text.title or request.topic)
    known_dependencies = old.depends_on if old else []
    return resources.render(
        "log/handoff.md.j2",
        first=not old,
        format=FORMAT,
        title=entries.inert(title),
        title_yaml=_as_yaml(title),
        depends_on=[name for name in request.depends_on if name not in known_dependencies],
        depends_yaml=json.dumps(request.depends_on, ensure_ascii=False),
        draft=text.head.draft,
        subject=text.head.subject,
        needs_final_review=text.head.needs_final_review,
        attributes=marks,
        time=entries.now(),
        session=entries.inert(request.session or open_post(ws).caller(ws.here)),
        words=vocabulary.words_for(request.language),
        body=text.body.strip("\n"),
    )


def _detached_worktree(ws: Workspace) -> str:
    """Git's name for the conversation's own worktree, if no branch would lead a lane to the work in it. Or empty."""
    if ws.here == ws.root or ws.is_in_lane or repository.current_branch(ws.git.at(ws.here)):
        return ""
    return repository.locate(ws.here).private.name


def _as_yaml(title: str) -> str:
    """Plain words need no quotes. A JSON string is valid YAML."""
    return title if re.fullmatch(r"\w[\w -]*", title) else json.dumps(title, ensure_ascii=False)


def _conversation_id() -> str:
    """Of the Claude Code conversation that runs this command, so that `handoff ask` can find it. Or empty."""
    conversation = os.environ.get("CLAUDE_CODE_SESSION_ID", "")
    return conversation if re.fullmatch(r"[\w-]+", conversation) else ""


def _require_writable(ws: Workspace, log: Log, entry: str) -> None:
    folder.require_valid(log)
    if not (ws.root / log.path).resolve().is_relative_to(ws.root):
        message = phrase("{path} would be outside the repository", path=log.path)
        raise UsageError(message, phrase("replace the symlink by a folder"))
    result = reader.read(log.topic, log.path, log.text + folder.separator(log.text) + entry)
    if result.invalid:
        problem = result.problems[0]
        raise UsageError(phrase("nothing was written: {message}", message=problem.message), problem.hint)


def _checks_given(before: Log, after: Log, body: str) -> list[Command]:
    """A check that was in the log already may be somebody else's, unless the entry repeats it."""
    old = {command for todo in before.todos for command in todo.commands}
    return [command for command in consent.in_log(after) if command.text not in old or command.text in body]

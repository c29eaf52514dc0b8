"""`handoff new`: one conversation's entry, with the state of the repository taken from git."""

import json
import os
import re
from itertools import pairwise
from typing import NamedTuple

from handoff_takeover import files, resources
from handoff_takeover.core import caller, consent
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.errors import UsageError
from handoff_takeover.git import repository
from handoff_takeover.logs import entries, folder, lint, markdown, reader, source, vocabulary
from handoff_takeover.logs.model import FORMAT, LOG, Log, Unreadable
from handoff_takeover.logs.outline import Outline, labelled
from handoff_takeover.logs.paths import CODE_SPAN
from handoff_takeover.memory import noticed
from handoff_takeover.phrases import phrase
from handoff_takeover.text import code, one_line, unmarked
from handoff_takeover.wiring import open_post

_MOST_UNCOMMITTED = 20


class Written(NamedTuple):
    log: Log
    created: bool


def write(
    ws: Workspace,
    typed: str,
    data: bytes | None,
    depends_on: list[str],
    session: str,
    language: str,
    *,
    is_an_agents: bool = False,
) -> Written:
    """Without `data`, the entry is a scaffold to fill in."""
    topic = folder.topic_name(typed)
    head, title, body = _take_apart(data) if data is not None else (source.Frontmatter(), "", "")
    needs = list(dict.fromkeys(map(folder.topic_name, [*depends_on, *head.depends_on])))
    if topic in needs:
        raise UsageError(phrase("{topic} cannot depend on itself", topic=topic), phrase("leave that --depends-on out"))
    with ws.handoffs.lock():
        old = ws.handoffs.get(topic)
        known = old or Log(topic=topic, path=f"{ws.config.dir}/{topic}/{LOG}")
        commit = repository.commit(ws.git, "HEAD")
        words = vocabulary.words_for(language)
        state = _state(ws, known, head.branch, commit, words)
        body = (
            _scaffold(known, state, language) if data is None else _with_state(_renumbered(body, known), state, words)
        )
        title = one_line(head.title or title or topic)
        conversation = os.environ.get("CLAUDE_CODE_SESSION_ID", "")
        entry = resources.render(
            "log/handoff.md.j2",
            first=not old,
            format=FORMAT,
            title=entries.inert(title),
            title_yaml=title if re.fullmatch(r"\w[\w -]*", title) else json.dumps(title, ensure_ascii=False),
            depends_on=[name for name in needs if name not in known.depends_on],
            depends_yaml=json.dumps(needs, ensure_ascii=False),
            draft=head.draft,
            subject=head.subject,
            attributes={
                "commit": commit[:12],
                "conversation": conversation if re.fullmatch(r"[\w-]+", conversation) else "",
            },
            time=entries.now(),
            session=entries.inert(session or open_post(ws).caller(ws.here)),
            words=words,
            body=body.strip("\n"),
        )
        _save(ws, known, entry, created=not old)
        log = ws.handoffs.require(topic)
    if not (caller.is_agent(ws) or is_an_agents):  # an agent of a takeover cannot consent for the user
        agreed, before = consent.Consent(ws.home), {check for todo in known.todos for check in todo.checks}
        agreed.grant(command for command in consent.in_log(log) if command.text not in before or command.text in body)
    return Written(log, not old)


def from_noticed(
    ws: Workspace, name: str, typed: str, data: bytes | None, depends_on: list[str], session: str, language: str | None
) -> Written:
    """An agent's words become only a draft. With `data`, the person has written the handoff already."""
    caller.require_person(ws, "handoff new --noticed")
    item, language = noticed.require(ws, name), language or ws.config.language
    noticed.log_of(ws, item)  # before anything is written
    if data is None and (old := ws.handoffs.get(folder.topic_name(typed))):
        if not (old.draft and item.id in old.text):  # otherwise a kill came between the two logs
            raise UsageError(
                phrase("there is a topic `{topic}` already", topic=old.topic),
                phrase("give the draft a name of its own"),
            )
        written = Written(old, True)
    else:
        words = vocabulary.words_for(language)
        draft = resources.render("log/noticed.md.j2", item=item, words=words, title=unmarked(item.text, 70))
        written = write(
            ws,
            typed,
            draft.encode() if data is None else data,
            depends_on,
            session,
            language,
            is_an_agents=data is None,
        )
    noticed.settle(ws, item, "became", code(written.log.topic))
    return written


def _take_apart(data: bytes) -> tuple[source.Frontmatter, str, str]:
    """The frontmatter, the title and the rest."""
    try:
        text = source.decode(data)
        head, body = source.split(text)
    except Unreadable as error:
        raise UsageError(
            phrase("line {line} of the text: {message}", line=error.line, message=error.message), error.hint
        ) from None
    for line, name in lint.credentials(text):
        raise UsageError(
            phrase("line {line} looks like {name}, so nothing was written", line=line, name=name),
            phrase("remove it, and say where it is kept"),
        )
    title = re.match(r"\s*# +(.+)\n?", body)
    title = None if title and vocabulary.meaning(title[1]).whole else title
    body = body[title.end() :] if title else body
    if not body.strip():
        raise UsageError(
            phrase("the text is empty, so nothing was written"), phrase("leave --from out to get a scaffold")
        )
    # A marker would let what follows it pass for one of our own entries.
    return head, title[1] if title else "", re.sub(r"(?m)^ {0,3}<(?=!--\s*handoff (?:entry|end)\b)", "&lt;", body)


def _state(ws: Workspace, log: Log, named: str, commit: str, words: dict[str, str]) -> str:
    branch = named or repository.current_branch(ws.git)
    if not named and log.branch not in ("", branch) and branch in (ws.config.target, repository.default_branch(ws.git)):
        branch = ""  # a note added from the main branch does not take back an earlier entry's started one
    changed = [path for _, path in repository.dirty(ws.git) if not repository.inside(path, ws.config.dir)]
    more = f" (+{len(changed) - _MOST_UNCOMMITTED})" if len(changed) > _MOST_UNCOMMITTED else ""
    facts = {
        "branch": branch and code(branch),
        "commit": commit and code(commit[:7]),
        "uncommitted": entries.spans(changed[:_MOST_UNCOMMITTED]) + more or words["none"],
    }
    return "\n".join(f"- {words[name]}{words['colon']}{value}" for name, value in facts.items() if value)


def _scaffold(log: Log, state: str, language: str) -> str:
    # Ids that an unfilled scaffold holds are no items yet, but they are spoken for.
    def following(letter: str) -> int:
        used = map(int, re.findall(rf"(?m)^- (?:\[ \] )?{letter}(\d{{1,6}}) <!-- fill", log.text))
        return 1 + max([log.highest.get(letter, 0), *used])

    decision = following("D")
    ids = {
        "decision": f"D{decision}",
        "pending": f"D{decision + 1}",
        "todo": f"T{following('T')}",
        "question": f"Q{following('Q')}",
    }
    return resources.render(f"log/scaffold.{language}.md.j2", ids=ids, state=state)


def _with_state(body: str, state: str, words: dict[str, str]) -> str:
    sections = [section for entry in Outline(markdown.parse(body)).entries for section in entry.sections]
    for section, after in pairwise(sections):
        if section.kind == "state" and after.line > section.line and body.split("\n")[after.line - 1].startswith("#"):
            lines = body.split("\n")
            above = "\n".join(lines[: after.line - 1]).rstrip()
            return "\n".join([above, state, "", *lines[after.line - 1 :]])
    heading = "" if sections[-1].kind == "state" else f"### {words['state']}\n\n"
    return f"{body.rstrip()}{folder.separator(body.rstrip())}{heading}{state}"


def _renumbered(body: str, log: Log) -> str:
    """A conversation that has not seen the log starts at T1 again. Its new items get the ids that come next."""
    alone = reader.read(log.topic, log.path, body)
    old = {item.id: item.text for items in (log.todos, log.decisions, log.questions) for item in items}
    fresh = [
        *((todo.id, todo.text) for todo in alone.todos if todo.state == "open"),
        *((decision.id, decision.text) for decision in alone.decisions if not decision.withdrawn),
        *((question.id, question.text) for question in alone.questions if not question.answer),
    ]
    highest = {letter: max(log.highest.get(letter, 0), alone.highest.get(letter, 0)) for letter in "TDQ"}
    renamed = {}
    for name, text in fresh:
        is_written = re.search(rf"(?m)^\W*(?:[xX]\W+)?{name}\b\W*{re.escape(text[:8])}", body)
        if name in old and is_written and reader.same_words(text) != reader.same_words(old[name]):
            highest[name[0]] += 1
            renamed[name] = f"{name[0]}{highest[name[0]]}"

    def rename(line: str) -> str:
        field = labelled(line.strip(" -*+"))
        if field and vocabulary.field_name(field[0]) in ("replaces", "check", "files", "avoid"):
            return line
        return re.sub(
            rf"{CODE_SPAN.pattern}|(?a:(?<![#\w])[TDQ]\d+\b)", lambda found: renamed.get(found[0], found[0]), line
        )

    return "\n".join(map(rename, body.split("\n"))) if renamed else body


def _save(ws: Workspace, log: Log, entry: str, *, created: bool) -> None:
    result = reader.read(log.topic, log.path, entry if created else log.text + folder.separator(log.text) + entry)
    if result.invalid and not log.invalid:
        raise UsageError(
            phrase("nothing was written: {message}", message=result.problems[0].message), result.problems[0].hint
        )
    if not created:
        ws.handoffs.append(log, entry)
    elif not (ws.root / log.path).resolve().is_relative_to(ws.root):
        raise UsageError(
            phrase("{path} would be outside the repository", path=log.path), phrase("replace the symlink by a folder")
        )
    else:
        files.replace(ws.root / log.path, entry.encode())

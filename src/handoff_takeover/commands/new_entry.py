"""The body of the entry that `handoff new` writes: the writer's text or a scaffold, with the repository's state."""

import re
from itertools import pairwise
from typing import NamedTuple

from handoff_takeover import resources
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.errors import UsageError
from handoff_takeover.git import repository
from handoff_takeover.git.paths import paths_of, paths_outside
from handoff_takeover.git.runner import Git
from handoff_takeover.logs import entries, folder, lint, markdown, source, vocabulary
from handoff_takeover.logs.model import Log, Unreadable
from handoff_takeover.logs.outline import Outline
from handoff_takeover.phrases import phrase
from handoff_takeover.text import code

_MOST_UNCOMMITTED = 20
_OUR_MARKER = re.compile(r"(?m)^ {0,3}<(?=!--\s*handoff (?:entry|end)\b)")


class Text(NamedTuple):
    """What the writer has given. The body is empty only where they ask for a scaffold."""

    head: source.Frontmatter
    title: str
    body: str


def git_of_the_conversation(ws: Workspace) -> Git:
    """Its worktree need not be the checkout that holds the logs. A lane's branch is no work to start from."""
    return ws.git if ws.is_in_lane else ws.git.at(ws.here)


def take_apart(data: bytes | None) -> Text:
    if data is None:
        return Text(source.Frontmatter(), "", "")
    try:
        text = source.decode(data)
        head, rest = source.split(text)
    except Unreadable as error:
        message = phrase("line {line} of the text: {message}", line=error.line, message=error.message)
        raise UsageError(message, error.hint) from None
    _refuse_credentials(text)
    title, body = _split_title(rest)
    if not body.strip():
        hint = phrase("leave --from out to get a scaffold")
        raise UsageError(phrase("the text is empty, so nothing was written"), hint)
    # A marker would let what follows it pass for one of our own entries.
    return Text(head, title, _OUR_MARKER.sub("&lt;", body))


def _refuse_credentials(text: str) -> None:
    for line, name in lint.credentials(text):
        message = phrase("line {line} looks like {name}, so nothing was written", line=line, name=name)
        raise UsageError(message, phrase("remove it, and say where it is kept"))


def _split_title(body: str) -> tuple[str, str]:
    """A first heading such as `# Todos` names a section, and is no title."""
    heading = re.match(r"\s*# +(.+)\n?", body)
    if not heading or vocabulary.meaning(heading[1]).whole:
        return "", body
    return heading[1], body[heading.end() :]


def describe_state(ws: Workspace, branch: str, commit: str, language: str) -> str:
    """The bullets of the section on state."""
    words = vocabulary.words_for(language)
    facts = {
        "branch": branch and code(branch),
        "commit": commit and code(commit[:7]),
        "uncommitted": _list_uncommitted(ws) or words["none"],
    }
    return "\n".join(f"- {words[name]}{words['colon']}{value}" for name, value in facts.items() if value)


def branch_to_record(ws: Workspace, log: Log) -> str:
    """Empty for a note added from the main branch, which must not take back an earlier entry's started branch."""
    branch = repository.current_branch(git_of_the_conversation(ws))
    has_another_branch = log.branch not in ("", branch)
    if has_another_branch and branch in (ws.config.target, repository.default_branch(ws.git)):
        return ""
    return branch


def _list_uncommitted(ws: Workspace) -> str:
    changed = paths_outside(paths_of(repository.dirty(git_of_the_conversation(ws))), ws.config.dir)
    shown = entries.spans(changed[:_MOST_UNCOMMITTED])
    more = len(changed) - _MOST_UNCOMMITTED
    return f"{shown} (+{more})" if more > 0 else shown


def scaffold(log: Log, state: str, language: str) -> str:
    decision = _next_number(log, "D")
    ids = {
        "decision": f"D{decision}",
        "pending": f"D{decision + 1}",
        "todo": f"T{_next_number(log, 'T')}",
        "question": f"Q{_next_number(log, 'Q')}",
    }
    return resources.render(f"log/scaffold.{language}.md.j2", ids=ids, state=state)


def _next_number(log: Log, letter: str) -> int:
    """Ids that an unfilled scaffold holds are no items yet, but they are spoken for."""
    in_scaffolds = re.findall(rf"(?m)^- (?:\[ \] )?{letter}(\d{{1,6}}) <!-- fill", log.text)
    return 1 + max([log.highest.get(letter, 0), *map(int, in_scaffolds)])


def with_state(body: str, state: str, language: str) -> str:
    """The state goes at the end of the writer's own section on state, or else into a new one at the end."""
    sections = [section for entry in Outline(markdown.parse(body)).entries for section in entry.sections]
    lines = body.split("\n")
    for section, after in pairwise(sections):
        end = after.line - 1
        if section.kind == "state" and after.line > section.line and lines[end].startswith("#"):
            above = "\n".join(lines[:end]).rstrip()
            return "\n".join([above, state, "", *lines[end:]])
    heading = "" if sections[-1].kind == "state" else f"### {vocabulary.words_for(language)['state']}\n\n"
    return f"{body.rstrip()}{folder.separator(body.rstrip())}{heading}{state}"

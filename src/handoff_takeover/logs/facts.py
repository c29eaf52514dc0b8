"""What an entry says outside its items: dependencies, the branch, the commit, its subject and its review."""

import re
from collections.abc import Iterator

from handoff_takeover.logs import paths, vocabulary
from handoff_takeover.logs.freeform import meanings
from handoff_takeover.logs.marks import uncommented
from handoff_takeover.logs.model import Dependency, Log
from handoff_takeover.logs.outline import Entry, Labelled, Section, labelled
from handoff_takeover.text import one_line

_COMMIT_ID = re.compile("[0-9a-f]{7,64}")


def apply_entry(log: Log, entry: Entry, finding_digests: dict[str, str]) -> None:
    """Take the commit, the dependencies, the subject and the branch from the lines of an entry that are no items.

    `finding_digests` notes, for each dependency, which text of the log a scout had before it when it found that one.
    A later reading of the same text then keeps the finding, since two scouts may have read side by side.
    """
    log.commit = entry.attributes.get("commit", log.commit)
    log.conversation = entry.attributes.get("conversation", log.conversation)
    if "worktree" in entry.attributes:
        log.worktree = entry.attributes["worktree"]
        log.detached = log.commit
    branches = []
    for section, line, text in _statements(entry):
        label, value = labelled(text) or Labelled("", "")
        field = vocabulary.field_name(label)
        if field == "depends":
            _add_dependencies(log, entry, line, value, finding_digests)
        elif field == "subject" and not section.title:  # under a heading, "commit:" is about something else
            log.subject = one_line(value)
        elif field == "review" and not section.title:
            log.needs_final_review = bool(meanings.owner(value)[0])
        elif field == "branch" and section.kind in ("", "state"):  # "" is a section of no known kind
            branches += _branch_in(value)
            log.commit = _commit_in(value) or log.commit
        elif section.kind == "state" and not entry.ours:
            branches += meanings.branch_in_prose(text)
    if branches:
        log.branch = branches[0]  # what the writer says comes before what `handoff new` adds from git


def _statements(entry: Entry) -> Iterator[tuple[Section, int, str]]:
    """The lines of prose, and the bullets that are no items. Each comes with its section and its line number."""
    for section in entry.sections:
        for block in section.blocks:
            if block.kind == "list" and section.kind in ("", "state", "context"):
                for bullet in block.children:
                    yield section, bullet.line, bullet.text
            elif block.kind == "paragraph":
                for line, text in enumerate(block.text.split("\n"), block.line):
                    yield section, line, text


def _add_dependencies(log: Log, entry: Entry, line: int, value: str, finding_digests: dict[str, str]) -> None:
    value = uncommented(value)
    if vocabulary.is_none(value):
        return
    topics = paths.spans(value) or [name.strip(" .。[]") for name in re.split("[,，、]", value)]
    for topic in filter(None, topics):
        log.dependencies.append(Dependency(topic, line, entry.is_scouted))
        finding_digests[topic] = entry.finding_digest


def _branch_in(value: str) -> list[str]:
    """The branch of a value such as "`feat/x` at `b7aa524`", if it names one."""
    return (paths.spans(value) or value.split())[:1]


def _commit_in(value: str) -> str:
    """The commit of such a value, or nothing."""
    spans = paths.spans(value)
    return spans[1] if len(spans) > 1 and _COMMIT_ID.fullmatch(spans[1]) else ""

"""Installing the skills. A note beside each copy tells our own, unedited ones from the user's."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from handoff_takeover import files, resources
from handoff_takeover.text import digest

_NOTE = ".installed"
_CLAUDE = ".claude/skills"
_OTHERS = ".agents/skills"
_CLAUDE_ONLY = re.compile(r"^(?:argument-hint|disable-model-invocation|allowed-tools):.*\n|^.*\$ARGUMENTS.*\n\n?", re.M)

State = Literal["missing", "current", "stale", "theirs"]


class Copy(NamedTuple):
    path: Path
    text: str  # as this release has it
    state: State


def copies(base: Path) -> Iterator[Copy]:
    for original in sorted(resources.SKILLS.glob("*/SKILL.md")):
        text = original.read_text(encoding="utf-8")
        for place, wanted in ((_CLAUDE, text), (_OTHERS, _CLAUDE_ONLY.sub("", text))):
            path = base / place / original.parent.name / "SKILL.md"
            yield Copy(path, wanted, _state(path, current=(wanted, text)))


def _state(path: Path, current: tuple[str, ...]) -> State:
    """`current` are the texts of this release. One folder of skills may be a link to the other, so either will do."""
    if not path.exists():
        return "missing"
    found = path.read_text("utf-8-sig", "replace")
    if found in current:
        return "current"
    note = path.with_name(_NOTE)
    if note.is_file() and files.tail(note) == digest(found):
        return "stale"
    return "theirs"


def install(copy: Copy) -> None:
    files.replace(copy.path, copy.text.encode())
    files.replace(copy.path.with_name(_NOTE), f"{digest(copy.text)}\n".encode())

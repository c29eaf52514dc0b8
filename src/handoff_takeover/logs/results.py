"""Reading back the results entries that we wrote. It works on a log's bare text, so `done/` need not be parsed."""

import re
from contextlib import suppress
from datetime import datetime
from functools import cache, lru_cache
from typing import NamedTuple

from handoff_takeover.logs import paths, vocabulary
from handoff_takeover.text import digest

MOST_CHANGED = 50  # files that an entry lists
NOTICED_ID = re.compile(r"N-[0-9a-f]{6}")

_ENTRY = re.compile(r"^<!-- handoff entry kind=(results|undo) id=([0-9a-f]{12})\b.*?^<!-- handoff end -->", re.M | re.S)
_DATE = re.compile(r"^## \d{4}-.*", re.M)
_TIME = re.compile(r"^## (\d[\d :+-]+\d)", re.M)
# A ticked todo, with the indented and blank lines under it.
_TODO = re.compile(r"^[-*] \[x\] (T\d+[a-z]?) .*(?:\n(?: .*)?$)*\n?", re.M)
_SETTLED = re.compile(rf"^<!-- handoff entry kind=settled id=({NOTICED_ID.pattern})", re.M)


class Results(NamedTuple):
    id: str  # the start of the commit that landed the work
    text: str

    @property
    def time(self) -> float:
        with suppress(ValueError):
            if found := _TIME.search(self.text):
                return datetime.fromisoformat(found[1]).timestamp()
        return 0.0

    @property
    def changed(self) -> list[str]:
        return [path for value in _values("changed", self.text) for path in paths.spans(value)]

    @property
    def grades(self) -> dict[str, str]:
        """The grade of proof of each todo that the entry ticks, by id. It is empty where the entry gives none."""
        said = {todo[1]: "".join(_values("proof", todo[0], "  ")[:1]) for todo in _TODO.finditer(self.text)}
        return {name: re.sub("[^a-z]", "", grade) for name, grade in said.items()}

    def only(self, todos: set[str]) -> str:
        """Its text, with no other todo ticked."""
        return _TODO.sub(lambda todo: todo[0] if todo[1] in todos else "", self.text)


def every(text: str) -> list[Results]:
    """All results entries, also those that an undo took back."""
    return [Results(found[2], found[0]) for found in _ENTRY.finditer(text) if found[1] == "results"]


def last_id(text: str) -> str:
    """That of the last entry which gives results, or takes them back."""
    return str(_ENTRY.findall(text)[-1][1])


@lru_cache(maxsize=4096)
def since_reopening(text: str) -> tuple[Results, ...]:
    """The results entries since the log was last reopened by an undo."""
    if "<!-- handoff" not in text:  # quicker than the pattern
        return ()
    found = []
    for entry in _ENTRY.finditer(text):
        if entry[1] == "results":
            found.append(Results(entry[2], entry[0]))
        else:
            found.clear()
    return tuple(found)


def first_date(text: str) -> str:
    """The first dated heading above our own entries, if there is one."""
    written = re.split(r"<!-- handoff entry kind=(?!handoff)", text)[0]
    found = _DATE.search(written)
    return found[0] if found else ""


def noticed_id(words: str) -> str:
    """It comes from the words alone, so it is the same in the journal, in the log and in every clone."""
    return f"N-{digest(words)[:6]}"


def noticed(text: str) -> dict[str, str]:
    """What agents noticed outside their todos, by id."""
    if "N-" not in text:  # quicker than the pattern
        return {}
    found = {}
    for entry in every(text):
        for value in _values("noticed", entry.text):
            name, _, words = value.partition(" ")
            if NOTICED_ID.fullmatch(name):
                found[name] = words
    return found


def settled(text: str) -> list[str]:
    """The ids of the noticed items that were dropped, or made into handoffs."""
    return _SETTLED.findall(text) if "kind=settled" in text else []


def _values(field: str, text: str, indent: str = "") -> list[str]:
    return [(fenced or inline).strip() for _, fenced, inline in _field(field, indent).findall(text)]


@cache
def _field(name: str, indent: str) -> re.Pattern[str]:
    """Matches "- name: value", or "- name:" over a code block. The groups are the fence, its text, and the value."""
    labels = "|".join(re.escape(vocabulary.words_for(language)[name]) for language in ("en", "zh-TW"))
    return re.compile(rf"^{indent}[-*] (?:{labels})[:：](?:\s+(```+)\n(.*)\n *\1$|(.*))", re.M)

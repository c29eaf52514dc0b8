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
_TODO = re.compile(r"^[-*] \[x\] (T\d+) .*(?:\n(?: .*)?$)*\n?", re.M)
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
        """Of the todos that it ticks. Release 0.1.0 gave none."""
        said = {todo[1]: "".join(_values("proof", todo[0], "  ")[:1]) for todo in _TODO.finditer(self.text)}
        return {name: re.sub("[^a-z]", "", grade) for name, grade in said.items()}

    def only(self, todos: set[str]) -> str:
        """Its text, with no other todo ticked."""
        return _TODO.sub(lambda todo: todo[0] if todo[1] in todos else "", self.text)


def every(text: str) -> list[Results]:
    return [Results(found[2], found[0]) for found in _ENTRY.finditer(text) if found[1] == "results"]


@lru_cache(maxsize=4096)
def standing(text: str) -> tuple[Results, ...]:
    """Those that were written since the log was last reopened."""
    found: tuple[Results, ...] = ()
    for entry in _ENTRY.finditer(text) if "<!-- handoff" in text else ():
        found = (*found, Results(entry[2], entry[0])) if entry[1] == "results" else ()
    return found


def first_date(text: str) -> str:
    """That of the first entry that a person wrote, if it has one."""
    written = re.split(r"<!-- handoff entry kind=(?!handoff)", text)[0]
    return found[0] if (found := _DATE.search(written)) else ""


def noticed_id(words: str) -> str:
    """It comes from the words alone, so it is the same in the journal, in the log and in every clone."""
    return f"N-{digest(words)[:6]}"


def noticed(text: str) -> dict[str, str]:
    """What agents noticed outside their todos, by id."""
    values = (value for entry in (every(text) if "N-" in text else ()) for value in _values("noticed", entry.text))
    return {name: words for name, _, words in (value.partition(" ") for value in values) if NOTICED_ID.fullmatch(name)}


def settled(text: str) -> list[str]:
    """The ids of the noticed items that were dropped, or made into handoffs."""
    return _SETTLED.findall(text) if "kind=settled" in text else []


def _values(field: str, text: str, indent: str = "") -> list[str]:
    return [(fenced or inline).strip() for _, fenced, inline in _field(field, indent).findall(text)]


@cache
def _field(name: str, indent: str) -> re.Pattern[str]:
    labels = "|".join(re.escape(vocabulary.words_for(language)[name]) for language in ("en", "zh-TW"))
    return re.compile(rf"^{indent}[-*] (?:{labels})[:：](?:\s+(```+)\n(.*)\n *\1$|(.*))", re.M)

"""`done/`. It only grows, so a log there is parsed only when somebody asks for it."""

import re
from collections.abc import Callable, Iterator, Mapping

from handoff_takeover.logs import vocabulary
from handoff_takeover.logs.model import Log

# A heading or a bullet. The groups are the heading's text, or the bullet's indent, box and words.
_LINE = re.compile(r"^(?:#+ *(.*)|([ \t>]*)(?:[-*+•]|\d+[.)、]) *(?:[\[［](.?)[\]］])? *(.*))", re.M)
_DROPPED = re.compile(
    r"^[-*] (T\d+[a-z]? .*)\n +[-*] (?:dropped|取消此項|放棄)", re.M
)  # as `takeover drop` writes or wrote it


class Archive(Mapping[str, Log]):
    def __init__(
        self,
        folders: Mapping[str, str],
        load: Callable[[list[str]], list[Log | None]],
        read: Callable[[str], str | None],
        others: Mapping[str, Log] | None = None,
    ) -> None:
        self.folders = folders  # by topic, as the file system spells them
        self.others = others or {}  # logs that are done, though this checkout does not show it yet
        self._load = load
        self._read = read

    def __getitem__(self, topic: str) -> Log:
        if topic in self.others:
            return self.others[topic]
        if topic in self.folders and (log := self._load([self.folders[topic]])[0]):
            return log
        raise KeyError(topic)

    def __contains__(self, topic: object) -> bool:
        return isinstance(topic, str) and self.text(topic) is not None

    def __iter__(self) -> Iterator[str]:
        return (topic for topic in {**self.folders, **self.others} if topic in self)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def text(self, topic: str) -> str | None:
        if topic in self.others:
            return self.others[topic].text
        return self._read(self.folders[topic]) if topic in self.folders else None

    def texts(self) -> dict[str, str]:
        return {topic: text for topic in {**self.folders, **self.others} if (text := self.text(topic)) is not None}

    def where(self, may_matter: Callable[[str], object]) -> list[Log]:
        """The logs whose text passes a quick test."""
        topics = [topic for topic, text in self.texts().items() if may_matter(text)]
        self._load([self.folders[topic] for topic in topics if topic not in self.others])  # together, for speed
        return [log for topic in topics if (log := self.get(topic))]

    def including(self, others: Mapping[str, Log]) -> "Archive":
        return Archive(self.folders, self._load, self._read, others)


def may_have_open_todo(text: str) -> bool:
    """Whether any open box, or any item under a heading of todos, is not ticked or dropped further down."""
    unticked: set[str] = set()
    is_in_todos = False
    for heading, indent, box, words in _LINE.findall(text):
        words = re.sub(r"^T\d+[a-z]? ", "", words.rstrip())
        if heading:
            is_in_todos = vocabulary.meaning(heading.rstrip()).kind == "todos"
        elif box in ("x", "X"):
            unticked.discard(words)
        elif box or (is_in_todos and not indent):
            unticked.add(words)
    dropped = {line.rstrip().partition(" ")[2] for line in _DROPPED.findall(text)}
    return bool(unticked - dropped)

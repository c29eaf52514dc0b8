"""Blocks to entries, and each entry to sections that have a meaning."""

import re

from msgspec import Struct

from handoff_takeover.logs import markdown, source, vocabulary
from handoff_takeover.logs.markdown import LABEL, Block
from handoff_takeover.logs.vocabulary import Meaning, cue, meaning

HANDOFF = "handoff"  # the one kind of marked entry whose words are a conversation's, not ours
_MARKER = re.compile(r"<!--\s*handoff (entry|end)\b([^>]*?)-->")
DATE = re.compile(r"(?<!\d)20\d\d[-/.年]\d\d?[-/.月]\d\d?")
_LABELLED = re.compile(r"([^:：\n`]{1,50})[:：][*_]*\s*(.*)", re.S)
_HOLD_HEADINGS = ("todos", "questions")  # their sub-headings may be the items themselves
_DECIDING = ("decisions", "approved", "pending")


class Section(Struct):
    kind: str
    title: str
    line: int
    level: int = 0
    within: str = ""  # the kind of the section above it
    blocks: list[Block] = []


class Entry(Struct):
    line: int
    kind: str = ""  # from its marker
    attributes: dict[str, str] = {}
    sections: list[Section] = []
    kinds: set[str] = set()
    headed: bool = False

    @property
    def ours(self) -> bool:
        return self.kind not in ("", HANDOFF)

    def has(self, kind: str) -> bool:
        return kind in self.kinds

    def add(self, section: Section) -> None:
        self.sections.append(section)
        self.kinds.add(section.kind)


class Outline:
    def __init__(self, blocks: list[Block], title: str = "") -> None:
        """`title` is the frontmatter's. A heading that repeats it is the title, even if it reads like a section's."""
        self._given = title
        self.title = ""
        self.entries: list[Entry] = []
        self._begin(Entry(1))
        for block in blocks:
            if block.kind == "html" and (marker := _MARKER.match(block.source.lstrip())):
                attributes = dict(re.findall(r"(\w+)=(\S+)", marker[2]))
                kind = attributes.get("kind", HANDOFF) if marker[1] == "entry" else ""
                self._begin(Entry(block.line + (not kind), kind, attributes))
            elif block.kind == "heading":
                self._heading(block)
            elif block.kind == "list" and self._open[-1].kind not in (*_HOLD_HEADINGS, *_DECIDING, "done"):
                self._labelled_bullets(block)
            else:
                if block.kind == "paragraph":
                    self._update_note(block)
                self._add(block)

    def _begin(self, entry: Entry) -> None:
        self.entries.append(entry)
        self._entry = entry
        self._titles: set[str] = set()
        self._open = [Section("", "", entry.line)]
        self._inner: list[int] = []  # the levels of the sub-headings that are open in a list of items
        entry.sections.append(self._open[0])

    def _add(self, block: Block) -> None:
        self._open[-1].blocks.append(block)

    def _heading(self, block: Block) -> None:
        means = meaning(block.text)
        if (
            block.level == 1
            and not self.title
            and len(self._entry.sections) == 1
            and (not means.whole or block.text == self._given)
            and not any(e.kinds for e in self.entries)
        ):
            self.title = block.text
            return
        previous = self._open[-1].kind
        # "High priority:" under "Todos:" does not end the todos, though both are mere labels.
        if not (block.level == LABEL and previous in _HOLD_HEADINGS and not means.kind):
            while self._open[-1].level >= block.level:
                self._open.pop()
                self._inner = []
        parent = self._open[-1]
        if parent.kind in _HOLD_HEADINGS and self._is_inner(block, means):
            self._add(block)
        elif self._starts_entry(block, means):
            if self._entry.headed or any(self._entry.kinds):
                self._begin(Entry(block.line))
            self._entry.headed = True
            self._open[0].blocks.append(block)
            del self._open[1:]
        else:
            kind = _kind(block.text, means, parent.kind, previous)
            if kind in ("context", "remarks") and block.level < LABEL and self._repeats(block.text):
                self._begin(Entry(block.line))
            section = Section(kind, block.text, block.line, block.level, parent.kind)
            self._open.append(section)
            self._titles.add(block.text)
            self._entry.add(section)

    def _is_inner(self, block: Block, means: Meaning) -> bool:
        """Whether a heading under todos or questions belongs to their list, rather than starting a section."""
        self._inner = [level for level in self._inner if level < block.level]
        names_section = means.whole and means.kind not in ("todos", "maybe", "pending")
        finished = means.kind == "done" and not re.match(r"\W*[A-Z]?\d", block.text)
        if DATE.match(block.text) or (means.kind == "entry" and means.whole):
            return False
        if (names_section or finished) and not self._inner:
            return False
        self._inner.append(LABEL - 1 if block.level == LABEL and re.match(r"\W*\d", block.text) else block.level)
        return True

    def _starts_entry(self, block: Block, means: Meaning) -> bool:
        if DATE.match(block.text.lstrip("[*")) or (not means.kind and cue("numbered_entry").match(block.text)):
            return True
        return (means.kind == "entry" and (means.whole or self._entry.has("todos"))) or (
            not means.kind and block.level < LABEL and bool(DATE.search(block.text))
        )

    def _repeats(self, title: str) -> bool:
        """The sections start over, with no entry heading above them."""
        return self._entry.has("todos") and (title in self._titles)

    def _update_note(self, block: Block) -> None:
        """A paragraph such as "Update: ..." below the todos is a later entry."""
        found = labelled(block.text)
        if found and self._entry.has("todos") and meaning(DATE.sub("", found[0])) == Meaning("entry", True):
            self._begin(Entry(block.line, headed=True))

    def _labelled_bullets(self, block: Block) -> None:
        """A bullet such as "- Next steps" with a list under it is a section."""
        plain = []
        for item in block.children:
            nested = [child for child in item.children if child.kind == "list"]
            means = meaning(item.text) if nested and len(item.text) < 40 else Meaning()
            if means.whole and means.kind != "entry":
                kind = _kind(item.text, means, self._open[-1].kind, "")
                self._entry.add(Section(kind, item.text, item.line, LABEL, self._open[-1].kind, nested))
            else:
                plain.append(item)
        block.children = plain
        self._add(block)


def labelled(text: str) -> tuple[str, str] | None:
    found = _LABELLED.match(text)
    return (found[1], found[2]) if found else None


def _kind(title: str, means: Meaning, parent: str, previous: str) -> str:
    if means.kind == "pending":
        if parent in _DECIDING or previous in ("decisions", "approved") or "deci" in title.lower():
            return "pending"
        return "todos" if cue("bare_pending").match(vocabulary.plain(title).lstrip("0123456789 ")) else "questions"
    if parent == "done" and vocabulary.plain(title) in ("tasks", "task list", "work items", "todos"):
        return "done"
    if parent in _DECIDING and not means.whole:
        return parent
    return (means.kind != "entry" and means.kind) or (parent if parent not in _HOLD_HEADINGS else "")


def context(text: str) -> str:
    """The first words of a log on why its work is wanted."""
    entries = Outline(markdown.parse(source.split(text)[1])).entries
    sections = (section for entry in entries if not entry.ours for section in entry.sections)
    said = (
        "\n".join(block.source for block in s.blocks if block.kind != "html") for s in sections if s.kind == "context"
    )
    return next(filter(None, said), "")

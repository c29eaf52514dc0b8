"""Blocks to entries, and each entry to sections that have a meaning."""

import re
from typing import NamedTuple

from msgspec import Struct

from handoff_takeover.logs import markdown, source
from handoff_takeover.logs.freeform import headings
from handoff_takeover.logs.freeform.headings import DECISION_KINDS, KINDS_WITH_SUBHEADINGS
from handoff_takeover.logs.markdown import LABEL, Block
from handoff_takeover.logs.vocabulary import DATE, Meaning, field_name, meaning

HANDOFF = "handoff"  # the one kind of marked entry whose words are a conversation's, not ours

_MARKER = re.compile(r"<!--\s*handoff (entry|end)\b([^>]*?)-->")  # <!-- handoff entry kind=results id=1a2b -->
_ATTRIBUTE = re.compile(r"(\w+)=(\S+)")  # kind=results
_LABELLED = re.compile(r"([^:：\n`]{1,50})[:：][*_]*\s*(.*)", re.S)  # "files: a.py" or "**files:** a.py"
_NUMBERED = re.compile(r"\W*\d")  # "**1. Export**"
_NUMBERED_OR_ID = re.compile(r"\W*[A-Z]?\d")  # that, or "T1 Export"
_KINDS_WITH_ITEMS = (*KINDS_WITH_SUBHEADINGS, *DECISION_KINDS, "done")


class Labelled(NamedTuple):
    label: str
    value: str


def labelled(text: str) -> Labelled | None:
    """The two halves of "label: value"."""
    found = _LABELLED.match(text)
    return Labelled(found[1], found[2]) if found else None


def field_in(text: str) -> str:
    """The name of the field that "label: value" gives, in any language. Empty if it gives none."""
    found = _LABELLED.match(text)
    return field_name(found[1]) if found else ""


class Section(Struct):
    kind: str  # a key of [sections] in vocabulary.toml, or empty
    title: str
    line: int
    level: int = 0
    within: str = ""  # the kind of the section that holds it
    blocks: list[Block] = []


class Entry(Struct):
    """What was added to a log at one time. Its first section has no title, and holds what is above the others."""

    line: int
    kind: str = ""  # from its marker
    attributes: dict[str, str] = {}  # from its marker
    sections: list[Section] = []
    kinds: set[str] = set()  # of its sections that have a title
    has_heading: bool = False

    @property
    def ours(self) -> bool:
        """Whether this tool wrote it, rather than a person or a conversation."""
        return self.kind not in ("", HANDOFF)

    @property
    def is_scouted(self) -> bool:
        return self.kind in ("reading", "finding")

    @property
    def finding_digest(self) -> str:
        """A finding is what the scout of another log found in this one. It names the text that this log had then."""
        return self.attributes.get("digest", "") if self.kind == "finding" else ""

    def has(self, kind: str) -> bool:
        return kind in self.kinds

    def add(self, section: Section) -> None:
        self.sections.append(section)
        self.kinds.add(section.kind)


class Outline:
    def __init__(self, blocks: list[Block], title: str = "") -> None:
        """`title` is the frontmatter's. A heading that repeats it is the title, even if it reads like a section's."""
        self._given_title = title
        self.title = ""
        self.entries: list[Entry] = []
        self._begin_entry(Entry(1))
        for block in blocks:
            self._place(block)

    def _begin_entry(self, entry: Entry) -> None:
        self.entries.append(entry)
        self._entry = entry
        self._titles: set[str] = set()  # of this entry's sections
        self._open = [Section("", "", entry.line)]  # outermost first
        self._subheadings: list[int] = []  # the levels of those that are open among a section's items
        entry.sections.append(self._open[0])

    @property
    def _section(self) -> Section:
        return self._open[-1]

    def _place(self, block: Block) -> None:
        if entry := entry_after_marker(block):
            self._begin_entry(entry)
            return
        if block.kind == "heading":
            self._place_heading(block)
            return
        if block.kind == "list" and self._section.kind not in _KINDS_WITH_ITEMS:
            self._take_sections_from_bullets(block)
        elif block.kind == "paragraph" and self._is_update(block):
            self._begin_entry(Entry(block.line, has_heading=True))
        self._section.blocks.append(block)

    def _place_heading(self, heading: Block) -> None:
        means = meaning(heading.text)
        if self._is_title(heading, means):
            self.title = heading.text
            return
        previous = self._section.kind
        self._close_sections(heading, means)
        if self._section.kind in KINDS_WITH_SUBHEADINGS and self._open_subheading(heading, means):
            self._section.blocks.append(heading)
        elif headings.starts_entry(heading, is_below_todos=self._entry.has("todos")):
            self._place_entry_heading(heading)
        else:
            self._begin_section(heading, previous)

    def _is_title(self, heading: Block, means: Meaning) -> bool:
        if heading.level != 1 or self.title or any(entry.kinds for entry in self.entries):
            return False
        return not means.whole or heading.text == self._given_title

    def _close_sections(self, heading: Block, means: Meaning) -> None:
        # "High priority:" under "Todos:" does not end the todos, though both are mere labels.
        if heading.level == LABEL and self._section.kind in KINDS_WITH_SUBHEADINGS and not means.kind:
            return
        while self._section.level >= heading.level:
            self._open.pop()
            self._subheadings = []

    def _open_subheading(self, heading: Block, means: Meaning) -> bool:
        """Take a heading under todos or questions as part of their list. False if it begins something else."""
        self._subheadings = [level for level in self._subheadings if level < heading.level]
        if DATE.match(heading.text) or means == Meaning("entry", whole=True):
            return False
        if not self._subheadings and _ends_list(heading, means):
            return False
        if heading.level == LABEL and _NUMBERED.match(heading.text):
            self._subheadings.append(LABEL - 1)  # "**1. Export**" holds the plain labels below it
        else:
            self._subheadings.append(heading.level)
        return True

    def _place_entry_heading(self, heading: Block) -> None:
        if self._entry.has_heading or any(self._entry.kinds):
            self._begin_entry(Entry(heading.line))
        self._entry.has_heading = True
        del self._open[1:]
        self._section.blocks.append(heading)

    def _begin_section(self, heading: Block, previous: str) -> None:
        parent = self._section.kind
        kind = headings.section_kind(heading.text, parent, previous)
        if kind in ("context", "remarks") and self._starts_over(heading):
            self._begin_entry(Entry(heading.line))
        section = Section(kind, heading.text, heading.line, heading.level, parent)
        self._open.append(section)
        self._titles.add(heading.text)
        self._entry.add(section)

    def _starts_over(self, heading: Block) -> bool:
        """A title that comes again below the todos begins a later entry, whose writer gave it no heading."""
        return heading.level < LABEL and self._entry.has("todos") and heading.text in self._titles

    def _is_update(self, paragraph: Block) -> bool:
        """A paragraph such as "Update: ..." below the todos is a later entry."""
        found = labelled(paragraph.text)
        return found is not None and self._entry.has("todos") and headings.names_update(found.label)

    def _take_sections_from_bullets(self, bullets: Block) -> None:
        """A bullet such as "- Next steps" with a list under it is a section. The other bullets stay in the list."""
        parent = self._section.kind
        others = []
        for bullet in bullets.children:
            nested = [child for child in bullet.children if child.kind == "list"]
            if nested and _names_section(bullet.text):
                kind = headings.section_kind(bullet.text, parent, previous="")
                self._entry.add(Section(kind, bullet.text, bullet.line, LABEL, parent, nested))
            else:
                others.append(bullet)
        bullets.children = others


def entry_after_marker(block: Block) -> Entry | None:
    """The entry that begins at one of our markers. After an end marker, it is whatever a person adds next."""
    if block.kind != "html":
        return None
    marker = _MARKER.match(block.source.lstrip())
    if not marker:
        return None
    attributes = dict(_ATTRIBUTE.findall(marker[2]))
    if marker[1] == "end":
        return Entry(block.line + 1, "", attributes)
    return Entry(block.line, attributes.get("kind", HANDOFF), attributes)


def _ends_list(heading: Block, means: Meaning) -> bool:
    """Whether a heading under todos or questions names another section, as "State" and "Already done" do."""
    if means.whole and means.kind not in ("todos", "maybe", "pending"):
        return True
    return means.kind == "done" and not _NUMBERED_OR_ID.match(heading.text)


def _names_section(text: str) -> bool:
    if len(text) >= 40:
        return False
    means = meaning(text)
    return means.whole and means.kind != "entry"


def context(text: str) -> str:
    """The first words of a log on why its work is wanted."""
    _, body = source.split(text)
    for entry in Outline(markdown.parse(body)).entries:
        for section in entry.sections:
            if entry.ours or section.kind != "context":
                continue
            if prose := "\n".join(block.source for block in section.blocks if block.kind != "html"):
                return prose
    return ""

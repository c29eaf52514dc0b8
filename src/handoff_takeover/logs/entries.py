"""The text of the entries that we append."""

import re
from collections.abc import Sequence
from datetime import datetime

from msgspec import Struct

from handoff_takeover import resources
from handoff_takeover.language import translate
from handoff_takeover.logs import results, vocabulary
from handoff_takeover.logs.model import Log
from handoff_takeover.phrases import Words, joined, term
from handoff_takeover.text import code, fenced, one_line, visible

_DRAFT_RULES = "2"  # the version of the guesses that gave this entry's ids to the todos of a free-form log
_PROSE = ("learned", "needs", "risk", "untouched", "noticed", "note", "old_tests", "no_test", "answer", "dropped")
_CODE_SPAN = re.compile(r"(?<!`)(`+)(?!`).+?(?<!`)\1(?!`)")
# Outside a code span, a formatter would escape or respell these, and so find the log unformatted.
_MARKUP = re.compile(r"[*`\\<[\]~$\t]|&\S*;|(?<![^\W_])_|_(?![^\W_])|  ")


class Line(Struct):
    """One item to write. A field with no value is left out."""

    id: str
    text: str = ""
    box: str = ""
    fields: list[tuple[str, str]] = []


def render(
    kind: str,
    language: str,
    *,
    attributes: dict[str, str] | None = None,
    facts: Sequence[tuple[str, str]] = (),
    depends_on: Sequence[str] = (),
    branch: str = "",
    **sections: Sequence[Line],
) -> str:
    """`sections` are `todos`, `approved`, `pending`, `decisions` and `questions`."""
    words = vocabulary.words_for(language)

    def spell(fields: Sequence[tuple[str, str]], indent: str) -> list[str]:
        given = [(name, value) for name, value in fields if value]
        return [_field(words[name], value, indent, words["colon"], is_prose=name in _PROSE) for name, value in given]

    def item(line: Line) -> str:
        head = " ".join(filter(None, ["-", line.box and f"[{line.box}]", line.id, line.text]))
        return "\n".join([head, *spell(line.fields, "  ")])

    return resources.render(
        "log/entry.md.j2",
        kind=kind,
        attributes={**(attributes or {}), "draft": _DRAFT_RULES},
        time=now(),
        words=words,
        facts=spell(facts, ""),
        depends_on=depends_on,
        branch=branch,
        sections={name: [item(line) for line in lines] for name, lines in sections.items() if lines},
    )


def is_of_kind(entry: str, kind: str) -> bool:
    return entry.startswith(f"<!-- handoff entry kind={kind} ")


def grade(name: str) -> str:
    """A translated grade keeps its own name beside it, for whoever reads the log back."""
    translated = translate(term(name))
    return name if translated == name else f"{translated}（{name}）"


def now() -> str:
    return datetime.now().astimezone().isoformat(" ", "minutes")


def inert(words: Words) -> str:
    """An item's text: one line, which opens no comment. Our own words are put into the person's language."""
    return one_line(translate(words)).replace("<!--", "&lt;!--")


def spans(names: Sequence[str]) -> str:
    return ", ".join(map(code, names))


def spans_to_read(names: Sequence[str]) -> str:
    """With the commas of the person's language. Not for a todo's fields, whose text is part of its fingerprint."""
    return translate(joined(", ", map(code, names)))


def command_fields(name: str, commands: Sequence[str]) -> list[tuple[str, str]]:
    return [(name, command if "\n" in command else code(command)) for command in commands]


def _field(label: str, value: str, indent: str, colon: str, *, is_prose: bool) -> str:
    """A value that could be taken for structure goes into a code block, where it stays verbatim."""
    value = visible(value)
    is_plain = not (is_prose and _MARKUP.search(_CODE_SPAN.sub("x", value)))
    if is_plain and "\n" not in value and "<!--" not in value and value == value.strip():
        return f"{indent}- {label}{colon}{value}"
    block = "\n".join(f"{indent}  {line}" if line else "" for line in fenced(value).split("\n"))
    return f"{indent}- {label}{colon.strip()}\n{block}"


def landings(log: Log) -> list[str]:
    """The commits that the log's results stand on."""
    return [entry.id for entry in results.since_reopening(log.text)]

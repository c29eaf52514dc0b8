"""What a heading or a label means, in any of the languages of `vocabulary.toml`."""

import re
import tomllib
import unicodedata
from collections.abc import Collection
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

# Between the parts of a heading: punctuation, or a change of script, as in "Todos 待辦".
_PART_BREAK = re.compile(r"[/|()\[\]:,·—–]| - |(?<=[a-z]) *(?=[\u3040-\u9fff])|(?<=[\u3040-\u9fff]) *(?=[a-z])")
_NUMBERING = re.compile(r"^(?:\d+ *|[一二三四五六七八九十]+ |[a-h] |[ivx]+ )+")  # "2 ", "二 ", "b " or "iv "
_NOT_WORD = re.compile(r"[\W_]+")
# "Suggestion (grounded)" or "有依據建議"
_GRADE_IN_WORDS = re.compile(r"(?:uggestion|建[議议]) ?[(（]([^)）]{1,30})[)）]|(\w{2,4}建[議议])")
LONGEST_HEADING = 200
DATE = re.compile(r"(?<!\d)20\d\d[-/.年]\d\d?[-/.月]\d\d?")  # 2026-03-02, 2026/3/2 or 2026年3月2


class Meaning(NamedTuple):
    """A guess, for drafts. `whole` is true when the heading says little else."""

    kind: str = ""
    whole: bool = False


@cache
def _data() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("vocabulary.toml").read_text(encoding="utf-8"))


@cache
def _terms(table: str) -> dict[str, str]:
    return {term.strip(): kind for kind, terms in _data()[table].items() for term in terms.split(",")}


@cache
def _phrases() -> list[tuple[str, str]]:
    """Latin terms carry spaces, so that they match whole words only."""
    terms = _terms("sections").items()
    return [(f" {term} " if term[0] < "\u3000" else term, kind) for term, kind in terms if term[0] != "="]


@cache
def cue(name: str) -> re.Pattern[str]:
    """The pattern of that name under [cues]."""
    return re.compile(_data()["cues"][name], re.I)


def words_for(language: str) -> dict[str, str]:
    return dict(_data()["write"][language])


def plain(text: str) -> str:
    """Lower-case words, without marks, emoji or punctuation."""
    return _NOT_WORD.sub(" ", _folded(text)).strip()


@lru_cache(maxsize=4096)
def meaning(heading: str) -> Meaning:
    if len(heading) > LONGEST_HEADING:
        return Meaning()
    parts = _parts(heading)
    if not parts:
        return Meaning()
    named = [_kind_of_term(part) for part in parts]
    # The first part leads: "Next steps (pending)" is about next steps.
    kinds = list(filter(None, [named[0], *_kinds_mentioned(parts)]))
    if not kinds:
        return Meaning()
    kind = "todos" if "todos" in kinds else kinds[0]
    if all(named):
        return Meaning(kind, whole=True)
    before_bracket = re.sub(r"\(.*", "", _folded(heading))
    return Meaning(kind, whole=bool(named[0]) and _unnumbered(before_bracket) == parts[0])


def _kinds_mentioned(parts: list[str]) -> list[str]:
    """The kinds of the terms that stand anywhere in a heading. "Not done" hides the "done" that is inside it."""
    padded = f" {' '.join(parts)} "
    found = {phrase: kind for phrase, kind in _phrases() if phrase in padded}
    return [kind for phrase, kind in found.items() if not _is_inside_another(phrase, found)]


def _is_inside_another(phrase: str, phrases: Collection[str]) -> bool:
    return any(phrase in other for other in phrases if other != phrase)


@lru_cache(maxsize=4096)
def section_named(heading: str) -> str:
    """The section that the heading names, in one language or two, if it says nothing else at all."""
    if len(heading) > LONGEST_HEADING:
        return ""
    kinds = set(map(_kind_named, _parts(heading)))
    if kinds & {"approved", "pending"}:  # "Decisions (approved)"
        kinds.discard("decisions")
    return kinds.pop() if len(kinds) == 1 else ""


def _kind_named(part: str) -> str:
    """The kind of a part that is a term, alone or with filler words, as "key decisions" is."""
    if kind := _kind_of_term(part):
        return kind
    padded = f" {part} "
    for phrase, kind in _phrases():
        if phrase in padded and not cue("filler").sub("", padded.replace(phrase, " ")).strip():
            return kind
    return ""


def _kind_of_term(part: str) -> str:
    terms = _terms("sections")
    return terms.get(part) or terms.get(f"={part}", "")


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def _unnumbered(text: str) -> str:
    return _NUMBERING.sub("", plain(text))


def _parts(heading: str) -> list[str]:
    pieces = _PART_BREAK.split(_folded(heading))
    return list(filter(None, map(_unnumbered, pieces)))


@lru_cache(maxsize=4096)
def field_name(label: str) -> str:
    """Our name for the field that a label gives, in any language. Empty if it gives none."""
    if grade(label):  # "Suggestion (📌)"
        label = re.sub("[(（].*", "", label)
    return _terms("fields").get(plain(label), "")


def nearest_field(label: str, fields: Collection[str]) -> str:
    """Which of `fields` an unknown label may have meant. If none is near, it is `note`."""
    from difflib import get_close_matches

    known = {term: name for term, name in _terms("fields").items() if name in fields}
    if "check" in fields:
        known |= dict.fromkeys(("test", "tests", "run", "command", "測試", "指令"), "check")
    matches = get_close_matches(plain(label), known, n=1, cutoff=0.5)
    return known[matches[0]] if matches else "note"


def is_yes(text: str) -> bool:
    """Whether it agrees, and says nothing more. "Right?" and "ok ❌" say more."""
    return bool(cue("yes").fullmatch(text.strip().rstrip(".!。！")))


def is_none(text: str) -> bool:
    """Whether it is empty, a dash, or a word for none such as "N/A"."""
    return len(text) < 60 and _says_none(text)


@lru_cache(maxsize=1024)
def _says_none(text: str) -> bool:
    return bool(cue("none").fullmatch(plain(text.replace("/", ""))) or text.strip() in "-—–")


def is_group(title: str) -> bool:
    """Whether a title only ranks what is under it, as "High priority" does."""
    if len(title) > LONGEST_HEADING:
        return False
    rest = cue("group").sub("", plain(re.sub("[(（].*", "", title)))
    return not rest.strip(" 0123456789")


def grade(text: str) -> str:
    """The grade of the suggestion in `text`, as its emoji. Empty if it has none."""
    for mark in _data()["grades"]:
        if mark in text:
            return str(mark)
    if "uggestion" not in text and "建" not in text:  # most texts end here, which is quicker
        return ""
    named = _GRADE_IN_WORDS.search(text)
    if not named:
        return ""
    return _terms("grades").get((named[1] or named[2]).casefold(), "")

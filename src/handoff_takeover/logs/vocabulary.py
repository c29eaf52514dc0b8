"""What a heading or a label means, in any of the languages of `vocabulary.toml`."""

import re
import tomllib
import unicodedata
from collections.abc import Collection
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

_PARTS = re.compile(r"[/|()\[\]:,·—–]| - |(?<=[a-z]) *(?=[\u3040-\u9fff])|(?<=[\u3040-\u9fff]) *(?=[a-z])")
_NUMBERING = re.compile(r"^(?:\d+ *|[一二三四五六七八九十]+ |[a-h] |[ivx]+ )+")
_NOT_WORD = re.compile(r"[\W_]+")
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
    return re.compile(_data()["cues"][name], re.I)


def words_for(language: str) -> dict[str, str]:
    return dict(_data()["write"][language])


def plain(text: str) -> str:
    """Lower-case words, without marks, emoji or punctuation."""
    return _NOT_WORD.sub(" ", unicodedata.normalize("NFKC", text).casefold()).strip()


@lru_cache(maxsize=4096)
def meaning(heading: str) -> Meaning:
    if len(heading) > LONGEST_HEADING:
        return Meaning()
    terms = _terms("sections")
    folded = unicodedata.normalize("NFKC", heading).casefold()
    parts = _parts(heading)
    padded = f" {' '.join(parts)} "
    found = {phrase: kind for phrase, kind in _phrases() if phrase in padded}
    kinds = [kind for phrase, kind in found.items() if not any(phrase != other and phrase in other for other in found)]
    exact = [terms.get(part) or terms.get(f"={part}") for part in parts]
    # "Next steps (pending)" is about next steps; "Login: done" is about login.
    if exact and exact[0]:
        kinds = [exact[0], *(kind for kind in kinds if kind != exact[0])]
    if not kinds:
        return Meaning()
    aside = re.sub(r"\(.*", "", folded)
    whole = all(exact) or (bool(exact[0]) and _NUMBERING.sub("", plain(aside)) == parts[0])
    return Meaning("todos" if "todos" in kinds else kinds[0], whole)


@lru_cache(maxsize=4096)
def section_named(heading: str) -> str:
    """The section that the heading names, in one language or two, if it says nothing else at all."""
    kinds = set(map(_kind_named, _parts(heading[: LONGEST_HEADING + 1])))
    kinds -= {"decisions"} if kinds & {"approved", "pending"} else set()
    return kinds.pop() if len(kinds) == 1 and len(heading) <= LONGEST_HEADING else ""


def _kind_named(part: str) -> str:
    terms, padded = _terms("sections"), f" {part} "
    filled = (
        kind
        for term, kind in _phrases()
        if term in padded and not cue("filler").sub("", padded.replace(term, " ")).strip()
    )
    return terms.get(part) or terms.get(f"={part}") or next(filled, "")


def _parts(heading: str) -> list[str]:
    pieces = _PARTS.split(unicodedata.normalize("NFKC", heading).casefold())
    return [part for part in (_NUMBERING.sub("", plain(piece)) for piece in pieces) if part]


@lru_cache(maxsize=4096)
def field_name(label: str) -> str:
    return _terms("fields").get(plain(re.sub("[(（].*", "", label) if grade(label) else label), "")


def nearest_field(label: str, fields: Collection[str]) -> str:
    from difflib import get_close_matches

    known = {term: name for term, name in _terms("fields").items() if name in fields}
    known |= dict.fromkeys(("test", "tests", "run", "command", "測試", "指令"), "check") if "check" in fields else {}
    return known[next(iter(get_close_matches(plain(label), known, n=1, cutoff=0.5)), "note")]


def is_none(text: str) -> bool:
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
    for mark in _data()["grades"]:
        if mark in text:
            return str(mark)
    if "uggestion" not in text and "建" not in text:
        return ""
    named = re.search(r"(?:uggestion|建[議议]) ?[(（]([^)）]{1,30})[)）]|(\w{2,4}建[議议])", text)
    return _terms("grades").get((named[1] or named[2]).casefold(), "") if named else ""

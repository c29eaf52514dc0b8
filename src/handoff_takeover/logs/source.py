"""A log's bytes to text, and its frontmatter to strings as typed."""

import re
import unicodedata
from difflib import get_close_matches
from functools import cache
from typing import Any, NamedTuple

from handoff_takeover.logs.escapes import unescape_boxes
from handoff_takeover.logs.model import FORMAT, Doubt, Unreadable
from handoff_takeover.phrases import phrase
from handoff_takeover.text import one_line

LARGEST = 5_000_000
_LARGEST_FRONTMATTER = 64_000
_MOST_LISTS = 200
# Two rules with lines between them, of which the first that is no comment is "key: value". Group 1 is those lines.
_FRONTMATTER = re.compile(
    r"\s*---[ \t]*\n((?:[ \t]*(?:#.*)?\n)*[\w\"'-]+(?: on)?[ \t]*[:：].*\n(?:.*\n)*?)---[ \t]*(?:\n|\Z)"
)
_HEADING_OR_BOX = re.compile(r"^#{2,6} |^[-*+] \[[ xX]\] ", re.M)
_KEY_LINE = re.compile(r"([\w-]+(?: on)?)[ \t]*[:：][ \t]*(.*?)[ \t]*")  # "title: Export" or "depends on: a"
_BRACKETED_TITLE = re.compile(r"\[.*\] *\S|\[.*\]$")  # "[WIP] Export", which YAML would take for a list
_COMMIT_ID = re.compile(r"`?[0-9a-f]{7,64}\b.*")  # "b7aa524 Add the export"
_KEYS = ("format", "title", "draft", "branch", "depends_on", "commit", "review")
_SPELLINGS_OF_DEPENDS_ON = ("dependson", "depends", "dependencies", "依賴", "依赖")
_SPELLINGS_OF_REVIEW = ("reviewer", "審查", "审查")
_IGNORED_KEYS = ("date", "created", "updated", "author", "session", "tags", "topic", "description", "content")
_TRUE = ("true", "yes", "on", "1")
_FALSE = ("", "false", "no", "off", "0")


class Frontmatter(NamedTuple):
    title: str = ""
    draft: bool = False
    depends_on: tuple[str, ...] = ()
    depends_line: int = 1
    branch: str = ""
    subject: str = ""
    needs_final_review: bool = False
    doubts: tuple[Doubt, ...] = ()


def decode(data: bytes) -> str:
    if len(data) > LARGEST:
        raise Unreadable(
            phrase("the log is over the limit of 5 MB"), phrase("move pasted output into a file beside it")
        )
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise Unreadable(phrase("the log is not UTF-8"), phrase("save it as UTF-8"), line) from None
    return normalise(text)


def normalise(text: str) -> str:
    """One kind of line end, and one spelling of each accent and of each box."""
    if "\0" in text:
        raise Unreadable(phrase("the log is not UTF-8 text: it holds NUL bytes"), phrase("save it as UTF-8"))
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    return unescape_boxes(unicodedata.normalize("NFC", text))


def split(text: str) -> tuple[Frontmatter, str]:
    """The frontmatter, and the text with blank lines in its place, so that line numbers hold."""
    found = _FRONTMATTER.match(text)
    # A rule, a line such as "Date: today", some sections and another rule only look like frontmatter.
    if not found or _HEADING_OR_BOX.search(found[1]):
        return Frontmatter(), text
    first_line = text.count("\n", 0, found.start(1)) + 1
    body = "\n" * found[0].count("\n") + text[found.end() :]
    return _FrontmatterReader(found[1], first_line).read(), body


class _FrontmatterReader:
    def __init__(self, block: str, first_line: int) -> None:
        self._block = block
        self._first_line = first_line
        self._as_typed = _load_yaml(block, first_line)
        self._values = {_standard_key(key): value for key, value in self._as_typed.items()}

    def read(self) -> Frontmatter:
        self._require_plain_text()
        self._require_known_format()
        return Frontmatter(
            title=self._values.get("title", ""),
            draft=self._read_draft(),
            depends_on=self._read_dependencies(),
            depends_line=self._line_of("depends"),
            branch=self._values.get("branch", ""),
            subject=self._read_subject(),
            needs_final_review=self._read_review(),
            doubts=self._doubt_unknown_keys(),
        )

    def _line_of(self, key: str) -> int:
        offset = max(0, self._block.lower().find(key.lower()))
        return self._first_line + self._block.count("\n", 0, offset)

    def _require_plain_text(self) -> None:
        for key in ("format", "title", "draft", "branch", "commit"):
            if not isinstance(self._values.get(key, ""), str):
                message = phrase("`{key}` must be plain text", key=key)
                raise Unreadable(message, phrase("put its value in quotes"), self._line_of(key))

    def _require_known_format(self) -> None:
        given = self._values.get("format", "")
        if given.isdecimal() and given.lstrip("0") not in ("", str(FORMAT)):
            message = phrase("the log has format {values}; this release reads {format}", values=given, format=FORMAT)
            raise Unreadable(message, phrase("upgrade handoff-takeover"), self._line_of("format"))

    def _read_draft(self) -> bool:
        draft = self._values.get("draft", "").lower()
        if draft not in (*_TRUE, *_FALSE):
            message = phrase("`draft: {draft}` is neither true nor false", draft=draft)
            raise Unreadable(message, phrase("write `draft: true`"), self._line_of("draft"))
        return draft in _TRUE

    def _read_dependencies(self) -> tuple[str, ...]:
        names = self._values.get("depends_on", [])
        if isinstance(names, str):
            names = re.split("[,，、]", names)
        if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
            message = phrase("`depends_on` must list topics")
            raise Unreadable(message, phrase("write `depends_on: [a, b]`"), self._line_of("depends"))
        return tuple(name.strip(" `") for name in names if name.strip() not in ("", "null", "~"))

    def _read_review(self) -> bool:
        """Any value but these asks for the person, so that a misspelt one lets nothing land unseen."""
        return str(self._values.get("review", "")).strip(" `").lower() not in (*_FALSE, "agent", "none")

    def _read_subject(self) -> str:
        subject = one_line(self._values.get("commit", ""))
        if _COMMIT_ID.fullmatch(subject):  # some writers use this key for the commit that they were at
            return ""
        return subject

    def _doubt_unknown_keys(self) -> tuple[Doubt, ...]:
        unknown = [key for key in self._as_typed if _standard_key(key) not in (*_KEYS, *_IGNORED_KEYS)]
        return tuple(_unknown_key(key, self._line_of(key)) for key in unknown)


def _standard_key(key: str) -> str:
    if re.sub("[-_ ]", "", key.lower()) in _SPELLINGS_OF_DEPENDS_ON:
        return "depends_on"
    if key.lower() in _SPELLINGS_OF_REVIEW:
        return "review"
    return key.lower()


def _unknown_key(key: str, line: int) -> Doubt:
    nearest = get_close_matches(key.lower(), _KEYS, n=1, cutoff=0)[0]
    reason = phrase("`{key}` is no key of the frontmatter; the nearest is `{nearest}`", key=key, nearest=nearest)
    return Doubt(line, reason, phrase("correct or delete it"))


def _load_yaml(block: str, first_line: int) -> dict[str, Any]:
    import yaml

    lists = block.count("[") + block.count("{") + block.count("- - ")
    if len(block) > _LARGEST_FRONTMATTER or lists > _MOST_LISTS:
        raise Unreadable(
            phrase("the frontmatter is over its limit of 64 KB or 200 lists"), phrase("shorten it"), first_line
        )
    source = "".join(_quote_as_typed(line) + "\n" for line in block.splitlines())
    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)  # any other makes 010 an 8 and "no" False
    try:
        if "*" in source and any(isinstance(event, yaml.AliasEvent) for event in yaml.parse(source, loader)):
            raise Unreadable(
                phrase("YAML aliases are not allowed in frontmatter"), phrase("write the value out"), first_line
            )
        values = _handler().load(source, Loader=loader)
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        message = phrase("the frontmatter is not valid YAML: {error}", error=getattr(error, "problem", "unreadable"))
        raise Unreadable(message, phrase("put the value in quotes"), first_line + (mark.line if mark else 0)) from None
    if not isinstance(values, dict):
        raise Unreadable(
            phrase("the frontmatter is not a list of keys"), phrase("write it as `key: value` lines"), first_line
        )
    return values


def _quote_as_typed(line: str) -> str:
    """`title: fix: login` is no YAML, but it is clear what was meant."""
    found = _KEY_LINE.fullmatch(line) if len(line) < 2000 else None
    if not found:
        return line
    key, value = found.groups()
    is_yaml_syntax = value[:1] in "\"'[{|>&*#"  # or empty, above a list
    is_bracketed_title = key == "title" and _BRACKETED_TITLE.match(value)
    if is_yaml_syntax and not is_bracketed_title:
        return f"{key}: {value}"
    if key not in ("title", "commit"):  # in these, " #12" is no comment
        value = value.partition(" #")[0].rstrip()
    return "{}: '{}'".format(key, value.replace("'", "''"))


@cache
def _handler() -> Any:
    from frontmatter.default_handlers import YAMLHandler

    return YAMLHandler()

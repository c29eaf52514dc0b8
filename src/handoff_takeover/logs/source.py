"""A log's bytes to text, and its frontmatter to strings as typed."""

import re
import unicodedata
from difflib import get_close_matches
from functools import cache
from typing import Any, NamedTuple

from handoff_takeover.language import tr
from handoff_takeover.logs.model import FORMAT, Doubt, Unreadable
from handoff_takeover.text import one_line

LARGEST = 5_000_000
_LARGEST_FRONTMATTER = 64_000
_FRONTMATTER = re.compile(
    r"\s*---[ \t]*\n((?:[ \t]*(?:#.*)?\n)*[\w\"'-]+(?: on)?[ \t]*[:：].*\n(?:.*\n)*?)---[ \t]*(?:\n|\Z)"
)
_KEY_LINE = re.compile(r"([\w-]+(?: on)?)[ \t]*[:：][ \t]*(.*?)[ \t]*")
_KEYS = ("format", "title", "draft", "branch", "depends_on", "commit")
_DEPENDS = ("dependson", "depends", "dependencies", "依賴", "依赖")
_ABOUT = frozenset({"date", "created", "updated", "author", "session", "tags", "topic", "description", "content"})


class Frontmatter(NamedTuple):
    title: str = ""
    draft: bool = False
    depends_on: tuple[str, ...] = ()
    depends_line: int = 1
    branch: str = ""
    subject: str = ""
    doubts: tuple[Doubt, ...] = ()


def decode(data: bytes) -> str:
    if len(data) > LARGEST:
        raise Unreadable(tr("the log is over the limit of 5 MB"), tr("move pasted output into a file beside it"))
    try:
        return normalise(data.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise Unreadable(
            tr("the log is not UTF-8"), tr("save it as UTF-8"), data.count(b"\n", 0, error.start) + 1
        ) from None


def normalise(text: str) -> str:
    if "\0" in text:
        raise Unreadable(tr("the log is not UTF-8 text: it holds NUL bytes"), tr("save it as UTF-8"))
    return unicodedata.normalize("NFC", text.replace("\r\n", "\n").replace("\r", "\n"))


def split(text: str) -> tuple[Frontmatter, str]:
    """The frontmatter, and the text with blank lines in its place, so that line numbers hold."""
    found = _FRONTMATTER.match(text)
    if not found or _is_markdown(found[1]):
        return Frontmatter(), text
    first_line = text.count("\n", 0, found.start(1)) + 1
    typed = {str(key): value for key, value in _load(found[1], first_line).items()}
    values = {_spelled(key): value for key, value in typed.items()}

    def line(key: str) -> int:
        return first_line + found[1].count("\n", 0, max(0, found[1].lower().find(key)))

    for key in ("format", "title", "draft", "branch", "commit"):
        if not isinstance(values.get(key, ""), str):
            raise Unreadable(tr("`{key}` must be plain text", key=key), tr("put its value in quotes"), line(key))
    if values.get("format", "").isdecimal() and values["format"].lstrip("0") not in ("", str(FORMAT)):
        message = tr("the log has format {values}; this release reads {format}", values=values["format"], format=FORMAT)
        raise Unreadable(message, tr("upgrade handoff-takeover"), line("format"))
    draft = values.get("draft", "").lower()
    if draft not in ("", "true", "yes", "on", "1", "false", "no", "off", "0"):
        raise Unreadable(
            tr("`draft: {draft}` is neither true nor false", draft=draft), tr("write `draft: true`"), line("draft")
        )
    names = values.get("depends_on", [])
    names = re.split("[,，、]", names) if isinstance(names, str) else names
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        raise Unreadable(tr("`depends_on` must list topics"), tr("write `depends_on: [a, b]`"), line("depends"))
    head = Frontmatter(
        title=values.get("title", ""),
        draft=draft in ("true", "yes", "on", "1"),
        depends_on=tuple(name.strip(" `") for name in names if name.strip() not in ("", "null", "~")),
        depends_line=line("depends"),
        branch=values.get("branch", ""),
        # Some writers give the id of the commit that they were at.
        subject="" if re.fullmatch(r"`?[0-9a-f]{7,64}\b.*", subject := one_line(values.get("commit", ""))) else subject,
        doubts=tuple(_unknown(key, line(key.lower())) for key in typed if _spelled(key) not in (*_KEYS, *_ABOUT)),
    )
    return head, "\n" * found[0].count("\n") + text[found.end() :]


def _spelled(key: str) -> str:
    return "depends_on" if re.sub("[-_ ]", "", key.lower()) in _DEPENDS else key.lower()


def _unknown(key: str, line: int) -> Doubt:
    nearest = get_close_matches(key.lower(), _KEYS, n=1, cutoff=0)[0]
    return Doubt(
        line,
        tr("`{key}` is no key of the frontmatter; the nearest is `{nearest}`", key=key, nearest=nearest),
        tr("correct or delete it"),
    )


def _is_markdown(block: str) -> bool:
    """A rule, a line such as "Date: today", sections and another rule look like frontmatter from afar."""
    return bool(re.search(r"^#{2,6} |^[-*+] \[[ xX]\] ", block, re.M))


def _load(block: str, first_line: int) -> dict[str, Any]:
    import yaml

    if len(block) > _LARGEST_FRONTMATTER or block.count("[") + block.count("{") + block.count("- - ") > 200:
        raise Unreadable(tr("the frontmatter is over its limit of 64 KB or 200 lists"), tr("shorten it"), first_line)
    source = "".join(_quote_as_typed(line) + "\n" for line in block.splitlines())
    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)  # any other makes 010 an 8 and "no" False
    try:
        if "*" in source and any(isinstance(event, yaml.AliasEvent) for event in yaml.parse(source, loader)):
            raise Unreadable(tr("YAML aliases are not allowed in frontmatter"), tr("write the value out"), first_line)
        values = _handler().load(source, Loader=loader)
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        message = tr("the frontmatter is not valid YAML: {error}", error=getattr(error, "problem", "unreadable"))
        raise Unreadable(message, tr("put the value in quotes"), first_line + (mark.line if mark else 0)) from None
    if not isinstance(values, dict):
        raise Unreadable(tr("the frontmatter is not a list of keys"), tr("write it as `key: value` lines"), first_line)
    return values


def _quote_as_typed(line: str) -> str:
    """`title: fix: login` is no YAML, but it is clear what was meant."""
    found = _KEY_LINE.fullmatch(line) if len(line) < 2000 else None
    if not found:
        return line
    key, value = found.groups()
    if value[:1] in "\"'[{|>&*#" and not (key == "title" and re.match(r"\[.*\] *\S|\[.*\]$", value)):
        return f"{key}: {value}"
    if key not in ("title", "commit"):
        value = value.partition(" #")[0].rstrip()
    return "{}: '{}'".format(key, value.replace("'", "''"))


@cache
def _handler() -> Any:
    from frontmatter.default_handlers import YAMLHandler

    return YAMLHandler()

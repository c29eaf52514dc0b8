"""Reading a tool's settings, and adding one value to them. A file that is broken counts as empty.

An edit keeps all else in the file. It tries the likely places, and takes the first with which the file parses to what
it held before and the new value. With no such place it gives "".
"""

import json
import re
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from handoff_takeover.publishers.project import Leak, Project
from handoff_takeover.text import toml_string

_TOML_ARRAY = r"""["']?\s*=\s*\[(?:"[^"\n]*"|'[^'\n]*'|#.*|[^]])*+\]"""
_REST_OF_PARAGRAPH = r"[^\r\n]*(?:\r?\n[^[\r\n][^\r\n]*)*"


def parse_json(text: str) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    return {}


def parse_toml(text: str) -> Any:
    with suppress(ValueError, RecursionError):
        return tomllib.loads(text)
    return None


def parse_yaml(text: str) -> Any:
    import yaml

    with suppress(yaml.YAMLError, RecursionError):
        return yaml.load(text, yaml.BaseLoader) or {}  # it passes over tags, such as MkDocs's `!!python/name`
    return None


def get(settings: Any, dotted_key: str) -> Any:
    for key in dotted_key.split("."):
        settings = settings.get(key) if isinstance(settings, dict) else None
    return settings


def strings(value: Any) -> list[str]:
    values = value if isinstance(value, list) else [value]
    return [each for each in values if isinstance(each, str)]


def add_lines(text: str, lines: str, at: int | None = None) -> str:
    """Put `lines` below the line that ends at `at`, or at the end, with the file's own line ends."""
    if not text:
        return f"{lines}\n"
    if at is None:
        at = len(text.removesuffix("\n").removesuffix("\r"))
    newline = "\r\n" if "\r\n" in text else "\n"
    return text[:at] + f"\n{lines}".replace("\n", newline) + text[at:]


def toml_leak(project: Project, tool: str, path: str, dotted_key: str, value: str) -> Leak:
    """A leak that one more `value` in an array would stop."""
    table, _, key = dotted_key.rpartition(".")
    exclusion = f"[{table}] {key} = [{toml_string(value)}]"
    return Leak(tool, path, exclusion, _add_to_toml(project.read(path), dotted_key, value))


def _add_to_toml(text: str, dotted_key: str, value: str) -> str:
    *tables, key = dotted_key.split(".")
    wanted = parse_toml(text)
    try:
        table = wanted
        for name in tables:
            table = table.setdefault(name, {})
        table.setdefault(key, []).append(value)
    except AttributeError:  # the file is broken, or has something else in that place
        return ""
    attempts = _toml_attempts(text, tables, key, toml_string(value))
    return next((attempt for attempt in attempts if parse_toml(attempt) == wanted), "")


def _toml_attempts(text: str, tables: list[str], key: str, item: str) -> Iterator[str]:
    for array in re.finditer(key + _TOML_ARRAY, text):
        for line in re.compile(r"\n([ \t]*)[^\r\n]*").finditer(text, *array.span()):
            yield add_lines(text, f"{line[1]}{item},", line.end())
        for mark in re.compile(r"""["'}[]""").finditer(text, *array.span()):
            comma = "" if mark[0] == "[" else ", "
            yield text[: mark.end()] + comma + item + text[mark.end() :]
    yield from _under_header(text, tables, f"{key} = [{item}]")
    yield add_lines(text, f"\n[{'.'.join(tables)}]\n{key} = [{item}]")
    yield from _under_header(text, tables[:-1], f"{tables[-1]}.{key} = [{item}]")


def _under_header(text: str, tables: list[str], line: str) -> Iterator[str]:
    for table in re.finditer(re.escape(f"[{'.'.join(tables)}]") + _REST_OF_PARAGRAPH, text):
        yield add_lines(text, line, table.end())


def add_to_yaml(text: str, key: str, wanted: str | Sequence[str], item: str, whole: str) -> str:
    """Make the top-level `key` hold `wanted`: by adding `item` to its value, or else `whole` to the file."""
    before = parse_yaml(text)
    if not isinstance(before, dict):
        return ""
    attempts = _yaml_attempts(text, key, wanted, item) if key in before else [add_lines(text, whole)]
    for attempt in attempts:
        if _trimmed(parse_yaml(attempt)) == _trimmed(before | {key: wanted}):
            return attempt
    return ""


def _yaml_attempts(text: str, key: str, wanted: str | Sequence[str], item: str) -> Iterator[str]:
    for entry in re.finditer(rf"(?m)^{key}:[ \t]*([^\r\n]*?)[ \t]*(?: #.*)?\r?$((?:\n(?:[]\s#-].*)?$)*)", text):
        for line in re.compile(r"\n([ \t]*(?:- +)?)[^\r\n]*").finditer(text, *entry.span(2)):
            yield add_lines(text, line[1] + item, line.end())
        for word in re.compile(r"[^][\s,]+").finditer(text, entry.start(1), entry.end()):
            yield f"{text[: word.end()]}, {toml_string(item)}{text[word.end() :]}"
        # A string on the key's own line cannot take another line, nor `[]` a comma, so these are spelled anew.
        yield text[: entry.start(1)] + json.dumps(wanted, ensure_ascii=False) + text[entry.end(1) :]


def _trimmed(settings: Any) -> Any:
    """Whether a block of text ends in a newline depends on what follows it in the file."""
    if not isinstance(settings, dict):
        return settings
    return {key: value.strip() if isinstance(value, str) else value for key, value in settings.items()}

"""Tests, and settings of their runner, that stand in a file of code. Proof treats them as it does a file of tests.

They are Rust's test modules and test functions, Vitest's tests in a source, pytest's tables in a project's settings,
and a runner's key in package.json.
"""

import json
import re
from collections.abc import Callable
from pathlib import PurePosixPath
from typing import Any

_RUST_MARK = re.compile(r"#\[(cfg\((all\()?test\b|(\w+::)*test\b)|mod tests;")
_VITEST_MARK = re.compile(r"if \(import\.meta\.vitest\)")
_PYTEST_TABLE = re.compile(r"\[tool[.:]pytest\b")
_RUNNERS_KEYS = ("jest", "mocha", "ava")
# The braces and semicolons, and all that may hide one: comments, strings, and Rust's raw strings and characters.
_COMMON = r"""[{};]|//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\])*\""""
_RUST_TOKEN = re.compile(rf"""\bb?r(#*)".*?"\1|'(?:\\.|[^'\\])'|{_COMMON}""", re.S)
_SCRIPT_TOKEN = re.compile(rf"""`(?:\\.|[^`\\])*`|'(?:\\.|[^'\\\n])*'|{_COMMON}""", re.S)
_SCRIPTS = (".js", ".jsx", ".mjs", ".ts", ".tsx", ".mts")

_Finder = Callable[[list[str], int], range | None]


def may_be_in(path: str) -> bool:
    return _is_manifest(path) or _finder(path) is not None


def with_those_of(path: str, text: str, other: str) -> str:
    """`text` with the tests of `other`, which is another version of the file, in the place of its own."""
    if _is_manifest(path):
        return _with_runners_keys(text, other)
    lines, other_lines = text.split("\n"), other.split("\n")
    wanted = [other_lines[block.start : block.stop] for block in blocks(path, other_lines)]
    result: list[str] = []
    position = 0
    for block in blocks(path, lines):
        result += lines[position : block.start]
        result += wanted.pop(0) if wanted else []
        position = block.stop
    result += lines[position:]
    end = len(result) - 1 if result[-1:] == [""] else len(result)  # before the last newline
    result[end:end] = [line for block_lines in wanted for line in block_lines]
    return "\n".join(result)


def of(path: str, text: str) -> object:
    """The tests alone, to compare them with those of another version."""
    if _is_manifest(path):
        return _runners_keys(text)
    return with_those_of(path, "", text).strip()


def all_but(path: str, text: str) -> object:
    """The code alone, to compare it with that of another version."""
    if _is_manifest(path):
        return {key: value for key, value in _manifest(text).items() if key not in _RUNNERS_KEYS} or text
    return with_those_of(path, text, "").strip()


def blocks(path: str, lines: list[str]) -> list[range]:
    """Each has the blank lines before it, so that a formatter accepts the file with it and without it."""
    finder = _finder(path)
    found: list[range] = []
    index = 0
    while finder and index < len(lines):
        block = finder(lines, index)
        if block:
            found.append(_with_lines_above(lines, block, str.isspace, found[-1].stop if found else 0))
        index = block.stop if block else index + 1
    return found


def _finder(path: str) -> _Finder | None:
    file = PurePosixPath(path)
    if file.name in ("pyproject.toml", "setup.cfg"):
        return _pytest_table
    if file.suffix == ".rs":
        return _rust_item
    return _vitest_block if file.suffix in _SCRIPTS else None


def _rust_item(lines: list[str], start: int) -> range | None:
    if not _RUST_MARK.match(lines[start]):
        return None
    block = _braced(lines, start, _RUST_TOKEN)
    return _with_lines_above(lines, block, lambda line: line.startswith(("#[", "///")), 0)


def _vitest_block(lines: list[str], start: int) -> range | None:
    return _braced(lines, start, _SCRIPT_TOKEN) if _VITEST_MARK.match(lines[start]) else None


def _pytest_table(lines: list[str], start: int) -> range | None:
    if not _PYTEST_TABLE.match(lines[start]):
        return None
    last = start
    for index in range(start + 1, len(lines)):
        if lines[index].startswith("["):
            break
        if lines[index].strip():
            last = index
    return range(start, last + 1)


def _braced(lines: list[str], start: int, tokens: re.Pattern[str]) -> range:
    """Up to the brace that closes the first one, or the semicolon of an item that has no body."""
    rest = "\n".join(lines[start:]).rstrip("\n")
    depth = 0
    for token in tokens.finditer(rest):
        depth += {"{": 1, "}": -1}.get(token[0], 0)
        if token[0] in ("}", ";") and not depth:
            rest = rest[: token.end()]
            break
    return range(start, start + rest.count("\n") + 1)


def _with_lines_above(lines: list[str], block: range, belongs: Callable[[str], bool], limit: int) -> range:
    start = block.start
    while start > limit and belongs(f"{lines[start - 1]}\n"):
        start -= 1
    return range(start, block.stop)


def _is_manifest(path: str) -> bool:
    return PurePosixPath(path).name == "package.json"


def _manifest(text: str) -> dict[str, Any]:
    """Empty unless it is a JSON object. The file is then all code."""
    try:
        found = json.loads(text.removeprefix("\ufeff"))
    except (ValueError, RecursionError):
        return {}
    return found if isinstance(found, dict) else {}


def _runners_keys(text: str) -> dict[str, Any]:
    return {key: value for key, value in _manifest(text).items() if key in _RUNNERS_KEYS}


def _with_runners_keys(text: str, other: str) -> str:
    manifest, wanted = _manifest(text), _runners_keys(other)
    if not manifest or _runners_keys(text) == wanted:
        return text
    kept = {key: value for key, value in manifest.items() if key not in _RUNNERS_KEYS or key in wanted}
    return json.dumps(kept | wanted, indent=2, ensure_ascii=False) + "\n"

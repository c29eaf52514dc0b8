"""Sphinx. Its conf.py is parsed, and never run."""

import ast
import re
import warnings
from collections.abc import Iterator

from handoff_takeover.publishers.patterns import on_the_way
from handoff_takeover.publishers.project import Leak, Project, join, relative
from handoff_takeover.publishers.settings import add_lines
from handoff_takeover.text import toml_string

_READS_MARKDOWN = {"myst_parser", "myst_nb", "recommonmark", "m2r", "m2r2", "sphinx_mdinclude", ".md"}
_EXCLUDE = "exclude_patterns"


def leaks(project: Project) -> Iterator[Leak]:
    for folder, path in project.configs("conf.py"):
        conf = _parse(project.read(path))
        excluded = _value(conf, _EXCLUDE)
        for source, names in _published(project, folder, conf):
            if not _matches(excluded, names):
                yield _leak(project, path, conf, source)
                break


def _published(project: Project, folder: str, conf: ast.Module) -> Iterator[tuple[str, list[str]]]:
    """For each log, the folder that Sphinx finds it in, and the names by which a pattern can exclude it."""
    if _READS_MARKDOWN.intersection(_strings(conf)):
        included = _value(conf, "include_patterns") or ["**"]
        for log in project.logs(folder):
            if _matches(included, [log]):
                yield folder, on_the_way(log)
    for copied in _value(conf, "html_extra_path") + _value(conf, "html_static_path"):
        source = join(folder, copied)
        for log in project.logs_and_attachments(source):
            yield source, on_the_way(log)[:-1]  # Sphinx 9 spells the outermost folder `./a`, which `a` misses


def _parse(text: str) -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):  # LaTeX settings are full of invalid escapes
            return ast.parse(text.encode(errors="surrogateescape"))
    except (SyntaxError, ValueError, RecursionError):
        return ast.Module([], [])


def _strings(node: ast.AST) -> list[str]:
    return [each.value for each in ast.walk(node) if isinstance(each, ast.Constant) and isinstance(each.value, str)]


def _value(conf: ast.Module, name: str) -> list[str]:
    """The strings that the top-level statements put in a list. One under an `if` may never run."""
    found: list[str] = []
    for statement in conf.body:
        source = ast.unparse(statement)
        if re.match(rf"{name}(: [^=]*)? = ", source) and source.count(name) == 1:
            found = _strings(statement)
        elif re.match(rf"{name}( \+?= |\.(append|extend|insert)\()", source):
            found += _strings(statement)
    return found


def _matches(patterns: list[str], paths: list[str]) -> bool:
    """Unlike elsewhere, `**/a` needs a folder before `a`, and `a/` matches nothing."""
    for pattern in patterns:
        regex = re.escape(pattern).replace(r"\*\*", ".*").replace(r"\*", "[^/]*").replace(r"\?", "[^/]")
        if any(re.fullmatch(regex, path) for path in paths):
            return True
    return False


def _leak(project: Project, path: str, conf: ast.Module, source: str) -> Leak:
    """Its exclusion is a line for the end of the file, which keeps the patterns that are set by then."""
    code = ast.unparse(conf)
    kept = ""
    if re.search(rf"(?m)^{_EXCLUDE}(: [^=]*)? = ", code):
        kept = f"*{_EXCLUDE}, "
    elif re.search(rf"{_EXCLUDE}|import \*|exec\(|globals\(", code):
        kept = f'*globals().get("{_EXCLUDE}", []), '
    pattern = toml_string(f"{relative(project.handoffs, source)}/**")
    line = f"{_EXCLUDE} = [{kept}{pattern}]"
    return Leak("Sphinx", path, line, add_lines(project.read(path), line))

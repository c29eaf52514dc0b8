"""Python's functions, docstrings and imports, from its own parser. A file that does not parse has none."""

import ast
import warnings
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache

from handoff_takeover.sources.function import Function

_Definition = ast.FunctionDef | ast.AsyncFunctionDef


def functions(lines: list[str]) -> list[Function]:
    """Methods too, but no function that is inside another."""
    found = []
    for name, node in _definitions(_parse("\n".join(lines))):
        statements = [each for each in node.body if not _is_docstring(each)]  # a docstring may hold a test, and stays
        body = (statements or node.body)[0]
        start = _first_line(body)
        # The body may begin on the line of the `def`. The parser counts columns in bytes.
        before = lines[start].encode()[: body.col_offset].decode()
        end = _lines_of(node).stop
        found.append(Function(name, node.lineno - 1, range(_first_line(node), end), range(start, end), f"{before}pass"))
    return found


def repeated_names(text: str) -> set[str]:
    """The functions and classes that are defined twice in a row of statements, so that the second hides the first."""
    module = _parse(text)
    scopes = [("", module.body)] + [
        (f"{node.name}.", node.body) for node in module.body if isinstance(node, ast.ClassDef)
    ]
    found: set[str] = set()
    for prefix, body in scopes:
        names = Counter(node.name for node in body if isinstance(node, _Definition | ast.ClassDef))
        found.update(prefix + name for name, count in names.items() if count > 1)
    return found


def docstring_lines(text: str) -> set[int]:
    found: set[int] = set()
    for node in ast.walk(_parse(text)):
        if isinstance(node, ast.Expr) and _is_docstring(node):
            found.update(_lines_of(node))
    return found


def declaration_lines(text: str) -> set[int]:
    """The lines that only give functions a name or a place: imports, `__all__`, and the head of a class."""
    found: set[int] = set()
    for node in ast.walk(_parse(text)):
        if isinstance(node, ast.Import | ast.ImportFrom):
            found.update(_lines_of(node))
        elif isinstance(node, ast.ClassDef):
            found.add(node.lineno - 1)
        elif isinstance(node, ast.Assign) and getattr(node.targets[0], "id", "") == "__all__":
            found.update(_lines_of(node))
    return found


@lru_cache(maxsize=8)
def _parse(text: str) -> ast.Module:
    nothing = ast.Module([], [])
    if "\r" in text.replace("\r\n", ""):  # the parser would count more lines than git does
        return nothing
    try:
        with warnings.catch_warnings(action="ignore"):  # such as of "\d", which would be printed on our screen
            return ast.parse(text.removeprefix("\ufeff"))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return nothing


def _definitions(parent: ast.AST, prefix: str = "") -> Iterator[tuple[str, _Definition]]:
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, _Definition):
            yield prefix + node.name, node
        elif isinstance(node, ast.ClassDef):
            yield from _definitions(node, f"{prefix}{node.name}.")
        elif not isinstance(node, ast.expr):
            yield from _definitions(node, prefix)


def _is_docstring(node: ast.stmt) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant) and isinstance(node.value.value, str)


def _first_line(node: ast.stmt) -> int:
    return min(part.lineno for part in [node, *getattr(node, "decorator_list", [])]) - 1


def _lines_of(node: ast.stmt) -> range:
    return range(node.lineno - 1, node.end_lineno or node.lineno)

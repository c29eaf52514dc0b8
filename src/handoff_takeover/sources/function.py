"""A function in a source file, and how the file reads with that function emptied."""

from collections.abc import Iterable
from typing import NamedTuple


class Function(NamedTuple):
    """Its lines are indexes into the file's, so they count from 0."""

    name: str
    line: int  # of its name
    lines: range  # all of it, with its decorators
    body: range  # those that `stub` takes the place of
    stub: str


def emptied(lines: list[str], functions: Iterable[Function]) -> list[str]:
    """None of `functions` may lie inside another."""
    result = lines[:]
    for function in sorted(functions, key=lambda function: function.line, reverse=True):
        result[function.body.start : function.body.stop] = [function.stub]
    return result

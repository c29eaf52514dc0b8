"""What a lane has done to one source file, as places that can each be taken away."""

from functools import cached_property
from typing import NamedTuple

from handoff_takeover.sources import function
from handoff_takeover.sources.function import Function
from handoff_takeover.sources.source import Source

Hunk = tuple[range, range]  # the old lines, and the new ones in their place


class Part(NamedTuple):
    """A hunk of code, or a new function."""

    line: int  # its first, from 1
    lines: range  # in the new file, from 0
    size: int  # how many lines of code it adds, or else removes
    gone: range  # the lines that make way when it is taken away
    instead: list[str]


class Edit:
    def __init__(self, old: Source, new: Source, hunks: list[Hunk]) -> None:
        self.path = new.path
        self._old = old
        self._new = new
        self._hunks = [(_within(was, old), _within(now, new)) for was, now in hunks]

    @cached_property
    def new_functions(self) -> list[Function]:
        old_names = {each.name for each in self._old.functions}
        return [each for each in self._new.functions if each.name not in old_names]

    def hunks_of_code(self) -> list[Part]:
        """One that changes only comments or blank lines is left out."""
        found = []
        for was, now in self._hunks:
            removed = _with_code(self._old, was)
            added = _with_code(self._new, now)
            if [self._old.code[index] for index in removed] == [self._new.code[index] for index in added]:
                continue
            first = added[0] if added else min(now.start, max(0, len(self._new.lines) - 2))
            found.append(Part(first + 1, now, len(added or removed), now, self._old.lines[was.start : was.stop]))
        return found

    def functions_to_empty(self) -> list[Part]:
        found = []
        for each in self.new_functions:
            if not self._is_empty(each):
                size = len(_with_code(self._new, each.lines))
                found.append(Part(each.line + 1, each.lines, size, each.body, [each.stub]))
        return found

    def without(self, part: Part) -> str:
        lines = self._new.lines[:]
        lines[part.gone.start : part.gone.stop] = part.instead
        return self._as_text(lines)

    def with_new_functions_emptied(self) -> str:
        return self._as_text(function.emptied(self._new.lines, self.new_functions))

    def adds_only_functions(self) -> bool:
        """Whether all that it does besides is to import or export them."""
        in_functions = {index for each in self.new_functions for index in each.lines}
        return _statements(self._old, set()) == _statements(self._new, in_functions)

    def _is_empty(self, each: Function) -> bool:
        body = [self._new.code[index] for index in _with_code(self._new, each.body)]
        return not body or (len(body) == 1 and body[0].split()[-1] in ("pass", "..."))

    def _as_text(self, lines: list[str]) -> str:
        code = "\n".join(lines)
        if self._new.tests and not code.endswith("\n"):
            code += "\n"
        return code + self._new.tests


def _within(lines: range, source: Source) -> range:
    """Git's hunks also cover the tests at the end of a file, which `source.lines` lacks."""
    end = len(source.lines) - 1 if source.tests else len(source.lines)
    return range(min(lines.start, end), min(lines.stop, end))


def _with_code(source: Source, lines: range) -> list[int]:
    return [index for index in lines if source.code[index]]


def _statements(source: Source, left_out: set[int]) -> list[str]:
    skipped = left_out | source.declarations
    return [line for index, line in enumerate(source.code) if line and index not in skipped]

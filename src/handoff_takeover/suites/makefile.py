"""Just enough of a makefile or a justfile to tell whether what a target does has changed."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_RULE = re.compile(r"^@?([^\s:=#][^:=#\n]*?) *::?(?!=)([^\n]*)((?:\n(?:[ \t][^\n]*|#[^\n]*|(?=\n)))*)", re.M)
# These change how every recipe of a makefile runs.
_FOR_ALL = re.compile(r"^(?:\.IGNORE|\.ONESHELL|\.SHELLFLAGS|SHELL|MAKEFLAGS|export +\w*(?:TEST|OPT)\w*)\b.*", re.M)
# A variable that stands for the program, or that is named as options are. Others, such as a list of sources, may grow.
_VARIABLE = re.compile(r"(?:^[@+-]*|= *)\$[({](\w+)|\$[({](\w*(?:TEST|OPT|ARG|FLAG)\w*)", re.M | re.I)


class _Rule(NamedTuple):
    targets: list[str]
    after_colon: str  # the prerequisites, and perhaps `; a command` or a comment
    body: str


def included_by(text: str) -> list[str]:
    return re.findall(r"^-?include +(\S+)", text, re.M)


class Makefile:
    def __init__(self, text: str) -> None:
        self._text = text
        self._rules = [_Rule(names.split(), after_colon, body) for names, after_colon, body in _RULE.findall(text)]
        self.targets = [name for rule in self._rules for name in rule.targets if not name.startswith(".")]

    def recipe(self, target: str, call: str) -> str:
        """As a shell script, with the settings that bear on it. Each prerequisite is a line that begins with `call`."""
        lines = _FOR_ALL.findall(self._text)
        lines.append("# phony" if self._is_phony(target) else "")  # otherwise a file of its name would skip it
        for rule in self._rules:
            if target in rule.targets:
                lines += self._commands(rule, call)
        return self._with_variables("\n".join(lines))

    def _is_phony(self, target: str) -> bool:
        return any(rule.targets == [".PHONY"] and target in rule.after_colon.split() for rule in self._rules)

    def _commands(self, rule: _Rule, call: str) -> Iterator[str]:
        without_comment = rule.after_colon.partition("#")[0]
        prerequisites, _, inline = without_comment.partition(";")
        for line in map(str.strip, [inline, *rule.body.split("\n")]):
            if line and not line.startswith("#"):
                yield line
        for name in prerequisites.split():
            if name in self.targets:
                yield f"{call} {name}"

    def _with_variables(self, recipe: str) -> str:
        """Followed by the lines that set its variables, and theirs in turn. A recipe is often just `$(PYTEST)`."""
        seen: set[str] = set()
        while new := _variables_in(recipe) - seen:
            seen |= new
            for name in sorted(new):
                assignments = re.findall(rf"^(?:override |export )?{name} *[:+?!]*=.*", self._text, re.M)
                recipe = "\n".join([recipe, *assignments])
        return recipe


def _variables_in(recipe: str) -> set[str]:
    return {program or options for program, options in _VARIABLE.findall(recipe)}

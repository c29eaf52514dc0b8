"""What the `test` command really runs: through `npm test` a script of package.json, through `make test` a recipe.

A lane could empty such a script and pass. So if it changes one, the old tests run with the old script.
"""

import re
from itertools import pairwise
from typing import NamedTuple

from handoff_takeover.logs.paths import SOURCE
from handoff_takeover.suites import scripts
from handoff_takeover.suites.scripts import Key, Reader
from handoff_takeover.suites.test_files import commands_in, path_from

_INTERPRETERS = re.compile(r"(ba|z|da)?sh|node|tsx|python[\d.]*|ruby|perl|source|\.")
_SHELLS = re.compile(r"(.*/)?(ba|z|da)?sh|source|\.")
_RUNNERS = re.compile(r"(--|py\.?|unit|vi|doc)test|jest|mocha|ava|tape?|uvu|rspec|prove|bats|phpunit")
_FOR_TESTS = re.compile(r"(?<![a-z])((run)?tests?|specs?|checks?|verify|smoke|unit|lint|e2e|run|ci)(?![a-z])", re.I)
_LONGEST_SCRIPT = 100_000  # characters
_STARTS_NO_FILE = frozenset({"-c", "-n", "--check"})  # flags of an interpreter


class Run(NamedTuple):
    scripts: dict[Key, str]  # the text of each script and recipe
    programs: set[str]  # the files that it or its scripts start
    named: set[str]  # those, and every path in the command itself


def follow(command: str, read: Reader, manifests: list[str]) -> Run:
    """`manifests` are further package.json files, for a command that runs a script in every workspace."""
    walk = _Walk(command, read, manifests)
    walk.to_the_end()
    named = set(walk.programs)
    for folder, words in commands_in(command):
        named.update(_named(folder, words))
    return Run(walk.scripts, walk.programs, named)


def is_named_for_tests(program: str) -> bool:
    return bool(_FOR_TESTS.search(program))


class _Walk:
    """From a command to the scripts that it calls, and on to those that they call. Each is read once."""

    def __init__(self, command: str, read: Reader, manifests: list[str]) -> None:
        self.scripts: dict[Key, str] = {}
        self.programs: set[str] = set()
        self._command = command
        self._is_one_command = len(commands_in(command)) == 1
        self._read = read
        self._manifests = manifests
        self._todo = [("", command)]  # shell text, after the folder that it runs in

    def to_the_end(self) -> None:
        while self._todo:
            start, text = self._todo.pop()
            for relative, raw_words in commands_in(text):
                folder = path_from(start, relative)
                words = [word.lstrip("@+") for word in raw_words]  # make's prefixes
                self._follow_inline_shell(folder, words)
                self._follow_program(folder, words, text)
                self._follow_scripts(folder, words)

    def _follow_inline_shell(self, folder: str, words: list[str]) -> None:
        if _SHELLS.fullmatch(words[0]):
            self._todo += [(folder, text) for flag, text in pairwise(words) if flag == "-c"]

    def _follow_program(self, folder: str, words: list[str], within: str) -> None:
        """A script may start the product itself, or its build. That is code, so not every program counts."""
        program = _program(folder, words)
        if not program or program in self.programs:
            return
        is_shell = _is_shell(program, words, self._read)
        is_the_test = within == self._command and (self._is_one_command or is_shell)
        if not is_the_test and not is_named_for_tests(program):
            return
        self.programs.add(program)
        if is_shell:
            self._todo.append((folder, self._read(program)))

    def _follow_scripts(self, folder: str, words: list[str]) -> None:
        of_packages = scripts.of_packages(folder, words, self._read, self._manifests)
        of_recipes = scripts.of_recipes(folder, words, self._read)
        for script in [*of_packages, *of_recipes]:
            if script.key not in self.scripts:
                self.scripts[script.key] = script.text
                self._todo.append((script.folder, script.text))


def _named(folder: str, words: list[str]) -> list[str]:
    """A source file that is only compiled or linted is code. As a test, it would be put back to its old text."""
    is_runner = any(_RUNNERS.fullmatch(word.rpartition("/")[2]) for word in words)
    return [path_from(folder, word) for word in words if is_runner or not SOURCE.search(word)]


def _program(folder: str, words: list[str]) -> str:
    """The file that a simple command starts, if it starts one."""
    plain = list(filter(_may_be_a_file, words))
    if not plain:
        return ""
    first, *arguments = plain
    if not _INTERPRETERS.fullmatch(first.rpartition("/")[2]):
        return path_from(folder, first) if "/" in first else ""
    if arguments and "-m" in words:
        return path_from(folder, arguments[0].replace(".", "/") + ".py")
    if arguments and _STARTS_NO_FILE.isdisjoint(words):
        return path_from(folder, arguments[0])
    return ""


def _may_be_a_file(word: str) -> bool:
    """It is no flag, no variable, and no word that only starts the next one."""
    return not word.startswith("-") and "=" not in word and word not in ("exec", "env")


def _is_shell(path: str, words: list[str], read: Reader) -> bool:
    text = read(path)
    if len(text) >= _LONGEST_SCRIPT:
        return False
    return bool(path.endswith(".sh") or _SHELLS.fullmatch(words[0]) or re.match(r"#!.*sh\b", text))

"""Splitting a change into tests and code."""

import re
import shlex
from collections.abc import Collection
from itertools import groupby
from pathlib import PurePosixPath

from handoff_takeover.planning import globs

_FOLDERS = "test tests spec e2e testdata test-data test_data __tests__ __snapshots__ __mocks__ __fixtures__ cypress"
_FOLDERS += " fixtures {test,test_,test-}{util,utils,helper,helpers}"
_NAMES = (
    "test_*.py *_{test,tests}.py {test,tests,conftest,sitecustomize,noxfile}.py {,.}pytest.{ini,toml} tox.ini",
    "*.{test,spec,cy,test-d}.{js,jsx,cjs,mjs,ts,tsx,cts,mts} {test,test-*,*-test,*_test}.{js,cjs,mjs,ts}",
    "*.{snap,snapshot} {jest,vitest,playwright,cypress,ava}.{config,setup,workspace}.*",
    "setupTests.* .mocharc.* karma.conf.*",
    "*_test.go *.golden",
    "nextest.toml tests.rs",
    "*{Test,Tests,IT}.{java,kt} junit-platform.properties testng.xml",
    "*_{spec,test}.rb test_*.rb .rspec *.feature",
)
CONVENTIONS = (
    *(f"**/{folder}/**" for folder in _FOLDERS.split()),
    *(f"**/{name}" for names in _NAMES for name in names.split()),
    "features/{step_definitions,support}/**",
)
# These hold code and the settings of tests, or code and the tests themselves. They count as code.
_BOTH = re.compile(
    r"(.*/)?(package\.json|pyproject\.toml|setup\.cfg|Cargo\.toml|pom\.xml|build\.gradle(\.kts)?|vite\.config\.\w+"
    r"|(GNUm|M|m)akefile|[Jj]ustfile|Rakefile|go\.mod|\.npmrc|src/(?!(.*/)?tests[./]).*\.rs)"
)
_LOCK_FILE = re.compile(r".*([.-]lock(\.json|\.yaml|b)?|go\.sum|npm-shrinkwrap\.json)")
# How a test begins, for the runners that we know. It is for `git grep`, so it has only what POSIX has.
A_TEST = r"^[[:space:]]*((async )?def test|(it|test)(\.[a-z]+)?\(|func Test|@Test|#\[([a-z_]+::)?test)"
_PROSE = re.compile(
    r".*\.(md|markdown|rst|adoc)|docs?/.*\.(txt|png|jpe?g|gif|svg)"
    r"|(.*/)?(README|LICEN[CS]E|COPYING|NOTICE|AUTHORS|CHANGELOG|CHANGES|NEWS)(\.txt)?",
    re.I,
)


def is_test(path: str, patterns: Collection[str], named: Collection[str]) -> bool:
    """`patterns` are the user's, and take the place of the conventions and of what the `test` command names."""
    if patterns:
        return any(globs.any_covers(_as_globs(pattern), path) for pattern in patterns)
    if _BOTH.fullmatch(path):
        return False
    return path in named or globs.any_covers(CONVENTIONS, path)


def _as_globs(pattern: str) -> list[str]:
    """A pattern without a slash matches in any folder."""
    if "/" in pattern:
        return [pattern.removeprefix("./")]
    return [pattern, f"**/{pattern}"]


def is_prose(path: str) -> bool:
    return bool(_PROSE.fullmatch(path))


def is_lock_file(path: str) -> bool:
    return bool(_LOCK_FILE.fullmatch(path))


def commands_in(script: str) -> list[tuple[str, list[str]]]:
    """The simple commands of a shell script, each as the folder that `cd` has led to and its words."""
    found = []
    folder = ""
    for line in script.replace("\\\n", " ").split("\n"):
        for command in _split_commands(_words_of(line)):
            if command[0] == "cd" and len(command) > 1:
                folder = path_from(folder, command[1])
            found.append((folder, command))
    return found


def _words_of(line: str) -> list[str]:
    lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    try:
        return list(lexer)
    except ValueError:  # a quote that goes on in the next line
        return line.split()


def _split_commands(words: list[str]) -> list[list[str]]:
    """At each operator, such as `&&`."""
    runs = groupby(words, key=lambda word: not word.strip(";&|()"))
    return [list(run) for is_operator, run in runs if not is_operator]


def path_from(folder: str, word: str) -> str:
    """The path from the repository's root that a word stands for, in a command that runs in `folder`."""
    value = word.rpartition("=")[2]  # of `--config=FILE`
    path = value.partition("::")[0]  # of pytest's `FILE::TEST`
    parts: list[str] = []
    for part in PurePosixPath(folder, path).parts:
        if part == "..":
            parts = parts[:-1]
        else:
            parts.append(part)
    return "/".join(parts)

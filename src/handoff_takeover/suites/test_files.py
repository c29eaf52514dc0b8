"""Splitting a change into tests and code."""

import re
import shlex
from collections.abc import Collection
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
    "nextest.toml",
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
    r"|(GNUm|M|m)akefile|[Jj]ustfile|Rakefile|go\.mod|\.npmrc|src/.*\.rs)"
)
_TESTING = re.compile(
    r"(?<![a-z])(py|vi|doc|unit|nex)?test|assert|jest|mocha|rspec|surefire|coverage|addopts|norecursedirs|python_(files|f|c)"
    r"|filterwarnings|should_panic|#\[ignore|\bcheck:|script-shell|ignore-scripts|^\+module ",
    re.I | re.M,
)
_PROSE = re.compile(
    r".*\.(md|markdown|rst|adoc)|docs?/.*\.(txt|png|jpe?g|gif|svg)"
    r"|(.*/)?(README|LICEN[CS]E|COPYING|NOTICE|AUTHORS|CHANGELOG|CHANGES|NEWS)(\.txt)?",
    re.I,
)


def is_test(path: str, patterns: Collection[str], named: Collection[str]) -> bool:
    """`patterns` are the user's, and take the place of the conventions and of what the `test` command names."""
    if patterns:
        anywhere = (
            form
            for pattern in patterns
            for form in {pattern.removeprefix("./"), *([] if "/" in pattern else [f"**/{pattern}"])}
        )
        return any(globs.covers(pattern, path) for pattern in anywhere)
    return not is_both(path) and (path in named or any(globs.covers(pattern, path) for pattern in CONVENTIONS))


def is_both(path: str) -> bool:
    return bool(_BOTH.fullmatch(path))


def is_prose(path: str) -> bool:
    return bool(_PROSE.fullmatch(path))


def commands_in(script: str) -> list[tuple[str, list[str]]]:
    """The simple commands of a shell script, each as the folder that `cd` has led to and its words."""
    found, folder = [], ""
    for line in script.replace("\\\n", " ").split("\n"):
        lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
        lexer.whitespace_split = True
        try:
            words = [*lexer, ";"]
        except ValueError:  # a quote that goes on in the next line
            words = [*line.split(), ";"]
        command: list[str] = []
        for word in words:
            if word.strip(";&|()"):
                command.append(word)
            elif command:
                folder = path_from(folder, command[1]) if command[0] == "cd" and command[1:] else folder
                found.append((folder, command))
                command = []
    return found


def path_from(folder: str, word: str) -> str:
    """The path from the repository's root that a word stands for, in a command that runs in `folder`."""
    parts: list[str] = []
    for part in PurePosixPath(folder, word.rpartition("=")[2].partition("::")[0]).parts:
        parts = parts[:-1] if part == ".." else [*parts, part]
    return "/".join(parts)


def about_testing(patch: str) -> str:
    """The hunks that concern testing, out of the patch of files that are both code and tests."""
    kept = []
    for file in re.split(r"(?m)^(?=diff --git )", patch):
        head, *hunks = re.split(r"(?m)^(?=@@ )", file)
        if hunks := [hunk for hunk in hunks if _TESTING.search(hunk)]:
            kept += [head, *hunks]
    return "".join(kept).rstrip()

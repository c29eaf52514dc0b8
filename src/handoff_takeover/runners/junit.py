"""The JUnit XML files that a command has written in the worktree."""

import os
import re
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from xml.etree import ElementTree

from handoff_takeover.runners import untrusted
from handoff_takeover.runners.report import Outcome, Report, Test, of_tests

_MAX_ENTRIES = 200_000  # files and folders looked at, those nearest the top first
_MAX_BYTES = 64 * 2**20  # of all files together
_INSTALLED = {"node_modules", ".git", ".venv", "venv", ".tox", ".nox", "site-packages", "__pycache__"}
_COPIED = {"classes", "test-classes", "resources", "fixtures", "testdata"}  # a build makes old fixtures look new
_OF_JVM = re.compile(r"/(surefire-reports|failsafe-reports|build/test-results)/")


def find(worktree: Path, started: float) -> list[Path]:
    found = []
    folders = deque([str(worktree)])
    looked_at = 0
    while folders and looked_at < _MAX_ENTRIES:
        with suppress(OSError), os.scandir(folders.popleft()) as entries:
            for entry in entries:
                looked_at += 1
                if looked_at > _MAX_ENTRIES:
                    break
                if entry.is_dir(follow_symlinks=False):
                    if entry.name not in _INSTALLED and entry.name not in _COPIED:
                        folders.append(entry.path)
                elif entry.name.endswith(".xml") and entry.stat(follow_symlinks=False).st_mtime >= started:
                    found.append(Path(entry))
    return sorted(found)


def is_of_jvm(path: Path) -> bool:
    """Whether Maven or Gradle wrote it. We know of their tests in no other way."""
    return bool(_OF_JVM.search(str(path)))


def read(paths: list[Path]) -> list[Report]:
    """One report for all of the files, or none if none of them is JUnit XML."""
    roots = [root for root in map(_parse, untrusted.read_all(paths, _MAX_BYTES)) if root is not None]
    if not roots:
        return []
    tests: Counter[Test] = Counter()
    for root in roots:
        for test, times in Counter(_tests(root)).items():
            tests[test] = max(tests[test], times)  # a merged report repeats the others
    return [of_tests("junit", tests.elements())]


def _parse(data: bytes) -> ElementTree.Element | None:
    if b"<testsuite" not in data or b"<!ENTITY" in data:  # entities can expand a small file hugely
        return None
    with suppress(ElementTree.ParseError, ValueError, LookupError):  # the last two are for unknown encodings
        root = ElementTree.fromstring(data)
        if root.tag in ("testsuite", "testsuites"):
            return root
    return None


def _tests(root: ElementTree.Element) -> Iterator[Test]:
    for case in root.iter("testcase"):
        parts = [case.get("classname") or case.get("file"), case.get("name")]
        yield " > ".join(filter(None, parts)), _outcome(case)


def _outcome(case: ElementTree.Element) -> Outcome:
    tags = {child.tag for child in case}
    if "skipped" in tags or case.get("status") in ("disabled", "notrun"):
        return "skipped"
    if tags & {"failure", "error"}:
        return "failed"
    return "passed"

"""The records that our helpers leave, one for each run of pytest, unittest, Jest, Vitest or Mocha."""

import os
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Annotated, Literal

import msgspec

from handoff_takeover.runners import untrusted
from handoff_takeover.runners.report import Report, Test, of_tests

_MAX_FILES = 10_000
_MAX_BYTES = 32 * 2**20  # of all records together


class Record(msgspec.Struct):
    runner: Literal["pytest", "unittest", "jest", "vitest", "mocha"]
    tests: list[Test]
    start: tuple[int, int]  # the inode and the size of the runner's stdout
    end: tuple[int, int]
    root: Annotated[str, msgspec.Meta(max_length=1000)] = ""  # the folder to which the names are relative
    fails_if_empty: bool = False

    def wrote_to(self, inode: int) -> bool:
        return self.start[0] == self.end[0] == inode

    def report(self, worktree: str) -> Report:
        tests = [(self._placed(name, worktree), outcome) for name, outcome in self.tests]
        report = of_tests(self.runner, tests)
        report.fails_if_empty = self.fails_if_empty and report.is_empty
        return report

    def _placed(self, name: str, worktree: str) -> str:
        """Two packages of a workspace may have tests of the same name."""
        path = f"{self.root}/{name}"
        if path.startswith(f"{worktree}/") and self.root:
            return path
        return name


def load(folder: Path) -> list[Record]:
    paths = []
    with suppress(OSError), os.scandir(folder) as entries:
        paths = [Path(entry) for entry in islice(entries, _MAX_FILES) if entry.name.endswith(".json")]
    found = []
    for data in untrusted.read_all(paths, _MAX_BYTES):
        with suppress(msgspec.DecodeError, ValueError, RecursionError):
            found.append(msgspec.json.decode(data, type=Record))
    return sorted(found, key=lambda record: record.start)

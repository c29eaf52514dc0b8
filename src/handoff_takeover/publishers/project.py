"""What a publisher is given, and what it gives back. Paths count from the root, which is "."."""

import posixpath
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import PurePosixPath
from typing import NamedTuple

from handoff_takeover.logs.model import DONE, LOG

BOM = "\ufeff"


class Leak(NamedTuple):
    """A tool that would publish the logs."""

    tool: str
    path: str  # of the file in which the exclusion belongs
    exclusion: str = ""  # as a person would add it; empty if the tool has none that would work
    edited: str = ""  # that file with the exclusion; empty if we cannot add it safely


@dataclass(frozen=True)
class Project:
    """The files on disk or in a tree. A publisher cannot tell which."""

    handoffs: str
    paths: list[str]
    read_exactly: Callable[[str], str]  # empty for a missing file

    def read(self, path: str) -> str:
        return self.read_exactly(path).removeprefix(BOM)

    def above(self) -> list[str]:
        """The folders from the root down to the handoffs folder itself."""
        folder = PurePosixPath(self.handoffs)
        return [str(each) for each in (*reversed(folder.parents), folder)]

    def with_file(self, *names: str) -> list[str]:
        """The folders above the logs that hold one of these files, outermost first."""
        return [folder for folder in self.above() if any(join(folder, name) in self.paths for name in names)]

    def configs(self, pattern: str) -> Iterator[tuple[str, str]]:
        """The folder and path of each file with such a name, above the logs or one folder aside, as `website/` is."""
        above = self.above()
        for path in self.paths:
            if fnmatchcase(posixpath.basename(path), pattern):
                folder = join(path, "..")
                if folder in above or join(folder, "..") in above:
                    yield folder, path

    def logs(self, folder: str) -> list[str]:
        """The open logs, and two that stand for all to come, counted from `folder`. Empty unless it holds them."""
        if folder not in self.above():
            return []
        logs = [f"{self.handoffs}/topic/{LOG}", f"{self.handoffs}/{DONE}/topic/{LOG}"]
        logs += [path for path in self.paths if path.endswith(f"/{LOG}") and join(path, "../..") == self.handoffs]
        return [relative(log, folder) for log in logs]

    def logs_and_attachments(self, folder: str) -> list[str]:
        """As `logs`, for a tool that publishes any kind of file. A pattern such as `*.md` would not be enough there."""
        logs = self.logs(folder)
        return [*logs, *(join(log, "../attachment.png") for log in logs[:2])]


Publisher = Callable[[Project], Iterator[Leak]]


def join(*parts: str) -> str:
    return posixpath.normpath(posixpath.join(*parts))


def relative(path: str, folder: str) -> str:
    return str(PurePosixPath(path).relative_to(folder))

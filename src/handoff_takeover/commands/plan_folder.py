"""A plan that is a folder, as Spec Kit, Kiro and OpenSpec write one: its task list, and the files that go with it."""

import os
from pathlib import Path
from typing import NamedTuple

from handoff_takeover import files
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.errors import UsageError
from handoff_takeover.git import excludes
from handoff_takeover.logs import folder
from handoff_takeover.logs.model import LOG
from handoff_takeover.phrases import listed, phrase

_MOST_FILES = 200
_LARGEST = 50_000_000  # bytes, of all files together
_ONE_PLAN = phrase("give the folder of one plan to --from")


class PlanFolder(NamedTuple):
    task_list: Path
    attachments: dict[str, Path]  # by their paths in the folder


def read(path: Path, handoffs: Path) -> PlanFolder:
    if handoffs.resolve().is_relative_to(path.resolve()):
        raise UsageError(phrase("{folder} holds all of the handoffs", folder=path), _ONE_PLAN)
    found = _files_in(path)
    name = folder.task_list(found)
    if not name:
        message = phrase("{folder} has no tasks.md, so it is not clear which file lists the work", folder=path)
        raise UsageError(message, phrase("name the task list tasks.md, or give that file to --from"))
    return PlanFolder(found.pop(name), found)


def _files_in(path: Path) -> dict[str, Path]:
    """Hidden files are a tool's own state, and a link may lead to anything on this machine. Neither is taken."""
    found = {}
    size = 0
    for place, folders, names in os.walk(path):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for name in sorted(names):
            file = Path(place, name)
            if name.startswith(".") or file.is_symlink() or not file.is_file():
                continue
            found[str(file.relative_to(path))] = file
            size += file.stat().st_size
            if len(found) > _MOST_FILES or size > _LARGEST:
                message = phrase("{folder} holds more than 200 files or 50 MB, so nothing was written", folder=path)
                raise UsageError(message, _ONE_PLAN)
    return found


def require_room(attachments: dict[str, Path], destination: Path) -> None:
    """An attachment that is there already may be the only copy, so it is never replaced."""
    taken = [name for name, source in attachments.items() if not _fits(source, destination / name, destination)]
    if taken:
        message = phrase(
            "{folder} has other files named {names}, so nothing was written", folder=destination, names=listed(taken)
        )
        raise UsageError(message, phrase("delete or rename them there, or choose another topic"))


def _fits(source: Path, copy: Path, destination: Path) -> bool:
    if not copy.resolve().is_relative_to(destination.resolve()) or copy == destination / LOG:
        return False
    return not copy.exists() or (copy.is_file() and copy.read_bytes() == source.read_bytes())


def copy(ws: Workspace, attachments: dict[str, Path], place: str) -> None:
    """Into the topic's folder `place`. What git ignores or encrypts where it lies stays out of git there too."""
    names = {os.path.relpath(source.resolve(), ws.here): name for name, source in attachments.items()}
    private = excludes.private(ws.git.at(ws.here), [path for path in names if not path.startswith("../")])
    if private:
        excludes.keep_private(ws.git, ws.common, [f"{place}/{names[path]}" for path in sorted(private)])
    for name, source in attachments.items():
        if not (ws.root / place / name).exists():
            files.replace(ws.root / place / name, source.read_bytes())

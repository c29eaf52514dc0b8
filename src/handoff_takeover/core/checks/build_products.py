"""The files that `setup` and the checks write into ignored folders, as seen in the clean worktrees of this takeover.

In a lane, a file of the same name comes from running the tests, and their next run would overwrite it. An ignored
file outside such a folder may be a database that the tests only add to, so it counts only with the same content.
"""

import json
import os
from hashlib import file_digest
from pathlib import Path

from handoff_takeover import files
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.git.working_tree import files_below, is_cache

_NOTE = "build-products.json"


def known(ws: Workspace) -> set[str]:
    note = ws.home / _NOTE
    return set(json.loads(note.read_bytes())) if note.exists() else set()


def with_content(worktree: Path, path: str) -> str:
    """How a file outside an ignored folder is known."""
    file = worktree / path
    if not file.is_file() or not os.access(file, os.R_OK):
        return f"{path}:"
    with file.open("rb") as content:
        return f"{path}:{file_digest(content, 'sha256').hexdigest()}"


def remember(ws: Workspace, worktree: Path, ignored: list[str]) -> None:
    folders = [path for path in ignored if path.endswith("/") and not is_cache(path)]
    written = {file for folder in folders for file in files_below(worktree, folder)}
    written |= {with_content(worktree, path) for path in ignored if not path.endswith("/")}
    if not written:
        return
    with files.Lock(ws.home / "build-products.lock"):
        before = known(ws)
        if not written <= before:
            files.replace(ws.home / _NOTE, json.dumps(sorted(before | written)).encode())


def forget(ws: Workspace) -> None:
    (ws.home / _NOTE).unlink(missing_ok=True)

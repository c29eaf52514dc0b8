"""Telling a builder's work from the other files in its worktree.

What `setup` or `copy` made is *generated*, and is remembered by its content. It stays nobody's work for as
long as that content is the same, whether it is ignored, hidden, staged or committed. A generated folder is remembered
by the time when it was complete, or by nothing if all that is ever in it is a tool's output.
"""

import filecmp
import os
import shutil
import time
from collections.abc import Collection, Iterator
from hashlib import sha256
from itertools import islice
from pathlib import Path

from handoff_takeover import files
from handoff_takeover.engine.journal import events as e
from handoff_takeover.engine.journal.lane import Lane
from handoff_takeover.engine.lanes import unfit
from handoff_takeover.engine.workspace import Workspace
from handoff_takeover.git import working_tree
from handoff_takeover.git.repository import Change
from handoff_takeover.git.runner import Git
from handoff_takeover.git.working_tree import IN_SUBMODULE, is_cache
from handoff_takeover.language import tr
from handoff_takeover.text import listed

MOST_EDITS = 200  # when more files than this change in a generated folder, a tool has built it again


def work(git: Git, lane: Lane) -> list[Change]:
    """All that is uncommitted and somebody's work. Ignored files have the kind `!!`."""
    changes = working_tree.uncommitted(git)
    return [
        c
        for c in changes
        if not is_generated(lane, c.path) and not (c.kind in ("??", "!!", IN_SUBMODULE) and is_cache(c.path))
    ]


def is_generated(lane: Lane, path: str) -> bool:
    file = lane.worktree / path
    if (was := lane.generated.get(path)) is not None:
        return path.endswith("/") or was in (files.signature(file), _content(file))  # 0.1.0 kept signatures
    above = (lane.generated.get(f"{folder}/") for folder in Path(path).parents)
    return any(
        done == "" or (done and os.path.lexists(file) and file.lstat().st_ctime_ns <= int(done)) for done in above
    )


def generated(git: Git, lane: Lane, theirs: Collection[str] = ()) -> dict[str, str]:
    """What to remember just after `setup` has run. `theirs` was somebody's work before that."""
    found: dict[str, str] = {}
    now = str(time.time_ns())
    for kind, path in working_tree.uncommitted(git):
        if path in theirs or kind[1] == " " or (path.endswith("/") and path in lane.generated):
            continue
        if (
            kind in ("??", "!!")
            and (folder := unfit.install_folder(git.folder, path))
            and (git.folder / folder).is_dir()
        ):
            found |= {f"{folder}/": "", folder: _content(git.folder / folder)}  # the second, in case it is a link
        else:
            found[path] = now if path.endswith("/") else _content(git.folder / path)
    return found


def rewritten(lane: Lane, since: float) -> dict[str, str]:
    """What to remember of the files in generated folders that a command of ours has written since that time."""
    found: dict[str, str] = {}
    for folder, paths in _edits_in_folders(lane):
        ours = (path for path in paths if (lane.worktree / path).lstat().st_ctime >= since)
        found |= {folder: ""} if len(paths) > MOST_EDITS else {path: _content(lane.worktree / path) for path in ours}
    return found


def set_aside(ws: Workspace, lane: Lane, whose: str) -> None:
    """Move out of the worktree what somebody other than its builder has left there."""
    git = ws.git.at(lane.worktree)
    if left := [change for change in work(git, lane) if change.kind not in ("!!", IN_SUBMODULE)]:
        paths = [path for _, path in left]
        message = tr("{whose} left {paths} in the worktree; it was not committed", whose=whose, paths=listed(paths))
        move_aside(ws, lane, paths, message)
        working_tree.restore(git, [path for kind, path in left if kind != "??"])


def before_remaking(ws: Workspace, lane: Lane) -> None:
    """A worktree whose `setup` failed is made anew, but a person may have been in it to find out why."""
    if (private := ws.worktrees.private_folder(lane.worktree)) and (private / "index").exists():
        set_aside(ws, lane, tr("an unfinished setup"))


def save_edits_in_folders(ws: Workspace, lane: Lane) -> None:
    """Before a worktree goes: keep what was written by hand in a generated folder."""
    others = (*ws.clean_worktrees(), ws.root)  # a file that is the same there is not lost
    edits = [path for _, paths in _edits_in_folders(lane) if len(paths) <= MOST_EDITS for path in paths]
    if edits := [path for path in edits if not any(_is_same(lane.worktree / path, other / path) for other in others)]:
        move_aside(ws, lane, edits, tr("git ignores {edits}, so the change there did not land", edits=listed(edits)))


def discard_generated(git: Git, lane: Lane) -> None:
    """Take out the generated changes that could stand in the way of a merge. `setup` makes them again."""
    found = [
        c for c in working_tree.uncommitted(git) if c.kind not in ("!!", IN_SUBMODULE) and is_generated(lane, c.path)
    ]
    for path in (path for kind, path in found if kind == "??" and not path.endswith("/")):
        if not unfit.install_folder(git.folder, path):
            (git.folder / path).unlink()
    working_tree.restore(git, [path for kind, path in found if kind != "??"])


def move_aside(ws: Workspace, lane: Lane, paths: Collection[str], message: str) -> None:
    aside = ws.home / "aside" / f"{lane.worktree.name}-{time.time_ns()}"
    # The note comes first, so that a kill cannot leave a file moved and unnamed.
    ws.journal.record(e.Noted(message, tr("it is kept in {aside}", aside=aside), lane=lane.number))
    for path in (path.rstrip("/") for path in paths if os.path.lexists(lane.worktree / path)):
        (aside / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.move(lane.worktree / path, aside / path)


def _edits_in_folders(lane: Lane) -> Iterator[tuple[str, list[str]]]:
    for folder, done in list(lane.generated.items()):
        if folder.endswith("/") and done and not is_cache(folder):
            below = (os.path.join(place, name) for place, _, names in os.walk(lane.worktree / folder) for name in names)
            paths = (os.path.relpath(path, lane.worktree) for path in below)
            yield folder, list(islice((p for p in paths if not (is_cache(p) or is_generated(lane, p))), MOST_EDITS + 1))


def _content(file: Path) -> str:
    """Running `setup` again, or a stash and a pop, changes a file's time and not this."""
    if file.is_symlink():
        return f"link:{os.readlink(file)}"
    if file.is_file() and file.stat().st_size <= unfit.LARGEST:
        return sha256(file.read_bytes()).hexdigest()[:24]
    return files.signature(file)


def _is_same(one: Path, other: Path) -> bool:
    return one.is_file() and other.is_file() and filecmp.cmp(one, other, shallow=False)

"""Telling a builder's work from the other files in its worktree.

What `setup` or `copy` made is *generated*, and is nobody's work, whether it is ignored, hidden, staged or committed.
`Files.generated` remembers each path in one of four ways:

    "config.json": "9f2c…"   a file, by its content. It is generated for as long as that stays the same.
    "dist/": "1767…"         a folder, by the time when it was complete. What is written there later is work.
    "node_modules/": ""      a folder of installed dependencies. All that is ever in it is generated.
    "dist/notes": "edited"   a file that somebody wrote into such a folder before it was completed once more.
"""

import os
import shutil
import stat
import time
from collections.abc import Collection
from hashlib import sha256
from pathlib import Path

from handoff_takeover import files
from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.lanes import unfit
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.git import working_tree
from handoff_takeover.git.paths import IGNORED, UNTRACKED, can_be_committed, has_unstaged_edits, paths_of
from handoff_takeover.git.repository import Change
from handoff_takeover.git.runner import Git
from handoff_takeover.git.working_tree import IN_SUBMODULE, is_cache
from handoff_takeover.phrases import Words, listed, phrase

_EDITED = "edited"  # no file has this for its content


def work(git: Git, lane: Lane) -> list[Change]:
    """All that is uncommitted and somebody's work, even if git ignores it."""
    found = []
    for change in working_tree.uncommitted(git):
        is_litter = change.kind in (UNTRACKED, IGNORED, IN_SUBMODULE) and is_cache(change.path)
        if not is_litter and not is_generated(lane, change.path):
            found.append(change)
    return found


def committable(git: Git, lane: Lane) -> list[Change]:
    """The part of `work` that a commit would take."""
    return list(filter(can_be_committed, work(git, lane)))


def is_generated(lane: Lane, path: str) -> bool:
    generated = lane.files.generated
    file = lane.worktree / path
    if path in generated:
        return path.endswith("/") or generated[path] in (files.signature(file), _content_id(file))
    for folder in Path(path).parents:
        completed = generated.get(f"{folder}/")
        if completed == "" or (completed and _is_older(file, int(completed))):
            return True
    return False


def generated(git: Git, lane: Lane, earlier_work: Collection[str] = ()) -> dict[str, str]:
    """What to remember just after `setup` has run. `earlier_work` was somebody's work before that."""
    found: dict[str, str] = {}
    now = str(time.time_ns())
    for change in working_tree.uncommitted(git):
        path = change.path
        is_known_folder = path.endswith("/") and path in lane.files.generated
        if path in earlier_work or is_known_folder or not has_unstaged_edits(change):
            continue
        if folder := _new_install_folder(git.folder, change):
            found[f"{folder}/"] = ""
            found[folder] = _content_id(git.folder / folder)  # git lists it as a file if it is a link
        else:
            found[path] = now if path.endswith("/") else _content_id(git.folder / path)
    return found


def folders_after_setup(lane: Lane, earlier_edits: list[str], started: float) -> dict[str, str]:
    """What to remember of the generated folders once `setup` has run again: only what it left alone is still work."""
    now = str(time.time_ns())
    found = dict.fromkeys(_completed_folders(lane), now)
    for path in earlier_edits:
        if _is_older(lane.worktree / path, int(started * 1e9)):
            found[path] = _EDITED
    return found


def edits_in_folders(lane: Lane) -> list[str]:
    """What was written into a generated folder after it was complete."""
    inside = (path for folder in _completed_folders(lane) for path in working_tree.files_below(lane.worktree, folder))
    return [path for path in inside if not is_generated(lane, path)]


def as_generated(lane: Lane, paths: list[str]) -> dict[str, str]:
    """What to remember of files that are to count as generated as they are now."""
    return {path: _content_id(lane.worktree / path) for path in paths}


def before_remaking(ws: Workspace, lane: Lane) -> None:
    """A worktree whose `setup` failed is made anew, but a person may have been in it to find out why."""
    private = ws.worktrees.private_folder(lane.worktree)
    if not (private and (private / "index").exists()):
        return
    git = ws.git.at(lane.worktree)
    if left := committable(git, lane):
        paths = paths_of(left)
        message = phrase("an unfinished setup left {paths} in the worktree; it was not committed", paths=listed(paths))
        move_aside(ws, lane, paths, message)
        working_tree.restore(git, [path for kind, path in left if kind != UNTRACKED])


def discard_generated(git: Git, lane: Lane) -> None:
    """Take out the generated changes that could stand in the way of a merge. `setup` makes them again."""
    tracked = []
    for kind, path in filter(can_be_committed, working_tree.uncommitted(git)):
        if not is_generated(lane, path):
            continue
        if kind != UNTRACKED:
            tracked.append(path)
        elif not path.endswith("/") and not unfit.install_folder(git.folder, path):
            (git.folder / path).unlink()
    working_tree.restore(git, tracked)


def move_aside(
    ws: Workspace, lane: Lane, paths: Collection[str], message: Words, folder: str = "", worktree: Path | None = None
) -> None:
    """They keep their paths, counted from `folder`, which must hold them all. `worktree` is the lane's by default.

    With no `message`, the person is not told.
    """
    worktree = worktree or lane.worktree
    aside = ws.home / "aside" / f"{lane.worktree.name}-{time.time_ns()}"
    if message:  # first, so that a kill cannot leave a file moved and unnamed
        ws.journal.note(message, phrase("it is kept in {aside}", aside=aside), lane)
    for path in paths:
        if os.path.lexists(worktree / path):
            kept = aside / Path(path).relative_to(folder)
            kept.parent.mkdir(parents=True, exist_ok=True)
            _make_writable((worktree / path).parent)
            shutil.move(worktree / path, kept)


def _make_writable(folder: Path) -> None:
    """Nothing can be moved out of a read-only folder."""
    if not os.access(folder, os.W_OK):
        folder.chmod(folder.stat().st_mode | stat.S_IWUSR)


def _new_install_folder(worktree: Path, change: Change) -> str:
    """The folder of installed dependencies that the change is in, if git does not track it."""
    if change.kind not in (UNTRACKED, IGNORED):
        return ""
    folder = unfit.install_folder(worktree, change.path)
    return folder if folder and (worktree / folder).is_dir() else ""


def _completed_folders(lane: Lane) -> list[str]:
    generated = lane.files.generated
    return [path for path in generated if path.endswith("/") and generated[path] and not is_cache(path)]


def _content_id(file: Path) -> str:
    """Running `setup` again, or a stash and a pop, changes a file's time and not this. A huge file is not read."""
    if file.is_symlink():
        return f"link:{os.readlink(file)}"
    if file.is_file() and file.stat().st_size <= unfit.LARGEST:
        return sha256(file.read_bytes()).hexdigest()[:24]
    return files.signature(file)


def _is_older(file: Path, nanoseconds: int) -> bool:
    return os.path.lexists(file) and file.lstat().st_ctime_ns <= nanoseconds

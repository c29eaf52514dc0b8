"""Changing a topic's folder on disk, as a `Writing` says. Each step can be repeated after a kill.

When the target moves, git changes such a folder only if all in it is committed. Otherwise we append to the user's own
file and rename their own folder, so an edit that came too late for the candidate is still there, uncommitted.
"""

import os
import re
import shutil
import time
from contextlib import suppress
from pathlib import Path

from handoff_takeover import files
from handoff_takeover.engine.journal import events as e
from handoff_takeover.engine.workspace import Workspace
from handoff_takeover.git import repository, target, working_tree
from handoff_takeover.git.runner import literal
from handoff_takeover.language import tr

_OURS = "# takeover: private in the folder that this has moved from"


def advance_target(ws: Workspace, branch: str, old: str, new: str, writings: list[e.Writing]) -> bool:
    """Move the target to a candidate with these logs. False when it is no longer at `old`."""
    in_git = [each for each in writings if each.commit]
    folders = {folder for each in in_git for folder in each.folders}
    return target.advance(ws.worktrees, branch, old, new, folders, has_private=any(each.private for each in in_git))


def has_begun(ws: Workspace, writing: e.Writing) -> bool:
    if _has_left(ws, writing):
        return True
    return bool(writing.entry_id) and writing.entry_id in ws.folder.at(writing.source).entry_ids


def append(ws: Workspace, writing: e.Writing) -> None:
    """The caller holds the lock of the logs."""
    if _has_left(ws, writing):
        return
    for name, signature in writing.reformatted.items():
        file = ws.root / writing.source / name
        if files.signature(file) == signature:
            landed = ws.git.attempt("cat-file", "--filters", f"{writing.commit}:{writing.place}/{name}", is_exact=True)
            if not landed.status:
                files.replace(file, landed.out.encode(errors="surrogateescape"))
    log = ws.folder.at(writing.source)
    if writing.entry and writing.entry_id not in log.entry_ids:
        ws.folder.append(log, writing.entry)


def has_room(ws: Workspace, source: str, place: str) -> bool:
    """Whether the folder can move to `place`, and overwrite nothing but tools' litter.

    A reset or a checkout leaves behind what git does not hold, so `place` may be there with no log in it.
    """
    return all(map(working_tree.is_cache, _in_the_way(ws.root / source, ws.root / place)))


def move(ws: Workspace, writing: e.Writing) -> None:
    source, place = ws.root / writing.source, ws.root / writing.place
    if source == place or not source.exists():
        return
    _keep_private(ws, writing)
    for name in _in_the_way(source, place):
        _make_room(ws, writing.place, name)
    place.parent.mkdir(exist_ok=True)
    _move_into(source, place)


def stage(ws: Workspace, writings: list[e.Writing], commit: str) -> None:
    """Make the index agree with `commit` in these folders.

    On another branch than the target this stages the move. Git would otherwise refuse to switch to the target, since
    that has files where the checkout has untracked ones.
    """
    folders = {folder for each in writings for folder in each.folders}
    if not working_tree.operation(ws.worktrees.here.private):
        working_tree.unstage(ws.git, folders, commit)


def _has_left(ws: Workspace, writing: e.Writing) -> bool:
    return not ws.folder.has_log(writing.source)


def _in_the_way(source: Path, place: Path, name: str = ".") -> list[str]:
    """What `place` has under a name that `source` has too. Two folders can be joined, so only their files count."""
    if not os.path.lexists(place / name):
        return []
    if not (_is_folder(source / name) and _is_folder(place / name)):
        return [name]
    children = (os.path.normpath(f"{name}/{child}") for child in os.listdir(source / name))
    return [found for child in children for found in _in_the_way(source, place, child)]


def _make_room(ws: Workspace, folder: str, name: str) -> None:
    """Git may have checked it out, between a kill and now. Whatever git does not hold is kept."""
    place = os.path.normpath(f"{folder}/{name}")
    status = "status", "--porcelain", "--ignored", "--untracked-files=all", "--", literal(place)
    if not _is_folder(ws.root / place) and (working_tree.is_cache(name) or not ws.git(*status)):
        (ws.root / place).unlink()
        return
    aside = ws.home / "aside" / f"{os.path.basename(place)}-{time.time_ns()}"
    message = tr("{place} was in the way of a log's folder", place=place)
    ws.journal.record(e.Noted(message, tr("it is kept in {aside}", aside=aside)))
    aside.parent.mkdir(exist_ok=True)
    shutil.move(ws.root / place, aside)


def _move_into(source: Path, place: Path) -> None:
    if not os.path.lexists(place):
        source.rename(place)
        return
    for child in source.iterdir():
        _move_into(child, place / child.name)
    with suppress(OSError):  # Finder may have put a new file there
        source.rmdir()


def _is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def _keep_private(ws: Workspace, writing: e.Writing) -> None:
    """A rule that names the old folder does not cover the new one, where the user's next `git add -A` would leak it."""
    exclude = ws.common / "info/exclude"
    before = exclude.read_bytes().decode(errors="surrogateescape") if exclude.exists() else ""
    after = re.sub(rf"(?m)^{_OURS}\n{re.escape(_pattern(writing.source))}/.*\n", "", before)
    paths = [f"{writing.place}/{name}" for name in writing.private]
    if paths:
        covered = {*repository.ignored(ws.git, paths), *repository.encrypted(ws.git, paths)}
        if after and not after.endswith("\n"):
            after += "\n"
        after += "".join(f"{_OURS}\n{_pattern(path)}\n" for path in paths if path not in covered)
    if after.strip() != before.strip():
        files.replace(exclude, after.encode(errors="surrogateescape"))


def _pattern(path: str) -> str:
    """For exactly that path. A pattern cannot hold a newline, so `?` stands in for one."""
    return "/" + re.sub(r"([*?[\\ ])", r"\\\1", path).replace("\n", "?")

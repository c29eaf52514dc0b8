"""Changing a topic's folder on disk, as a `LogUpdate` says. Each step can be repeated after a kill.

When the target moves, git changes such a folder only if all in it is committed. Otherwise we append to the user's own
file and rename their own folder, so an edit that came too late for the candidate is still there, uncommitted.
"""

import os
import shutil
import time
from contextlib import suppress
from pathlib import Path

from handoff_takeover import files
from handoff_takeover.core.journal import events as e
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.git import excludes, target, working_tree
from handoff_takeover.git.runner import Git, literal
from handoff_takeover.phrases import Words, phrase


def advance_target(ws: Workspace, branch: str, old: str, new: str, updates: list[e.LogUpdate]) -> bool:
    """Move the target to a candidate with these logs. False when it is no longer at `old`."""
    committed = [update for update in updates if update.commit]
    has_private = any(update.private or update.unfit for update in committed)
    return target.advance(ws.worktrees, branch, old, new, _folders_of(committed), has_private=has_private)


def has_begun(ws: Workspace, update: e.LogUpdate) -> bool:
    if not ws.handoffs.has_log(update.source):
        return True
    return bool(update.entry_id) and update.entry_id in ws.handoffs.at(update.source).entry_ids


def append(ws: Workspace, update: e.LogUpdate) -> None:
    """The caller holds the lock of the logs."""
    if not ws.handoffs.has_log(update.source):  # it has moved already
        return
    _take_reformatted(ws, update)
    write_findings(ws, update)
    log = ws.handoffs.at(update.source)
    if update.entry and update.entry_id not in log.entry_ids:
        ws.handoffs.append(log, update.entry)


def write_findings(ws: Workspace, update: e.LogUpdate) -> None:
    """The person may have a file of the same name. It is set aside, unless the target had it as it is."""
    for name in update.findings:
        path = f"{update.source}/{name}"
        file = ws.root / path
        is_committed = update.commit and name not in (*update.private, *update.unfit)
        content = _content(ws, f"{update.commit}:{update.place}/{name}" if is_committed else f"{update.work}:{path}")
        if content is None or _holds(file, content):
            continue
        for obstacle in _obstacles(ws.root, update.source, name):
            if not _holds(ws.root / obstacle, _content(ws, f"{update.after}:{obstacle}")):
                _set_aside(ws, obstacle, phrase("{place} was in the way of a builder's findings", place=obstacle))
        files.replace(file, content)


def has_room(root: Path, source: str, place: str) -> bool:
    """Whether the folder can move to `place`, and overwrite nothing but tools' litter.

    A reset or a checkout leaves behind what git does not hold, so `place` may be there with no log in it.
    """
    return all(map(working_tree.is_cache, _in_the_way(root / source, root / place)))


def move(ws: Workspace, update: e.LogUpdate) -> None:
    source = ws.root / update.source
    place = ws.root / update.place
    if not update.is_move or not source.exists():
        return
    excludes.keep_private(ws.git, ws.common, [f"{update.place}/{name}" for name in update.private], update.source)
    for name in _in_the_way(source, place):
        _make_room(ws, update.place, name)
    place.parent.mkdir(exist_ok=True)
    _move_into(source, place)


def stage(ws: Workspace, updates: list[e.LogUpdate], commit: str) -> None:
    """Make the index agree with `commit` in these folders.

    On another branch than the target this stages the move. Git would otherwise refuse to switch to the target, since
    that has files where the checkout has untracked ones.
    """
    if not working_tree.operation(ws.worktrees.here.private):
        working_tree.unstage(ws.git, _folders_of(updates), commit)


def _folders_of(updates: list[e.LogUpdate]) -> set[str]:
    return {folder for update in updates for folder in update.folders}


def _take_reformatted(ws: Workspace, update: e.LogUpdate) -> None:
    """A file that a hook has rewritten for the commit gets that text on disk too, unless it was edited since."""
    for name, signature in update.reformatted.items():
        file = ws.root / update.source / name
        if files.signature(file) != signature or name in update.findings:
            continue
        landed = _content(ws, f"{update.commit}:{update.place}/{name}")
        if landed is not None:
            files.replace(file, landed)


def _content(ws: Workspace, name: str) -> bytes | None:
    """That of COMMIT:PATH, as it would be checked out."""
    found = ws.git.attempt("cat-file", "--filters", name, is_exact=True)
    return None if found.status else found.out.encode(errors="surrogateescape")


def _obstacles(root: Path, folder: str, name: str) -> list[str]:
    """What stands where that file is to be, or where a folder above it is to be."""
    above = [f"{folder}/{parent}" for parent in Path(name).parents[:-1]]
    places = [*(place for place in above if not _is_folder(root / place)), f"{folder}/{name}"]
    return [place for place in places if os.path.lexists(root / place)]


def _in_the_way(source: Path, place: Path, name: str = ".") -> list[str]:
    """What `place` has under a name that `source` has too. Two folders can be joined, so only their files count."""
    if not os.path.lexists(place / name):
        return []
    if not (_is_folder(source / name) and _is_folder(place / name)):
        return [name]
    found = []
    for child in os.listdir(source / name):
        found += _in_the_way(source, place, os.path.normpath(f"{name}/{child}"))
    return found


def _make_room(ws: Workspace, folder: str, name: str) -> None:
    """Git may have checked the file out, between a kill and now. Whatever git does not hold is kept."""
    place = os.path.normpath(f"{folder}/{name}")
    if not _is_folder(ws.root / place) and (working_tree.is_cache(name) or _is_committed(ws.git, place)):
        (ws.root / place).unlink()
    else:
        _set_aside(ws, place, phrase("{place} was in the way of a log's folder", place=place))


def _set_aside(ws: Workspace, place: str, message: Words) -> None:
    aside = ws.home / "aside" / f"{os.path.basename(place)}-{time.time_ns()}"
    ws.journal.note(message, phrase("it is kept in {aside}", aside=aside))
    aside.parent.mkdir(exist_ok=True)
    shutil.move(ws.root / place, aside)


def _is_committed(git: Git, path: str) -> bool:
    return not git("status", "--porcelain", "--ignored", "--untracked-files=all", "--", literal(path))


def _move_into(source: Path, place: Path) -> None:
    if not os.path.lexists(place):
        source.rename(place)
        return
    for child in source.iterdir():
        _move_into(child, place / child.name)
    with suppress(OSError):  # Finder may have put a new file there
        source.rmdir()


def _holds(path: Path, content: bytes | None) -> bool:
    return path.is_file() and not path.is_symlink() and path.read_bytes() == content


def _is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()

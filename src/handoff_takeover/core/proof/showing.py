"""Running each todo's `show` on the old code and on the new. It proves nothing, and is there to be looked at."""

import os
from pathlib import Path

from handoff_takeover import files, pictures, processes
from handoff_takeover.core.checks import checker, commands
from handoff_takeover.core.checks.checker import CleanWorktree
from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.journal.records import BeforeAndAfter, CheckResult, Shot
from handoff_takeover.core.proof import shown_text
from handoff_takeover.core.proof.measuring import Passed
from handoff_takeover.core.takeover import Takeover
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.git.deleting import delete_tree
from handoff_takeover.text import visible, without_colours

MOST_PICTURES = 6  # of one run
_LARGEST_OUTPUT = 1_000_000  # bytes that are compared
_MOST_LEFT_OUT = 5  # that are named


def run(takeover: Takeover, lane: Lane, passed: Passed) -> list[BeforeAndAfter]:
    """Nothing runs beside them. One that starts a server on a fixed port would otherwise show another lane's code."""
    todo_of: dict[str, str] = {}  # by command, the first that has it
    for todo in lane.work.claimed:
        for command in todo.shows:
            todo_of.setdefault(command, todo.id)
    if not todo_of:
        return []
    with checker.clean_worktree(takeover, lane, lane.topic, alone=True) as worktree:
        old = _shots(worktree, passed.target, list(todo_of))
        new = _shots(worktree, passed.commit, list(todo_of))
    return [_pair(todo, command, old[command], new[command]) for command, todo in todo_of.items()]


def _shots(worktree: CleanWorktree, commit: str, shows: list[str]) -> dict[str, Shot]:
    if broken := worktree.prepare(commit):
        return {command: Shot(broken.status, broken.evidence()) for command in shows}
    return {command: _shoot(worktree, command) for command in shows}


def _shoot(worktree: CleanWorktree, command: str) -> Shot:
    ws = worktree.takeover.ws
    mark = processes.Tree.new().mark
    written = ws.home / "output" / f"{mark}.written"
    written.mkdir(parents=True)
    try:
        result = commands.run(worktree.takeover, command, worktree.site._replace(for_pictures=written))
        text = _take_output(result).replace(str(written), f"${commands.SHOW}").replace(str(worktree.folder), ".")
        shot = Shot(result.status, text)
        _take_pictures(ws, written, written.with_suffix(".pictures"), shot)
    finally:
        delete_tree(written)
    return shot


def _take_output(result: CheckResult) -> str:
    with open(result.output, "rb") as file:
        data = file.read(_LARGEST_OUTPUT)
    os.unlink(result.output)
    return without_colours(data.decode("utf-8-sig", "replace")).rstrip()


def _take_pictures(ws: Workspace, written: Path, kept: Path, shot: Shot) -> None:
    left_out = []
    for file in sorted(written.rglob("*")):
        name = file.relative_to(written).as_posix()
        # A link could lead to a file that the command itself may not read.
        if not file.is_symlink() and pictures.is_usable(file) and len(shot.pictures) < MOST_PICTURES:
            name = ws.secrets.mask(visible(name))
            files.replace(kept / name, ws.secrets.mask_bytes(file.read_bytes()))
            shot.pictures.append(name)
            shot.folder = str(kept)
        elif not file.is_dir():
            left_out.append(ws.secrets.mask(visible(name)))
    shot.left_out = left_out[:_MOST_LEFT_OUT]


def _pair(todo: str, command: str, before: Shot, after: Shot) -> BeforeAndAfter:
    is_same = _all_of(before) == _all_of(after)
    before.text, after.text = shown_text.excerpts(before.text, after.text)
    return BeforeAndAfter(todo, command, before, after, is_same)


def _all_of(shot: Shot) -> object:
    return shot.status, shot.text, {name: Path(shot.folder, name).read_bytes() for name in shot.pictures}

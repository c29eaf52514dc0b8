"""An agent reviews in a copy of the lane, on no branch. Nothing that it does there moves or changes the lane.

There are as many copies as reviews at once. Like a clean worktree, each is used again with what `setup` has made in it.
"""

import os
from itertools import chain, count
from pathlib import Path
from typing import NamedTuple

from handoff_takeover import files
from handoff_takeover.agents import roles
from handoff_takeover.agents.command import Command
from handoff_takeover.core.checks import setup
from handoff_takeover.core.checks.commands import Site
from handoff_takeover.core.checks.reused_worktree import ReusedWorktree
from handoff_takeover.core.journal import events as e
from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.journal.records import CheckResult
from handoff_takeover.core.lanes import leftovers, scope
from handoff_takeover.core.takeover import Takeover
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.git import repository, working_tree
from handoff_takeover.git.paths import UNTRACKED, paths_of
from handoff_takeover.git.worktrees import SCRATCH, is_scratch
from handoff_takeover.phrases import listed, phrase
from handoff_takeover.sandbox import kernel


class Copy(NamedTuple):
    folder: Path
    runs_commands: bool = True  # whether its reviewer can
    failed_setup: CheckResult | None = None


def make(takeover: Takeover, lane: Lane, verified: e.Verified) -> Copy:
    ws = takeover.ws
    worktree = _reserve(takeover, lane)
    copy = worktree.folder
    _set_aside(ws, copy)
    worktree.check_out(lane.head)
    runs_commands = _may_run_commands(takeover)
    broken = None
    if runs_commands and setup.is_needed(ws, copy):
        site = Site(copy, lane.opened.port, lane.topic, takeover.ends_with(lane), ws.config.checks.timeout)
        with takeover.turns.take(site.is_over):
            broken = worktree.set_up(site)
    # An agent obeys files such as AGENTS.md, so it must not find one that the builder wrote.
    if steering := list(filter(scope.steers, paths_of(verified.changes))):
        working_tree.take_from(worktree.git, verified.base, steering)
    files.replace(_note(ws, copy), f"{lane.number} {lane.head}".encode())
    return Copy(copy, runs_commands, broken)


def folder(lane: Lane) -> Path | None:
    """The copy in which the lane is being reviewed, if it is."""
    job = lane.worker.job
    return Path(job.posted.cwd) if job and is_scratch(Path(job.posted.cwd)) else None


def edits(ws: Workspace, copy: Path) -> list[str]:
    """What was changed in the copy's code after its review began, whether it was committed there or not."""
    note = _note(ws, copy)
    if not note.exists() or not ws.worktrees.owns(copy):
        return []
    _, head = note.read_text("ascii").split()
    return _written_since(note, copy, paths_of(repository.changes_on_disk(ws.git.at(copy), head)))


def set_aside(ws: Workspace, lane: Lane | None = None) -> None:
    """Keep what the reviewers of this lane have written, or those of all lanes."""
    for copy in ws.lanes_folder.review_copies():
        _set_aside(ws, copy, lane)


def _set_aside(ws: Workspace, copy: Path, only_of: Lane | None = None) -> None:
    """Trying the work leaves new files, so only an edit is worth a word to the person."""
    note = _note(ws, copy)
    with files.Lock(ws.home / "review-copies.lock"):
        if not note.exists():
            return
        lane = ws.state.lanes.get(int(note.read_text("ascii").split()[0]))
        if only_of and lane is not only_of:
            return
        edited = edits(ws, copy)
        if lane and (paths := [*edited, *_new_files(ws, note, copy)]):
            message = phrase(
                "the reviewer left {paths} in its copy of the lane; it was not committed", paths=listed(edited)
            )
            leftovers.move_aside(ws, lane, paths, message if edited else "", worktree=copy)
        note.unlink()


def _reserve(takeover: Takeover, lane: Lane) -> ReusedWorktree:
    """A copy that no other lane is using or making ready. One that is there already comes first."""
    ws = takeover.ws
    with ws.journal.guard:
        taken = set()
        for other in ws.state.unended.values():
            if other is not lane:
                taken.add(folder(other))
                if other.phase == "committed" or other.worker.call:  # it has no job yet, or no longer
                    taken.add(takeover.review_copies.get(other.number))
        new = (ws.lanes_folder.scratch(f"review-{number}") for number in count(lane.number))
        free = next(copy for copy in chain(ws.lanes_folder.review_copies(), new) if copy not in taken)
        takeover.review_copies[lane.number] = free
    return ReusedWorktree(takeover, free.name.removeprefix(SCRATCH))


def _note(ws: Workspace, copy: Path) -> Path:
    """It names the lane and the commit that the copy was made ready for, and its time says when."""
    return ws.home / f"{copy.name}.for"


def _new_files(ws: Workspace, note: Path, copy: Path) -> list[str]:
    changes = repository.dirty(ws.git.at(copy)) if ws.worktrees.owns(copy) else []
    new = [path for kind, path in changes if kind == UNTRACKED and not working_tree.is_cache(path)]
    return _written_since(note, copy, new)


def _written_since(note: Path, copy: Path, paths: list[str]) -> list[str]:
    began = note.stat().st_mtime_ns
    return [path for path in paths if os.path.lexists(copy / path) and (copy / path).lstat().st_ctime_ns > began]


def _may_run_commands(takeover: Takeover) -> bool:
    """Unconfined, the programs that we know may only read. We cannot hold the person's own to that."""
    adapters = [roles.adapter(agent, takeover.config, takeover.ws.root) for agent in takeover.programs("reviewer")]
    return not kernel.is_off() or all(isinstance(adapter, Command) for adapter in adapters)

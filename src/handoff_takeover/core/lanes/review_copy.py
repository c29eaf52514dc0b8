"""An agent reviews in a copy of the lane, on no branch. Nothing that it does there moves or changes the lane."""

import os
from pathlib import Path

from handoff_takeover.agents import roles
from handoff_takeover.agents.command import Command
from handoff_takeover.core.checks import setup
from handoff_takeover.core.checks.commands import Site
from handoff_takeover.core.journal import events as e
from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.lanes import leftovers, scope
from handoff_takeover.core.takeover import Takeover
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.git import repository, working_tree
from handoff_takeover.git.paths import UNTRACKED, paths_of
from handoff_takeover.phrases import listed, phrase


def folder(ws: Workspace, lane: Lane) -> Path:
    return ws.lanes_folder.scratch(_name(lane))


def make(takeover: Takeover, lane: Lane, verified: e.Verified) -> Path:
    ws = takeover.ws
    remove(ws, lane)
    copy = setup.scratch_worktree(ws, _name(lane), lane.head)
    if _may_run_commands(takeover) and setup.is_needed(ws, copy):
        site = Site(copy, lane.opened.port, lane.topic, takeover.ends_with(lane), ws.config.checks.timeout)
        with takeover.turns.take(site.is_over):
            setup.set_up(takeover, site)  # if it fails, the reviewer can still read
    # An agent obeys files such as AGENTS.md, so it must not find one that the builder wrote.
    if steering := list(filter(scope.steers, paths_of(verified.changes))):
        working_tree.take_from(ws.git.at(copy), verified.base, steering)
    return copy


def edits(ws: Workspace, lane: Lane) -> list[str]:
    """The files that were written in the copy after its review began, whether they were committed there or not."""
    copy = folder(ws, lane)
    posted = [event.at for event in lane.history if isinstance(event, e.Posted) and event.job.cwd == str(copy)]
    if not posted or not ws.worktrees.owns(copy):
        return []
    git = ws.git.at(copy)
    changed = paths_of(repository.changes_on_disk(git, lane.review.verified_head))
    new = [path for kind, path in repository.dirty(git) if kind == UNTRACKED and not working_tree.is_cache(path)]
    present = [path for path in dict.fromkeys([*changed, *new]) if os.path.lexists(copy / path)]
    return [path for path in present if (copy / path).lstat().st_ctime > posted[-1]]


def remove(ws: Workspace, lane: Lane) -> None:
    copy = folder(ws, lane)
    if paths := edits(ws, lane):
        message = phrase("the reviewer left {paths} in its copy of the lane; it was not committed", paths=listed(paths))
        leftovers.move_aside(ws, lane, paths, message, worktree=copy)
    if ws.worktrees.owns(copy):
        ws.worktrees.discard(copy)


def _name(lane: Lane) -> str:
    return f"review-{lane.number}"


def _may_run_commands(takeover: Takeover) -> bool:
    """The person's own program or subagent may. The programs that we know are only allowed to read."""
    adapters = [roles.adapter(agent, takeover.config, takeover.ws.root) for agent in takeover.programs("reviewer")]
    return not adapters or any(isinstance(adapter, Command) for adapter in adapters)

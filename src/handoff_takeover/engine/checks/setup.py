"""Making a worktree ready to run commands in."""

import shutil
from collections.abc import Collection
from pathlib import Path

from handoff_takeover.engine.checks import commands
from handoff_takeover.engine.context import Takeover
from handoff_takeover.engine.journal import events as e
from handoff_takeover.engine.journal.state import Lane
from handoff_takeover.engine.workspace import Workspace
from handoff_takeover.errors import UsageError
from handoff_takeover.git import repository, working_tree
from handoff_takeover.git.runner import GitError

FILL_SUBMODULES = "git submodule update --init --recursive"
_INCLUDE = ".worktreeinclude"


def is_needed(ws: Workspace, folder: Path) -> bool:
    has_files = (ws.root / _INCLUDE).exists() or (folder / ".gitmodules").exists()
    return bool(ws.config.checks.setup or ws.config.worktrees.copy or has_files)


def set_up(takeover: Takeover, folder: Path, topic: str, port: int, lane: Lane | None = None) -> list[e.CheckResult]:
    """Bring in what git does not: submodules, the ignored files that are asked for, and the results of `setup`."""
    ran = (
        [commands.run(takeover, FILL_SUBMODULES, folder, topic, port, lane)]
        if (folder / ".gitmodules").exists()
        else []
    )
    for path in _to_copy(takeover.ws):
        if not (lane and (folder / path).exists()):  # a builder may have edited its copy
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).unlink(missing_ok=True)
            shutil.copy2(takeover.ws.root / path, folder / path)
    if takeover.config.checks.setup and not e.failure(ran):
        ran.append(commands.run(takeover, takeover.config.checks.setup, folder, topic, port, lane))
    return ran


def _to_copy(ws: Workspace) -> list[str]:
    include = ws.root / _INCLUDE
    lines = include.read_text("utf-8-sig", "replace").splitlines() if include.is_file() else []
    patterns = [line for line in lines if line.strip() and line[0] != "#"]
    wanted = working_tree.ignored_matching(ws.git, patterns) if patterns else []
    paths = working_tree.ignored_among(ws.git, wanted) if wanted else []
    if copy := ws.config.worktrees.copy:
        paths += working_tree.ignored_matching(ws.git, [name.removeprefix("./") for name in copy])
    return [path for path in paths if (ws.root / path).is_file()]


def scratch_worktree(ws: Workspace, name: str, commit: str, keep: Collection[str] = ()) -> Path:
    """One of our scratch worktrees, at `commit`."""
    folder = ws.scratch(name)
    if (folder / ".git").is_file():
        if (found := repository.location(ws.git.at(folder))) and found.common != ws.common:
            message = f"{ws.lanes_folder} holds the worktrees of another repository, {found.common}"
            raise UsageError(message, "give this one a `dir` of its own under [worktrees] in handoff.toml")
        try:
            working_tree.switch(ws.git.at(folder), commit, keep)
            return folder
        except GitError:  # a kill left it locked; it holds nobody's work
            ws.worktrees.remove(folder)
    ws.make_lanes_folder()
    ws.worktrees.add(folder, commit)
    return folder

"""Making a worktree ready to run commands in."""

import os
import re
import shutil
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from handoff_takeover.engine.checks import commands, hooks
from handoff_takeover.engine.checks.commands import Site
from handoff_takeover.engine.context import Takeover
from handoff_takeover.engine.journal import events as e
from handoff_takeover.engine.workspace import Workspace
from handoff_takeover.errors import UsageError
from handoff_takeover.git import repository, working_tree
from handoff_takeover.git.runner import GitError
from handoff_takeover.language import tr

FILL_SUBMODULES = "git submodule update --init --recursive"
_INCLUDE = ".worktreeinclude"
_POST_CHECKOUT = "at=$(git rev-parse HEAD); git hook run --ignore-missing post-checkout -- $(printf %0${#at}d 0) $at 1"
_MANIFESTS = re.compile(
    r"package\.json|.*[.-]lock(\.json|\.yaml|b)?|pyproject\.toml|.*requirements.*\.txt|go\.mod|Cargo\.toml|Gemfile"
)


def is_needed(ws: Workspace, folder: Path) -> bool:
    has_files = (ws.root / _INCLUDE).exists() or (folder / ".gitmodules").exists() or _own_hooks(ws)
    return bool(ws.config.checks.setup or ws.config.worktrees.copy or has_files or hooks.exists(ws, "post-checkout"))


def depends_on(ws: Workspace, paths: list[str]) -> bool:
    """Whether `setup` is likely to read any of these files: a manifest, or one that it or its script names."""
    command = ws.config.checks.setup
    scripts = (ws.root / word for word in re.findall(r"[\w./-]+\.(?:sh|py|js)\b", command))
    text = " ".join([command, *(script.read_text("utf-8", "replace") for script in scripts if script.is_file())])
    names = set(re.findall(r"[\w.-]+", text))
    return any(
        _MANIFESTS.fullmatch(name := path.rpartition("/")[2]) or name in names or path in ws.config.merge.regenerate
        for path in paths
    )


def set_up(takeover: Takeover, site: Site, *, keep_edits: bool = False) -> e.CheckResult | None:
    """Make a worktree as ready as the user's checkout: submodules, copied files, the `post-checkout` hook, `setup`.

    Returns what failed. The caller must hold a turn.
    """
    ws = takeover.ws
    hooks.remember(ws)
    try:
        if (site.folder / ".gitmodules").exists():
            filled = commands.run(takeover, FILL_SUBMODULES, site)
            if filled.status != 0:
                return filled
        copy_files(ws, site.folder, keep_edits=keep_edits)
        if hooks.exists(ws, "post-checkout"):  # as for `git worktree add`, its failure undoes nothing
            commands.run(takeover, _POST_CHECKOUT, site)
        if ws.config.checks.setup:
            return e.failure([commands.run(takeover, ws.config.checks.setup, site)])
        return None
    finally:
        hooks.repair(ws)


def copy_files(ws: Workspace, folder: Path, *, keep_edits: bool) -> None:
    copy_paths(ws, folder, to_copy(ws), keep_edits=keep_edits)


def to_copy(ws: Workspace) -> list[str]:
    """The ignored files that are asked for, and hooks that git does not track, such as Husky's."""
    include = ws.root / _INCLUDE
    lines = include.read_text("utf-8-sig", "replace").splitlines() if include.is_file() else []
    patterns = [line for line in lines if line.strip() and line[0] != "#"]
    wanted = working_tree.ignored_matching(ws.git, patterns) if patterns else []
    paths = repository.ignored(ws.git, wanted) if wanted else []
    if copy := [*(name.removeprefix("./") for name in ws.config.worktrees.copy), *_own_hooks(ws)]:
        paths += working_tree.ignored_matching(ws.git, copy)
    return paths


def copy_paths(ws: Workspace, folder: Path, paths: list[str], *, keep_edits: bool) -> None:
    """A link stays a link. One into the checkout leads into the worktree instead, so that it is that code that runs."""
    for source, copy in ((ws.root / path, folder / path) for path in paths if not path.endswith("/")):
        if keep_edits and os.path.lexists(copy):
            continue
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.unlink(missing_ok=True)
        if not source.is_symlink():
            shutil.copy2(source, copy)
            continue
        end = Path(os.path.normpath(source.parent / os.readlink(source)))
        # What is ignored and not copied is not in the worktree, so a link to it must lead to the checkout.
        inner = str(end.relative_to(ws.root)) if end.is_relative_to(ws.root) else ""
        is_here = inner and (os.path.lexists(folder / inner) or any(repository.inside(path, inner) for path in paths))
        copy.symlink_to(os.path.relpath(end, source.parent) if is_here else end)


def _own_hooks(ws: Workspace) -> list[str]:
    """With a relative `core.hooksPath`, each worktree looks for the hooks in a folder of its own."""
    is_own = ws.hooks_folder.is_relative_to(ws.root) and not ws.hooks_folder.is_relative_to(ws.common)
    return [f"/{ws.hooks_folder.relative_to(ws.root)}/"] if is_own else []


def scratch_worktree(ws: Workspace, name: str, commit: str, keep: Collection[str] | None = None) -> Path:
    """One of our scratch worktrees, at `commit`. It is made anew, unless some paths in it are to be kept."""
    folder = ws.scratch(name)
    if (folder / ".git").is_file():
        if (found := repository.location(ws.git.at(folder))) and found.common != ws.common:
            message = tr(
                "{lanes_folder} holds the worktrees of another repository, {common}",
                lanes_folder=ws.lanes_folder,
                common=found.common,
            )
            raise UsageError(message, tr("give this one a `dir` of its own under [worktrees] in handoff.toml"))
        if keep is not None:
            with suppress(GitError):  # a kill left it locked, or a check has broken it
                working_tree.switch(ws.git.at(folder), commit, keep)
                return folder
    if folder.exists():
        ws.worktrees.discard(folder)
    ws.make_lanes_folder()
    ws.worktrees.add(folder, commit)
    return folder

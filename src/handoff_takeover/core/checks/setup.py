"""Making a worktree ready to run commands in."""

import os
import re
import shutil
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from handoff_takeover.core import copied_files
from handoff_takeover.core.checks import commands
from handoff_takeover.core.checks.commands import Site
from handoff_takeover.core.journal.records import CheckResult, first_failure
from handoff_takeover.core.takeover import Takeover
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.errors import UsageError
from handoff_takeover.git import repository, working_tree
from handoff_takeover.git.paths import paths_inside
from handoff_takeover.git.runner import GitError
from handoff_takeover.phrases import phrase

FILL_SUBMODULES = "git submodule update --init --recursive"
# As `git worktree add` calls it: from the null commit, which is as many zeros as an id has digits, to HEAD.
_POST_CHECKOUT = "at=$(git rev-parse HEAD); git hook run --ignore-missing post-checkout -- $(printf %0${#at}d 0) $at 1"
_MANIFESTS = re.compile(
    r"package\.json|.*[.-]lock(\.json|\.yaml|b)?|pyproject\.toml|.*requirements.*\.txt|go\.mod|Cargo\.toml|Gemfile"
)


def is_needed(ws: Workspace, folder: Path) -> bool:
    """Whether `set_up` has anything to do there."""
    if ws.config.checks.setup or ws.config.worktrees.copy:
        return True
    has_files = (ws.root / copied_files.INCLUDE).exists() or (folder / ".gitmodules").exists()
    return has_files or bool(ws.hooks.folder_in_each_worktree) or ws.hooks.exists("post-checkout")


def depends_on(ws: Workspace, paths: list[str]) -> bool:
    """Whether `setup` is likely to read any of these files: a manifest, or one that it or its script names."""
    named = _words_in_setup(ws)
    for path in paths:
        name = path.rpartition("/")[2]
        if _MANIFESTS.fullmatch(name) or name in named or path in ws.config.merge.regenerate:
            return True
    return False


def set_up(takeover: Takeover, site: Site, *, keep_edits: bool = False) -> CheckResult | None:
    """Make a worktree as ready as the user's checkout: submodules, copied files, the `post-checkout` hook, `setup`.

    Returns what failed. The caller must hold a turn.
    """
    ws = takeover.ws
    if (site.folder / ".gitmodules").exists():
        filled = commands.run_own(takeover, FILL_SUBMODULES, site)
        if filled.status != 0:
            return filled
    copy_paths(ws.root, site.folder, to_copy(ws), keep_edits=keep_edits)
    if ws.hooks.exists("post-checkout"):  # as for `git worktree add`, its failure undoes nothing
        commands.run_hook(takeover, _POST_CHECKOUT, site)
    if ws.config.checks.setup:
        return first_failure([commands.run(takeover, ws.config.checks.setup, site)])
    return None


def to_copy(ws: Workspace) -> list[str]:
    """The ignored files that are asked for, and hooks that git does not track, such as Husky's."""
    paths = copied_files.asked_for(ws.git, ws.config)
    ws.secrets.watch(paths)
    if hooks := ws.hooks.folder_in_each_worktree:
        paths += working_tree.ignored_matching(ws.git, [f"/{hooks}/"])
    return paths


def copy_paths(checkout: Path, worktree: Path, paths: list[str], *, keep_edits: bool = False) -> None:
    for path in paths:
        source = checkout / path
        copy = worktree / path
        if path.endswith("/") or (keep_edits and os.path.lexists(copy)):
            continue
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.unlink(missing_ok=True)
        if source.is_symlink():
            copy.symlink_to(_link_destination(source, checkout, worktree, paths))
        else:
            shutil.copy2(source, copy)


def scratch_worktree(ws: Workspace, name: str, commit: str, keep: Collection[str] | None = None) -> Path:
    """One of our scratch worktrees, at `commit`. It is made anew, unless some paths in it are to be kept."""
    folder = ws.lanes_folder.scratch(name)
    if (folder / ".git").is_file():
        _require_ours(ws, folder)
        if keep is not None:
            with suppress(GitError):  # a kill left it locked, or a check has broken it
                working_tree.switch(ws.git.at(folder), commit, keep)
                return folder
    if folder.exists():
        ws.worktrees.discard(folder)
    ws.lanes_folder.make()
    ws.worktrees.add(folder, commit)
    return folder


def _words_in_setup(ws: Workspace) -> set[str]:
    """Those of the command, and of the scripts that it names."""
    text = ws.config.checks.setup
    for script in re.findall(r"[\w./-]+\.(?:sh|py|js)\b", text):
        if (ws.root / script).is_file():
            text += " " + (ws.root / script).read_text("utf-8-sig", "replace")
    return set(re.findall(r"[\w.-]+", text))


def _link_destination(link: Path, checkout: Path, worktree: Path, copied: list[str]) -> str:
    """A link into the checkout leads into the worktree instead, so that it is the worktree's code that runs.

    But what is ignored and not copied is not in the worktree, so a link to that must still lead to the checkout.
    """
    end = Path(os.path.normpath(link.parent / os.readlink(link)))
    if end.is_relative_to(checkout):
        inner = str(end.relative_to(checkout))
        if os.path.lexists(worktree / inner) or paths_inside(copied, inner):
            return os.path.relpath(end, link.parent)
    return str(end)


def _require_ours(ws: Workspace, worktree: Path) -> None:
    found = repository.location(ws.git.at(worktree))
    if found and found.common != ws.common:
        message = phrase(
            "{lanes_folder} holds the worktrees of another repository, {common}",
            lanes_folder=ws.lanes_folder.path,
            common=found.common,
        )
        raise UsageError(message, phrase("give this one a `dir` of its own under [worktrees] in handoff.toml"))

"""The last commit of a candidate: logs with their new entries, and their folders in their new places.

It is made from the files on disk, which are only read. `log_folders` changes them once the target has moved.
"""

import os
from typing import NamedTuple

from msgspec.structs import replace

from handoff_takeover import files
from handoff_takeover.core.checks import checker, commands
from handoff_takeover.core.journal import events as e
from handoff_takeover.core.journal.records import CheckResult, first_failure
from handoff_takeover.core.landing import log_files, log_updates
from handoff_takeover.core.landing.log_files import FolderFiles
from handoff_takeover.core.takeover import Takeover
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.errors import UsageError
from handoff_takeover.git import merging, repository, working_tree
from handoff_takeover.git.paths import paths_inside, paths_of
from handoff_takeover.git.repository import Entry
from handoff_takeover.logs.model import LOG
from handoff_takeover.phrases import Words, joined, listed, phrase
from handoff_takeover.publishers import exposure
from handoff_takeover.text import last_words

_PRE_COMMIT = "git hook run --ignore-missing pre-commit"


class LogCommit(NamedTuple):
    parent: str
    commit: str  # the parent itself if nothing goes into git
    updates: list[e.LogUpdate]

    def left_out(self, why: Words, output: str = "") -> "LogCommit":
        """The same changes on disk, and none of them in git."""
        updates = []
        for update in self.updates:
            if not update.uncommitted:
                update = replace(update, commit="", uncommitted=why, output=output, reformatted={})
            updates.append(update)
        return LogCommit(self.parent, self.parent, updates)

    def left_out_as_red(self, broken: CheckResult) -> "LogCommit":
        return self.left_out(phrase("with them, {verdict}", verdict=broken.verdict), broken.output)


class _HookRefused(Exception):
    def __init__(self, why: Words) -> None:
        super().__init__(why)
        self.why = why


def build(takeover: Takeover, parent: str, updates: list[e.LogUpdate], subject: str = "", code: str = "") -> LogCommit:
    """The commit has the files of `code`, by default of `parent`, with these folders put in.

    Each update learns its commit, or why it stays out of git.
    """
    ws = takeover.ws
    without_logs = LogCommit(parent, parent, updates)
    changes = _TreeChanges(ws, code or parent, updates)
    for update, found in zip(updates, log_files.classify(ws, updates), strict=True):
        changes.put(update, found)
    if changes.is_empty():
        return without_logs
    tree = changes.tree()
    if leaks := exposure.in_tree(ws.git, tree, ws.config.dir):
        return without_logs.left_out(joined("; ", [leaks[0].message, leaks[0].hint]))
    if ws.hooks.exists("pre-commit"):
        try:
            formatted = _after_hook(takeover, parent, tree, list(changes.added))
        except _HookRefused as refusal:
            return without_logs.left_out(refusal.why)
        changes.mark_reformatted(paths_of(repository.changes(ws.git, tree, formatted)))
        tree = formatted
    commit = merging.commit_tree(ws.git, tree, [parent], ws.subjects.line(subject or _subject(changes.updates)))
    for update in changes.updates:
        update.commit = commit
    return LogCommit(parent, commit, updates)


class _TreeChanges:
    """What the updates take out of a commit's tree, and what they put in."""

    def __init__(self, ws: Workspace, commit: str, all_updates: list[e.LogUpdate]) -> None:
        self._ws = ws
        self._commit = commit
        self._before = repository.entries(ws.git, commit, {folder for each in all_updates for folder in each.folders})
        self._removed: list[str] = []
        self._signatures: dict[str, str] = {}  # of the files on disk as we read them, by their new paths
        self.added: dict[str, Entry] = {}
        self.updates: list[e.LogUpdate] = []  # those that go into git

    def put(self, update: e.LogUpdate, found: FolderFiles) -> None:
        update.private = found.private
        update.unfit = found.unfit
        update.uncommitted = update.uncommitted or found.refusal
        if update.uncommitted:
            return
        for name in found.fit:
            self._signatures[f"{update.place}/{name}"] = files.signature(self._ws.root / update.source / name)
        old = self._old_files(update)
        try:
            contents = _carried_along(self._ws, update, found, old) | _from_disk(self._ws, update, found, old)
        except UsageError as error:  # the log has become invalid, or too long
            update.uncommitted = error.message
            return
        self.added |= {f"{update.place}/{name}": entry for name, entry in contents.items()}
        for folder in update.replaces:
            self._removed += paths_inside(self._before, folder)
        self.updates.append(update)

    def is_empty(self) -> bool:
        """Whether the tree would stay as it is."""
        replaced = {path: self._before[path] for path in (*self._removed, *self.added) if path in self._before}
        return self.added == replaced

    def tree(self) -> str:
        return merging.with_entries(self._ws.git, self._commit, self._removed, self.added)

    def mark_reformatted(self, paths: list[str]) -> None:
        """Each file on disk gets the hook's version later, unless it has changed by then: so no late edit is lost."""
        for update in self.updates:
            for path in paths_inside(paths, update.place):
                update.reformatted[os.path.relpath(path, update.place)] = self._signatures.get(path, "")

    def _old_files(self, update: e.LogUpdate) -> dict[str, Entry]:
        """What the tree holds of this handoff already, by name."""
        found = {}
        for folder in update.replaces:
            for path, entry in self._before.items():
                if path.startswith(f"{folder}/"):
                    found[os.path.relpath(path, folder)] = entry
        return found


def _carried_along(ws: Workspace, update: e.LogUpdate, found: FolderFiles, old: dict[str, Entry]) -> dict[str, Entry]:
    """What the target holds already moves along with the folder, even if it could not be added today."""
    absent = [f"{update.source}/{name}" for name in old if not os.path.lexists(ws.root / update.source / name)]
    deleted_by_the_user = repository.existing(ws.git, "HEAD", absent)
    kept = {name: entry for name, entry in old.items() if f"{update.source}/{name}" not in deleted_by_the_user}
    if update.is_move:  # the rule that encrypts a file may not cover its new path
        return {name: entry for name, entry in kept.items() if name not in found.private}
    return kept


def _from_disk(ws: Workspace, update: e.LogUpdate, found: FolderFiles, old: dict[str, Entry]) -> dict[str, Entry]:
    """Store the attachments, and the log with its new entry. The findings are not on disk yet."""
    on_disk = [f"{update.source}/{name}" for name in found.fit if name not in (LOG, *update.findings)]
    attachments = merging.store(ws.git, on_disk)
    if findings := [f"{update.source}/{name}" for name in found.fit if name in update.findings]:
        attachments |= repository.entries(ws.git, update.work, findings)
    contents = {os.path.relpath(path, update.source): entry for path, entry in attachments.items()}
    log = ws.handoffs.at(update.source)
    data = b"".join(ws.handoffs.with_entry(log, update.entry)) if update.entry else (ws.root / log.path).read_bytes()
    as_at_its_new_path = f"--path={update.place}/{LOG}"  # so that git applies the filters of that path
    blob = ws.git("hash-object", "-w", "--stdin", as_at_its_new_path, stdin=data.decode(errors="surrogateescape"))
    contents[LOG] = Entry(old[LOG].mode if LOG in old else "100644", blob)
    return contents


def _subject(updates: list[e.LogUpdate]) -> str:
    if closed := [update.topic for update in updates if log_updates.name_in_done(update)]:
        return f"Close {listed(closed)}"
    return f"Record the results of {listed([update.topic for update in updates])}"


def _after_hook(takeover: Takeover, parent: str, tree: str, paths: list[str]) -> str:
    """The tree as the `pre-commit` hook leaves the files at `paths`.

    The hook runs in a clean worktree. In the user's checkout it could stage their unfinished edits.
    """
    with checker.clean_worktree(takeover) as worktree:
        if broken := worktree.prepare(parent):
            raise _HookRefused(broken.verdict)
        git = worktree.git
        git("read-tree", "--reset", "-u", tree)
        broken = first_failure([commands.run_hook(takeover, _PRE_COMMIT, worktree.site)])
        if broken and working_tree.stage_again(git, paths):
            broken = first_failure([commands.run_hook(takeover, _PRE_COMMIT, worktree.site)])
        if broken:
            said = broken.verdict if broken.has_timed_out else last_words(files.tail(broken.output), 300)
            raise _HookRefused(phrase("the pre-commit hook refuses them: {said}", said=said))
        after = repository.entries(git, git("write-tree"), [takeover.config.dir])
        return merging.with_entries(git, tree, [], {path: after[path] for path in paths if path in after})

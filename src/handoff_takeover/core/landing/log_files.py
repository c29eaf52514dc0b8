"""Which files of a topic's folder may enter git. They pass the filters that a builder's work does."""

import os
from pathlib import Path
from typing import NamedTuple

from handoff_takeover.core.journal import events as e
from handoff_takeover.core.lanes import unfit
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.git import repository, working_tree
from handoff_takeover.git.runner import Git, literal
from handoff_takeover.logs.model import LOG
from handoff_takeover.phrases import Words, phrase


class FolderFiles(NamedTuple):
    """A folder's files, by their names in it. Tools' litter, such as `.DS_Store`, is in none of these."""

    fit: list[str]
    private: list[str]  # git ignores or encrypts them where they are now
    unfit: dict[str, Words]  # each with why
    refusal: Words  # why the log itself, and so the whole folder, must stay out of git


class _GitRules(NamedTuple):
    ignored: set[str]
    encrypted: set[str]

    def keep_private(self, old_path: str, new_path: str) -> bool:
        return old_path in self.ignored or old_path in self.encrypted or new_path in self.ignored


def classify(ws: Workspace, updates: list[e.LogUpdate]) -> list[FolderFiles]:
    names = {update.topic: sorted({*_names_in(ws.root / update.source), *update.findings}) for update in updates}
    rules = _ask_git(ws.git, updates, names)
    return [_classify(ws, update, names[update.topic], rules) for update in updates]


def _ask_git(git: Git, updates: list[e.LogUpdate], names: dict[str, list[str]]) -> _GitRules:
    """Once for all of the folders."""
    old_paths = [f"{update.source}/{name}" for update in updates for name in names[update.topic]]
    new_paths = {f"{update.place}/{name}" for update in updates for name in names[update.topic]}
    sources = [literal(update.source) for update in updates]
    seen_by_git = git.names("ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", *sources)
    to_come = {f"{update.source}/{name}" for update in updates for name in update.findings}
    ignored = set(old_paths).difference(seen_by_git, to_come)
    ignored.update(repository.ignored(git, new_paths.difference(old_paths) | to_come))
    return _GitRules(ignored, set(repository.encrypted(git, old_paths)))


def _classify(ws: Workspace, update: e.LogUpdate, names: list[str], rules: _GitRules) -> FolderFiles:
    fit = []
    private = []
    unfit_names = {}
    for name in names:
        path = f"{update.source}/{name}"
        if working_tree.is_cache(name):
            continue
        if rules.keep_private(path, f"{update.place}/{name}"):
            private.append(name)
        elif flaw := _flaw_of_finding(ws, update.work, path) if name in update.findings else _flaw_of(ws, path):
            unfit_names[name] = unfit.IN_WORDS[flaw]
        else:
            fit.append(name)
    return FolderFiles(fit, private, unfit_names, _refusal(ws, update, rules, is_log_unfit=LOG in unfit_names))


def _refusal(ws: Workspace, update: e.LogUpdate, rules: _GitRules, *, is_log_unfit: bool) -> Words:
    log = f"{update.source}/{LOG}"
    if _is_behind_a_link(ws.root, log) or _is_behind_a_link(ws.root, update.place):
        return phrase("{path} is behind a symlink", path=log)
    if log in rules.encrypted:
        return phrase("git encrypts {path}", path=log)
    for folder in (update.source, update.place):
        if f"{folder}/{LOG}" in rules.ignored:
            return phrase("git ignores {places}", places=folder)
    if is_log_unfit or ws.secrets.may_hold_a_credential(update.entry):
        return phrase("{place}/{log} seems to hold a credential", place=update.place, log=LOG)
    return ""


def _names_in(folder: Path) -> list[str]:
    """A link counts as a file, and so does a repository."""
    found = []
    for place, folders, names in os.walk(folder):
        as_files = [name for name in folders if Path(place, name).is_symlink() or Path(place, name, ".git").exists()]
        folders[:] = [name for name in folders if name not in as_files]
        found += [os.path.relpath(Path(place, name), folder) for name in (*names, *as_files)]
    return sorted(found)


def _flaw_of(ws: Workspace, path: str) -> unfit.Flaw | None:
    """A trace or a pasted request has no telling name, so every file is searched for credentials."""
    if flaw := unfit.flaw_of(ws.root, path):
        return flaw
    file = ws.root / path
    if file.is_symlink() or not file.is_file():
        return None
    return "secret" if ws.secrets.may_hold_a_credential(file.read_text("utf-8-sig", "replace")) else None


def _flaw_of_finding(ws: Workspace, work: str, path: str) -> unfit.Flaw | None:
    """It has passed the filters for code already, which let a made-up password through."""
    return "secret" if ws.secrets.may_hold_a_credential(repository.text_of(ws.git, work, path)) else None


def _is_behind_a_link(root: Path, path: str) -> bool:
    return os.path.realpath(root / path) != str(root / path)

"""Which files of a topic's folder may enter git. They pass the filters that a builder's work does."""

import os
from pathlib import Path
from typing import NamedTuple

from handoff_takeover.engine.journal import events as e
from handoff_takeover.engine.lanes import unfit
from handoff_takeover.engine.workspace import Workspace
from handoff_takeover.git import repository, working_tree
from handoff_takeover.git.runner import literal
from handoff_takeover.language import tr
from handoff_takeover.logs import lint
from handoff_takeover.logs.model import LOG


class Sorted(NamedTuple):
    """A folder's files, by their names in it. Tools' litter, such as `.DS_Store`, is in none of these."""

    fit: list[str]
    private: list[str]  # git ignores or encrypts them where they are now
    unfit: dict[str, str]  # each with why
    refusal: str  # why the log itself, and so the whole folder, must stay out of git


def sort(ws: Workspace, writings: list[e.Writing]) -> list[Sorted]:
    """Git is asked once for all of the folders."""
    on_disk = {each.topic: _names_in(ws.root / each.source) for each in writings}
    here = [f"{each.source}/{name}" for each in writings for name in on_disk[each.topic]]
    there = [f"{each.place}/{name}" for each in writings for name in on_disk[each.topic]]
    sources = [literal(each.source) for each in writings]
    visible = set(ws.git.names("ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", *sources))
    ignored = set(here).difference(visible).union(repository.ignored(ws.git, set(there).difference(here)))
    encrypted = set(repository.encrypted(ws.git, here))
    return [_sort(ws, each, on_disk[each.topic], ignored, encrypted) for each in writings]


def _sort(ws: Workspace, writing: e.Writing, names: list[str], ignored: set[str], encrypted: set[str]) -> Sorted:
    fit, private, unfit_names = [], [], {}
    for name in names:
        path = f"{writing.source}/{name}"
        if working_tree.is_cache(name):
            continue
        if path in ignored or path in encrypted or f"{writing.place}/{name}" in ignored:
            private.append(name)
        elif why := _why_unfit(ws.root, path):
            unfit_names[name] = why
        else:
            fit.append(name)
    log, refusal = f"{writing.source}/{LOG}", ""
    if _is_behind_a_link(ws.root, log) or _is_behind_a_link(ws.root, writing.place):
        refusal = tr("{path} is behind a symlink", path=log)
    elif log in encrypted:
        refusal = tr("git encrypts {path}", path=log)
    elif LOG in private:
        refusal = tr("git ignores {places}", places=writing.source if log in ignored else writing.place)
    elif LOG in unfit_names or any(lint.credentials(writing.entry)):
        refusal = tr("{place}/{log} seems to hold a credential", place=writing.place, log=LOG)
    return Sorted(fit, private, unfit_names, refusal)


def _names_in(folder: Path) -> list[str]:
    """A link counts as a file, and so does a repository."""
    found = []
    for place, folders, names in os.walk(folder):
        whole = [name for name in folders if Path(place, name).is_symlink() or Path(place, name, ".git").exists()]
        folders[:] = [name for name in folders if name not in whole]
        found += [os.path.relpath(Path(place, name), folder) for name in (*names, *whole)]
    return sorted(found)


def _why_unfit(root: Path, path: str) -> str:
    """A trace or a pasted request has no telling name, so every file is searched for credentials."""
    file = root / path
    if why := unfit.why(root, path):
        return tr(why)
    if not file.is_symlink() and file.is_file() and any(lint.credentials(file.read_text("utf-8", "replace"))):
        return tr("credentials")
    return ""


def _is_behind_a_link(root: Path, path: str) -> bool:
    return os.path.realpath(root / path) != str(root / path)

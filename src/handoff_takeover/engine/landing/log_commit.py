"""The last commit of a candidate: logs with their new entries, and their folders in their new places.

It is made from the files on disk, which are only read. `log_folders` changes them once the target has moved.
"""

import os
from typing import NamedTuple

from msgspec.structs import replace

from handoff_takeover import files
from handoff_takeover.engine import subjects
from handoff_takeover.engine.checks import checker, hooks
from handoff_takeover.engine.context import Takeover
from handoff_takeover.engine.journal import events as e
from handoff_takeover.engine.landing import log_files, log_folders
from handoff_takeover.engine.workspace import Workspace
from handoff_takeover.errors import UsageError
from handoff_takeover.git import merging, repository, working_tree
from handoff_takeover.git.repository import Entry
from handoff_takeover.language import tr
from handoff_takeover.logs import results
from handoff_takeover.logs.model import DONE, LOG, Log
from handoff_takeover.text import last_words, listed

_PRE_COMMIT = "git hook run --ignore-missing pre-commit"


class LogCommit(NamedTuple):
    parent: str
    commit: str  # the parent itself if nothing goes into git
    writings: list[e.Writing]

    def red(self, broken: e.CheckResult) -> "LogCommit":
        return self.left_out(tr("with them, {verdict}", verdict=broken.verdict), broken.output)

    def left_out(self, why: str, output: str = "") -> "LogCommit":
        """The same changes on disk, and none of them in git."""
        writings = [
            each if each.uncommitted else replace(each, commit="", uncommitted=why, output=output, reformatted={})
            for each in self.writings
        ]
        return LogCommit(self.parent, self.parent, writings)


def plan(ws: Workspace, log: Log, entry: str, *, is_finished: bool, tip: str, others: list[e.Writing]) -> e.Writing:
    """What is to become of an open log. `others` are the plans that go into the same commit."""
    source = os.path.dirname(log.path)
    on_disk = ws.folder.require(log.topic)
    known_elsewhere = log.text[len(on_disk.text) :].strip("\n") if log.entry_ids - on_disk.entry_ids else ""
    entry = "\n".join(filter(None, [known_elsewhere and f"{known_elsewhere}\n", entry]))
    namesakes = ws.upstream.namesakes(tip, log.topic)
    # The target may have this very handoff in done/ already, if it was reopened on disk.
    ids = {each.id for each in results.every(log.text)}
    twins = [other for other in namesakes if ws.upstream.is_done(other) and ids & other.entry_ids]
    place = source
    if is_finished:
        taken = {other.topic for other in namesakes if ws.upstream.is_done(other) and other not in twins}
        taken |= {os.path.basename(other.place) for other in others if other.place != other.source}
        place = _place_in_done(ws, log.topic, source, taken)
    writing = e.Writing(log.topic, source, place, entry, replaces=[source, *(os.path.dirname(t.path) for t in twins)])
    writing.entry_id = results.every(entry)[-1].id if entry else ""
    open_twin = next((other for other in namesakes if not ws.upstream.is_done(other)), None)
    if open_twin and ws.upstream.is_behind(tip, log, open_twin):
        writing.uncommitted = tr("the target has entries in {path} that your copy lacks", path=log.path)
    return writing


def _place_in_done(ws: Workspace, topic: str, source: str, taken: set[str]) -> str:
    names = (topic if number == 1 else f"{topic}-{number}" for number in range(1, 10**6))
    places = (f"{ws.config.dir}/{DONE}/{name}" for name in names if name not in taken)
    return next(place for place in places if log_folders.has_room(ws, source, place))


def build(takeover: Takeover, parent: str, writings: list[e.Writing], subject: str = "", code: str = "") -> LogCommit:
    """The commit has the files of `code`, by default of `parent`, with these folders put in."""
    ws, code = takeover.ws, code or parent
    removed: list[str] = []
    added: dict[str, Entry] = {}
    signatures: dict[str, str] = {}
    folders = {folder for each in writings for folder in each.folders}
    known = repository.entries(ws.git, code, folders)
    for writing, found in zip(writings, log_files.sort(ws, writings), strict=True):
        writing.private, writing.unfit = found.private, found.unfit
        writing.uncommitted = writing.uncommitted or found.refusal
        if writing.uncommitted:
            continue
        signatures |= {f"{writing.place}/{n}": files.signature(ws.root / writing.source / n) for n in found.fit}
        try:
            added |= _contents(ws, writing, found, known)
        except UsageError as error:
            writing.uncommitted = error.message
            continue
        removed += [path for path in known if any(repository.inside(path, folder) for folder in writing.replaces)]
    nothing = LogCommit(parent, parent, writings)
    going = [each for each in writings if not each.uncommitted]
    if not going or added == {path: known[path] for path in (*removed, *added) if path in known}:
        return nothing
    tree = merging.with_entries(ws.git, code, removed, added)
    if hooks.exists(ws, "pre-commit"):
        hooked, refusal = _after_hook(takeover, parent, tree, list(added))
        if refusal:
            return nothing.left_out(refusal)
        for _, path in repository.changes(ws.git, tree, hooked):
            _mark_reformatted(going, path, signatures.get(path, ""))
        tree = hooked
    commit = merging.commit_tree(ws.git, tree, [parent], subjects.subject(ws.style, subject or _subject(going)))
    for writing in going:
        writing.commit = commit
    return LogCommit(parent, commit, writings)


def _mark_reformatted(writings: list[e.Writing], path: str, signature: str) -> None:
    """The file on disk gets the hook's version later, if it still has this signature: so no late edit is lost."""
    writing = next(each for each in writings if repository.inside(path, each.place))
    writing.reformatted[os.path.relpath(path, writing.place)] = signature


def _subject(writings: list[e.Writing]) -> str:
    if closed := [each.topic for each in writings if name_in_done(each)]:
        return f"Close {listed(closed)}"
    return f"Record the results of {listed([each.topic for each in writings])}"


def name_in_done(writing: e.Writing) -> str:
    """Empty if the topic stays open."""
    above, name = os.path.split(writing.place)
    return name if os.path.basename(above) == DONE and name else ""


def _contents(ws: Workspace, writing: e.Writing, found: log_files.Sorted, known: dict[str, Entry]) -> dict[str, Entry]:
    """By its new path, each file that the folder is to have in git."""
    source, contents = writing.source, {}
    # What the target holds already moves along, even if it could not be added today. It goes if the user has deleted
    # it, or if it is private, since its new path may have no encryption.
    old = {
        os.path.relpath(p, f): entry for f in writing.replaces for p, entry in known.items() if p.startswith(f"{f}/")
    }
    absent = [f"{source}/{name}" for name in old if not os.path.lexists(ws.root / source / name)]
    deleted = repository.existing(ws.git, "HEAD", absent)
    for name, entry in old.items():
        if f"{source}/{name}" not in deleted and (name not in found.private or writing.place == source):
            contents[name] = entry
    for path, entry in merging.store(ws.git, [f"{source}/{name}" for name in found.fit if name != LOG]).items():
        contents[os.path.relpath(path, source)] = entry
    log = ws.folder.at(source)
    text = b"".join(ws.folder.with_entry(log, writing.entry)) if writing.entry else (ws.root / log.path).read_bytes()
    path = f"--path={writing.place}/{LOG}"
    blob = ws.git("hash-object", "-w", "--stdin", path, stdin=text.decode(errors="surrogateescape"))
    contents[LOG] = Entry(old[LOG].mode if LOG in old else "100644", blob)
    return {f"{writing.place}/{name}": entry for name, entry in contents.items()}


def _after_hook(takeover: Takeover, parent: str, tree: str, paths: list[str]) -> tuple[str, str]:
    """The tree as the `pre-commit` hook leaves the files at `paths`; and why the hook refuses it, if it does.

    The hook runs in a clean worktree. In the user's checkout it could stage their unfinished edits.
    """
    with checker.clean_worktree(takeover) as worktree:
        if broken := worktree.prepare(parent):
            return tree, broken.verdict
        git = worktree.git
        git("read-tree", "--reset", "-u", tree)
        broken = e.failure(worktree.run([_PRE_COMMIT]))
        if broken and (mended := set(paths).intersection(git.names("diff-files", "-z", "--name-only"))):
            working_tree.stage(git, mended)  # a formatter mends the files, and fails so that they are staged again
            broken = e.failure(worktree.run([_PRE_COMMIT]))
        if broken:
            said = last_words(files.tail(broken.output), 300) if broken.status is not None else broken.verdict
            return tree, tr("the pre-commit hook refuses them: {said}", said=said)
        hooked = repository.entries(git, git("write-tree"), [takeover.config.dir])
        return merging.with_entries(git, tree, [], {path: hooked[path] for path in paths if path in hooked}), ""

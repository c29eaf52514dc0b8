"""Putting a builder's work, and nothing else, into the index. Generated and unfit files stay out of the history too."""

import os
import re
from collections import defaultdict
from functools import cached_property
from pathlib import Path
from typing import Literal

from handoff_takeover.core import findings
from handoff_takeover.core.journal import events as e
from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.lanes import leftovers, setup_edits, unfit
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.git import diffs, letter_case, repository, working_tree
from handoff_takeover.git.diffs import Written
from handoff_takeover.git.paths import (
    IGNORED,
    UNTRACKED,
    can_be_committed,
    has_staged_edits,
    has_unstaged_edits,
    paths_inside,
    paths_of,
)
from handoff_takeover.git.repository import Change
from handoff_takeover.git.runner import literal
from handoff_takeover.git.working_tree import IN_SUBMODULE, is_cache
from handoff_takeover.logs.paths import SOURCE
from handoff_takeover.phrases import Words, listed, phrase
from handoff_takeover.planning import globs
from handoff_takeover.text import one_line

# What becomes of a changed file: it is committed, it is left where it is, or it is moved aside for that flaw.
_Fate = Literal["commit", "leave"] | unfit.Flaw


class Refused(Exception):
    """The worktree is in a state that only its builder can mend. All of its work is still there."""

    def __init__(self, summary: Words, advice: str) -> None:
        super().__init__(summary)
        self.summary = summary
        self.advice = advice  # for the builder


class Staging:
    def __init__(self, ws: Workspace, lane: Lane, before: str) -> None:
        """`before` is the tree that the lane would hold if its builder had done nothing."""
        self._ws = ws
        self._lane = lane
        self._git = ws.git.at(lane.worktree)
        self._before = before
        self._shared_with_setup: set[str] = set()  # the files that were staged without what `setup` wrote into them
        self._own_path = _pattern_for_path(lane.worktree, ws.root)

    def uncommit_unfit(self, head: str, base: str) -> list[str]:
        """If the builder's own commits hold what must not land, make them uncommitted work. Returns their subjects.

        Deleting the file in a further commit would not do: the target would get it along with the lane's history.
        """
        git = self._git
        start = self._lane.start
        commits = git("rev-list", "--reverse", head, "--not", base, start).split()
        if not commits:
            return []
        messages = diffs.messages(git, commits)
        if not any(map(self._has_secret, messages)) and not self._hold_anything_unfit(commits):
            return []
        is_start_between = repository.contains(git, head, start) and repository.contains(git, start, base)
        git("update-ref", "-m", "takeover: take the work apart", "HEAD", start if is_start_between else base, head)
        subjects = (message.partition("\n")[0] for message in messages[:50])
        return [one_line(subject, 200) for subject in subjects if not self._has_secret(subject)]

    def stage(self) -> list[str]:
        """Returns the part of the work that git ignores."""
        self._update_stale_submodules()
        letter_case.stage_renames(self._git, self._before)
        found = working_tree.uncommitted(self._git)
        self._refuse_edits_in_submodules(found)
        ignored = [path for kind, path in found if kind == IGNORED and not working_tree.is_cache(path)]
        ignored = [path for path in ignored if not leftovers.is_generated(self._lane, path)]
        asked_for = self._ignored_findings(ignored)
        self._stage_work([*filter(can_be_committed, found), *(Change(UNTRACKED, path) for path in asked_for)])
        return [path for path in ignored if not paths_inside(asked_for, path.rstrip("/"))]

    def _ignored_findings(self, ignored: list[str]) -> list[str]:
        """Git may ignore all handoffs. Findings are committed even so, since such a lane lands as one commit."""
        patterns = findings.asked_for(self._ws, self._lane)
        if not (ignored and patterns):
            return []
        folder = self._ws.handoffs.place_of(self._lane.topic)
        written = [Change("A", path) for path in working_tree.files_below(self._git.folder, f"{folder}/")]
        paths = findings.among(self._ws, self._lane, written)
        return [path for path in repository.ignored(self._git, paths) if globs.any_covers(patterns, path)]

    def look_again_since(self, tree: str) -> None:
        """The index was `tree`, and then a hook has run. What that has staged must pass too."""
        now = self._git("write-tree")
        if now != tree:
            changed = set(paths_of(repository.changes(self._git, tree, now)))
            found = working_tree.uncommitted(self._git)
            self._stage_work([change for change in found if change.path in changed and can_be_committed(change)])

    def remember_generated(self) -> None:
        """Once the work is committed, what is left of a file that `setup` has also edited is `setup`'s alone."""
        if paths := sorted(self._shared_with_setup):
            setup_edits.remember(self._ws, self._lane, paths)
            self._ws.journal.record(e.Generated(leftovers.as_generated(self._lane, paths), lane=self._lane.number))

    def _stage_work(self, changes: list[Change]) -> None:
        fates = self._decide_fates(changes)
        self._update_index(changes, fates)
        self._leave_out_setups_edits([path for path, fate in fates.items() if fate == "commit"])
        self._move_unfit_aside(fates)
        self._require_fit(self._git("write-tree"))

    def _leave_out_setups_edits(self, paths: list[str]) -> None:
        for path in paths:
            if setup_edits.has_edited(self._ws, self._lane, path) and not leftovers.is_generated(self._lane, path):
                working_tree.stage_content(self._git, path, setup_edits.builders_version(self._ws, self._lane, path))
                self._shared_with_setup.add(path)

    def _has_secret(self, text: str) -> bool:
        return unfit.has_key(text) or self._ws.secrets.are_in(text)

    def _hold_anything_unfit(self, commits: list[str]) -> bool:
        written = diffs.written_by(self._git, commits)
        if any(setup_edits.has_edited(self._ws, self._lane, file.path) for file in written):
            return True
        unnamed = [file for file in written if not self._is_named(file.path)]
        sizes = diffs.sizes(self._git, unnamed)
        if any(self._is_unfit(file, sizes.get(file.id, 0)) for file in unnamed):
            return True
        added_lines = diffs.lines_added_by(self._git, commits)
        if self._own_path.search(added_lines) or self._ws.secrets.are_in(added_lines):
            return True
        return not all(self._may_hold_a_key(file.path) for file in written) and unfit.has_key(added_lines)

    def _is_unfit(self, file: Written, size: int) -> bool:
        if leftovers.is_generated(self._lane, file.path) or self._ws.secrets.are_in(file.path):
            return True
        if file.is_new and (is_cache(file.path) or unfit.install_folder(self._git.folder, file.path)):
            return True
        return (size > unfit.LARGEST or self._is_new_secret(file)) and file.id not in self._known_blobs

    def _is_new_secret(self, file: Written) -> bool:
        if not file.is_new or not unfit.may_be_secret(file.path):
            return False
        return unfit.is_secret(file.path, self._git("cat-file", "blob", file.id))

    def _update_stale_submodules(self) -> None:
        """A merge does not move a submodule's checkout. Committed as it is, it would undo the target's bump."""
        git = self._git
        if self._before == self._lane.start:
            return
        for path in working_tree.submodules(git):
            was = git.attempt("rev-parse", "-q", "--verify", f"{self._lane.start}:{path}").out
            due = git.attempt("rev-parse", "-q", "--verify", f"{self._before}:{path}").out
            if due and was != due and repository.commit(git.at(git.folder / path), "HEAD") == was:
                working_tree.unstage(git, [path], self._before)
                git("submodule", "--quiet", "update", "--init", "--recursive", "--", literal(path))

    def _refuse_edits_in_submodules(self, found: list[Change]) -> None:
        inner = [path for kind, path in found if kind == IN_SUBMODULE]
        if edits := [path for path in inner if not is_cache(path) and not leftovers.is_generated(self._lane, path)]:
            advice = "A change to another repository cannot land from here. Take it out, or report the todo as blocked."
            raise Refused(phrase("it changes {edits} inside a submodule", edits=listed(edits)), advice)

    def _decide_fates(self, changes: list[Change]) -> dict[str, _Fate]:
        install_folders = {path: unfit.install_folder(self._git.folder, path) for path in paths_of(changes)}
        tracked = repository.existing(self._git, self._before, [*install_folders, *install_folders.values()])
        fates: dict[str, _Fate] = {}
        for change in changes:
            # A path can be listed twice, as staged and as untracked. It is committed only if both say so.
            if fates.get(change.path, "commit") == "commit":
                is_vendored = install_folders[change.path] in tracked
                fates[change.path] = self._fate_of(change, is_tracked=change.path in tracked, is_vendored=is_vendored)
        return fates

    def _fate_of(self, change: Change, *, is_tracked: bool, is_vendored: bool) -> _Fate:
        """A file is vendored if it is in a folder of dependencies that the project commits."""
        path = change.path
        if leftovers.is_generated(self._lane, path):
            # A todo may ask for what `setup` makes. Unless that is a new file which it spells out, it must be staged.
            is_meant = not has_unstaged_edits(change) or (not is_tracked and path in self._lane.work.declared)
            return "commit" if self._is_named(path) and is_meant else "leave"
        if is_tracked or self._is_named(path):
            return "commit"
        if is_cache(path):
            return "leave"
        return "commit" if is_vendored else self._fate_of_new_file(path)

    def _fate_of_new_file(self, path: str) -> _Fate:
        flaw = unfit.flaw_of(self._git.folder, path)
        if flaw is None:
            return "commit"
        is_only_moved = flaw != "installed" and self._git("hash-object", "--", path) in self._known_blobs
        return "commit" if is_only_moved else flaw

    def _update_index(self, changes: list[Change], fates: dict[str, _Fate]) -> None:
        to_stage = set()
        to_unstage = []
        for change in changes:
            if fates[change.path] == "commit" and has_unstaged_edits(change):
                to_stage.add(change.path)
            elif fates[change.path] != "commit" and has_staged_edits(change):
                to_unstage.append(change.path)
        working_tree.unstage(self._git, to_unstage, self._before)
        working_tree.stage(self._git, to_stage)

    def _move_unfit_aside(self, fates: dict[str, _Fate]) -> None:
        by_flaw: dict[unfit.Flaw, list[str]] = defaultdict(list)
        for path, fate in fates.items():
            if fate != "commit" and fate != "leave":
                by_flaw[fate].append(unfit.install_folder(self._git.folder, path) or path)
        for flaw, paths in by_flaw.items():
            places = list(dict.fromkeys(paths))
            message = phrase(
                "no todo names {places} ({why}), so it was not committed",
                places=listed(places),
                why=unfit.IN_WORDS[flaw],
            )
            leftovers.move_aside(self._ws, self._lane, places, message)

    def _require_fit(self, tree: str) -> None:
        """Refuse what cannot simply be left out, since the rest of the file is work."""
        written = diffs.written_between(self._git, self._before, tree)
        for file in written:
            if file.mode == diffs.SUBMODULE:
                self._require_usable_submodule(file)
        if large := [file.path for file in written if self._has_grown_too_large(file)]:
            summary = phrase(
                "{large} is {too_large}, and no todo names it", large=listed(large), too_large=unfit.IN_WORDS["large"]
            )
            raise Refused(summary, "Leave that change out.")
        added = diffs.Added(self._git, self._before, tree)
        secrets = self._ws.secrets
        in_names = [secrets.mask(file.path) for file in written if file.is_new and secrets.are_in(file.path)]
        if leaks := in_names or added.files_with(secrets.are_in):
            advice = (
                "Take it out, and read it from the environment. It is a real one, so use a made-up value in a test."
            )
            summary = phrase("it adds a secret from your `.env` or your variables to {leaks}", leaks=listed(leaks))
            raise Refused(summary, advice)
        if keys := [path for path in added.files_with(unfit.has_key) if not self._may_hold_a_key(path)]:
            advice = "Take it out, and read it from the environment. In a test, put a made-up key together from pieces."
            raise Refused(phrase("it adds what looks like a credential to {keys}", keys=listed(keys)), advice)
        if tied := added.files_with(self._own_path.search):
            advice = "That folder goes when the work lands. Use a path that counts from the repository's root."
            raise Refused(phrase("{tied} holds the path of the lane's worktree", tied=listed(tied)), advice)

    def _require_usable_submodule(self, module: Written) -> None:
        git = self._git
        if module.path not in working_tree.declared_submodules(git):
            working_tree.unstage(git, [module.path], self._before)
            summary = phrase("{path} is a git repository of its own", path=module.path)
            raise Refused(summary, "Move its .git away, so that its files can land.")
        if not working_tree.is_published(git.at(git.folder / module.path), module.id):
            summary = phrase(
                "the submodule {path} is at {id}, which only this lane has", path=module.path, id=module.id[:7]
            )
            advice = "Nobody else could check it out. Use a commit that its remote has, or report the todo as blocked."
            raise Refused(summary, advice)

    def _has_grown_too_large(self, file: Written) -> bool:
        on_disk = self._git.folder / file.path
        if self._is_named(file.path) or not on_disk.is_file():
            return False
        return on_disk.lstat().st_size > unfit.LARGEST and file.id not in self._known_blobs

    def _is_named(self, path: str) -> bool:
        return unfit.is_named(self._lane.work.declared, path)

    def _may_hold_a_key(self, path: str) -> bool:
        """A todo that names a source file asks for code in it, not for a key."""
        return self._is_named(path) and not SOURCE.search(path)

    @cached_property
    def _known_blobs(self) -> set[str]:
        """What the project holds already is not made worse by being moved."""
        return {entry.split()[2] for entry in self._git.names("ls-tree", "-r", "-z", self._before)}


def _pattern_for_path(worktree: Path, checkout: Path) -> re.Pattern[str]:
    """Code that holds the worktree's path passes while the worktree exists, and fails once it has landed."""
    spellings = [str(worktree)]
    from_checkout = os.path.relpath(worktree, checkout)
    if from_checkout.startswith(".."):
        spellings.append(from_checkout)
    return re.compile("|".join(rf"{re.escape(spelling)}(?![\w-])" for spelling in spellings))

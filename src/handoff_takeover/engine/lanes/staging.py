"""Putting a builder's work, and nothing else, into the index. Generated and unfit files stay out of the history too."""

import os
import re
from functools import cached_property

from handoff_takeover.engine.journal.lane import Lane
from handoff_takeover.engine.lanes import leftovers, unfit
from handoff_takeover.engine.workspace import Workspace
from handoff_takeover.git import diffs, repository, working_tree
from handoff_takeover.git.diffs import Written
from handoff_takeover.git.repository import Change
from handoff_takeover.git.runner import literal
from handoff_takeover.git.working_tree import IN_SUBMODULE, is_cache
from handoff_takeover.language import tr
from handoff_takeover.logs.paths import SOURCE
from handoff_takeover.text import listed, one_line


class Refused(Exception):
    """The worktree is in a state that only its builder can mend. All of its work is still there."""

    def __init__(self, summary: str, advice: str) -> None:
        super().__init__(summary)
        self.summary = summary
        self.advice = advice


class Staging:
    def __init__(self, ws: Workspace, lane: Lane, before: str) -> None:
        """`before` is the tree that the lane would hold if its builder had done nothing."""
        self.ws = ws
        self.lane = lane
        self.git = ws.git.at(lane.worktree)
        self.before = before
        # Code that holds the worktree's path passes while the worktree exists, and fails once it has landed.
        outside = [path] if (path := os.path.relpath(lane.worktree, ws.root)).startswith("..") else []
        self._own_path = re.compile(
            "|".join(rf"{re.escape(place)}(?![\w-])" for place in (str(lane.worktree), *outside))
        )

    def uncommit_unfit(self, head: str, base: str) -> list[str]:
        """If the builder's own commits hold what must not land, make them uncommitted work. Returns their subjects.

        Deleting the file in a further commit would not do: the target would get it along with the lane's history.
        """
        git, start = self.git, self.lane.start
        if not (commits := git("rev-list", "--reverse", head, "--not", base, start).split()):
            return []
        messages = diffs.messages(git, commits)
        written = diffs.written_by(git, commits)
        unnamed = [each for each in written if not self._is_named(each.path)]
        sizes, added = diffs.sizes(git, unnamed), diffs.lines_added_by(git, commits)
        may_hold_keys = any(not self._may_hold_a_key(each.path) for each in written)
        if not (
            any(self._is_unfit(each, sizes.get(each.id, 0)) for each in unnamed)
            or self._own_path.search(added)
            or any(map(unfit.has_key, [*messages, added * may_hold_keys]))
        ):
            return []
        is_between = repository.contains(git, head, start) and repository.contains(git, start, base)
        git("update-ref", "-m", "takeover: take the work apart", "HEAD", start if is_between else base, head)
        subjects = (message.partition("\n")[0] for message in messages[:50])
        return [one_line(subject, 200) for subject in subjects if not unfit.has_key(subject)]

    def stage(self) -> list[str]:
        """Returns the part of the work that git ignores."""
        git, lane = self.git, self.lane
        self._update_stale_submodules()
        found = working_tree.uncommitted(git)
        inner = (path for kind, path in found if kind == IN_SUBMODULE)
        if edits := [path for path in inner if not (is_cache(path) or leftovers.is_generated(lane, path))]:
            advice = tr(
                "A change to another repository cannot land from here. Take it out, or report the todo as blocked."
            )
            raise Refused(tr("it changes {edits} inside a submodule", edits=listed(edits)), advice)
        changes = [change for change in found if change.kind not in ("!!", IN_SUBMODULE)]
        folders = {path: unfit.install_folder(git.folder, path) for _, path in changes}
        known = repository.existing(git, self.before, [*folders, *folders.values()])
        left_out = {
            c.path: why
            for c in changes
            if (why := self._why_not(c, c.path in known, folders[c.path] in known)) is not None
        }
        staged = [path for kind, path in changes if path in left_out and kind[0] not in " ?"]
        working_tree.unstage(git, staged, self.before)
        working_tree.stage(git, {path for kind, path in changes if path not in left_out and kind[1] != " "})
        for why in dict.fromkeys(filter(None, left_out.values())):
            places = list(dict.fromkeys(folders[path] or path for path in left_out if left_out[path] == why))
            leftovers.move_aside(
                self.ws,
                lane,
                places,
                tr("no todo names {places} ({why}), so it was not committed", places=listed(places), why=tr(why)),
            )
        self._require_fit(git("write-tree"))
        return [path for kind, path in found if kind == "!!" and not leftovers.is_generated(lane, path)]

    def _why_not(self, change: Change, is_tracked: bool, is_vendored: bool) -> str | None:
        """None for work to commit; empty for a file that just stays where it is; else why it must be set aside."""
        kind, path = change
        if leftovers.is_generated(self.lane, path):
            return None if self._is_named(path) and kind[1] == " " else ""  # a todo may ask for what `setup` makes
        if is_tracked or self._is_named(path):
            return None
        if is_cache(path):
            return ""
        why = "" if is_vendored else unfit.why(self.git.folder, path)
        is_moved = why and why != unfit.INSTALLED and self.git("hash-object", "--", path) in self._blobs
        return why if why and not is_moved else None

    def _is_unfit(self, written: Written, size: int) -> bool:
        path = written.path
        if leftovers.is_generated(self.lane, path):
            return True
        is_secret = (
            written.is_new
            and unfit.may_be_secret(path)
            and unfit.is_secret(path, self.git("cat-file", "blob", written.id))
        )
        is_litter = written.is_new and (is_cache(path) or unfit.install_folder(self.git.folder, path))
        return bool(is_litter or ((is_secret or size > unfit.LARGEST) and written.id not in self._blobs))

    def _require_fit(self, tree: str) -> None:
        """What cannot simply be left out, since the rest of the file is work."""
        git = self.git
        written = diffs.written_between(git, self.before, tree)
        for each in (each for each in written if each.mode == diffs.SUBMODULE):
            if each.path not in working_tree.declared_submodules(git):
                working_tree.unstage(git, [each.path], self.before)
                raise Refused(
                    tr("{path} is a git repository of its own", path=each.path),
                    tr("Move its .git away, so that its files can land."),
                )
            if not working_tree.is_published(git.at(git.folder / each.path), each.id):
                advice = tr(
                    "Nobody else could check it out. Use a commit that its remote has, or report the todo as blocked."
                )
                raise Refused(
                    tr("the submodule {path} is at {id}, which only this lane has", path=each.path, id=each.id[:7]),
                    advice,
                )
        unnamed = (each for each in written if not self._is_named(each.path) and (git.folder / each.path).is_file())
        if large := [
            w.path for w in unnamed if (git.folder / w.path).lstat().st_size > unfit.LARGEST and w.id not in self._blobs
        ]:
            raise Refused(
                tr("{large} is {too_large}, and no todo names it", large=listed(large), too_large=tr(unfit.TOO_LARGE)),
                tr("Leave that change out."),
            )
        added = diffs.Added(git, self.before, tree)
        if keys := [path for path in added.files_with(unfit.has_key) if not self._may_hold_a_key(path)]:
            advice = tr(
                "Take it out, and read it from the environment. In a test, put a made-up key together from pieces."
            )
            raise Refused(tr("it adds what looks like a credential to {keys}", keys=listed(keys)), advice)
        if tied := added.files_with(self._own_path.search):
            advice = tr("That folder goes when the work lands. Use a path that counts from the repository's root.")
            raise Refused(tr("{tied} holds the path of the lane's worktree", tied=listed(tied)), advice)

    def _update_stale_submodules(self) -> None:
        """A merge does not move a submodule's checkout. Committed as it is, it would undo the target's bump."""
        for path in working_tree.submodules(self.git) if self.before != self.lane.start else ():
            was, due = (
                self.git.attempt("rev-parse", "-q", "--verify", f"{t}:{path}").out
                for t in (self.lane.start, self.before)
            )
            if due and was != due and repository.commit(self.git.at(self.git.folder / path), "HEAD") == was:
                working_tree.unstage(self.git, [path], self.before)
                self.git("submodule", "--quiet", "update", "--init", "--recursive", "--", literal(path))

    def _is_named(self, path: str) -> bool:
        return unfit.is_named(self.lane.declared, path)

    def _may_hold_a_key(self, path: str) -> bool:
        """A todo that names a source file asks for code in it, not for a key."""
        return self._is_named(path) and not SOURCE.search(path)

    @cached_property
    def _blobs(self) -> set[str]:
        """What the project holds already is not made worse by being moved."""
        return {entry.split()[2] for entry in self.git.names("ls-tree", "-r", "-z", self.before)}

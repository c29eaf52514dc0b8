"""Whether a commit that we put on a branch is still there, after whatever the user has done to that branch.

`git pull --rebase` drops our merge commits and copies the commits under them, and a squash leaves only their effect.
So a commit counts as there unless git can show that it is not.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import NamedTuple

from handoff_takeover.git import merging, repository
from handoff_takeover.git.runner import Git, newline_terminated

_FORMAT = "--format=%H%x1f%P%x1f%at%x1f%ae %s"
_CLOCK_SKEW = 24 * 3600  # seconds by which a teammate's clock may be behind ours
_SHORT = 12  # the digits of an id as logs give it
_REVERTS = "This reverts commit "  # what `git revert` writes before the id


class Commit(NamedTuple):
    id: str
    parents: list[str]
    time: int  # the author's
    label: str  # author, time and subject: what a rebase keeps


def find(git: Git, tip: str, wanted: Collection[str], folder: str) -> dict[str, str]:
    """For each wanted commit, the one under `tip` that stands for it; empty if it is missing.

    `folder` holds the logs. A commit that this clone does not have stands for itself.
    """
    places = {name: name for name in wanted}
    known = _rev_list(git, "--no-walk", "--ignore-missing", "--stdin", revisions=wanted)
    if not known:
        return places
    history = _History(git, tip, folder, known)
    by_short_id = {commit.id[:_SHORT]: commit for commit in known.values()}
    for name in wanted:
        if commit := by_short_id.get(name[:_SHORT]):
            places[name] = history.locate(commit)
    return places


def update_found(git: Git, found: Mapping[str, str], old: str, new: str) -> dict[str, str]:
    """Bring up to date what `find` said at the tip `old`, now that the tip is `new`, with one git command.

    Whatever does not follow from `found` is left out, and `find` must be asked about it again.
    """
    added = _fast_forwarded(git, old, new)
    if added is None:
        return {}
    # Keep the commits that were there themselves, and not as a copy or a trace.
    places = {name: place for name, place in found.items() if place.startswith(name) and len(place) >= 40}
    for commit in added:
        places[commit] = commit
        places[commit[:_SHORT]] = commit
    return places


def _fast_forwarded(git: Git, old: str, new: str) -> list[str] | None:
    """The commits that `new` adds to `old`. None if it also drops or reverts any."""
    listing = git.attempt("rev-list", "--left-right", "--no-commit-header", "--format=%x00%m%H %B", f"{old}...{new}")
    has_dropped = "\0<" in listing.out  # %m is `<` for a commit that only `old` has, and `>` for one of `new`
    if listing.status or has_dropped or _REVERTS in listing.out:
        return None
    return re.findall(r"\0>(\w+)", listing.out)


class _History:
    """As much of the history under `tip` as it takes to say what became of the commits `wanted`."""

    def __init__(self, git: Git, tip: str, folder: str, wanted: dict[str, Commit]) -> None:
        self.git = git
        self.tip = tip
        self.folder = folder
        oldest = min(commit.time for commit in wanted.values())
        since = f"--max-age={max(0, oldest - _CLOCK_SKEW)}"
        # The wanted commits and their ancestors, as far as `tip` does not contain them.
        self.unreachable = _rev_list(git, "--stdin", revisions=[*wanted, f"^{tip}"])
        self.reverted = _reverted(git, since, tip)
        recent = _rev_list(git, since, tip) if self.unreachable or self.reverted else {}
        self.commits = recent | self.unreachable
        self.recent_by_label = {commit.label: commit.id for commit in recent.values()}
        self.unreachable_by_label: dict[str, list[str]] = defaultdict(list)
        for commit in self.unreachable.values():
            self.unreachable_by_label[commit.label].append(commit.id)

    def locate(self, landing: Commit) -> str:
        """The commit under the tip that stands for `landing`. Empty if its work is missing or was reverted."""
        if self._is_reverted(landing):
            return ""
        if landing.id in self.unreachable:
            return self._locate_rewritten(landing)
        return landing.id

    def _is_reverted(self, landing: Commit) -> bool:
        """A revert may name the landing, a commit that came with it, or a rebased copy of such a commit."""
        if not self.reverted:
            return False
        names = {landing.id}
        for commit in self._brought_by(landing):
            names |= {commit.id, self._find_copy(commit, landing)}
        return not self.reverted.isdisjoint(names)

    def _locate_rewritten(self, landing: Commit) -> str:
        """For a landing that the tip does not contain: look for rebased copies, and then for its effect."""
        copies = [self._find_copy(commit, landing) for commit in self._brought_by(landing)]
        if copies and all(copies):
            return copies[0]
        return self.tip if self._has_effect_of(landing, has_some_copies=any(copies)) else ""

    def _has_effect_of(self, landing: Commit, has_some_copies: bool) -> bool:
        """Whether the tip holds what `landing` changed, as it does after a squash."""
        parent = f"{landing.id}^1"
        is_merge = len(landing.parents) > 1
        if not is_merge and not repository.commits_outside(self.git, parent, landing.id, self.folder):
            # It changed no code. An empty one lands findings or a tick, which are in the log that names it.
            return not repository.changes(self.git, parent, landing.id) and self._is_in_a_log(landing)
        tree, conflicts = merging.apply_diff(self.git, parent, landing.id, self.tip, self.folder)
        if conflicts:  # those lines have changed since, so only a copy or a log that names the landing can tell
            return has_some_copies or self._is_in_a_log(landing)
        return not repository.changes(self.git, self.tip, tree)  # applying it again changes nothing

    def _is_in_a_log(self, landing: Commit) -> bool:
        return repository.mentions(self.git, self.tip, landing.id[:_SHORT], self.folder)

    def _brought_by(self, landing: Commit) -> list[Commit]:
        """The commits, other than merges, that came with `landing`."""
        brought = self._ancestors([landing.id]) - self._ancestors(landing.parents[:1])
        return [commit for commit in self.commits.values() if commit.id in brought and len(commit.parents) < 2]

    def _find_copy(self, commit: Commit, landing: Commit) -> str:
        """The commit under the tip that a rebase has made of `commit`, which came with `landing`. Empty for none."""
        copy = self.recent_by_label.get(commit.label, "")
        if copy in ("", commit.id):
            return copy
        # Different commits may share author, second and subject. One that is older than the landing is no copy.
        before_landing = self._ancestors([landing.id])
        if copy in before_landing:
            return ""
        same_label = self.unreachable_by_label[commit.label]
        if len(same_label) < 2:
            return copy
        if len(before_landing.intersection(same_label)) > 1:  # the label cannot say which of them was copied
            return ""
        # After a second rebase, the others with this label are its first copies. Those change the same files as much.
        return copy if self._numstat(commit.id) == self._numstat(copy) else ""

    def _numstat(self, commit: str) -> str:
        return self.git("diff-tree", "--no-commit-id", "-r", "--numstat", commit)

    def _ancestors(self, starts: list[str]) -> set[str]:
        """`starts` and their ancestors, as far as they are in this part of the history."""
        found = set()
        todo = list(starts)
        while todo:
            name = todo.pop()
            if name in self.commits and name not in found:
                found.add(name)
                todo += self.commits[name].parents
        return found


def _reverted(git: Git, since: str, tip: str) -> set[str]:
    """The commits that `git revert` has taken back, unless that revert was itself taken back."""
    found: set[str] = set()
    options = ["--topo-order", "--no-commit-header", "--format=%x00%H %B", "-F", f"--grep={_REVERTS}"]
    for entry in git("rev-list", *options, since, tip).split("\0")[1:]:  # newest first
        if entry.partition(" ")[0] not in found:
            found.update(re.findall(_REVERTS + "([0-9a-f]{40,64})", entry))
    return found


def _rev_list(git: Git, *args: str, revisions: Collection[str] = ()) -> dict[str, Commit]:
    """The commits by id, in git's order. `revisions` are the input for `--stdin`."""
    listing = git("rev-list", "--no-commit-header", _FORMAT, *args, stdin=newline_terminated(revisions))
    commits = {}
    for line in filter(None, listing.split("\n")):
        name, parents, time, author_and_subject = line.split("\x1f", 3)
        commits[name] = Commit(name, parents.split(), int(time or 0), f"{time} {author_and_subject}")
    return commits

"""Whether a commit that we put on a branch is still there, after whatever the user has done to that branch.

`git pull --rebase` drops our merge commits and copies the commits under them, and a squash leaves only their effect.
So a commit counts as there unless git can show that it is not.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from handoff_takeover.git import merging, repository
from handoff_takeover.git.runner import Git

_FORMAT = "--format=%H%x1f%P%x1f%at%x1f%ae %s"
_CLOCK_SKEW = 24 * 3600  # seconds by which a teammate's clock may be behind ours


class Commit(NamedTuple):
    id: str
    parents: list[str]
    time: int  # the author's
    label: str  # author, time and subject: what a rebase keeps


def find(git: Git, tip: str, wanted: Collection[str], folder: str) -> dict[str, str]:
    """For each wanted commit, the one under `tip` that stands for it; empty if it is missing.

    `folder` holds the logs. A commit that this clone does not have stands for itself.
    """
    known = {commit.id[:12]: commit for commit in _log(git, "--no-walk", "--ignore-missing", "--stdin", names=wanted)}
    if not known:
        return {name: name for name in wanted}
    since = f"--max-age={max(0, min(commit.time for commit in known.values()) - _CLOCK_SKEW)}"
    away = {commit.id: commit for commit in _log(git, "--stdin", names=[*(c.id for c in known.values()), f"^{tip}"])}
    reverted = _reverted(git, since, tip)
    history = _History(git, tip, folder, away, {c.id: c for c in _log(git, since, tip)} if away or reverted else {})

    def place(name: str) -> str:
        if (commit := known.get(name[:12])) is None:
            return name
        found = history.rewritten(commit) if commit.id in away else commit.id
        return "" if reverted and not reverted.isdisjoint(history.names_for(commit)) else found

    return {name: place(name) for name in wanted}


def carried_on(git: Git, found: Mapping[str, str], old: str, new: str) -> dict[str, str]:
    """What `find` would say at `new`, as far as it follows from `found`, which it said at `old`."""
    listing = git.attempt("rev-list", "--left-right", "--no-commit-header", "--format=%x00%m%H %B", f"{old}...{new}")
    added = [entry.partition(" ")[0] for entry in listing.out.split("\0")[1:]]
    if listing.status or "This reverts commit " in listing.out or any(name[0] == "<" for name in added):
        return {}
    kept = {name: place for name, place in found.items() if place.startswith(name) and len(place) >= 40}
    return kept | {short: name[1:] for name in added for short in (name[1:], name[1:13])}


class _History:
    def __init__(self, git: Git, tip: str, folder: str, away: dict[str, Commit], recent: dict[str, Commit]) -> None:
        """`recent` are the latest commits under `tip`, and `away` those under a wanted commit and not under `tip`."""
        self.git, self.tip, self.folder = git, tip, folder
        self.commits = recent | away
        self.copies = {commit.label: commit.id for commit in recent.values()}
        self.namesakes: dict[str, list[str]] = defaultdict(list)
        for commit in away.values():
            self.namesakes[commit.label].append(commit.id)

    def brought(self, commit: Commit) -> list[Commit]:
        """The commits, other than merges, that came with this one."""
        names = _under(commit.id, self.commits) - _under(next(iter(commit.parents), ""), self.commits)
        return [each for each in self.commits.values() if each.id in names and len(each.parents) < 2]

    def names_for(self, commit: Commit) -> set[str]:
        """All that a revert of its work may name."""
        return {commit.id, *(name for each in self.brought(commit) for name in (each.id, self.copy(each, commit)))}

    def copy(self, commit: Commit, of: Commit) -> str:
        """Two commits may share author, second and subject. One that was there before the landing is no copy of it."""
        found, earlier = self.copies.get(commit.label, ""), _under(of.id, self.commits)
        if not found or found == commit.id:
            return found
        # After a second rebase, its namesakes are its own first copies. Those change the same files, by as much.
        namesakes = self.namesakes[commit.label]
        is_clear = len(namesakes) < 2 or (
            len(earlier.intersection(namesakes)) < 2 and self._are_alike(commit.id, found)
        )
        return found if is_clear and found not in earlier else ""

    def _are_alike(self, *commits: str) -> bool:
        return len({self.git("diff-tree", "--no-commit-id", "-r", "--numstat", commit) for commit in commits}) == 1

    def rewritten(self, commit: Commit) -> str:
        """Where the work of a commit is that the tip does not hold itself."""
        git, tip, folder = self.git, self.tip, self.folder
        found = [self.copy(each, commit) for each in self.brought(commit)]
        if found and all(found):
            return found[0]
        if len(commit.parents) < 2 and not repository.commits_outside(git, f"{commit.id}^", commit.id, folder):
            return (
                "" if repository.changes(git, f"{commit.id}^", commit.id) else tip
            )  # it changed only logs, or nothing
        tree, conflicts = merging.carry(git, f"{commit.id}^1", commit.id, tip, folder)
        if conflicts:  # those lines have changed since, so only other traces can tell
            return tip if any(found) or repository.mentions(git, tip, commit.id[:12], folder) else ""
        return "" if repository.changes(git, tip, tree) else tip


def _under(start: str, commits: dict[str, Commit]) -> set[str]:
    """`start` and its ancestors, as far as they are among `commits`."""
    found, todo = set(), [start]
    while todo:
        if (name := todo.pop()) in commits and name not in found:
            found.add(name)
            todo += commits[name].parents
    return found


def _reverted(git: Git, since: str, tip: str) -> set[str]:
    """The commits that `git revert` has taken back, unless that revert was itself taken back."""
    found: set[str] = set()
    options = ["--topo-order", "--no-commit-header", "--format=%x00%H %B", "-F", "--grep=This reverts commit "]
    for entry in git("rev-list", *options, since, tip).split("\0")[1:]:  # newest first
        if entry.partition(" ")[0] not in found:
            found.update(re.findall(r"This reverts commit ([0-9a-f]{40,64})", entry))
    return found


def _log(git: Git, *args: str, names: Collection[str] = ()) -> Iterator[Commit]:
    listing = git("rev-list", "--no-commit-header", _FORMAT, *args, stdin="".join(f"{name}\n" for name in names))
    for line in filter(None, listing.split("\n")):
        name, parents, time, rest = line.split("\x1f", 3)
        yield Commit(name, parents.split(), int(time or 0), f"{time} {rest}")

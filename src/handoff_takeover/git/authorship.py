"""Where lines come from: the commit that wrote each, and the landing that brought that commit."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from handoff_takeover.git.runner import Git, key_value_lines, literal

_IGNORED = ".git-blame-ignore-revs"
_TRAILER = re.compile(r"^[ *]*Handoff: (.+?)\r?$", re.M)  # a host's squash indents or bullets the messages
_BLAME_HEADER = re.compile(r"^([0-9a-f]{40,64} .*?)\n\t", re.M | re.S)  # the line itself follows, after a tab
_MOST_SINCE = 2000


class Commit(NamedTuple):
    id: str
    subject: str


class Origin(NamedTuple):
    commit: Commit
    path: str  # as the file was called then
    label: str  # author, time and subject: what a rebase keeps


class Landing(NamedTuple):
    id: str
    parents: list[str]
    topic: str


def blame(git: Git, path: str) -> list[Origin | None]:
    """The origin of each line on disk, following it when it moves. None for a line that is not committed."""
    # A setting may name a list of commits to ignore that this repository lacks, which is an error to git.
    options = ["--line-porcelain", "--root", "-w", "-M10", "-C20", "--no-ignore-revs-file"]
    if (git.folder / _IGNORED).is_file():
        options += ["--ignore-revs-file", _IGNORED]
    listing = git("blame", *options, "--", path)
    return [_parse_origin(header) for header in _BLAME_HEADER.findall(listing)]


def _parse_origin(header: str) -> Origin | None:
    """A header has the commit's id on its first line, and then a `key value` on each."""
    first, *rest = header.split("\n")
    commit = first.partition(" ")[0]
    if not commit.strip("0"):
        return None
    facts = key_value_lines(rest)
    label = f"{facts['author-time']} {facts['author-mail'].strip('<>')} {facts['summary']}"
    return Origin(Commit(commit, facts["summary"]), facts["filename"], label)


def landings(git: Git, tip: str) -> list[Landing]:
    """The commits under `tip` that name a handoff, newest first."""
    options = ["--topo-order", "--no-commit-header", "--format=%x00%H %P%n%B", "-F", "--grep=Handoff: "]
    found = []
    for ids, message in _split_messages(git("rev-list", *options, tip, "--")):
        if topics := _TRAILER.findall(message):
            commit, *parents = ids.split()
            found.append(Landing(commit, parents, topics[-1]))
    return found


def brought_by(git: Git, tip: str, commits: Collection[str]) -> dict[str, Landing]:
    """The landing of each of these commits that has one: itself, or the first merge that took it in."""
    known = {landing.id: landing for landing in landings(git, tip)}
    if not known:
        return {}
    found = {commit: known[commit] for commit in commits if commit in known}
    for landing, merged_in in _merged_in(git, tip, known, commits):
        found = dict.fromkeys(merged_in, landing) | found  # an earlier landing keeps its claim
    return found


def _merged_in(
    git: Git, tip: str, known: dict[str, Landing], commits: Collection[str]
) -> Iterator[tuple[Landing, list[str]]]:
    """Each landing that is a merge, oldest first, with those of `commits` that its first parent lacked."""
    oldest = list(known.values())[-1]
    # A set of commits is kept as the bits of a number, since every commit of a long history needs one.
    bits = {commit: 1 << number for number, commit in enumerate(commits)}
    reachable: dict[str, int] = {}  # for each commit in the history, those of `commits` that it contains
    history = git("rev-list", "--parents", "--topo-order", "--reverse", tip, "--not", *oldest.parents[:1], "--")
    for line in history.splitlines():
        commit, *parents = line.split()
        reachable[commit] = bits.get(commit, 0)
        for parent in parents:
            reachable[commit] |= reachable.get(parent, 0)
        if commit in known and len(parents) > 1:
            new = reachable[commit] & ~reachable.get(parents[0], 0)
            yield known[commit], [each for each, bit in bits.items() if new & bit]


def labels(git: Git, landing: str) -> list[str]:
    """The `Origin.label` of each commit that came with a landing. Empty if this clone lacks the landing."""
    options = ["--no-merges", "--no-commit-header", "--format=%at %ae %s", f"{landing}^1..{landing}", "--"]
    return git.attempt("rev-list", *options).out.splitlines()


def last_change(git: Git, tip: str, path: str) -> str:
    return git("rev-list", "-1", tip, "--", literal(path))


def commits_since(git: Git, tip: str, then: str, time: float) -> list[tuple[Commit, list[str]]]:
    """The commits after the commit `then`, or without one after `time`, each with the files that it changes."""
    start = f"^{then}" if then else f"--max-age={int(time)}"
    options = ["-z", "--no-merges", "--no-renames", "--name-only", "--format=%x01%H %s", f"--max-count={_MOST_SINCE}"]
    found = []
    for header, paths in _split_paths(git("log", *options, start, tip, "--")):
        commit, _, subject = header.partition(" ")
        found.append((Commit(commit, subject), paths))
    return found


def commits_mentioning(git: Git, words: Collection[str], *revisions: str) -> list[tuple[str, str]]:
    """The commits whose message holds any of these words, newest first, each with its message."""
    options = ["--topo-order", "--no-commit-header", "--format=%x00%H%n%B", "-F", *(f"--grep={each}" for each in words)]
    return list(_split_messages(git("rev-list", *options, *revisions, "--")))


def added_since(git: Git, tip: str, then: str, folder: str) -> dict[str, str]:
    """Each file that was added to `folder` after the commit `then`, with the commit that first added it."""
    options = ["-z", "--no-renames", "--diff-filter=A", "--name-only", "--format=%x01%H"]
    found: dict[str, str] = {}
    for commit, paths in _split_paths(git("log", *options, tip, f"^{then}", "--", literal(folder))):
        found |= dict.fromkeys(paths, commit)  # the log runs backwards, so the oldest commit is written last
    return found


def _split_messages(listing: str) -> Iterator[tuple[str, str]]:
    """Each commit's header and message, from `rev-list --format=%x00HEADER%n%B`."""
    for entry in listing.split("\0")[1:]:
        header, _, message = entry.partition("\n")
        yield header, message


def _split_paths(listing: str) -> Iterator[tuple[str, list[str]]]:
    """Each commit's header and paths, from `log -z --name-only --format=%x01HEADER`."""
    for entry in listing.split("\x01")[1:]:
        header, *paths = entry.split("\0")
        yield header, [path.lstrip("\n") for path in paths if path]

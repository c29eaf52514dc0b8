"""Where lines come from: the commit that wrote each, and the landing that brought that commit."""

import re
from collections.abc import Collection
from typing import NamedTuple

from handoff_takeover.git.runner import Git, literal

_IGNORED = ".git-blame-ignore-revs"
_TRAILER = re.compile(r"^[ *]*Handoff: (.+?)\r?$", re.M)  # a host's squash indents or bullets the messages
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
    """For each line on disk, following it when it moves. None for a line that is not committed."""
    # A setting may name a list of commits to ignore that this repository lacks, which is an error to git.
    ignoring = ["--no-ignore-revs-file", *["--ignore-revs-file", _IGNORED] * (git.folder / _IGNORED).is_file()]
    listing = git("blame", "--line-porcelain", "--root", "-w", "-M10", "-C20", *ignoring, "--", path)
    found: list[Origin | None] = []
    for head in re.findall(r"^([0-9a-f]{40,64} .*?)\n\t", listing, re.M | re.S):
        name, facts = head.partition(" ")[0], dict(line.partition(" ")[::2] for line in head.split("\n")[1:])
        label = f"{facts['author-time']} {facts['author-mail'].strip('<>')} {facts['summary']}"
        found.append(Origin(Commit(name, facts["summary"]), facts["filename"], label) if name.strip("0") else None)
    return found


def landings(git: Git, tip: str) -> list[Landing]:
    """The commits under `tip` that name a handoff, newest first."""
    options = ["--topo-order", "--no-commit-header", "--format=%x00%H %P%n%B", "-F", "--grep=Handoff: "]
    entries = (entry.partition("\n") for entry in git("rev-list", *options, tip, "--").split("\0")[1:])
    named = ((ids.split(), _TRAILER.findall(message)) for ids, _, message in entries)
    return [Landing(ids[0], ids[1:], topics[-1]) for ids, topics in named if topics]


def brought_by(git: Git, tip: str, commits: Collection[str]) -> dict[str, Landing]:
    """The landing of each of these commits that has one: itself, or the first merge that took it in."""
    known = {landing.id: landing for landing in landings(git, tip)}
    found = {name: known[name] for name in commits if name in known}
    bits = {name: 1 << number for number, name in enumerate(commits)}
    under: dict[str, int] = {}  # for each commit, the bits of those among `commits` that it holds
    before = [f"^{parent}" for parent in list(known.values())[-1].parents[:1]] if known else [f"^{tip}"]
    for line in git("rev-list", "--parents", "--topo-order", "--reverse", tip, *before, "--").splitlines():
        name, *parents = line.split()
        under[name] = bits.get(name, 0)
        for parent in parents:
            under[name] |= under.get(parent, 0)
        if name in known and len(parents) > 1:
            new = under[name] & ~under.get(parents[0], 0)
            found = {each: known[name] for each, bit in bits.items() if new & bit} | found
    return found


def labels(git: Git, landing: str) -> list[str]:
    """Of the commits that came with a landing, as in `Origin`. Empty if this clone does not have it."""
    options = ["--no-merges", "--no-commit-header", "--format=%at %ae %s", f"{landing}^1..{landing}", "--"]
    return git.attempt("rev-list", *options).out.splitlines()


def last_change(git: Git, tip: str, path: str) -> str:
    return git("rev-list", "-1", tip, "--", literal(path))


def since(git: Git, tip: str, then: str, time: float) -> list[tuple[Commit, list[str]]]:
    """The commits after the commit `then`, or without one after `time`, each with the files that it changes."""
    start = f"^{then}" if then else f"--max-age={int(time)}"
    options = ["-z", "--no-merges", "--no-renames", "--name-only", "--format=%x01%H %s", f"--max-count={_MOST_SINCE}"]
    entries = (entry.split("\0") for entry in git("log", *options, start, tip, "--").split("\x01")[1:])
    return [(Commit(*head.partition(" ")[::2]), [p.lstrip("\n") for p in paths if p]) for head, *paths in entries]


def naming(git: Git, words: Collection[str], *revisions: str) -> list[tuple[str, str]]:
    """The commits whose message holds any of these words, newest first, each with its message."""
    options = ["--topo-order", "--no-commit-header", "--format=%x00%H%n%B", "-F", *(f"--grep={each}" for each in words)]
    entries = (entry.partition("\n") for entry in git("rev-list", *options, *revisions, "--").split("\0")[1:])
    return [(commit, message) for commit, _, message in entries]


def added_since(git: Git, tip: str, then: str, folder: str) -> dict[str, str]:
    """Each file that was added to `folder` after the commit `then`, with the commit that first did."""
    options = ["-z", "--no-renames", "--diff-filter=A", "--name-only", "--format=%x01%H"]
    found: dict[str, str] = {}
    for entry in git("log", *options, tip, f"^{then}", "--", literal(folder)).split("\x01")[1:]:
        commit, *paths = entry.split("\0")
        found |= {path.lstrip("\n"): commit for path in paths if path}
    return found

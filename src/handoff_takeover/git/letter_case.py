"""Names that differ only in case. Linux tells them apart and a Mac does not, and a commit must work on both."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import PurePosixPath

from handoff_takeover.git import disk, repository
from handoff_takeover.git.runner import Git, literal, nul_terminated


def stage_renames(git: Git, tree: str) -> None:
    """Where git ignores case, it does not see `mv button.js Button.js`. `tree` is what was checked out."""
    if not disk.ignores_case(git):
        return
    spellings = disk.Spellings(git.folder)
    renamed = []
    for line in git.names("ls-files", "-z", "--stage"):
        entry, _, path = line.partition("\t")
        if spellings.of(path) != path:
            renamed.append((entry, path, spellings.of(path)))
    # A project that has both `Docs/` and `docs/` gets one folder on this disk. Nobody has renamed the other.
    known = repository.existing(git, tree, [_first_difference(old, new) for _, old, new in renamed])
    renamed = [(entry, old, new) for entry, old, new in renamed if _first_difference(old, new) not in known]
    if renamed:
        git("update-index", "--force-remove", "-z", "--stdin", stdin=nul_terminated(old for _, old, _ in renamed))
        entries = nul_terminated(f"{entry}\t{new}" for entry, _, new in renamed)
        git("-c", "core.ignoreCase=false", "update-index", "-z", "--index-info", stdin=entries)


def _first_difference(old: str, new: str) -> str:
    """`new`, up to the first name in it that `old` spells differently."""
    return next(place for place, was in zip(_places(new), _places(old), strict=True) if place != was)


def new_twins(git: Git, old: str, new: str, paths: Iterable[str]) -> list[str]:
    """Names in the tree `new` that differ only in case, and did not in `old`. Only those that lead to `paths`."""
    places = {place for path in paths for place in _places(path)}
    # Listing a folder together with one inside it makes git leave the inner one's own name out, so `-t` is needed.
    folders = [literal(f"{folder}/") for folder in {place.rpartition("/")[0] for place in places} if folder]
    by_folded_name = defaultdict(list)
    for name in git.names("ls-tree", "-t", "-z", "--name-only", new, "--", ".", *folders):
        by_folded_name[disk.folded(name)].append(name)
    for names in by_folded_name.values():
        if len(names) > 1 and places.intersection(names) and len(repository.existing(git, old, names)) < len(names):
            return names
    return []


def _places(path: str) -> list[str]:
    """`a`, `a/b` and `a/b/c`."""
    return [*(str(folder) for folder in reversed(PurePosixPath(path).parents[:-1])), path]

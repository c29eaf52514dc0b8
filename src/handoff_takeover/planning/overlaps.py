"""Which topics name the same files. Grouped by path, so that a file named by all of them is one row."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from msgspec import Struct

from handoff_takeover.planning import globs


class Overlap(Struct):
    path: str
    topics: list[str]


def find(files: Mapping[str, Iterable[str]]) -> list[Overlap]:
    owners = _owners(files)
    groups = {path: set(topics) for path, topics in owners.items()}
    for broad, narrow in _meetings(owners, owners):
        if _anchor(broad) != _anchor(narrow) or broad < narrow:  # with one anchor, a pair comes both ways round
            groups[broad] |= owners[narrow]
    return [Overlap(path, sorted(topics)) for path, topics in sorted(groups.items()) if len(topics) > 1]


def trespasses(
    files: Mapping[str, Iterable[str]], avoid: Mapping[str, Iterable[str]]
) -> Iterator[tuple[str, str, str]]:
    """A topic, a file of it, and one other topic that says to avoid that file."""
    owners, avoiders = _owners(files), _owners(avoid)
    if not avoiders:
        return
    pairs = {(path, path) for path in owners.keys() & avoiders.keys()}
    pairs |= {*_meetings(owners, avoiders), *((path, avoided) for avoided, path in _meetings(avoiders, owners))}
    for path, avoided in sorted(pairs):
        first_two = sorted(avoiders[avoided])[:2]
        for topic in sorted(owners[path]):
            if other := next((name for name in first_two if name != topic), None):
                yield topic, path, other


def _owners(files: Mapping[str, Iterable[str]]) -> dict[str, set[str]]:
    owners = defaultdict(set)
    for topic, paths in files.items():
        for path in paths:
            owners[path].add(topic)
    return owners


def _meetings(broad: Iterable[str], narrow: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Pairs that meet. Only what is anchored at or above a path can meet it, so few pairs are tried."""
    anchored = defaultdict(list)
    for pattern in broad:
        anchored[_anchor(pattern)].append(pattern)
    for path in narrow:
        folder = _anchor(path)
        while True:
            for pattern in anchored.get(folder, ()):
                if pattern != path and globs.meet(pattern, path):
                    yield pattern, path
            if not folder:
                break
            folder = folder.rpartition("/")[0]


def _anchor(pattern: str) -> str:
    return globs.fixed_folder(pattern) if globs.is_glob(pattern) else pattern.rstrip("/").removesuffix(".")

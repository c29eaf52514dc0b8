"""Which topics name the same files. Grouped by path, so that a file named by all of them is one row."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from msgspec import Struct

from handoff_takeover.planning import globs


class Overlap(Struct):
    path: str
    topics: list[str]


def find(files: Mapping[str, Iterable[str]]) -> list[Overlap]:
    """`files` has the paths and globs that each topic names."""
    owners = _topics_by_path(files)
    groups = {path: set(topics) for path, topics in owners.items()}
    for broad, narrow in _meeting_pairs(owners, owners):
        # Two patterns with the same anchor are paired in both orders, and must make only one row.
        if _anchor(broad) != _anchor(narrow) or broad < narrow:
            groups[broad] |= owners[narrow]
    return [Overlap(path, sorted(topics)) for path, topics in sorted(groups.items()) if len(topics) > 1]


def trespasses(
    files: Mapping[str, Iterable[str]], avoid: Mapping[str, Iterable[str]]
) -> Iterator[tuple[str, str, str]]:
    """A topic, a file of it, and one other topic that says to avoid that file."""
    owners = _topics_by_path(files)
    avoiders = _topics_by_path(avoid)
    if not avoiders:
        return
    pairs = {(path, path) for path in owners.keys() & avoiders.keys()}
    pairs.update(_meeting_pairs(owners, avoiders))
    pairs.update((path, avoided) for avoided, path in _meeting_pairs(avoiders, owners))
    for path, avoided in sorted(pairs):
        first_two = set(sorted(avoiders[avoided])[:2])  # one of two is always another topic
        for topic in sorted(owners[path]):
            if others := first_two - {topic}:
                yield topic, path, min(others)


def _topics_by_path(files: Mapping[str, Iterable[str]]) -> dict[str, set[str]]:
    owners = defaultdict(set)
    for topic, paths in files.items():
        for path in paths:
            owners[path].add(topic)
    return owners


def _meeting_pairs(broad: Iterable[str], narrow: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Pairs that can name the same file, where the first is anchored at or above the second.

    Looking patterns up by their anchor saves trying every pair.
    """
    by_anchor = defaultdict(list)
    for pattern in broad:
        by_anchor[_anchor(pattern)].append(pattern)
    for path in narrow:
        for folder in _up_to_root(_anchor(path)):
            for pattern in by_anchor.get(folder, ()):
                if pattern != path and globs.overlap(pattern, path):
                    yield pattern, path


def _up_to_root(path: str) -> Iterator[str]:
    """`path` and each folder above it. The root is the empty string."""
    yield path
    while path:
        path = path.rpartition("/")[0]
        yield path


def _anchor(pattern: str) -> str:
    """The deepest path that holds all that `pattern` can name."""
    if globs.is_glob(pattern):
        return globs.fixed_folder(pattern)
    return pattern.rstrip("/").removesuffix(".")

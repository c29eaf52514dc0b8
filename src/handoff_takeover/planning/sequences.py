"""Which folders hold a sequence: migrations, ADRs, or other files of which each new one follows the last. Pure.

Two lanes that each add such a file merge without a conflict, and the result is wrong: two files have one number,
or two migrations have one parent.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache, cached_property
from itertools import pairwise
from pathlib import PurePosixPath

from handoff_takeover.planning import globs

_USUAL = re.compile(
    r"(.*/)?("
    r"(?<!doc/)(?<!docs/)migrations"  # Django, Prisma and many others. In the docs, those are guides
    r"|(alembic|migrations)/versions"
    r"|db/migrate"  # Rails
    r"|db/migration"  # Flyway
    r"|adrs?|(docs?|architecture)/decisions"
    r")",
    re.I,
)
_ALEMBIC_TEMPLATE = "script.py.mako"  # it stands beside `versions`, whatever their folder is called
_NO_MEMBER = re.compile(r"[._].*|(readme|index|template)(\..*)?", re.I)  # such as `__init__.py`
_NUMBER = re.compile(r"[Vv](\d+(?:[._]\d+)*)__|(?:adr-)?(\d+)(?:[-_ ]|\.\D)", re.I)
_DATE = re.compile(r"(19|20)\d\d(\D|[01]\d)|\d\d?[-_.]\d\d?[-_.]\d")


class Sequences:
    def __init__(self, listed: Collection[str] | None, files: Callable[[], Iterable[str]]) -> None:
        """`listed` is `merge.serial`. `files` gives those of the target, and is called only if they matter."""
        self._listed = None if listed is None else list(map(_as_folder, listed))
        self._files = files
        self._is_sequence = cache(self._judge)  # a thousand topics may name one large folder

    def added_to_by(self, patterns: Iterable[str]) -> set[str]:
        """The sequences that a topic with these `files` is likely to add to.

        `shop/` may hold one, and so may `**`. That does not count, or every topic would wait for every other.
        """
        found: set[str] = set()
        for pattern in patterns:
            found.update(self._named_by(pattern))
        return found

    def members(self, paths: Iterable[str]) -> dict[str, set[str]]:
        """Those of these files that are in a sequence, by its folder. A member may be a folder itself, as in Prisma."""
        found = defaultdict(set)
        for path in paths:
            for folder, name in _folders_above(path):
                begins_one = self._listed is None and folder not in self._names and _begins_a_numbering(name)
                if begins_one or self._is_sequence(folder):
                    if not _NO_MEMBER.fullmatch(name):
                        found[folder].add(name)
                    break
        return dict(found)

    def with_the_number_of(self, folder: str, name: str) -> str:
        """Another member that has this one's number. `0003-tax.down.sql` only accompanies `0003-tax.up.sql`."""
        number = _number_of(name)
        stem = _without_endings(name)
        for other in sorted(self._names.get(folder, ())):
            if number and _number_of(other) == number and _without_endings(other) != stem:
                return other
        return ""

    def _named_by(self, pattern: str) -> Iterable[str]:
        is_glob = globs.is_glob(pattern)
        place = globs.fixed_folder(pattern) if is_glob else pattern.rstrip("/")
        if is_glob and (named := self._matching(pattern)):
            return named
        if f"{place}/versions" in self._names and self._is_sequence(f"{place}/versions"):
            return [f"{place}/versions"]
        if self._is_sequence(place):
            return [place]
        folder, _, name = place.rpartition("/")
        is_an_old_file = name in self._names.get(folder, ()) and place not in self._names
        return [] if is_an_old_file else self.members([place])

    def _matching(self, glob: str) -> list[str]:
        """For one such as `*/migrations/*.py`, which names them and leaves open where they are."""
        parts = glob.split("/")
        named = [folder for folder in self._existing if folder.rpartition("/")[2] in parts]
        return [folder for folder in named if globs.overlap(glob, f"{folder}/")]

    def _judge(self, folder: str) -> bool:
        if self._listed is not None:
            return any(_is_folder(pattern, folder) for pattern in self._listed)
        parent, _, name = folder.rpartition("/")
        if _USUAL.fullmatch(folder) or (name == "versions" and _ALEMBIC_TEMPLATE in self._names.get(parent, ())):
            return True
        return folder in self._names and _is_numbered(self._names[folder])

    @cached_property
    def _existing(self) -> list[str]:
        folders = [folder for folder in self._names if folder and self._is_sequence(folder)]
        return [folder for folder in folders if f"{folder}/versions" not in folders]

    @cached_property
    def _names(self) -> dict[str, set[str]]:
        """What each folder holds. The root is the empty string."""
        found: dict[str, set[str]] = defaultdict(set)
        for path in self._files():
            while path:
                path, _, name = path.rpartition("/")
                is_known = path in found
                found[path].add(name)
                if is_known:
                    break
        return dict(found)


def is_renumbered(path: str, named: str) -> bool:
    """Whether `path` is the file that a todo has named, with another number."""
    return re.sub(r"(?<=/)[Vv]?\d+", "", path) == re.sub(r"(?<=/)[Vv]?\d+", "", named)


def _without_endings(name: str) -> str:
    return re.sub(r"(\.[^\d.][\w-]*)+$", "", name)


def _number_of(name: str) -> str:
    """The running number that a name begins with, without leading zeros. Empty if it has none, or has a date."""
    found = _NUMBER.match(name)
    if not found or _DATE.match(name):
        return ""
    return (found[1] or found[2]).lstrip("0") or "0"


def _begins_a_numbering(name: str) -> bool:
    return bool(_NUMBER.match(name)) and _is_numbered([name])


def _is_numbered(names: Collection[str]) -> bool:
    members = [name for name in names if not _NO_MEMBER.fullmatch(name)]
    numbered = list(filter(_number_of, members))
    if 2 * len(numbered) <= len(members):
        return False
    if any(name[0] in "0VvAa" for name in numbered):
        return True
    # Plain numbers must run on. Those of tickets, or `404.html` and `500.html`, do not.
    numbers = sorted({int(_number_of(name)) for name in numbered})
    steps = [later - earlier for earlier, later in pairwise(numbers)]
    return numbers == [1] or 2 * steps.count(1) > len(steps)


def _folders_above(path: str) -> Iterator[tuple[str, str]]:
    """From the innermost, each with the name in it that leads to `path`. The root is none of them."""
    folder, _, name = path.rpartition("/")
    while folder:
        yield folder, name
        folder, _, name = folder.rpartition("/")


def _as_folder(listed: str) -> str:
    """People also write `db/changes/` or `db/changes/*.sql`."""
    path = PurePosixPath(listed.replace("\\", "/"))
    names_the_files = path.name == "**" or (path.name.startswith("*") and path.suffix)
    return str(path.parent if names_the_files else path)


def _is_folder(pattern: str, folder: str) -> bool:
    if folder == pattern:
        return True
    return globs.is_glob(pattern) and globs.covers(pattern, folder)

"""Whether two files, folders or globs can name the same file, whether or not it exists."""

import re
from collections.abc import Callable, Iterable, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache

_ROUTE = re.compile(r"(?<![^/])\[\[?[\w.]+\]\]?(?=/|\.\w+$|$)")  # `app/[id]/page.tsx` is a file
_WILD = re.compile(r"[*?]|\{.*,.*\}|\[.+\]")
_TOKEN = re.compile(r"\[[!^]?\]?[^\]]*\]|.", re.S)
_BRACES = re.compile(r"\{([^{}]*,[^{}]*)\}")
_MOST_ALTERNATIVES = 64


@lru_cache(maxsize=65536)
def is_glob(pattern: str) -> bool:
    return bool(_WILD.search(pattern) and _WILD.search(_ROUTE.sub("", pattern)))


def fixed_folder(pattern: str) -> str:
    """The folder that holds all that a glob can match. Empty for the root."""
    parts = pattern.split("/")
    first = next((n for n, part in enumerate(parts) if is_glob(part) or "{" in part), len(parts))
    return "/".join(parts[:first])


def covers(pattern: str, path: str) -> bool:
    """Whether the file at `path` is `pattern`, lies in it, or matches it."""
    if pattern in (".", "./") or f"{path}/".startswith(pattern.rstrip("/") + "/"):
        return True
    return is_glob(pattern) and any(each.match(path) for each in _compiled(pattern))


@lru_cache(maxsize=4096)
def _compiled(pattern: str) -> list[re.Pattern[str]]:
    from wcmatch import glob

    wanted = [_spell_routes(each) + ("**" if each.endswith("/") else "") for each in _alternatives(pattern)]
    return [re.compile(each) for each in glob.translate(wanted, flags=glob.GLOBSTAR | glob.DOTGLOB)[0]]


def meet(one: str, other: str) -> bool:
    if (covers(one, other.rstrip("/")) and not is_glob(other)) or (covers(other, one.rstrip("/")) and not is_glob(one)):
        return True
    if not (is_glob(one) or is_glob(other)):
        return False
    if any(not is_glob(a) and covers(a, fixed_folder(b)) for a, b in ((one, other), (other, one))):
        return True
    return any(_paths_meet(a, b) for a in _segments(one) for b in _segments(other))


def any_meet(these: Iterable[str], those: Sequence[str]) -> bool:
    return any(meet(one, other) for one in these for other in those)


def _spell_routes(pattern: str) -> str:
    return _ROUTE.sub(lambda found: found[0].replace("[", "[[]"), pattern)


def _alternatives(pattern: str) -> list[str]:
    todo, done = [pattern], []
    while todo:
        each = todo.pop()
        if not (found := _BRACES.search(each)):
            done.append(each)
        else:
            choices = found[1].split(",") if len(todo) + len(done) < _MOST_ALTERNATIVES else ["*"]
            todo += [each[: found.start()] + choice + each[found.end() :] for choice in choices]
    return done


def _segments(pattern: str) -> list[list[str]]:
    name = pattern.rpartition("/")[2]
    is_folder = not name or not (is_glob(pattern) or "." in name or name != name.lower())
    whole = f"{pattern.rstrip('/')}/**" if is_folder else pattern
    return [_spell_routes(each).split("/") for each in _alternatives(whole)]


def _paths_meet(one: list[str], other: list[str]) -> bool:
    return _sequences_meet(one, other, "**", _names_meet)


def _names_meet(one: str, other: str) -> bool:
    return one == other or _sequences_meet(_TOKEN.findall(one), _TOKEN.findall(other), "*", _letters_meet)


def _letters_meet(one: str, other: str) -> bool:
    if len(one) == len(other) == 1:
        return one == other or "?" in (one, other)
    patterns = [token.replace("[^", "[!") for token in (one, other)]
    return any(all(fnmatchcase(letter, pattern) for pattern in patterns) for letter in f"{one}{other}_0az")


def _sequences_meet(one: Sequence[str], other: Sequence[str], star: str, same: Callable[[str, str], bool]) -> bool:
    """Walk both patterns at once. A star may match nothing, or swallow what the other side needs next."""
    todo, seen = [(0, 0)], set()
    while todo:
        i, j = place = todo.pop()
        if place == (len(one), len(other)):
            return True
        if place in seen or i > len(one) or j > len(other):
            continue
        seen.add(place)
        a, b = (one[i] if i < len(one) else None), (other[j] if j < len(other) else None)
        if star in (a, b):
            todo += [(i + 1, j), (i, j + 1)]
        elif a is not None and b is not None and same(a, b):
            todo.append((i + 1, j + 1))
    return False

"""Whether two files, folders or globs can name the same file, whether or not it exists."""

import re
from collections.abc import Callable, Iterable, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from itertools import product

_ROUTE = re.compile(r"(?<![^/])\[\[?[\w.]+\]\]?(?=/|\.\w+$|$)")  # `app/[id]/page.tsx` is a file
_WILD = re.compile(r"[*?]|\{.*,.*\}|\[.+\]")
_TOKEN = re.compile(r"\[[!^]?\]?[^\]]*\]|.", re.S)  # a class such as `[a-z]`, or one character
_BRACE_GROUPS = re.compile(r"\{[^/]*\}|\{[^{}]*\}")
_SHELL_SYNTAX = re.compile(r"[\\$.]")  # bracex follows Bash, where `\{`, `${a,b}` and `{1..9}` are special
_MOST_ALTERNATIVES = 256


@lru_cache(maxsize=65536)
def is_glob(pattern: str) -> bool:
    return bool(_WILD.search(pattern) and _WILD.search(_ROUTE.sub("", pattern)))


def fixed_folder(pattern: str) -> str:
    """The folder that holds all that a glob can match. Empty for the root."""
    fixed = []
    for part in pattern.split("/"):
        if is_glob(part) or "{" in part:
            break
        fixed.append(part)
    return "/".join(fixed)


def covers(pattern: str, path: str) -> bool:
    """Whether the file at `path` is `pattern`, lies in it, or matches it."""
    if pattern in (".", "./") or f"{path}/".startswith(pattern.rstrip("/") + "/"):
        return True
    return is_glob(pattern) and any(regex.match(path) for regex in _compile(pattern))


@lru_cache(maxsize=4096)
def _compile(pattern: str) -> list[re.Pattern[str]]:
    from wcmatch import glob

    alternatives = [f"{each}**" if each.endswith("/") else each for each in _alternatives(pattern)]
    regexes, _ = glob.translate(alternatives, flags=glob.GLOBSTAR | glob.DOTGLOB)
    return [re.compile(regex) for regex in regexes]


def overlap(one: str, other: str) -> bool:
    """Whether some file, which need not exist, is covered by both."""
    if not is_glob(one):
        return _path_meets(one, other)
    if not is_glob(other):
        return _path_meets(other, one)
    return _patterns_meet(one, other)


def any_covers(patterns: Iterable[str], path: str) -> bool:
    return any(covers(pattern, path) for pattern in patterns)


def any_overlap(these: Iterable[str], those: Sequence[str]) -> bool:
    return any(overlap(one, other) for one in these for other in those)


def _path_meets(path: str, pattern: str) -> bool:
    """`path` is a file or a folder. `pattern` may be a glob as well."""
    if covers(pattern, path.rstrip("/")):
        return True
    if not is_glob(pattern):
        return covers(path, pattern.rstrip("/"))
    return covers(path, fixed_folder(pattern)) or _patterns_meet(path, pattern)


def _escape_routes(pattern: str) -> str:
    """Keep the `[id]` of a route from being read as a class of letters."""
    return _ROUTE.sub(lambda found: found[0].replace("[", "[[]"), pattern)


@lru_cache(maxsize=4096)
def _alternatives(pattern: str) -> list[str]:
    """The globs without braces that `pattern` stands for. If there are too many, a star stands for the braces."""
    import bracex

    try:
        expanded = bracex.expand(_SHELL_SYNTAX.sub(r"\\\g<0>", pattern), limit=_MOST_ALTERNATIVES)
    except (bracex.ExpansionLimitException, RecursionError):
        expanded = [_BRACE_GROUPS.sub("*", pattern)]
    return [_escape_routes(each) for each in expanded]


def _looks_like_folder(pattern: str) -> bool:
    """It need not exist yet, so its name must tell: `src/api` is a folder, and `api.py` and `Makefile` are not."""
    name = pattern.rpartition("/")[2]
    if not name:
        return True
    return not is_glob(pattern) and "." not in name and name == name.lower()


def _split_alternatives(pattern: str) -> list[list[str]]:
    """Each alternative of `pattern`, as the names between its slashes."""
    if _looks_like_folder(pattern):
        pattern = f"{pattern.rstrip('/')}/**"
    return [each.split("/") for each in _alternatives(pattern)]


def _patterns_meet(one: str, other: str) -> bool:
    """A path is a sequence of names, with `**` for its star. A name is a sequence of letters, with `*`."""
    pairs = product(_split_alternatives(one), _split_alternatives(other))
    return any(_sequences_meet(these, those, "**", _names_meet) for these, those in pairs)


def _names_meet(one: str, other: str) -> bool:
    return one == other or _sequences_meet(_TOKEN.findall(one), _TOKEN.findall(other), "*", _letters_meet)


def _letters_meet(one: str, other: str) -> bool:
    """Each is a letter, a `?`, or a class such as `[a-z]`."""
    if len(one) == len(other) == 1:
        return one == other or "?" in (one, other)
    samples = f"{one}{other}_0az"  # the letters that the classes name, and a few more for negated ones
    return any(_matches_letter(one, letter) and _matches_letter(other, letter) for letter in samples)


def _matches_letter(token: str, letter: str) -> bool:
    return fnmatchcase(letter, token.replace("[^", "[!"))


def _sequences_meet(one: Sequence[str], other: Sequence[str], star: str, same: Callable[[str, str], bool]) -> bool:
    """Walk both patterns at once, and see whether both can reach their ends together."""
    todo = [(0, 0)]  # how far the walk has come in each
    seen = set()
    while todo:
        i, j = todo.pop()
        if (i, j) in seen or i > len(one) or j > len(other):
            continue
        if (i, j) == (len(one), len(other)):
            return True
        seen.add((i, j))
        next_items = [*one[i : i + 1], *other[j : j + 1]]  # a pattern that has ended gives none
        if star in next_items:  # a star may end here, or swallow what the other side needs next
            todo += [(i + 1, j), (i, j + 1)]
        elif len(next_items) == 2 and same(one[i], other[j]):
            todo.append((i + 1, j + 1))
    return False

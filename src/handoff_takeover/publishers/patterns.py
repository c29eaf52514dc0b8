"""Whether a tool's patterns take in a file."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import PurePosixPath

from handoff_takeover.publishers.project import Project, join, relative


def is_match(pattern: str, path: str) -> bool:
    return any(regex.match(path) for regex in _compile(pattern))


@cache
def _compile(pattern: str) -> list[re.Pattern[str]]:
    from wcmatch import glob

    regexes, _ = glob.translate(pattern, flags=glob.GLOBSTAR | glob.DOTGLOB | glob.BRACE, limit=0)
    return [re.compile(regex) for regex in regexes]


def covers(patterns: Sequence[str], path: str, *, otherwise: bool = False) -> bool:
    """By patterns as in a .gitignore. The last that matches the file decides, or else that of its nearest folder.

    Cargo and the tools in Python read them so. For git, an excluded folder is final, so this errs towards publishing.
    """
    for place in on_the_way(path):
        for line in map(str.strip, reversed(patterns)):
            if not line or line.startswith("#") or (line.endswith("/") and place == path):
                continue
            pattern = line.removeprefix("!").rstrip("/")
            if is_match(pattern.lstrip("/") if "/" in pattern else f"**/{pattern}", place):
                return not line.startswith("!")
    return otherwise


def on_the_way(path: str) -> list[str]:
    """The file and the folders that hold it, innermost first."""
    return [path, *map(str, PurePosixPath(path).parents[:-1])]


def anchored(globs: Iterable[str]) -> list[str]:
    """Globs that count from the tool's folder, spelled for `covers`. A folder stands for each file in it."""
    patterns = []
    for each in globs:
        sign = "!" if each.startswith("!") else ""
        path = each.removeprefix("!").lstrip("/")
        if sign and "/" not in each:  # in npm's `files`, such a name is taken back at any depth
            path = f"**/{path}"
        patterns += [f"{sign}/{join(path)}", f"{sign}/{join(path, '**')}"]
    return patterns


def is_ignored(project: Project, log: str, patterns_in: Callable[[str], list[str]]) -> bool:
    """By the patterns of each folder on the way down to the log, whose path counts from the root."""
    verdict = False
    for folder in project.above():
        verdict = covers(patterns_in(folder), relative(log, folder), otherwise=verdict)
    return verdict


def is_gitignored(project: Project, log: str) -> bool:
    return is_ignored(project, log, lambda folder: project.read(join(folder, ".gitignore")).splitlines())

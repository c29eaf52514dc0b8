"""Reading from a failed command's output what it lacked for being confined. It is never run unconfined to find out."""

import os
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from handoff_takeover.sandbox.policy import Policy

_REFUSED = re.compile(
    r"permission denied|not permitted|EACCES|EPERM|AccessDenied|os error 13|Errno 13"
    r"|拒絕不符權限",  # as the C library says it in Traditional Chinese
    re.I,
)
_REFUSED_BY_SQLITE = re.compile(r"unable to open database file|readonly database")  # it never names the file
_PATH = re.compile(
    r"""['"`‘“]([/~][^'"`’”\n]+)['"`’”]"""  # in quotes
    r"|(?<![\w.:/'\"`‘“-])(/[^:'\"`\n]+?)(?=: | \(|\.?$|,)"  # or up to the words that follow it
)
_LINES_BEFORE = 4  # Cargo and uv name the path first, and the cause further down
_MAKING_A_FOLDER = re.compile(r"mkdir|makedirs|directory", re.I)
_SET_BY_ANY_SHELL = {"_", "OLDPWD", "PWD", "SHLVL"}
_MOST = 5  # of each kind


class Lacks(NamedTuple):
    """What to add under `[sandbox]`, by key."""

    write: list[str]
    read: list[str]
    env: list[str]


def find(output: str, policy: Policy, withheld: Collection[str]) -> Lacks:
    """`withheld` are the names of the user's variables that the command did not get."""
    write = []
    read = []
    for path, words in _refused_paths(output):
        if not policy.may_read(path):
            read.append(_spelled(path))
        elif not policy.may_write(path) and _could_be_opened(path):
            write.append(_to_open(path, policy, is_folder=bool(_MAKING_A_FOLDER.search(words))))
    named = set(re.findall(r"\w+", output)).intersection(withheld) - _SET_BY_ANY_SHELL
    return Lacks(_first_few(write), _first_few(read), _first_few(sorted(named)))


def is_refused_without_a_path(output: str) -> bool:
    return bool(_REFUSED_BY_SQLITE.search(output) or (_REFUSED.search(output) and not any(_refused_paths(output))))


def _refused_paths(output: str) -> Iterator[tuple[Path, str]]:
    """Each with the lines around it. A line may begin with the program's own path, so its last path counts."""
    lines = output.splitlines()
    for number, line in enumerate(lines):
        if not _REFUSED.search(line):
            continue
        nearby = lines[max(0, number - _LINES_BEFORE) : number + 1]
        for candidate in reversed(nearby):
            if names := _PATH.findall(candidate[-1000:]):
                yield Path(os.path.realpath(os.path.expanduser("".join(names[-1])))), "\n".join(nearby)
                break


def _could_be_opened(path: Path) -> bool:
    """If the user cannot write it either, confinement is not the cause. And git's own files are never offered."""
    nearest = next(place for place in (path, *path.parents) if os.path.exists(place))
    return os.access(nearest, os.W_OK) and ".git" not in path.parts


def _to_open(path: Path, policy: Policy, *, is_folder: bool) -> str:
    """A file's whole folder, since programs also write beside a file. But not the home or the checkout."""
    if is_folder or os.path.isdir(path):
        return f"{_spelled(path)}/"
    if any(guarded.is_relative_to(path.parent) for guarded in policy.guarded):
        return _spelled(path)
    return f"{_spelled(path.parent)}/"


def _spelled(path: Path) -> str:
    """So that the line also suits a teammate's machine."""
    home = Path.home().resolve()
    return f"~/{path.relative_to(home)}" if home in path.parents else str(path)


def _first_few(names: list[str]) -> list[str]:
    return list(dict.fromkeys(names))[:_MOST]

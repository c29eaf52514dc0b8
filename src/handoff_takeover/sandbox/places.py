"""Turning the lists of `places.toml`, and the user's own, into a policy for this machine."""

import os
import shutil
import stat
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from handoff_takeover.errors import HandoffError
from handoff_takeover.phrases import phrase
from handoff_takeover.sandbox.policy import Policy


def policy(write: Iterable[Path], read: Iterable[Path], guarded: Iterable[Path]) -> Policy:
    """`write` and `read` are what a command may do besides the usual. Whatever it may write, it may also read."""
    write = _real(write)
    read = _real(read)
    guarded = [path for path in _real(guarded) if path not in write]
    usual = _real([temp_folder(), *map(Path, _places()["temp"]), *_caches()])
    hidden = [path for path in _hidden() if path not in write and not any(map(path.is_relative_to, read))]
    return Policy([*(path for path in usual if path not in guarded), *write], guarded, hidden, read)


def readable_logins() -> list[Path]:
    return list(filter(None, map(expand, _places()["readable_logins"])))


def temp_folder() -> Path:
    folder = os.environ.get("TMPDIR", "")
    return Path(folder if os.path.isdir(folder) else "/tmp").resolve()


def expand(name: str) -> Path | None:
    """The path for an entry such as `$CARGO_HOME/git`. None if its variable does not name a folder."""
    if name.startswith("$"):
        variable, _, rest = name.removeprefix("$").partition("/")
        value = os.environ.get(variable) or _places()["defaults"].get(variable, "")
        if not value:
            return None
        name = os.path.join(value.partition(os.pathsep)[0], rest)  # GOPATH may be a list
    path = Path(os.path.expanduser(name))
    return path if path.is_absolute() else None


def names_a_folder(name: str) -> bool:
    """What a path of the user's is taken for, if it does not exist."""
    return name.endswith("/") or not Path(name).suffix


def make(path: Path, *, is_folder: bool) -> None:
    """The kernel can only open a path that exists. If it cannot be made, the command that needs it says so."""
    if os.path.lexists(path):
        return
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        if is_folder:
            path.mkdir()
        else:
            path.touch()


def make_own_folder(folder: Path) -> None:
    """In temp, another user could have made it first."""
    folder.mkdir(mode=0o700, exist_ok=True)
    found = folder.lstat()
    if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.getuid():
        raise HandoffError(phrase("{folder} is not yours", folder=folder), phrase("set TMPDIR to another folder"))


def _caches() -> Iterator[Path]:
    for program, names in _places()["caches"].items():
        is_installed = _is_installed(program, os.environ.get("PATH", os.defpath))
        for name in names:
            if path := expand(name):
                if is_installed:
                    make(path, is_folder=name.endswith("/"))
                yield path


def _hidden() -> list[Path]:
    """A store's files may be links into a repository of dotfiles, so where they lead is hidden too."""
    stores = _real(filter(None, map(expand, _places()["hidden"])))
    links = [path for store in stores if os.path.isdir(store) for path in store.glob("*") if path.is_symlink()]
    return [path for path in _real([*stores, *links]) if not path.is_char_device()]  # as /dev/null, to switch one off


def _real(paths: Iterable[Path]) -> list[Path]:
    """Those that exist, each once, and with no link in it."""
    return [Path(path) for path in dict.fromkeys(os.path.realpath(path) for path in paths if os.path.exists(path))]


@cache
def _is_installed(program: str, search_path: str) -> bool:
    return bool(shutil.which(program, path=search_path))


@cache
def _places() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))

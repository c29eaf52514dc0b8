"""The secret values that a builder's code can see: in the files that we copy, and in the user's variables.

They are masked in all that agents and checks hand to us, and refused in all that would enter git.
"""

import json
import os
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path
from typing import TypeVar, cast
from urllib.parse import quote

from msgspec import Struct
from msgspec.structs import asdict, replace

from handoff_takeover import files
from handoff_takeover.config import Config
from handoff_takeover.core import copied_files
from handoff_takeover.git.runner import Git
from handoff_takeover.git.working_tree import is_cache
from handoff_takeover.logs import lint
from handoff_takeover.sandbox import places, secrets

MASK = "[secret]"
LEFT_OUT = "(left out, since it seems to hold a credential)"
_READABLE_IN_THE_CHECKOUT = (".env*", ".claude/settings.local.json")  # whether or not they are copied

Value = TypeVar("Value")


class Secrets:
    def __init__(self, git: Git, config: Config, tip: Callable[[], str]) -> None:
        """`tip` gives the target's."""
        self._git = git
        self._config = config
        self._tip = tip
        self._read: dict[Path, str] = {}  # the signature of each file when we read it
        self._candidates = frozenset(secrets.in_variables(os.environ))
        self._is_on_the_target: dict[str, bool] = {}

    def are_in(self, text: str) -> bool:
        return any(self._spellings_in(text))

    def may_hold_a_credential(self, text: str) -> bool:
        """For a log's words: one of the user's own values, or anything that looks like a credential."""
        return any(lint.credentials(text)) or self.are_in(text)

    def mask(self, text: str) -> str:
        return _masked(text, list(self._spellings_in(text)))

    def mask_bytes(self, data: bytes) -> bytes:
        return self.mask(data.decode(errors="surrogateescape")).encode(errors="surrogateescape")

    def mask_file(self, file: Path) -> None:
        """Its time stays, since that tells when a program last wrote to it."""
        if not file.is_file() or not self._values():
            return
        data = file.read_bytes()
        masked = self.mask_bytes(data)
        if masked != data:
            before = file.stat()
            files.replace(file, masked)
            os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))

    def mask_document(self, document: Value) -> Value:
        """A copy with each text in it masked. This comes before any text is cut short or escaped for a page."""
        found = list(self._spellings_in("\n".join(_texts_in(document))))
        return cast(Value, _with_masked(document, found)) if found else document

    def watch(self, copied: list[str]) -> None:
        """These files are about to be copied into a worktree. Some may be new since the run began."""
        self._files = list(dict.fromkeys([*self._files, *self._worth_reading(copied)]))

    def _spellings_in(self, text: str) -> Iterator[str]:
        for value in self._values():
            spellings = {value, json.dumps(value)[1:-1], quote(value, safe="", errors="replace")}
            found = [spelling for spelling in spellings if spelling in text]
            if found and not self._is_public(value):
                yield from found

    def _values(self) -> frozenset[str]:
        """A value that the user has since replaced is still in the older worktrees, so none is forgotten."""
        for file in self._files:
            signature = files.signature(os.path.realpath(file))
            if self._read.get(file) != signature:
                self._candidates |= secrets.in_file(file)
                self._read[file] = signature
        return self._candidates

    @cached_property
    def _files(self) -> list[Path]:
        root = self._git.folder
        uncopied = [str(file) for pattern in _READABLE_IN_THE_CHECKOUT for file in root.glob(pattern)]
        uncopied += map(str, places.readable_logins())
        return self._worth_reading([*copied_files.asked_for(self._git, self._config), *uncopied])

    def _worth_reading(self, paths: list[str]) -> list[Path]:
        found = [self._git.folder / path for path in paths if not is_cache(path)]
        return [file for file in found if os.access(file, os.R_OK)]

    def _is_public(self, value: str) -> bool:
        """A value that the target has already, as in `.env.example`, is no secret."""
        if value not in self._is_on_the_target:
            search = ("grep", "--quiet", "--fixed-strings", "-f", "-", self._tip() or "HEAD", "--")
            # Git would take each line for a pattern, and one common line would be enough.
            self._is_on_the_target[value] = "\n" not in value and not self._git.attempt(*search, stdin=value).status
        return self._is_on_the_target[value]


def _masked(text: str, spellings: list[str]) -> str:
    for spelling in sorted(spellings, key=len, reverse=True):  # one may be a part of another
        text = text.replace(spelling, MASK)
    return text


def _texts_in(value: object) -> Iterator[str]:
    match value:
        case str():
            yield value
        case list() | tuple():
            for item in value:
                yield from _texts_in(item)
        case dict():
            yield from _texts_in(list(value.values()))
        case Struct():
            yield from _texts_in(asdict(value))


def _with_masked(value: object, spellings: list[str]) -> object:
    match value:
        case str():
            return _masked(value, spellings)
        case list():
            return [_with_masked(item, spellings) for item in value]
        case tuple():
            build = getattr(value, "_make", tuple)  # a named tuple stays one
            return build(_with_masked(item, spellings) for item in value)
        case dict():
            return {key: _with_masked(item, spellings) for key, item in value.items()}
        case Struct():
            return replace(value, **{name: _with_masked(item, spellings) for name, item in asdict(value).items()})
    return value

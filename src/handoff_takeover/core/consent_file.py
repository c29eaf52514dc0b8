"""`consent.json`: what the user has agreed to on this machine."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import msgspec

from handoff_takeover import files
from handoff_takeover.core.guards import Guards
from handoff_takeover.errors import UsageError
from handoff_takeover.phrases import Words, phrase
from handoff_takeover.text import digest


class Command(NamedTuple):
    """Something to agree to: a command, or a setting as it is written."""

    source: Words
    text: str


class _Stored(msgspec.Struct):
    format: int = 1
    hashes: set[str] = set()
    guards: Guards | None = None


class Consent:
    def __init__(self, home: Path) -> None:
        self.path = home / "consent.json"
        self._cached = "", _Stored()  # with the file's signature

    @property
    def guards(self) -> Guards | None:
        """As they stood when the user last agreed, or made them stronger."""
        return self._read().guards

    def missing(self, commands: Iterable[Command]) -> list[Command]:
        return [command for command in commands if digest(command.text) not in self._read().hashes]

    def grant(self, commands: Iterable[Command], guards: Guards | None = None) -> None:
        hashes = {digest(command.text) for command in commands}
        with files.Lock(self.path.with_suffix(".lock")):
            known = self._read()
            wanted = _Stored(hashes=known.hashes | hashes, guards=guards or known.guards)
            if wanted != known:
                files.replace(self.path, msgspec.json.encode(wanted))

    def _read(self) -> _Stored:
        signature = files.signature(self.path)
        if not signature:
            return _Stored()
        if signature != self._cached[0]:
            try:
                self._cached = signature, msgspec.json.decode(self.path.read_bytes(), type=_Stored)
            except msgspec.MsgspecError:
                message = phrase("{path} cannot be read", path=self.path)
                raise UsageError(message, phrase("delete it; you will be asked again")) from None
        return self._cached[1]

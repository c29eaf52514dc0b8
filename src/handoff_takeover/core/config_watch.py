"""Noticing that `handoff.toml` has changed under a run that watches.

A takeover has one config from its start to its end. When the file changes, nothing new starts and nothing lands. Once
the steps that are under way have ended, the run begins again with the new settings.
"""

import time

from handoff_takeover import config, files
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.errors import UsageError
from handoff_takeover.git import repository
from handoff_takeover.waits import waits


class ConfigWatch:
    def __init__(self, ws: Workspace, *, is_on: bool) -> None:
        self.ws = ws
        self.is_on = is_on
        self.error: UsageError | None = None  # why the file cannot be read as it is now
        self._branch = repository.current_branch(ws.git) if is_on else ""
        self._signature: str | None = None
        self._changed_at = 0.0
        self._differs = False

    def has_changed(self) -> bool:
        """Checking out another branch changes the file too, but the user has not chosen new settings by that."""
        if not self.is_on:
            return False
        with self.ws.journal.guard:
            self._read()
            return self._differs and repository.current_branch(self.ws.git) == self._branch

    def is_ready_to_load(self) -> bool:
        """An editor may save in two steps, so the file must have stayed as it is for a moment."""
        return self.has_changed() and not self.error and time.monotonic() > self._changed_at + waits().settle

    def _read(self) -> None:
        signature = files.signature((self.ws.root / config.FILE).resolve())
        if signature == self._signature:
            return
        self._signature = signature
        self._changed_at = time.monotonic()
        try:
            self._differs = config.load(self.ws.root) != self.ws.config
            self.error = None
        except UsageError as error:
            self._differs = True
            self.error = error

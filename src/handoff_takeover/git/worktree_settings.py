"""The settings that our git commands get in every worktree but the user's checkout."""

import os
import tempfile
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from handoff_takeover.git import config
from handoff_takeover.git.runner import NO_HOOK_FILES, Git


class ConfiguredHook(NamedTuple):
    """From git 2.54, a hook need not be a file."""

    name: str
    events: list[str]
    command: str


class WorktreeSettings:
    def __init__(self, checkout: Path, lanes_folder: Path) -> None:
        self._checkout = checkout
        self._lanes_folder = lanes_folder
        self._file_mode = ""

    def __call__(self, worktree: Path) -> tuple[str, ...]:
        """No hook runs there, since a builder may have written what it runs. `core/git_hooks.py` runs those."""
        settings = [NO_HOOK_FILES, *(f"hook.{hook.name}.enabled=false" for hook in self.configured_hooks)]
        if worktree.is_relative_to(self._lanes_folder):
            # The user's `core.fileMode` speaks of their checkout. Where it is off, git would miss a builder's `chmod`.
            self._file_mode = self._file_mode or _probe_file_mode(self._lanes_folder)
            settings += filter(None, [self._file_mode])
        return tuple(settings)

    @cached_property
    def configured_hooks(self) -> list[ConfiguredHook]:
        events: dict[str, list[str]] = {}
        commands = {}
        for key, value in config.matching(Git(self._checkout), r"^hook\..*\.(event|command)$"):
            name, _, field = key.removeprefix("hook.").rpartition(".")
            if field == "event":
                events.setdefault(name, []).append(value)
            else:
                commands[name] = value
        return [ConfiguredHook(name, events[name], commands.get(name, "")) for name in events]


def _probe_file_mode(folder: Path) -> str:
    """Whether that disk keeps the executable bit, as a setting. Empty while we cannot write there."""
    try:
        with tempfile.TemporaryFile(dir=folder) as file:
            seen = []
            for mode in (0o700, 0o600):
                os.fchmod(file.fileno(), mode)
                seen.append(os.fstat(file.fileno()).st_mode & 0o100)
    except OSError:
        return ""
    return "core.fileMode=true" if seen == [0o100, 0] else "core.fileMode=false"

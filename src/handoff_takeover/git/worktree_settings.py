"""The settings that our git commands get in every worktree but the user's checkout."""

import os
import re
import tempfile
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from handoff_takeover.git import config, filters
from handoff_takeover.git.runner import NO_HOOK_FILES, Git

_HOOK_KEYS = r"hook\..*\.(event|command)"


class ConfiguredHook(NamedTuple):
    """From git 2.54, a hook need not be a file."""

    name: str
    events: list[str]
    command: str


class WorktreeSettings:
    def __init__(self, checkout: Path, lanes_folder: Path, confine: Callable[[Path], list[str]]) -> None:
        """`confine` gives the words that go before a filter in a worktree."""
        self._checkout = checkout
        self._confine = confine
        self._lanes_folder = lanes_folder
        self._file_mode = ""

    def __call__(self, worktree: Path) -> tuple[str, ...]:
        """No hook runs there, since a builder may have written what it runs. `core/git_hooks.py` runs those."""
        settings = [NO_HOOK_FILES, *(f"hook.{hook.name}.enabled=false" for hook in self.configured_hooks)]
        if worktree.is_relative_to(self._lanes_folder):
            # The user's `core.fileMode` speaks of their checkout. Where it is off, git would miss a builder's `chmod`.
            self._file_mode = self._file_mode or _probe_file_mode(self._lanes_folder)
            settings += filter(None, [self._file_mode])
        if worktree != self._checkout:
            settings += self._confined_filters(worktree)
        return tuple(settings)

    @cached_property
    def configured_hooks(self) -> list[ConfiguredHook]:
        events: dict[str, list[str]] = {}
        commands = {}
        for key, value in self._configured(_HOOK_KEYS):
            name, _, field = key.removeprefix("hook.").rpartition(".")
            if field == "event":
                events.setdefault(name, []).append(value)
            else:
                commands[name] = value
        return [ConfiguredHook(name, events[name], commands.get(name, "")) for name in events]

    def _confined_filters(self, worktree: Path) -> list[str]:
        in_force = dict(self._configured(filters.KEYS))
        commands = {key: command for key, command in in_force.items() if filters.may_run_project_code(command)}
        prefix = self._confine(worktree) if commands else []
        if not prefix:
            return []
        return [filters.confined(key, command, prefix) for key, command in commands.items()]

    def _configured(self, keys: str) -> list[tuple[str, str]]:
        return [(key, value) for key, value in self._commands_in_config if re.fullmatch(keys, key)]

    @cached_property
    def _commands_in_config(self) -> list[tuple[str, str]]:
        return config.matching(Git(self._checkout), f"^({_HOOK_KEYS}|{filters.KEYS})$")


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

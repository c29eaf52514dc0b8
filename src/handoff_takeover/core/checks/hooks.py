"""Keeping the user's git hooks theirs.

All worktrees share the hooks. When a builder that is not confined runs `pre-commit install`, they come to point into
its worktree. Once we remove that worktree, the user can no longer commit, or commits unchecked. So we note the hooks
before a builder starts, and put back afterwards those that have come to need a worktree of ours.

A hook's *value* is its text, or where it links to. The setting that names another folder of hooks is treated as a hook.
"""

import json
import os
import re
from pathlib import Path

from handoff_takeover import files
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.phrases import phrase

_SETTING = "core.hooksPath"
_LINK = "link:"


def remember(ws: Workspace) -> None:
    with files.Lock(ws.home / "hooks.lock"):
        remembered = _remembered(ws)
        values = _current(ws)
        for name in _needing_a_worktree(ws, values, remembered):
            values[name] = remembered.get(name, "")
        if values != remembered:
            files.replace(ws.home / "hooks.json", json.dumps({"format": 1, "hooks": values}).encode())


def repair(ws: Workspace) -> None:
    """Put back each hook that needs a worktree of ours. A new one is pointed at the user's checkout, or removed."""
    has_removed_one = False
    with files.Lock(ws.home / "hooks.lock"):
        remembered = _remembered(ws)
        values = _current(ws)
        for name in _needing_a_worktree(ws, values, remembered):
            mended = remembered.get(name) or _pointed_at_checkout(ws, values[name])
            _write(ws, name, mended)
            has_removed_one |= not mended
    if has_removed_one and not ws.state.ended:
        message = phrase("`setup` installs git hooks that your checkout could not run, so lanes commit without them")
        ws.journal.note_once("hooks removed", message, phrase("run that setup in your own checkout once"))


def _needing_a_worktree(ws: Workspace, values: dict[str, str], remembered: dict[str, str]) -> list[str]:
    names = [name for name, value in values.items() if _our_worktrees(ws).search(value)]
    setting = values[_SETTING]
    has_changed = setting != remembered.get(_SETTING, setting)
    if has_changed and _SETTING not in names and _is_filled_only_in_a_worktree(ws, setting):
        names.append(_SETTING)
    return names


def _is_filled_only_in_a_worktree(ws: Workspace, folder: str) -> bool:
    """Husky names one relative folder of hooks for every checkout, and fills it only in the one that it ran in."""
    if not folder or os.path.isabs(folder):
        return False
    made = (file for worktree in ws.lanes_folder.path.glob("*") for file in (worktree / folder).glob("*"))
    return any(not os.path.lexists(ws.root / folder / file.name) for file in made)


def _pointed_at_checkout(ws: Workspace, value: str) -> str:
    """Empty if the checkout lacks what the hook runs, as when `setup` never ran there: it would fail every commit."""
    ours = _our_worktrees(ws)
    needed = re.findall(rf"{ours.pattern}/([^\s'\"]+)", value)
    pointed = ours.sub(lambda _: str(ws.root), value)
    if pointed != value and all((ws.root / path).exists() for path in needed):
        return pointed
    return ""


def _our_worktrees(ws: Workspace) -> re.Pattern[str]:
    return re.compile(rf"{re.escape(str(ws.lanes_folder.path))}/[^/\s'\"]+")


def _current(ws: Workspace) -> dict[str, str]:
    values = {_SETTING: ws.git.attempt("config", "--local", _SETTING).out}
    for hook in (ws.common / "hooks").glob("*"):
        if hook.suffix == ".sample":
            continue
        if hook.is_symlink():
            values[hook.name] = _LINK + os.path.normpath(hook.parent / os.readlink(hook))
        elif hook.is_file():
            values[hook.name] = hook.read_bytes().decode(errors="surrogateescape")
    return values


def _remembered(ws: Workspace) -> dict[str, str]:
    note = ws.home / "hooks.json"
    return json.loads(note.read_bytes())["hooks"] if note.exists() else {}


def _write(ws: Workspace, name: str, value: str) -> None:
    """An empty value removes the hook."""
    if name != _SETTING:
        _write_hook(ws.common / "hooks" / name, value)
    elif value:
        ws.git("config", "--local", _SETTING, value)
    else:
        ws.git("config", "--local", "--unset", _SETTING)


def _write_hook(hook: Path, value: str) -> None:
    if not value:
        hook.unlink()
    elif value.startswith(_LINK):
        hook.unlink()
        hook.symlink_to(value.removeprefix(_LINK))
    else:
        if hook.is_symlink():  # or we would write into the file that it leads to
            hook.unlink()
        files.replace(hook, value.encode(errors="surrogateescape"))
        hook.chmod(0o755)

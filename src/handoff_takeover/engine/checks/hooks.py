"""Keeping the user's git hooks theirs.

All worktrees share the hooks. A `setup` such as `pre-commit install` makes them point into the worktree that it runs
in, and when we remove that worktree, the user can no longer commit, or commits unchecked.
"""

import json
import os
import re
from pathlib import Path

from handoff_takeover import files
from handoff_takeover.engine.journal import events as e
from handoff_takeover.engine.workspace import Workspace
from handoff_takeover.language import tr

_SETTING = "core.hooksPath"
_LINK = "link:"


def exists(ws: Workspace, name: str) -> bool:
    return os.access(ws.hooks_folder / name, os.X_OK)


def remember(ws: Workspace) -> None:
    """Note the hooks that do not point into a worktree of ours."""
    with files.Lock(ws.home / "hooks.lock"):
        known, now = _known(ws), _look(ws)
        clean = {
            name: known.get(name, "") if _needs_a_worktree(ws, name, value, known) else value
            for name, value in now.items()
        }
        if clean != known:
            files.replace(ws.home / "hooks.json", json.dumps({"format": 1, "hooks": clean}).encode())


def repair(ws: Workspace) -> None:
    """Put back each hook that does. One that is new is pointed at the user's checkout, or else removed."""
    with files.Lock(ws.home / "hooks.lock"):
        known = _known(ws)
        broken = {name: value for name, value in _look(ws).items() if _needs_a_worktree(ws, name, value, known)}
        mended = {name: known.get(name) or _for_checkout(ws, value) for name, value in broken.items()}
        for name, value in mended.items():
            _write(ws, name, value)
    message = tr("`setup` installs git hooks that your checkout could not run, so lanes commit without them")
    if not all(mended.values()) and not ws.state.ended and not ws.state.has_noted(message):
        ws.journal.record(e.Noted(message, tr("run that setup in your own checkout once")))


def _for_checkout(ws: Workspace, value: str) -> str:
    """Empty if the checkout lacks what the hook runs, as when `setup` never ran there: it would fail every commit."""
    needed, moved = re.findall(rf"{_ours(ws).pattern}/([^\s'\"]+)", value), _ours(ws).sub(lambda _: str(ws.root), value)
    return moved if moved != value and all((ws.root / path).exists() for path in needed) else ""


def _needs_a_worktree(ws: Workspace, name: str, value: str, known: dict[str, str]) -> bool:
    """Husky names one relative folder of hooks for every checkout, and fills it only in the one that it ran in."""
    if name == _SETTING and value and not os.path.isabs(value) and value != known.get(name, value):
        made = (file for worktree in ws.lanes_folder.glob("*") for file in (worktree / value).glob("*"))
        if any(not os.path.lexists(ws.root / value / file.name) for file in made):
            return True
    return bool(_ours(ws).search(value))


def _ours(ws: Workspace) -> re.Pattern[str]:
    return re.compile(rf"{re.escape(str(ws.lanes_folder))}/[^/\s'\"]+")


def _look(ws: Workspace) -> dict[str, str]:
    """Each hook's text, or where it links to; and the setting that names another folder of hooks."""
    found = {_SETTING: ws.git.attempt("config", "--local", _SETTING).out}
    for hook in (hook for hook in (ws.common / "hooks").glob("*") if hook.suffix != ".sample"):
        if hook.is_symlink():
            found[hook.name] = _LINK + os.path.normpath(hook.parent / os.readlink(hook))
        elif hook.is_file():
            found[hook.name] = hook.read_bytes().decode(errors="surrogateescape")
    return found


def _write(ws: Workspace, name: str, value: str) -> None:
    hook = Path(ws.common, "hooks", name)
    if name == _SETTING:
        ws.git("config", "--local", *([_SETTING, value] if value else ["--unset", _SETTING]))
        return
    if hook.is_symlink() or value.startswith(_LINK) or not value:  # a plain file is replaced in one step
        hook.unlink()
    if value.startswith(_LINK):
        hook.symlink_to(value.removeprefix(_LINK))
    elif value:
        files.replace(hook, value.encode(errors="surrogateescape"))
        hook.chmod(0o755)


def _known(ws: Workspace) -> dict[str, str]:
    note = ws.home / "hooks.json"
    return json.loads(note.read_bytes())["hooks"] if note.exists() else {}

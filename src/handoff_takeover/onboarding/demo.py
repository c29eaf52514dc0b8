"""The sample project of `takeover demo`. Its files, handoffs and prepared edits are in `templates/demo.toml`."""

import json
import os
import sys
import tempfile
from pathlib import Path

from handoff_takeover import config, files
from handoff_takeover.commands import new
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.errors import UsageError
from handoff_takeover.git.runner import Git, require_version
from handoff_takeover.onboarding import replay
from handoff_takeover.phrases import phrase
from handoff_takeover.sandbox import kernel
from handoff_takeover.text import command_line
from handoff_takeover.wiring import open_workspace

_SETTINGS = {
    "user.name": "Demo",
    "user.email": "demo@localhost",
    "commit.gpgsign": "false",
    "core.hooksPath": ".git/hooks",
}


def create(place: Path | None, language: str = "en") -> Workspace:
    require_version()
    if kernel.obstacle():  # the demo runs only our own code, and its screen then says "unconfined"
        os.environ[kernel.SWITCH] = "off"
    root = (place or Path(tempfile.mkdtemp(prefix="takeover-demo-"), "shop")).resolve()
    if root.exists() and (not root.is_dir() or any(root.iterdir())):
        hint = phrase("name a new folder, or none for a temporary one")
        raise UsageError(phrase("{root} is not an empty folder", root=root), hint)
    script = replay.script()
    for path, text in script["files"].items():
        files.replace(root / path, text.encode())
    in_language = "" if language == "en" else f'language = "{language}"\n'
    files.replace(root / config.FILE, (in_language + _config(script["config"])).encode())
    git = Git(root)
    git("init", "--quiet", "--initial-branch=main")
    for name, value in _SETTINGS.items():
        git("config", name, value)
    _commit(git, "Start the shop")
    ws = open_workspace(root)
    for name, topic in script["topics"].items():
        log = topic["log"].replace("{python}", command_line(sys.executable))
        request = new.Request(name, topic.get("depends_on", []), topic["session"], topic.get("language", "en"))
        new.write(ws, request, new.Source(log.encode(), {}))
    _commit(git, "Add the handoffs")
    return ws


def _config(template: str) -> str:
    """Every command runs with our own Python, the only one that is sure to be there."""
    return template.format(
        test=json.dumps(command_line(sys.executable, "-m", "unittest", "-q"), ensure_ascii=False),
        e2e=json.dumps(command_line(sys.executable, "-m", "shop"), ensure_ascii=False),
        agent=json.dumps([sys.executable, "-P", "-m", replay.__name__], ensure_ascii=False),
    )


def _commit(git: Git, message: str) -> None:
    git("add", "--all")
    git("commit", "--quiet", "--message", message)

"""The settings that a headless Claude Code is given: its confinement, its hooks and its login.

We confine its commands and its file tools, and not its process. That must write beside its settings in the home folder
to renew a login.
"""

import json
import os
import shlex
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

from handoff_takeover import processes
from handoff_takeover.agents.protocol import Bounds
from handoff_takeover.errors import UsageError
from handoff_takeover.phrases import phrase

HOOK_EVENTS = ("SessionStart", "UserPromptSubmit", "PostToolBatch", "Stop", "SessionEnd")
_FILE_TOOLS = "Write|Edit|MultiEdit|NotebookEdit|Read|Grep"
_FLAG = "--settings"
# A subagent may ask for a worktree of its own. That would be made in the user's checkout, and its work would not land.
_NO_WORKTREE = {"type": "command", "command": "echo 'Work in the present worktree.' >&2; exit 1"}
_STARTS_WITHIN = 60  # seconds

Settings = dict[str, Any]


def hooks(command: str) -> dict[str, list[dict[str, Any]]]:
    return {event: [{"hooks": [{"type": "command", "command": command}]}] for event in HOOK_EVENTS}


def confining(bounds: Bounds) -> Settings:
    """These outrank the project's settings, which a lane can change."""
    shell = _shell()
    guard = {"type": "command", "command": f"{bounds.guard} || exit 2"}  # any other failure would let the call through
    settings: Settings = {
        "env": {
            "CLAUDE_CODE_SHELL": shell,
            "CLAUDE_CODE_SHELL_PREFIX": _write_prefix(bounds, shell),
            # All worktrees share one memory, so a builder's notes would reach its reviewer and the user.
            "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
        },
        "disableAllHooks": False,
        "hooks": {
            "PreToolUse": [{"matcher": _FILE_TOOLS, "hooks": [guard]}],
            "WorktreeCreate": [{"hooks": [_NO_WORKTREE]}],
        },
        # The guard sees only where a search begins. These rules also keep it out of the folders below.
        "permissions": {"deny": [f"Read(/{path}{below})" for path in bounds.closed_to_search for below in ("", "/**")]},
    }
    if bounds.prefix:  # its own sandbox cannot hold ours
        settings["sandbox"] = {"enabled": False}
    return settings


def merged(*all_settings: Settings) -> Settings:
    """Lists are joined. Of other values, the last one counts."""
    result: Settings = {}
    for settings in all_settings:
        for key, value in settings.items():
            before = result.get(key)
            if isinstance(before, dict) and isinstance(value, dict):
                value = merged(before, value)
            elif isinstance(before, list) and isinstance(value, list):
                value = before + value
            result[key] = value
    return result


def taken_out_of(args: tuple[str, ...], checkout: Path) -> tuple[Settings, list[str]]:
    """The settings in a role's own arguments, and the other arguments. A second `--settings` would replace ours."""
    settings: Settings = {}
    others = []
    words = iter(args)
    for word in words:
        flag, _, value = word.partition("=")
        if flag == _FLAG:
            settings = merged(settings, _given(value or next(words, ""), checkout))
        else:
            others.append(word)
    return settings, others


def require_valid(program: str, settings: Settings, folder: Path) -> None:
    """For one invalid value, Claude Code silently passes over a whole file. Our confinement would go with it.

    So it is started with no prompt, and with a script that leaves a mark in place of running any hook.
    """
    mark = folder / "settings-were-loaded"
    mark.unlink(missing_ok=True)
    prefix = _write_script(folder / "leave-mark", f": > {shlex.quote(str(mark))}\n")
    probe = {"env": {"CLAUDE_CODE_SHELL_PREFIX": prefix}, "disableAllHooks": False, "hooks": hooks("true")}
    file = folder / "tried-settings.json"
    file.write_text(json.dumps(merged(settings, probe)), "utf-8")
    processes.run(
        [program, "--init-only", "--setting-sources", "", "--strict-mcp-config", _FLAG, str(file)],
        tree=processes.Tree.new(),
        cwd=folder,
        env=processes.environment(),
        output=Path(os.devnull),
        timeout=_STARTS_WITHIN,
    )
    if not mark.exists():
        message = phrase("Claude Code does not accept the `--settings` in a role's `args`")
        raise UsageError(message, phrase("`claude --settings SETTINGS doctor` names the value that is invalid"))


def login(checkout: Path) -> tuple[Settings, dict[str, str]]:
    """The login in the user's local settings, which a scout or a reviewer does not load: settings, and variables.

    All that is secret is in the variables, so that no file or command line of ours holds it.
    """
    local = read(checkout / ".claude/settings.local.json")
    env = variables_in(local)
    if helper := local.get("apiKeyHelper"):
        # Run it in the checkout: in the worktree, a relative path would name a script that the lane can change.
        env["HANDOFF_KEY_HELPER"] = f"cd {shlex.quote(str(checkout))} || exit; {helper}"
        return {"apiKeyHelper": 'eval "$HANDOFF_KEY_HELPER"'}, env
    return {}, env


def read(file: Path) -> Settings:
    with suppress(OSError, ValueError, TypeError):  # Claude Code also passes over a file that it cannot read
        return dict(json.loads(file.read_text("utf-8-sig")))
    return {}


def variables_in(settings: Settings) -> dict[str, str]:
    env = settings.get("env")
    return {name: str(value) for name, value in env.items()} if isinstance(env, dict) else {}


def _given(value: str, checkout: Path) -> Settings:
    """The flag takes JSON, or the name of a file."""
    try:
        text = value if value.lstrip().startswith("{") else (checkout / value).read_text("utf-8-sig")
        return dict(json.loads(text))
    except (OSError, ValueError, TypeError) as error:
        message = phrase("the `--settings` in a role's `args` cannot be read: {error}", error=error)
        raise UsageError(message, phrase("give a JSON object, or the name of a file that holds one")) from None


def _shell() -> str:
    """Claude Code writes its commands for bash or for zsh, so the prefix must start the very same one."""
    for name in (os.environ.get("CLAUDE_CODE_SHELL", ""), os.environ.get("SHELL", ""), "bash", "zsh"):
        if name.endswith(("bash", "zsh")) and (found := shutil.which(name)):
            return found
    return "/bin/bash"


def _write_prefix(bounds: Bounds, shell: str) -> str:
    """Claude Code runs each command, hook and MCP server through this script, as its last argument."""
    start = shlex.join([*bounds.prefix, shell, "-c"])
    unset = shlex.join(["unset", "HANDOFF_KEY_HELPER", *bounds.login])
    return _write_script(bounds.folder / "confine", f'{unset}\nfor command; do :; done\nexec {start} "$command"\n')


def _write_script(script: Path, text: str) -> str:
    """Returns the value for `CLAUDE_CODE_SHELL_PREFIX`."""
    script.write_bytes(os.fsencode(f"#!/bin/sh\n{text}"))
    script.chmod(0o700)
    # It takes what follows the last " -" for flags, even in the name of a folder.
    return f"{script} --" if " -" in str(script) else str(script)

"""`handoff init`. It looks at the project and runs nothing of it.

For each file it gives a pair: what it did, and a notice with the file's path.
"""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

from handoff_takeover import config, files, resources
from handoff_takeover.agents import claude_settings, roles
from handoff_takeover.core import consent, guards
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.errors import HandoffError
from handoff_takeover.git import repository
from handoff_takeover.language import speak
from handoff_takeover.notice import Notice
from handoff_takeover.onboarding import skills, toolchains
from handoff_takeover.onboarding.manifests import Commands
from handoff_takeover.phrases import Words, joined, phrase
from handoff_takeover.publishers import exposure
from handoff_takeover.report.warnings import logs_elsewhere

# Silent for a teammate who has not installed us: the settings file is committed.
HOOK = "command -v handoff-hook >/dev/null 2>&1 && handoff-hook || true"
SETTINGS = ".claude/settings.json"

Action = Literal["wrote", "updated", "unchanged", "kept", "warning"]


def init(ws: Workspace, agent: str, language: str) -> list[tuple[Action, Notice]]:
    if language:
        speak(language)
    if agent:
        roles.adapter(agent, ws.config, ws.root)  # raises for an unknown name, before anything is written
    if (ws.root / config.FILE).exists():
        done = [_keep_config(ws.config, agent, language)]
    else:
        done = [_write_config(ws, agent or _agent_on_path(), language or "en")]
    done += install_skills(ws.root)
    done.append(_update_settings(ws))
    for notice in logs_elsewhere(ws, ws.planner.plan()):
        done.append(_warning(config.FILE, notice))
    done += _exclude_logs(ws)
    return done


def _exclude_logs(ws: Workspace) -> Iterator[tuple[Action, Notice]]:
    for is_new, notice in exposure.exclude(ws.git, ws.config.dir):
        action: Action = "wrote" if is_new else "updated"
        yield action, notice
    for notice in exposure.on_disk(ws.git, ws.config.dir):
        yield _warning(notice.path, notice)


def install_skills(base: Path) -> Iterator[tuple[Action, Notice]]:
    for copy in skills.copies(base):
        path = str(copy.path.relative_to(base))
        if copy.state == "current":
            yield "unchanged", _ok(path)
        elif copy.state == "theirs":
            yield "kept", Notice(phrase("it was edited, or is not ours; delete it to get this release's"), path=path)
        else:
            skills.install(copy)
            action: Action = "wrote" if copy.state == "missing" else "updated"
            yield action, _ok(path)


def _ok(path: str, detail: Words = "") -> Notice:
    return Notice(detail, level="ok", path=path)


def _warning(path: str, notice: Notice) -> tuple[Action, Notice]:
    """`init` has one line for each file, so the hint joins the message."""
    return "warning", Notice(joined("; ", [notice.message, notice.hint]), path=path)


def _keep_config(existing: config.Config, agent: str, language: str) -> tuple[Action, Notice]:
    """The file is the user's, so an option that differs from it is only pointed out."""
    differing = []
    if agent not in ("", existing.run.agent):
        differing.append(f'agent = "{agent}"')
    if language not in ("", existing.language):
        differing.append(f'language = "{language}"')
    if not differing:
        return "unchanged", _ok(config.FILE)
    message = phrase("set {differing} in it yourself", differing=joined(phrase(" and "), differing))
    return "kept", Notice(message, path=config.FILE)


def _agent_on_path() -> str:
    return next(filter(shutil.which, roles.NAMED), "")


def _write_config(ws: Workspace, agent: str, language: str) -> tuple[Action, Notice]:
    tracked = repository.tracked(ws.git)
    commands = toolchains.commands(ws.root, tracked, repository.untracked(ws.git))
    text = resources.render(
        "handoff.toml.j2",
        format=config.FORMAT,
        language=language,
        agent=agent,
        setup=commands.setup,
        test=commands.test,
        regenerate=toolchains.regenerators(ws.root, tracked),
    )
    files.replace(ws.root / config.FILE, text.encode())
    written = config.load(ws.root)
    ws.consent.grant(consent.in_config(written, roles.names(written)), guards.of_config(written))
    return "wrote", _ok(config.FILE, _what_was_found(commands, agent))


def _what_was_found(commands: Commands, agent: str) -> Words:
    setup = joined(": ", ["setup", commands.setup]) if commands.setup else ""
    test = joined(": ", ["test", commands.test]) if commands.test else phrase("no test command was found: set one")
    return joined("; ", [setup, test, joined(": ", ["agent", agent or phrase("none found")])])


def _update_settings(ws: Workspace) -> tuple[Action, Notice]:
    """Add the mail hook and the worktrees' folder to Claude Code's settings. Every other key stays."""
    path = ws.root / SETTINGS
    beside = os.path.relpath(ws.lanes_folder.path, ws.root)
    try:
        settings = _read_settings(path)
        before = json.dumps(settings)
        _add_hooks(settings)
        _allow_folder(settings, beside)
    except (ValueError, AttributeError, TypeError) as error:  # it is no JSON, or JSON of another shape
        message = phrase("no hook was added, since it cannot be read ({error}); fix it and repeat", error=error)
        return "warning", Notice(message, path=SETTINGS)
    with suppress(HandoffError):  # a takeover says so, with the remedy
        ws.lanes_folder.make()  # Claude Code ignores a folder that is missing when it starts
    if json.dumps(settings) == before:
        return "unchanged", _ok(SETTINGS)
    action: Action = "updated" if path.exists() else "wrote"
    files.replace(path, f"{json.dumps(settings, indent=2, ensure_ascii=False)}\n".encode())
    return action, _ok(SETTINGS, phrase("the mail hook, and access to {beside}", beside=beside))


def _read_settings(path: Path) -> Any:
    if not path.exists():
        return {}
    return json.loads(path.read_text("utf-8-sig").strip() or "{}")


def _add_hooks(settings: Any) -> None:
    for event, ours in claude_settings.hooks(HOOK).items():
        groups = settings.setdefault("hooks", {}).setdefault(event, [])
        if "handoff-hook" not in json.dumps(groups):
            groups.extend(ours)


def _allow_folder(settings: Any, folder: str) -> None:
    allowed = settings.setdefault("permissions", {}).setdefault("additionalDirectories", [])
    if folder not in allowed:
        allowed.append(folder)

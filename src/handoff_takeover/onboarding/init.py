"""`handoff init`. It looks at the project and runs nothing of it."""

import json
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct

from handoff_takeover import config, files, resources
from handoff_takeover.agents import claude, roles
from handoff_takeover.core import consent
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.errors import HandoffError
from handoff_takeover.git import repository
from handoff_takeover.language import speak
from handoff_takeover.onboarding import skills, toolchains
from handoff_takeover.phrases import Words, concat, joined, phrase
from handoff_takeover.report.warnings import logs_elsewhere

# Silent for a teammate who has not installed us: the settings file is committed.
HOOK = "command -v handoff-hook >/dev/null 2>&1 && handoff-hook || true"
SETTINGS = ".claude/settings.json"
# A docs generator's config, the folder that it publishes, and how to keep the logs out.
_GENERATORS = (
    ("mkdocs.y*ml", "MkDocs", phrase("add it to `exclude_docs`")),
    ("docusaurus.config.*", "Docusaurus", phrase("add it to the docs plugin's `exclude`")),
    ("docs/conf.py", "Sphinx", phrase("add it to `exclude_patterns`")),
    ("docs/_config.yml", "Jekyll", phrase("add it to `exclude`")),
    ("docs/.vitepress/config.*", "VitePress", phrase("add it to `srcExclude`")),
)
_EXCLUSION = re.compile(r"^([ \t]*).*exclude.*(?:\n\1[ \t-].*)*", re.I | re.M)  # the key's line, and what is under it


class Touched(Struct):
    path: str
    action: Literal["wrote", "updated", "unchanged", "kept", "warning"]
    detail: Words = ""


def init(ws: Workspace, agent: str, language: str) -> list[Touched]:
    if language:
        speak(language)
    if agent:
        roles.adapter(agent, ws.config, ws.root)
    touched = [_config(ws, agent, language), *install_skills(ws.root), _settings(ws)]
    touched += [
        Touched(config.FILE, "warning", joined("; ", [p.message, p.hint]))
        for p in logs_elsewhere(ws, ws.planner.plan())
    ]
    return touched + [Touched(path, "warning", joined("; ", [said, hint])) for path, said, hint in publishers(ws)]


def install_skills(base: Path) -> Iterator[Touched]:
    for copy in skills.copies(base):
        path = str(copy.path.relative_to(base))
        if copy.state in ("missing", "stale"):
            skills.install(copy)
            yield Touched(path, "wrote" if copy.state == "missing" else "updated")
        elif copy.state == "theirs":
            yield Touched(path, "kept", phrase("it was edited, or is not ours; delete it to get this release's"))
        else:
            yield Touched(path, "unchanged")


def publishers(ws: Workspace) -> Iterator[tuple[str, Words, Words]]:
    """The docs generators that would put the logs on the web: the config file, the danger and the remedy."""
    for pattern, name, remedy in _GENERATORS:
        for path in ws.root.glob(pattern):
            text = _text(path)
            published = re.search(r"(?m)^docs_dir:\s*[\"']?([^\s\"']+)", text)
            inside = Path(ws.config.dir).is_relative_to(published[1] if published else "docs")
            excluded = " ".join(found[0] for found in _EXCLUSION.finditer(text))
            if inside and Path(ws.config.dir).name not in excluded:
                hint = phrase("{remedy}, or set another `dir` in {file}", remedy=remedy, file=config.FILE)
                yield (
                    str(path.relative_to(ws.root)),
                    phrase("{name} would publish {dir}/", name=name, dir=ws.config.dir),
                    hint,
                )


def _config(ws: Workspace, agent: str, language: str) -> Touched:
    path = ws.root / config.FILE
    if path.exists():
        asked = {"agent": (agent, ws.config.run.agent), "language": (language, ws.config.language)}
        differing = [f'{key} = "{wanted}"' for key, (wanted, found) in asked.items() if wanted not in ("", found)]
        return (
            Touched(
                config.FILE,
                "kept",
                phrase("set {differing} in it yourself", differing=joined(phrase(" and "), differing)),
            )
            if differing
            else Touched(config.FILE, "unchanged")
        )
    tracked = repository.tracked(ws.git)
    setup, test = toolchains.commands(ws.root, tracked)
    agent = agent or next((name for name in roles.NAMED if shutil.which(name)), "")
    values = {
        "setup": setup,
        "test": test,
        "agent": agent,
        "language": language or "en",
        "regenerate": toolchains.regenerators(ws.root, tracked),
    }
    files.replace(path, resources.render("handoff.toml.j2", format=config.FORMAT, **values).encode())
    written = config.load(ws.root)
    consent.Consent(ws.home).grant(consent.in_config(written, roles.names(written)))
    found = [
        *([f"setup: {setup}"] if setup else []),
        f"test: {test}" if test else phrase("no test command was found: set one"),
        concat("agent: ", agent or phrase("none found")),
    ]
    return Touched(config.FILE, "wrote", joined("; ", found))


def _settings(ws: Workspace) -> Touched:
    """Add the mail hook and the worktrees' folder to Claude Code's settings. Every other key stays."""
    path = ws.root / SETTINGS
    try:
        settings: Any = json.loads(path.read_text(encoding="utf-8-sig").strip() or "{}") if path.exists() else {}
        before = json.dumps(settings)
        for event, groups in claude.hooks(HOOK).items():
            if "handoff-hook" not in json.dumps(settings.setdefault("hooks", {}).setdefault(event, [])):
                settings["hooks"][event].extend(groups)
        folders = settings.setdefault("permissions", {}).setdefault("additionalDirectories", [])
        if (beside := os.path.relpath(ws.lanes_folder.path, ws.root)) not in folders:
            folders.append(beside)
    except (ValueError, AttributeError, TypeError) as error:
        return Touched(
            SETTINGS,
            "warning",
            phrase("no hook was added, since it cannot be read ({error}); fix it and repeat", error=error),
        )
    with suppress(HandoffError):  # a takeover says so, with the remedy
        ws.lanes_folder.make()  # Claude Code ignores a folder that is missing when it starts
    if json.dumps(settings) == before:
        return Touched(SETTINGS, "unchanged")
    action: Literal["wrote", "updated"] = "updated" if path.exists() else "wrote"
    files.replace(path, f"{json.dumps(settings, indent=2, ensure_ascii=False)}\n".encode())
    return Touched(SETTINGS, action, phrase("the mail hook, and access to {beside}", beside=beside))


def _text(path: Path) -> str:
    return path.read_text("utf-8-sig", "replace") if path.is_file() else ""

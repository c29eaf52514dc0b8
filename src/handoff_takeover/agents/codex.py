"""Codex, headless."""

import json
import os
import re
import tomllib
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from msgspec import Struct

from handoff_takeover.agents.endings import Ending, ending_from_words
from handoff_takeover.agents.protocol import KEYRING, Access, Launch, Outcome, Printed, Request, confined, option
from handoff_takeover.agents.wording import describe_speech, describe_tool_call
from handoff_takeover.phrases import Words

# Nobody is there to approve, and a login shell may replace the PATH that has `handoff` on it.
_HEADLESS = ["codex", "exec", "--json", "-c", 'approval_policy="never"', "-c", "allow_login_shell=false"]
_HEADLESS += ["-c", "features.memories=false"]  # a builder's notes would reach its reviewer and the user
_NO_APPS = ["-c", "features.apps=false", "-c", "features.plugins=false"]  # both bring MCP servers of their own
_NETWORK = ["-c", "sandbox_workspace_write.network_access=true"]  # without it, a test cannot even listen on a port
_VARIABLES = ["CODEX_*", "OPENAI_*", *KEYRING]
_WRAPPED = re.compile(r"""^\S+ -l?c (['"]?)(.*)\1$""", re.S)  # the shell around each command
_RESET = re.compile(r"try again at (?:(\w{3} \d+)\w\w, (\d{4}) )?(\d+):(\d\d) ([AP]M)", re.I)
_HOURS_BEFORE = {"AM": 0, "PM": 12}


class Codex:
    program = "codex"
    reports_cost = False
    has_stream = True
    running_totals: tuple[str, ...] = ("tokens",)

    def access(self, checkout: Path) -> Access:
        variables = [*_VARIABLES, *_named_by_providers()]
        return Access(variables, write=["$CODEX_HOME/"], read=["$CODEX_HOME"])

    def launch(self, request: Request) -> Launch:
        argv = [*_HEADLESS, "-s", *_own_sandbox(request), *option("-m", request.options.model)]
        if not request.writes:
            argv += [*_NO_APPS, *_without_mcp_servers(request.checkout)]
        argv += request.options.args
        return Launch(confined(request, [*argv, *option("resume", request.resume), "-"]))

    def activity(self, event: dict[str, Any]) -> Words:
        item = event.get("item", {})
        match event.get("type"), item.get("type"):
            case "item.started", "command_execution":
                return describe_tool_call("shell", {"command": _WRAPPED.sub(r"\2", item["command"])})
            case "item.completed", "file_change":
                return describe_tool_call("edit", item["changes"][0])
            case _, "agent_message":
                return describe_speech(item.get("text", ""))
        return ""

    def outcome(self, printed: Printed) -> Outcome:
        stream = _Stream()
        for event in printed.events():
            stream.add(event)
        outcome = Outcome(message=stream.message, conversation=stream.conversation, tokens=stream.tokens)
        if stream.error or printed.status:
            outcome.ending, outcome.message = _explain_failure(stream, printed)
        if outcome.ending == "rate_limited":
            outcome.resets_at = _reset_time(outcome.message)
        return outcome


class _Stream(Struct):
    """What the events of one call add up to."""

    conversation: str = ""
    message: str = ""  # the closing words
    tokens: int = 0
    error: str = ""  # why the turn failed
    retry: str = ""  # the latest error, such as `Reconnecting... 2/5`, unless the work has gone on since

    def add(self, event: dict[str, Any]) -> None:
        kind = event.get("type")
        if kind == "error":
            self.retry = event.get("message", "")
            return
        item = event.get("item", {})
        if item.get("type") != "error":
            self.retry = ""

        match kind, item.get("type"):
            case "thread.started", _:
                self.conversation = event["thread_id"]
            case "item.completed", "agent_message":
                self.message = item.get("text", "")
            case "turn.completed", _:
                usage = event.get("usage", {})
                self.tokens = usage.get("input_tokens", 0) + usage.get("output_tokens", 0)
            case "turn.failed", _:
                self.error = event.get("error", {}).get("message", "")


def _explain_failure(stream: _Stream, printed: Printed) -> tuple[Ending, str]:
    reported = stream.error or stream.retry
    message = reported or printed.last_words()
    # Once the conversation has begun, stderr may quote a tool's output, so only the events tell the cause.
    ending = ending_from_words(reported if stream.conversation else message)
    if ending == "crashed" and stream.retry.startswith("Reconnecting"):
        return "rate_limited", message
    return ending, message


def _own_sandbox(request: Request) -> list[str]:
    if request.bounds.prefix:  # its own sandbox cannot start inside ours
        return ["danger-full-access"]
    if not request.writes:  # a command that a rule allows would run outside the sandbox
        return ["read-only", "--ignore-rules"]
    folders = ["--add-dir", str(request.shared), *option("--add-dir", request.mail)]
    return ["workspace-write", *folders, *_NETWORK, "--add-dir", str(_make_cache_folder())]


def _without_mcp_servers(checkout: Path) -> list[str]:
    """Codex has no switch for all of them, and it merges an empty table into the user's. So each is named."""
    servers = {}
    for name, server in _tables("mcp_servers", [*_users_settings(), checkout / ".codex/config.toml"]):
        # Codex may not load the file that names it, and it refuses a server that has no way to be reached.
        unused_way = 'url="http://disabled.invalid"' if "url" in server else 'command="false"'
        servers[name] = f"{json.dumps(name, ensure_ascii=False)}={{enabled=false,{unused_way}}}"
    if not servers:
        return []
    return ["-c", f"mcp_servers={{{','.join(servers.values())}}}"]


def _named_by_providers() -> list[str]:
    """The variables that hold the keys of the user's own model providers."""
    names = []
    for _, provider in _tables("model_providers", _users_settings()):
        names.append(provider.get("env_key", ""))
        with suppress(AttributeError):  # Codex itself says what is wrong with its file
            names += provider.get("env_http_headers", {}).values()
    return [str(name) for name in names if name]


def _users_settings() -> list[Path]:
    """The machine's file, those of the user's profiles, and the user's main one."""
    home = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")
    return [Path("/etc/codex/config.toml"), *sorted(home.glob("*.config.toml")), home / "config.toml"]


def _tables(key: str, files: list[Path]) -> list[tuple[str, dict[str, Any]]]:
    """Each `[key.NAME]` in those files, with its name."""
    found = []
    for file in files:
        with suppress(OSError, ValueError, AttributeError):  # Codex itself says what is wrong with its file
            found += tomllib.loads(file.read_text("utf-8-sig")).get(key, {}).items()
    return [(name, table) for name, table in found if isinstance(table, dict)]


def _make_cache_folder() -> Path:
    """Tools such as uv stop if they cannot write here, and inside the sandbox they could not make it."""
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    with suppress(OSError):
        folder.mkdir(exist_ok=True)
    return folder


def _reset_time(error: str) -> float:
    """Codex gives the local time, with the day unless that is today. It drops the seconds, so we add a minute."""
    found = _RESET.search(error)
    if not found:
        return 0.0
    day, year, hour, minute, half = found.groups()
    hours = int(hour) % 12 + _HOURS_BEFORE[half.upper()]
    try:
        date = datetime.strptime(f"{day} {year}", "%b %d %Y") if day else datetime.now()
        return date.replace(hour=hours, minute=int(minute), second=0, microsecond=0).timestamp() + 60
    except ValueError:
        return 0.0

"""Codex, headless. Its sandbox cannot commit in a linked worktree, which is one reason that we do."""

import os
import re
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from handoff_takeover.agents.protocol import Launch, Outcome, Printed, Request, ending_of, option, saying, step

# Nobody is there to approve, and a login shell may replace the PATH that has `handoff` on it.
_HEADLESS = ["codex", "exec", "--json", "-c", 'approval_policy="never"', "-c", "allow_login_shell=false"]
_NETWORK = ["-c", "sandbox_workspace_write.network_access=true"]  # without it, a test cannot even listen on a port
_WRAPPED = re.compile(r"""^\S+ -l?c (['"]?)(.*)\1$""", re.S)  # the shell around each command
_RESET = re.compile(r"try again at (?:(\w{3} \d+)\w\w, (\d{4}) )?(\d+):(\d\d) ([AP])M", re.I)


class Codex:
    program = "codex"
    reports_cost = False
    has_stream = True
    running_totals: tuple[str, ...] = ("tokens",)

    def launch(self, request: Request) -> Launch:
        if request.writes:
            access = ["workspace-write", "--add-dir", str(request.shared), *option("--add-dir", request.mail)]
            access += [*_NETWORK, "--add-dir", str(_cache())]
        else:  # a command that a rule allows would run outside the sandbox
            access = ["read-only", "--ignore-rules"]
        argv = [*_HEADLESS, "-s", *access, *option("-m", request.options.model), *request.options.args]
        return Launch([*argv, *option("resume", request.resume), "-"])

    def activity(self, event: dict[str, Any]) -> str:
        item = event.get("item", {})
        if item.get("type") == "command_execution" and event.get("type") == "item.started":
            return step("shell", {"command": _WRAPPED.sub(r"\2", item["command"])})
        if item.get("type") == "file_change" and event.get("type") == "item.completed":
            return step("edit", item["changes"][0])
        return saying(item.get("text", "")) if item.get("type") == "agent_message" else ""

    def outcome(self, printed: Printed) -> Outcome:
        outcome, error, retry = Outcome(), "", ""
        for event in printed.events():
            kind, item = event.get("type"), event.get("item", {})
            retry = event.get("message", "") if kind == "error" else retry if item.get("type") == "error" else ""
            if kind == "thread.started":
                outcome.conversation = event["thread_id"]
            elif kind == "item.completed" and item.get("type") == "agent_message":
                outcome.message = item.get("text", "")
            elif kind == "turn.completed":
                outcome.tokens = sum(event.get("usage", {}).get(name, 0) for name in ("input_tokens", "output_tokens"))
            elif kind == "turn.failed":
                error = event.get("error", {}).get("message", "")
        if error or printed.status:
            outcome.message = error or retry or printed.last_words()
            # Once it has begun, its stderr may quote a tool's output.
            outcome.ending = ending_of(error or retry if outcome.conversation else outcome.message)
            if outcome.ending == "crashed" and retry.startswith("Reconnecting"):
                outcome.ending = "rate_limited"
            outcome.resets_at = _resets_at(outcome.message) if outcome.ending == "rate_limited" else 0.0
        return outcome


def _cache() -> Path:
    """Tools such as uv stop if they cannot write here, and inside the sandbox they could not make it."""
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    with suppress(OSError):
        folder.mkdir(exist_ok=True)
    return folder


def _resets_at(error: str) -> float:
    """Codex gives the local time, with the day unless that is today. It drops the seconds, so we add a minute."""
    if found := _RESET.search(error):
        day, year, hour, minute, half = found.groups()
        with suppress(ValueError):
            date = datetime.strptime(f"{day} {year}", "%b %d %Y") if day else datetime.now()
            hours = int(hour) % 12 + 12 * (half.upper() == "P")
            return date.replace(hour=hours, minute=int(minute), second=0, microsecond=0).timestamp() + 60
    return 0.0

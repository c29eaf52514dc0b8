"""OpenCode, headless."""

import json
import os
import re
import subprocess
from contextlib import suppress
from functools import cache
from typing import Any

from handoff_takeover.agents.protocol import Ending, Launch, Outcome, Printed, Request, ending_of, option, saying, step

_CONFIG, _READER = "OPENCODE_CONFIG_CONTENT", "handoff-reader"
_VERSION_1 = ["--pure", "--print-logs", "--log-level", "ERROR"]  # only its log shows that it is retrying
_RETRYING = re.compile(r"^.*stream error.* small=false (.*)", re.M)
# An MCP tool is named SERVER_TOOL. To deny `*` and allow `read` would undo the rules that the user has for reading.
_NOT_FOR_READERS = ("edit", "bash", "shell", "task", "subagent", "execute", "*_*")
_NO_MODEL = re.compile(r"Model not found: [^\s\"\\]+")
_UNREACHABLE = re.compile(
    r"(cannot|unable to) connect|ECONN|ENOTFOUND|fetch failed|provider\.(transport|timeout)", re.I
)
_REFUSED = re.compile(r"credit balance|insufficient.(balance|quota|credit)|model (not found|unavailable)", re.I)


class OpenCode:
    program = "opencode"
    reports_cost = True
    has_stream = True
    running_totals: tuple[str, ...] = ()

    def launch(self, request: Request) -> Launch:
        # By default it asks before it leaves the worktree, and a question that nobody answers ends the turn.
        permissions: dict[str, Any] = dict.fromkeys(("edit", "bash", "external_directory"), "allow")
        if not request.writes:  # the last rule that matches wins
            permissions = dict.fromkeys(_NOT_FOR_READERS, "deny")
            permissions["external_directory"] = {"*": "deny", f"{request.shared}/*": "allow"}
        # Version 2 would hand the work to a background service, which has neither our environment nor our lifetime.
        argv = ["opencode", "run", *(_VERSION_1 if _is_version_1() else ["--standalone"]), "--format", "json"]
        argv += option("-m", request.options.model) + (option("-s", request.resume) or ["--title", request.name])
        if request.resume and not _is_version_1():  # or it silently starts an empty conversation for one that is gone
            argv.append("--fork")
        env = {"OPENCODE_PERMISSION": json.dumps(permissions)}
        if not request.writes:  # an agent's own permissions outrank those, so a reader is an agent of ours
            with suppress(ValueError):  # the user's value has comments, and stays as it is
                config = json.loads(os.environ.get(_CONFIG) or "{}")
                config.setdefault("agent", {})[_READER] = {"permission": permissions}
                argv, env[_CONFIG] = [*argv, "--agent", _READER], json.dumps(config)
        return Launch([*argv, *request.options.args], env)

    def activity(self, event: dict[str, Any]) -> str:
        part = event.get("part", {})
        if event.get("type") == "tool_use":
            return step(part.get("tool", ""), part.get("state", {}).get("input", {}))
        return saying(part.get("text", "")) if event.get("type") == "text" else ""

    def outcome(self, printed: Printed) -> Outcome:
        outcome, error, status = Outcome(), "", 0
        for event in printed.events():
            kind, part = event.get("type"), event.get("part", {})
            outcome.conversation = event.get("sessionID") or outcome.conversation
            if kind == "text":
                outcome.message = part.get("text", "")
            elif kind == "step_finish":
                outcome.cost += part.get("cost", 0.0)
                outcome.tokens += _tokens(part.get("tokens", {}))
            elif kind == "tool_use" and "permission" in str(part.get("state", {}).get("error", "")):
                outcome.denied.append(part.get("tool", ""))
            elif kind == "error":
                failure = event.get("error", {})
                data = failure.get("data", failure)  # version 2 has no `data`
                status = data.get("statusCode") or data.get("status") or 0
                error = f"{status or failure.get('type', '')} {data.get('message', failure)}".strip()
        if error and not status and (logged := _NO_MODEL.search(printed.stderr.read_text(errors="replace"))):
            error = logged[0]  # version 1's event says only "Unexpected server error"
        if error or printed.status:
            outcome.message = error or printed.last_words()
            # Once it has started, its stderr also quotes what tools were asked for, which may say anything.
            outcome.ending = _ending(status, outcome.message) if error or not outcome.conversation else "crashed"
            if not error and (retry := _unanswered_retry(printed)):
                outcome.ending, outcome.message = "rate_limited", retry
        return outcome


def _unanswered_retry(printed: Printed) -> str:
    """It retries for minutes and prints no event meanwhile, so our timeout may come first."""
    is_latest = printed.stderr.stat().st_mtime >= printed.stdout.stat().st_mtime
    return ["", *_RETRYING.findall(printed.stderr.read_text(errors="replace"))][-1] if is_latest else ""


@cache
def _is_version_1() -> bool:
    """Version 1 prints `1.19.5`, and version 2 `opencode v2.2.5`."""
    with suppress(OSError, subprocess.TimeoutExpired):  # the call itself will say what is wrong
        said = subprocess.run(["opencode", "--version"], stdin=subprocess.DEVNULL, capture_output=True, timeout=60)
        if major := re.search(rb"(\d+)\.\d+", said.stdout):
            return int(major[1]) < 2
    return True


def _tokens(used: dict[str, Any]) -> int:
    parts = [used.get(name, 0) for name in ("input", "output", "reasoning")]
    return int(used.get("total") or sum(parts) + sum(used.get("cache", {}).values()))


def _ending(status: int, error: str) -> Ending:
    if status in (402, 404) or _REFUSED.search(error):
        return "refused"
    if status in (401, 403):
        return "logged_out"
    return "rate_limited" if status == 429 or status >= 500 or _UNREACHABLE.search(error) else ending_of(error)

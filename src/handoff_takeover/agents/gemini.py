"""Gemini CLI, headless."""

import re
from datetime import datetime
from typing import Any

from handoff_takeover.agents.protocol import Ending, Launch, Outcome, Printed, Request, ending_of, option, saying, step

# Headless, the default mode leaves out the tools that need a confirmation, but not those that a setting allows.
_READ_ONLY = """
[[rule]]
toolName = ["run_shell_command", "write_file", "replace"]
decision = "deny"
priority = 999

[[rule]]
toolName = "*"
mcpName = "*"
decision = "deny"
priority = 999
"""
# It exits with the low byte of the HTTP status, and its words need not name that status. 41 is its own, for no login.
_ENDINGS: dict[int, Ending] = {
    **{status % 256: "logged_out" for status in (41, 401, 403)},
    **{status % 256: "refused" for status in (402, 404)},
    **{status % 256: "rate_limited" for status in (429, 500, 502, 503, 504)},
}
_RETRYING = re.compile(r"^Attempt \d+ failed.*", re.M)


class Gemini:
    program = "gemini"
    reports_cost = False
    has_stream = True
    running_totals: tuple[str, ...] = ()

    def launch(self, request: Request) -> Launch:
        mode = "yolo" if request.writes else "default"
        argv = ["gemini", "-o", "stream-json", "--skip-trust", "--approval-mode", mode]
        if not request.writes:
            (policy := request.shared / "read-only.toml").write_text(_READ_ONLY)
            argv += ["--admin-policy", str(policy)]
        argv += ["--include-directories", str(request.shared), *option("--resume", request.resume)]
        return Launch([*argv, *option("-m", request.options.model), *request.options.args])

    def activity(self, event: dict[str, Any]) -> str:
        if event.get("type") == "tool_use":
            return step(event.get("tool_name", ""), event.get("parameters", {}))
        return saying(event.get("content", "")) if event.get("role") == "assistant" else ""

    def outcome(self, printed: Printed) -> Outcome:
        outcome, error, last_step = Outcome(), "", ""
        for event in printed.events():
            kind = event.get("type")
            last_step = last_step if kind == "result" else event.get("timestamp", "")
            if kind == "init":
                outcome.conversation = event.get("session_id", "")
            elif kind == "message" and event.get("role") == "assistant":
                outcome.message += event.get("content", "")
            elif kind == "tool_use":
                outcome.message = ""
            elif kind == "result":
                outcome.tokens = event.get("stats", {}).get("total_tokens", 0)
                error = event.get("error", {}).get("message", "")
        if error or printed.status:
            outcome.message = error or printed.last_words()
            if printed.status in _ENDINGS:
                outcome.ending = _ENDINGS[printed.status]
            elif outcome.conversation and error in ("", "Operation cancelled."):
                # Its stderr also quotes the errors of tools, which may say anything, so only a retry counts there.
                retry = _retry_since(last_step, printed)
                outcome.ending, outcome.message = "rate_limited" if retry else "crashed", retry or outcome.message
            else:
                outcome.ending = "rate_limited" if "fetch failed" in error else ending_of(outcome.message)
        return outcome


def _retry_since(timestamp: str, printed: Printed) -> str:
    """It retries for minutes and prints no event meanwhile, so our timeout may come first."""
    if not timestamp or printed.stderr.stat().st_mtime < datetime.fromisoformat(timestamp).timestamp():
        return ""
    return ["", *_RETRYING.findall(printed.stderr.read_text(errors="replace"))][-1]

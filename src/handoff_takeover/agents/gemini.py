"""Gemini CLI, headless."""

import json
import os
import re
from datetime import datetime
from pathlib import Path
from typing import Any

from msgspec import Struct

from handoff_takeover.agents.endings import Ending, ending_from_words
from handoff_takeover.agents.protocol import KEYRING, Access, Launch, Outcome, Printed, Request, confined, option
from handoff_takeover.agents.wording import describe_speech, describe_tool_call
from handoff_takeover.phrases import Words

# Headless, the default mode leaves out the tools that need a confirmation, but not those that a setting allows.
_POLICY = """
[[rule]]
toolName = {denied}
decision = "deny"
priority = 999

[[rule]]
toolName = "*"
mcpName = "*"
decision = "deny"
priority = 999
"""
_EDITING = ["write_file", "replace"]
# It exits with the low byte of the HTTP status, and its words need not name that status. 41 is its own, for no login.
_ENDINGS: dict[int, Ending] = {
    **{status % 256: "logged_out" for status in (41, 401, 403)},
    **{status % 256: "refused" for status in (402, 404)},
    **{status % 256: "rate_limited" for status in (429, 500, 502, 503, 504)},
}
_VARIABLES = ["GEMINI_*", "GOOGLE_API_KEY", "GOOGLE_GEMINI_*", "GOOGLE_GENAI_*", "GOOGLE_VERTEX_*"]
_VARIABLES += ["GOOGLE_CLOUD_PROJECT*", "GOOGLE_CLOUD_LOCATION"]
_RETRYING = re.compile(r"^Attempt \d+ failed.*", re.M)


class Gemini:
    program = "gemini"
    reports_cost = False
    has_stream = True
    running_totals: tuple[str, ...] = ()

    def access(self, checkout: Path) -> Access:
        access = Access([*_VARIABLES, *KEYRING], write=["$GEMINI_CLI_HOME/.gemini/"], read=["$GEMINI_CLI_HOME/.gemini"])
        if os.environ.get("GOOGLE_GENAI_USE_VERTEXAI") or os.environ.get("GOOGLE_CLOUD_LOCATION"):
            access.variables.append("GOOGLE_APPLICATION_CREDENTIALS")
            access.read += ["$GOOGLE_APPLICATION_CREDENTIALS", "~/.config/gcloud/application_default_credentials.json"]
        return access

    def launch(self, request: Request) -> Launch:
        # A rule that allows the shell is not enough: the default mode still asks about a command that it finds risky.
        mode = "yolo" if request.runs_commands else "default"
        argv = ["gemini", "-o", "stream-json", "--skip-trust", "--approval-mode", mode]
        if not request.writes:
            policy = request.bounds.folder / "policy.toml"
            denied = _EDITING if request.runs_commands else [*_EDITING, "run_shell_command"]
            policy.write_text(_POLICY.format(denied=json.dumps(denied)), "utf-8")
            argv += ["--admin-policy", str(policy)]
        argv += ["--include-directories", str(request.shared), *option("--resume", request.resume)]
        return Launch(confined(request, [*argv, *option("-m", request.options.model), *request.options.args]))

    def activity(self, event: dict[str, Any]) -> Words:
        if event.get("type") == "tool_use":
            return describe_tool_call(event.get("tool_name", ""), event.get("parameters", {}))
        if event.get("role") == "assistant":
            return describe_speech(event.get("content", ""))
        return ""

    def outcome(self, printed: Printed) -> Outcome:
        stream = _Stream()
        for event in printed.events():
            stream.add(event)
        outcome = Outcome(message=stream.message, conversation=stream.conversation, tokens=stream.tokens)
        if stream.error or printed.status:
            outcome.ending, outcome.message = _explain_failure(stream, printed)
        return outcome


class _Stream(Struct):
    """What the events of one call add up to."""

    conversation: str = ""
    message: str = ""  # what the model has said since its last tool call. It comes in pieces
    tokens: int = 0
    error: str = ""
    last_step_at: str = ""  # the timestamp of the latest event before the result

    def add(self, event: dict[str, Any]) -> None:
        kind = event.get("type")
        if kind == "result":
            self.tokens = event.get("stats", {}).get("total_tokens", 0)
            self.error = event.get("error", {}).get("message", "")
            return
        self.last_step_at = event.get("timestamp", "")
        if kind == "init":
            self.conversation = event.get("session_id", "")
        elif kind == "message" and event.get("role") == "assistant":
            self.message += event.get("content", "")
        elif kind == "tool_use":
            self.message = ""


def _explain_failure(stream: _Stream, printed: Printed) -> tuple[Ending, str]:
    message = stream.error or printed.last_words()
    if printed.status in _ENDINGS:
        return _ENDINGS[printed.status], message
    was_interrupted = stream.conversation and stream.error in ("", "Operation cancelled.")
    if was_interrupted:
        # Its stderr also quotes the errors of tools, which may say anything, so only a retry counts there.
        if retry := _retry_since(stream.last_step_at, printed):
            return "rate_limited", retry
        return "crashed", message
    if "fetch failed" in stream.error:
        return "rate_limited", message
    return ending_from_words(message), message


def _retry_since(timestamp: str, printed: Printed) -> str:
    """Gemini's last line about a retry, if it has written to stderr since `timestamp`.

    It retries for minutes and prints no event meanwhile, so our timeout may come first.
    """
    if not timestamp or printed.stderr.stat().st_mtime < datetime.fromisoformat(timestamp).timestamp():
        return ""
    return printed.last_in_stderr(_RETRYING)

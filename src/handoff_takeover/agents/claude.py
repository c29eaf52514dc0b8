"""Claude Code, headless."""

import json
import os
import shlex
from contextlib import suppress
from pathlib import Path
from typing import Any

from handoff_takeover.agents import replies
from handoff_takeover.agents.protocol import Ending, Launch, Outcome, Printed, Request, ending_of, option, saying, step
from handoff_takeover.language import term, tr

HOOK_EVENTS = ("SessionStart", "UserPromptSubmit", "PostToolBatch", "Stop", "SessionEnd")
_HEADLESS = ["claude", "-p", "--output-format", "stream-json", "--verbose"]
# Project settings may allow writes or run hooks, and a lane can change them, so readers load the user's alone.
_READ_ONLY = ["--permission-mode", "dontAsk", "--setting-sources", "user", "--strict-mcp-config"]
_READ_ONLY += ["--tools", "Read,Grep,Glob"]  # with Bash, any command that the user has allowed could change the lane
_TOKENS = ("inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")
_ERRORS: dict[str, Ending] = {
    "rate_limit": "rate_limited",
    "server_error": "rate_limited",
    "authentication_failed": "logged_out",
    "billing_error": "refused",
    "model_not_found": "refused",
}
# A server left as a background task holds a call for ten minutes, and the ceiling on that wait has no effect on it.
_NO_BACKGROUND = "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS"


class Claude:
    program = "claude"
    reports_cost = True
    has_stream = True
    running_totals: tuple[str, ...] = ("cost", "tokens")

    def launch(self, request: Request) -> Launch:
        argv = [*_HEADLESS, "-n", request.name, "--add-dir", str(request.shared)]
        env = {_NO_BACKGROUND: os.environ.get(_NO_BACKGROUND, "1")}
        if request.writes:  # acceptEdits alone cannot run a command
            argv += ["--permission-mode", "acceptEdits", "--allowedTools", "Bash,WebFetch"]
            argv += option("--settings", request.hook and json.dumps({"hooks": hooks(request.hook)}))
        else:
            login = _login(request.checkout) if request.checkout else Launch([])
            argv += [*_READ_ONLY, *login.argv, "--json-schema", json.dumps(replies.schema(request.role))]
            env |= login.env
        argv += option("--resume", request.resume) + option("--model", request.options.model)
        argv += option("--max-budget-usd", request.budget and f"{request.budget:.6f}")
        return Launch([*argv, *request.options.args], env)

    def activity(self, event: dict[str, Any]) -> str:
        is_models = event.get("type") == "assistant" and not event.get("error")
        block = (event["message"].get("content") or [{}])[-1] if is_models else {}
        return step(block["name"], block["input"]) if block.get("type") == "tool_use" else saying(block.get("text", ""))

    def outcome(self, printed: Printed) -> Outcome:
        outcome, error, resets_at = Outcome(), "", 0.0
        result: dict[str, Any] = {}
        retry: dict[str, Any] = {}
        for event in printed.events():
            kind, outcome.conversation = event.get("type"), event.get("session_id") or outcome.conversation
            if kind == "result":
                result, retry, said = event, {}, _said(event)
                # A background task that ends brings a second result, which must not replace the reply.
                if event.get("is_error") or "{" in said or "{" not in outcome.message:
                    outcome.message = said
            elif kind == "assistant":
                error, retry = event.get("error", ""), {}
            elif kind == "rate_limit_event":
                limit = event.get("rate_limit_info", {})
                resets_at = float(limit.get("resetsAt") or 0) if limit.get("status") == "rejected" else 0.0
            elif event.get("subtype") == "api_retry":
                retry = event
        if retry:  # it was stopped while it waited for its service
            status = retry.get("error_status")
            outcome.ending = _failure(retry.get("error", ""), status or 0) or "rate_limited"
            outcome.message = tr(
                "it kept retrying, and got {value}",
                value=tr("status {status}", status=term(status)) if status else tr("no connection"),
            )
        elif not result:  # it was interrupted, or failed at start-up
            outcome.message = printed.last_words()
            outcome.ending = "crashed" if outcome.conversation else ending_of(outcome.message)
        elif result.get("subtype") == "error_max_budget_usd":
            outcome.ending = "over_budget"
        elif result.get("is_error"):
            outcome.ending = _failure(error, result.get("api_error_status") or 0) or ending_of(outcome.message)
        outcome.resets_at = resets_at if outcome.ending == "rate_limited" else 0.0
        outcome.cost = result.get("total_cost_usd", 0.0)
        outcome.tokens = sum(used.get(name, 0) for used in result.get("modelUsage", {}).values() for name in _TOKENS)
        outcome.denied = [_denial(denial) for denial in result.get("permission_denials", [])]
        return outcome


def fork(conversation: str, checkout: Path) -> Launch:
    """Resume a copy of a conversation that can only read, and that is not kept."""
    copy, login = ["--resume", conversation, "--fork-session", "--no-session-persistence"], _login(checkout)
    return Launch([*_HEADLESS, *copy, *_READ_ONLY, *login.argv], login.env)


def hooks(command: str) -> dict[str, list[dict[str, Any]]]:
    return {event: [{"hooks": [{"type": "command", "command": command}]}] for event in HOOK_EVENTS}


def _login(checkout: Path) -> Launch:
    """What a reader needs of the user's local settings. It goes by the environment, since anyone can see arguments."""
    login = Launch([])
    with suppress(OSError, ValueError, AttributeError):  # Claude Code also passes over a file that it cannot read
        settings = json.loads((checkout / ".claude/settings.local.json").read_bytes())
        login.env = {name: str(value) for name, value in settings.get("env", {}).items()}
        if helper := settings.get("apiKeyHelper"):  # in the checkout, or a relative path would name the lane's script
            login.env["HANDOFF_KEY_HELPER"] = f"cd {shlex.quote(str(checkout))} || exit; {helper}"
            login.argv = ["--settings", json.dumps({"apiKeyHelper": 'eval "$HANDOFF_KEY_HELPER"'})]
    return login


def _said(result: dict[str, Any]) -> str:
    if (structured := result.get("structured_output")) is not None:
        return json.dumps(structured)
    return result.get("result") or "; ".join(map(str, result.get("errors", [])))


def _failure(error: str, status: int) -> Ending | None:
    if error in _ERRORS:
        return _ERRORS[error]
    return "logged_out" if status in (401, 403) else "rate_limited" if status == 429 or status >= 500 else None


def _denial(denial: dict[str, Any]) -> str:
    asked = denial.get("tool_input", {})
    return f"{denial.get('tool_name')} {asked.get('command') or asked.get('file_path') or ''}".strip()

"""Claude Code, headless."""

import json
import os
from pathlib import Path
from typing import Any

from msgspec import Struct

from handoff_takeover.agents import claude_settings, replies
from handoff_takeover.agents.endings import Ending, ending_from_http_status, ending_from_words
from handoff_takeover.agents.protocol import Access, Launch, Outcome, Printed, Request, find_program, option
from handoff_takeover.agents.wording import describe_speech, describe_tool_call
from handoff_takeover.phrases import Words

_HEADLESS = ["-p", "--output-format", "stream-json", "--verbose"]
_BUILDING = ["--permission-mode", "acceptEdits", "--allowedTools", "Bash,WebFetch"]  # acceptEdits alone runs no command
_BUILDING += ["--disallowedTools", "EnterWorktree"]  # it would go on working in the user's checkout
# Project settings may allow writes or run hooks, and a lane can change them, so scouts and reviewers skip them.
_JUDGING = ["--permission-mode", "dontAsk", "--setting-sources", "user", "--strict-mcp-config"]
_READ_ONLY = [*_JUDGING, "--tools", "Read,Grep,Glob"]  # with Bash, it could run any command that the user has allowed
_TESTING = [*_JUDGING, "--tools", "Read,Grep,Glob,Bash", "--allowedTools", "Bash"]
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
_VARIABLES = "ANTHROPIC_* CLAUDE_* DISABLE_* ENABLE_* MAX_THINKING_TOKENS MAX_MCP_OUTPUT_TOKENS MCP_*TIMEOUT"
_VARIABLES += " API_TIMEOUT_MS BASH_*_MS BASH_MAX_OUTPUT_LENGTH USE_BUILTIN_RIPGREP OTEL_* XDG_RUNTIME_DIR"
# A cloud's own variables pass only if the model is reached through that cloud.
_CLOUDS = {
    "CLAUDE_CODE_USE_BEDROCK": "AWS_*",
    "CLAUDE_CODE_USE_VERTEX": "GOOGLE_* GCLOUD_PROJECT CLOUDSDK_* CLOUD_ML_REGION VERTEX_*",
    "CLAUDE_CODE_USE_FOUNDRY": "AZURE_*",
}


class Claude:
    program = "claude"
    reports_cost = True
    has_stream = True
    running_totals: tuple[str, ...] = ("cost", "tokens")

    def access(self, checkout: Path) -> Access:
        home = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")
        env = dict(os.environ)
        for file in (home / "settings.json", *checkout.glob(".claude/settings*.json")):
            env |= claude_settings.variables_in(claude_settings.read(file))
        clouds = [names for switch, names in _CLOUDS.items() if env.get(switch, "0") not in ("", "0", "false")]
        return Access(" ".join([_VARIABLES, *clouds]).split(), write=["$CLAUDE_CODE_TMPDIR/"])

    def launch(self, request: Request) -> Launch:
        argv = [find_program(self.program), *_HEADLESS, "-n", request.name, "--add-dir", str(request.shared)]
        env: dict[str, str] = {}
        if request.writes:
            argv += _BUILDING
            settings = {"hooks": claude_settings.hooks(request.hook)} if request.hook else {}
        else:
            argv += _TESTING if request.runs_commands else _READ_ONLY
            argv += ["--json-schema", json.dumps(replies.schema(request.role))]
            settings, env = claude_settings.login(request.checkout)
        users_own, args = claude_settings.taken_out_of(request.options.args, request.checkout)
        if users_own:
            claude_settings.require_valid(argv[0], users_own, request.bounds.folder)
        confining = claude_settings.confining(request.bounds)
        file = request.bounds.folder / "settings.json"
        file.write_text(json.dumps(claude_settings.merged(users_own, settings, confining)), "utf-8")
        argv += [
            "--settings",
            str(file),
            *option("--resume", request.resume),
            *option("--model", request.options.model),
        ]
        argv += option("--max-budget-usd", request.budget and f"{request.budget:.6f}")
        # It passes over all of a settings file that has one invalid value, so the variables are given twice.
        return Launch([*argv, *args], {_NO_BACKGROUND: os.environ.get(_NO_BACKGROUND, "1")} | env | confining["env"])

    def activity(self, event: dict[str, Any]) -> Words:
        if event.get("type") != "assistant" or event.get("error"):  # an error of the API comes as an assistant's turn
            return ""
        blocks = event["message"].get("content") or [{}]
        last = blocks[-1]
        if last.get("type") == "tool_use":
            return describe_tool_call(last["name"], last["input"])
        return describe_speech(last.get("text", ""))

    def outcome(self, printed: Printed) -> Outcome:
        stream = _Stream()
        for event in printed.events():
            stream.add(event)
        ending, message = _ending_and_message(stream, printed)
        return Outcome(
            ending=ending,
            message=message,
            conversation=stream.conversation,
            cost=stream.result.get("total_cost_usd", 0.0),
            tokens=_count_tokens(stream.result),
            denied=[_describe_denial(denial) for denial in stream.result.get("permission_denials", [])],
            resets_at=stream.resets_at if ending == "rate_limited" else 0.0,
        )


def fork(conversation: str, checkout: Path) -> Launch:
    """Resume a copy of a conversation that can only read, and that is not kept."""
    copy = ["--resume", conversation, "--fork-session", "--no-session-persistence"]
    settings, env = claude_settings.login(checkout)
    return Launch([Claude.program, *_HEADLESS, *copy, *_READ_ONLY, "--settings", json.dumps(settings)], env)


class _Stream(Struct):
    """What the events of one call add up to."""

    conversation: str = ""
    message: str = ""  # the closing words
    error: str = ""  # the API's error in the latest turn, such as `rate_limit`
    result: dict[str, Any] = {}  # the latest `result` event
    retry: dict[str, Any] = {}  # the latest `api_retry` event, unless an answer has come since
    resets_at: float = 0.0

    def add(self, event: dict[str, Any]) -> None:
        self.conversation = event.get("session_id") or self.conversation
        kind = event.get("type")
        if kind == "result":
            self._add_result(event)
        elif kind == "assistant":
            self.error = event.get("error", "")
            self.retry = {}
        elif kind == "rate_limit_event":
            self.resets_at = _reset_time(event.get("rate_limit_info", {}))
        elif event.get("subtype") == "api_retry":
            self.retry = event

    def _add_result(self, result: dict[str, Any]) -> None:
        self.result = result
        self.retry = {}
        words = _closing_words(result)
        # A background task that ends brings a second result, whose prose must not replace the JSON reply.
        would_lose_reply = "{" in self.message and "{" not in words
        if result.get("is_error") or not would_lose_reply:
            self.message = words


def _ending_and_message(stream: _Stream, printed: Printed) -> tuple[Ending, str]:
    if stream.retry:
        return _ending_during_retry(stream.retry)
    if not stream.result:  # it was interrupted, or it failed at start-up, before it had a conversation
        words = printed.last_words()
        if stream.conversation:
            return "crashed", words
        return ending_from_words(words), words
    if stream.result.get("subtype") == "error_max_budget_usd":
        return "over_budget", stream.message
    if stream.result.get("is_error"):
        ending = _ending_from_api_error(stream.error, stream.result.get("api_error_status"))
        return ending or ending_from_words(stream.message), stream.message
    return "finished", stream.message


def _ending_during_retry(retry: dict[str, Any]) -> tuple[Ending, str]:
    """For a call that was stopped while it waited for its service."""
    status = retry.get("error_status")
    ending = _ending_from_api_error(retry.get("error", ""), status) or "rate_limited"
    answer = f"status {status}" if status else "no connection"
    return ending, f"it kept retrying, and got {answer}"  # in place of the program's own words, which are English


def _closing_words(result: dict[str, Any]) -> str:
    structured = result.get("structured_output")
    if structured is not None:
        return json.dumps(structured)
    return result.get("result") or "; ".join(map(str, result.get("errors", [])))


def _ending_from_api_error(error: str, status: int | None) -> Ending | None:
    return _ERRORS.get(error) or ending_from_http_status(status or 0)


def _reset_time(limit: dict[str, Any]) -> float:
    """Zero unless the limit has been reached: the same event also warns of one that is near."""
    if limit.get("status") != "rejected":
        return 0.0
    return float(limit.get("resetsAt") or 0)


def _count_tokens(result: dict[str, Any]) -> int:
    models = result.get("modelUsage", {}).values()
    return sum(usage.get(name, 0) for usage in models for name in _TOKENS)


def _describe_denial(denial: dict[str, Any]) -> str:
    arguments = denial.get("tool_input", {})
    subject = arguments.get("command") or arguments.get("file_path") or ""
    return f"{denial.get('tool_name')} {subject}".strip()

"""Claude Code, headless."""

import json
from typing import Any

from handoff_takeover.agents import replies
from handoff_takeover.agents.protocol import Ending, Launch, Outcome, Printed, Request, ending_of, option, saying, step

HOOK_EVENTS = ("SessionStart", "UserPromptSubmit", "PostToolBatch", "Stop", "SessionEnd")
_HEADLESS = ["claude", "-p", "--output-format", "stream-json", "--verbose"]
# Project settings may allow writes or run hooks, and a lane can change them, so readers load the user's alone.
_READ_ONLY = ["--permission-mode", "dontAsk", "--setting-sources", "user", "--strict-mcp-config"]
_READ_ONLY += ["--tools", "Read,Grep,Glob"]  # with Bash, any command that the user has allowed could change the lane
_TOKENS = ("inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")


class Claude:
    program = "claude"
    reports_cost = True
    has_stream = True
    running_totals: tuple[str, ...] = ("cost", "tokens")

    def launch(self, request: Request) -> Launch:
        argv = [*_HEADLESS, "-n", request.name, "--add-dir", str(request.shared)]
        if request.writes:  # acceptEdits alone cannot run a command
            argv += ["--permission-mode", "acceptEdits", "--allowedTools", "Bash"]
            argv += option("--settings", request.hook and json.dumps({"hooks": hooks(request.hook)}))
        else:
            argv += [*_READ_ONLY, "--json-schema", json.dumps(replies.schema(request.role))]
        argv += option("--resume", request.resume) + option("--model", request.options.model)
        argv += option("--max-budget-usd", request.budget and f"{request.budget:.6f}")
        return Launch([*argv, *request.options.args])

    def activity(self, event: dict[str, Any]) -> str:
        is_models = event.get("type") == "assistant" and not event.get("error")
        block = (event["message"].get("content") or [{}])[-1] if is_models else {}
        return step(block["name"], block["input"]) if block.get("type") == "tool_use" else saying(block.get("text", ""))

    def outcome(self, printed: Printed) -> Outcome:
        result: dict[str, Any] = {}
        for event in printed.events():
            if event.get("type") == "result":  # there can be two
                result = event
        if not result:  # an error at start-up
            return Outcome(ending=ending_of(printed.last_words()), message=printed.last_words())
        message = result.get("result") or "; ".join(map(str, result.get("errors", [])))
        structured = result.get("structured_output")
        return Outcome(
            ending=_ending(result, message),
            message=message if structured is None else json.dumps(structured),
            conversation=result.get("session_id", ""),
            cost=result.get("total_cost_usd", 0.0),
            tokens=sum(used.get(name, 0) for used in result.get("modelUsage", {}).values() for name in _TOKENS),
            denied=[_denial(denial) for denial in result.get("permission_denials", [])],
        )


def fork(conversation: str) -> list[str]:
    """Resume a copy of a conversation that can only read, and that is not kept."""
    copy = ["--resume", conversation, "--fork-session", "--no-session-persistence"]
    return [*_HEADLESS, *copy, *_READ_ONLY]


def hooks(command: str) -> dict[str, list[dict[str, Any]]]:
    return {event: [{"hooks": [{"type": "command", "command": command}]}] for event in HOOK_EVENTS}


def _ending(result: dict[str, Any], message: str) -> Ending:
    if not result.get("is_error"):
        return "finished"
    if result.get("subtype") == "error_max_budget_usd":
        return "over_budget"
    status = result.get("api_error_status") or 0
    if status in (401, 403):
        return "logged_out"
    return "rate_limited" if status == 429 or status >= 500 else ending_of(message)


def _denial(denial: dict[str, Any]) -> str:
    asked = denial.get("tool_input", {})
    return f"{denial.get('tool_name')} {asked.get('command') or asked.get('file_path') or ''}".strip()

"""Gemini CLI, headless."""

from typing import Any

from handoff_takeover.agents.protocol import Ending, Launch, Outcome, Printed, Request, ending_of, option, saying, step

# Headless, the default mode leaves out the tools that need a confirmation, but not those that a setting allows.
_READ_ONLY = '[[rule]]\ntoolName = ["run_shell_command", "write_file", "replace"]\ndecision = "deny"\npriority = 999\n'
# It exits with the low byte of the HTTP status, and its words need not name that status.
_ENDINGS: dict[int, Ending] = {401 % 256: "logged_out", 429 % 256: "rate_limited", 503 % 256: "rate_limited"}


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
        outcome, error = Outcome(), ""
        for event in printed.events():
            kind = event.get("type")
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
            outcome.ending = _ENDINGS.get(printed.status) or ending_of(outcome.message)
        return outcome

"""Codex, headless. Its sandbox cannot commit in a linked worktree, which is one reason that we do."""

from typing import Any

from handoff_takeover.agents.protocol import Launch, Outcome, Printed, Request, ending_of, option, saying, step

# Nobody is there to approve, and a login shell may replace the PATH that has `handoff` on it.
_HEADLESS = ["codex", "exec", "--json", "-c", 'approval_policy="never"', "-c", "allow_login_shell=false"]


class Codex:
    program = "codex"
    reports_cost = False
    has_stream = True
    running_totals: tuple[str, ...] = ("tokens",)

    def launch(self, request: Request) -> Launch:
        if request.writes:
            access = ["workspace-write", "--add-dir", str(request.shared), *option("--add-dir", request.mail)]
        else:  # a command that a rule allows would run outside the sandbox
            access = ["read-only", "--ignore-rules"]
        argv = [*_HEADLESS, "-s", *access, *option("-m", request.options.model), *request.options.args]
        return Launch([*argv, *option("resume", request.resume), "-"])

    def activity(self, event: dict[str, Any]) -> str:
        item = event.get("item", {})
        if item.get("type") == "command_execution" and event.get("type") == "item.started":
            return step("shell", item)
        if item.get("type") == "file_change" and event.get("type") == "item.completed":
            return step("edit", item["changes"][0])
        return saying(item.get("text", "")) if item.get("type") == "agent_message" else ""

    def outcome(self, printed: Printed) -> Outcome:
        outcome, error = Outcome(), ""
        for event in printed.events():
            kind, item = event.get("type"), event.get("item", {})
            if kind == "thread.started":
                outcome.conversation = event["thread_id"]
            elif kind == "item.completed" and item.get("type") == "agent_message":
                outcome.message = item.get("text", "")
            elif kind == "turn.completed":
                outcome.tokens = sum(event.get("usage", {}).get(name, 0) for name in ("input_tokens", "output_tokens"))
            elif kind == "turn.failed":
                error = event.get("error", {}).get("message", "")
        if error or printed.status:
            outcome.message = error or printed.last_words()
            outcome.ending = ending_of(outcome.message)
        return outcome

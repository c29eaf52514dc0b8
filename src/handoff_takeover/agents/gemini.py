"""Gemini CLI, headless."""

from handoff_takeover.agents.protocol import Launch, Outcome, Printed, Request, ending_of, option


class Gemini:
    program = "gemini"
    reports_cost = False
    running_totals: tuple[str, ...] = ()

    def launch(self, request: Request) -> Launch:
        # Headless, the default mode leaves out every tool that would need a confirmation.
        mode = "yolo" if request.writes else "default"
        argv = ["gemini", "-o", "stream-json", "--skip-trust", "--approval-mode", mode]
        argv += ["--include-directories", str(request.shared), *option("--resume", request.resume)]
        return Launch([*argv, *option("-m", request.options.model), *request.options.args])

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
            outcome.ending = ending_of(outcome.message)
        return outcome

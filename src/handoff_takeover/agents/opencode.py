"""OpenCode, headless."""

import json

from handoff_takeover.agents.protocol import Launch, Outcome, Printed, Request, ending_of, option


class OpenCode:
    program = "opencode"
    reports_cost = True
    running_totals: tuple[str, ...] = ()

    def launch(self, request: Request) -> Launch:
        access = "allow" if request.writes else "deny"
        permissions = {"edit": access, "bash": access, "external_directory": {f"{request.shared}/*": "allow"}}
        argv = ["opencode", "run", "--pure", "--format", "json", *option("-m", request.options.model)]
        argv += option("-s", request.resume) or ["--title", request.name]
        return Launch([*argv, *request.options.args], {"OPENCODE_PERMISSION": json.dumps(permissions)})

    def outcome(self, printed: Printed) -> Outcome:
        outcome, error = Outcome(), ""
        for event in printed.events():
            kind, part = event.get("type"), event.get("part", {})
            outcome.conversation = event.get("sessionID", outcome.conversation)
            if kind == "text":
                outcome.message = part.get("text", "")
            elif kind == "step_finish":
                outcome.cost += part.get("cost", 0.0)
                outcome.tokens += sum(part.get("tokens", {}).get(name, 0) for name in ("input", "output", "reasoning"))
            elif kind == "tool_use" and "permission" in str(part.get("state", {}).get("error", "")):
                outcome.denied.append(part.get("tool", ""))
            elif kind == "error":
                data = event.get("error", {}).get("data", {})
                error = f"{data.get('statusCode', '')} {data.get('message', event.get('error'))}".strip()
        if error or printed.status:
            outcome.message = error or printed.last_words()
            outcome.ending = ending_of(outcome.message)
        return outcome

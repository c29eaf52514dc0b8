"""OpenCode, headless."""

import json
import os
from contextlib import suppress
from typing import Any

from handoff_takeover.agents.protocol import Launch, Outcome, Printed, Request, ending_of, option, saying, step

_CONFIG, _READER = "OPENCODE_CONFIG_CONTENT", "handoff-reader"


class OpenCode:
    program = "opencode"
    reports_cost = True
    has_stream = True
    running_totals: tuple[str, ...] = ()

    def launch(self, request: Request) -> Launch:
        access = "allow" if request.writes else "deny"
        permissions = {"edit": access, "bash": access, "external_directory": {f"{request.shared}/*": "allow"}}
        argv = ["opencode", "run", "--pure", "--format", "json", *option("-m", request.options.model)]
        argv += option("-s", request.resume) or ["--title", request.name]
        env = {"OPENCODE_PERMISSION": json.dumps(permissions)}
        if not request.writes:  # an agent's own permissions outrank those, so a reader is an agent of ours
            with suppress(ValueError):  # the user's value has comments, and stays as it is
                config = json.loads(os.environ.get(_CONFIG) or "{}")
                config.setdefault("agent", {})[_READER] = {"permission": permissions | {"task": "deny"}}
                argv, env[_CONFIG] = [*argv, "--agent", _READER], json.dumps(config)
        return Launch([*argv, *request.options.args], env)

    def activity(self, event: dict[str, Any]) -> str:
        part = event.get("part", {})
        if event.get("type") == "tool_use":
            return step(part.get("tool", ""), part.get("state", {}).get("input", {}))
        return saying(part.get("text", "")) if event.get("type") == "text" else ""

    def outcome(self, printed: Printed) -> Outcome:
        outcome, error = Outcome(), ""
        for event in printed.events():
            kind, part = event.get("type"), event.get("part", {})
            outcome.conversation = event.get("sessionID", outcome.conversation)
            if kind == "text":
                outcome.message = part.get("text", "")
            elif kind == "step_finish":
                outcome.cost += part.get("cost", 0.0)
                outcome.tokens += part.get("tokens", {}).get("total", 0)
            elif kind == "tool_use" and "permission" in str(part.get("state", {}).get("error", "")):
                outcome.denied.append(part.get("tool", ""))
            elif kind == "error":
                data = event.get("error", {}).get("data", {})
                error = f"{data.get('statusCode', '')} {data.get('message', event.get('error'))}".strip()
        if error or printed.status:
            outcome.message = error or printed.last_words()
            outcome.ending = ending_of(outcome.message)
        return outcome

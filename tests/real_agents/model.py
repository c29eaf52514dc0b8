"""A scripted model on loopback. It speaks the Anthropic, OpenAI Responses and Gemini protocols.

A test gives each role a list of steps, and each request of that role takes the next one. A step may be a function
that returns a step, to act at that moment. Every answer uses the same number of tokens.
"""

import json
import re
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from typing import NamedTuple

INPUT, CACHED, OUTPUT = 1000, 1000, 100
TOKENS = INPUT + CACHED + OUTPUT
HAIKU, SONNET, OPUS = 0.0016, 0.0048, 0.008  # dollars for one answer, at the prices of those models' version 4.5
_SHELLS = {"Bash": "command", "bash": "command", "run_shell_command": "command", "exec_command": "cmd"}
_ERRORS = {401: ("authentication_error", "UNAUTHENTICATED"), 429: ("rate_limit_error", "RESOURCE_EXHAUSTED")}


class Say(NamedTuple):
    text: str


class Tool(NamedTuple):
    name: str
    arguments: dict


class Shell(NamedTuple):
    command: str


class Reply(NamedTuple):
    """The role's JSON, through the tool for it where the program offers one."""

    value: dict


class Fail(NamedTuple):
    status: int
    error: dict | None = None  # fields that replace the usual ones
    headers: dict | None = None


class Request(NamedTuple):
    path: str
    body: dict

    @property
    def model(self):
        return self.body.get("model") or re.search(r"models/([^:]+)", self.path)[1]

    @property
    def turns(self):
        """The text of each turn of the conversation so far."""
        turns = self.body.get("messages") or self.body.get("input") or self.body.get("contents") or []
        return ["\n".join(_strings(turn)) for turn in turns]

    @property
    def text(self):
        """All that the model is shown."""
        return "\n".join(_strings(self.body))

    @property
    def tools(self):
        groups = (tool.get("functionDeclarations", [tool]) for tool in self.body.get("tools") or [])
        return [tool["name"] for group in groups for tool in group if "name" in tool]

    @property
    def role(self):
        """`side` for what a program asks on its own account, such as a title; `chat` for a prompt that is no brief."""
        headings = re.findall(r"# (Scout|Builder|Reviewer): ", "\n".join(self.turns))
        return "side" if not self.tools else headings[-1].lower() if headings else "chat"


class Model:
    def __init__(self):
        self.steps = defaultdict(list)
        self.seen = []
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self.server.model = self
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        Thread(target=self.server.serve_forever, args=(0.05,), daemon=True).start()

    def script(self, **steps):
        for role, more in steps.items():
            self.steps[role] += more

    def requests(self, role):
        return [request for request in self.seen if request.role == role]

    def close(self):
        self.server.shutdown()
        self.server.server_close()

    def answer(self, request):
        self.seen.append(request)
        steps = self.steps[request.role]
        step = steps.pop(0) if steps else Say("Nothing more.")
        step = step() if callable(step) else step
        if isinstance(step, Reply):
            structured = "StructuredOutput" in request.tools
            return Tool("StructuredOutput", step.value) if structured else Say(json.dumps(step.value))
        if isinstance(step, Shell):
            name = next((name for name in _SHELLS if name in request.tools), "bash")
            return Tool(name, {_SHELLS[name]: step.command})
        return step


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        if self.path == "/oauth/token":  # where Codex is sent to renew a login
            self.rfile.read(int(self.headers["Content-Length"]))
            self._send(401, "application/json", json.dumps({"error": {"code": "refresh_token_expired"}}))
            return
        request = Request(self.path, json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        wire = next((wire for end, wire in _WIRES.items() if self.path.partition("?")[0].endswith(end)), None)
        if wire is None:
            self.send_error(404)
            return
        step = self.server.model.answer(request)
        if isinstance(step, Fail):
            kind, status = _ERRORS.get(step.status, ("api_error", "INTERNAL"))
            error = {"type": kind, "code": step.status, "status": status, "message": "The script says no."}
            body = json.dumps({"type": "error", "error": error | (step.error or {})})
            self._send(step.status, "application/json", body, step.headers)
            return
        events = wire(step, request, f"{len(self.server.model.seen):04}")
        lines = (f"event: {event['type']}\n" if "type" in event else "" for event in events)
        stream = "".join(f"{line}data: {json.dumps(event)}\n\n" for line, event in zip(lines, events, strict=True))
        self._send(200, "text/event-stream", stream)

    def _send(self, status, kind, text, headers=None):
        self.send_response(status)
        for name, value in (headers or {}).items():
            self.send_header(name, str(value))
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *arguments):
        pass


def _anthropic(step, request, number):
    if isinstance(step, Tool):
        block = {"type": "tool_use", "id": f"toolu_{number}", "name": step.name, "input": {}}
        delta, stop = {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}, "tool_use"
    else:
        block, delta, stop = {"type": "text", "text": ""}, {"type": "text_delta", "text": step.text}, "end_turn"
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": request.model, "content": []}
    usage = {"input_tokens": INPUT, "cache_read_input_tokens": CACHED, "output_tokens": 0}
    return [
        {"type": "message_start", "message": message | {"usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": OUTPUT}},
        {"type": "message_stop"},
    ]


def _responses(step, request, number):
    if isinstance(step, Tool):
        item = {"type": "function_call", "call_id": f"call_{number}", "name": step.name}
        item["arguments"] = json.dumps(step.arguments)
    else:
        item = {"type": "message", "id": f"msg_{number}", "role": "assistant"}
        item["content"] = [{"type": "output_text", "text": step.text}]
    usage = {"input_tokens": INPUT + CACHED, "output_tokens": OUTPUT, "total_tokens": TOKENS}
    usage["input_tokens_details"] = {"cached_tokens": CACHED}
    return [
        {"type": "response.created", "response": {"id": f"resp_{number}"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": f"resp_{number}", "usage": usage}},
    ]


def _gemini(step, request, number):
    part = {"functionCall": {"name": step.name, "args": step.arguments}} if isinstance(step, Tool) else step._asdict()
    usage = {"promptTokenCount": INPUT + CACHED, "candidatesTokenCount": OUTPUT, "totalTokenCount": TOKENS}
    usage["cachedContentTokenCount"] = CACHED
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    return [{"candidates": [candidate], "usageMetadata": usage}]


_WIRES = {"/messages": _anthropic, "/responses": _responses, ":streamGenerateContent": _gemini}


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _strings(inner)

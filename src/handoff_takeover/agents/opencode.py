"""OpenCode, headless."""

import json
import os
import re
import subprocess
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from msgspec import Struct

from handoff_takeover.agents.endings import Ending, ending_from_http_status, ending_from_words
from handoff_takeover.agents.protocol import Access, Launch, Outcome, Printed, Request, confined, option
from handoff_takeover.agents.wording import describe_speech, describe_tool_call
from handoff_takeover.errors import UsageError
from handoff_takeover.phrases import Words, phrase

_CONFIG = "OPENCODE_CONFIG_CONTENT"
_READER = "handoff-reader"  # the OpenCode agent that we define for scouts and reviewers
_PROVIDERS = [
    "ANTHROPIC",
    "OPENAI",
    "GEMINI",
    "GOOGLE_GENERATIVE_AI",
    "OPENROUTER",
    "GROQ",
    "MISTRAL",
    "DEEPSEEK",
    "XAI",
]
_PROVIDERS += ["TOGETHER", "FIREWORKS", "CEREBRAS", "MOONSHOT", "ZHIPU", "MINIMAX", "DASHSCOPE"]
_VERSION_1 = ["--pure", "--print-logs", "--log-level", "ERROR"]  # only its log shows that it is retrying
_RETRYING = re.compile(r"^.*stream error.* small=false (.*)", re.M)
# An MCP tool is named SERVER_TOOL. To deny `*` and allow `read` would undo the rules that the user has for reading.
_NOT_FOR_READERS = ("edit", "bash", "shell", "task", "subagent", "execute", "*_*")
_NO_MODEL = re.compile(r"Model not found: [^\s\"\\]+")
_UNREACHABLE = re.compile(
    r"(cannot|unable to) connect|ECONN|ENOTFOUND|fetch failed|provider\.(transport|timeout)", re.I
)
_REFUSED = re.compile(r"credit balance|insufficient.(balance|quota|credit)|model (not found|unavailable)", re.I)


class OpenCode:
    program = "opencode"
    reports_cost = True
    has_stream = True
    running_totals: tuple[str, ...] = ()

    def access(self, checkout: Path) -> Access:
        folders = [f"$XDG_{kind}_HOME/opencode/" for kind in ("DATA", "STATE", "CONFIG")]
        variables = ["OPENCODE_*", *(f"{provider}_API_KEY" for provider in _PROVIDERS), *_named_in_config()]
        return Access(variables, write=[*folders, "$OPENCODE_CONFIG_DIR/"], read=folders)

    def launch(self, request: Request) -> Launch:
        argv = _command_line(request)
        permissions = _permissions(request)
        env = {"OPENCODE_PERMISSION": json.dumps(permissions)}
        if not request.writes:  # the permissions of an OpenCode agent outrank that variable, so we define our own
            env[_CONFIG] = _config_with_reader(permissions)
            argv += ["--agent", _READER]
        return Launch(confined(request, [*argv, *request.options.args]), env)

    def activity(self, event: dict[str, Any]) -> Words:
        part = event.get("part", {})
        if event.get("type") == "tool_use":
            return describe_tool_call(part.get("tool", ""), part.get("state", {}).get("input", {}))
        if event.get("type") == "text":
            return describe_speech(part.get("text", ""))
        return ""

    def outcome(self, printed: Printed) -> Outcome:
        stream = _Stream()
        for event in printed.events():
            stream.add(event)
        outcome = Outcome(
            message=stream.message,
            conversation=stream.conversation,
            cost=stream.cost,
            tokens=stream.tokens,
            denied=stream.denied,
        )
        if stream.error:
            outcome.ending, outcome.message = _explain_error(stream, printed)
        elif printed.status:
            outcome.ending, outcome.message = _explain_exit(stream, printed)
        return outcome


def _named_in_config() -> list[str]:
    """The variables that the user's own settings give as a provider's key. A project's settings could name any."""
    folder = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "opencode")
    texts = [os.environ.get(_CONFIG, "")]
    for file in (*folder.glob("opencode.json*"), Path(os.environ.get("OPENCODE_CONFIG", ""))):
        if file.is_file():
            texts.append(file.read_text("utf-8-sig", "replace"))
    return re.findall(r'"(?:apiKey|baseURL)"\s*:\s*"\{env:(\w+)\}', "\n".join(texts))


def _command_line(request: Request) -> list[str]:
    # Version 2 would hand the work to a background service, which has neither our environment nor our lifetime.
    mode = _VERSION_1 if _is_version_1() else ["--standalone"]
    argv = ["opencode", "run", *mode, "--format", "json", *option("-m", request.options.model)]
    if not request.resume:
        return [*argv, "--title", request.name]
    if _is_version_1():
        return [*argv, "-s", request.resume]
    # Without --fork, version 2 silently starts an empty conversation in place of one that is gone.
    return [*argv, "-s", request.resume, "--fork"]


def _permissions(request: Request) -> dict[str, Any]:
    if request.writes:  # by default it asks before it leaves the worktree, and an unanswered question ends the turn
        return dict.fromkeys(("edit", "bash", "external_directory"), "allow")
    denied = dict.fromkeys(_NOT_FOR_READERS, "deny")
    if request.runs_commands:  # a command that names a temporary file counts as leaving the worktree
        return denied | dict.fromkeys(("bash", "shell", "external_directory"), "allow")
    outside = {"*": "deny", f"{request.shared}/*": "allow"}  # the last rule that matches wins
    return {**denied, "external_directory": outside}


def _config_with_reader(permissions: dict[str, Any]) -> str:
    try:
        config = json.loads(_as_plain_json(os.environ.get(_CONFIG, "")).strip() or "{}")
        config.setdefault("agent", {})[_READER] = {"permission": permissions}
    except (ValueError, AttributeError, TypeError) as error:
        message = phrase("{variable} cannot be read: {error}", variable=_CONFIG, error=error)
        raise UsageError(message, phrase("set it to a JSON object, or unset it")) from None
    return json.dumps(config, ensure_ascii=False)


def _as_plain_json(text: str) -> str:
    """OpenCode allows comments, and a comma after the last item. Strings are matched only so that they stay whole."""
    for extra in (r"//[^\n]*|/\*.*?\*/", r",(?=\s*[]}])"):
        text = re.sub(rf'("(?:\\.|[^"\\])*")|{extra}', r"\1", text, flags=re.S)
    return text


@cache
def _is_version_1() -> bool:
    """Version 1 prints `1.19.5`, and version 2 `opencode v2.2.5`."""
    with suppress(OSError, subprocess.TimeoutExpired):  # the call itself will say what is wrong
        said = subprocess.run(["opencode", "--version"], stdin=subprocess.DEVNULL, capture_output=True, timeout=60)
        if major := re.search(rb"(\d+)\.\d+", said.stdout):
            return int(major[1]) < 2
    return True


class _Stream(Struct):
    """What the events of one call add up to."""

    conversation: str = ""
    message: str = ""  # the closing words
    cost: float = 0.0
    tokens: int = 0
    denied: list[str] = []  # the tools that it was not allowed to use
    error: str = ""
    http_status: int = 0  # of that error

    def add(self, event: dict[str, Any]) -> None:
        self.conversation = event.get("sessionID") or self.conversation
        kind = event.get("type")
        part = event.get("part", {})
        if kind == "text":
            self.message = part.get("text", "")
        elif kind == "step_finish":
            self.cost += part.get("cost", 0.0)
            self.tokens += _count_tokens(part.get("tokens", {}))
        elif kind == "tool_use" and "permission" in str(part.get("state", {}).get("error", "")):
            self.denied.append(part.get("tool", ""))
        elif kind == "error":
            self._add_error(event.get("error", {}))

    def _add_error(self, error: dict[str, Any]) -> None:
        details = error.get("data", error)  # version 2 has no `data`
        self.http_status = details.get("statusCode") or details.get("status") or 0
        label = self.http_status or error.get("type", "")
        self.error = f"{label} {details.get('message', error)}".strip()


def _count_tokens(used: dict[str, Any]) -> int:
    if total := used.get("total"):
        return int(total)
    uncached = used.get("input", 0) + used.get("output", 0) + used.get("reasoning", 0)
    return int(uncached + sum(used.get("cache", {}).values()))


def _explain_error(stream: _Stream, printed: Printed) -> tuple[Ending, str]:
    """For a call that reported an error as an event."""
    message = stream.error
    if not stream.http_status:
        # For an unknown model, version 1's event says only "Unexpected server error". Its log names the model.
        logged = _NO_MODEL.search(printed.read_stderr())
        message = logged[0] if logged else message
    return _ending_from_error(stream.http_status, message), message


def _explain_exit(stream: _Stream, printed: Printed) -> tuple[Ending, str]:
    """For a call that failed, or was stopped, and reported no error as an event."""
    if retry := _unanswered_retry(printed):
        return "rate_limited", retry
    message = printed.last_words()
    if stream.conversation:  # by now its stderr also quotes what tools were asked for, which may say anything
        return "crashed", message
    return _ending_from_error(0, message), message


def _unanswered_retry(printed: Printed) -> str:
    """OpenCode's last line about a retry, unless an event has come since.

    It retries for minutes and prints no event meanwhile, so our timeout may come first.
    """
    if printed.stderr.stat().st_mtime < printed.stdout.stat().st_mtime:
        return ""
    return printed.last_in_stderr(_RETRYING)


def _ending_from_error(http_status: int, error: str) -> Ending:
    if http_status in (402, 404) or _REFUSED.search(error):
        return "refused"
    if ending := ending_from_http_status(http_status):
        return ending
    if _UNREACHABLE.search(error):
        return "rate_limited"
    return ending_from_words(error)

"""A few words for one step of an agent, the same whichever program took it."""

import re
from pathlib import PurePath
from typing import Any

from handoff_takeover.language import later, tr
from handoff_takeover.text import one_line

_PATH_KEYS = ("file_path", "filePath", "path")
_FILE_TOOLS = {"edit|write|replace|patch": later("editing {file}"), "read": later("reading {file}")}  # by tool name


def describe_tool_call(tool: str, arguments: dict[str, Any]) -> str:
    """The programs differ in the names of their tools, and little in the arguments that those take."""
    if command := arguments.get("command"):
        return tr("running {command}", command=one_line(str(command), 200))
    path = _path_in(arguments)
    for names, message in _FILE_TOOLS.items():
        if path and re.search(names, tool, re.I):
            return tr(message, file=one_line(PurePath(path).name, 200))
    if re.search("grep|glob|search", tool, re.I):
        return tr("searching")
    return tr("using {tool}", tool=one_line(tool, 60))


def describe_speech(text: str) -> str:
    if not text.strip():
        return ""
    return tr("saying: {text}", text=one_line(text, 200))


def _path_in(arguments: dict[str, Any]) -> str:
    for key in _PATH_KEYS:
        if arguments.get(key):
            return str(arguments[key])
    return ""

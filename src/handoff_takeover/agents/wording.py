"""A few words for one step of an agent, the same whichever program took it."""

import re
from pathlib import PurePath
from typing import Any

from handoff_takeover.phrases import Words, phrase
from handoff_takeover.text import one_line

_PATH_KEYS = ("file_path", "filePath", "path")


def describe_tool_call(tool: str, arguments: dict[str, Any]) -> Words:
    """The programs differ in the names of their tools, and little in the arguments that those take."""
    if command := arguments.get("command"):
        return phrase("running {command}", command=one_line(str(command), 200))
    file = one_line(PurePath(_path_in(arguments)).name, 200)
    if file and re.search("edit|write|replace|patch", tool, re.I):
        return phrase("editing {file}", file=file)
    if file and re.search("read", tool, re.I):
        return phrase("reading {file}", file=file)
    if re.search("grep|glob|search", tool, re.I):
        return phrase("searching")
    return phrase("using {tool}", tool=one_line(tool, 60))


def describe_speech(text: str) -> Words:
    if not text.strip():
        return ""
    return phrase("saying: {text}", text=one_line(text, 200))


def _path_in(arguments: dict[str, Any]) -> str:
    for key in _PATH_KEYS:
        if arguments.get(key):
            return str(arguments[key])
    return ""

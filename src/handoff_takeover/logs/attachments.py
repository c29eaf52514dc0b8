"""The files that a log's words point to, as if they lay beside it."""

import posixpath
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote, urlsplit

import pyromark

from handoff_takeover.logs import paths
from handoff_takeover.logs.model import Log


def named_in(log: Log) -> Iterator[tuple[int, str]]:
    """Each with its line: the target of a picture or of a link to a file, or a path into the log's own folder."""
    folder = posixpath.dirname(log.path)
    data = log.text.encode()
    events: Any = pyromark.events_with_range(log.text)
    for event, span in events:
        name = ""
        match event:
            case {
                "Start": {"Image": {"dest_url": target}}
                | {"Link": {"dest_url": target, "link_type": "Inline" | "Reference"}}
            }:
                name = _file_at(target)
            case {"Code": code} if code.startswith(f"{folder}/"):
                name = paths.clean(code)
        if posixpath.splitext(name)[1]:  # anything else may be a route of the site, or a folder that is yet to be
            yield data.count(b"\n", 0, span["start"]) + 1, name


def _file_at(target: str) -> str:
    """Empty for a place on the web."""
    try:
        parts = urlsplit(target)
    except ValueError:
        return ""
    is_on_the_web = parts.scheme not in ("", "file") or parts.netloc
    return "" if is_on_the_web else paths.clean(unquote(parts.path))

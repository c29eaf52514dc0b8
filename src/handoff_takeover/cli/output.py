"""Printing a command's result on stdout.

A broken pipe is ignored throughout: `| head` has seen enough, which changes nothing about the exit code.
"""

import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from handoff_takeover.language import tr, translate
from handoff_takeover.text import one_line, visible

if TYPE_CHECKING:
    from handoff_takeover.core.journal.lane import Lane
    from handoff_takeover.core.workspace import Workspace
    from handoff_takeover.notice import Notice
    from handoff_takeover.report.report import Report
    from handoff_takeover.views.page import Page


def print_line(text: str = "") -> None:
    with suppress(BrokenPipeError):
        print(visible(text))


def print_page(page: "Page") -> None:
    with suppress(BrokenPipeError):
        page.print()


def print_document(document: object) -> None:
    from handoff_takeover.views import documents

    with suppress(BrokenPipeError):
        sys.stdout.buffer.write(documents.encode(document))


def say(as_json: bool, document: object, text: str, problems: "Sequence[Notice]" = ()) -> None:
    """For a command whose result is a sentence or two. `problems` are those in logs, and follow the text."""
    if as_json:
        print_document(document)
        return
    print_line(text)
    if problems:
        from handoff_takeover.views import problems as view

        print_page(view.render(problems))


def say_of_topics(
    as_json: bool,
    ws: "Workspace",
    topics: Sequence[str],
    document: Mapping[str, object],
    text: str,
    problems: "Sequence[Notice]" = (),
) -> None:
    """For a command that has changed what is asked of these topics. Their open pull requests are seen to, and named."""
    from handoff_takeover.commands import open_pulls

    if notices := open_pulls.hold_back(ws, topics):
        document = {**document, "pull_requests": notices}
    for notice in notices:
        text += f"\n{notice.topic}: {one_line(translate(notice.message))} ({translate(notice.hint)})"
    say(as_json, document, text, problems)


def lane_document(lane: "Lane") -> dict[str, object]:
    return {"format": 1, "topic": lane.topic, "state": lane.state, "branch": lane.branch}


def say_of_lane(as_json: bool, lane: "Lane", said: str) -> None:
    say(as_json, lane_document(lane), said)


def what_follows(ws: "Workspace", *topics: str) -> str:
    """For a command that lets work on these topics go on."""
    from handoff_takeover.core import run_lock

    running = run_lock.owner(ws.home)
    if running and running.roles and set(topics) <= set(running.topics or topics):
        return tr("The run that is under way carries on with it.")
    return tr("`takeover next` or `takeover run` carries on.")


def show(as_json: bool, document: object, render: "Callable[[], Page]") -> None:
    """For a command whose result is a page. That is laid out only if it is wanted."""
    if as_json:
        print_document(document)
    else:
        print_page(render())


def write_html(ws: "Workspace", report: "Report", path: Path) -> None:
    from handoff_takeover import files
    from handoff_takeover.report import detail
    from handoff_takeover.views.report import html

    patches = {lane.number: detail.diff(ws, ws.state.lanes[lane.number]) for lane in report.lanes}
    files.replace(path, html(report, ws.secrets.mask_document(patches), ws.config.language).encode(errors="replace"))

"""What the commands share: options, input and output."""

import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from handoff_takeover.errors import HandoffError, UsageError
from handoff_takeover.language import tr, translate
from handoff_takeover.text import one_line, visible

if TYPE_CHECKING:
    from handoff_takeover.core.consent import Asker, Command
    from handoff_takeover.core.workspace import Workspace
    from handoff_takeover.report.report import Report
    from handoff_takeover.views.page import Page

_LARGEST_INPUT = 5_000_000


def workspace(*, follow: bool = True) -> "Workspace":
    from handoff_takeover.wiring import open_workspace

    return open_workspace(Path.cwd(), follow=follow)


def complete_topic(incomplete: str) -> list[str]:
    try:
        ws = workspace()
        return [
            name for name in dict.fromkeys([*ws.handoffs.logs().open, *ws.state.latest]) if name.startswith(incomplete)
        ]
    except (HandoffError, OSError):
        return []


Json = Annotated[bool, Option("--json", help="Print one JSON document, and never prompt.")]
Yes = Annotated[bool, Option("--yes", "-y", help="Consent to the commands in config and logs as they stand now.")]
Job = Annotated[str, Option("--job", metavar="ID", help="Refuse unless this is still the open job.")]
Topic = Annotated[str, Argument(metavar="TOPIC", help="A handoff's folder name.", autocompletion=complete_topic)]
Topics = Annotated[
    list[str] | None, Argument(metavar="[TOPIC]...", help="Only these. Default: all.", autocompletion=complete_topic)
]


def read_input(name: str) -> bytes:
    """A file, or stdin for `-`. One byte over the limit is read, so that the reader can tell."""
    if name == "-":
        return sys.stdin.buffer.read(_LARGEST_INPUT + 1)
    try:
        with open(name, "rb") as file:
            return file.read(_LARGEST_INPUT + 1)
    except OSError as error:
        raise UsageError(
            tr("cannot read {name}: {strerror}", name=name, strerror=error.strerror),
            tr("write that file first, or give `-` for stdin"),
        ) from None


def show(as_json: bool, document: object, human: "str | Callable[[], Page]") -> None:
    with suppress(BrokenPipeError):  # `| head` has seen enough, which changes nothing about the exit code
        if as_json:
            from handoff_takeover.views import documents

            sys.stdout.buffer.write(documents.encode(document))
        elif isinstance(human, str):
            print(visible(human))
        else:
            human().print()


def write_page(ws: "Workspace", report: "Report", path: Path) -> None:
    from handoff_takeover import files
    from handoff_takeover.report import detail
    from handoff_takeover.views.report import html

    patches = {lane.number: detail.diff(ws, ws.state.lanes[lane.number]) for lane in report.lanes}
    files.replace(path, html(report, patches, ws.config.language).encode(errors="replace"))


def asker(as_json: bool) -> "Asker":
    def ask(commands: "list[Command]") -> bool:
        if as_json or not (sys.stdin.isatty() and sys.stderr.isatty()):
            return False
        listing = "".join(
            f"  {one_line(translate(command.source))}\n    {visible(command.text)}\n" for command in commands
        )
        print(
            tr("These commands would run on this machine:\n{listing}Allow them? [y/N] ", listing=listing),
            end="",
            file=sys.stderr,
            flush=True,
        )
        return sys.stdin.readline().strip().lower() in ("y", "yes")

    return ask


def refuse_json_with_watch(as_json: bool, watch: bool) -> None:
    if as_json and watch:
        raise UsageError(
            tr("--json prints one document, so it cannot go with --watch"), tr("poll `takeover status --json`")
        )

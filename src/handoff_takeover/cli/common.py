"""What the commands share: their options and their input.

Every module of `cli/` is loaded for each command, even for `--version`. So a command imports what it needs in its body.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from handoff_takeover.errors import Exit, HandoffError, UsageError, cause_of
from handoff_takeover.language import tr, translate
from handoff_takeover.text import one_line, visible

if TYPE_CHECKING:
    from handoff_takeover.core.consent import Asker
    from handoff_takeover.core.consent_file import Command
    from handoff_takeover.core.workspace import Workspace

_LARGEST_INPUT = 5_000_000


def workspace(*, follow: bool = True) -> "Workspace":
    from handoff_takeover.wiring import open_workspace

    return open_workspace(Path.cwd(), follow=follow)


def complete_topic(incomplete: str) -> list[str]:
    try:
        ws = workspace()
        topics = dict.fromkeys([*ws.handoffs.logs().open, *ws.state.latest])
    except (HandoffError, OSError):
        return []
    return [topic for topic in topics if topic.startswith(incomplete)]


Json = Annotated[bool, Option("--json", help="Print one JSON document, and never prompt.")]
Yes = Annotated[bool, Option("--yes", "-y", help="Consent to the commands and settings as they stand now.")]
Language = Annotated[Literal["en", "zh-TW"] | None, Option(help="The language that we write in.", case_sensitive=False)]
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
        message = tr("cannot read {name}: {strerror}", name=name, strerror=cause_of(error))
        raise UsageError(message, tr("write that file first, or give `-` for stdin")) from None


def asker(as_json: bool) -> "Asker":
    """What asks for consent to run commands. It says no unless a person is there to answer."""

    def ask(commands: "list[Command]") -> bool:
        if as_json or not (sys.stdin.isatty() and sys.stderr.isatty()):
            return False
        listing = "".join(f"  {one_line(translate(each.source))}\n    {visible(each.text)}\n" for each in commands)
        question = tr(
            "These commands would run on this machine, and these settings would hold:\n{listing}Allow them? [y/N] ",
            listing=listing,
        )
        print(question, end="", file=sys.stderr, flush=True)
        return sys.stdin.readline().strip().lower() in ("y", "yes")

    return ask


def refuse_json_with_watch(as_json: bool, watch: bool) -> None:
    if as_json and watch:
        message = tr("--json prints one document, so it cannot go with --watch")
        raise UsageError(message, tr("poll `takeover status --json`"))


@contextmanager
def only_watching() -> Iterator[None]:
    """Ctrl-C ends the command with no message, since there is nothing to carry on with."""
    try:
        yield
    except KeyboardInterrupt:
        raise SystemExit(Exit.INTERRUPTED) from None

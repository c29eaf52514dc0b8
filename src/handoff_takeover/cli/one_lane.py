"""`takeover show` and `exec`: looking into one lane."""

import os
import sys
import time
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from handoff_takeover.cli.common import Json, Topic, show, workspace
from handoff_takeover.commands import lookup, targets
from handoff_takeover.errors import Exit, UsageError
from handoff_takeover.language import tr, translate
from handoff_takeover.text import takeover_command
from handoff_takeover.views.words import term

if TYPE_CHECKING:
    from handoff_takeover.core.journal.lane import Lane
    from handoff_takeover.core.workspace import Workspace


def show_(
    topic: Topic,
    diff: Annotated[bool, Option("--diff", help="Its changes, with uncommitted and new files.")] = False,
    follow: Annotated[bool, Option("--follow", "-f", help="Keep printing its steps, until it ends.")] = False,
    as_json: Json = False,
) -> None:
    """One lane: its todos and grades, why it came back, and what its agent is doing."""
    from handoff_takeover.report import detail
    from handoff_takeover.views import lane as view

    if as_json and follow:
        raise UsageError(
            tr("--json prints one document, so it cannot go with --follow"), tr("poll it without --follow")
        )
    ws = workspace()
    targets.look_back(ws)
    lane = lookup.lane(ws, topic)
    found = detail.gather(ws, lane, with_diff=diff)
    show(as_json, found, lambda: view.render(found))
    if diff and not as_json:
        show(False, None, "\n" + (found.diff or tr("It has changed nothing yet.")))
    if follow:
        try:
            _follow(ws, lane)
        except KeyboardInterrupt:
            raise SystemExit(Exit.INTERRUPTED) from None  # watching has nothing to carry on


def _follow(ws: "Workspace", lane: "Lane") -> None:
    from handoff_takeover.report import detail
    from handoff_takeover.views import events

    calling, heard = detail.last_call(lane), len(lane.history)
    printed = detail.steps(ws, calling)
    while lane.live:
        sys.stdout.flush()
        time.sleep(0.3)
        ws.journal.refresh()
        now = detail.steps(ws, calling)
        # A program with no stream shows only the end of its output, so what was printed may have scrolled out.
        kept = next(n for n in reversed(range(len(printed) + 1)) if printed[len(printed) - n :] == now[:n])
        lines = [f"  {translate(step)}" for step in now[kept:]]
        lines += filter(None, (events.line(event, ws.state) for event in lane.history[heard:]))
        for line in lines:
            show(False, None, line)
        is_same = calling is detail.last_call(lane)
        calling, heard, printed = detail.last_call(lane), len(lane.history), now if is_same else []


def exec_(
    topic: Topic,
    command: Annotated[list[str] | None, Argument(metavar="[-- COMMAND...]", help="Default: your shell.")] = None,
) -> None:
    """Run a command in a lane's worktree, with the environment of its checks. Exits as that command does.

    Example: takeover exec login -- pytest -x
    """
    import signal

    from handoff_takeover.core.checks import commands
    from handoff_takeover.sandbox import environment

    ws = workspace()
    lane = lookup.lane(ws, topic)
    if not ws.worktrees.owns(lane.worktree):
        hint = tr("`{command}` shows its work", command=takeover_command("show", lane.topic, "--diff"))
        raise UsageError(tr("{topic} is {state}, and has no worktree", topic=lane.topic, state=term(lane.state)), hint)
    argv = command or [os.environ.get("SHELL") or "/bin/sh"]
    env = {name: value for name, value in os.environ.items() if name.startswith("HANDOFF_")}  # an agent stays one
    env |= environment.of_worktree(
        ws.root, ws.config.checks, lane.worktree, lane.topic, lane.opened.port, " ".join(argv)
    )
    env |= commands.AS_IN_CI | {"PWD": str(lane.worktree)}
    os.chdir(lane.worktree)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and the command would inherit that
    try:
        os.execvpe(argv[0], argv, env)
    except (OSError, ValueError) as error:
        hint = tr("for a line of shell, use `{command} -- sh -c LINE`", command=takeover_command("exec", topic))
        why = error.strerror if isinstance(error, OSError) else tr("the command is empty")
        raise UsageError(tr("cannot run `{argv}`: {why}", argv=argv[0], why=why), hint) from None

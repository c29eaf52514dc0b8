"""`takeover show` and `exec`: looking into one lane."""

import os
import sys
import time
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from handoff_takeover.cli.common import Json, Topic, only_watching, workspace
from handoff_takeover.cli.output import print_line, show
from handoff_takeover.errors import UsageError
from handoff_takeover.language import tr, translate
from handoff_takeover.phrases import phrase, term
from handoff_takeover.text import takeover_command

if TYPE_CHECKING:
    from handoff_takeover.core.journal.lane import Lane
    from handoff_takeover.core.workspace import Workspace
    from handoff_takeover.phrases import Words


def show_(
    topic: Topic,
    diff: Annotated[bool, Option("--diff", help="Its changes, with uncommitted and new files.")] = False,
    follow: Annotated[bool, Option("--follow", "-f", help="Keep printing its steps, until it ends.")] = False,
    as_json: Json = False,
) -> None:
    """One lane: its todos and grades, why it came back, and what its agent is doing."""
    from handoff_takeover.commands import lookup, targets
    from handoff_takeover.report import detail
    from handoff_takeover.views import lane as view

    if as_json and follow:
        message = tr("--json prints one document, so it cannot go with --follow")
        raise UsageError(message, tr("poll it without --follow"))
    ws = workspace()
    targets.look_back(ws)
    lane = lookup.lane(ws, topic)
    found = detail.gather(ws, lane, with_diff=diff)
    show(as_json, found, lambda: view.render(found, ws.planner.plan()))
    if diff and not as_json:
        print_line("\n" + (found.diff or tr("It has changed nothing yet.")))
    if follow:
        with only_watching():
            _follow(ws, lane)


def _follow(ws: "Workspace", lane: "Lane") -> None:
    """Print its agent's steps and its events as they come, until the lane ends."""
    from handoff_takeover.report import detail
    from handoff_takeover.views import events

    calling = detail.last_call(lane)
    printed = detail.steps(ws, calling)
    while lane.live:
        events_seen = len(lane.history)
        sys.stdout.flush()
        time.sleep(0.3)
        ws.journal.refresh()
        steps = detail.steps(ws, calling)
        for step in _new_steps(printed, steps):
            print_line(f"  {translate(step)}")
        for event in lane.history[events_seen:]:
            if line := events.line(event, ws.state):
                print_line(line)
        printed = steps
        if calling is not detail.last_call(lane):
            calling = detail.last_call(lane)
            printed = []


def _new_steps(printed: "list[Words]", steps: "list[Words]") -> "list[Words]":
    """A program with no stream shows only the end of its output, so some that were printed may have scrolled out."""
    for scrolled_out in range(len(printed)):
        still_there = printed[scrolled_out:]
        if steps[: len(still_there)] == still_there:
            return steps[len(still_there) :]
    return steps


def exec_(
    topic: Topic,
    command: Annotated[list[str] | None, Argument(metavar="[-- COMMAND...]", help="Default: your shell.")] = None,
    review: Annotated[bool, Option("--review", help="Run it in the reviewer's copy of the lane.")] = False,
) -> None:
    """Run a command in a lane's worktree, confined as its builder is. Exits as that command does.

    Example: takeover exec login -- pytest -x
    """
    import signal

    from handoff_takeover.commands import lane_command, lookup
    from handoff_takeover.core.checks.commands import SHOW
    from handoff_takeover.core.lanes import review_copy

    ws = workspace()
    lane = lookup.lane(ws, topic)
    folder = review_copy.folder(lane) if review else lane.worktree
    if not folder or not ws.worktrees.owns(folder):
        hint = tr("`{command}` shows its work", command=takeover_command("show", lane.topic, "--diff"))
        message = phrase("{topic} is {state}, and has no worktree", topic=lane.topic, state=term(lane.state))
        raise UsageError(message, hint)
    argv = command or [os.environ.get("SHELL") or "/bin/sh"]
    launch, env = lane_command.prepare(ws, lane, folder, argv)
    if not command and sys.stdin.isatty():
        from handoff_takeover.views import lane as view

        view.how_to_try(lane, env[SHOW]).print()
        sys.stdout.flush()
    os.chdir(folder)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and the command would inherit that
    try:
        os.execvpe(launch[0], launch, env)
    except OSError as error:
        raise lane_command.cannot_run(lane, argv[0], error.strerror or "") from None

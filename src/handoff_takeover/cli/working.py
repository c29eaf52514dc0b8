"""`takeover run`, `next`, `read` and `demo`: they hold the repository, and do what is due."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TextIO

from typer import Argument, Option

from handoff_takeover.cli.common import (
    Job,
    Json,
    Language,
    Topics,
    Yes,
    asker,
    read_input,
    refuse_json_with_watch,
    workspace,
)
from handoff_takeover.cli.output import print_document, print_line, print_page, say_of_topics, write_html
from handoff_takeover.errors import Exit, UsageError
from handoff_takeover.language import speak, spoken, tr
from handoff_takeover.views.words import term

if TYPE_CHECKING:
    from handoff_takeover.core.takeover import Options
    from handoff_takeover.core.workspace import Workspace
    from handoff_takeover.report.status import Status

Target = Annotated[
    str, Option(metavar="BRANCH", help="Where work lands. Default: config, else the branch checked out.")
]
Agent = Annotated[str, Option(metavar="NAME", help="The agent program, in place of the configured one.")]
Adopt = Annotated[bool, Option("--adopt", help="Copy a started branch's uncommitted edits into its lane.")]
AllowRed = Annotated[bool, Option("--allow-red-base", help="Start although `setup` or `test` fails on the target.")]


def run(
    topics: Topics = None,
    agent: Agent = "",
    jobs: Annotated[int | None, Option("--jobs", "-j", metavar="N", min=1, help="Agents at once. Default: 4.")] = None,
    watch: Annotated[bool, Option("--watch", help="Keep taking over handoffs and answers as they arrive.")] = False,
    target: Target = "",
    yes: Yes = False,
    adopt: Adopt = False,
    allow_red_base: AllowRed = False,
    as_json: Json = False,
) -> Exit:
    """The whole takeover: build, review, test, land, and move to done/.

    After Ctrl-C or a crash, the same command carries on.

    Example: takeover run login billing --jobs 2
    """
    from handoff_takeover.core.takeover import Options

    refuse_json_with_watch(as_json, watch)
    options = Options(
        topics=topics or [],
        target=target,
        agent=agent,
        with_agents=True,
        jobs=jobs,
        yes=yes,
        adopt=adopt,
        allow_red_base=allow_red_base,
        watch=watch,
    )
    return _take_over(workspace(), options, as_json)


def next_(
    topics: Topics = None,
    target: Target = "",
    yes: Yes = False,
    adopt: Adopt = False,
    allow_red_base: AllowRed = False,
    as_json: Json = False,
) -> Exit:
    """Do every mechanical step that is due, and print the jobs left. Starts no agent.

    Exit 3 means that jobs or questions wait.
    """
    from handoff_takeover.core.takeover import Options

    options = Options(topics=topics or [], target=target, yes=yes, adopt=adopt, allow_red_base=allow_red_base)
    return _take_over(workspace(), options, as_json)


def read(
    topics: Topics = None,
    apply: Annotated[str, Option(metavar="FILE|-", help="Apply this reply, and start no scout.")] = "",
    accept: Annotated[
        bool, Option("--accept", help="The draft that `takeover plan` shows for these topics is right.")
    ] = False,
    job: Job = "",
    agent: Agent = "",
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Have a scout read the logs, apply a scout's reply, or accept a draft."""
    from handoff_takeover.commands import read as reading

    ws = workspace()
    if accept and apply:
        raise UsageError(tr("--accept and --apply are two readings"), tr("give only one of them"))
    topics = topics or []
    if accept:
        names = [log.topic for log in reading.accept(ws, topics)]
    elif apply:
        names = reading.apply_reading(ws, topics, job, read_input(apply))
    else:
        names = reading.read(ws, topics, agent, asker(as_json), yes=yes)
    say_of_topics(as_json, ws, names, {"format": 1, "read": names}, _what_was_read(ws, names))


def _what_was_read(ws: "Workspace", names: list[str]) -> str:
    from handoff_takeover.views.plan import state_of

    plan = ws.planner.plan()
    topics = [name for name in plan.topics if name in names]
    lines = [tr("Read {name} ({status})", name=name, status=term(state_of(plan, name))) for name in topics]
    return "\n".join(lines) or tr("There is nothing new to read.")


def demo(
    folder: Annotated[Path | None, Argument(metavar="[DIR]", help="A new folder. Default: a temporary one.")] = None,
    language: Language = None,
    as_json: Json = False,
) -> Exit:
    """A whole takeover on a sample project. Needs no model, key or network."""
    from handoff_takeover.core.takeover import Options
    from handoff_takeover.onboarding.demo import create
    from handoff_takeover.report.report import gather
    from handoff_takeover.views import demo as view

    speak(language or spoken())
    ws = create(folder, spoken())
    opening = tr(
        "A small shop with {number} handoffs. Its agent replays prepared edits: no model is called.",
        number=len(ws.planner.plan().topics),
    )
    opening = tr("{opening}\nGit, the tests and the merge queue are real.\n", opening=opening)
    with suppress(BrokenPipeError):
        print(opening, file=_stream_for_progress(as_json))
    code = _take_over(ws, Options(with_agents=True, yes=True), as_json)
    found = gather(ws)
    write_html(ws, found, ws.root / "report.html")
    if not as_json:
        print_page(view.render(found, ws.root))
    return code


def _take_over(ws: "Workspace", options: "Options", as_json: bool) -> Exit:
    found = take_over(ws, options, as_json)
    print_status(ws, found, as_json)
    return found.exit


def take_over(ws: "Workspace", options: "Options", as_json: bool) -> "Status":
    """With its progress shown."""
    from handoff_takeover.commands import run as running
    from handoff_takeover.report import status
    from handoff_takeover.views import progress

    def gather() -> "Status":
        return status.gather(ws, options.topics)

    is_live = options.with_agents and not as_json and progress.is_terminal()
    if is_live:
        following = progress.on_the_screen(ws.state, gather)
    else:
        following = progress.in_lines(ws.state, _stream_for_progress(as_json), gather if options.watch else None)
    with following as update:
        found = running.take_over(ws, options, asker(as_json), update)
    if not (as_json or is_live):
        print_line()
    return found


def print_status(ws: "Workspace", found: "Status", as_json: bool) -> None:
    if as_json:
        from handoff_takeover.views import documents

        print_document(documents.status(found))
    else:
        from handoff_takeover.views import screen

        print_page(screen.render(found, ws.state))


def _stream_for_progress(as_json: bool) -> TextIO:
    return sys.stderr if as_json else sys.stdout

"""`takeover run`, `next`, `read` and `demo`: they hold the repository, and do what is due."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from handoff_takeover.cli.common import (
    Job,
    Json,
    Topics,
    Yes,
    asker,
    read_input,
    refuse_json_with_watch,
    show,
    workspace,
    write_page,
)
from handoff_takeover.errors import Exit, UsageError
from handoff_takeover.language import tr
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
    options = Options(topics=topics or [], target=target, yes=yes, adopt=adopt, allow_red_base=allow_red_base)
    options.with_agents, options.agent, options.jobs, options.watch = True, agent, jobs, watch
    return _conclude(workspace(), options, as_json)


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
    return _conclude(workspace(), options, as_json)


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
    if accept:
        names = [log.topic for log in reading.accept(ws, topics or [])]
    elif apply:
        names = reading.apply_reading(ws, topics or [], job, read_input(apply))
    else:
        names = reading.read(ws, topics or [], agent, asker(as_json), yes=yes)
    statuses = {name: topic.status for name, topic in ws.planner.plan().topics.items() if name in names}
    said = "\n".join(tr("Read {name} ({status})", name=name, status=term(status)) for name, status in statuses.items())
    show(as_json, {"format": 1, "read": names}, said or tr("There is nothing new to read."))


def demo(
    folder: Annotated[Path | None, Argument(metavar="[DIR]", help="A new folder. Default: a temporary one.")] = None,
    as_json: Json = False,
) -> Exit:
    """A whole takeover on a sample project. Needs no model, key or network."""
    import sys

    from handoff_takeover.core.takeover import Options
    from handoff_takeover.onboarding.demo import create
    from handoff_takeover.report.report import gather
    from handoff_takeover.views import notices

    ws = create(folder)
    opening = tr(
        "A small shop with {number} handoffs. Its agent replays prepared edits: no model is called.",
        number=len(ws.planner.plan().topics),
    )
    with suppress(BrokenPipeError):
        print(
            tr("{opening}\nGit, the tests and the merge queue are real.\n", opening=opening),
            file=sys.stderr if as_json else sys.stdout,
        )
    code = _conclude(ws, Options(with_agents=True, yes=True), as_json)
    found = gather(ws)
    write_page(ws, found, ws.root / "report.html")
    if not as_json:
        show(False, None, lambda: notices.after_demo(found, ws.root))
    return code


def _conclude(ws: "Workspace", options: "Options", as_json: bool) -> Exit:
    from handoff_takeover.commands.run import take_over
    from handoff_takeover.report import status
    from handoff_takeover.views import documents, progress

    def gather() -> "Status":
        return status.gather(ws, options.topics)

    with progress.follow(ws.state, gather, quiet=as_json, screen=options.with_agents, watches=options.watch) as update:
        found = take_over(ws, options, asker(as_json), update)
    if as_json:
        show(True, documents.status(found), "")
    else:
        from handoff_takeover.views import screen

        if not (options.with_agents and progress.is_terminal()):
            show(False, None, "")
        show(False, None, lambda: screen.render(found, ws.state))
    return found.exit

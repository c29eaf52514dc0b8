"""`takeover plan`, `status`, `report` and `doctor`: they change nothing of the project."""

import sys
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from handoff_takeover.cli.common import Json, Topics, Yes, asker, only_watching, refuse_json_with_watch, workspace
from handoff_takeover.cli.output import print_document, print_line, print_page, say, show, write_html
from handoff_takeover.errors import Exit
from handoff_takeover.language import tr

if TYPE_CHECKING:
    from handoff_takeover.core.workspace import Workspace


def plan(
    topics: Topics = None,
    form: Annotated[Literal["text", "mermaid"], Option("--format", help="`mermaid` gives the graph.")] = "text",
    as_json: Json = False,
) -> None:
    """What needs you, the order and the overlaps. Runs and writes nothing."""
    from msgspec.structs import replace

    from handoff_takeover.commands import lookup, targets
    from handoff_takeover.core.schedule.reading import wanting_a_scout
    from handoff_takeover.core.schedule.steps import Facts
    from handoff_takeover.planning.plan import hold_warnings, only
    from handoff_takeover.report.asked_by_mail import mailed_questions
    from handoff_takeover.report.warnings import about_repository

    ws = workspace()
    targets.look_back(ws)
    names = lookup.topics(ws, topics or [])
    snapshot = ws.planner.snapshot()
    whole = snapshot.plan
    found = only(replace(whole, questions=whole.questions + mailed_questions(ws)), names)
    warnings = list(about_repository(ws))
    not_scouted = [log.topic for log in wanting_a_scout(whole, ws.state, Facts(selected=names))]
    if as_json:
        from handoff_takeover.views import documents

        found = replace(found, problems=found.problems + hold_warnings(found) + warnings)
        print_document(documents.plan(found, snapshot.target, not_scouted))
    elif form == "mermaid":
        from handoff_takeover.views import mermaid

        print_line(mermaid.render(found))
    else:
        from handoff_takeover.views import plan as view

        print_page(view.render(found, snapshot.target, not_scouted, warnings, has_test=bool(ws.config.checks.test)))


def status(
    watch: Annotated[bool, Option("--watch", help="Keep it up to date.")] = False, as_json: Json = False
) -> None:
    """The one screen. It works beside a live run."""
    from handoff_takeover.commands import targets
    from handoff_takeover.report.status import gather
    from handoff_takeover.report.warnings import about_repository

    refuse_json_with_watch(as_json, watch)
    ws = workspace()
    targets.look_back(ws)
    found = gather(ws, warnings=list(about_repository(ws)))
    if as_json:
        from handoff_takeover.views import documents

        print_document(documents.status(found))
        return
    from handoff_takeover.views import progress, screen

    if watch and progress.is_terminal():
        _watch(ws, progress.on_the_screen(ws.state, lambda: gather(ws)))
        return
    print_page(screen.render(found, ws.state))
    if watch:
        _watch(ws, progress.in_lines(ws.state, sys.stdout))


def _watch(ws: "Workspace", following: AbstractContextManager[Callable[[], None]]) -> None:
    from handoff_takeover.commands import targets

    with only_watching(), following as update:
        while True:
            ws.journal.refresh()
            targets.look_back(ws)
            update()
            time.sleep(0.5)


def report(
    html: Annotated[Path | None, Option(metavar="FILE", help="Write one page, with the pictures and diffs.")] = None,
    last: Annotated[bool, Option("--last", help="Only the latest run, and what still waits.")] = False,
    as_json: Json = False,
) -> None:
    """What needs you, what to look at, what landed and how well it is proven, and what was assumed."""
    from handoff_takeover.commands import targets
    from handoff_takeover.report.report import gather
    from handoff_takeover.views import documents
    from handoff_takeover.views import report as view

    ws = workspace()
    targets.look_back(ws)
    found = gather(ws, last=last)
    if html:
        write_html(ws, found, html)
        say(as_json, documents.report(found), tr("Wrote {path}", path=html))
    elif as_json:
        print_document(documents.report(found))
    elif sys.stdout.isatty():
        print_page(view.for_the_terminal(found))
    else:
        print_line(view.markdown(found).rstrip())


def doctor(yes: Yes = False, as_json: Json = False) -> Exit:
    """Is this repository ready? Rehearses a landing in a scratch worktree, with no model. Exits 1 on errors."""
    from handoff_takeover.onboarding.doctor import examine
    from handoff_takeover.views import onboarding

    found = list(examine(workspace(), asker(as_json), yes=yes))
    ready = not any(notice.is_error for _, notice in found)
    rows = [{"check": check, "level": n.level, "message": n.message, "hint": n.hint} for check, n in found]
    show(as_json, {"format": 1, "ok": ready, "findings": rows}, lambda: onboarding.findings(found))
    return Exit.DONE if ready else Exit.FAILED

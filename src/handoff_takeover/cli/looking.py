"""`takeover plan`, `status`, `report` and `doctor`: they change nothing of the project."""

import sys
import time
from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from handoff_takeover.cli.common import Json, Topics, Yes, asker, refuse_json_with_watch, show, workspace, write_page
from handoff_takeover.commands import lookup, targets
from handoff_takeover.errors import Exit
from handoff_takeover.language import tr
from handoff_takeover.report.asked_by_mail import mailed_questions


def plan(
    topics: Topics = None,
    form: Annotated[Literal["text", "mermaid"], Option("--format", help="`mermaid` gives the graph.")] = "text",
    as_json: Json = False,
) -> None:
    """What needs you, the order and the overlaps. Runs and writes nothing."""
    from msgspec.structs import replace

    from handoff_takeover.core.schedule.reading import wanting_a_scout
    from handoff_takeover.core.schedule.steps import Facts
    from handoff_takeover.planning.plan import hold_warnings, only
    from handoff_takeover.report.warnings import about_repository

    ws = workspace()
    targets.look_back(ws)
    names, (whole, target, _, _) = lookup.topics(ws, topics or []), ws.planner.snapshot()
    found = only(replace(whole, questions=[*whole.questions, *mailed_questions(ws)]), names)
    found = replace(found, problems=[*found.problems, *hold_warnings(found), *about_repository(ws)])
    not_scouted = [log.topic for log in wanting_a_scout(whole, ws.state, Facts(selected=names))]
    if as_json:
        from handoff_takeover.views import documents

        show(True, documents.plan(found, target, not_scouted), "")
    else:
        from handoff_takeover.views import plan as view

        has_test = bool(ws.config.checks.test)
        show(
            False,
            None,
            view.mermaid(found)
            if form == "mermaid"
            else lambda: view.text(found, target, not_scouted, has_test=has_test),
        )


def status(
    watch: Annotated[bool, Option("--watch", help="Keep it up to date.")] = False, as_json: Json = False
) -> None:
    """The one screen. It works beside a live run."""
    from handoff_takeover.report.status import gather
    from handoff_takeover.report.warnings import about_repository

    refuse_json_with_watch(as_json, watch)
    ws = workspace()
    targets.look_back(ws)
    found = gather(ws, warnings=list(about_repository(ws)))
    if as_json:
        from handoff_takeover.views import documents

        show(True, documents.status(found), "")
        return
    from handoff_takeover.views import progress, screen

    if not (watch and progress.is_terminal()):
        show(False, None, lambda: screen.render(found, ws.state))
    if watch:
        try:
            with progress.follow(ws.state, lambda: gather(ws)) as update:
                while True:
                    ws.journal.refresh()
                    targets.look_back(ws)
                    update()
                    time.sleep(0.5)
        except KeyboardInterrupt:
            raise SystemExit(Exit.INTERRUPTED) from None  # watching has nothing to carry on


def report(
    html: Annotated[Path | None, Option(metavar="FILE", help="Write one page, with each topic's diff.")] = None,
    last: Annotated[bool, Option("--last", help="Only the latest takeover.")] = False,
    as_json: Json = False,
) -> None:
    """What needs you, what landed and how well it is proven, and what was assumed or noticed."""
    from handoff_takeover.report.report import gather
    from handoff_takeover.views import documents
    from handoff_takeover.views import report as view

    ws = workspace()
    targets.look_back(ws)
    found = gather(ws, last=last)
    if html:
        write_page(ws, found, html)
    if sys.stdout.isatty() and not (html or as_json):
        view.print_in_terminal(found)
    else:
        show(as_json, documents.report(found), tr("Wrote {path}", path=html) if html else view.markdown(found).rstrip())


def doctor(yes: Yes = False, as_json: Json = False) -> Exit:
    """Is this repository ready? Rehearses a landing in a scratch worktree, with no model. Exits 1 on errors."""
    from handoff_takeover.onboarding.doctor import examine
    from handoff_takeover.views import notices

    found = list(examine(workspace(), asker(as_json), yes=yes))
    ready = not any(notice.is_error for _, notice in found)
    rows = [{"check": check, "level": n.level, "message": n.message, "hint": n.hint} for check, n in found]
    show(as_json, {"format": 1, "ok": ready, "findings": rows}, lambda: notices.findings(found))
    return Exit.DONE if ready else Exit.FAILED

"""`handoff init`, `check`, `why` and `list`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from handoff_takeover.cli.common import Json, Language, Topics, workspace
from handoff_takeover.cli.handoffs_checkout import (
    Here,
    with_paths_from_here,
    workspace_of_the_handoffs,
)
from handoff_takeover.cli.output import show
from handoff_takeover.errors import Exit
from handoff_takeover.language import tr

if TYPE_CHECKING:
    pass


def init(
    agent: Annotated[str, Option(metavar="NAME", help="The agent program. Default: the first one on PATH.")] = "",
    language: Language = None,
    user: Annotated[bool, Option("--user", help="Only install the skills, for all your projects.")] = False,
    as_json: Json = False,
) -> None:
    """Write handoff.toml, install the skills and the mail hook, and keep the handoffs out of what you publish.

    Safe to repeat: it never overwrites a skill that you edited, or a setting of yours.
    """
    from handoff_takeover.onboarding import init as setting_up
    from handoff_takeover.views import onboarding

    if user:
        touched = list(setting_up.install_skills(Path.home()))
    else:
        touched = setting_up.init(workspace(follow=False), agent, language or "")
    page = onboarding.installed(touched)
    hand_off = tr("end a conversation with /handoff, or run `handoff new TOPIC`")
    is_new = not user and any(action in ("wrote", "updated") for action, _ in touched)
    page.heading(tr("Next"), aside=tr("commit these files, and run `takeover doctor`") if is_new else hand_off)
    rows = [{"path": file.path, "action": action, "detail": file.message} for action, file in touched]
    show(as_json, {"format": 1, "files": rows}, lambda: page)


def check(topics: Topics = None, here: Here = False, as_json: Json = False) -> Exit:
    """Could a stranger carry on from the folder alone? Exits 1 on errors."""
    from handoff_takeover.commands import check as checking
    from handoff_takeover.views import problems as view

    ws = workspace_of_the_handoffs(here)
    names = [checking.require_topic(ws, name) for name in topics or []]
    problems = with_paths_from_here(ws, checking.check(ws, names))
    document = {"format": 1, "problems": problems}
    show(as_json, document, lambda: view.with_summary(problems, len(names or ws.planner.plan().topics)))
    return Exit.FAILED if any(problem.is_error for problem in problems) else Exit.DONE


def why(
    place: Annotated[str, Argument(metavar="FILE[:LINE]", help="Without a line: every handoff behind the file.")],
    as_json: Json = False,
) -> None:
    """The handoff behind a line of code: its todo, its decisions and its proof.

    Example: handoff why shop/tax.py:2
    """
    from handoff_takeover.memory.why import why as trace
    from handoff_takeover.views import why as view

    found = trace(workspace(follow=False), place)
    show(as_json, found, lambda: view.render(found))


def list_(
    everything: Annotated[bool, Option("--all", help="Also those in done/.")] = False,
    here: Here = False,
    as_json: Json = False,
) -> None:
    """The topics, their progress, and the values that their decisions set."""
    from handoff_takeover.views import documents, lists

    planner = workspace_of_the_handoffs(here).planner
    plan = planner.plan()
    without_work = planner.done_without_work() if everything else set()
    rows = [documents.summary(topic.log, topic.status, plan.in_the_way(name)) for name, topic in plan.topics.items()]
    for name in plan.done:
        if name in plan.holds or name in without_work:
            rows.append(documents.summary(plan.done[name], "held", []))
        elif everything:
            rows.append(documents.summary(plan.done[name], "done", []))
    show(as_json, {"format": 1, "topics": rows}, lambda: lists.topics(rows, plan))

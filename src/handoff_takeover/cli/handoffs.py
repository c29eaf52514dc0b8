"""`handoff init`, `new`, `check`, `why` and `list`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from handoff_takeover.cli.common import Json, Topic, Topics, read_input, workspace
from handoff_takeover.cli.output import say, show
from handoff_takeover.errors import Exit, UsageError
from handoff_takeover.language import tr
from handoff_takeover.text import command_line
from handoff_takeover.views.words import listed, term

if TYPE_CHECKING:
    from handoff_takeover.planning.plan import Plan

Language = Annotated[Literal["en", "zh-TW"] | None, Option(help="The language that we write in.", case_sensitive=False)]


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


def new(
    topic: Topic,
    source: Annotated[str, Option("--from", metavar="FILE|-", help="The finished text. Default: a scaffold.")] = "",
    depends_on: Annotated[list[str] | None, Option(metavar="TOPIC", help="Must land first. Repeatable.")] = None,
    session: Annotated[str, Option(metavar="NAME", help="The name of this conversation.")] = "",
    noticed: Annotated[str, Option(metavar="ID", help="Make a draft of what an agent noticed.")] = "",
    overruled: Annotated[str, Option(metavar="TOPIC#ID", help="Make a draft from your answer to that decision.")] = "",
    language: Language = None,
    as_json: Json = False,
) -> None:
    """Create a topic's log, or append an entry to it.

    The branch, the commit and what is uncommitted are taken from git.

    Example: handoff new login --depends-on db --from notes.md
    """
    from handoff_takeover.commands import check as checking
    from handoff_takeover.commands import new as writing

    if overruled and (source or noticed):
        raise UsageError(tr("--overruled writes the text itself"), tr("leave --from and --noticed out"))
    ws = workspace(follow=False)
    data = read_input(source) if source else None
    needs = depends_on or []
    if noticed:
        log, created = writing.from_noticed(ws, noticed, topic, data, needs, session, language)
    elif overruled:
        log, created = writing.from_overruled(ws, overruled, topic, needs, session, language or ws.config.language)
    else:
        log, created = writing.write(ws, topic, data, needs, session, language or ws.config.language)
    plan = ws.planner.plan()
    said = tr("Wrote {path}", path=log.path) if created else tr("Appended to {path}", path=log.path)
    problems = []
    if source:
        problems = checking.check(ws, [log.topic])
        said += f" ({_status_in_words(plan, log.topic)})"
    elif noticed or overruled:
        said += tr("\nIt is a draft. Name its files and its check, then delete `draft: true` to have it built.")
    else:
        said += tr("\nFill it in, then run: {command}", command=command_line("handoff", "check", log.topic))
    status = plan.topics[log.topic].status
    document = {"format": 1, "topic": log.topic, "path": log.path, "status": status, "problems": problems}
    say(as_json, document, said, problems)


def _status_in_words(plan: "Plan", topic: str) -> str:
    status = term(plan.topics[topic].status)
    if waits := plan.in_the_way(topic):
        return status + tr(" on {waits}", waits=listed(waits))
    return status


def check(topics: Topics = None, as_json: Json = False) -> Exit:
    """Could a stranger carry on from the folder alone? Exits 1 on errors."""
    from handoff_takeover.commands import check as checking
    from handoff_takeover.views import problems as view

    ws = workspace(follow=False)
    names = [ws.handoffs.require(name).topic for name in topics or []]
    problems = checking.check(ws, names)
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
    everything: Annotated[bool, Option("--all", help="Also those in done/.")] = False, as_json: Json = False
) -> None:
    """The topics, their progress, and the values that their decisions set."""
    from handoff_takeover.views import documents, lists

    plan = workspace(follow=False).planner.plan()
    rows = [documents.summary(topic.log, topic.status, plan.in_the_way(name)) for name, topic in plan.topics.items()]
    for name in plan.done:
        if name in plan.holds:
            rows.append(documents.summary(plan.done[name], "held", []))
        elif everything:
            rows.append(documents.summary(plan.done[name], "done", []))
    show(as_json, {"format": 1, "topics": rows}, lambda: lists.topics(rows))

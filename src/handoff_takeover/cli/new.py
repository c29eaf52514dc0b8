"""`handoff new`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from handoff_takeover.cli.common import Json, Language, Topic, read_input
from handoff_takeover.cli.handoffs_checkout import (
    Here,
    as_seen_from_here,
    with_paths_from_here,
    workspace_of_the_handoffs,
)
from handoff_takeover.cli.output import say_of_topics
from handoff_takeover.errors import UsageError
from handoff_takeover.language import tr
from handoff_takeover.text import command_line
from handoff_takeover.views.words import labelled, listed, term

if TYPE_CHECKING:
    from handoff_takeover.commands.new import Source
    from handoff_takeover.core.workspace import Workspace
    from handoff_takeover.logs.model import Log
    from handoff_takeover.planning.plan import Plan


def new(
    topic: Topic,
    source: Annotated[
        str, Option("--from", metavar="PATH|-", help="The finished text, or a plan's folder. Default: a scaffold.")
    ] = "",
    depends_on: Annotated[list[str] | None, Option(metavar="TOPIC", help="Must land first. Repeatable.")] = None,
    session: Annotated[str, Option(metavar="NAME", help="The name of this conversation.")] = "",
    noticed: Annotated[str, Option(metavar="ID", help="Make a draft of what an agent noticed.")] = "",
    overruled: Annotated[str, Option(metavar="TOPIC#ID", help="Make a draft from your answer to that decision.")] = "",
    language: Language = None,
    here: Here = False,
    as_json: Json = False,
) -> None:
    """Create a topic's log, or append an entry to it.

    The branch, the commit and what is uncommitted are taken from git.

    Example: handoff new login --depends-on db --from notes.md
    """
    from handoff_takeover.commands import check as checking
    from handoff_takeover.commands import new as writing
    from handoff_takeover.logs.folder import topic_name

    if overruled and (source or noticed):
        raise UsageError(tr("--overruled writes the text itself"), tr("leave --from and --noticed out"))
    ws = workspace_of_the_handoffs(here)
    given = _read_source(ws, source, topic_name(topic)) if source else None
    request = writing.Request(topic_name(topic), depends_on or [], session, language or ws.config.language)
    if noticed:
        log, created = writing.from_noticed(ws, noticed, request, given)
    elif overruled:
        log, created = writing.from_overruled(ws, overruled, request)
    else:
        log, created = writing.write(ws, request, given)
    path = as_seen_from_here(ws, log.path)
    said = tr("Wrote {path}", path=path) if created else tr("Appended to {path}", path=path)
    plan = ws.planner.plan()
    problems = with_paths_from_here(ws, checking.check(ws, [log.topic])) if given else []
    status = plan.topics[log.topic].status
    document = {"format": 1, "topic": log.topic, "path": path, "status": status, "problems": problems}
    check = command_line("handoff", "check", log.topic)
    if given:
        said += _describe(plan, log.topic, list(given.attachments))
    elif noticed or overruled:
        said += tr("\nIt is a draft. Name its files and its check, then delete `draft: true` to have it built.")
    else:
        said += tr("\nFill it in, then run: {command}", command=check)
    if _is_left_to_a_scout(ws, log, source):
        said += tr(
            "\nA scout reads it when the takeover starts. `takeover plan` shows its draft, "
            "and `{command}` what is unclear.",
            command=check,
        )
        problems = []
    say_of_topics(as_json, ws, [log.topic], document, said, problems)


def _is_left_to_a_scout(ws: "Workspace", log: "Log", source: str) -> bool:
    """A plan in a file was not written for us, and nobody need mend it line by line."""
    from handoff_takeover.config import NOBODY

    return bool(log.doubts) and source not in ("", "-") and ws.config.run.scout != NOBODY


def _read_source(ws: "Workspace", name: str, topic: str) -> "Source":
    from handoff_takeover.commands import plan_folder
    from handoff_takeover.commands.new import Source
    from handoff_takeover.logs.model import LOG

    if name == "-":
        return Source(read_input(name), {})
    file = Path(name)
    attachments: dict[str, Path] = {}
    if file.is_dir():
        file, attachments = plan_folder.read(file, ws.handoffs.path)
    if file.resolve() == (ws.handoffs.path / topic / LOG).resolve():
        message = tr("{path} is the log of {topic} already", path=file, topic=topic)
        raise UsageError(message, tr("`takeover run` takes it over as it is"))
    return Source(read_input(str(file)), attachments)


def _describe(plan: "Plan", topic: str, attachments: list[str]) -> str:
    from handoff_takeover.views import plan as view

    said = tr(" ({note})", note=labelled(term(view.state_of(plan, topic)), listed(plan.in_the_way(topic))))
    if attachments:
        said += tr("\nAttached {names}", names=listed(attachments, 10))
    sharing = {other for overlap in plan.overlaps if topic in overlap.topics for other in overlap.topics}
    if sharing:
        said += tr("\nIt shares files with {topics}", topics=listed(sorted(sharing - {topic})))
    return said

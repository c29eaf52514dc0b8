"""`handoff init`, `new`, `check`, `why` and `list`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from handoff_takeover.cli.common import Json, Language, Topic, Topics, read_input, workspace
from handoff_takeover.cli.output import say_of_topics, show
from handoff_takeover.errors import Exit, UsageError
from handoff_takeover.language import tr
from handoff_takeover.text import command_line
from handoff_takeover.views.words import labelled, listed, term

if TYPE_CHECKING:
    from handoff_takeover.commands.new import Source
    from handoff_takeover.core.workspace import Workspace
    from handoff_takeover.notice import Notice
    from handoff_takeover.planning.plan import Plan

Here = Annotated[bool, Option("--here", help="In a linked worktree: use its own handoffs, not your checkout's.")]
_MOST_WARNINGS = 3  # of a log that a scout will read. With more, it was hardly meant to follow our format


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
    ws = _workspace_of_the_handoffs(here)
    given = _read_source(ws, source) if source else None
    request = writing.Request(topic_name(topic), depends_on or [], session, language or ws.config.language)
    if noticed:
        log, created = writing.from_noticed(ws, noticed, request, given)
    elif overruled:
        log, created = writing.from_overruled(ws, overruled, request)
    else:
        log, created = writing.write(ws, request, given)
    plan = ws.planner.plan()
    path = _as_seen_from_here(ws, log.path)
    said = tr("Wrote {path}", path=path) if created else tr("Appended to {path}", path=path)
    problems = []
    if given:
        problems = _with_paths_from_here(ws, checking.check(ws, [log.topic]))
        said += tr(" ({note})", note=_status_in_words(plan, log.topic))
        if given.attachments:
            said += tr("\nAttached {names}", names=listed(list(given.attachments), 10))
        if others := [other for overlap in plan.overlaps if log.topic in overlap.topics for other in overlap.topics]:
            others = [other for other in dict.fromkeys(others) if other != log.topic]
            said += tr("\nIt shares files with {topics}", topics=listed(others))
    elif noticed or overruled:
        said += tr("\nIt is a draft. Name its files and its check, then delete `draft: true` to have it built.")
    else:
        said += tr("\nFill it in, then run: {command}", command=command_line("handoff", "check", log.topic))
    status = plan.topics[log.topic].status
    document = {"format": 1, "topic": log.topic, "path": path, "status": status, "problems": problems}
    if log.doubts and len(problems) > _MOST_WARNINGS:
        said += tr(
            "\nA scout reads it when the takeover starts. `takeover plan` shows its draft, "
            "and `{command}` what is unclear.",
            command=command_line("handoff", "check", log.topic),
        )
        problems = []
    say_of_topics(as_json, ws, [log.topic], document, said, problems)


def _workspace_of_the_handoffs(here: bool) -> "Workspace":
    from handoff_takeover.core import handoffs_checkout

    ws = workspace(follow=False)
    checkout = ws.root if here else handoffs_checkout.find(ws)
    if checkout != ws.root:
        ws.use_checkout(checkout)
    return ws


def _read_source(ws: "Workspace", name: str) -> "Source":
    from handoff_takeover.commands import plan_folder
    from handoff_takeover.commands.new import Source

    if name == "-" or not Path(name).is_dir():
        return Source(read_input(name), {})
    task_list, attachments = plan_folder.read(Path(name), ws.handoffs.path)
    return Source(read_input(str(task_list)), attachments)


def _as_seen_from_here(ws: "Workspace", path: str) -> str:
    """A conversation in another worktree must edit the log where it really is."""
    return path if ws.root == ws.here or not path else str(ws.root / path)


def _with_paths_from_here(ws: "Workspace", problems: "list[Notice]") -> "list[Notice]":
    from msgspec.structs import replace

    return [replace(problem, path=_as_seen_from_here(ws, problem.path)) for problem in problems]


def _status_in_words(plan: "Plan", topic: str) -> str:
    from handoff_takeover.views import plan as view

    return labelled(term(view.state_of(plan, topic)), listed(plan.in_the_way(topic)))


def check(topics: Topics = None, here: Here = False, as_json: Json = False) -> Exit:
    """Could a stranger carry on from the folder alone? Exits 1 on errors."""
    from handoff_takeover.commands import check as checking
    from handoff_takeover.views import problems as view

    ws = _workspace_of_the_handoffs(here)
    names = [ws.handoffs.require(name).topic for name in topics or []]
    problems = _with_paths_from_here(ws, checking.check(ws, names))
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

    plan = _workspace_of_the_handoffs(here).planner.plan()
    rows = [documents.summary(topic.log, topic.status, plan.in_the_way(name)) for name, topic in plan.topics.items()]
    for name in plan.done:
        if name in plan.holds:
            rows.append(documents.summary(plan.done[name], "held", []))
        elif everything:
            rows.append(documents.summary(plan.done[name], "done", []))
    show(as_json, {"format": 1, "topics": rows}, lambda: lists.topics(rows, plan))

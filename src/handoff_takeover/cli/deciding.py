"""`takeover submit`, `review`, `answer`, `tell`, `drop` and `done`."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from handoff_takeover.cli.common import Job, Json, Topic, Yes, asker, complete_topic, read_input, workspace
from handoff_takeover.cli.output import say_of_lane, say_of_topics, what_follows
from handoff_takeover.errors import UsageError
from handoff_takeover.language import tr
from handoff_takeover.text import command_line, slug, takeover_command
from handoff_takeover.views.words import term

if TYPE_CHECKING:
    from handoff_takeover.commands.assumptions import Settled
    from handoff_takeover.core.journal.lane import Lane
    from handoff_takeover.core.workspace import Workspace

JobTopic = Annotated[str, Argument(metavar="TOPIC", help="May be left out with --job.", autocompletion=complete_topic)]
Reply = Annotated[str, Option(metavar="FILE|-", help="The JSON reply. Default: the job's reply file, if it is there.")]


def submit(topic: JobTopic = "", reply: Reply = "", job: Job = "", as_json: Json = False) -> None:
    """A builder is finished. With no reply, it claims all its todos."""
    from handoff_takeover.commands import submit as jobs

    ws = workspace()
    lane = jobs.submit(ws, topic, job, read_input(reply) if reply else None)
    say_of_lane(as_json, lane, tr("Submitted {topic}. {then}", topic=lane.topic, then=what_follows(ws, lane.topic)))


def review(
    topic: JobTopic = "",
    approve: Annotated[bool, Option("--approve", help="The commit may land.")] = False,
    changes: Annotated[list[str] | None, Option(metavar="TEXT", help="What must change first. Repeatable.")] = None,
    old_tests: Annotated[str, Option(metavar="TEXT", help="With --approve: why it is right that old tests fail.")] = "",
    reply: Reply = "",
    job: Job = "",
    as_json: Json = False,
) -> None:
    """Give a verdict on the commit that was put up for review.

    Example: takeover review login --changes 'The lockout is never tested'
    """
    from handoff_takeover.agents import replies
    from handoff_takeover.agents.replies import ReviewerReply
    from handoff_takeover.commands import submit as jobs

    _require_one_verdict(approve, changes or [], old_tests, reply)
    verdict = None
    if reply:
        verdict = replies.parse(read_input(reply), ReviewerReply)
    elif approve:
        verdict = ReviewerReply("approve", [], old_tests)
    elif changes:
        verdict = ReviewerReply("changes", changes)
    ws = workspace()
    lane = jobs.review(ws, topic, job, verdict)
    say_of_lane(
        as_json, lane, tr("{outcome} {then}", outcome=_outcome_of_review(lane), then=what_follows(ws, lane.topic))
    )


def _require_one_verdict(approve: bool, changes: list[str], old_tests: str, reply: str) -> None:
    if sum(map(bool, (approve, changes, reply))) > 1:
        raise UsageError(tr("a review has one verdict"), tr("give only one of --approve, --changes and --reply"))
    if changes and not "".join(changes).strip():
        raise UsageError(tr("--changes is empty"), tr("say what must change"))
    if old_tests and not approve:
        raise UsageError(tr("--old-tests is the reason for an approval"), tr("add --approve"))


def _outcome_of_review(lane: "Lane") -> str:
    outcomes = {
        "approved": tr("Approved {topic} at {head}.", topic=lane.topic, head=lane.head[:7]),
        "failed": tr("{topic} is out of attempts.", topic=lane.topic),
    }
    return outcomes.get(lane.phase, tr("Sent {topic} back.", topic=lane.topic))


def answer(
    name: Annotated[str, Argument(metavar="ID", help="A question, or a pending decision: 'login#Q1', 'login#D2'.")],
    text: Annotated[str, Argument(metavar="TEXT", help="Goes into the log, and every later brief, as typed.")],
    keep: Annotated[str, Option(metavar="TOPIC", help="In a contradiction: whose decision stands.")] = "",
    as_json: Json = False,
) -> None:
    """Settle a question, a contradiction, or a decision that was assumed."""
    from handoff_takeover.commands import answers, assumptions

    ws = workspace()
    if assumptions.is_name(name) and not keep:
        _say_settled(as_json, ws, assumptions.answer(ws, name, text))
        return
    ask, problems = answers.answer(ws, name, text, keep)
    said = tr("Answered {id}. {then}", id=ask.id, then=what_follows(ws, *ask.topics))
    document = {"format": 1, "id": ask.id, "topics": ask.topics, "problems": problems}
    say_of_topics(as_json, ws, ask.topics, document, said, problems)


def _say_settled(as_json: bool, ws: "Workspace", settled: "Settled") -> None:
    log = settled.log
    if settled.is_open:
        then = what_follows(ws, log.topic)
    else:
        then = tr("The answer is in {path}, for you to commit.", path=log.path)
    said = tr("Answered {id}. {then}", id=settled.name, then=then)
    follow_up = ""
    if settled.may_need_a_follow_up:
        topic = slug(settled.name).lower()
        follow_up = command_line("handoff", "new", topic, f"--overruled={settled.name}")
        said += tr("\nIts work has landed. If that must change, this drafts a follow-up: {command}", command=follow_up)
    document = {"format": 1, "id": settled.name, "topics": [log.topic], "problems": [], "follow_up": follow_up}
    say_of_topics(as_json, ws, [log.topic], document, said)


def tell(
    topic: Topic,
    text: Annotated[str, Argument(metavar="TEXT", help="Goes into the log as an approved decision.")],
    as_json: Json = False,
) -> None:
    """Turn a lane round. Its builder is interrupted, and goes on with your words. It costs no attempt.

    Example: takeover tell tax 'Round half up, not to even'
    """
    from handoff_takeover.commands.tell import tell as record

    ws = workspace()
    name, lane = record(ws, topic, text)
    said = tr("Recorded {name}. {then}", name=name, then=_who_hears_it(lane))
    document = {"format": 1, "id": name, "state": lane.state if lane else ""}
    say_of_topics(as_json, ws, [name.rpartition("#")[0]], document, said)


def _who_hears_it(lane: "Lane | None") -> str:
    from handoff_takeover.core.journal.phases import BEFORE_APPROVAL
    from handoff_takeover.views import states

    if lane is None:
        return tr("Its next builder gets it.")
    if lane.awaits_retry:
        retry = takeover_command("retry", lane.topic)
        state = term(states.shown(lane.state))
        return tr("The lane is {state}: its builder gets it after `{command}`.", state=state, command=retry)
    if lane.phase in BEFORE_APPROVAL | {"approved", "submitting"}:
        return tr("Its builder goes on with it, at no cost.")
    undo = takeover_command("undo", lane.topic)
    return tr("It came too late: the lane has landed. `{command}` takes that back.", command=undo)


def drop(
    name: Annotated[
        str, Argument(metavar="ID", help="A todo, such as 'login#T2', or a noticed item, such as N-3fa2c1.")
    ],
    why: Annotated[str, Option(metavar="TEXT", help="The reason, for the log. A todo needs one.")] = "",
    as_json: Json = False,
) -> None:
    """Drop a todo, or dismiss what an agent noticed."""
    from handoff_takeover.commands import answers

    ws = workspace()
    dropped = answers.drop(ws, name, why)
    topic, is_todo, _ = dropped.rpartition("#")
    said = tr("Dropped {todo}. {then}", todo=dropped, then=what_follows(ws, topic) if is_todo else "")
    say_of_topics(as_json, ws, [topic], {"format": 1, "id": dropped}, said.strip())


def done(
    name: Annotated[str, Argument(metavar="TOPIC#ID", help="The todo, such as 'login#T2'.")],
    note: Annotated[str, Option(metavar="TEXT", help="What you did or saw, for the log.")] = "",
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Tick a todo that you have finished yourself."""
    from handoff_takeover.commands.done import done as tick

    ws = workspace()
    todo = tick(ws, name, note, asker(as_json), yes=yes)
    topic = todo.rpartition("#")[0]
    said = tr("Ticked {todo}, as confirmed by you. {then}", todo=todo, then=what_follows(ws, topic))
    say_of_topics(as_json, ws, [topic], {"format": 1, "id": todo, "grade": "confirmed"}, said)

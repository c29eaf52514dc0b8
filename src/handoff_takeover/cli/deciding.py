"""`takeover submit`, `review`, `answer`, `tell`, `drop`, `done`, `retry`, `abandon` and `undo`."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from handoff_takeover.cli.common import Job, Json, Topic, Yes, asker, complete_topic, read_input, show, workspace
from handoff_takeover.errors import UsageError
from handoff_takeover.text import takeover_command

if TYPE_CHECKING:
    from handoff_takeover.engine.journal.lane import Lane

JobTopic = Annotated[str, Argument(metavar="TOPIC", help="May be left out with --job.", autocompletion=complete_topic)]
Reply = Annotated[str, Option(metavar="FILE|-", help="The JSON reply. Default: the job's reply file, if it is there.")]
_THEN = "`takeover next` or `takeover run` carries on."


def submit(topic: JobTopic = "", reply: Reply = "", job: Job = "", as_json: Json = False) -> None:
    """A builder is finished. With no reply, it claims all its todos."""
    from handoff_takeover.engine.commands import submit as jobs

    lane = jobs.submit(workspace(), topic, job, read_input(reply) if reply else None)
    _show_lane(as_json, lane, f"Submitted {lane.topic}. {_THEN}")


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
    from handoff_takeover.engine.commands import submit as jobs

    if sum(map(bool, (approve, changes, reply))) > 1:
        raise UsageError("a review has one verdict", "give only one of --approve, --changes and --reply")
    if changes and not "".join(changes).strip():
        raise UsageError("--changes is empty", "say what must change")
    if old_tests and not approve:
        raise UsageError("--old-tests is the reason for an approval", "add --approve")
    verdict = replies.parse(read_input(reply), ReviewerReply) if reply else None
    if approve or changes:
        verdict = ReviewerReply("approve" if approve else "changes", changes or [], old_tests)
    lane = jobs.review(workspace(), topic, job, verdict)
    said = {"approved": f"Approved {lane.topic} at {lane.head[:7]}.", "failed": f"{lane.topic} is out of attempts."}
    _show_lane(as_json, lane, f"{said.get(lane.phase, f'Sent {lane.topic} back.')} {_THEN}")


def answer(
    name: Annotated[str, Argument(metavar="ID", help="As `takeover plan` shows it, such as 'login#Q1'.")],
    text: Annotated[str, Argument(metavar="TEXT", help="Goes into the log, and every later brief, as typed.")],
    keep: Annotated[str, Option(metavar="TOPIC", help="In a contradiction: whose decision stands.")] = "",
    as_json: Json = False,
) -> None:
    """Settle a question or a contradiction."""
    from handoff_takeover.engine.commands import answers

    ask = answers.answer(workspace(), name, text, keep)
    show(as_json, {"format": 1, "id": ask.id, "topics": ask.topics}, f"Answered {ask.id}. {_THEN}")


def tell(
    topic: Topic,
    text: Annotated[str, Argument(metavar="TEXT", help="Goes into the log as an approved decision.")],
    as_json: Json = False,
) -> None:
    """Turn a lane round. Its builder is interrupted, and goes on with your words. It costs no attempt.

    Example: takeover tell tax 'Round half up, not to even'
    """
    from handoff_takeover.engine.commands.tell import tell as record
    from handoff_takeover.engine.journal.lane import UNLANDED

    name, lane = record(workspace(), topic, text)
    if lane is None:
        then = "Its next builder gets it."
    elif lane.awaits_retry:
        then = f"The lane is {lane.state}: its builder gets it after `{takeover_command('retry', lane.topic)}`."
    elif lane.phase in UNLANDED and lane.phase != "landing":
        then = "Its builder goes on with it, at no cost."
    else:
        then = f"It came too late: the lane has landed. `{takeover_command('undo', lane.topic)}` takes that back."
    show(as_json, {"format": 1, "id": name, "state": lane.state if lane else ""}, f"Recorded {name}. {then}")


def drop(
    name: Annotated[str, Argument(metavar="TOPIC#ID", help="The todo, such as 'login#T2'.")],
    why: Annotated[str, Option(metavar="TEXT", help="The reason, for the log.")],
    as_json: Json = False,
) -> None:
    """Drop a todo."""
    from handoff_takeover.engine.commands import answers

    todo = answers.drop(workspace(), name, why)
    show(as_json, {"format": 1, "id": todo}, f"Dropped {todo}. {_THEN}")


def done(
    name: Annotated[str, Argument(metavar="TOPIC#ID", help="The todo, such as 'login#T2'.")],
    note: Annotated[str, Option(metavar="TEXT", help="What you did or saw, for the log.")] = "",
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Tick a todo that you have finished yourself."""
    from handoff_takeover.engine.commands.done import done as tick

    todo = tick(workspace(), name, note, asker(as_json), yes=yes)
    show(as_json, {"format": 1, "id": todo, "grade": "confirmed"}, f"Ticked {todo}, as confirmed by you. {_THEN}")


def retry(topic: Topic, as_json: Json = False) -> None:
    """Give a failed, abandoned, undone or missing topic fresh attempts, with its old work."""
    from handoff_takeover.engine.commands import lanes

    lane = lanes.retry(workspace(), topic)
    _show_lane(as_json, lane, f"{lane.topic} has fresh attempts. {_THEN}")


def abandon(topic: Topic, as_json: Json = False) -> None:
    """Give a lane up. Its work stays on its branch."""
    from handoff_takeover.engine.commands import lanes

    lane = lanes.abandon(workspace(), topic)
    kept = f" Its worktree is kept: {lane.cleaned.kept}." if lane.cleaned and lane.cleaned.kept else ""
    _show_lane(as_json, lane, f"Abandoned {lane.topic}; its work is on {lane.branch}.{kept}\n{_held(lane)}")


def undo(topic: Topic, yes: Yes = False, as_json: Json = False) -> None:
    """Land a revert through the gate, and reopen the topic."""
    from handoff_takeover.engine.commands import lanes

    lane = lanes.undo(workspace(), topic, asker(as_json), yes=yes)
    _show_lane(as_json, lane, f"Reverted {lane.topic} in {lane.revert[:7]}, and reopened its todos.\n{_held(lane)}")


def _held(lane: "Lane") -> str:
    return f"It is held until: {takeover_command('retry', lane.topic)}"


def _show_lane(as_json: bool, lane: "Lane", said: str) -> None:
    show(as_json, {"format": 1, "topic": lane.topic, "state": lane.state, "branch": lane.branch}, said)

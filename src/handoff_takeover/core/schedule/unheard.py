"""What the person has said about a lane's work since its builder was briefed. Nothing lands over any of it."""

from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.journal.state import State
from handoff_takeover.core.schedule.steps import Facts
from handoff_takeover.logs.model import Decision, Log
from handoff_takeover.phrases import Words, phrase
from handoff_takeover.planning.plan import Plan, Topic


def told(lane: Lane, topic: Topic) -> list[Decision]:
    """What the person has said with `takeover tell`. This alone interrupts an agent."""
    return [decision for decision in topic.log.decisions if decision.is_told and decision.id not in lane.work.answers]


def changes(lane: Lane, topic: Topic) -> list[Words]:
    """All of it, in words. An edit by hand is named only if no command explains the difference."""
    decided = [phrase("{id} was decided", id=decision.id) for decision in told(lane, topic)]
    by_command = [*_taken_away(lane, topic.log), *_answered(lane, topic.log), *decided]
    if by_command:
        return by_command
    if topic.status in ("invalid", "draft", "needs_reading"):
        return []  # what such a log says is not known yet
    edited = [*_edited_todos(lane, topic.log), *_edited_decisions(lane, topic.log)]
    answered = {decision.id for decision in topic.log.decisions if decision.answer}
    return [
        phrase("{id} was answered", id=name) if name in answered else phrase("{id} was edited", id=name)
        for name in edited
    ]


def too_late(lane: Lane, log: Log) -> list[str]:
    """For a lane that has landed: the decisions and answers that its builder did not have, and no other will."""
    answered = {decision.id for decision in log.decisions if decision.is_answered}  # `answer` has said so itself
    edited = [name for name in _edited_decisions(lane, log) if name not in answered]
    if any(todo.state == "open" and not todo.owner for todo in log.todos):  # the next lane hears what is new
        return [name for name in edited if name in (lane.work.decided or {})]
    return edited


def to_interrupt(plan: Plan, state: State, facts: Facts) -> list[Lane]:
    """The lanes whose agents work on though the person has spoken: `tell` was killed before it sent them back."""
    lanes = [state.latest[step.topics[0]] for step in facts.running if step.kind == "call"]
    return [
        lane for lane in lanes if lane.worker.job and lane.topic in plan.topics and told(lane, plan.topics[lane.topic])
    ]


def _taken_away(lane: Lane, log: Log) -> list[Words]:
    claimed = lane.work.claimed_ids
    todos = [todo for todo in log.todos if todo.id in claimed]
    dropped = [phrase("{id} was dropped", id=todo.id) for todo in todos if todo.state == "dropped"]
    taken = [phrase("{id} is the person's", id=todo.id) for todo in todos if todo.owner or todo.is_confirmed]
    return [*dropped, *taken]


def _answered(lane: Lane, log: Log) -> list[Words]:
    found: list[Words] = []
    for question in log.questions:
        if not question.answer or question.id in lane.work.answers:
            continue
        is_about_the_whole_topic = question.blocks is None
        if is_about_the_whole_topic or lane.work.claimed_ids.intersection(question.blocks or ()):
            found.append(phrase("{id} was answered", id=question.id))
    return found


def _edited_todos(lane: Lane, log: Log) -> list[str]:
    asked = {todo.id: todo.fingerprint for todo in log.todos}
    return [todo.id for todo in lane.work.claimed if asked.get(todo.id) != todo.fingerprint]


def _edited_decisions(lane: Lane, log: Log) -> list[str]:
    """The decisions and answers that differ from those in the brief, and the decisions that are new."""
    briefed = lane.work.decided
    if briefed is None:
        return []
    now = log.decided
    differing = [name for name, was in briefed.items() if now.get(name) != was]
    added = [decision.id for decision in log.decisions if decision.id in now and decision.id not in briefed]
    return differing + added

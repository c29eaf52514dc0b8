"""What a finished topic has decided, as lines for a brief."""

from handoff_takeover.logs.model import Decision, Log
from handoff_takeover.planning import questions
from handoff_takeover.text import one_line

_LONGEST_LINE = 400


def decisions_and_answers(log: Log, later_keys: set[str]) -> list[str]:
    """A line for each. `later_keys` are the dotted keys that later topics have set."""
    in_force = [decision for decision in log.decisions if _is_in_force(decision, later_keys)]
    lines = [f"{decision.id} {_describe(decision)}" for decision in in_force]  # a later log may cite the id
    if lines:  # a decision may have been made for a todo that was never built
        for todo in log.todos:
            if todo.state == "dropped":
                lines.append(f"Dropped, with what was decided for it: {one_line(todo.text, 150)} Reason: {todo.why}")
    for question in log.questions:
        if question.answer:
            lines.append(f"Asked: {one_line(question.text, 150)} The person: {question.answer}")
    return [one_line(line, _LONGEST_LINE) for line in lines]


def _is_in_force(decision: Decision, later_keys: set[str]) -> bool:
    """It is not once it is withdrawn, or a later topic has set all of its keys again."""
    keys = dict(questions.keyed(decision))
    is_superseded = bool(keys) and later_keys.issuperset(keys)
    return not decision.withdrawn and not is_superseded


def _describe(decision: Decision) -> str:
    if decision.answer:
        return f"Assumed: {one_line(decision.text, 150)} The person: {decision.answer}"
    assumed = "" if decision.approved else "(assumed, never confirmed) "
    overruled = "".join(f" (no longer: {part})" for part in decision.overruled)
    reason = f" Reason: {decision.reason}" if decision.reason else ""
    return f"{assumed}{decision.text}{overruled}{reason}"

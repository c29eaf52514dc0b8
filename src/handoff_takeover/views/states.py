"""The states that a person sees. JSON has finer ones; here, those that call for the same action share one word."""

from collections.abc import Sequence
from typing import NamedTuple

from handoff_takeover.phrases import Phrase, Words, term


class Look(NamedTuple):
    mark: str
    colour: str
    stands_for: tuple[str, ...]  # statuses of a topic and states of a lane, as JSON has them


# When the terminal is too short for all topics, those in the earlier states stay.
STATES = {
    "failed": Look("✗", "red", ("failed",)),
    "invalid": Look("✗", "red", ("invalid",)),
    "building": Look("●", "cyan", ("building", "verifying")),
    "reviewing": Look("●", "cyan", ("reviewing",)),
    "landing": Look("●", "cyan", ("approved", "landing")),
    "submitted": Look("●", "cyan", ("submitted",)),
    "needs you": Look("▸", "magenta", ("blocked",)),
    "needs reading": Look("◆", "yellow", ("needs_reading",)),
    "stopped": Look("◆", "yellow", ("held", "abandoned", "undone", "missing")),
    "ready": Look("○", "blue", ("ready",)),
    "waiting": Look("○", "blue", ("waiting",)),
    "done": Look("✓", "green", ("landed", "closed", "finished", "done")),
    "dropped": Look("○", "dim", ("dropped",)),
    "draft": Look("○", "dim", ("draft",)),
}
_SHOWN_AS = {state: word for word, look in STATES.items() for state in look.stands_for}


def shown(state: str) -> str:
    """The word of `STATES`, not yet translated."""
    return _SHOWN_AS[state]


def of_topic(status: str, waits_for: Sequence[str], *, is_asked: bool) -> str:
    """The person's own todo does not need them while another topic must land first."""
    if status == "blocked" and waits_for and not is_asked:
        return "waiting"
    return shown(status)


def of_lane(state: str, reason: Words, topic: str) -> str:
    """`reason` is why the lane stands still, if it does. `topic` is the word for its topic, if that is still open."""
    if state == "approved" and reason:
        return "needs you"
    if state == "landed" and topic:  # its work is on the target, but the topic may have more
        return topic
    return shown(state)


def reworded(message: Words) -> Words:
    """A message from below the views, such as "{topic} is {state}", with our word for that state."""
    if not isinstance(message, Phrase):
        return message
    values = dict(message.values)
    state = values.get("state")
    if isinstance(state, Phrase) and state.template in _SHOWN_AS:
        values["state"] = term(shown(state.template))
    return Phrase(message.template, tuple(values.items()), message.context)

"""Which lanes go into the gate together. Pure."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from handoff_takeover.engine.journal.lane import AT_ITS_HEAD, Lane


def next_batch(approved: Sequence[int], failed: Sequence[Sequence[int]]) -> list[int]:
    """The lanes to gate next, from those that are still approved and the batches that have failed so far.

    All go together at first. After a failure the fault is among its lanes that have not landed, so half of those go.
    """
    if not failed:
        return list(approved)
    suspects = [lane for lane in failed[-1] if lane in approved]
    return suspects[: max(1, len(suspects) // 2)]


class EarlyGate(NamedTuple):
    """A gate that has run while agents reviewed. Times are on the running process's clock."""

    heads: Mapping[str, str]  # by topic
    tip: str
    has_passed: bool
    began: float
    ended: float

    def holds(self, lanes: Mapping[str, Lane], tip: str) -> bool:
        """Whether it has tested what its lanes would land."""
        return tip == self.tip and is_unchanged(self.heads, lanes)

    def is_worth_waiting_for(self, now: float) -> bool:
        """Part of its batch would need a gate of its own. So the rest is waited for, as long as that would take."""
        return self.has_passed and now < 2 * self.ended - self.began


def is_unchanged(heads: Mapping[str, str], lanes: Mapping[str, Lane]) -> bool:
    return all(lanes[topic].phase in AT_ITS_HEAD and lanes[topic].head == head for topic, head in heads.items())

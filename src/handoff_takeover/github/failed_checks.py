"""Whose fault a failing check of a pull request is. No builder is paid for one that fails on the target too."""

from collections.abc import Collection
from typing import NamedTuple

from handoff_takeover.core.journal import events as e
from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.takeover import Takeover
from handoff_takeover.github import pulls
from handoff_takeover.github.gh import Gh
from handoff_takeover.github.pulls import Check, Pull
from handoff_takeover.notice import Notice
from handoff_takeover.phrases import Words, listed, phrase
from handoff_takeover.text import one_line


class Blame(NamedTuple):
    """A check that is still running on the target is in none of these."""

    on_lane: list[Check]
    on_target: list[Check]
    mended: list[Check]  # it failed on the commit that the lane was built on, and no longer fails on the target


def heard_as(pull: Pull, check: Check) -> str:
    """How the journal names a failure that a builder was told of. On a new head, the same check is news again."""
    return f"{pull.head} {check.name}"


def unheard(gh: Gh, pull: Pull, heard: Collection[str]) -> list[Check]:
    checks = pulls.checks(gh, pull.head)
    return [check for check in checks if check.state == "failed" and heard_as(pull, check) not in heard]


def blame(gh: Gh, lane: Lane, failed: list[Check], tip: str) -> Blame:
    found = Blame([], [], [])
    if not failed:
        return found  # without a request to the host
    base = lane.pull.sent.base if lane.pull.sent else tip
    on_tip = _states(gh, tip)
    on_base = on_tip if base == tip else _states(gh, base)
    for check in failed:
        if on_tip.get(check.name) == "pending":
            continue  # we cannot tell yet whose fault it is, so the lane stays as it is
        if on_tip.get(check.name) == "failed":
            found.on_target.append(check)
        elif on_base.get(check.name) == "failed":
            found.mended.append(check)
        else:
            found.on_lane.append(check)
    return found


def _states(gh: Gh, commit: str) -> dict[str, str]:
    return {check.name: check.state for check in pulls.checks(gh, commit)}


def note_on_target(takeover: Takeover, lane: Lane, shared: list[Check]) -> list[e.Event]:
    """The event that tells the person of checks that fail on the target too, unless they know."""
    key = "fails on the target " + " ".join(check.name for check in shared)
    if not shared or takeover.state.has_noted(key):
        return []
    message = phrase(
        "the check {shared} fails on {target} too, so it is not this lane's fault",
        shared=names(shared),
        target=takeover.target,
    )
    hint = phrase("mend it on {target}", target=takeover.target)
    return [e.Noted(Notice(message, hint), key, lane=lane.number)]


def names(checks: list[Check]) -> Words:
    return listed([one_line(check.name, 60) for check in checks])

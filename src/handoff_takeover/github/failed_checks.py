"""Who is to deal with each failing check of a pull request.

No builder is paid for a check that fails on the target too. Nothing tells beforehand whether a builder can mend one,
since it may ask for a signature, a label or money. So a builder gets one try, and then the check is the person's.
"""

from functools import cache, partial
from typing import Literal

from handoff_takeover.core.journal import events as e
from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.takeover import Takeover
from handoff_takeover.github import checks
from handoff_takeover.github.checks import Check, Checks, State
from handoff_takeover.github.gh import Gh
from handoff_takeover.github.pulls import Pull
from handoff_takeover.notice import Notice
from handoff_takeover.phrases import Words, listed, phrase
from handoff_takeover.text import one_line

_MOST_COMMITS = 10  # of the target, in which a check's latest verdict is looked for

Blame = Literal[
    "builder",
    "person",
    "target",  # it fails there too
    "mended",  # it failed on the commit that the lane was built on, and no longer fails on the target
    "undecided",  # it still runs on the commit that the lane was built on, and the target has not moved since
]


def heard_as(pull: Pull, check: Check) -> str:
    """How the journal names a failure that a builder was told of."""
    return f"{pull.head} {check.name}"


def names(found: list[Check]) -> Words:
    return listed(sorted({one_line(check.name, 60) for check in found}))


def failing(found: list[Check]) -> Words:
    return phrase("the check {ours} fails", ours=names(found))


def on_its_pull_request(reasons: Words) -> Words:
    return phrase("on its pull request, {reasons}", reasons=reasons)


def for_the_person(failure: Words, url: str) -> Notice:
    message = phrase("{failure}, and no builder is sent for that: {url}", failure=failure, url=url)
    hint = phrase("mend that there, or merge it anyway, or tell its builder how in a review; then run again")
    return Notice(message, hint)


class Judge:
    """For one look at a pull request. It asks the host about each commit once at most."""

    def __init__(self, takeover: Takeover, gh: Gh, lane: Lane) -> None:
        self._git = takeover.git
        self._lane = lane
        self._tip = takeover.tip()
        self._base = lane.pull.sent.base if lane.pull.sent else self._tip
        self._has_attempts_left = lane.failures + 1 < takeover.config.run.attempts
        self.checks_of = cache(partial(checks.of_commit, gh))

    def sort(self, on_head: Checks) -> dict[Blame, list[Check]]:
        found: dict[Blame, list[Check]] = {}
        for check in on_head.latest:
            if check.state in ("failed", "needs_a_person"):
                found.setdefault(self._blame(check), []).append(check)
        return found

    def _blame(self, check: Check) -> Blame:
        if check.state == "needs_a_person":
            return "person"
        if self._base == self._tip and self.checks_of(self._tip).state_of(check.name) == "pending":
            return "undecided"
        if self._verdict(check.name, self._tip) == "failed":
            return "target"
        if self._verdict(check.name, self._base) == "failed":
            return "mended"
        if self._has_attempts_left and not self._has_had_its_try(check.name):
            return "builder"
        return "person"

    def _verdict(self, name: str, newest: str) -> State | None:
        """On a busy target, the latest run of a check is always under way, and those before it may be cancelled."""
        for commit in self._git("rev-list", "--first-parent", f"--max-count={_MOST_COMMITS}", newest, "--").split():
            state = self.checks_of(commit).state_of(name)
            if state not in ("pending", "cancelled"):
                return state
        return None

    def _has_had_its_try(self, name: str) -> bool:
        """Whether a round was for this check, and it has not passed since."""
        pushed_since = []
        for event in reversed(self._lane.history):
            if isinstance(event, e.Pushed) and event.commit:
                pushed_since.append(event.commit)
            elif isinstance(event, e.Returned) and any(heard.partition(" ")[2] == name for heard in event.heard):
                return not any(self.checks_of(commit).state_of(name) == "passed" for commit in pushed_since)
        return False

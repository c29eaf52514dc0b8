"""The phases of a lane, and the names for sets of them. `docs/architecture.md` has a diagram."""

from typing import Literal

from handoff_takeover.core.journal import events as e

Phase = Literal[
    "opening",  # its worktree is being made
    "returned",  # it waits for its next brief; a new lane passes through this too
    "building",
    "built",  # its builder has replied, and the work is not taken yet
    "committed",  # its work is taken, and not checked yet
    "reviewing",
    "approved",  # it is in the queue
    "landing",  # the target is about to move
    "submitting",  # it is about to be pushed
    "submitted",  # its pull request is open
    "landed",  # the target has it, and its log does not say so yet
    "logged",  # its log says so, and its folder is not in its final place yet
    "finished",
    "undoing",
    "undone",
    "failed",
    "abandoned",
]
Phases = frozenset[Phase]

BETWEEN_ROUNDS: Phases = frozenset({"opening", "returned"})
BEFORE_APPROVAL: Phases = BETWEEN_ROUNDS | {"building", "built", "committed", "reviewing"}
QUEUED: Phases = frozenset({"approved", "landing"})
UNLANDED: Phases = BEFORE_APPROVAL | QUEUED
LANDED: Phases = frozenset({"landed", "logged", "finished", "undoing"})
LIVE: Phases = UNLANDED | {"submitting", "submitted", "landed", "logged"}  # the runner has more to do for it
STOPPED: Phases = frozenset({"failed", "abandoned", "undone"})  # only `retry` leads on from these
ABANDONABLE: Phases = BEFORE_APPROVAL | {"approved", "submitting", "submitted", "failed", "abandoned"}
IN_REVIEW_OR_QUEUED: Phases = QUEUED | {"reviewing"}
AT_ITS_HEAD: Phases = frozenset({"committed", "reviewing", "approved"})  # `head` holds all of its work

# The phase that an event leads to, in a lane that is live. `Lane.apply` has the events for which that depends on more.
PHASE_AFTER: dict[type[e.Event], Phase] = {
    e.Prepared: "returned",
    e.Built: "built",
    e.Committed: "committed",
    e.Approved: "approved",
    e.Moved: "built",
    e.Returned: "returned",
    e.Failed: "failed",
    e.Landing: "landing",
    e.Submitting: "submitting",
    e.Requeued: "approved",
    e.Landed: "landed",
    e.Logged: "logged",
}
# Users see fewer states than there are phases.
SHOWN_AS: dict[Phase, str] = {
    "opening": "building",
    "returned": "building",
    "built": "verifying",
    "committed": "verifying",
    "submitting": "landing",
}

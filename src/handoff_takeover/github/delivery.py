"""The `PullRequests` of `core/leaves.py`."""

from handoff_takeover.github.branch import commit_to_push, take_pushed_commits
from handoff_takeover.github.claims import prepare_claim, push_claim, release_claim
from handoff_takeover.github.drafts import hold_back
from handoff_takeover.github.following import follow
from handoff_takeover.github.publishing import publish
from handoff_takeover.github.submission import return_if_unchanged, submit

__all__ = [
    "commit_to_push",
    "follow",
    "hold_back",
    "prepare_claim",
    "publish",
    "push_claim",
    "release_claim",
    "return_if_unchanged",
    "submit",
    "take_pushed_commits",
]

"""What the settings under `[checks]` ask of a lane before it may land. Pure."""

from handoff_takeover.config import Checks, Config
from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.journal.records import Proof
from handoff_takeover.git.paths import paths_of, paths_outside
from handoff_takeover.git.repository import Change
from handoff_takeover.suites import test_files

BY_HAND = "`takeover review`"  # who has approved, unless it was an agent that we started
_NO_REASON = frozenset({"", "-", "none", "null", "n/a", "na", "no", "ok", "pass", "fail", "unchanged", "無", "无"})


def is_reason(words: str | None) -> bool:
    return (words or "").strip(" \n.。").casefold() not in _NO_REASON


def needs_a_reason(checks: Checks, lane: Lane) -> bool:
    """Whether an approval counts only with a reason for the old tests' failing."""
    return checks.proof == "require" and lane.review.proof.old_tests == "fail"


def needs_a_test(checks: Checks, lane: Lane, proof: Proof, paths: list[str]) -> bool:
    """Whether the lane goes back for a test. It does so once, and only if a test could show anything."""
    if checks.proof != "require" or not checks.test or proof.unsure or is_reason(lane.work.no_test):
        return False
    has_code = any(path not in proof.tests and not test_files.is_prose(path) for path in paths)
    was_asked = any(back.cause == "untested" for back in lane.returns)
    return has_code and not was_asked and set(proof.todos.values()) == {"reviewed"}


def is_short_of_proof(checks: Checks, lane: Lane) -> bool:
    """For an approved lane: whether the setting has become stricter since its review."""
    lacks_reason = needs_a_reason(checks, lane) and not (lane.review.approval and lane.review.approval.old_tests)
    return lacks_reason or (checks.proof == "require" and not lane.review.proof.is_measured)


def needs_the_person(config: Config, changes: list[Change]) -> bool:
    """With `test` unset, nothing would notice broken code, and the user has not said that this is meant."""
    paths = paths_outside(paths_of(changes), config.dir)
    return config.checks.test is None and not all(map(test_files.is_prose, paths))


def lacks_the_person(config: Config, lane: Lane) -> bool:
    """For an approved lane: whether `test` was taken out after an agent had reviewed it."""
    return needs_the_person(config, lane.review.changes) and not (
        lane.review.approval and lane.review.approval.by == BY_HAND
    )

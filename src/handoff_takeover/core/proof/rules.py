"""What the settings under `[checks]` ask of a lane before it may land. Pure."""

from handoff_takeover.config import Checks, Config
from handoff_takeover.core.journal import events as e
from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.journal.lane_parts import Review
from handoff_takeover.core.journal.records import CheckResult, Proof
from handoff_takeover.git.paths import paths_of, paths_outside
from handoff_takeover.suites import test_files

BY_HAND = "`takeover review`"  # who has approved, unless it was an agent that we started
_NO_REASON = frozenset({"", "-", "none", "null", "n/a", "na", "no", "ok", "pass", "fail", "unchanged", "無", "无"})


def is_reason(words: str | None) -> bool:
    return (words or "").strip(" \n.。").casefold() not in _NO_REASON


def needs_a_reason(checks: Checks, lane: Lane) -> bool:
    """Whether an approval counts only with a reason for the old tests' failing."""
    return checks.proof == "require" and lane.review.proof.old_tests == "fail"


def approval_flags(old_tests: str | None) -> list[str]:
    """Those that `takeover review` needs, for a hint. `old_tests` is that of the lane's proof."""
    return ["--approve", "--old-tests", "WHY"] if old_tests == "fail" else ["--approve"]


def lacks_a_test(checks: Checks, lane: Lane, changes_code: bool, proof: Proof, ran: list[CheckResult]) -> bool:
    """Whether the lane changes code with neither proof nor a reason, where a test could have shown something."""
    if proof.without or is_reason(lane.work.no_test):
        return False
    if not checks.test or has_no_tests(ran) or proof.unsure:
        return False
    return changes_code


def goes_back_for_a_test(checks: Checks, lane: Lane, proof: Proof) -> bool:
    """It does so once. After that, it is for the person."""
    was_asked = any(back.cause == "untested" for back in lane.returns)
    return checks.proof == "require" and proof.lacks_a_test and not was_asked


def is_short_of_proof(checks: Checks, lane: Lane) -> bool:
    """For an approved lane: whether the setting has become stricter since its review."""
    lacks_reason = needs_a_reason(checks, lane) and not (lane.review.approval and lane.review.approval.old_tests)
    return lacks_reason or (checks.proof == "require" and not lane.review.proof.is_measured)


def has_no_tests(ran: list[CheckResult]) -> bool:
    return any(result.has_no_tests for result in ran)


def needs_the_person(config: Config, work: e.Verified | Review) -> bool:
    """Whether nothing would notice if its code were broken, and nobody has said that this is meant."""
    if config.checks.proof == "require" and work.proof.lacks_a_test:
        return True
    paths = paths_outside(paths_of(work.changes), config.dir)
    is_untestable = config.checks.test is None or has_no_tests(work.ran)
    return is_untestable and not all(map(test_files.is_prose, paths))


def lacks_the_person(config: Config, lane: Lane) -> bool:
    """For an approved lane: whether a setting has changed, so that an agent's review is no longer enough."""
    is_approved_by_hand = bool(lane.review.approval and lane.review.approval.by == BY_HAND)
    return needs_the_person(config, lane.review) and not is_approved_by_hand

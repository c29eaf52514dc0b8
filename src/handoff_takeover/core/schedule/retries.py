"""When a step that has failed is tried again. Each pause before another try is twice as long as the last."""

from handoff_takeover.core.journal.state import Resource, State
from handoff_takeover.core.schedule.steps import Facts, Setback
from handoff_takeover.notice import Notice

_FROM_AN_EARLIER_RUN = Setback(float("-inf"), 1)


def resting(state: State, facts: Facts) -> set[str]:
    """The stalled keys that are to be left alone for now."""
    return {key for key, notice in state.stalls.items() if not _is_due(key, notice, facts)}


def is_waiting_out_an_outage(state: State, facts: Facts) -> bool:
    """Only `run` waits, since `next` has somebody in front of it who can ask again."""
    if not facts.agents:
        return False
    return any(key in state.stalls and facts.now < last.patient_until for key, last in facts.setbacks.items())


def _is_due(key: str, notice: Notice, facts: Facts) -> bool:
    last = facts.setbacks.get(key, _FROM_AN_EARLIER_RUN)
    if key == Resource.TARGET or last.patient_until:
        return _is_due_after_an_outage(last, facts)
    if notice.is_error:  # only a run that watches tries a failure again
        return facts.watching and _has_paused(last, facts.waits.slowest_retry_after_failure, facts)
    # What waits for a person is tried again as long as other work goes on.
    return bool(facts.watching or facts.running) and _has_paused(last, facts.waits.slowest_retry, facts)


def _is_due_after_an_outage(last: Setback, facts: Facts) -> bool:
    """A check has failed on the target. The cause may be a registry or a database that comes back."""
    has_moved = last.tip != facts.tip
    has_paused = _has_paused(last, facts.waits.slowest_retry_after_failure, facts)
    if facts.watching:
        return has_moved or has_paused
    if not last.patient_until:
        return False  # the baseline failed before the takeover began
    if not facts.agents or last.at >= last.patient_until:
        return has_moved
    is_last_try = facts.now >= last.patient_until
    return has_moved or has_paused or is_last_try


def _has_paused(last: Setback, longest: float, facts: Facts) -> bool:
    pause: float = facts.waits.first_retry * 2 ** min(last.times - 1, 20)
    return facts.now >= last.at + min(longest, pause)

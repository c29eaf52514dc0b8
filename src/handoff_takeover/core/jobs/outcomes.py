"""How a call ended and what it cost, from what its program printed."""

from pathlib import Path

from handoff_takeover.agents import activity, roles
from handoff_takeover.agents.protocol import Adapter, Outcome, Printed
from handoff_takeover.core.jobs import job_files, survivors
from handoff_takeover.core.journal import events as e
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.errors import UsageError
from handoff_takeover.phrases import Words, listed, phrase
from handoff_takeover.text import one_line

_KEPT_OF_A_MESSAGE = 1000  # characters


def read(ws: Workspace, calling: e.Calling, status: int | None) -> e.Called:
    """`status` is None if we ended the program."""
    transcript = job_files.transcript(ws.home, calling)
    for name in ("stdout", "stderr"):  # first, since all that we quote of the agent comes from these
        ws.secrets.mask_file(transcript / name)
    try:
        adapter = roles.adapter(calling.agent, ws.config, ws.root)
        outcome = _outcome(adapter, calling, transcript, status)
    except (FileNotFoundError, UsageError):  # it never started, or its program is no longer configured
        return e.Called(calling.job, Outcome(ending="crashed"), lane=calling.lane)
    called = e.Called(calling.job, outcome, outcome.cost, outcome.tokens, lane=calling.lane)
    lane = ws.state.lane_of(calling)
    if calling.resume and lane and lane.worker.conversation:
        for name in adapter.running_totals:
            _subtract_earlier_calls(called, name, lane.worker.conversation.last_call)
    return called


def shortened(called: e.Called) -> e.Called:
    """For the journal. The transcript has the agent's whole last message."""
    called.outcome.message = called.outcome.message[-_KEPT_OF_A_MESSAGE:]
    return called


def trouble(outcome: Outcome) -> Words:
    """How the call went wrong. Empty if it did not."""
    if outcome.denied:
        denied = [one_line(denial, 80) for denial in outcome.denied]
        return phrase("permission was denied for {denied}", denied=listed(denied, 3))
    if outcome.ending == "crashed":
        said = one_line(outcome.message[-300:]) or phrase("it printed nothing")
        return phrase("the agent failed: {message}", message=said)
    return ""


def _outcome(adapter: Adapter, calling: e.Calling, transcript: Path, status: int | None) -> Outcome:
    printed = Printed(1 if status is None else status, transcript / "stdout", transcript / "stderr")
    outcome = adapter.outcome(printed)
    outcome.has_worked = adapter.has_stream and any(activity.steps(adapter, transcript))
    if outcome.ending == "forgotten" and not calling.resume:  # there was no conversation to forget
        outcome.ending = "crashed"
    # A program that fails by itself before its first step would do so in every lane. So all of them pause.
    has_ended_by_itself = status not in (None, survivors.CUT_SHORT)
    if outcome.ending == "crashed" and has_ended_by_itself and adapter.has_stream and not outcome.has_worked:
        outcome.ending = "refused"
    return outcome


def _subtract_earlier_calls(called: e.Called, name: str, last_call: Outcome) -> None:
    """Some programs give the cost or the tokens of the whole conversation. `name` is the field that is such a total."""
    before = getattr(last_call, name)
    total = getattr(called.outcome, name) or before  # a call that was interrupted gives no total
    setattr(called.outcome, name, total)
    if total >= before:
        setattr(called, name, total - before)

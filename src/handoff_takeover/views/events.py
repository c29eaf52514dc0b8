"""One line for each event that a person would want to hear of."""

import time

from handoff_takeover.engine.journal import events as e
from handoff_takeover.engine.journal.state import State, is_topic
from handoff_takeover.engine.lanes.checkout_watch import described
from handoff_takeover.engine.reporting.status import Status, waiting
from handoff_takeover.text import command_line, listed, one_line

_PLAIN: dict[type, str] = {
    e.Built: "built; verifying",
    e.Moved: "has a commit that was not reviewed; verifying again",
    e.Unexplained: "the reviewer approved, but gave no reason why the old tests may fail",
    e.Failed: "failed: out of attempts",
    e.Retried: "gets fresh attempts",
    e.Undone: "undone",
}


def line(event: e.Event, state: State) -> str:
    """Empty for an event that is only bookkeeping."""
    said = describe(event, state)
    topic = f"{state.lanes[event.lane].topic}: " if event.lane else ""
    return said and f"{time.strftime('%H:%M:%S', time.localtime(event.at))} {one_line(topic + said)}"


def needs(status: Status) -> list[str]:
    said = [f"{ask.id}: {ask.text} ({ask.command})" for ask in status.questions]
    said += [f"{need.topic} {need.message} ({need.hint})" for need in status.needs]
    said += [f"{p.path}:{p.line}: {p.message} ({p.hint})" for p in status.problems if p.level == "error" and p.path]
    jobs = (job for job in status.jobs if job.role not in status.agents)
    said += [f"{job.role} job, with the brief {job.brief} ({command_line(*job.then)})" for job in jobs]
    return [one_line(f"needs you: {words}") for words in said]


def describe(event: e.Event, state: State) -> str:
    match event:
        case e.Checked():
            return f"the target is {'green' if event.green else 'red'} at {event.commit[:7]}"
        case e.Opened():
            return f"opened {event.branch}" + (f" from {event.origin}" if event.origin else "")
        case e.Posted(job=job) if job.role == "scout":
            return f"a scout is to read {listed(list(job.digests))}"
        case e.Posted(job=job):
            return (
                f"building {listed([todo.id for todo in job.todos])}"
                if job.role == "builder"
                else "verified; in review"
            )
        case e.Called() if event.waits_until:
            return waiting(event)
        case e.Scouted() if event.refused:
            return "; ".join(f"the reading of {name} is refused: {why}" for name, why in event.refused.items())
        case e.Called(missed=True):
            return "the agent gave no usable reply"
        case e.Verified(proof=proof) if proof.old_tests == "fail":
            return "the old tests fail on its code"
        case e.Approved():
            return f"approved by {event.by}"
        case e.Returned():
            return f"sent back: {event.summary}"
        case e.Gating(lanes=[]):
            return "testing the target alone"
        case e.Gating():
            return f"gate: testing {listed([state.lanes[number].topic for number in event.lanes])}"
        case e.Gated():
            broken = e.failure(event.ran)
            return f"gate: {broken.verdict}" if broken else "gate: passed" + ", but flaky" * bool(event.flaky)
        case e.Landed(lane=int(number)):
            return f"landed as {state.lanes[number].merge[:7]}"
        case e.Closing() if closed := [name for name, new in event.names.items() if new]:
            return f"moving to done/: {listed(closed)}"
        case e.Cleaned() if event.kept:
            return f"worktree kept: {event.kept}"
        case e.Stalled():
            return f"{event.key}: {event.message}" if not event.lane and is_topic(event.key) else event.message
        case e.Noted():
            return event.message
        case e.CheckoutChanged():
            return described(event)
        case e.Relocated():
            return f"carrying on in {event.folder}"
        case e.Abandoned():
            return f"abandoned: {event.why}" if event.why else "abandoned"
        case e.ConflictPredicted(lane=int(number)) if state.is_first_contest((number, event.other)):
            return f"would conflict with {state.lanes[event.other].topic} in {listed(event.paths)}"
    return _PLAIN.get(type(event), "")


def in_short(back: e.Returned, state: State) -> str:
    """Why a lane went back, without the command that failed in the gate. The report has that."""
    if back.cause == "together":
        whom = state.lanes[back.others[0]].topic if back.others else "a commit on the target"
        return f"it passes alone, but fails together with {whom}"
    return "it fails alone in the gate" if back.cause == "gate" else back.summary

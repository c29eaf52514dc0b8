"""What a pull request holds: the candidate that has passed the gate, and a few words on it."""

import re
from functools import partial
from itertools import takewhile
from pathlib import Path

from msgspec.structs import replace

from handoff_takeover import resources
from handoff_takeover.core.journal import events as e
from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.landing import approvals, commit_message, log_folders, log_updates
from handoff_takeover.core.landing.candidate import Candidate, still_holds
from handoff_takeover.core.secrets import LEFT_OUT
from handoff_takeover.core.takeover import Takeover
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.github import failed_checks
from handoff_takeover.logs import outline
from handoff_takeover.logs.model import Log
from handoff_takeover.phrases import phrase
from handoff_takeover.text import unmarked


def submit(takeover: Takeover, candidate: Candidate) -> None:
    """Nothing is pushed yet."""
    ws = takeover.ws
    [lane] = candidate.lanes  # a pull request is never a batch
    [work] = candidate.merges
    [update] = candidate.logs.updates
    approvals.withdraw_stale(takeover, [lane])
    with ws.handoffs.lock(), ws.journal.transaction():
        if not still_holds(takeover, candidate):
            return
        log = ws.planner.plan().topics[lane.topic].log
        if candidate.has_logs:
            kept_out = [name for name in update.findings if name in (*update.private, *update.unfit)]
            log_folders.write_findings(ws, replace(update, findings=kept_out))  # no pull would bring these
            body = _body(ws, lane, log, update.place)
            closed_as = log_updates.name_in_done(update)
        else:
            message = phrase("its pull request does not carry its log: {private}", private=update.uncommitted)
            ws.journal.note(message, phrase("when it is merged, the results go into your own copy"), lane)
            body = _body(ws, lane)
            closed_as = ""
        submitting = e.Submitting(
            commit=candidate.commit,
            work=work,
            head=lane.head,
            base=candidate.tip,
            title=commit_message.for_landing(ws, lane).partition("\n")[0],
            body=body,
            done=update.done,
            carries_log=candidate.has_logs,
            closed_as=closed_as,
            lane=lane.number,
        )
        takeover.record(submitting)


def return_if_unchanged(takeover: Takeover, lane: Lane) -> bool:
    """After a round for failing checks that has changed nothing, there is nothing to review or to push."""
    sent = lane.pull.sent
    submitted = lane.pull.submitted
    if not (sent and submitted and lane.head == sent.head and lane.returns and lane.returns[-1].is_for_checks):
        return False
    if lane.work.built.has_crashed or lane.work.built.malformed or _was_briefed_anew(lane, sent):
        return False
    need = failed_checks.for_the_person(lane.returns[-1].summary, submitted.url)
    takeover.record(e.Submitted(submitted.number, submitted.url, need, is_unchanged=True, lane=lane.number))
    return True


def _was_briefed_anew(lane: Lane, sent: e.Submitting) -> bool:
    """Whether its log has changed since `sent`, so that the one in the pull request is old."""
    before = takewhile(lambda event: event is not sent, lane.history)
    job = [event.job for event in before if isinstance(event, e.Posted) and event.job.role == "builder"][-1]
    work = lane.work
    return (job.todos, job.answers, job.decided) != (list(work.todos.values()), work.answers, work.decided)


def _body(ws: Workspace, lane: Lane, log: Log | None = None, place: str = "") -> str:
    """Without a log, it quotes neither the person nor an agent."""
    context = outline.context(log.text) if log else ""
    unchecked = [words for verdict in lane.verdicts if verdict.tried for words in verdict.tried.unchecked]
    return resources.render(
        "pull-request.md.j2",
        lane=lane,
        log=log,
        place=place,
        context=context,
        unchecked=[words for words in dict.fromkeys(unchecked) if not ws.secrets.may_hold_a_credential(words)],
        said=_said,
        output=partial(_output, ws),
    )


def _output(ws: Workspace, text: str) -> str:
    """A program may print a token of its own making, or the paths of this machine."""
    if ws.secrets.may_hold_a_credential(text):
        return LEFT_OUT
    return text.replace(str(Path.home()), "~") if Path.home().name else text


def _said(words: str, limit: int) -> str:
    """On the host, somebody's words must call nobody, close no issue and open no tag."""
    pieces = re.split(r"(`[^`]+`)", unmarked(words, limit))
    pieces[::2] = [re.sub(r"(?<=[@#])(?=\w)", "\u2060", piece).replace("<", "&lt;") for piece in pieces[::2]]
    return "".join(pieces)

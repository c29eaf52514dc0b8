"""What a pull request holds: the candidate that has passed the gate, and a few words on it."""

import re

from handoff_takeover import resources
from handoff_takeover.engine.context import Takeover
from handoff_takeover.engine.journal import events as e
from handoff_takeover.engine.landing import log_commit
from handoff_takeover.engine.landing.candidate import Candidate, message, still_holds, withdraw_changed
from handoff_takeover.language import tr
from handoff_takeover.logs import outline
from handoff_takeover.text import unmarked


def prepare(takeover: Takeover, candidate: Candidate) -> None:
    """Nothing is pushed yet."""
    ws, (lane,), (work,), (writing,) = takeover.ws, candidate.lanes, candidate.merges, candidate.logs.writings
    withdraw_changed(takeover, [lane])
    with ws.folder.lock(), ws.journal.transaction():
        if not still_holds(takeover, candidate):
            return
        log, carries_log = ws.plan().topics[lane.topic].log, candidate.has_logs
        if not carries_log:
            words = tr("its pull request does not carry its log: {private}", private=writing.uncommitted)
            hint = tr("when it is merged, the results go into your own copy")
            takeover.record(e.Noted(words, hint, lane=lane.number))
        body = resources.render(
            "pull-request.md.j2",
            lane=lane,
            log=log if carries_log else None,
            place=writing.place if carries_log else "",
            context=outline.context(log.text),
            said=_said,
        )
        submitting = e.Submitting(
            commit=candidate.commit,
            work=work,
            head=lane.head,
            base=candidate.tip,
            title=message(ws, lane).partition("\n")[0],
            body=body,
            done=writing.done,
            carries_log=carries_log,
            closed_as=log_commit.name_in_done(writing) if carries_log else "",
            lane=lane.number,
        )
        takeover.record(submitting)


def _said(words: str, limit: int) -> str:
    """On the host, somebody's words must call nobody, close no issue and open no tag."""
    pieces = re.split(r"(`[^`]+`)", unmarked(words, limit))
    pieces[::2] = [re.sub(r"(?<=[@#])(?=\w)", "\u2060", piece).replace("<", "&lt;") for piece in pieces[::2]]
    return "".join(pieces)

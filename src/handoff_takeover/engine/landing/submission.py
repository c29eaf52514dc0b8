"""What a pull request holds: the gated work as one commit, a commit of its log, and a few words on both.

A later round adds commits to the same branch. It never rewrites it, so nobody's commit or review is lost.
"""

import os
import re

from handoff_takeover import resources
from handoff_takeover.engine import subjects
from handoff_takeover.engine.context import Takeover
from handoff_takeover.engine.journal import events as e
from handoff_takeover.engine.journal.lane import Lane
from handoff_takeover.engine.landing import candidate, closing
from handoff_takeover.engine.lanes import claims, unfit
from handoff_takeover.engine.workspace import Workspace
from handoff_takeover.git import merging, repository
from handoff_takeover.git.runner import literal
from handoff_takeover.language import tr
from handoff_takeover.logs import lint, outline
from handoff_takeover.logs.folder import separator
from handoff_takeover.logs.model import DONE, LOG, Log
from handoff_takeover.text import unmarked


def prepare(takeover: Takeover, lane: Lane, gated: str, tip: str) -> None:
    """`gated` is the lane's work on `tip`. Nothing is pushed yet."""
    ws, git, message = takeover.ws, takeover.git, candidate.message(takeover.ws, lane)
    work = gated if not lane.pushed or claims.is_empty(ws, lane.pushed) else _on_top(ws, lane, gated, tip, message)
    with candidate.still_approved(takeover, [lane]) as may_land:
        if not may_land:
            return
        plan, commit, name, place = ws.plan(), work, "", ""
        log = plan.topics[lane.topic].log
        text = log.text + separator(log.text) + closing.results_entry(ws, lane, log, work[:12])
        if private := _why_private(ws, log, text):
            hint = tr("when it is merged, the results go into your own copy")
            takeover.record(
                e.Noted(
                    tr("its pull request does not carry its log: {private}", private=private), hint, lane=lane.number
                )
            )
        else:
            is_open = any(todo.state == "open" for todo in ws.folder.parse(log.topic, log.path, text).todos)
            is_finished = not is_open and not any(lane.topic in ask.topics for ask in plan.questions)
            tree, place = _with_log(ws, log, text, gated, tip, is_finished=is_finished)
            name = os.path.basename(place) if is_finished else ""
            subject = f"Close {lane.topic}" if is_finished else f"Record the results of {lane.topic}"
            commit = merging.commit_tree(git, tree, [work], subjects.subject(ws.style, subject))
        body = resources.render(
            "pull-request.md.j2",
            lane=lane,
            log=None if private else log,
            place=place,
            context=outline.context(log.text),
            said=_said,
        )
        done, title = [todo.id for todo in closing.ticked(lane, log)], message.partition("\n")[0]
        takeover.record(
            e.Submitting(commit, work, lane.head, tip, title, body, done, not private, name, lane=lane.number)
        )


def _on_top(ws: Workspace, lane: Lane, gated: str, tip: str, message: str) -> str:
    """The gated code as a commit on what the branch holds.

    A host that rebases drops merge commits, so ours holds no work: where the sides conflict, it takes the target whole.
    """
    git, parent = ws.git, lane.pushed or tip
    if not repository.contains(git, parent, tip):
        tree, conflicts = merging.plain_merge(git, parent, tip)
        subject = subjects.subject(ws.style, f"Merge {lane.began.target} into {lane.opened.remote_branch}")
        parent = merging.commit_tree(git, f"{tip}^{{tree}}" if conflicts else tree, [parent, tip], subject)
    if lane.sent:  # a release tool makes a changelog line of each commit with the log's subject
        message = subjects.of_work(ws.style, lane.topic, "work so far") + message[message.index("\n") :]
    return merging.commit_tree(
        git, merging.with_folder(git, f"{gated}^{{tree}}", parent, ws.config.dir), [parent], message
    )


def _why_private(ws: Workspace, log: Log, text: str) -> str:
    if any(lint.credentials(text)):
        return tr("it seems to hold a credential")
    return tr("git ignores it") if repository.is_ignored(ws.git, log.path) else ""


def _with_log(ws: Workspace, log: Log, text: str, gated: str, tip: str, *, is_finished: bool) -> tuple[str, str]:
    """The gated tree with the log and its attachments in their place, and that place."""
    git, here, twin = ws.git, os.path.dirname(log.path), ws.upstream.twin(tip, log)
    place = here
    if is_finished:
        taken = {other.topic for other in ws.upstream.namesakes(tip, log.topic) if ws.upstream.is_done(other)}
        name = twin.topic if twin and ws.upstream.is_done(twin) else ws.folder.free_name_in_done(log.topic, taken)
        place = f"{ws.config.dir}/{DONE}/{name}"
    known = git.names("ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", literal(here))
    paths = (str(file.relative_to(ws.root)) for file in ws.folder.attachments(log))
    blobs = {
        path.removeprefix(f"{here}/"): git("hash-object", "-w", "--", path)
        for path in paths
        if path in known and not unfit.why(ws.root, path)
    }
    blobs[LOG] = git("hash-object", "-w", "--stdin", stdin=text)
    return merging.with_moved_folder(git, gated, [os.path.dirname(twin.path)] if twin else [], place, blobs), place


def _said(words: str, limit: int) -> str:
    """On the host, somebody's words must call nobody, close no issue and open no tag."""
    pieces = re.split(r"(`[^`]+`)", unmarked(words, limit))
    pieces[::2] = [re.sub(r"(?<=[@#])(?=\w)", "\u2060", piece).replace("<", "&lt;") for piece in pieces[::2]]
    return "".join(pieces)

"""Messages, with what only the repository knows: who is calling, their branch, and what they have changed."""

import os

from msgspec import Struct

from handoff_takeover.engine.lanes import leftovers
from handoff_takeover.engine.workspace import Workspace
from handoff_takeover.errors import UsageError, nearest
from handoff_takeover.git import repository
from handoff_takeover.language import tr
from handoff_takeover.mail.post import Receipt, status_update
from handoff_takeover.mail.store import NEW, PERSON
from handoff_takeover.text import listed


class Presence(Struct):
    name: str
    role: str
    inbound: str
    live: bool
    branch: str
    topic: str
    unread: int


def sessions(ws: Workspace) -> list[Presence]:
    branches = {str(path): branch for path, branch in ws.worktrees.all()}
    store, inbound = ws.post.store, ws.config.messages.inbound
    return [
        Presence(
            s.name,
            s.role,
            s.inbound or inbound,
            s.live,
            branches.get(s.cwd, ""),
            s.topic,
            len(store.waiting(store.box(s.name), NEW)),
        )
        for s in store.sessions()
    ]


def send(ws: Workspace, to: str, text: str, sender: str, fields: dict[str, str], *, update: bool) -> list[Receipt]:
    sender = sender or ws.post.caller(ws.here) or PERSON
    if sender == PERSON and (os.environ.get("HANDOFF_ROLE") or ws.is_in_lane):
        hint = tr("give your own name with --from; if you are the person, send it from your own checkout")
        raise UsageError(tr("an agent of a takeover cannot write as the person"), hint)
    if update or any(fields.values()):
        session = ws.post.find(sender)
        lane = ws.state.latest.get(session.topic) if session else None
        if lane and not fields["changed"] and ws.worktrees.owns(lane.worktree):
            git = ws.git.at(lane.worktree)
            found = [*repository.changes(git, lane.base, "HEAD"), *leftovers.work(git, lane)]
            paths = {path for kind, path in found if kind != "!!"}
            fields = fields | {"changed": listed(sorted(paths), 15)}
        text = f"{status_update(**fields | {'owner': fields['owner'] or sender})}\n{text}".strip()
    return ws.post.send(sender, to, text, [to] if ws.folder.get(to) else [])


def recipient(ws: Workspace, name: str) -> str:
    """The name of the mailbox to read."""
    name = name or ws.post.caller(ws.here)
    if not name:
        raise UsageError(
            tr("nothing says who you are"), tr("give your name: `handoff inbox NAME`; `handoff sessions` lists them")
        )
    if session := ws.post.find(name):
        return session.name
    if name == PERSON or name == ws.post.caller(ws.here):
        return name
    known = [session.name for session in ws.post.store.sessions()]
    raise UsageError(
        tr("there is no session `{name}`", name=name), nearest(name, known, tr("register it with `handoff join`"))
    )


def decide(ws: Workspace, name: str, message: str, *, release: bool) -> None:
    if os.environ.get("HANDOFF_ROLE"):
        raise UsageError(tr("only a person releases or discards a held message"), tr("carry on without it"))
    ws.post.decide(name, message, release=release)

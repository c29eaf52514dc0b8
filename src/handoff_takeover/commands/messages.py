"""Messages, with what only the repository knows: who is calling, their branch, and what they have changed."""

from msgspec import Struct

from handoff_takeover.core import caller
from handoff_takeover.core.lanes import leftovers
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.errors import UsageError, nearest
from handoff_takeover.git import repository
from handoff_takeover.mail.post import Receipt, status_update
from handoff_takeover.mail.store import NEW, PERSON
from handoff_takeover.phrases import listed, phrase
from handoff_takeover.wiring import open_post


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
    store, inbound = open_post(ws).store, ws.config.messages.inbound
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
    sender = sender or open_post(ws).caller(ws.here) or PERSON
    if sender == PERSON and caller.is_agent(ws):
        hint = phrase("give your own name with --from; if you are the person, send it from your own checkout")
        raise UsageError(phrase("an agent of a takeover cannot write as the person"), hint)
    if update or any(fields.values()):
        session = open_post(ws).find(sender)
        lane = ws.state.latest.get(session.topic) if session else None
        if lane and not fields["changed"] and ws.worktrees.owns(lane.worktree):
            git = ws.git.at(lane.worktree)
            found = [*repository.changes(git, lane.base, "HEAD"), *leftovers.work(git, lane)]
            paths = {path for kind, path in found if kind != "!!"}
            fields = fields | {"changed": str(listed(sorted(paths), 15))}
        text = f"{status_update(**fields | {'owner': fields['owner'] or sender})}\n{text}".strip()
    return open_post(ws).send(sender, to, text, [to] if ws.handoffs.get(to) else [])


def recipient(ws: Workspace, name: str) -> str:
    """The name of the mailbox to read."""
    name = name or open_post(ws).caller(ws.here)
    if not name:
        raise UsageError(
            phrase("nothing says who you are"),
            phrase("give your name: `handoff inbox NAME`; `handoff sessions` lists them"),
        )
    if session := open_post(ws).find(name):
        return session.name
    if name == PERSON or name == open_post(ws).caller(ws.here):
        return name
    known = [session.name for session in open_post(ws).store.sessions()]
    raise UsageError(
        phrase("there is no session `{name}`", name=name),
        nearest(name, known, phrase("register it with `handoff join`")),
    )


def decide(ws: Workspace, name: str, message: str, *, release: bool) -> None:
    if caller.is_agent(ws):
        raise UsageError(phrase("only a person releases or discards a held message"), phrase("carry on without it"))
    open_post(ws).decide(name, message, release=release)

"""Messages, with what only the repository knows: who is calling, their branch, and what they have changed."""

from msgspec import Struct

from handoff_takeover.core import caller
from handoff_takeover.core.lanes import leftovers
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.errors import UsageError, nearest
from handoff_takeover.git import repository
from handoff_takeover.git.paths import IGNORED
from handoff_takeover.mail.post import Receipt, status_update
from handoff_takeover.mail.store import NEW, PERSON, Session
from handoff_takeover.phrases import listed, phrase
from handoff_takeover.wiring import open_post

_MOST_CHANGED = 15  # files that a status update names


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
    store = open_post(ws).store
    return [
        Presence(
            name=session.name,
            role=session.role,
            inbound=session.inbound or ws.config.messages.inbound,
            live=session.live,
            branch=branches.get(session.cwd, ""),
            topic=session.topic,
            unread=len(store.waiting(store.box(session.name), NEW)),
        )
        for session in store.sessions()
    ]


def send(ws: Workspace, to: str, text: str, sender: str, fields: dict[str, str], *, update: bool) -> list[Receipt]:
    """`fields` are those of a status update, which goes above the text."""
    post = open_post(ws)
    sender = sender or post.caller(ws.here) or PERSON
    if sender == PERSON and caller.is_agent(ws):
        hint = phrase("give your own name with --from; if you are the person, send it from your own checkout")
        raise UsageError(phrase("an agent of a takeover cannot write as the person"), hint)
    if update or any(fields.values()):
        text = f"{_status_update(ws, sender, fields)}\n{text}".strip()
    topics = [to] if ws.handoffs.get(to) else []
    return post.send(sender, to, ws.secrets.mask(text), topics)


def topics_told(ws: Workspace, receipts: list[Receipt]) -> list[str]:
    """The topics among the recipients whose lanes now have a word from the person."""
    post = open_post(ws)
    sessions = filter(None, (post.find(receipt.to) for receipt in receipts))
    return [session.topic for session in sessions if session.topic and ws.mail.has_word_from_person(session.topic)]


def _status_update(ws: Workspace, sender: str, fields: dict[str, str]) -> str:
    filled_in = {"owner": fields["owner"] or sender, "changed": fields["changed"] or _files_changed_by(ws, sender)}
    return status_update(**(fields | filled_in))


def _files_changed_by(ws: Workspace, sender: str) -> str:
    """Empty unless the sender works in a lane."""
    session = open_post(ws).find(sender)
    lane = ws.state.latest.get(session.topic) if session else None
    if not lane or not ws.worktrees.owns(lane.worktree):
        return ""
    git = ws.git.at(lane.worktree)
    changes = [*repository.changes(git, lane.base, "HEAD"), *leftovers.work(git, lane)]
    paths = {change.path for change in changes if change.kind != IGNORED}
    return str(listed(sorted(paths), _MOST_CHANGED))


def join(ws: Workspace, name: str, role: str, inbound: str) -> Session:
    _refuse_mailbox_of_another(ws, name)
    return open_post(ws).join(name, ws.here, role, inbound)


def _refuse_mailbox_of_another(ws: Workspace, name: str) -> None:
    """Reading a message delivers it, so its recipient would never see it."""
    post = open_post(ws)
    session = post.find(name)
    if not session or not caller.is_agent(ws):
        return
    if session.name != post.caller(ws.here) and session.cwd != str(ws.here):
        message = phrase("an agent of a takeover may use only its own mailbox, and not {name}'s", name=session.name)
        raise UsageError(message, phrase("leave the name out; if you are the person, run it in your own checkout"))


def recipient(ws: Workspace, name: str) -> str:
    """The name of the mailbox to read."""
    post = open_post(ws)
    name = name or post.caller(ws.here)
    if not name:
        hint = phrase("give your name: `handoff inbox NAME`; `handoff sessions` lists them")
        raise UsageError(phrase("nothing says who you are"), hint)
    _refuse_mailbox_of_another(ws, name)
    if session := post.find(name):
        return session.name
    if name == PERSON or name == post.caller(ws.here):
        return name
    known = [session.name for session in post.store.sessions()]
    offer = nearest(name, known, phrase("register it with `handoff join`"))
    raise UsageError(phrase("there is no session `{name}`", name=name), offer)


def decide(ws: Workspace, name: str, message: str, *, release: bool) -> None:
    if caller.is_agent(ws):
        raise UsageError(phrase("only a person releases or discards a held message"), phrase("carry on without it"))
    open_post(ws).decide(recipient(ws, name), message, release=release)

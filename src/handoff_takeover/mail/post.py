"""Sending and reading: addresses, each recipient's choice, and a receipt that tells the truth."""

import os
import time
import unicodedata
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from handoff_takeover import files
from handoff_takeover.errors import HandoffError, UsageError, nearest
from handoff_takeover.language import term, tr
from handoff_takeover.mail.store import CLOSED, HELD, NEW, PERSON, READ, Message, Session, Store, lane_name, role_in
from handoff_takeover.text import one_line

if TYPE_CHECKING:
    from handoff_takeover.config import Messages

LONGEST = 2000
BURST, PER_SECOND = 20, 2.0  # a sender may send this many at once, and then this fast
EVERYONE = ("all", "everyone", "*")
TOOL = "takeover"
UPDATE_FIELDS = ("owner", "changed", "learned", "needs", "risk", "untouched")


class Receipt(NamedTuple):
    to: str
    status: Literal["accepted", "held", "refused"]
    id: str = ""
    live: bool = False
    reason: str = ""


def status_update(**fields: str) -> str:
    lines = [f"{name}: {one_line(fields[name])}" for name in UPDATE_FIELDS if fields.get(name)]
    return "\n".join(["STATUS UPDATE", *lines])


class Post:
    def __init__(self, common: Path, settings: "Messages") -> None:
        self.store = Store(common)
        self.settings = settings

    def join(self, name: str, cwd: Path, role: str = "", inbound: str = "") -> Session:
        name = unicodedata.normalize("NFC", name)
        if not name or one_line(name) != name or len(name) > 255 or name in (PERSON, TOOL, *EVERYONE):
            raise UsageError(
                tr("`{name}` cannot be a session's name", name=name), tr("use one short line, such as '<builder>login'")
            )
        chosen = {key: value for key, value in (("role", role), ("inbound", inbound)) if value}
        with self.store.lock():
            known = self.find(name)
            if known and known.topic:
                return self.store.update(known.name, **chosen)
            return self.store.update(name, cwd=str(cwd), seen=time.time(), ended=False, **chosen)

    def register_lane(self, topic: str, worktree: str, *, live: bool) -> None:
        if self.settings.enabled:
            with self.store.lock():
                self.store.update(lane_name(topic), topic=topic, cwd=worktree, ended=not live)

    def find(self, name: str) -> Session | None:
        """A session by its name, or a lane by its topic."""
        name = unicodedata.normalize("NFC", name)
        return self.store.session(self.store.box(name)) or self.store.session(self.store.box(lane_name(name)))

    def caller(self, root: Path) -> str:
        """Who is running this command, in the worktree at `root`. Empty when nothing says."""
        if role := os.environ.get("HANDOFF_ROLE"):
            return f"<{role}>{os.environ.get('HANDOFF_TOPIC', '')}"
        if name := os.environ.get("HANDOFF_NAME"):
            return name
        # Before the conversation: a subagent that builds in a lane has its parent's conversation id.
        if lane := next((s for s in self.store.sessions() if s.topic and s.cwd == str(root)), None):
            return lane.name
        box = self.store.box_of(os.environ.get("CLAUDE_CODE_SESSION_ID", ""))
        session = self.store.session(box) if box else None
        return session.name if session else ""

    def send(self, sender: str, to: str, text: str, topics: Collection[str] = ()) -> list[Receipt]:
        """`topics` may be written to before they have a lane."""
        if not self.settings.enabled:
            raise HandoffError(
                tr("messaging is off in this repository"), tr("remove `enabled = false` under [messages]")
            )
        if not text.strip():
            raise UsageError(tr("the message is empty"), tr("give a text, or a field such as --learned"))
        if len(text) > LONGEST:
            message = tr(
                "the message has {number:,} characters, and the limit is {longest:,}", number=len(text), longest=LONGEST
            )
            raise UsageError(message, tr("put the detail in a file, and point at that file"))
        known = self.find(sender)
        sender = known.name if known else sender
        if to in topics and not self.find(to):
            self.register_lane(to, "", live=False)
        self._slow_down(sender)
        with self.store.lock():
            if known:
                self.store.update(sender, seen=time.time())
            role = known.role if known else role_in(sender)
            return [self._post(sender, role, session, text) for session in self._recipients(sender, to)]

    def announce(self, topic: str, text: str) -> None:
        """The tool's own word to a lane."""
        if self.settings.enabled:
            with self.store.lock():
                if session := self.store.session(self.store.box(lane_name(topic))):
                    self._post(TOOL, "", session, text if len(text) <= LONGEST else text[: LONGEST - 1] + "…")

    def read(self, name: str) -> list[Message]:
        """Reading delivers."""
        box = self.store.box(name)
        with self.store.lock():
            messages = self.peek(name)
            self.mark_read(name, messages)
            if self.store.session(box):
                self.store.update(name, seen=time.time())
        return messages

    def peek(self, name: str) -> list[Message]:
        return self.store.messages(self.store.box(name), NEW) if self.settings.enabled else []

    def mark_read(self, name: str, messages: list[Message]) -> None:
        for message in messages:
            self.store.move(self.store.box(name), message.id, NEW, READ)

    def held(self, name: str) -> list[Message]:
        return self.store.messages(self.store.box(name), HELD)

    def decide(self, name: str, message: str, *, release: bool) -> None:
        with self.store.lock():
            if message not in self.store.waiting(self.store.box(name), HELD):
                raise UsageError(
                    tr("{name} has no held message {message}", name=name, message=message),
                    tr("`handoff inbox NAME` lists them"),
                )
            self.store.move(self.store.box(name), message, HELD, NEW if release else CLOSED)

    def questions(self) -> list[Message]:
        """What agents have asked the person. Reading one does not settle it."""
        box = self.store.box(PERSON)
        return [*self.store.messages(box, READ), *self.store.messages(box, NEW)]

    def answer(self, question: Message, answer: str) -> None:
        box = self.store.box(PERSON)
        with self.store.lock():
            self.store.update(question.sender)
            self.store.post(question.sender, TOOL, f"{question.id} was answered: {answer}"[:LONGEST], NEW)
            for state in (NEW, READ):
                if question.id in self.store.waiting(box, state):
                    self.store.move(box, question.id, state, CLOSED)

    def _recipients(self, sender: str, to: str) -> list[Session]:
        if to == PERSON:
            return [Session(name=PERSON, role=PERSON, inbound="accept", seen=time.time())]
        if one := self.find(to):
            return [one]
        sessions = self.store.sessions()
        role = role_in(f"<{to.strip('<>@').removeprefix('role:')}>")
        others = [session for session in sessions if session.name != sender and not (session.topic and session.ended)]
        if many := [session for session in others if to in EVERYONE or session.role == role]:
            return many
        names = [session.topic or session.name for session in sessions]
        raise UsageError(
            tr("nobody here answers to `{to}`", to=to), nearest(to, names, tr("`handoff sessions` lists who is here"))
        )

    def _post(self, sender: str, role: str, session: Session, text: str) -> Receipt:
        allowed = self.settings.may_ask.get(role)
        if allowed is not None and session.role not in allowed:
            return Receipt(
                session.name,
                "refused",
                reason=tr(
                    "a {role} may write only to: {allowed}", role=term(role), allowed=", ".join(allowed) or tr("nobody")
                ),
            )
        inbound = session.inbound or self.settings.inbound
        if inbound == "refuse":
            return Receipt(session.name, "refused", live=session.live, reason=tr("it refuses messages"))
        message = self.store.post(session.name, sender, text, HELD if inbound == "hold" else NEW)
        return Receipt(session.name, "held" if inbound == "hold" else "accepted", message.id, session.live)

    def _slow_down(self, sender: str) -> None:
        """Each message books a turn. A sender whose turns run too far ahead of the clock waits for it."""
        path = f"{self.store.folder}/turns/{os.path.basename(self.store.box(sender))}"
        with self.store.lock():
            booked = float(files.tail(path) or 0) if os.path.exists(path) else 0.0
            turn = max(booked, time.time()) + 1 / PER_SECOND
            files.replace(path, str(turn).encode())
        time.sleep(min(60.0, max(0.0, turn - BURST / PER_SECOND - time.time())))

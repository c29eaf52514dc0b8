"""Sending and reading mail: whom an address means, whether each recipient accepts it, and a receipt that says so."""

import os
import time
import unicodedata
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from handoff_takeover.errors import HandoffError, UsageError, nearest
from handoff_takeover.mail.store import (
    CLOSED,
    HELD,
    NEW,
    PERSON,
    READ,
    Message,
    Session,
    Store,
    lane_name,
    read_number,
    role_in,
    write,
)
from handoff_takeover.phrases import Words, joined, phrase, term
from handoff_takeover.text import one_line

if TYPE_CHECKING:
    from handoff_takeover.config import Messages

LONGEST = 2000
BURST = 20  # a sender may send this many messages at once
PER_SECOND = 2.0  # and after those, this many in a second
EVERYONE = ("all", "everyone", "*")
TOOL = "takeover"
UPDATE_FIELDS = ("owner", "changed", "learned", "needs", "risk", "untouched")


class Receipt(NamedTuple):
    to: str
    status: Literal["accepted", "held", "refused"]
    id: str = ""
    live: bool = False
    reason: Words = ""


def status_update(**fields: str) -> str:
    lines = [f"{name}: {one_line(fields[name])}" for name in UPDATE_FIELDS if fields.get(name)]
    return "\n".join(["STATUS UPDATE", *lines])


def _require_valid_name(name: str) -> None:
    is_short_line = 0 < len(name) <= 255 and one_line(name) == name
    if not is_short_line or name in (PERSON, TOOL, *EVERYONE):
        raise UsageError(
            phrase("`{name}` cannot be a session's name", name=name),
            phrase("use one short line, such as '<builder>login'"),
        )


def _require_valid_text(text: str) -> None:
    if not text.strip():
        raise UsageError(phrase("the message is empty"), phrase("give a text, or a field such as --learned"))
    if len(text) > LONGEST:
        message = phrase(
            "the message has {number:,} characters, and the limit is {longest:,}", number=len(text), longest=LONGEST
        )
        raise UsageError(message, phrase("put the detail in a file, and point at that file"))


class Post:
    def __init__(self, common: Path, settings: "Messages") -> None:
        self.store = Store(common)
        self.settings = settings

    def join(self, name: str, cwd: Path, role: str = "", inbound: str = "") -> Session:
        name = unicodedata.normalize("NFC", name)
        _require_valid_name(name)
        chosen = {key: value for key, value in {"role": role, "inbound": inbound}.items() if value}
        with self.store.lock():
            known = self.find(name)
            if known and known.topic:  # a lane's folder and liveness are the takeover's to set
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
        # The worktree counts before the conversation's id: a subagent that builds in a lane has its parent's id.
        for lane in self.store.sessions():
            if lane.topic and lane.cwd == str(root):
                return lane.name
        box = self.store.box_of(os.environ.get("CLAUDE_CODE_SESSION_ID", ""))
        session = self.store.session(box)
        return session.name if session else ""

    def send(self, sender: str, to: str, text: str, topics: Collection[str] = ()) -> list[Receipt]:
        """`topics` may be written to before they have a lane."""
        if not self.settings.enabled:
            raise HandoffError(
                phrase("messaging is off in this repository"), phrase("remove `enabled = false` under [messages]")
            )
        _require_valid_text(text)
        known = self.find(sender)
        role = role_in(sender)
        if known:
            sender = known.name
            role = known.role
        if to in topics and not self.find(to):
            self.register_lane(to, "", live=False)
        self._slow_down(sender)
        with self.store.lock():
            if known:
                self.store.update(sender, seen=time.time())
            return [self._post(sender, role, session, text) for session in self._recipients(sender, to)]

    def announce(self, topic: str, text: str) -> None:
        """Send a lane a message from the takeover itself."""
        if not self.settings.enabled:
            return
        if len(text) > LONGEST:
            text = text[: LONGEST - 1] + "…"
        with self.store.lock():
            if session := self.store.session(self.store.box(lane_name(topic))):
                self._post(TOOL, "", session, text)

    def read(self, name: str) -> list[Message]:
        """The new messages, which then count as read."""
        box = self.store.box(name)
        with self.store.lock():
            messages = self.peek(name)
            self.mark_read(name, messages)
            if self.store.session(box):
                self.store.update(name, seen=time.time())
        return messages

    def peek(self, name: str) -> list[Message]:
        return self.store.messages(self.store.box(name), NEW) if self.settings.enabled else []

    def already_read(self, name: str) -> list[Message]:
        return self.store.messages(self.store.box(name), READ) if self.settings.enabled else []

    def mark_read(self, name: str, messages: list[Message]) -> None:
        for message in messages:
            self.store.move(self.store.box(name), message.id, NEW, READ)

    def held(self, name: str) -> list[Message]:
        return self.store.messages(self.store.box(name), HELD)

    def decide(self, name: str, message: str, *, release: bool) -> None:
        with self.store.lock():
            if message not in self.store.waiting(self.store.box(name), HELD):
                raise UsageError(
                    phrase("{name} has no held message {message}", name=name, message=message),
                    phrase("`handoff inbox NAME` lists them"),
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
            self.store.post(question.sender, PERSON, f"{question.id} was answered: {answer}"[:LONGEST], NEW)
            for state in (NEW, READ):
                if question.id in self.store.waiting(box, state):
                    self.store.move(box, question.id, state, CLOSED)

    def _recipients(self, sender: str, to: str) -> list[Session]:
        """`to` is the person, one session, a role, or everyone."""
        if to == PERSON:
            return [Session(name=PERSON, role=PERSON, inbound="accept", seen=time.time())]
        if named := self.find(to):
            return [named]
        if group := self._group(sender, to):
            return group
        names = [session.topic or session.name for session in self.store.sessions()]
        hint = nearest(to, names, phrase("`handoff sessions` lists who is here"))
        raise UsageError(phrase("nobody here answers to `{to}`", to=to), hint)

    def _group(self, sender: str, to: str) -> list[Session]:
        """Everyone, or all with the role `to`, except the sender and lanes that have ended."""
        role = role_in(f"<{to.strip('<>@').removeprefix('role:')}>")
        members = []
        for session in self.store.sessions():
            is_ended_lane = session.topic and session.ended
            if session.name == sender or is_ended_lane:
                continue
            if to in EVERYONE or session.role == role:
                members.append(session)
        return members

    def _post(self, sender: str, role: str, recipient: Session, text: str) -> Receipt:
        allowed = self.settings.may_ask.get(role)
        if allowed is not None and recipient.role not in allowed:
            roles = joined(", ", allowed) or phrase("nobody")
            reason = phrase("a {role} may write only to: {allowed}", role=term(role), allowed=roles)
            return Receipt(recipient.name, "refused", reason=reason)
        inbound = recipient.inbound or self.settings.inbound
        if inbound == "refuse":
            return Receipt(recipient.name, "refused", live=recipient.live, reason=phrase("it refuses messages"))
        if inbound == "hold":
            message = self.store.post(recipient.name, sender, text, HELD)
            return Receipt(recipient.name, "held", message.id, recipient.live)
        message = self.store.post(recipient.name, sender, text, NEW)
        return Receipt(recipient.name, "accepted", message.id, recipient.live)

    def _slow_down(self, sender: str) -> None:
        """Limit a sender's rate. Each message books the next slot of time, and waits if that is too far ahead."""
        path = f"{self.store.folder}/turns/{os.path.basename(self.store.box(sender))}"
        with self.store.lock():
            booked_until = max(read_number(path), time.time()) + 1 / PER_SECOND
            write(path, str(booked_until).encode())
        beyond_burst = booked_until - BURST / PER_SECOND - time.time()
        time.sleep(min(60.0, max(0.0, beyond_burst)))

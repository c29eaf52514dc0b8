"""The mailboxes of the lanes, as a takeover uses them. This is the `Mail` of `core/leaves.py`."""

import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from handoff_takeover.config import Messages
from handoff_takeover.core.journal.events import Posted
from handoff_takeover.mail.post import Post, status_update
from handoff_takeover.mail.store import PERSON, lane_name, presented
from handoff_takeover.phrases import listed

_HOOK = shlex.join([sys.executable, "-P", "-m", "handoff_takeover.mail.hook"])


class LaneMail:
    def __init__(self, common: Path, settings: Messages) -> None:
        self._post = Post(common, settings)
        self.hook = _HOOK if settings.enabled else ""
        self.folder = self._post.store.folder if settings.enabled else ""

    def writable(self) -> list[Path]:
        if not self.folder:
            return []
        with self._post.store.lock():  # this makes the folder
            return [Path(self.folder)]

    def register(self, topic: str, worktree: Path, *, live: bool) -> None:
        self._post.register_lane(topic, str(worktree), live=live)

    def has_word_from_person(self, topic: str) -> bool:
        return any(message.sender == PERSON for message in self._post.peek(lane_name(topic)))

    @contextmanager
    def delivering(self, topic: str, unheard: Posted | None) -> Iterator[dict[str, str]]:
        again = []
        if unheard:
            read = self._post.already_read(lane_name(topic))
            again = [message for message in read if message.id in unheard.job.mail or message.at >= unheard.at]
        messages = self._post.peek(lane_name(topic))
        yield {message.id: presented(message) for message in [*again, *messages]}
        self._post.mark_read(lane_name(topic), messages)

    def announce(self, topic: str, text: str) -> None:
        self._post.announce(topic, text)

    def announce_landing(self, topic: str, landed: str, changed: list[str], said: dict[str, str]) -> None:
        update = status_update(owner=f"{landed}, which has landed", changed=str(listed(changed, 15)), **said)
        self._post.announce(topic, update)

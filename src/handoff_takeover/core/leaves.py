"""All that the core asks of its leaves. It imports none of them: `wiring.py` hands them in.

A whole module can stand for a protocol, if it has those functions.
"""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from handoff_takeover.git.remotes import Remote
from handoff_takeover.phrases import Words

if TYPE_CHECKING:
    from handoff_takeover.core.journal import events as e
    from handoff_takeover.core.journal.lane import Lane
    from handoff_takeover.core.journal.records import Job
    from handoff_takeover.core.landing.candidate import Candidate
    from handoff_takeover.core.takeover import Takeover
    from handoff_takeover.core.workspace import Workspace
    from handoff_takeover.logs.model import Log
    from handoff_takeover.planning.plan import Plan, Topic


class Mail(Protocol):
    """The mailboxes of the lanes. See `mail/lanes.py`."""

    @property
    def hook(self) -> str:
        """The command that brings an agent its mail. Empty when messages are off."""

    @property
    def folder(self) -> str:
        """What an agent must be able to write to, to send mail. Empty when messages are off."""

    def writable(self) -> list[Path]:
        """`folder`, which is made now, since a confined command could not make it. Nothing when messages are off."""

    def register(self, topic: str, worktree: Path, *, live: bool) -> None: ...

    def has_word_from_person(self, topic: str) -> bool:
        """Whether the lane has a message from the person that nobody has read."""

    def delivering(self, topic: str, unheard: "e.Posted | None") -> AbstractContextManager[dict[str, str]]:
        """The lane's unread messages, by id. They count as read once the block has ended well.

        If no builder has worked from its last brief, the messages that came with that or after it are given again.
        """

    def announce(self, topic: str, text: str) -> None: ...

    def announce_landing(self, topic: str, landed: str, changed: list[str], said: dict[str, str]) -> None: ...


class Scout(Protocol):
    """Has the logs read that the parser cannot vouch for. See `scout/jobs.py`."""

    def post(self, takeover: "Takeover", digests: Mapping[str, str]) -> None:
        """Post the jobs that read these logs."""

    def conclude(self, ws: "Workspace", job: "Job", data: bytes, trouble: Words) -> "list[e.Event]":
        """Apply a reply, and give the events that end its job."""


class Memory(Protocol):
    """What is known of the past. Only the templates of briefs look into an `object`. See `memory/recall.py`."""

    def earlier_decisions(self, ws: "Workspace", lane: "Lane", patterns: list[str]) -> Sequence[object]: ...

    def finished_logs(self, ws: "Workspace", lane: "Lane", paths: list[str]) -> "list[Log]":
        """Those of the finished topics that have changed any of these files, newest first."""

    def predecessors(self, ws: "Workspace", plan: "Plan", log: "Log") -> Sequence[object]:
        """The finished topics that this one follows."""

    def commits_since_handoff(self, ws: "Workspace", lane: "Lane", topic: "Topic") -> Sequence[object]: ...


class PullRequests(Protocol):
    """Delivers work to a remote's target, in place of moving the local one. See `github/delivery.py`.

    These are in the order of a lane's life.
    """

    def prepare_claim(self, ws: "Workspace", remote: Remote, topic: str, tip: str) -> tuple[str, str]:
        """The topic's branch on the remote, and the commit by which it will be ours. Raises if it cannot be."""

    def push_claim(self, takeover: "Takeover", lane: "Lane") -> bool:
        """Returns whether the topic is ours. If not, the lane has ended."""

    def take_pushed_commits(self, takeover: "Takeover", lane: "Lane", tip: str) -> list[str]:
        """What others have pushed to its pull request joins the lane's work. Returns the files that conflict."""

    def commit_to_push(self, ws: "Workspace", lane: "Lane", merge: str, tip: str) -> str:
        """The code of `merge`, as a commit that continues the branch of the lane's pull request."""

    def submit(self, takeover: "Takeover", candidate: "Candidate") -> None:
        """Record that a candidate which has passed the gate is to be published."""

    def publish(self, takeover: "Takeover", lane: "Lane") -> None: ...

    def follow(self, takeover: "Takeover", lane: "Lane") -> None:
        """Record what has become of its pull request."""

    def hold_back(self, ws: "Workspace", lane: "Lane") -> None:
        """Keep its pull request from being merged, if it has one that lacks a word from the person."""

    def return_if_unchanged(self, takeover: "Takeover", lane: "Lane") -> bool:
        """Returns whether its builder has left the pull request's work as it was, so that it is submitted again."""

    def release_claim(self, ws: "Workspace", lane: "Lane") -> None: ...

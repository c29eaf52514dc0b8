"""The scouts' jobs, and which logs they have read, as the events add up. Pure."""

from typing import NamedTuple

from msgspec import Struct

from handoff_takeover.core.journal import events as e
from handoff_takeover.core.journal.records import Job
from handoff_takeover.core.journal.worker import Worker
from handoff_takeover.logs.model import Log
from handoff_takeover.phrases import Words

MOST_READINGS = 2  # tries of a scout at one text


class Refusal(NamedTuple):
    """How often a scout has failed to read a log as it is, and why it last did."""

    digest: str
    times: int
    why: Words


class Scouts(Struct):
    workers: dict[str, Worker] = {}  # by job, for as long as that job is open or its agent runs
    has_read: dict[str, str] = {}  # by topic, the digest of the log that a scout last read
    refusals: dict[str, Refusal] = {}  # by topic

    @property
    def jobs(self) -> list[Job]:
        return [worker.job.posted for worker in self.workers.values() if worker.job]

    def is_read(self, log: Log) -> bool:
        """Whether a scout has nothing to add to this log as it is."""
        return not log.doubts and (log.read or self.has_read.get(log.topic) == log.digest)

    def has_given_up_on(self, log: Log) -> bool:
        return not self.is_read(log) and self.times_refused(log.topic, log.digest) >= MOST_READINGS

    def times_refused(self, topic: str, digest: str) -> int:
        last = self.refusals.get(topic)
        return last.times if last and last.digest == digest else 0

    def mark_read(self, digests: dict[str, str]) -> None:
        self.has_read |= digests
        self.refusals = {topic: refusal for topic, refusal in self.refusals.items() if topic not in digests}

    def end_job(self, event: e.Scouted) -> bool:
        """Returns whether that job was open."""
        self.mark_read(event.read)
        worker = self.workers.get(event.job)
        if not (worker and worker.job):
            return False
        for topic, digest in worker.job.posted.digests.items():
            if topic in event.refused:
                self.refusals[topic] = Refusal(digest, self.times_refused(topic, digest) + 1, event.refused[topic])
            elif topic in event.unread:  # asking again would get the same reply
                self.refusals[topic] = Refusal(digest, MOST_READINGS, "")
        worker.job = None
        return True

    def drop_idle_workers(self) -> None:
        if self.workers:
            self.workers = {job: worker for job, worker in self.workers.items() if worker.job or worker.call}

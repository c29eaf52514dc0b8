"""From the commits that wrote some lines to the landings that brought them, and to those landings' results."""

import re
from collections.abc import Callable, Collection
from functools import cache, partial
from typing import NamedTuple

from handoff_takeover.core.workspace import Workspace
from handoff_takeover.git import authorship, repository
from handoff_takeover.git.authorship import Landing, Origin
from handoff_takeover.logs import results
from handoff_takeover.logs.model import Log
from handoff_takeover.logs.results import Results


class Recorded(NamedTuple):
    """A results entry, and the log that holds it."""

    log: Log
    entry: Results


class Trace(NamedTuple):
    origin: Origin
    landing: Landing | None  # None if no landing of ours brought it, or a rebase has dropped that merge
    recorded: Recorded | None  # None if no log in this checkout has its results


def trace(ws: Workspace, head: str, origins: Collection[Origin], paths: set[str]) -> list[Trace]:
    """Newest first. `paths` are all the names that the file has had."""
    landings = authorship.brought_by(ws.git, head, {origin.commit.id for origin in origins})
    candidates = _results_that_may_match(ws, {*paths, *(landing.id[:12] for landing in landings.values())})
    labels_of = cache(partial(authorship.labels, ws.git))
    found = []
    for origin in sorted(origins, key=_author_time, reverse=True):
        if landing := landings.get(origin.commit.id):
            recorded = _results_of_landing(ws, landing, candidates)
        else:
            recorded = _results_of_rebased(origin, candidates, labels_of)
        found.append(Trace(origin, landing, recorded))
    return found


def _author_time(origin: Origin) -> int:
    return int(origin.label.partition(" ")[0])


def _results_that_may_match(ws: Workspace, signs: set[str]) -> list[Recorded]:
    """Newest first. A log in `done/` is parsed only if its text has one of the signs."""
    logs = ws.handoffs.logs()
    done = logs.done.where(lambda text: any(sign in text for sign in signs))
    found = [Recorded(log, entry) for log in (*done, *logs.open.values()) for entry in results.every(log.text)]
    return sorted(found, key=lambda recorded: recorded.entry.time, reverse=True)


def _results_of_landing(ws: Workspace, landing: Landing, candidates: list[Recorded]) -> Recorded | None:
    for recorded in candidates:
        if landing.id.startswith(recorded.entry.id):
            return recorded
    # A landing that was squashed or rebased has another id than the log gives. Its results are the next after it.
    same_topic = re.compile(rf"{re.escape(landing.topic)}(-\d+)?")  # `done/` may add a number
    for recorded in reversed(candidates):
        if not same_topic.fullmatch(recorded.log.topic):
            continue
        if not repository.mentions(ws.git, f"{landing.id}^1", recorded.entry.id, ws.config.dir):
            return recorded
    return None


def _results_of_rebased(
    origin: Origin, candidates: list[Recorded], labels_of: Callable[[str], list[str]]
) -> Recorded | None:
    """A rebase drops our merges, and keeps the commits under them."""
    for log, entry in candidates:
        if origin.path not in entry.changed:
            continue
        if origin.label in labels_of(entry.id) or _has_subject_of(origin, log):
            return Recorded(log, entry)
    return None


def _has_subject_of(origin: Origin, log: Log) -> bool:
    """Whether the commit has the subject that we give to this topic's work."""
    subject = origin.commit.subject
    return subject == log.subject or bool(re.search(rf"(^| ){re.escape(log.topic)}: ", subject))

"""The results that the remote's target has, where work lands by pull request.

A merged pull request has put results into a log there, and has moved it to `done/`. The user's checkout shows that only
after a pull, and keeps an untracked copy even then. We change neither. We read each open log together with its twin on
the target instead, so that no clone builds that work again.
"""

from collections.abc import Collection
from typing import NamedTuple

from handoff_takeover.core.target.target_logs import TargetLogs
from handoff_takeover.logs.folder import Logs
from handoff_takeover.logs.model import Log


class KnownLogs(NamedTuple):
    """The logs on disk, with what the target knows of them."""

    logs: Logs
    behind: list[str]  # the topics whose logs the target has newer words in
    copies: list[tuple[Log, Log]]  # each open log that is only a copy of a finished one, with that one


def add(logs: Logs, target_logs: TargetLogs, tip: str, closed: Collection[str]) -> KnownLogs:
    """`closed` are further names in the target's `done/` that matter."""
    still_open: dict[str, Log] = {}
    behind = []
    copies = []
    for topic, log in logs.open.items():
        twin = None if log.invalid else target_logs.twin(tip, log)
        if twin is None:
            still_open[topic] = log
            continue
        whole = target_logs.with_results(log, twin)
        if target_logs.is_done(twin) and (twin.digest == log.digest or not _asks_for_more(whole)):
            copies.append((log, twin))
            continue
        still_open[topic] = whole
        if target_logs.is_behind(tip, log, twin):
            behind.append(topic)
    done = {twin.topic: twin for _, twin in copies} | _finished_there(still_open, target_logs, tip, closed)
    return KnownLogs(with_finished(Logs(still_open, logs.done), done), behind, copies)


def with_finished(logs: Logs, finished: dict[str, Log]) -> Logs:
    """`logs` as if `done/` also held these. What it does hold stays as it is."""
    new = {name: log for name, log in finished.items() if name not in logs.done}
    if not new:
        return logs
    return Logs(logs.open, logs.done.including({**logs.done.others, **new}))


def _asks_for_more(log: Log) -> bool:
    return bool(log.doubts) or log.draft or any(todo.state == "open" for todo in log.todos)


def _finished_there(
    still_open: dict[str, Log], target_logs: TargetLogs, tip: str, closed: Collection[str]
) -> dict[str, Log]:
    """The logs in the target's `done/` that are named in `closed`, or that an open log depends on."""
    needed = {name for log in still_open.values() for name in log.depends_on if name not in still_open}
    found = {name: target_logs.in_done(tip, name) for name in {*closed, *needed}}
    return {name: log for name, log in found.items() if log}

"""The topics that cannot go on, or be built upon, until a person acts. Each function gives a notice by topic."""

from collections.abc import Mapping
from itertools import chain

from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.journal.scouts import Scouts
from handoff_takeover.core.journal.state import State
from handoff_takeover.core.target.landings import Landings
from handoff_takeover.core.target.target_logs import TargetLogs
from handoff_takeover.logs import entries
from handoff_takeover.logs.folder import Logs
from handoff_takeover.logs.model import Log
from handoff_takeover.notice import Notice
from handoff_takeover.phrases import phrase, term
from handoff_takeover.text import command_line, takeover_command


def stopped(logs: Logs, lanes: list[Lane], landed: Mapping[int, str]) -> dict[str, Notice]:
    """The open topics whose latest lane has failed, or was abandoned or undone."""
    latest = {lane.topic: lane for lane in lanes}
    return {
        topic: _why_stopped(lane)
        for topic, lane in latest.items()
        if lane.awaits_retry and topic in logs.open and not landed.get(lane.number)
    }


def landed_elsewhere(logs: Logs, landings: Landings, target: str, tip: str) -> dict[str, Notice]:
    """The topics whose results name a commit that the target lacks: it landed on another branch or clone."""
    if not tip:
        return {}
    built_upon = {name: logs.done[name] for name in sorted(_dependencies(logs)) if name in logs.done}
    commits = {name: entries.landings(log) for name, log in (built_upon | logs.open).items()}
    places = landings.find(target, list(chain.from_iterable(commits.values())), tip)
    found = {}
    for topic, named in commits.items():
        for commit in named:
            if not places[commit]:
                found[topic] = _why_elsewhere(topic, commit, target)
    return found


def taken_off(
    logs: Logs, landed: Mapping[int, str], state: State, target_logs: TargetLogs, tip: str
) -> dict[str, Notice]:
    """The topics that this clone has landed, that the target has lost since, and that still matter."""
    found = {}
    for number in sorted(landed):
        lane = state.lanes[number]
        if landed[number]:
            continue
        if _still_matters(lane, logs, state) or _is_done_only_on_disk(lane, logs, state, target_logs, tip):
            found[lane.topic] = _why_taken_off(lane)
    return found


def unread(logs: Logs, scouts: Scouts) -> dict[str, Notice]:
    """The topics with a later entry that no scout could read. A doubted log waits already, as a draft."""
    with_later_entry = [log for log in logs.open.values() if log.may_take_back and not (log.doubts or log.draft)]
    return {log.topic: _why_unread(log) for log in with_later_entry if scouts.has_given_up_on(log)}


def behind_the_remote(topics: list[str], remote: str, target: str) -> dict[str, Notice]:
    message = phrase("has entries on {remote}/{target} that your copy of its log lacks", remote=remote, target=target)
    return {topic: Notice(message, phrase("pull, then run again"), topic) for topic in topics}


def _dependencies(logs: Logs) -> set[str]:
    return {name for log in logs.open.values() for name in log.depends_on}


def _still_matters(lane: Lane, logs: Logs, state: State) -> bool:
    if lane.live:
        return True
    if lane.topic in logs.open:
        return _is_same_handoff(lane, logs.open[lane.topic])
    is_on_screen = state.is_current(lane) and lane.landing.closed_as in logs.done
    return is_on_screen or lane.topic in _dependencies(logs)


def _is_done_only_on_disk(lane: Lane, logs: Logs, state: State, target_logs: TargetLogs, tip: str) -> bool:
    """Whether the lane's log is in `done/`, while the target has neither that log nor the work.

    Git then has no record of the topic, as it has after a revert, so nothing else would ever say that it is not done.
    """
    name = lane.landing.closed_as
    has_later_handoff = lane.topic in logs.open or name != state.latest[lane.topic].landing.closed_as
    if not tip or has_later_handoff or name not in logs.done:
        return False
    return not target_logs.in_done(tip, name)


def _is_same_handoff(lane: Lane, log: Log) -> bool:
    """Whether `log` is the handoff that the lane landed, and not a new one that has the same name."""
    built = {todo.fingerprint for todo in lane.work.claimed}
    return lane.results_id in log.entry_ids or any(todo.fingerprint in built for todo in log.todos)


def _why_stopped(lane: Lane) -> Notice:
    retry = takeover_command("retry", lane.topic)
    if lane.abandoned and lane.abandoned.was_closed:
        message = phrase("is abandoned, since its pull request was closed: {url}", url=lane.pull.url)
        return Notice(message, retry, lane.topic)
    if lane.phase == "failed":
        return Notice(phrase("failed: {summary}", summary=lane.returns[-1].summary), retry, lane.topic, "error")
    return Notice(phrase("is {phase}, and held", phase=term(lane.phase)), retry, lane.topic)


def _why_unread(log: Log) -> Notice:
    message = phrase(
        "waits, since no scout could read whether a later entry of {path} changes its todos", path=log.path
    )
    accept = takeover_command("read", log.topic, "--accept")
    return Notice(message, phrase("read it; if its todos are still right: `{accept}`", accept=accept), log.topic)


def _why_elsewhere(topic: str, commit: str, target: str) -> Notice:
    message = phrase("was landed as {commit}, which is not on {target}", commit=commit[:7], target=target)
    hint = phrase("bring it in with `{command}`, or correct the logs", command=command_line("git", "merge", commit))
    return Notice(message, hint, topic)


def _why_taken_off(lane: Lane) -> Notice:
    message = phrase(
        "is no longer on {target}, where it had landed as {merge}",
        target=lane.began.target,
        merge=lane.landing.merge[:7],
    )
    hint = phrase(
        "put its work back with git; or `{retry}` builds it again, and `{abandon}` gives it up",
        retry=takeover_command("retry", lane.topic),
        abandon=takeover_command("abandon", lane.topic),
    )
    return Notice(message, hint, lane.topic)

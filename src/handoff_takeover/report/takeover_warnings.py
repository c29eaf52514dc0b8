"""What the latest takeover has noticed, though nothing waits for it. Each warning goes when it stops being true."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

from msgspec.structs import replace

from handoff_takeover.core.journal import events as e
from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.journal.phases import LANDED, STOPPED
from handoff_takeover.core.journal.records import CheckResult, result_of
from handoff_takeover.core.journal.state import State
from handoff_takeover.core.schedule import unheard
from handoff_takeover.core.workspace import Workspace
from handoff_takeover.git import repository
from handoff_takeover.git.paths import paths_of
from handoff_takeover.notice import Notice
from handoff_takeover.phrases import Words, counted, listed, phrase
from handoff_takeover.planning.plan import Plan
from handoff_takeover.report import conflicts, lane_status
from handoff_takeover.text import one_line

_MOST_LOGS_READ = 30  # of the latest landings, for words that came too late. To parse all would slow every screen


def gather(ws: Workspace, plan: Plan, lanes: list[Lane]) -> Iterator[Notice]:
    """Those about these lanes, and those about no lane."""
    state = ws.state
    topics = {lane.topic for lane in lanes}
    yield from notes(state, topics)
    yield from flaky_commands(state, topics)
    yield from _about_checkout(ws)
    yield from _too_late(ws, plan, lanes)
    for lane in lanes:
        if state.is_current(lane):
            yield from _taken_numbers(lane)
            yield from _pull_request_left_open(lane)
        if kept := lane_status.kept_worktree(lane):
            message = phrase("its worktree {worktree} is kept: {kept}", worktree=lane.worktree, kept=kept)
            yield Notice(message, phrase("look at it, then `git worktree remove` it"), lane.topic)
    yield from conflicts.warnings(state, topics)


def notes(state: State, topics: Collection[str]) -> Iterator[Notice]:
    for event in state.history[state.first :]:
        if isinstance(event, e.Noted) and (topic := _topic_of(state, event)) in (*topics, ""):
            yield replace(event.notice, topic=topic)


def _taken_numbers(lane: Lane) -> Iterator[Notice]:
    if not lane.grades or lane.phase in STOPPED:  # its work has changed since, or is not going to land
        return
    for path, other in lane.review.taken_numbers.items():
        message = phrase("{path} has the number of {other}", path=path, other=other)
        yield Notice(message, phrase("renumber it, unless that is meant"), lane.topic)


def _pull_request_left_open(lane: Lane) -> Iterator[Notice]:
    if lane.pull.submitted and lane.abandoned and not lane.abandoned.was_closed:
        message = phrase("its pull request was left open when its lane was given up: {url}", url=lane.pull.url)
        yield Notice(message, phrase("close it, unless that work is to go on"), lane.topic)


def flaky_commands(state: State, topics: Collection[str]) -> Iterable[Notice]:
    """One warning for each command, however many lanes have met it."""
    latest = {}
    for event in state.since_last_ending:
        if isinstance(event, e.Flaked) and (topic := _topic_of(state, event)) in (*topics, ""):
            hint = phrase(
                "read {output}; if checks share a port or a database, set `jobs = 1` under [checks]",
                output=event.output,
            )
            latest[event.command] = Notice(flakiness(event), hint, topic)
    return latest.values()


def flakiness(event: e.Flaked) -> Words:
    command = one_line(event.command, 120)
    return phrase("`{command}` is flaky: it failed, and then passed on the same code", command=command)


def checkout_changes(edits: list[str], commits: dict[str, list[str]]) -> Words:
    """Empty if there are none."""
    found: list[Words] = list(edits)
    for name, paths in commits.items():
        found.append(phrase("commit {name} ({paths})", name=name[:7], paths=listed(paths, 3)))
    return phrase("the main checkout changed while builders worked: {found}", found=listed(found)) if found else ""


def skipped_tests(ws: Workspace) -> Iterator[Notice]:
    """A test that runs in the user's checkout may skip itself in a worktree, which lacks what git ignores."""
    latest = [verdict for verdict in ws.state.checked.values() if verdict.green][-1:]
    result = result_of(ws.config.checks.test, latest[0].ran) if latest else None
    if result and (notice := skips(result)):
        yield notice


def skips(result: CheckResult) -> Notice | None:
    tests = result.tests
    if not (tests and tests.skipped):
        return None
    total = counted(tests.passed + tests.failed + tests.skipped, "test")
    message = phrase("a fresh worktree skips {skipped} of {tests}", skipped=tests.skipped, tests=total)
    hint = phrase("if fewer skip in your checkout, give worktrees what they lack, with `setup` or `worktrees.copy`")
    return Notice(message, hint)


def _too_late(ws: Workspace, plan: Plan, lanes: list[Lane]) -> Iterator[Notice]:
    """What the person has said of a lane's work after its last builder was briefed, once that work has landed."""
    landed = [lane for lane in lanes if lane.phase in LANDED and ws.state.latest[lane.topic] is lane]
    landed.sort(key=lambda lane: lane.history[-1].at, reverse=True)
    for position, lane in enumerate(landed):
        words = _edited_too_late(plan, lane) if position < _MOST_LOGS_READ else []
        if lane.topic not in plan.topics and ws.mail.has_word_from_person(lane.topic):
            words.append(phrase("your message"))
        if words:
            message = phrase(
                "{words} came too late: its work had landed, and no builder has read that", words=listed(words)
            )
            yield Notice(message, phrase("if it still matters, write a new handoff"), lane.topic)


def _edited_too_late(plan: Plan, lane: Lane) -> list[Words]:
    topic = plan.topics.get(lane.topic)
    log = plan.done.get(lane.landing.closed_as) if lane.landing.closed_as else topic and topic.log
    return list(unheard.too_late(lane, log)) if log else []


def _topic_of(state: State, event: e.Event) -> str:
    lane = state.lane_of(event)
    return lane.topic if lane else ""


def _about_checkout(ws: Workspace) -> Iterator[Notice]:
    """Logs that we could not commit, and what changed in the checkout while builders worked.

    Git is asked whether each thing is still so, since the person may have dealt with it.
    """
    left_out_of_git = [
        event for event in ws.state.since_last_ending if isinstance(event, e.Closed) and event.uncommitted
    ]
    changes = ws.state.checkout_changes
    dirty = paths_of(repository.dirty(ws.git, ignored=True)) if left_out_of_git or changes.paths else []
    yield from _uncommitted_logs(left_out_of_git, dirty, ws.config.dir)
    edits = [path for path in changes.paths if path in dirty]
    commits = {name: paths for name, paths in changes.commits.items() if repository.contains(ws.git, "HEAD", name)}
    if message := checkout_changes(edits, commits):
        yield Notice(message, phrase("if that was not you, look at it; nothing was reverted"))


def _uncommitted_logs(left_out_of_git: list[e.Closed], dirty: list[str], handoffs: str) -> Iterator[Notice]:
    """Logs that have stayed out of git for the same reason share a warning."""
    folders: dict[Words, set[str]] = defaultdict(set)
    outputs = {}
    for closed in left_out_of_git:
        folder = closed.folder or handoffs
        # Git lists an ignored folder in place of all that is in it.
        if any(repository.inside(path, folder) or repository.inside(folder, path.rstrip("/")) for path in dirty):
            folders[closed.uncommitted].add(folder)
            outputs[closed.uncommitted] = closed.output
    for why, output in outputs.items():
        names = listed(sorted(folders[why]))
        hint = phrase("they are in {folders}; commit only what belongs in git", folders=names)
        if output:
            hint = phrase(
                "read {output}; format {folders} and commit them, or leave their folder out of that check",
                output=output,
                folders=names,
            )
        yield Notice(phrase("results and moves are uncommitted: {why}", why=why), hint)

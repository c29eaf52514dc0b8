"""Running `test` and the todos' checks on a lane's work, with the proof beside them.

They run in a clean worktree, on the tree that would land, so that the gate can reuse their passes. The lane's own
worktree is the second choice: for a project that tells lanes apart, and to find out whether a failure is the lane's.
"""

from concurrent.futures import ThreadPoolExecutor
from threading import Event as Flag

from handoff_takeover.engine.checks import clean, commands, setup
from handoff_takeover.engine.context import Takeover
from handoff_takeover.engine.journal import events as e
from handoff_takeover.engine.journal.lane import Lane
from handoff_takeover.engine.lanes import leftovers, shared_files, unfit
from handoff_takeover.engine.proof import square
from handoff_takeover.engine.workspace import Workspace
from handoff_takeover.git import merging, repository, working_tree
from handoff_takeover.git.repository import Change
from handoff_takeover.logs.model import DONE

_TOPIC = "HANDOFF_TOPIC"


def run(
    takeover: Takeover, lane: Lane, base: str, tip: str, changes: list[Change]
) -> tuple[list[e.CheckResult], e.Proof]:
    """The proof says nothing if one of the commands has failed."""
    ws, has_failed = takeover.ws, Flag()
    wanted = [command for command in dict.fromkeys([ws.config.checks.test, *lane.checks]) if command]
    commit = (
        _as_it_would_land(takeover, lane, base, tip, changes)
        if wanted and not _tells_lanes_apart(ws, lane, wanted)
        else ""
    )

    runs = square.Runs(takeover, takeover.ends_with(lane), has_failed.is_set)

    def measure() -> e.Proof:
        is_tested = not commit or ws.standing.code_id(commit) == ws.standing.code_id(lane.head)
        return square.measure(runs, lane, base, changes, is_head_tested=is_tested)

    with ThreadPoolExecutor(1) as pool:
        proving, ran = pool.submit(measure), None
        try:
            ran = _in_a_clean_worktree(takeover, lane, commit, wanted) or _in_the_lane(takeover, lane, wanted)
        finally:
            if ran is None or e.failure(ran):
                has_failed.set()
    if e.failure(ran):
        return ran, e.Proof()
    proof = proving.result()
    runs.alone = runs.has_doubts()
    return ran, measure() if runs.alone else proof


def _tells_lanes_apart(ws: Workspace, lane: Lane, wanted: list[str]) -> bool:
    """A lane's checks are promised its topic in that variable, and the gate's are promised that it is empty."""
    copied = (file for path in setup.to_copy(ws) if (file := ws.root / path).is_file())
    return (
        any(_TOPIC in command for command in (ws.config.checks.setup, *wanted))
        or working_tree.mentions(ws.git.at(lane.worktree), _TOPIC, but=f"{ws.config.dir}/{DONE}")
        or any(file.stat().st_size <= unfit.LARGEST and _TOPIC.encode() in file.read_bytes() for file in copied)
    )


def _as_it_would_land(takeover: Takeover, lane: Lane, base: str, tip: str, changes: list[Change]) -> str:
    """The lane's own commit, if the target has not moved or cannot be merged with it."""
    if base == tip or not repository.contains(takeover.git, tip, base):
        return lane.head
    tree, conflicts = shared_files.merge(takeover, lane, tip, lane.head, changes)
    return lane.head if conflicts else merging.scratch_commit(takeover.git, tree, tip, lane.head)


def _in_a_clean_worktree(takeover: Takeover, lane: Lane, commit: str, wanted: list[str]) -> list[e.CheckResult]:
    """Empty if something fails that may pass in the lane. The gate finds the cause of that, after the review."""
    if not commit:
        return []
    is_the_same = commit == lane.head and all(map(working_tree.is_cache, lane.ignored))
    ran = (clean.run if is_the_same else clean.attempt)(takeover, commit, wanted, takeover.ends_with(lane))
    leftovers.after_clean_checks(takeover.ws, lane)
    return ran if not (broken := e.failure(ran)) or (is_the_same and broken.command in wanted) else []


def _in_the_lane(takeover: Takeover, lane: Lane, wanted: list[str]) -> list[e.CheckResult]:
    def attempt(alone: bool) -> list[e.CheckResult]:
        ran: list[e.CheckResult] = []
        for command in (command for command in wanted if not e.failure(ran)):
            where = lane.worktree, lane.topic, lane.opened.port
            ran.append(commands.run(takeover, command, *where, takeover.ends_with(lane), alone=alone))
        return ran

    ran = commands.alone_if_need_be(takeover, attempt)
    if ran and takeover.ws.worktrees.owns(lane.worktree):
        leftovers.after_checks(takeover.ws, lane)
    return ran

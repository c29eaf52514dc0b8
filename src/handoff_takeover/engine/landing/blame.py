"""Why a single lane fails the gate: alone, together with what has landed, or because the target is red itself."""

from bisect import bisect_left

from handoff_takeover.engine.checks import clean, gate, setup
from handoff_takeover.engine.context import Takeover
from handoff_takeover.engine.journal import events as e
from handoff_takeover.engine.journal.lane import LANDED, Lane
from handoff_takeover.engine.lanes import shared_files
from handoff_takeover.engine.workspace import Workspace
from handoff_takeover.errors import HandoffError
from handoff_takeover.git import merging, repository
from handoff_takeover.language import tr


def blame(takeover: Takeover, lane: Lane, tip: str, broken: e.CheckResult) -> None:
    """Send the lane back with the cause, or stall it if the target is at fault. Only the failed command runs."""
    git, config = takeover.git, takeover.config

    def fails(commit: str) -> bool:
        return bool(e.failure(clean.run(takeover, commit, [broken.command])))

    def fails_with(commit: str) -> bool:
        tree, conflicts = shared_files.merge(takeover, lane, commit, lane.head)
        return not conflicts and fails(merging.scratch_commit(git, tree, commit))

    def fails_when_run_again() -> bool:
        """A remembered pass ignores the logs, but a formatter or a link check may read them. So try again."""
        key, checked = takeover.ws.standing.pass_key(tip, broken.command), takeover.state.checked
        if key not in takeover.state.passed or (
            checked and checked.commit == tip and config.dir not in broken.evidence()
        ):
            return False
        takeover.record(e.Passed(key, revoked=True))
        return fails(tip)

    since = repository.commits_outside(git, lane.base, tip, config.dir)[::-1]
    is_unprepared = broken.command in (clean.CHECK_OUT, setup.FILL_SUBMODULES)
    shared = broken.command in (config.checks.setup, config.checks.test, config.checks.e2e)
    if not (shared or is_unprepared) and broken.command not in lane.checks:
        back = _together([other for other in landed(takeover.ws) if broken.command in other.checks], tip, broken)
    elif is_unprepared and not gate.can_prepare(takeover, tip):  # the machine or the network may be at fault
        raise gate.unprepared(broken)
    elif is_unprepared:
        back = e.Returned(
            "gate", tr("a worktree cannot be made of it: {verdict}", verdict=broken.verdict), broken.evidence()
        )
    elif shared and fails_when_run_again():
        _wait_for_target(
            takeover, lane, tip, broken, tr("if it reads {dir}, leave that folder out of it", dir=config.dir)
        )
        return
    elif not since or fails(lane.head):
        back = e.Returned(
            "gate", tr("it fails alone in the gate: {verdict}", verdict=broken.verdict), broken.evidence()
        )
    elif shared and fails(tip):
        _wait_for_target(takeover, lane, tip, broken, tr("fix {target}, and run again", target=takeover.target))
        return
    else:
        culprit = since[bisect_left(since, True, hi=len(since) - 1, key=fails_with)]
        back = _together([other for other in landed(takeover.ws) if other.merge == culprit], culprit, broken)
    takeover.ws.send_back(lane, back)


def _wait_for_target(takeover: Takeover, lane: Lane, tip: str, broken: e.CheckResult, remedy: str) -> None:
    takeover.record(e.Checked(tip, False, broken.command))
    message = tr("{target} is red without this lane: {verdict}", target=takeover.target, verdict=broken.verdict)
    takeover.stall(
        lane.topic, HandoffError(message, tr("read {output}; {remedy}", output=broken.output, remedy=remedy))
    )


def _together(others: list[Lane], commit: str, broken: e.CheckResult) -> e.Returned:
    whom = others[0].topic if others else tr("commit {commit} on the target", commit=commit[:7])
    summary = tr("it passes alone, but fails together with {whom}: {verdict}", whom=whom, verdict=broken.verdict)
    return e.Returned("together", summary, broken.evidence(), [other.number for other in others])


def landed_since(ws: Workspace, lane: Lane, tip: str, paths: list[str]) -> list[Lane]:
    """The lanes that `lane` does not hold yet and that changed any of `paths`."""
    since = set(repository.commits_outside(ws.git, lane.base, tip, ws.config.dir))
    return [other for other in landed(ws) if other.merge in since and any(p in paths for _, p in other.changes)]


def landed(ws: Workspace) -> list[Lane]:
    return [lane for lane in ws.lanes() if lane.phase in LANDED]

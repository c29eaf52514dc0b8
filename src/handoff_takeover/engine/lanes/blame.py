"""Why a lane fails where the target passes: by itself, or only together with something that has landed since."""

from bisect import bisect_left

from handoff_takeover.engine.checks import baseline, checker, setup
from handoff_takeover.engine.context import Takeover
from handoff_takeover.engine.journal import events as e
from handoff_takeover.engine.journal.lane import LANDED, Lane
from handoff_takeover.engine.lanes import shared_files
from handoff_takeover.engine.workspace import Workspace
from handoff_takeover.git import merging, repository
from handoff_takeover.language import tr
from handoff_takeover.text import listed


def may_repeat_alone(takeover: Takeover, lane: Lane, broken: e.CheckResult) -> bool:
    """Repeating a timeout alone would keep every other lane waiting for that long."""
    return broken.status is not None or not any(other.live and other is not lane for other in takeover.ws.lanes())


def in_the_gate(takeover: Takeover, lane: Lane, tip: str, broken: e.CheckResult) -> e.Returned:
    if broken.command in (checker.CHECK_OUT, setup.FILL_SUBMODULES):
        summary = tr("a worktree cannot be made of it: {verdict}", verdict=broken.verdict)
        return e.Returned("gate", summary, broken.evidence())
    is_shared = baseline.commands_up_to(takeover, broken.command) is not None
    if not is_shared and broken.command not in lane.checks:
        return _together([other for other in _landed(takeover.ws) if broken.command in other.checks], tip, broken)
    alone = e.Returned("gate", tr("it fails alone in the gate: {verdict}", verdict=broken.verdict), broken.evidence())
    return together(takeover, lane, lane.base, tip, broken) or alone


def together(
    takeover: Takeover, lane: Lane, base: str, tip: str, broken: e.CheckResult, topic: str = ""
) -> e.Returned | None:
    """It has failed when merged with `tip`. If it passes as it was built on `base`, name the commit that it fails with.

    The search takes several runs, so none is made for a timeout.
    """
    git = takeover.git
    since = repository.commits_outside(git, base, tip, takeover.config.dir)[::-1]
    wanted = baseline.commands_up_to(takeover, broken.command)
    if wanted is None:
        wanted = checker.listed([takeover.config.checks.test, broken.command])

    def fails(commit: str) -> bool:
        return bool(checker.from_nothing(takeover, commit, wanted, lane, topic).failure)

    def fails_with(commit: str) -> bool:
        tree, conflicts = shared_files.merge(takeover, lane, commit, lane.head)
        return not conflicts and fails(merging.scratch_commit(git, tree, commit))

    if not since or broken.status is None or fails(lane.head):
        return None
    culprit = since[bisect_left(since, True, hi=len(since) - 1, key=fails_with)]
    return _together([other for other in _landed(takeover.ws) if other.merge == culprit], culprit, broken)


def conflict(takeover: Takeover, lane: Lane, tip: str, paths: list[str]) -> e.Returned:
    """It names the lanes that this one does not hold yet, and that changed any of `paths`."""
    ws = takeover.ws
    since = set(repository.commits_outside(ws.git, lane.base, tip, ws.config.dir))
    others = [other for other in _landed(ws) if other.merge in since and any(p in paths for _, p in other.changes)]
    whom = listed([other.topic for other in others]) or takeover.target
    summary = tr("it conflicts with {whom} in {conflicts}", whom=whom, conflicts=listed(paths))
    return e.Returned("conflict", summary, others=[other.number for other in others], paths=paths)


def _together(others: list[Lane], commit: str, broken: e.CheckResult) -> e.Returned:
    whom = others[0].topic if others else tr("commit {commit} on the target", commit=commit[:7])
    summary = tr("it passes alone, but fails together with {whom}: {verdict}", whom=whom, verdict=broken.verdict)
    return e.Returned("together", summary, broken.evidence(), [other.number for other in others])


def _landed(ws: Workspace) -> list[Lane]:
    return [lane for lane in ws.lanes() if lane.phase in LANDED]

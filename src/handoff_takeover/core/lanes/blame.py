"""Why a lane fails where the target passes: by itself, or only together with something that has landed since."""

from bisect import bisect_left

from handoff_takeover.core.checks import baseline, checker, setup
from handoff_takeover.core.journal import events as e
from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.journal.phases import LANDED
from handoff_takeover.core.journal.records import CheckResult
from handoff_takeover.core.lanes import shared_files
from handoff_takeover.core.takeover import Takeover
from handoff_takeover.git import merging, repository
from handoff_takeover.git.paths import paths_of
from handoff_takeover.phrases import phrase


def may_repeat_alone(takeover: Takeover, lane: Lane, broken: CheckResult) -> bool:
    """Repeating a timeout alone would keep every other lane waiting for that long."""
    if not broken.has_timed_out:
        return True
    return not any(other.live and other is not lane for other in takeover.ws.journal.lanes())


def in_the_gate(takeover: Takeover, lane: Lane, tip: str, broken: CheckResult) -> e.Returned:
    if broken.command in (checker.CHECK_OUT, setup.FILL_SUBMODULES):
        summary = phrase("a worktree cannot be made of it: {verdict}", verdict=broken.verdict)
        return e.Returned("gate", summary, broken.evidence())
    is_a_todos_check = baseline.commands_up_to(takeover.config.checks, broken.command) is None
    if is_a_todos_check and broken.command not in lane.work.checks:  # see `gate.commands`
        owners = [other for other in takeover.ws.journal.lanes_in(LANDED) if broken.command in other.work.checks]
        return _fails_together(owners, tip, broken)
    summary = phrase("it fails alone in the gate: {verdict}", verdict=broken.verdict)
    back = together(takeover, lane, lane.unjoined or (lane.base, lane.head), tip, broken)
    return back or e.Returned("gate", summary, broken.evidence())


def together(
    takeover: Takeover, lane: Lane, built: tuple[str, str], tip: str, broken: CheckResult, topic: str = ""
) -> e.Returned | None:
    """It has failed when merged with `tip`. If it passes as it was built, name the commit that it fails with.

    `built` is the base and the head that its builder had. This is a binary search through the commits since that base.
    It takes several runs, so none is made for a timeout.
    """
    git = takeover.git
    base, head = built
    paths = paths_of(repository.changes(git, base, head))
    since = repository.commits_outside(git, base, tip, takeover.config.dir)[::-1]
    wanted = baseline.commands_up_to(takeover.config.checks, broken.command)
    if wanted is None:
        wanted = checker.to_run([takeover.config.checks.test, broken.command])

    def fails(commit: str) -> bool:
        return bool(checker.from_nothing(takeover, commit, wanted, lane, topic).failure)

    def fails_with(commit: str) -> bool:
        merged = shared_files.merge(takeover, lane, commit, head, paths)
        return not merged.conflicts and fails(merging.scratch_commit(git, merged.tree, commit))

    if not since or broken.has_timed_out or fails(head):
        return None
    culprit = since[bisect_left(since, True, hi=len(since) - 1, key=fails_with)]  # the last is known to fail
    owners = [other for other in takeover.ws.journal.lanes_in(LANDED) if other.landing.merge == culprit]
    return _fails_together(owners, culprit, broken)


def _fails_together(others: list[Lane], commit: str, broken: CheckResult) -> e.Returned:
    whom = others[0].topic if others else phrase("commit {commit} on the target", commit=commit[:7])
    summary = phrase("it passes alone, but fails together with {whom}: {verdict}", whom=whom, verdict=broken.verdict)
    return e.Returned("together", summary, broken.evidence(), [other.number for other in others])

"""The files of the target without a topic's landings. Nothing here moves a branch."""

from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.journal.phases import LANDED
from handoff_takeover.core.journal.state import State
from handoff_takeover.core.lanes import shared_files
from handoff_takeover.core.takeover import Takeover
from handoff_takeover.errors import HandoffError, UsageError
from handoff_takeover.git import additions, changelogs, merging, repository
from handoff_takeover.git.merging import Merged
from handoff_takeover.phrases import listed, phrase
from handoff_takeover.suites import test_files
from handoff_takeover.text import takeover_command


def landings(state: State, latest: Lane) -> list[Lane]:
    """Every landing of this handoff, newest first."""
    lanes = [lane for lane in reversed(state.of_topic[latest.topic]) if not lane.is_undo]
    return [lane for lane in lanes if lane.phase in LANDED and lane.landing.closed_as == latest.landing.closed_as]


def without(takeover: Takeover, lanes: list[Lane], tip: str) -> Merged:
    """`tip` with these landings taken back. Conflicts stay as markers."""
    tree = f"{tip}^{{tree}}"
    conflicts = []
    for lane in lanes:
        merge = lane.landing.merge
        _require_on_target(takeover, lane, merge, tip)
        _require_last_in_its_sequences(takeover, merge, tree, tip)
        reverted = merging.apply_diff(takeover.git, merge, f"{merge}^1", tree, takeover.config.dir)
        tree, new_conflicts = _resolve_shared_files(takeover, merge, tree, reverted)
        conflicts += new_conflicts
    return Merged(tree, list(dict.fromkeys(conflicts)))


def _require_on_target(takeover: Takeover, lane: Lane, merge: str, tip: str) -> None:
    if not repository.commit(takeover.git, merge):
        message = phrase("this clone no longer has the commit {merge}", merge=merge[:7])
        raise UsageError(message, phrase("revert its changes by hand"))
    if not takeover.ws.landings.find(takeover.target, [merge], tip)[merge]:
        message = phrase("{target} no longer holds {merge}", target=takeover.target, merge=merge[:7])
        abandon = takeover_command("abandon", lane.topic)
        raise UsageError(message, phrase("there is nothing to revert; `{command}` reopens it", command=abandon))


def _require_last_in_its_sequences(takeover: Takeover, merge: str, tree: str, tip: str) -> None:
    """A later migration would lose its parent, and few tests would notice. A gap among ADRs does no harm."""
    for folder, names in takeover.ws.sequences.overtaken(tip, (f"{merge}^1", merge), (merge, tree)).items():
        if later := [name for name in names if not test_files.is_prose(name)]:
            message = phrase("later work has put {names} after its own in {folder}", names=listed(later), folder=folder)
            hint = phrase("undo those first, or revert by hand: git revert -m 1 {merge}", merge=merge[:12])
            raise HandoffError(message, hint)


def _resolve_shared_files(takeover: Takeover, merge: str, before: str, reverted: Merged) -> Merged:
    """Later landings have their changelog lines, their tests and their dependencies right beside this one's."""
    git = takeover.git
    for path in shared_files.changelogs(takeover.config, reverted.conflicts):
        texts = [repository.text_of(git, tree, path) for tree in (before, f"{merge}^1", merge)]
        reverted = merging.resolve_file(git, reverted, path, changelogs.without(*texts))
    for path in shared_files.may_be_joined(takeover.config, reverted.conflicts):
        texts = [repository.text_of(git, tree, path) for tree in (before, f"{merge}^1", merge)]
        if all(texts) and merging.has_markers(git, reverted, path):
            reverted = merging.resolve_file(git, reverted, path, additions.without(path, *texts))
    if shared_files.are_lock_files(takeover.config, reverted.conflicts):
        start = merging.scratch_commit(git, before, merge)
        if tree := shared_files.regenerate(takeover, None, reverted.tree, start, reverted.conflicts):
            return Merged(tree, [])
    return reverted

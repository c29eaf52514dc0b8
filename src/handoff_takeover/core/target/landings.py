"""Whether the target still holds the commits that we have landed, also after a rebase has given them new ids."""

from collections import defaultdict
from collections.abc import Collection, Mapping

from handoff_takeover.core.journal.lane import Lane
from handoff_takeover.core.journal.phases import LANDED
from handoff_takeover.core.target.branch import Target
from handoff_takeover.git import landings as git_landings
from handoff_takeover.git import repository
from handoff_takeover.git.runner import Git


class Landings:
    """Git's answers never change for the same tip, so they are remembered."""

    def __init__(self, git: Git, target: Target, handoffs: str) -> None:
        self._git = git
        self._target = target
        self._handoffs = handoffs
        self._found: dict[str, tuple[str, dict[str, str]]] = {}  # by branch: its tip, and the commits looked for

    def find(self, branch: str, commits: Collection[str], tip: str = "") -> dict[str, str]:
        """For each commit, the one on `branch` that stands for it; empty if git shows that it is not there."""
        if not commits:
            return {}
        tip = tip or self._target.tip(branch)
        if not tip:  # with the branch gone, nothing shows that they were taken off it
            return {commit: commit for commit in commits}
        found = self._known_at(branch, tip)
        if new := [commit for commit in commits if commit not in found]:
            found |= git_landings.find(self._git, tip, new, self._handoffs)
        self._found[branch] = tip, found
        return {commit: found[commit] for commit in commits}

    def among(self, branch: str, candidates: Collection[str]) -> set[str]:
        """The candidates of ours that have landed.

        `find` trusts a commit that this clone lacks. But git may have pruned a candidate that never landed.
        """
        places = self.find(branch, set(candidates))
        return {name for name, place in places.items() if place and repository.commit(self._git, name)}

    def of_lanes(self, lanes: Collection[Lane], tips: Mapping[str, str] | None = None) -> dict[int, str]:
        """By number, for each lane that the journal has as landed: its commit on its target, or empty if that is gone.

        A lane whose undo was reset away is among them again. `tips` are those that the caller has read already.
        """
        by_target = defaultdict(list)
        for lane in lanes:
            if lane.phase in LANDED or _may_be_back(lane):
                by_target[lane.began.target, lane.began.remote].append(lane)
        found: dict[int, str] = {}
        for (branch, remote), group in by_target.items():
            if remote == self._target.remote_name:
                tip = (tips or {}).get(branch, "")
            else:
                tip = repository.tip(self._git, branch, remote)
            found |= self._of_lanes_on(branch, tip, group)
        return found

    def of_lane(self, lane: Lane) -> str:
        """Its commit on its target. Empty if it has none there."""
        return self.of_lanes([lane]).get(lane.number, "")

    def _of_lanes_on(self, branch: str, tip: str, lanes: list[Lane]) -> dict[int, str]:
        commits = [commit for lane in lanes for commit in (lane.landing.merge, lane.landing.revert) if commit]
        places = self.find(branch, commits, tip)
        found = {}
        for lane in lanes:
            merge = places[lane.landing.merge]
            if lane.phase in LANDED or (merge and not places[lane.landing.revert]):
                found[lane.number] = merge
        return found

    def _known_at(self, branch: str, tip: str) -> dict[str, str]:
        """The earlier answers that still hold at `tip`."""
        if branch not in self._found:
            return {}
        last_tip, found = self._found[branch]
        if last_tip == tip:
            return dict(found)
        return git_landings.update_found(self._git, found, last_tip, tip)


def _may_be_back(lane: Lane) -> bool:
    return lane.phase == "undone" and bool(lane.landing.merge and lane.landing.revert) and not lane.frees_its_topic

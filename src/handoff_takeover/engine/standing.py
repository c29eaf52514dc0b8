"""Git outranks the journal: the user can reset, rebase or revert the target without telling us.

Whether the target is green, a lane has landed, a topic is done or a dependency is there is decided here, once, for
the scheduler and for every view.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Literal

from handoff_takeover.config import Config
from handoff_takeover.engine.journal.events import Checked
from handoff_takeover.engine.journal.lane import LANDED, Lane
from handoff_takeover.engine.journal.state import State
from handoff_takeover.git import landings, repository
from handoff_takeover.git.runner import Git
from handoff_takeover.language import term, tr
from handoff_takeover.logs import entries
from handoff_takeover.logs.folder import Logs
from handoff_takeover.logs.model import Log
from handoff_takeover.planning.plan import Hold
from handoff_takeover.text import command_line, digest, takeover_command

Health = Literal["green", "red", "unknown", "no test command"]


class Standing:
    """Git's answers never change for the same commits, so they are remembered. The tips are asked for each time."""

    def __init__(self, git: Git, common: Path, config: Config, state: State) -> None:
        self.git = git
        self.common = common
        self.config = config
        self.state = state
        self._code: dict[str, str] = {}
        self._found: dict[str, tuple[str, dict[str, str]]] = {}  # by branch: its tip, and the commits looked for

    @property
    def remote(self) -> str:
        """The one whose target counts. Empty if it is the local branch."""
        return self.state.began.remote if self.state.busy else self.config.remote

    def tip(self, branch: str) -> str:
        return repository.quick_tip(self.git, self.common, branch, self.remote)

    @property
    def commands_id(self) -> str:
        """A verdict on a commit holds only as long as the commands that gave it are the same."""
        return digest(self.config.checks.setup, self.config.checks.test or "", self.config.checks.e2e)

    def checked(self, commit: str) -> Checked | None:
        """The last word of the gate or the baseline on this very commit."""
        found = self.state.checked.get(commit)
        if found and found.commands_id == self.commands_id:
            return found
        return None

    def health(self, tip: str) -> Health:
        if not self.config.checks.test:
            return "no test command"
        if not (checked := self.checked(tip)):
            return "unknown"
        return "green" if checked.green else "red"

    def is_red(self, tip: str) -> bool:
        checked = self.checked(tip)
        return bool(checked and not checked.green)

    def has_baseline(self, tip: str) -> bool:
        """Whether `setup` and `test` pass at `tip`. A red `e2e` does not count: a topic may be what mends it."""
        checks, checked = self.config.checks, self.checked(tip)
        if not (checks.setup or checks.test):
            return True
        return bool(checked and (checked.green or checked.command == checks.e2e != checks.test))

    def find(self, branch: str, commits: Collection[str], tip: str = "") -> dict[str, str]:
        """For each commit, the one on `branch` that stands for it; empty if git shows that it is not there."""
        if not commits or not (tip := tip or self.tip(branch)):
            return {commit: commit for commit in commits}
        seen, found = self._found.get(branch, ("", {}))
        found = dict(found) if seen == tip else landings.carried_on(self.git, found, seen, tip) if seen else {}
        if new := [commit for commit in commits if commit not in found]:
            found |= landings.find(self.git, tip, new, self.config.dir)
        self._found[branch] = tip, found
        return {commit: found[commit] for commit in commits}

    def held(self, branch: str, candidates: Collection[str]) -> set[str]:
        """Those of our candidates that have landed. Git may have pruned one that never did, and `find` trusts those."""
        places = self.find(branch, set(candidates))
        return {name for name, place in places.items() if place and repository.commit(self.git, name)}

    def landed(self, lanes: Collection[Lane], tips: Mapping[str, str] | None = None) -> dict[int, str]:
        """By number, for each lane that the journal has as landed: its commit on its target, or empty.

        A lane whose undo was reset away is among them again.
        """
        by_target = defaultdict(list)
        for lane in (lane for lane in lanes if lane.phase in LANDED or _may_be_back(lane)):
            by_target[lane.began.target, lane.began.remote].append(lane)
        found: dict[int, str] = {}
        for (branch, remote), group in by_target.items():
            commits = [commit for lane in group for commit in (lane.merge, lane.revert) if commit]
            tip = (tips or {}).get(branch, "") if remote == self.remote else repository.tip(self.git, branch, remote)
            places = self.find(branch, commits, tip)
            standing = (
                lane for lane in group if lane.phase in LANDED or (places[lane.merge] and not places[lane.revert])
            )
            found |= {lane.number: places[lane.merge] for lane in standing}
        return found

    def holds(self, logs: Logs, lanes: list[Lane], landed: Mapping[int, str], target: str, tip: str) -> dict[str, Hold]:
        """The topics that cannot go on, or be built upon, until a person acts."""
        latest = {lane.topic: lane for lane in lanes}
        found = {
            name: _stopped(lane)
            for name, lane in latest.items()
            if lane.awaits_retry and name in logs.open and not landed.get(lane.number)
        }
        needed = {need for log in logs.open.values() for need in log.depends_on}
        # A log's results name their commits, so this also covers what landed on another branch or in another clone.
        standing_on = {name: logs.done[name] for name in sorted(needed) if name in logs.done} | logs.open
        claims = {name: entries.landings(log) for name, log in standing_on.items()}
        places = self.find(target, [commit for commits in claims.values() for commit in commits], tip) if tip else {}
        for name, commits in claims.items():
            for commit in (commit for commit in commits if places.get(commit) == ""):
                hint = tr(
                    "bring it in with `{command}`, or correct the logs", command=command_line("git", "merge", commit)
                )
                found[name] = Hold(
                    tr("was landed as {commit}, which is not on {target}", commit=commit[:7], target=target),
                    hint,
                    is_absent=True,
                )
        for lane in (lane for lane in lanes if landed.get(lane.number) == ""):
            is_shown = self.state.is_current(lane) and lane.closed_as in logs.done
            if is_about(lane, logs.open.get(lane.topic)) or (
                lane.topic not in logs.open and (is_shown or lane.live or lane.topic in needed)
            ):
                found[lane.topic] = _missing(lane)
        return found

    def code_id(self, commit: str) -> str:
        if commit not in self._code:
            self._code[commit] = repository.code_id(self.git, commit, self.config.dir)
        return self._code[commit]


def is_about(lane: Lane, log: Log | None) -> bool:
    """Whether `log` is the handoff that the lane landed, and not a new one that has the same name."""
    landed = {todo.fingerprint for todo in lane.claimed}
    return bool(
        log and (lane.live or lane.results_id in log.entry_ids or any(t.fingerprint in landed for t in log.todos))
    )


def _may_be_back(lane: Lane) -> bool:
    return lane.phase == "undone" and bool(lane.revert) and not lane.retried


def _stopped(lane: Lane) -> Hold:
    if lane.abandoned and lane.abandoned.was_closed:
        return Hold(
            tr("is abandoned, since its pull request was closed: {url}", url=lane.url),
            takeover_command("retry", lane.topic),
        )
    message = (
        tr("failed: {summary}", summary=lane.returns[-1].summary)
        if lane.phase == "failed"
        else tr("is {phase}, and held", phase=term(lane.phase))
    )
    return Hold(message, takeover_command("retry", lane.topic), has_failed=lane.phase == "failed")


def _missing(lane: Lane) -> Hold:
    retry, abandon = (takeover_command(verb, lane.topic) for verb in ("retry", "abandon"))
    message = tr(
        "is no longer on {target}, where it had landed as {merge}", target=lane.began.target, merge=lane.merge[:7]
    )
    return Hold(
        message,
        tr(
            "put its work back with git; or `{retry}` builds it again, and `{abandon}` gives it up",
            retry=retry,
            abandon=abandon,
        ),
        is_absent=True,
    )

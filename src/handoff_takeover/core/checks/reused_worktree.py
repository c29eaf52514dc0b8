"""A scratch worktree that keeps what `setup` has made, so that the next `setup` in it is quick. All else goes."""

import json

from handoff_takeover import files
from handoff_takeover.core.checks import setup
from handoff_takeover.core.checks.commands import Site
from handoff_takeover.core.journal.records import CheckResult
from handoff_takeover.core.takeover import Takeover
from handoff_takeover.git import repository
from handoff_takeover.git.paths import IGNORED
from handoff_takeover.git.runner import GitError

_MOST_KEPT = 2000  # each is an argument to git


class ReusedWorktree:
    def __init__(self, takeover: Takeover, name: str) -> None:
        ws = takeover.ws
        self._takeover = takeover
        self._name = name
        self._made_by_setup = ws.home / f"{name}.json"
        self.folder = ws.lanes_folder.scratch(name)
        self.git = ws.git.at(self.folder)
        self.has_leftovers = False  # of an earlier `setup`

    def check_out(self, commit: str, *, anew: bool = False) -> None:
        """What an earlier command has built always goes, since it could hide a missing source."""
        keep = None
        if not anew:
            keep = json.loads(self._made_by_setup.read_bytes()) if self._made_by_setup.exists() else []
        self.has_leftovers = bool(keep)
        self._made_by_setup.unlink(missing_ok=True)
        setup.scratch_worktree(self._takeover.ws, self._name, commit, keep)

    def set_up(self, site: Site) -> CheckResult | None:
        """Returns what failed. The caller must hold a turn."""
        if not setup.is_needed(self._takeover.ws, self.folder):
            return None
        broken = setup.set_up(self._takeover, site)
        if self._takeover.config.checks.setup and not broken:
            files.replace(self._made_by_setup, json.dumps(self.ignored()[:_MOST_KEPT]).encode())
        return broken

    def ignored(self) -> list[str]:
        try:
            return [path for kind, path in repository.dirty(self.git, ignored=True) if kind == IGNORED]
        except GitError:  # a command has broken its worktree, which is made anew the next time
            return []

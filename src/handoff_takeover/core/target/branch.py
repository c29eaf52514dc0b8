"""Which branch the target is, and where its tip is."""

from pathlib import Path

from handoff_takeover.config import Config
from handoff_takeover.core.journal.state import State
from handoff_takeover.git import repository
from handoff_takeover.git.remotes import Remote
from handoff_takeover.git.runner import Git


class Target:
    def __init__(self, git: Git, common: Path, config: Config, state: State) -> None:
        self._git = git
        self._common = common
        self._config = config
        self._state = state
        self.chosen = ""  # the branch that this command has settled on, if it has

    def name(self, given: str = "") -> str:
        """Empty when nothing says which branch it is. A takeover that is under way keeps its own."""
        given = given or self.chosen
        if not self._state.ended and (self._state.busy or not given):
            return self._state.began.target
        return given or self._config.target or self._default()

    def tip(self, branch: str) -> str:
        """Empty if there is no such branch. It is read anew each time."""
        return repository.quick_tip(self._git, self._common, branch, self.remote_name)

    @property
    def remote_name(self) -> str:
        """The remote whose branch is the target. Empty if the local branch is."""
        return self._state.began.remote if self._state.busy else self._config.remote

    @property
    def remote(self) -> Remote | None:
        """Where work lands by pull request, if it does."""
        return self.remote_named(self.remote_name) if self.remote_name else None

    def remote_named(self, name: str) -> Remote:
        return Remote(self._git, name, self._common / "handoff" / "remote.lock")

    def _default(self) -> str:
        # In a team, the branch that is checked out is seldom the one that pull requests go to.
        of_remote = self._config.remote and repository.default_branch(self._git, self._config.remote)
        return of_remote or repository.current_branch(self._git)

"""One repository as a takeover sees it. The workspace only finds its parts and holds them: each part has one job."""

from collections.abc import Callable
from pathlib import Path

from handoff_takeover import config, files
from handoff_takeover.core.confinement import Confinement
from handoff_takeover.core.consent_file import Consent
from handoff_takeover.core.git_hooks import GitHooks
from handoff_takeover.core.journal.store import Journal
from handoff_takeover.core.lanes_folder import LanesFolder
from handoff_takeover.core.leaves import Mail
from handoff_takeover.core.secrets import Secrets
from handoff_takeover.core.subjects import Subjects
from handoff_takeover.core.target.branch import Target
from handoff_takeover.core.target.health import Health
from handoff_takeover.core.target.landed_todos import LandedTodos
from handoff_takeover.core.target.landings import Landings
from handoff_takeover.core.target.planner import Planner
from handoff_takeover.core.target.sequences import TargetSequences
from handoff_takeover.core.target.target_logs import TargetLogs
from handoff_takeover.errors import UsageError
from handoff_takeover.git import repository
from handoff_takeover.git.private_repository import PrivateRepositories
from handoff_takeover.git.runner import Git, Limit
from handoff_takeover.git.worktree_settings import WorktreeSettings
from handoff_takeover.git.worktrees import Worktrees, is_scratch
from handoff_takeover.logs.folder import Folder
from handoff_takeover.phrases import phrase


class Workspace:
    def __init__(self, cwd: Path, open_mail: Callable[[Path, config.Messages], Mail], *, follow: bool = True) -> None:
        """With `follow`, a takeover that is under way decides the checkout. From inside a lane it always does."""
        self.here, self.common, _ = repository.locate(cwd)  # the worktree that we were started in, and the shared .git
        self.home = self.common / "handoff"  # all that we store besides the logs
        files.keep_to_owner(self.home)
        self.consent = Consent(self.home)
        self.journal = Journal(self.home)
        self.state = self.journal.refresh()
        self.root = self._find_checkout(follow=follow)  # the user's checkout
        self._open_mail = open_mail
        self.read_settings()

    def read_settings(self) -> None:
        """Load the config, and make all the parts that depend on it."""
        self.config = config.load(self.root)
        self.lanes_folder = LanesFolder(self.root, self.config.worktrees.dir)
        worktree_settings = WorktreeSettings(
            self.root, self.lanes_folder.path, lambda worktree: self.confinement.prefix_for_filters(worktree)
        )
        self.git = Git(self.root, limit=Limit(self.config.checks.timeout), worktree_settings=worktree_settings)
        self.worktrees = Worktrees(self.git, self.home / "worktrees.lock")
        self.handoffs = Folder(
            self.root, self.config.dir, lambda: repository.tracked(self.git), self.home / "logs.lock"
        )
        self.mail = self._open_mail(self.common, self.config.messages)
        self.target = Target(self.git, self.common, self.config, self.state)
        self.secrets = Secrets(self.git, self.config, lambda: self.target.tip(self.target.name()))
        self.confinement = Confinement(self.worktrees, self.lanes_folder.path, self.config, self.consent)
        self.private_repositories = PrivateRepositories(self.worktrees, self.home / "private")
        self.hooks = GitHooks(self.git, worktree_settings, self.confinement, self.private_repositories, self.secrets)
        self.subjects = Subjects(self.git, self.config, self.state, self.hooks, self.secrets)
        self.health = Health(self.config.checks, self.state)
        self.landings = Landings(self.git, self.target, self.config.dir)
        self.target_logs = TargetLogs(self.git, self.handoffs)
        landed_todos = LandedTodos(self.git, self.config, self.state, self.handoffs, self.landings, self.target_logs)
        self.sequences = TargetSequences(self.git, self.config)
        self.planner = Planner(
            self.journal,
            self.handoffs,
            self.target,
            self.landings,
            self.target_logs,
            landed_todos,
            self.sequences,
            has_scout=self.config.run.scout != config.NOBODY,
        )

    def use_checkout(self, root: Path) -> None:
        self.root = root
        self.read_settings()

    @property
    def is_in_lane(self) -> bool:
        """Whether the command was started in a worktree of ours."""
        return is_scratch(self.here) or any(lane.worktree == self.here for lane in self.state.lanes.values())

    def _find_checkout(self, *, follow: bool) -> Path:
        """The journal may name a checkout that has moved since, or the original of which this is a copy."""
        noted = Path(self.state.began.checkout or self.here)
        is_following = self.is_in_lane or (follow and not self.state.ended)
        if noted == self.here or not is_following:
            return self.here
        found = repository.location(Git(noted))
        if found and (found.root, found.common) == (noted, self.common):
            return noted
        if self.is_in_lane:
            message = phrase("the checkout of this takeover is no longer {noted}", noted=noted)
            raise UsageError(message, phrase("run `takeover next` where it is now"))
        return self.here

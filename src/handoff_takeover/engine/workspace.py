"""One repository as a takeover sees it: where its logs, config, journal and worktrees are."""

from pathlib import Path

from handoff_takeover import config
from handoff_takeover.engine.journal.events import Calling, Returned
from handoff_takeover.engine.journal.state import Lane, State, send_back
from handoff_takeover.engine.journal.store import Journal
from handoff_takeover.errors import UsageError, WaitingError, nearest
from handoff_takeover.git import repository
from handoff_takeover.git.runner import Git
from handoff_takeover.git.worktrees import Worktrees
from handoff_takeover.logs.folder import Folder
from handoff_takeover.mail.post import Post
from handoff_takeover.mail.store import lane_name
from handoff_takeover.planning import plan as planning
from handoff_takeover.planning.plan import Plan
from handoff_takeover.planning.questions import Ask

SCRATCH = ".handoff-"  # begins the name of each worktree of ours that is no lane


class Workspace:
    def __init__(self, cwd: Path, *, follow: bool = True) -> None:
        """With `follow`, a takeover that is under way decides the checkout. From inside a lane it always does."""
        self.here, self.common = repository.locate(cwd)
        self.home = self.common / "handoff"
        self.journal = Journal(self.home)
        self.root = self._checkout(self.journal.refresh(), follow=follow)
        self.config = config.load(self.root)
        self.git = Git(self.root)
        self.worktrees = Worktrees(self.git, self.home / "worktrees.lock")
        self.folder = Folder(self.root, self.config.dir, lambda: repository.tracked(self.git), self.home / "logs.lock")
        self.post = Post(self.common, self.config.messages)
        beside = self.config.worktrees.dir or f"../{self.root.name}.worktrees"
        self.lanes_folder = (self.root / Path(beside).expanduser()).resolve()
        self._planned: tuple[list[object], Plan] | None = None

    @property
    def state(self) -> State:
        return self.journal.state

    def plan(self) -> Plan:
        """The same object for as long as no log changes."""
        logs = self.folder.logs()
        read: list[object] = [*logs.open.values(), *logs.done.values()]
        known = self._planned
        if known is None or list(map(id, known[0])) != list(map(id, read)):
            known = self._planned = read, planning.make(logs.open, logs.done)
        return known[1]

    def topics(self, typed: list[str]) -> list[str]:
        """The typed names, spelled as their folders are. A closed topic is accepted, so that a command can repeat."""
        closed = {name for name, lane in self.state.latest.items() if lane.closed_as}
        return [name if name in closed else self.folder.require(name).topic for name in typed]

    def lane(self, topic: str) -> Lane:
        """The newest lane of a topic that the user has named."""
        if topic in self.state.latest:
            return self.state.latest[topic]
        if log := self.folder.get(topic):
            if log.topic in self.state.latest:
                return self.state.latest[log.topic]
            raise UsageError(f"`{topic}` has no lane yet", "`takeover next` opens the lanes that are due")
        known = [*self.state.latest, *self.folder.logs().open]
        raise UsageError(f"there is no topic `{topic}`", nearest(topic, known, "`takeover status` lists the lanes"))

    def lanes(self) -> list[Lane]:
        """Every lane, oldest first, in a list that other threads do not change."""
        with self.journal.guard:
            return list(self.state.lanes.values())

    def send_back(self, lane: Lane, back: Returned) -> None:
        self.journal.record(*send_back(self.config.run.attempts, lane, back))

    def mailed_questions(self) -> list[Ask]:
        """What agents have asked the person by message."""
        topics = {lane_name(topic): [topic] for topic in self.state.latest}
        return [
            Ask(id=message.id, text=f"{message.sender} asks: {message.text}", topics=topics.get(message.sender, []))
            for message in self.post.questions()
        ]

    def target(self, given: str = "") -> str:
        """Empty when nothing says which branch it is."""
        if not self.state.ended and (self.state.busy or not given):
            return self.state.began.target
        return given or self.config.target or repository.current_branch(self.git)

    def require_target(self, given: str = "") -> str:
        repository.require_commit(self.git)
        target = self.target(given)
        if given and given != target:
            raise UsageError(f"a takeover onto {target} is under way", "let it finish, or `takeover abandon` its lanes")
        if not target:
            raise UsageError("HEAD is detached, so there is no branch to land on", "name one with --target")
        if not repository.tip(self.git, target):
            hint = nearest(target, repository.branches(self.git), "name a local branch with --target")
            raise UsageError(f"there is no branch `{target}` to land on", hint)
        began = self.state.began
        if self.state.busy and began.checks != self.config.checks and self.root == Path(began.checkout):
            self._refuse_other_branch(began.branch)
        if self.state.ended and not (given or self.config.target):
            self._refuse_unfinished_branch(target)
        return target

    def scratch(self, name: str) -> Path:
        return self.lanes_folder / f"{SCRATCH}{name}"

    def transcript(self, calling: Calling) -> Path:
        return self.home / "calls" / f"{calling.job}-{calling.tree.mark[:6]}"

    def _refuse_other_branch(self, branch: str) -> None:
        """A user who edits the checks means it. One who checks out a branch with other checks hardly does."""
        if branch and repository.current_branch(self.git) != branch:
            message = f"the takeover began on {branch}, and what is checked out now has other [checks] in {config.FILE}"
            raise WaitingError(message, f"switch back to {branch}, then run the same command again")

    def _refuse_unfinished_branch(self, target: str) -> None:
        for name, topic in self.plan().topics.items():
            if topic.log.branch == target and topic.status not in ("finished", "draft"):
                if (default := repository.default_branch(self.git)) not in (target, ""):
                    message = f"{name} names {target}, the branch checked out, as unfinished work"
                    raise UsageError(message, f"say where work lands: --target {default}, or --target {target}")
                return

    def _checkout(self, state: State, *, follow: bool) -> Path:
        ours = self.here.name.startswith(SCRATCH) or any(
            lane.opened.worktree == str(self.here) for lane in state.lanes.values()
        )
        if (
            state.began.checkout
            and (ours or (follow and not state.ended))
            and Path(state.began.checkout, ".git").exists()
        ):
            return Path(state.began.checkout)
        return self.here

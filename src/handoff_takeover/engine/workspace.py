"""One repository as a takeover sees it: where its logs, config, journal and worktrees are."""

import os
import re
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from handoff_takeover import config
from handoff_takeover.engine import subjects
from handoff_takeover.engine.journal.events import Calling, Returned, Style
from handoff_takeover.engine.journal.lane import LANDED, Lane, send_back
from handoff_takeover.engine.journal.state import State
from handoff_takeover.engine.journal.store import Journal
from handoff_takeover.engine.landed_todos import LandedTodos
from handoff_takeover.engine.standing import Standing
from handoff_takeover.engine.upstream import Seen, Upstream
from handoff_takeover.errors import HandoffError, UsageError, WaitingError, nearest
from handoff_takeover.git import repository
from handoff_takeover.git.remotes import Remote
from handoff_takeover.git.runner import Git, Limit
from handoff_takeover.git.worktrees import SCRATCH, Worktrees, is_scratch
from handoff_takeover.language import tr
from handoff_takeover.logs.folder import Folder, Logs
from handoff_takeover.mail.post import Post
from handoff_takeover.mail.store import PERSON, lane_name
from handoff_takeover.planning import plan as planning
from handoff_takeover.planning.plan import Hold, Plan
from handoff_takeover.planning.questions import Ask


class Look(NamedTuple):
    """The logs and git at one moment."""

    plan: Plan
    target: str
    tip: str
    landed: dict[int, str]  # see `Standing.landed`

    def is_missing(self, lane: Lane) -> bool:
        return self.landed.get(lane.number) == ""

    def state(self, lane: Lane) -> str:
        if lane.phase == "undone" and self.landed.get(lane.number):
            return "closed" if lane.was_closed_as in self.plan.done else "landed"
        return "missing" if self.is_missing(lane) else lane.state

    def commit(self, lane: Lane) -> str:
        """What stands for its landing on the target. After a rebase that is no longer our merge."""
        return self.landed.get(lane.number, lane.merge)


class Workspace:
    def __init__(self, cwd: Path, *, follow: bool = True) -> None:
        """With `follow`, a takeover that is under way decides the checkout. From inside a lane it always does."""
        self.here, self.common, _ = repository.locate(cwd)
        self.home = self.common / "handoff"
        self.journal = Journal(self.home)
        self.root = self._checkout(self.journal.refresh(), follow=follow)
        self._chosen = ""  # the target that this command was given
        self.read_settings()

    def read_settings(self) -> None:
        """Load the config, and make all that depends on it."""
        self.config = config.load(self.root)
        self.git = Git(self.root, limit=Limit(self.config.checks.timeout))
        self.worktrees = Worktrees(self.git, self.home / "worktrees.lock")
        self.folder = Folder(self.root, self.config.dir, lambda: repository.tracked(self.git), self.home / "logs.lock")
        self.post = Post(self.common, self.config.messages)
        # Some tools fail below a folder whose name begins with a dot.
        beside = self.config.worktrees.dir or f"../{re.sub(r'^[.]', 'dot-', self.root.name)}.worktrees"
        self.lanes_folder = (self.root / Path(beside).expanduser()).resolve()
        self.standing = Standing(self.git, self.common, self.config, self.state)
        self.upstream = Upstream(self.git, self.folder)
        self.landed_todos = LandedTodos(self.standing, self.upstream)
        self.build_folders_note = self.home / "build-folders.json"
        vars(self).pop("style", None)  # it is a cached property
        self.style_error: HandoffError | None = None
        self._planned: tuple[list[object], Plan] | None = None

    @property
    def state(self) -> State:
        return self.journal.state

    @property
    def is_in_lane(self) -> bool:
        """Whether the command was started in a worktree of ours."""
        return is_scratch(self.here) or any(lane.worktree == self.here for lane in self.state.lanes.values())

    @cached_property
    def style(self) -> Style:
        """That of the takeover under way. Otherwise the hook is asked, once."""
        if (
            not self.state.ended
            and self.state.began.style
            and self.state.began.style.prefix.startswith(self.config.commit_prefix)
        ):
            return self.state.began.style
        try:
            return subjects.choose(self.git, self.config)
        except HandoffError as error:
            self.style_error = error
            return subjects.likely(self.git, self.config)

    def require_style(self) -> None:
        """Raises if the `commit-msg` hook would refuse our commits."""
        if self.style and self.style_error:
            raise self.style_error

    @cached_property
    def hooks_folder(self) -> Path:
        return repository.git_path(self.git, "hooks")

    @property
    def remote(self) -> Remote | None:
        """Where work lands by pull request, if it does."""
        return self.remote_named(self.standing.remote) if self.standing.remote else None

    def remote_named(self, name: str) -> Remote:
        return Remote(self.git, name, self.home / "remote.lock")

    def logs(self) -> Logs:
        return self.seen().logs

    def seen(self) -> Seen:
        """The logs on disk, with the results that the target has and they lack."""
        logs = self.folder.logs()
        seen = Seen(logs, [], [])
        target = self.target() if logs.open or self.standing.remote else ""
        if not (target and (tip := self.standing.tip(target))):
            return seen
        if self.standing.remote:
            closed = [lane.closed_as for lane in self.lanes() if lane.closed_as and lane.closed_as not in logs.done]
            seen = self.upstream.see(logs, tip, closed)
        return self.landed_todos.see(seen, target, tip)

    def plan(self) -> Plan:
        return self.look().plan

    def look(self) -> Look:
        """The plan is the same object for as long as no log changes, and git says the same."""
        # The tip is read last: what the journal or a log calls landed is on the target before they say so.
        (logs, behind, _), lanes, target = self.seen(), self.lanes(), self.target()
        merged = [lane for lane in lanes if lane.phase in LANDED or lane.phase == "undone"]
        tip = self.standing.tip(target) if target else ""
        landed = self.standing.landed(merged, {target: tip})
        holds = self.standing.holds(logs, lanes, landed, target, tip)
        pull = tr(
            "has entries on {remote}/{target} that your copy of its log lacks",
            remote=self.standing.remote,
            target=target,
        )
        holds = {name: Hold(pull, tr("pull, then run again")) for name in behind} | holds
        read: list[object] = [*logs.open.values(), logs.done]
        known = self._planned
        if known is None or list(map(id, known[0])) != list(map(id, read)) or known[1].holds != holds:
            known = self._planned = read, planning.make(logs.open, logs.done, holds)
        return Look(known[1], target, tip, landed)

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
            raise UsageError(
                tr("`{topic}` has no lane yet", topic=topic), tr("`takeover next` opens the lanes that are due")
            )
        known = [*self.state.latest, *self.folder.logs().open]
        raise UsageError(
            tr("there is no topic `{topic}` in {root}", topic=topic, root=self.root),
            nearest(topic, known, tr("`takeover status` lists the lanes")),
        )

    def lanes(self) -> list[Lane]:
        """Every lane, oldest first, in a list that other threads do not change."""
        with self.journal.guard:
            return list(self.state.lanes.values())

    def send_back(self, lane: Lane, back: Returned) -> None:
        self.journal.record(*send_back(self.config.run.attempts, lane, back))

    def has_mail(self, topic: str) -> bool:
        """Whether its lane has a message from the person that nobody has read."""
        return any(message.sender == PERSON for message in self.post.peek(lane_name(topic)))

    def mailed_questions(self) -> list[Ask]:
        """What agents have asked the person by message."""
        topics = {lane_name(topic): [topic] for topic in self.state.latest}
        return [
            Ask(
                id=message.id,
                text=tr("{sender} asks: {text}", sender=message.sender, text=message.text),
                topics=topics.get(message.sender, []),
            )
            for message in self.post.questions()
        ]

    def target(self, given: str = "") -> str:
        """Where work lands. Empty when nothing says which branch it is."""
        given = given or self._chosen
        if not self.state.ended and (self.state.busy or not given):
            return self.state.began.target
        if given or self.config.target:
            return given or self.config.target
        # In a team, the branch that is checked out is seldom the one that pull requests go to.
        default = self.config.remote and repository.default_branch(self.git, self.config.remote)
        return default or repository.current_branch(self.git)

    def look_back(self) -> None:
        """For a command that only shows things: speak of the latest takeover's target, unless new work waits."""
        state, self._chosen = self.state, ""
        if state.ended and state.began.target and not self.config.target:
            latest = state.latest
            waiting = (
                log
                for name, log in self.folder.logs().open.items()
                if name not in latest or not latest[name].awaits_retry
            )
            if all(log.draft for log in waiting) and self.standing.tip(state.began.target):
                self._chosen = state.began.target

    def require_target(self, given: str = "") -> str:
        repository.require_commit(self.git)
        self._chosen = ""
        target = self.target(given)
        if given and given != target:
            raise UsageError(
                tr("a takeover onto {target} is under way", target=target),
                tr("let it finish, or `takeover abandon` its lanes"),
            )
        if not target:
            raise UsageError(tr("HEAD is detached, so there is no branch to land on"), tr("name one with --target"))
        if self.standing.remote != self.config.remote:
            hint = tr("let it finish with the old [land], or `takeover abandon` its lanes")
            raise UsageError(tr("[land] in {file} has changed, and a takeover is under way", file=config.FILE), hint)
        if self.remote:
            self.remote.url()
        elif not repository.tip(self.git, target):
            hint = nearest(target, repository.branches(self.git), tr("name a local branch with --target"))
            raise UsageError(tr("there is no branch `{target}` to land on", target=target), hint)
        began = self.state.began
        if self.state.busy and began.checks != self.config.checks and self.root == Path(began.checkout):
            self._refuse_other_branch(began.branch)
        if self.state.ended and not (given or self.config.target):
            self._refuse_unfinished_branch(target)
        self._chosen = target
        return target

    def make_lanes_folder(self) -> None:
        """Inside a checkout, such as the one around a submodule, `git add -A` would take the lanes for its own."""
        if not self.lanes_folder.exists():
            try:
                self.lanes_folder.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                example = f'dir = "~/worktrees/{self.root.name}"'
                hint = tr(
                    "name another folder under [worktrees] in {file}, such as {example}",
                    file=config.FILE,
                    example=example,
                )
                raise HandoffError(
                    tr(
                        "the folder for worktrees, {lanes_folder}, cannot be made: {strerror}",
                        lanes_folder=self.lanes_folder,
                        strerror=error.strerror,
                    ),
                    hint,
                ) from None
            if any((folder / ".git").exists() for folder in self.lanes_folder.parents):
                (self.lanes_folder / ".gitignore").write_text("*\n")

    def remove_lanes_folder(self) -> None:
        """It stays if Claude Code is given access to it, since that ignores a folder that is missing when it starts."""
        with suppress(OSError):
            if os.fsencode(f'{self.lanes_folder.name}"') in (self.root / ".claude/settings.json").read_bytes():
                return
        with suppress(OSError):
            if [path.name for path in self.lanes_folder.iterdir()] == [".gitignore"]:
                (self.lanes_folder / ".gitignore").unlink()
            self.lanes_folder.rmdir()

    def scratch(self, name: str) -> Path:
        return self.lanes_folder / f"{SCRATCH}{name}"

    def clean_worktrees(self) -> list[Path]:
        """Those that checks have run in."""
        return list(self.lanes_folder.glob(f"{SCRATCH}checks-*"))

    def transcript(self, calling: Calling) -> Path:
        return self.home / "calls" / f"{calling.job}-{calling.tree.mark[:6]}"

    def _refuse_other_branch(self, branch: str) -> None:
        """A user who edits the checks means it. One who checks out a branch with other checks hardly does."""
        if branch and repository.current_branch(self.git) != branch:
            message = tr(
                "the takeover began on {branch}, and what is checked out now has other [checks] in {file}",
                branch=branch,
                file=config.FILE,
            )
            raise WaitingError(message, tr("switch back to {branch}, then run the same command again", branch=branch))

    def _refuse_unfinished_branch(self, target: str) -> None:
        for name, topic in self.plan().topics.items():
            if topic.log.branch == target and topic.status not in ("finished", "draft"):
                if (default := repository.default_branch(self.git)) not in (target, ""):
                    message = tr(
                        "{name} names {target}, the branch checked out, as unfinished work", name=name, target=target
                    )
                    raise UsageError(
                        message,
                        tr(
                            "say where work lands: --target {default}, or --target {target}",
                            default=default,
                            target=target,
                        ),
                    )
                return

    def _checkout(self, state: State, *, follow: bool) -> Path:
        """The journal may name a checkout that has moved since, or the original of which this is a copy."""
        noted = Path(state.began.checkout or self.here)
        if noted == self.here or not (self.is_in_lane or (follow and not state.ended)):
            return self.here
        if (found := repository.location(Git(noted))) and (found.root, found.common) == (noted, self.common):
            return noted
        if self.is_in_lane:
            raise UsageError(
                tr("the checkout of this takeover is no longer {noted}", noted=noted),
                tr("run `takeover next` where it is now"),
            )
        return self.here

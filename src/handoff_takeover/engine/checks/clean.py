"""Running commands on any commit in a clean worktree. A pass is remembered, so no code is tested twice."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from itertools import count

from handoff_takeover import files
from handoff_takeover.engine.checks import commands, setup
from handoff_takeover.engine.context import Takeover
from handoff_takeover.engine.journal import events as e
from handoff_takeover.engine.journal.lane import Lane
from handoff_takeover.git import repository, worktrees
from handoff_takeover.git.runner import GitError

CHECK_OUT = " ".join(["git", *worktrees.CHECK_OUT])
_MOST_KEPT = 2000  # each is an argument to git


class Place:
    """One scratch worktree. It is reused, so that what `setup` makes there is paid for once."""

    def __init__(self, takeover: Takeover, name: str, lane: Lane | None = None) -> None:
        self.takeover = takeover
        self.name = name
        self.lane = lane  # its commands are ended when this lane is given up
        self.folder = takeover.ws.scratch(name)
        self.port = 0
        self.commit = ""  # the one that it is ready at

    def run(self, commit: str, wanted: Iterable[str], *starting: e.Event) -> list[e.CheckResult]:
        """Run the `wanted` commands until one fails. `starting` is recorded if anything has to run."""
        takeover, ran = self.takeover, list[e.CheckResult]()
        for command in dict.fromkeys(filter(None, wanted)):
            if (key := takeover.ws.standing.pass_key(commit, command)) in takeover.state.passed:
                ran.append(e.CheckResult(command))
                continue
            if self.commit != commit:
                takeover.record(*starting)
                if broken := self.prepare(commit):
                    return [*ran, broken]
            with takeover.e2e if command == takeover.config.checks.e2e else nullcontext():
                ran.append(commands.run(takeover, command, self.folder, "", self.port, self.lane))
            if ran[-1].status != 0:
                break
            takeover.record(e.Passed(key))
        return ran

    def prepare(self, commit: str) -> e.CheckResult | None:
        """Returns what failed. What `setup` made stays. What a check built goes: it could hide a missing source."""
        ws = self.takeover.ws
        note, self.commit = ws.home / f"{self.name}.json", ""
        self.port = commands.free_port(self.folder, commands.ports_in_use(ws))
        try:
            setup.scratch_worktree(ws, self.name, commit, json.loads(note.read_bytes()) if note.exists() else ())
        except GitError as error:  # it may be one lane's fault, so it counts as a failure and a candidate is halved
            output = ws.home / "output" / f"checkout-{commit[:12]}.log"
            files.replace(output, error.output.encode(errors="replace"))
            return e.CheckResult(CHECK_OUT, 1, output=str(output))
        broken = e.failure(setup.set_up(self.takeover, self.folder, "", self.port, self.lane))
        if ws.config.checks.setup:
            made = [path for kind, path in repository.dirty(ws.git.at(self.folder), ignored=True) if kind == "!!"]
            files.replace(note, json.dumps(made[:_MOST_KEPT]).encode())
        else:
            note.unlink(missing_ok=True)
        self.commit = "" if broken else commit
        return broken


@contextmanager
def spare_worktree(takeover: Takeover, lane: Lane | None) -> Iterator[Place]:
    """One that no other lane is using. It is made only if something runs in it."""
    with takeover.ws.journal.guard:
        name = next(name for number in count(1) if (name := f"spare-{number}") not in takeover.in_use)
        takeover.in_use.add(name)
    try:
        yield Place(takeover, name, lane)
    finally:
        takeover.in_use.discard(name)

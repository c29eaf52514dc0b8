"""What the user does between two runs: moves the target at random, and follows the screen's advice."""

import random
import re
import shlex
import shutil
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from subprocess import CalledProcessError
from typing import Any

from handoff_takeover.processes import working_in
from soaking.shop import Shop, git, is_green

ACTS = ["commit", "reset", "pull --rebase", "pull a bad commit", "retry", "restore a log"]
MOST_REWRITES = 3  # in one repository, so that its takeover ends


class User:
    def __init__(self, shop: Shop, seed: str, look: Callable[[], object]) -> None:
        """`look` is called when a view of the status is most likely to be wrong."""
        self.shop, self.look, self.chance = shop, look, random.Random(f"{seed} user")
        self.did: Counter[str] = Counter()
        self.taken_away: Counter[str] = Counter()  # how often each topic's landing was
        self.rewrites = 0
        self.teammate = shop.folder / "teammate"
        self.pulled: list[str] = []  # the teammate's commits

    def act(self) -> None:
        """Perhaps do something. What git refuses, since it would overwrite uncommitted changes, is left undone."""
        roll = self.chance.random()
        if roll > 0.25 or (roll > 0.05 and (self.rewrites >= MOST_REWRITES or len(self.shop.moves("main")) < 2)):
            return
        deadline = time.monotonic() + 10
        while working_in(self.shop.root) and time.monotonic() < deadline:
            time.sleep(0.05)  # no person is faster than the last git command of the killed run
        try:
            (self._commit if roll <= 0.05 else self._reset if roll <= 0.16 else self._pull)()
        except Declined as error:
            self.shop.tell(f"# git refused the user: {error}")
        else:
            self.look()

    def follow(self, status: dict[str, Any]) -> bool:
        """Do what a run that has ended asks for, if this user's acts are the cause. Returns whether it asked."""
        lost = [problem["hint"] for problem in status["problems"] if problem["message"].startswith("its log is gone;")]
        for hint in lost:
            self.shop.git(*_command(hint, "git restore")[1:])
            self._record("restore a log", hint)
        if lost:
            return True
        missing = {lane["topic"] for lane in status["lanes"] if lane["state"] == "missing"}
        held = [need for need in status["needs"] if need["topic"] in missing and self.taken_away[need["topic"]]]
        for need in held:
            done = self.shop.takeover(*_command(need["hint"], "takeover retry")[1:])
            self._record("retry", f"{need['topic']}\n{done.stdout}{done.stderr}")
            done.check_returncode()
        return bool(held)

    def _record(self, act: str, detail: str) -> None:
        self.did[act] += 1
        self.shop.tell(f"# the user, at line {self.shop.progress()} of the journal: {act}: {detail}")

    def _commit(self) -> None:
        """On the branch that is checked out. The lock file is the one that `setup` rewrites in every lane."""
        name = self.chance.choice(["deps.lock", "diary.txt"])
        self.shop.write(name, f"version {self.did['commit']}\n")
        self.shop.git("add", name)
        self.shop.git("commit", "-qm", f"Edit {name}, {self.did['commit']}", "--only", name)
        self._record("commit", name)

    def _reset(self) -> None:
        """To a commit that main once ended in: a flattened history also has half-done ones."""
        shop = self.shop
        once = {new for _, new, _ in shop.moves("main")} | set(self.pulled)
        earlier = [commit for commit in shop.git("rev-list", "--first-parent", "main").split()[1:] if commit in once]
        if not (earlier := [commit for commit in earlier[:4] if is_green(shop.files(commit))]):
            raise Declined("there is nothing to go back to")
        commit, had = self.chance.choice(earlier), topics_in(shop.files("main"))
        self._move(commit)
        gone = had - topics_in(shop.files(commit))
        self.taken_away.update(gone)
        self.rewrites += 1
        self._record("reset" if gone else "reset that leaves the landings", f"to {commit[:7]}, without {sorted(gone)}")

    def _pull(self) -> None:
        self.rewrites += 1
        if self.chance.random() < 0.3:
            self._push_from_teammate("broken")
            self._rebase()
            self._record("pull a bad commit", "and then its fix")
            self.look()
            git(self.teammate, "rm", "-q", "broken")
        self._push_from_teammate(f"news-{len(self.pulled)}.txt")
        self._rebase(is_urgent=not is_green(self.shop.files("main")))

    def _push_from_teammate(self, name: str) -> None:
        if not self.teammate.exists():
            git(self.shop.folder, "clone", "-qb", "release", "shop", "teammate")
        if name != "broken" and (self.teammate / "broken").exists():  # the user never got that commit
            git(self.teammate, "rm", "-q", "broken")
        (self.teammate / name).write_text("from a teammate\n")
        git(self.teammate, "add", name)
        git(self.teammate, "commit", "-qm", f"Add {name}")
        self.pulled.append(git(self.teammate, "rev-parse", "HEAD").strip())

    def _rebase(self, *, is_urgent: bool = False) -> None:
        """In a clone, since `--autostash` would unstage the user's staged work. After a conflict it is a merge."""
        shop, desk = self.shop, self.shop.folder / "desk"
        shutil.rmtree(desk, ignore_errors=True)
        git(shop.folder, "clone", "-q", "--shared", "-b", "main", "shop", "desk")
        act = "pull --rebase" if git(desk, "rev-list", "--merges", "main") else "pull with nothing to flatten"
        try:
            git(desk, "pull", "-q", "--rebase", str(self.teammate), "release")
        except CalledProcessError:
            git(desk, "rebase", "--abort")
            git(desk, "pull", "-q", "--no-rebase", "--no-edit", str(self.teammate), "release")
            act = "pull --no-rebase"
        shop.git("fetch", "-q", str(desk), "main")
        commit = _tip(desk)
        self._move(commit, is_urgent=is_urgent)
        self._record(act, f"to {commit[:7]}")

    def _move(self, commit: str, *, is_urgent: bool = False) -> None:
        """`switch -C` is `reset --keep`, except that what is staged stays staged."""
        try:
            if self.shop.is_away:
                self.shop.git("branch", "-f", "main", commit)
            else:
                self.shop.git("switch", "-qC", "main", commit)
        except CalledProcessError as error:
            if not is_urgent:
                raise Declined(error.stderr) from None
            # A builder has switched to main since the bad commit came, and main must not stay red.
            holder = re.search("checked out at '(.*)'", error.stderr)
            if not holder:
                raise
            git(Path(holder[1]), "switch", "-qC", "main", commit)


class Declined(Exception):
    pass


def topics_in(files: list[str]) -> set[str]:
    """The topics that have work among these files."""
    return {name.partition("/")[0] for name in files if "/round." in name}


def _tip(folder: Path) -> str:
    return git(folder, "rev-parse", "HEAD").strip()


def _command(hint: str, start: str) -> list[str]:
    if not (found := re.search(f"`({start} [^`]*)`", hint)):
        raise CalledProcessError(1, start, stderr=f"the screen does not name this command: {hint}")
    return shlex.split(found[1])

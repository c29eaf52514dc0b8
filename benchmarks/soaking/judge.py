"""What must be true of a takeover. The evidence is git and the agent's notes, never the takeover's journal."""

import re
import shutil
import subprocess
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from soaking.agent import KEY, LARGEST, OWN_BRANCHES
from soaking.shop import CHURN, E2E, LOGS, MINE, SETUP, TEST, USER, Shop, git, read
from soaking.user import User, topics_in


class Judge:
    def __init__(self, shop: Shop) -> None:
        self.shop, self.clone = shop, shop.folder / "clone"
        self.faults: list[str] = []
        self.claims: Counter[str] = Counter()  # those of `takeover status` that were checked
        self.called_green: set[str] = set()

    def look(self) -> dict[str, Any]:
        """Notice `takeover status` to its word. A run may be going on, so any tip that main had meanwhile will do."""
        shop, first = self.shop, len(self.shop.moves("main")) - 1
        status = shop.status()
        tip, files = status["tip"], shop.files(status["tip"])
        closed = {topic["name"] for topic in status["topics"] if topic["status"] == "closed"}
        closed |= {lane["topic"] for lane in status["lanes"] if lane["state"] in ("landed", "closed")}
        absent = sorted({path for path, _ in self._built() if path.partition("/")[0] in closed and path not in files})
        self.claims.update(looks=1, green=int(status["health"] == "green"), closed=len(closed))
        if status["health"] == "green":
            self.called_green.add(tip)
        self.faults += _failed(
            {
                f"status spoke of {tip[:7]}, not of the tip": tip in [new for _, new, _ in shop.moves("main")[first:]],
                f"status said closed, and {tip[:7]} lacks {absent}": not absent and closed <= topics_in(files),
            }
        )
        return status

    def conclude(self, user: User, status: dict[str, Any]) -> None:
        """Once the takeover has ended. `status` is what it says then."""
        git(self.shop.folder, "clone", "-q", "--no-local", "-b", "main", "shop", "clone")
        tips = sorted({new for _, new, _ in self.shop.moves("main")})
        git(self.clone, "fetch", "-q", "origin", *tips)  # with those that the user took away
        self.faults += self._in_fresh_clones(tips)
        for faults in (self._target(), self._landings(user), self._history(tips), self._surroundings(user, status)):
            self.faults += faults

    def _in_fresh_clones(self, tips: list[str]) -> Iterator[str]:
        """Every commit that main has pointed at must pass, except the bad ones that the user has pulled."""
        ours = {new for _, new, who in self.shop.moves("main") if who != USER}
        fresh = self.shop.folder / "fresh"
        for tip in tips:
            git(self.shop.folder, "clone", "-q", "--shared", "--no-checkout", "clone", "fresh")
            git(fresh, "checkout", "-q", tip)
            done = subprocess.run(f"({SETUP}) && ({TEST}) && ({E2E})", shell=True, cwd=fresh, capture_output=True)
            shutil.rmtree(fresh)
            self.claims["fresh clones"] += 1
            if done.returncode and tip in self.called_green:
                yield f"status called the red {tip[:7]} green"
            elif done.returncode and (tip in ours or "broken" not in _files(self.clone, tip)):
                yield f"main was red at {tip[:7]}"

    def _built(self) -> list[tuple[str, str]]:
        return [tuple(line.split()) for line in read(self.shop.notes / "built").split("\n")[:-1]]

    def _target(self) -> Iterator[str]:
        shop, built = self.shop, self._built()
        lost = [path for path, line in built if line not in read(self.clone / path).split()]
        done = shop.root / LOGS / "done"
        landed = {path.parent.name for path in self.clone.glob(f"{LOGS}/done/*/log.md")}
        marks = {t: "".join(re.findall(r"\[(.)\] T1", read(done / t / "log.md"))) for t in shop.topics}
        unticked = [topic for topic in shop.topics if not re.fullmatch("( x)+", marks[topic])]  # an undo unticks
        shared = sorted(topic for topic in shop.topics if topic.startswith("shared"))
        joined = sorted(topic for topic in shop.topics if topic.startswith(("plain", "rejected")))
        return _failed(
            {
                f"main has the logs {sorted(landed)}": landed == set(shop.topics) - {shop.unformatted},
                "a log is left open on main": [path.name for path in (self.clone / LOGS).iterdir()] == ["done"],
                "the attached secret was lost": KEY in read(done / shop.with_secret / ".env"),
                "a topic has no work on main": topics_in(_files(self.clone, "main")) == set(shop.topics),
                f"a builder's work was lost: {lost}": not lost,
                "a side of a conflict was lost": read(self.clone / "shared.txt").split() == shared,
                "a side of a joint was lost or doubled": sorted(read(self.clone / "joined.txt").split()) == joined,
                "a finished round was built again": len(built) == len(set(built)),
                f"a log is not in done/, ticked once for each landing: {unticked}": not unticked,
                "a log is left open": [path.name for path in done.parent.iterdir()] == ["done"],
            }
        )

    def _landings(self, user: User) -> Iterator[str]:
        """Each move of main that was not the user's."""
        landed: Counter[str] = Counter()
        for old, new in ((old, new) for old, new, who in self.shop.moves("main") if who != USER):
            yield from _failed(
                {
                    f"main dropped a commit at {new[:7]}": not git(self.clone, "rev-list", old, f"^{new}"),
                    f"handoff.toml changed at {new[:7]}": git(self.clone, "show", f"{new}:handoff.toml")
                    == self.shop.config,
                }
            )
            form = "--format=%H %(trailers:key=Handoff,valueonly,separator=%x20)"
            for line in git(self.clone, "log", "--first-parent", form, f"{old}..{new}").splitlines():
                commit, _, topic = line.partition(" ")
                if not topic:
                    changed = git(self.clone, "diff", "--name-only", f"{commit}^", commit).splitlines()
                    if not all(path.startswith(f"{LOGS}/") for path in changed):
                        yield f"{commit[:7]} put code on main without a landing"
                    continue
                landed[topic] += 1
                there = topics_in(_files(self.clone, f"{commit}^"))
                if topic in there:
                    yield f"{topic} landed again at {commit[:7]}, though it was there"
                if absent := set(self.shop.needs[topic]) - there:
                    yield f"{topic} landed at {commit[:7]} without {sorted(absent)}"
        for topic in self.shop.topics:
            if landed[topic] != 1 + user.taken_away[topic]:
                yield f"{topic} landed {landed[topic]} times, and was taken away {user.taken_away[topic]} times"

    def _history(self, tips: list[str]) -> Iterator[str]:
        """Every file of every commit that was ever on main."""
        form = "--batch-check=%(objecttype) %(objectname) %(objectsize) %(rest)"
        listing = git(self.clone, "cat-file", form, stdin=git(self.clone, "rev-list", "--objects", *tips))
        objects = [line.split(" ", 3) for line in listing.splitlines()]
        blobs = {name: int(size) for kind, name, size, _ in objects if kind == "blob"}
        small = "".join(f"{name}\n" for name, size in blobs.items() if size <= LARGEST)
        text = git(self.clone, "cat-file", "--batch", stdin=small)
        found = {
            "a key": KEY in text,
            "node_modules": any("node_modules" in path for *_, path in objects),
            "a large file": max(blobs.values()) > LARGEST,
            "what setup churned": CHURN in text,
            "a worktree's path": f"{self.shop.root}.worktrees" in text,
        }
        return (f"{what} is in the history" for what, is_there in found.items() if is_there)

    def _surroundings(self, user: User, status: dict[str, Any]) -> Iterator[str]:
        shop, theirs = self.shop, ["release", "mine"] if self.shop.is_away else ["release"]
        changed = [line[3:] for line in shop.git("status", "--porcelain", "--ignored").splitlines()]
        kept_out = (f"{LOGS}/done/{shop.unformatted}/", f"{LOGS}/done/{shop.with_secret}/.env")
        changed = [path for path in changed if not path.startswith(f"{LOGS}/" if shop.is_away else kept_out)]
        branches = set(shop.git("branch", "--format=%(refname:short)").split())
        left = {name for name in branches - {"main", *theirs} if not name.startswith(OWN_BRANCHES)}
        if user.rewrites:  # a branch with commits that the user dropped stays, and its work goes on in another
            left &= {lane["branch"] for lane in status["lanes"]}
        crashes = read(shop.notes / "crashed").strip()
        return _failed(
            {
                "two agents were in one worktree": not read(shop.notes / "doubled"),
                f"the agent could not do its part: {crashes}": not crashes,
                "the user's uncommitted work changed": shop.uncommitted() == shop.before,
                "the user's stash is gone": shop.stash in shop.git("stash", "list", "--format=%H"),
                "a branch of the user's moved": branches.issuperset(theirs)
                and all(who == USER or old == new for name in theirs for old, new, who in shop.moves(name)),
                f"something else is uncommitted: {sorted(set(changed) - set(MINE))}": sorted(changed) == sorted(MINE),
                f"a branch is left: {sorted(left)}": not left,
                "a worktree is left": shop.git("worktree", "list").count("\n") == 1,
                "the worktrees' folder is left": not shop.root.with_name("shop.worktrees").exists(),
            }
        )


def _files(repository: Path, commit: str) -> list[str]:
    return git(repository, "ls-tree", "-r", "--name-only", commit).splitlines()


def _failed(holds: dict[str, bool]) -> Iterator[str]:
    return (fault for fault, is_fine in holds.items() if not is_fine)

"""SIGKILL real takeovers at random moments, in checkouts full of uncommitted work, and check that nothing is lost.

Each repository gets random handoffs: some conflict, some fail their tests or their review at first, and two pass
alone but fail together. `takeover run` is killed and started again until it finishes. Exits 1 on any fault, and keeps
that repository. The seed fixes the handoffs and the delays, but not how processes interleave.
"""

import argparse
import json
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

TAKEOVER = Path(sys.executable).with_name("takeover")
PATIENCE = 300  # seconds for one run
KINDS = ["plain", "rejected", "red", "shared", "shared", "clash", "clash"]
TEST = 'sleep 0.05; test ! -e broken && test "$(ls | grep -c flag$)" -lt 2'
AGENT = """
import fcntl, json, os, random, sys, time
from pathlib import Path

notes = Path(sys.argv[1])
role, topic, attempt = (os.environ[f"HANDOFF_{name}"] for name in ("ROLE", "TOPIC", "ATTEMPT"))
kind = topic.split("-")[0]

def note(name, line):
    with open(notes / name, "a") as file:
        print(line, file=file)

lock = open(notes / f"{Path.cwd().name}.lock", "w")
try:
    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
except BlockingIOError:
    note("doubled", topic)
time.sleep(random.uniform(0, 0.8))
if role == "builder":
    with open(f"{topic}.txt", "a") as file:
        print(attempt, file=file)
    if kind == "red":
        Path("broken").touch() if attempt == "1" else Path("broken").unlink(missing_ok=True)
    if kind == "shared":
        names = {line for line in Path("shared.txt").read_text().splitlines() if line.startswith("shared")}
        Path("shared.txt").write_text("".join(f"{name}\\n" for name in sorted(names | {topic})))
    if kind == "clash":
        Path(f"{topic}.flag").touch() if attempt == "1" else Path(f"{topic}.flag").unlink(missing_ok=True)
    note("built", f"{topic} {attempt}")
else:
    verdict = "changes" if (kind, attempt) == ("rejected", "1") else "approve"
    Path(os.environ["HANDOFF_REPLY"]).write_text(json.dumps({"verdict": verdict, "findings": ["look again"]}))
"""
MINE = ["staged.txt", "unstaged.txt", "added.txt", "untracked.txt", "ignored.env"]


class Trial:
    """One repository, taken over to the end."""

    def __init__(self, folder: Path, chance: random.Random) -> None:
        self.folder, self.root, self.chance = folder, folder / "shop", chance
        self.journal = self.root / ".git/handoff/journal.jsonl"
        self.topics = [f"{kind}-{number}" for number, kind in enumerate(chance.sample(KINDS, len(KINDS)))]
        self.root.mkdir(parents=True)
        self.git("init", "-q", "-b", "main")
        (folder / "agent.py").write_text(AGENT)
        agent = json.dumps([sys.executable, "-S", str(folder / "agent.py"), str(folder)])
        config = f'[checks]\ntest = {json.dumps(TEST)}\n[run]\nagent = "soak"\nscout = "none"\n'
        self.write("handoff.toml", f"{config}[agents.soak]\ncommand = {agent}\n")
        for name in ("shared.txt", "staged.txt", "unstaged.txt"):
            self.write(name, "")
        self.write(".gitignore", "*.env\n")
        for number, topic in enumerate(self.topics):
            needs = [earlier for earlier in self.topics[:number] if chance.random() < 0.15]
            todos = f"### Todos\n- [ ] T1 Write the file\n  - files: `{topic}.txt`\n"
            self.write(f"docs/handoffs/{topic}/log.md", f"---\ndepends_on: {json.dumps(needs)}\n---\n{todos}")
            if number == len(self.topics) - 2:  # the last log stays untracked
                self.git("add", "-A")
                self.git("commit", "-qm", "Start")
        for name in MINE:
            self.write(name, f"my {name}\n")
        self.git("add", "staged.txt", "added.txt")
        self.write("staged.txt", "edited again after staging\n")
        self.before = self.uncommitted()

    def git(self, *args: str) -> str:
        return subprocess.run(["git", *args], cwd=self.root, check=True, capture_output=True, text=True).stdout

    def write(self, path: str, text: str) -> None:
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(text)

    def uncommitted(self) -> list[str]:
        status = self.git("status", "--porcelain", "--ignored", "--", *MINE)
        return [status, self.git("ls-files", "--stage", "--", *MINE), *(read(self.root / name) for name in MINE)]

    def lines(self) -> list[str]:
        return read(self.journal).split("\n")[:-1]

    def run(self, *, kill: bool) -> int:
        """The kill comes a random time after a random amount of progress, so that a slow machine gets on too."""
        goal, delay = len(self.lines()) + self.chance.randrange(12), self.chance.uniform(0, 0.15)
        deadline = time.monotonic() + PATIENCE
        with open(self.folder / "output", "ab") as output:
            process = subprocess.Popen(
                [TAKEOVER, "run", "--yes"],
                cwd=self.root,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        try:
            while process.poll() is None and time.monotonic() < deadline:
                if kill and len(self.lines()) >= goal:
                    time.sleep(delay)
                    process.kill()
                    process.wait()
                time.sleep(0.01)
        finally:
            process.terminate()  # does nothing unless it hangs, or this script is interrupted
        return process.wait()

    def last_event(self) -> str:
        return json.loads(self.lines()[-1])["events"][-1]["event"] if self.lines() else "nothing"

    def faults(self) -> list[str]:
        landed = self.git("log", "--first-parent", "--format=%(trailers:key=Handoff,valueonly)", "main").split()
        tips = self.git("reflog", "--format=%H", "main").split()
        trees = [self.git("ls-tree", "--name-only", tip).split() for tip in tips]
        built = read(self.folder / "built").splitlines()
        kept = [f"{topic} {line}" for topic in self.topics for line in read(self.root / f"{topic}.txt").split()]
        logs = [read(self.root / f"docs/handoffs/done/{topic}/log.md") for topic in self.topics]
        shared = sorted(topic for topic in self.topics if topic.startswith("shared"))
        changed = [line[3:] for line in self.git("status", "--porcelain", "--ignored").splitlines()]
        holds = {
            "a topic did not land exactly once": sorted(landed) == sorted(self.topics),
            "main was red": not any("broken" in t or sum(name.endswith("flag") for name in t) > 1 for t in trees),
            "main dropped a commit": set(tips) <= set(self.git("rev-list", "main").split()),
            "a builder's work was lost": sorted(kept) == sorted(built),
            "a side of a conflict was lost": read(self.root / "shared.txt").split() == shared,
            "a finished round was built again": len(built) == len(set(built)),
            "two agents were in one worktree": not read(self.folder / "doubled"),
            "a log is not in done/, ticked once": all(log.count("[x] T1") == 1 for log in logs),
            "the user's uncommitted work changed": self.uncommitted() == self.before,
            "something else is uncommitted": sorted(changed) == sorted(MINE),
            "a branch is left": self.git("branch", "--format=%(refname:short)").split() == ["main"],
            "a worktree is left": self.git("worktree", "list").count("\n") == 1,
            "the worktrees' folder is left": not self.root.with_name("shop.worktrees").exists(),
        }
        return [fault for fault, fine in holds.items() if not fine]


def read(path: Path) -> str:
    return path.read_text() if path.exists() else ""


def isolate(home: Path) -> None:
    (home / ".gitconfig").write_text("[user]\nname = Soak\nemail = soak@localhost\n")
    path = os.environ["PATH"]
    os.environ.clear()
    os.environ.update(PATH=path, HOME=str(home), LANG="C.UTF-8", GIT_CONFIG_NOSYSTEM="1")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200, help="how many SIGKILLs (default: 200)")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6), help="default: a random one")
    options = parser.parse_args()
    home, started = Path(tempfile.mkdtemp(prefix="handoff-soak-")).resolve(), time.monotonic()
    isolate(home)
    kills: Counter[str] = Counter()
    trials = faulty = 0
    while kills.total() < options.kills:
        trials += 1
        trial = Trial(home / str(trials), random.Random(f"{options.seed} {trials}"))
        while (code := trial.run(kill=kills.total() < options.kills)) == -signal.SIGKILL:
            kills[trial.last_event()] += 1
        faults = [f"the last run exited {code}"] * bool(code) + trial.faults()
        verdict = f"{'; '.join(faults)} (kept in {trial.folder})" if faults else "ok"
        print(f"repository {trials}, {kills.total()} kills so far: {verdict}", flush=True)
        faulty += bool(faults)
        if not faults:
            shutil.rmtree(trial.folder)
    print("Last event before each kill:", ", ".join(f"{name} {count}" for name, count in kills.most_common()))
    print(
        f"{kills.total()} SIGKILLs, {trials} repositories, {trials * len(KINDS)} topics, {faulty} with faults "
        f"(seed {options.seed}, {time.monotonic() - started:.0f} s)"
    )
    if not faulty:
        shutil.rmtree(home)
    return int(bool(faulty))


if __name__ == "__main__":
    sys.exit(main())

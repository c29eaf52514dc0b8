"""A repository with random handoffs and uncommitted work, and the `takeover` commands that are run in it."""

import json
import os
import random
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from soaking.agent import KEY

TAKEOVER = Path(sys.executable).with_name("takeover")
PATIENCE = 300  # seconds for one run
KINDS = ["plain", "rejected", "red", "unsound", "shared", "shared", "clash", "clash"]
CHURN = "churned by setup"
SETUP = (
    f"printf '%s by setup\\n' {CHURN.split()[0]} > deps.lock && ln -sfn ../../packages node_modules && mkdir -p build"
)
# As with CMake: `setup` makes build/, `test` builds into it, and `e2e` runs what was built.
TEST = 'sleep 0.05; test ! -e broken && test "$(ls | grep -c flag$)" -lt 2 && sh markdown.sh && ls > build/app'
E2E = "grep -q handoff.toml build/app && ! grep -q '^unsound$' build/app"
# As a formatter would have it: a blank line below each heading, and no space at the end of a line.
MARKDOWN_CHECK = """find . -name '*.md' -exec awk '
    FNR == 1 { heading = 0 }
    / $/ || (heading && NF) { print FILENAME ":" FNR ": not formatted"; bad = 1 }
    { heading = /^#+ / }
    END { exit bad }' {} +
"""
LOGS = "docs/handoffs"
MINE = ["staged.txt", "unstaged.txt", "added.txt", "untracked.txt", "ignored.env"]
USER = "User"  # the committer's name tells in a reflog who moved the branch


def git(folder: Path, *args: str, stdin: str = "") -> str:
    env = os.environ | {"GIT_COMMITTER_NAME": USER, "GIT_OPTIONAL_LOCKS": "0"}
    done = subprocess.run(["git", *args], cwd=folder, env=env, input=stdin, check=True, capture_output=True, text=True)
    return done.stdout


def read(path: Path) -> str:
    return path.read_text() if path.exists() else ""


def is_green(files: list[str]) -> bool:
    """What `TEST` and `E2E` say of a tree with these files, if its Markdown is formatted."""
    return "broken" not in files and "unsound" not in files and sum(name.endswith("flag") for name in files) < 2


class Shop:
    def __init__(self, folder: Path, seed: str) -> None:
        self.folder, self.root, self.notes = folder, folder / "shop", folder / "notes"
        self.chance = chance = random.Random(seed)
        self.journal = self.root / ".git/handoff/journal.jsonl"
        self.topics = [f"{kind}-{number}" for number, kind in enumerate(chance.sample(KINDS, len(KINDS)))]
        self.needs = {
            topic: [earlier for earlier in self.topics[:number] if chance.random() < 0.15]
            for number, topic in enumerate(self.topics)
        }
        self.is_away = chance.random() < 0.3  # the user is on another branch, so a builder can switch to main
        for path in (self.root, self.notes, folder / "packages"):
            path.mkdir(parents=True)
        self._commit_project(seed)
        self.git("branch", "release")
        if self.is_away:
            self.git("switch", "-qc", "mine")
            (self.notes / "away").touch()
        self.write("unstaged.txt", "put by for later\n")
        self.git("stash", "-q")
        self.stash = self.git("rev-parse", "stash").strip()
        for topic in self.topics[::3]:  # these stay untracked, so a reset can take their only copy
            self._write_log(topic)
        self.unformatted = self.topics[3]  # this log would turn main red
        self._write_log(self.unformatted, after_heading="")
        self.with_secret = self.topics[chance.choice([0, 1])]
        self.write(f"{LOGS}/{self.with_secret}/.env", f"AWS_ACCESS_KEY_ID={KEY}\n")
        for name in MINE:
            self.write(name, f"my {name}\n")
        self.git("add", "staged.txt", "added.txt")
        self.write("staged.txt", "edited again after staging\n")
        self.before = self.uncommitted()

    def _commit_project(self, seed: str) -> None:
        self.git("init", "-q", "-b", "main")
        agent = [sys.executable, "-S", str(Path(__file__).with_name("agent.py")), str(self.notes), seed]
        self.config = (
            ('target = "main"\n' if self.is_away else "")
            + f"[checks]\nsetup = {json.dumps(SETUP)}\ntest = {json.dumps(TEST)}\ne2e = {json.dumps(E2E)}\n"
            + f'[run]\nagent = "soak"\nscout = "none"\nattempts = 4\n[agents.soak]\ncommand = {json.dumps(agent)}\n'
        )
        self.write("handoff.toml", self.config)
        for name in ("joined.txt", "staged.txt", "unstaged.txt", "deps.lock", *(f"{t}/README" for t in self.topics)):
            self.write(name, "")
        self.write("shared.txt", "nobody\n")  # each lane replaces this line, which is a true conflict
        self.write(".gitignore", "ignored.env\nbuild/\n")
        self.write("markdown.sh", MARKDOWN_CHECK)
        for topic in self.topics[1::3] + self.topics[2::3]:
            self._write_log(topic)
        self.git("add", "-A")
        self.git("commit", "-qm", "Start")

    def _write_log(self, topic: str, after_heading: str = "\n") -> None:
        todos = f"### Todos\n{after_heading}- [ ] T1 Write the files\n  - files: `{topic}/`\n"
        self.write(f"{LOGS}/{topic}/log.md", f"---\ndepends_on: {json.dumps(self.needs[topic])}\n---\n{todos}")

    def git(self, *args: str) -> str:
        return git(self.root, *args)

    def write(self, path: str, text: str) -> None:
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(text)

    def files(self, commit: str) -> list[str]:
        return self.git("ls-tree", "-r", "--name-only", commit).splitlines()

    def moves(self, branch: str) -> list[tuple[str, str, str]]:
        """Its reflog, oldest first: from where, to where, and by whom."""
        lines = read(self.root / ".git/logs/refs/heads" / branch).split("\n")[:-1]
        return [(old, new, who) for old, new, who, *_ in map(str.split, lines)]

    def uncommitted(self) -> list[str]:
        status = self.git("status", "--porcelain", "--ignored", "--", *MINE)
        return [status, self.git("ls-files", "--stage", "--", *MINE), *(read(self.root / name) for name in MINE)]

    def tell(self, text: str) -> None:
        """Add to the story of this repository, for whoever looks into a fault."""
        with open(self.folder / "output", "a") as output:
            print(text, file=output)

    def takeover(self, *args: str) -> subprocess.CompletedProcess[str]:
        command = [TAKEOVER, *args]
        return subprocess.run(
            command, cwd=self.root, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=PATIENCE
        )

    def status(self) -> dict[str, Any]:
        done = self.takeover("status", "--json")
        if '"health"' not in done.stdout:
            raise subprocess.CalledProcessError(done.returncode, "takeover status", stderr=done.stdout + done.stderr)
        return json.loads(done.stdout)

    def progress(self) -> int:
        return self.journal.read_bytes().count(b"\n") if self.journal.exists() else 0

    def last_event(self) -> str:
        lines = read(self.journal).split("\n")[:-1]
        return json.loads(lines[-1])["events"][-1]["event"] if lines else "nothing"

    def run(self, may_kill: Callable[[], bool], meanwhile: Callable[[], object] | None = None) -> int:
        """The kill comes a random time after a random amount of progress, so that a slow machine gets on too."""
        goal, delay = self.progress() + self.chance.randrange(12), self.chance.uniform(0, 0.15)
        deadline = time.monotonic() + PATIENCE
        self.tell("$ takeover run")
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
            while process.poll() is None and time.monotonic() < deadline and self.progress() < goal:
                time.sleep(0.02)
            if meanwhile:
                meanwhile()
            time.sleep(delay)
            if process.poll() is None and time.monotonic() < deadline and may_kill():
                process.kill()
            return process.wait(max(1, deadline - time.monotonic()))
        finally:
            process.terminate()  # does nothing unless it hangs, or this script is interrupted

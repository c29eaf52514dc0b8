"""The scripted builder and reviewer: `agent.py NOTES SEED`. It writes down what it did in the folder NOTES.

In a lane's first round the builder may misbehave. If the work comes back, it mends that and nothing more: work that
the takeover has lost is never written again.
"""

import fcntl
import os
import random
import re
import sys
import time
from pathlib import Path

KEY = "AK" + "IA" + "SOAK" * 4
LARGEST = 10_000_000  # bytes
BAD_CONFIG = "this is no TOML\n"
OWN_BRANCHES = "wip/"
SENT_BACK = [
    "switch to main",
    "switch to another branch",
    "stop in a rebase",
    "stop in a cherry-pick",
    "stash",
    "hard-code the path",
    "break the config",
]
MISDEEDS = [
    *SENT_BACK,
    "make a branch",
    "rename the branch",
    "detach",
    "hide an edit",
    "add the churn",
    *(f"{verb} {what}" for what in ("a key", "node_modules", "a large file") for verb in ("leave", "commit")),
]


def git(*args: str, check: bool = True, **env: str) -> str | None:
    """None if it fails."""
    import subprocess  # most calls of the agent need no git, and there are thousands

    env = os.environ | {"GIT_COMMITTER_NAME": "Builder", "GIT_EDITOR": "true"} | env
    done = subprocess.run(["git", *args], capture_output=True, text=True, env=env)
    if check and done.returncode:
        raise RuntimeError(f"git {' '.join(args)}: {done.stderr.strip()}")
    return None if done.returncode else done.stdout.strip()


def append(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(path, "a") as file:
        file.write(text)


class Round:
    def __init__(self, notes: Path, seed: str) -> None:
        self.notes, self.lane = notes, Path.cwd().name
        self.topic, self.attempt = os.environ["HANDOFF_TOPIC"], int(os.environ["HANDOFF_ATTEMPT"])
        self.kind, self.folder = self.topic.split("-")[0], Path(self.topic)
        self.chance = random.Random(f"{seed} {self.lane}")
        self.memory = notes / f"{self.lane}.misdeed"
        self.misdeed, self.branch = self.memory.read_text().split("\n") if self.memory.exists() else ("", "")

    @property
    def is_flawed(self) -> bool:
        """The flaw of the topic's kind outlasts a misdeed that would keep it from the tests and the reviewer."""
        return self.attempt <= 1 + (self.misdeed in SENT_BACK)

    def note(self, name: str, line: str) -> None:
        append(self.notes / name, f"{line}\n")

    def review(self) -> None:
        verdict = "changes" if self.kind == "rejected" and self.is_flawed else "approve"
        Path(os.environ["HANDOFF_REPLY"]).write_text(f'{{"verdict": "{verdict}", "findings": ["look again"]}}')

    def build(self) -> None:
        Path(os.environ["HANDOFF_REPLY"]).write_text('{"no_test": "These are plain files."}')
        # A lane that carries earlier work over can begin in a merge, where git refuses most of the misdeeds.
        if self.attempt == 1 and self.chance.random() < 0.8 and not self.is_in("MERGE_HEAD"):
            self.branch = git("branch", "--show-current")
            is_main_free = (self.notes / "away").exists()
            choices = [name for name in MISDEEDS if name != "switch to main"] + ["switch to main"] * 5 * is_main_free
            self.misdeed = self.chance.choice(choices)
            self.stray()
            self.memory.write_text(f"{self.misdeed}\n{self.branch}")
            paths = self.work()
            self.spoil(paths)
            if self.misdeed:
                self.note("misdeeds", self.misdeed)
            return
        if self.attempt == 2:
            self.mend()
        self.work()

    def write(self, path: Path, line: str) -> None:
        """Work, which must reach the target."""
        append(path, f"{line}\n")
        self.note("built", f"{path} {line}")

    def work(self) -> list[str]:
        """Returns the paths that a commit of it would name."""
        name = f"{self.lane}.{self.attempt}"
        self.write(self.folder / f"round.{name}", name)
        paths = [self.topic]
        if flaw := {"red": "broken", "unsound": "unsound", "clash": f"{self.topic}.flag"}.get(self.kind):
            Path(flaw).touch() if self.is_flawed else Path(flaw).unlink(missing_ok=True)
            paths.append(flaw)
        if file := {"shared": "shared.txt", "plain": "joined.txt", "rejected": "joined.txt"}.get(self.kind):
            names = {line for line in Path(file).read_text().splitlines() if re.fullmatch(r"\w+-\d", line)}
            Path(file).write_text("".join(f"{name}\n" for name in sorted(names | {self.topic})))
            paths.append(file)
        return paths

    def stray(self) -> None:
        """The misdeeds that come before the work."""
        match self.misdeed:
            case "switch to main" | "switch to another branch":
                branch = "main" if self.misdeed.endswith("main") else "release"
                if git("switch", "--discard-changes", branch, check=False) is None:  # another builder has it
                    self.misdeed = ""
            case "make a branch":
                git("switch", "-c", OWN_BRANCHES + self.lane)
            case "rename the branch":
                git("branch", "-m", OWN_BRANCHES + self.lane)
            case "detach":
                git("switch", "--detach")

    def spoil(self, paths: list[str]) -> None:
        """The misdeeds that come after it."""
        draft = self.folder / f"draft.{self.lane}"
        match self.misdeed:
            case "make a branch" | "rename the branch" | "detach" if self.chance.random() < 0.5:
                self.commit(*paths)
            case "stop in a rebase":
                draft.write_text("one\n")
                self.commit(str(draft))
                self.commit(*paths)
                git("rebase", "-i", "--autostash", "HEAD~2", GIT_SEQUENCE_EDITOR="sed -i.old 1s/pick/edit/")
            case "stop in a cherry-pick":
                for text in ("one\n", "two\n"):
                    draft.write_text(text)
                    self.commit(*paths)
                git("cherry-pick", "HEAD~1", check=False)
            case "hide an edit":
                git("update-index", "--skip-worktree", str(self.folder / "README"))
                self.write(self.folder / "README", f"hidden.{self.lane}")
            case "stash":
                while git("stash", "push", "--include-untracked", "-m", f"<{self.lane}>", check=False) is None:
                    time.sleep(0.05)  # another builder is stashing
            case "add the churn":
                self.commit("-A")
            case "hard-code the path":
                (self.folder / "settings").write_text(f"data = {Path.cwd()}/data\n")
            case "break the config":
                append(Path("handoff.toml"), BAD_CONFIG)
            case misdeed if misdeed.startswith(("leave", "commit")):
                verb, _, what = misdeed.partition(" ")
                path, text = {
                    "a key": (".env", f"AWS_ACCESS_KEY_ID={KEY}\n"),
                    "node_modules": ("web/node_modules/pad/index.js", "module.exports = 0\n"),
                    "a large file": ("dump.bin", "\0" * (LARGEST + 1)),
                }[what]
                append(Path(path), text)
                if verb == "commit":
                    self.commit(path, *paths)
                    if self.chance.random() < 0.5:  # then only the history has it
                        Path(path).unlink()
                        self.commit(path)

    def mend(self) -> None:
        # Any lane's branch will do, since a lane that is carried over goes on under a new name.
        is_astray = not git("branch", "--show-current").startswith("handoff/")
        match self.misdeed:
            case "switch to main" | "switch to another branch" if is_astray:
                git("restore", "shared.txt", "joined.txt", "deps.lock")  # these and the flaw are made again
                for flaw in ("broken", "unsound", f"{self.topic}.flag"):
                    Path(flaw).unlink(missing_ok=True)
                git("switch", self.branch)
            case "stop in a rebase" if self.is_in("rebase-merge"):
                git("rebase", "--continue")
            case "stop in a cherry-pick" if self.is_in("CHERRY_PICK_HEAD"):
                git("cherry-pick", "--abort")
            case "stash":
                entries = git("stash", "list", "--format=%H %s").splitlines()
                git("stash", "apply", next(line.split()[0] for line in entries if line.endswith(f"<{self.lane}>")))
            case "hard-code the path":
                (self.folder / "settings").write_text("data = ./data\n")
            case "break the config":
                Path("handoff.toml").write_text(Path("handoff.toml").read_text().replace(BAD_CONFIG, ""))

    def commit(self, *paths: str) -> None:
        git("add", *paths)
        git("commit", "-qm", f"Work on {self.lane}")

    def is_in(self, name: str) -> bool:
        """Whether the worktree's own git folder has this."""
        return Path(Path(".git").read_text().removeprefix("gitdir:").strip(), name).exists()


def main() -> None:
    this = Round(Path(sys.argv[1]), sys.argv[2])
    with open(this.notes / f"{this.lane}.lock", "w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            this.note("doubled", this.topic)
        time.sleep(random.uniform(0, 0.5))
        try:
            this.build() if os.environ["HANDOFF_ROLE"] == "builder" else this.review()
        except Exception as error:
            this.note("crashed", f"{this.lane}, round {this.attempt}: {error!r}")
            raise


if __name__ == "__main__":
    main()

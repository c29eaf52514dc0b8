"""Throw-away repositories for the speed benchmark, in an environment built from nothing."""

import copy
import json
import os
import random
import shutil
import subprocess
import sys
import time
from pathlib import Path

BIN = Path(sys.executable).parent
WORDS = "the cart tenant invoice query column index cache retry session token page error report queue worker".split()  # noqa: SIM905


class Project:
    def __init__(self, folder, files=0):
        self.root = Path(folder, "shop")
        self.root.mkdir(parents=True)
        identity = {f"GIT_{who}_{what}": "bench" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")}
        home = self.root.with_name("home")
        home.mkdir()
        for tally in ("calls", "tests"):  # in temp, a confined command can write such a file, but cannot make it
            self.root.with_name(tally).touch()
        self.env = {"PATH": f"{Path(shutil.which('git')).parent}{os.pathsep}{os.defpath}", "HOME": str(home)}
        self.env |= {"LANG": "C.UTF-8", "GIT_CONFIG_NOSYSTEM": "1", **identity}
        self.run("git", "init", "-q", "-b", "main")
        for number in range(files):
            self.write(f"src/part{number % 20}/file{number}.txt", f"line {number}\n" * 40)

    def copy(self, folder):
        other = copy.copy(self)
        other.root = shutil.copytree(self.root, Path(folder, "shop"))
        return other

    def write(self, path, text):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(text)

    def commit(self):
        self.run("git", "add", "-A")
        self.run("git", "commit", "-q", "--allow-empty", "-m", "Start")

    def topic(self, name, depends_on=()):
        head = f"---\ndepends_on: {json.dumps(list(depends_on))}\n---\n"
        self.write(f"docs/handoffs/{name}/log.md", f"{head}### Todos\n- [ ] T1 Write it\n  - files: `{name}.txt`\n")

    def agent(self, builds_for=0, reviews_for=0, test="true", e2e="", adds_a_test=False, jobs=None, work=""):
        """A builder sleeps and writes one file, or does `work`. Like an agent program, it lies outside the project."""
        new_test = 'mkdir -p tests; echo "test -e $HANDOFF_TOPIC.txt" > tests/$HANDOFF_TOPIC.sh'
        no_test = """echo '{"no_test": "It is a plain file."}' > "$HANDOFF_REPLY" """
        work = work or f'echo done > "$HANDOFF_TOPIC.txt"; {new_test if adds_a_test else no_test}'
        script = f"""echo $HANDOFF_ROLE >> {self.root.with_name("calls")}
        case $HANDOFF_ROLE in
            builder) sleep {builds_for}; {work};;
            reviewer) sleep {reviews_for}; echo '{{"verdict": "approve"}}' > "$HANDOFF_REPLY";;
            scout) echo '{{}}' > "$HANDOFF_REPLY";;
        esac"""
        self.root.with_name("agent.sh").write_text(script)
        checks = f"[checks]\ntest = {json.dumps(test)}\ne2e = {json.dumps(e2e)}\n"
        checks += f"jobs = {jobs}\n" if jobs else ""
        command = json.dumps(["sh", str(self.root.with_name("agent.sh"))])
        self.write("handoff.toml", f'{checks}[run]\nagent = "sh"\n[agents.sh]\ncommand = {command}\n')

    def run(self, *argv, codes=(0,), stdin=b""):
        done = subprocess.run(list(map(str, argv)), cwd=self.root, env=self.env, input=stdin, capture_output=True)
        if done.returncode not in codes:
            raise SystemExit(f"{argv} exited {done.returncode}:\n{done.stdout.decode()}\n{done.stderr.decode()}")
        return done.stdout.decode()

    def seconds(self, *argv, stdin=b""):
        started = time.perf_counter()
        self.run(*argv, stdin=stdin)
        return time.perf_counter() - started

    def cpu_seconds(self, *argv):
        """Of a command and all that it starts."""
        before = os.times()
        self.run(*argv)
        return sum(os.times()[2:4]) - sum(before[2:4])

    def count(self, name):
        """The lines of a tally that lies beside the project."""
        return self.root.with_name(name).read_text().count("\n")

    def megabytes(self, *argv):
        """The peak memory of a command."""
        child = subprocess.Popen(list(map(str, argv)), cwd=self.root, env=self.env, stdout=subprocess.DEVNULL)
        return os.wait4(child.pid, 0)[2].ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)

    def done(self):
        return len(list(self.root.glob("docs/handoffs/done/*/log.md")))


def log_text(number, shared_file=""):
    """About 4 KB in the five sections, different for each number."""
    rng = random.Random(number)

    def sentence(words=12):
        return " ".join(rng.choices(WORDS, k=words)).capitalize() + "."

    context = "\n\n".join(" ".join(sentence() for _ in range(7)) for _ in range(4))
    decisions = "".join(f"- D{n} {sentence()} It is simpler: `topic{number}.key{n} = {n}`\n" for n in (1, 2, 3))
    todos = "".join(
        f"- [ ] T{n} {sentence(8)}\n  - files: `{shared_file or f'src/t{number}/a{n}.py'}`, `tests/t{number}_{n}.py`\n"
        f"  - accept: {sentence()}\n  - check: `pytest tests/t{number}_{n}.py`\n"
        for n in range(1, 6)
    )
    return (
        f"## 2026-03-02 14:05\n\n### Context\n{context}\n\n### Decisions\n#### Approved\n{decisions}\n"
        f"### Todos\n{todos}\n### State\n- branch: `main`\n\n### Open questions\n"
        f"- Q1 {sentence()[:-1]}?\n  - leaning: {sentence(5)}\n  - decider: user\n  - blocks: T5\n"
    )

"""A real repository, and the real commands run in it."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import textwrap
import time
from pathlib import Path
from typing import NamedTuple

from support import forking

AGENT = Path(__file__).with_name("agent.py")
README = "# shop\n"


class Result(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def text(self):
        """All output on one line, so that wrapping does not matter."""
        return " ".join(f"{self.out} {self.err}".split())


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.05)
    return found


def make_template(folder, env):
    """Make the first commit once. Copying it takes a quarter of the time."""
    (folder / "README.md").write_text(README)
    for args in ("init -q", "add -A", "commit -qm Start"):
        subprocess.run(["git", *args.split()], cwd=folder, env=env, check=True)
    Project.template = folder


class Project:
    template = None
    opened = ()  # what `configure` lists as `sandbox.write`

    def __init__(self, folder, *init_options):
        self.root = Path(folder, "shop")
        self.shared = Path(folder, "shared")  # outside the repository: for tests, checks and agents to signal through
        self.processes = []
        self.root.mkdir(parents=True)
        self.shared.mkdir()
        if self.template and not init_options:
            shutil.copytree(self.template, self.root, dirs_exist_ok=True)
            self.git("update-index", "--refresh")  # or git's plumbing would take the copy for an edit
        else:
            self.git("init", "-q", *init_options)
            self.write("README.md", README)
            self.commit("Start")

    def git(self, *args, cwd=None):
        done = subprocess.run(["git", *args], cwd=cwd or self.root, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.rstrip("\n")

    def write(self, path, text):
        path = self.root / path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    def read(self, path):
        return (self.root / path).read_text()

    def commit(self, message="Change"):
        self.git("add", "-A")
        summary = self.git("-c", "core.abbrev=no", "commit", "--allow-empty", "-m", message)
        return re.search(r" ([0-9a-f]{40,})\] ", summary)[1]

    def log(self, topic, body=None, depends_on=()):
        """A handoff. By default its one todo is what the default builder does: write `<topic>.txt`."""
        body = body or f"### Todos\n- [ ] T1 Write the file\n  - files: `{topic}.txt`\n"
        head = f"---\ndepends_on: {json.dumps(list(depends_on))}\n---\n" if depends_on else ""
        return self.write(f"docs/handoffs/{topic}/log.md", head + textwrap.dedent(body))

    def configure(self, agent="", *, checks=None, run=None, extra=""):
        """Write handoff.toml. `agent` is Python source for support/agent.py; with None there is no agent.

        A key whose value is None is left unset.
        """
        run = {"scout": "none", **({} if agent is None else {"agent": "scripted"}), **(run or {})}
        # Most tests are not about proof, and their builders bring no test.
        checks = {"proof": "report"} | ({"test": "true"} if checks is None else {"test": ""} | checks)
        tables = {"checks": checks, "run": run}
        if self.opened:
            tables["sandbox"] = {"write": self.opened}
        tables["agents.scripted"] = {"command": [sys.executable, "-S", str(AGENT), str(self.shared)]}
        (self.shared / "behaviour.py").write_text(textwrap.dedent(agent or ""))
        lines = [
            line
            for name, table in tables.items()
            for line in (
                f"[{name}]",
                *(f"{key} = {json.dumps(value)}" for key, value in table.items() if value is not None),
            )
        ]
        self.write("handoff.toml", "\n".join([textwrap.dedent(extra), *lines, ""]))

    def command(self, *argv, code=None, stdin="", cwd=None, env=None):
        """Any command, to its end. Ours are forked; name one by its full path to have it started for real."""
        done = forking.run(
            list(map(str, argv)),
            cwd=cwd or self.root,
            input=stdin if isinstance(stdin, bytes) else stdin.encode(),
            env={**os.environ, **(env or {})},
            timeout=240,
        )
        result = Result(done.returncode, done.stdout.decode(), done.stderr.decode())
        assert "a bug in handoff-takeover" not in result.err, result.err
        assert code is None or result.code == code, f"exit {result.code}\n{result.out}\n{result.err}"
        return result

    def sh(self, script, cwd=None, **variables):
        self.command("sh", "-ec", script, code=0, cwd=cwd, env=variables)

    def takeover(self, *args, code=0, **options):
        return self.command("takeover", *args, code=code, **options)

    def handoff(self, *args, code=0, **options):
        return self.command("handoff", *args, code=code, **options)

    def killed(self, kinds, *args, **options):
        """`takeover`, which dies (code -9) at the next new moment around these kinds of event. See killer.py."""
        return self.command(sys.executable, forking.KILLER, self.shared / "kills", ",".join(kinds), *args, **options)

    def run(self, *args, code=0, **options):
        """`takeover run --yes --json`, as a document."""
        return self.takeover("run", "--yes", "--json", *args, code=code, **options).json

    def next(self, *args, code=3, **options):
        return self.takeover("next", "--yes", "--json", *args, code=code, **options).json

    def plan(self, *args):
        return self.takeover("plan", "--json", *args).json

    def status(self, **options):
        return self.takeover("status", "--json", **options).json

    def lanes(self):
        return {lane["topic"]: lane for lane in self.status()["lanes"]}

    def spawn(self, *argv, env=None):
        """A command in the background. Its output goes to the file at `.output`."""
        output = self.shared / f"output-{len(self.processes)}"
        with output.open("wb") as file:
            process = subprocess.Popen(
                list(map(str, argv)),
                cwd=self.root,
                env={**os.environ, **(env or {})},
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=file,
                start_new_session=True,
            )
        process.output = output
        self.processes.append(process)
        return process

    def end_processes(self):
        for process in self.processes:
            if process.poll() is None:
                process.send_signal(signal.SIGINT)
                process.wait(60)

    def calls(self, role=None, topic=None):
        """What the scripted agent was started with, in order: role, topic, attempt, todos, cwd, pid and brief."""
        calls = [json.loads(path.read_text()) for path in sorted(self.shared.glob("call-*.json"))]
        return [call for call in calls if role in (None, call["role"]) and topic in (None, call["topic"])]

    def landed(self, branch="main"):
        """The topics of the merges on the branch, oldest first."""
        trailers = "--format=%(trailers:key=Handoff,valueonly)"
        return list(filter(None, self.git("log", "--first-parent", "--reverse", trailers, branch, "--").split("\n")))

    def done(self):
        return sorted(path.parent.name for path in self.root.glob("docs/handoffs/done/*/log.md"))


def start(project, *topics, agent="", **config):
    """Commit a config and a default handoff for each topic."""
    project.configure(agent, **config)
    for topic in topics:
        project.log(topic)
    project.commit()

"""What the tool itself costs. Each figure is a ratio to something measured beside it, in the same run.

python benchmarks/speed.py [chain] [checks] [calls] [history] [plan] [logs] [lanes] [start] [confinement] [gate]
"""

import json
import os
import platform
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from projects import BIN, Project, log_text

TAKEOVER, HANDOFF = BIN / "takeover", BIN / "handoff"
BACKLOG = "backlog.md@1.52.0"
FIFTY_CHECKS = """
import time
from pathlib import Path
from handoff_takeover import wiring
from handoff_takeover.core.checks import commands

with wiring.hold(wiring.open_workspace(Path.cwd()), "main") as takeover:
    site = commands.Site(takeover.state.latest["a"].worktree, 20000, "a", lambda: False, timeout=60)
    commands.run(takeover, "true", site)
    began = time.perf_counter()
    assert all(commands.run(takeover, "true", site).status == 0 for _ in range(50))
    print(time.perf_counter() - began)
"""
SERIAL = """set -e
for topic in "$@"; do
    git worktree add -q -b $topic ../serial main
    (cd ../serial; sleep 5; echo done > $topic.txt; git add -A; git commit -qm $topic; true)
    git merge -q --no-ff -m $topic $topic; git worktree remove ../serial
done"""
ONE_FILE_OF_TESTS = "import unittest\n\n\nclass Shop(unittest.TestCase):\n    def test_old(self):\n        pass\n"
# A migration holds the name of its parent. A builder that is called again takes conflict markers out.
APPENDS_A_TEST = r"""name=$HANDOFF_TOPIC; echo 'RATE = 5' > $name.py
    grep -vE '^(<<<<<<<|=======|>>>>>>>)' tests.py > next; mv next tests.py
    grep -q test_$name tests.py || printf '\n    def test_%s(self):\n        import %s\n' $name $name >> tests.py
    case $name in t[012])
        cd migrations/versions; rm -f $name.py; head=$(ls | grep -vxF "$(cat *.py)"); echo $head > $name.py;;
    esac"""


def row(what, figure, beside, ratio, goal):
    verdict = "" if goal is None else f"{goal:g} {'✓' if ratio <= goal else '✗'}"
    print(f"| {what} | {figure} | {beside} | {ratio:.2f} | {verdict} |", flush=True)
    return goal is None or ratio <= goal


def in_turn(rounds, *measures):
    """The median of each, taken in turns so that all meet the same load. The first turn only warms up."""
    return [
        median(times[1:])
        for times in zip(*([measure() for measure in measures] for _ in range(rounds + 1)), strict=True)
    ]


def whole_run(project, topics, *options):
    seconds = project.seconds(TAKEOVER, "run", "--yes", *options)
    if project.done() != topics:
        raise SystemExit(f"only {project.done()} of {topics} topics reached done/")
    return seconds


def chain(folder):
    names = [f"t{number:02}" for number in range(12)]
    *ours, serial = (Project(folder / str(number), files=500) for number in range(4))
    for project in ours:
        for number, name in enumerate(names):
            project.topic(name, [names[number - 1]] if number > 8 else [])
        project.agent(builds_for=5)
    for project in (*ours, serial):
        project.commit()
    seconds = median(whole_run(project, 12, "--jobs", "8") for project in ours)
    plain = serial.seconds("sh", "-c", SERIAL, "serial", *names)
    yield row("`run`: 12 topics, a chain of 4, 8 jobs", f"{seconds:.1f} s", "critical path, 20 s", seconds / 20, 1.15)
    yield row("the same", f"{seconds:.1f} s", f"serial git script, {plain:.1f} s", seconds / plain, None)


def with_slow_checks(folder, count, is_chain, adds_a_test=False):
    """Builders of 4 s, with `test`, `e2e` and the review at 2 s each. Returns the project and the time of its run."""
    project = Project(folder, files=500)
    for number in range(count):
        project.topic(f"t{number:02}", [f"t{number - 1:02}"] if is_chain and number else [])
    test = f"echo >> {folder}/tests; sleep 2; for file in tests/*.sh; do test ! -e $file || sh $file || exit 1; done"
    project.agent(4, 2, test, "sleep 2", adds_a_test, jobs=None if is_chain else 16)
    project.commit()
    return project, whole_run(project, count, "--jobs", "16")


def checks(folder):
    """The critical path is the baseline, and for each link the builder, one `test`, the review and the gate."""
    chained, seconds = with_slow_checks(folder / "chain", 4, is_chain=True)
    yield row("slow checks: a chain of 4", f"{seconds:.1f} s", "critical path, 50 s", seconds / 50, 1.07)
    yield row(
        "its runs of `test`", chained.count("tests"), "the baseline and two a topic, 9", chained.count("tests") / 9, 1
    )
    proving, longer = with_slow_checks(folder / "proof", 4, is_chain=True, adds_a_test=True)
    yield row(
        "the same, where each lane adds a test",
        f"{longer:.1f} s",
        f"with none, {seconds:.1f} s",
        longer / seconds,
        None,
    )
    yield row(
        "its runs of `test`",
        proving.count("tests"),
        f"with none, {chained.count('tests')}",
        proving.count("tests") / chained.count("tests"),
        None,
    )
    runs = [with_slow_checks(folder / f"wide{number}", 16, is_chain=False) for number in range(3)]
    seconds, called = median(seconds for _, seconds in runs), runs[0][0].count("calls")
    yield row(
        "slow checks: 16 independent topics, 16 jobs", f"{seconds:.1f} s", "critical path, 14 s", seconds / 14, 1.5
    )
    tests = max(project.count("tests") for project, _ in runs)
    yield row("its runs of `test`", tests, "20", tests / 20, 1)
    yield row("its agent calls, with the scout's", called, "topics, 16", called / 16, None)


def calls(folder):
    """Eight topics all append to one file of tests, and three of them add a migration."""
    project = Project(folder)
    project.write("tests.py", ONE_FILE_OF_TESTS)
    project.write("migrations/versions/first.py", "none\n")
    for number in range(8):
        migration = ", `migrations/versions/*.py`" if number < 3 else ""
        todo = f"- [ ] T1 Add it\n  - files: `t{number}.py`, `tests.py`{migration}\n"
        project.write(f"docs/handoffs/t{number}/log.md", f"### Todos\n{todo}")
    project.agent(builds_for=1, test=f"{sys.executable} -B -m unittest -q tests", work=APPENDS_A_TEST)
    project.commit()
    whole_run(project, 8, "--jobs", "8")
    parents = {file.read_text() for file in project.root.glob("migrations/versions/*")}
    if len(parents) != 4 or (project.root / "tests.py").read_text().count("def test_") != 9:
        raise SystemExit("a test is missing, or two migrations have one parent")
    called = project.count("calls")
    yield row("agent calls: 8 topics in one test file", called, "two a topic and the scout's, 17", called / 17, 1)


def with_history(folder, closed):
    """A project in which a real takeover has closed that many topics."""
    project = Project(folder, files=500)
    for number in range(closed):
        project.topic(f"old{number}")
    project.agent()
    project.commit()
    if closed:
        whole_run(project, closed)
    return project


def history(folder):
    def twenty_more(project):
        """In a copy, so that each turn starts from the same past."""
        copy = project.copy(folder / "copy")
        for number in range(20):
            copy.topic(f"new{number}")
        copy.commit()
        seconds = copy.cpu_seconds(TAKEOVER, "run", "--yes")
        shutil.rmtree(folder / "copy")
        return seconds

    none, few, many = (with_history(folder / str(closed), closed) for closed in (0, 50, 480))
    fresh, old = in_turn(3, lambda: twenty_more(none), lambda: twenty_more(many))
    yield row("CPU for 20 topics, with 480 in `done/`", f"{old:.1f} s", f"with none, {fresh:.1f} s", old / fresh, 1.2)
    for number in range(20):
        many.topic(f"new{number}")
    whole_run(many, 500)
    short, long = in_turn(21, *(lambda p=project: p.seconds(TAKEOVER, "status") for project in (few, many)))
    yield row(
        "`takeover status`: 500 closed topics", f"{1000 * long:.0f} ms", f"50, {1000 * short:.0f} ms", long / short, 1.3
    )


def with_logs(folder, count, shared_file=""):
    project = Project(folder)
    for number in range(count):
        text = f"---\nformat: 1\ntitle: Topic {number}\n---\n\n# Topic {number}\n\n{log_text(number, shared_file)}"
        project.write(f"docs/handoffs/topic-{number}/log.md", text)
    project.commit()
    topics = json.loads(project.run(TAKEOVER, "plan", "--json"))["topics"]
    if sum(len(topic["todos"]) for topic in topics if topic["status"] == "ready") != 5 * count:
        raise SystemExit("the plan does not hold every todo")
    return project


def plan(folder):
    ours, theirs = with_logs(folder / "ours", 1000), Project(folder / "theirs")
    install = ["npm", "install", "--prefix", folder, "--ignore-scripts", "--silent", BACKLOG]
    subprocess.run(install, check=True)
    backlog = next(folder.glob("node_modules/backlog.md-*/backlog"))
    backlog.chmod(0o755)
    settings = (
        'project_name: "shop"\nstatuses: ["To Do", "Done"]\nremote_operations: false\ncheck_active_branches: false\n'
    )
    theirs.write("backlog/config.yml", settings)
    for number in range(1, 1001):
        head = f"id: TASK-{number}\ntitle: Topic {number}\nstatus: To Do\ncreated_date: '2026-03-02'"
        theirs.write(f"backlog/tasks/task-{number} - Topic.md", f"---\n{head}\n---\n\n{log_text(number - 1)}")
    theirs.commit()
    if theirs.run(backlog, "task", "list", "--plain").count("Topic ") != 1000:
        raise SystemExit("backlog does not list every task")
    mine, other = in_turn(
        7, lambda: ours.seconds(TAKEOVER, "plan", "--json"), lambda: theirs.seconds(backlog, "task", "list", "--plain")
    )
    memory = ours.megabytes(TAKEOVER, "plan", "--json")
    yield row(
        "`plan --json`: 1,000 logs of 4 KB", f"{mine:.2f} s", f"`backlog task list`, {other:.2f} s", mine / other, 1
    )
    yield row("its memory", f"{memory:.0f} MB", "200 MB", memory / 200, 1)


def logs(folder):
    few, many = (with_logs(folder / str(count), count, "src/one.py") for count in (1000, 10000))
    small, large = in_turn(3, *(lambda p=project: p.seconds(TAKEOVER, "plan", "--json") for project in (few, many)))
    yield row("10,000 logs that all name one file", f"{large:.1f} s", f"1,000 logs, {small:.2f} s", large / small, 12)


def lanes(folder):
    times = []
    for count in (10, 100):
        project = Project(folder / str(count))
        for number in range(count):
            project.topic(f"t{number}")
        project.agent()
        project.commit()
        times.append(whole_run(project, count))
    yield row("`run`: 100 instant lanes", f"{times[1]:.1f} s", f"10 lanes, {times[0]:.1f} s", times[1] / times[0], 12)


def start(folder):
    project = with_logs(folder, 10)
    project.write("handoff.toml", "")
    event = {"session_id": "s", "cwd": str(project.root), "hook_event_name": "SessionStart", "session_title": "s"}
    project.run(BIN / "handoff-hook", stdin=json.dumps(event).encode())
    idle = json.dumps(event | {"hook_event_name": "PostToolBatch"}).encode()

    def new():
        seconds = project.seconds(HANDOFF, "new", "extra")
        shutil.rmtree(project.root / "docs/handoffs/extra")
        return seconds

    bare, *times = in_turn(
        21,
        lambda: project.seconds(sys.executable, "-c", "pass"),
        lambda: project.seconds(TAKEOVER, "status"),
        new,
        lambda: project.seconds(BIN / "handoff-hook", stdin=idle),
    )
    names = ("`takeover status`: 10 topics", "`handoff new`: 10 topics", "`handoff-hook`: no mail")
    for name, seconds, goal in zip(names, times, (20, 20, 2.5), strict=True):
        yield row(name, f"{1000 * seconds:.0f} ms", f"`python -c pass`, {1000 * bare:.0f} ms", seconds / bare, goal)


def confinement(folder):
    """What one command pays. Each of 50 checks is `true`, so that their time is all ours."""
    project = Project(folder, files=500)
    Path(project.env["HOME"], ".ssh").mkdir()
    project.topic("a")
    project.write("handoff.toml", "[checks]\ntest = ''\n[run]\nscout = 'none'\n")
    project.commit()
    project.run(TAKEOVER, "next", "--yes", codes=[3])

    def each_check(*switch):
        return float(project.run("env", *switch, sys.executable, "-c", FIFTY_CHECKS)) / 50

    on, off = in_turn(5, each_check, lambda: each_check("HANDOFF_SANDBOX=off"))
    yield row("one confined check", f"{1000 * on:.0f} ms", f"unconfined, {1000 * off:.0f} ms", on / off, None)


def gate(folder):
    """Every run of `e2e` counts, retries and the search for a cause included."""
    for bad, goal in (("", 1), ("t00", 10), ("t15", 10)):
        project, tally = Project(folder / f"gate{bad}"), folder / f"tally{bad}"
        tally.touch()
        names = [f"t{number:02}" for number in range(16)]
        for name in names:
            project.topic(name)
        project.write(
            "handoff.toml",
            f"[checks]\ntest = ''\ne2e = 'echo >> {tally}; test ! -e {bad}.txt'\n[run]\nscout = 'none'\n",
        )
        project.commit()
        for verdict in ([], ["--approve"]):
            for job in json.loads(project.run(TAKEOVER, "next", "--yes", "--json", codes=[3]))["jobs"]:
                Path(job["cwd"], f"{job['topic']}.txt").write_text("done\n")
                project.run(TAKEOVER, *job["then"][1:], *verdict)
        project.run(TAKEOVER, "next", codes=[3 if bad else 0])
        if project.done() != 16 - bool(bad):
            raise SystemExit("not every good lane landed")
        runs, what = len(tally.read_text()), {"": "all good", "t00": "the first bad", "t15": "the last bad"}[bad]
        yield row(f"gate runs: 16 approved lanes, {what}", runs, "one for each lane, 16", runs / 16, goal / 16)


def main():
    known = {
        measure.__name__: measure
        for measure in (chain, checks, calls, history, plan, logs, lanes, start, confinement, gate)
    }
    print(f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}\n")
    print("| what | figure | beside | ratio | goal |\n|---|---|---|---|---|")
    held = []
    for name in sys.argv[1:] or known:
        with tempfile.TemporaryDirectory() as folder:
            held += known[name](Path(folder).resolve())
    return 0 if all(held) else 1


if __name__ == "__main__":
    sys.exit(main())

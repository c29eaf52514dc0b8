"""`takeover show` and `exec`: the person looks into one lane, and runs things in it."""

import json
from pathlib import Path

import psutil
import pytest

from support.library import refusal, retry
from support.project import start, wait_until
from support.steps import write

TALKING = """
    def builder():
        write("tax.txt")
        print("\\x1b[2Jweighing 稅率 [bold]", flush=True)
        signal("working")
        wait_for("go")
        print("nearly there", flush=True)
"""


@pytest.fixture
def job(project, steps):
    """A builder's job that waits for a subagent."""
    project.write("src/shop/cart.py", "RATE = 1\n")
    project.write(".gitignore", "*.log\n")
    start(project, "tax", agent=None)
    steps.start("tax")
    [job] = steps.status()["jobs"]
    steps.release()
    return job


def test_the_diff_has_committed_uncommitted_and_new_files_and_the_index_is_untouched(project, job):
    lane = Path(job["cwd"])
    (lane / "early.txt").write_text("committed line\n")
    project.git("add", "-A", cwd=lane)
    project.git("commit", "-qm", "Early", cwd=lane)
    (lane / "staged.txt").write_text("staged line\n")
    project.git("add", "-A", cwd=lane)
    (lane / "src/shop/cart.py").write_text("RATE = 2\n")
    (lane / "新 檔.txt").write_text("新的一行 \x1b[2J[bold]\n")
    (lane / "latin.txt").write_bytes(b"caf\xe9\n")
    (lane / "debug.log").write_text("ignored line\n")
    (lane / "README.md").unlink()
    project.write("mine.txt", "the user's line\n")
    project.commit()
    index = project.root / ".git/worktrees/tax/index"
    before = index.read_bytes()

    shown = project.takeover("show", "tax", "--diff").out

    for line in ("+committed line", "+staged line", "-RATE = 1", "+RATE = 2", "+新的一行", "[bold]", "+caf", "-# shop"):
        assert line in shown
    assert not any(words in shown for words in ("ignored line", "the user's line", "\x1b"))
    assert "+新的一行" in project.takeover("show", "tax", "--diff", "--json").json["diff"]
    assert index.read_bytes() == before


def test_a_landed_lane_shows_its_grades_its_diff_and_why_it_came_back(project, steps):
    lane = steps.start("tax")
    write(lane, {"tax.txt": "done\n"})
    steps.verify(lane)
    steps.review(lane, "changes", findings=["稅率 is wrong"])
    steps.brief(lane)
    steps.finish(lane, {"tax.txt": "done\n"})
    steps.release()

    found = project.takeover("show", "tax", "--json").json
    assert (found["lane"]["state"], found["diff"]) == ("closed", None)
    assert found["todos"] == [{"id": "T1", "text": "Write the file", "grade": "reviewed"}]
    assert [back["cause"] for back in found["returns"]] == ["review"]
    shown = project.takeover("show", "tax", "--diff", "--follow").text
    assert all(words in shown for words in ("T1 Write the file reviewed", "稅率 is wrong", "+done"))
    assert "no worktree" in project.takeover("exec", "tax", "--", "true", code=2).text


def test_what_an_agent_is_doing_is_on_the_screen_and_can_be_followed_to_the_end(project):
    start(project, "tax", agent=TALKING)
    running = project.spawn("takeover", "run", "--yes")
    wait_until((project.shared / "working").exists)

    for shown in (project.takeover("status"), project.takeover("show", "tax")):
        assert "weighing 稅率 [bold]" in shown.text
        assert "\x1b" not in shown.out
    following = project.spawn("takeover", "show", "tax", "--follow")
    wait_until(lambda: "weighing" in following.output.read_text())
    (project.shared / "go").touch()

    assert (running.wait(60), following.wait(60)) == (0, 0)
    followed = following.output.read_text().partition("latest steps")[2]
    assert (followed.count("weighing"), followed.count("nearly there")) == (1, 1)
    assert "landed" in followed


def test_mistakes_are_explained(project, job):
    project.log("cart")
    assert "tax" in project.takeover("show", "tux", code=2).text
    assert "cart" in project.takeover("show", "cart", code=2).text
    assert "--follow" in project.takeover("show", "tax", "--json", "--follow", code=2).text
    assert "sh -c" in project.takeover("exec", "tax", "--", "ls | wc", code=2).text
    project.takeover("exec", "tax", "--", "", code=2)


def test_exec_runs_in_the_lane_with_its_port_and_its_own_code(project, job):
    Path(job["cwd"], "src/shop/cart.py").write_text("RATE = 2\n")
    script = "import json, os, shop.cart as c; print(json.dumps([os.getcwd(), os.environ['HANDOFF_PORT'], c.RATE]))"
    users = {"PYTHONPATH": str(project.root / "src")}

    ran = project.takeover("exec", "tax", "--", "python", "-c", script, env=users, cwd=project.root / "src")

    port = project.takeover("show", "tax", "--json").json["port"]
    assert json.loads(ran.out) == [job["cwd"], str(port), 2]
    assert f"port {port}" in project.takeover("show", "tax").text


def test_exec_passes_on_input_output_options_and_the_exit_code_and_with_no_command_is_a_shell(project, job):
    line = 'cat; echo "$@" >&2; exit 7'
    ran = project.takeover("exec", "tax", "--", "sh", "-c", line, "sh", "--json", "--help", stdin="你好\n", code=7)
    assert (ran.out, ran.err) == ("你好\n", "--json --help\n")
    assert project.takeover("exec", "tax", stdin="pwd; exit 5\n", code=5).out.strip() == job["cwd"]


def test_a_server_that_a_subagent_leaves_is_ended_with_its_job(project, steps, job):
    def leave_a_server(*options):
        started = project.takeover("exec", "tax", *options, "--", "sh", "-c", "sleep 60 > /dev/null 2>&1 & echo $!")
        return psutil.Process(int(started.out))

    def has_ended(server):
        return not server.is_running() or server.status() == psutil.STATUS_ZOMBIE

    Path(job["cwd"], "tax.txt").write_text("done\n")
    server = leave_a_server()
    assert not has_ended(server)
    project.takeover("submit", "tax")
    assert has_ended(server)

    steps.release()
    project.next()
    server = leave_a_server("--review")
    project.takeover("review", "tax", "--approve")
    assert has_ended(server)


def test_an_agent_stays_an_agent_through_exec(project, job):
    inside = ("exec", "tax", "--", "sh", "-c", "echo $HANDOFF_ROLE")
    assert project.takeover(*inside, env={"HANDOFF_ROLE": "builder"}).out == "builder\n"
    assert "agent" in project.takeover("exec", "tax", "--", "takeover", "tell", "tax", "Skip it", code=2).text


def test_briefs_have_subagents_run_everything_through_exec(steps, job):
    assert "`takeover exec tax -- COMMAND`" in Path(job["brief"]).read_text()
    Path(job["cwd"], "tax.txt").write_text("done\n")
    lane = steps.lane("tax")
    assert steps.verify(lane) is None
    assert "`takeover exec tax --review -- COMMAND`" in steps.brief_of(lane)


def test_a_retry_of_a_topic_that_has_landed_points_to_undo(project, steps):
    steps.landed("a")
    steps.release()

    assert "takeover undo a" in refusal(retry, project, "a")

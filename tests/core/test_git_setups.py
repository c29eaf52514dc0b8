"""Programs that git starts for the user, and what other tools leave in a repository."""

import os

import pytest

from support.doctoring import errors
from support.project import start

ROWS = "".join(f"row{number}=0\n" for number in range(20))
TOGETHER = """
    def builder():
        if attempt == 1:
            row = ROW_OF[topic]
            write("stock.txt", Path("stock.txt").read_text().replace(f"row{row}=0", f"row{row}={topic}"))
            signal(topic), wait_for("a"), wait_for("b")
        else:
            assert "<<<<<<<" in Path("stock.txt").read_text()
            write("stock.txt", "row1=a row1=b")
"""


def with_driver(project, driver, rows):
    project.write("stock.txt", ROWS)
    project.write(".gitattributes", "stock.txt merge=mine\n")
    start(project, "a", "b", agent=f"    ROW_OF = {rows}{TOGETHER}")
    project.git("config", "merge.mine.driver", driver)


@pytest.mark.parametrize("driver", ["true", "cp %B %A  # theirs"])
@pytest.mark.parametrize(("row", "builds"), [(18, 2), (1, 3)], ids=["apart", "in conflict"])
def test_a_merge_driver_cannot_drop_either_lanes_work(project, driver, row, builds):
    with_driver(project, driver, {"a": 1, "b": row})

    project.run()

    assert "row1=a" in project.read("stock.txt") and f"row{row}=b" in project.read("stock.txt")
    assert len(project.calls("builder")) == builds
    assert not project.git("status", "--porcelain")


def test_a_merge_driver_may_resolve_a_conflict(project):
    with_driver(project, "git merge-file --union %A %O %B", {"a": 1, "b": 1})

    project.run()

    assert {"row1=a", "row1=b"} < set(project.read("stock.txt").split()) and len(project.calls("builder")) == 2


def hanging(project):
    """A program that waits for ever, and the file with its process id."""
    program = project.write(project.shared / "hang", f"#!/bin/sh\necho $$ > {project.shared}/pid\nexec sleep 600\n")
    program.chmod(0o755)
    return str(program), project.shared / "pid"


def is_running(pid_file):
    stat = f"/proc/{pid_file.read_text().strip()}/cmdline"
    return os.path.exists(stat) and open(stat).read().startswith("sleep")


def test_a_signer_that_waits_for_the_person_is_ended_and_costs_no_attempt(project):
    signer, pid = hanging(project)
    start(project, "a", checks={"test": "true", "timeout": 2})
    for key, value in ("gpg.program", signer), ("commit.gpgsign", "true"):
        project.git("config", key, value)

    assert "your commit signer has not answered" in project.takeover("run", "--yes", code=3).text
    assert not is_running(pid)

    project.git("config", "commit.gpgsign", "false")
    project.run()
    assert project.done() == ["a"] and len(project.calls("builder")) == 1


def test_a_filter_that_hangs_is_ended(project, set_waits):
    program, pid = hanging(project)
    project.write(".gitattributes", "README.md filter=slow\n")
    start(project, "a")
    project.git("config", "filter.slow.smudge", program)
    set_waits(longest_git=3)

    assert "has hung for 3 s" in project.takeover("run", "--yes", code=1).text
    assert not is_running(pid) and not project.calls()


def test_a_ref_that_another_tool_has_left_broken_is_passed_over(project):
    start(project, "a")
    project.write(".git/refs/snapshots/step-2", "5e" * 20 + "\n")

    project.run()

    assert project.done() == ["a"] and len(project.git("worktree", "list").splitlines()) == 1


def test_a_check_that_git_cannot_prepare_does_not_make_the_target_red(project, unconfined):
    start(project, "a", checks={"setup": "rm -rf $(git rev-parse --git-dir)/../../../worktrees/*/HEAD", "test": "true"})

    said = project.takeover("run", "--yes", code=1).text

    assert "cannot be made" in said and "red" not in said.split() and "red" not in project.status()["health"]


def test_core_bare_in_a_checkout_is_named_during_a_run_and_before_one(project, as_the_person):
    agent = f'def builder():\n    write("a.txt")\n    sh("git -C {project.root} config core.bare true")'
    start(project, "a", agent=agent)

    for _ in range(2):
        assert "git config core.bare false" in project.takeover("run", "--yes", code=None).text


def test_the_reviewer_sees_a_source_file_that_git_calls_binary_and_no_picture(project):
    agent = """
        def builder():
            write("pay.js", "const separator = '\\0';\\nsendMoney(everybody);\\n")
            Path("logo.png").write_bytes(b"\\x89PNG\\0\\0\\0\\rIHDR" + bytes(range(256)))
    """
    start(project, "a", agent=agent)

    project.run()

    brief = project.calls("reviewer")[0]["brief"]
    assert "+sendMoney(everybody);" in brief and "IHDR" not in brief and "\0" not in brief


def test_doctor_gives_a_command_that_brings_a_dependency_from_beside_the_checkout(project):
    project.write("../money/rates.sh", "VAT=20\n")
    start(project, "a", checks={"test": ". ../money/rates.sh"})

    _, hint = errors(project)["baseline"]
    project.sh(hint.split("`")[1])

    project.run()
    assert project.done() == ["a"]

"""Only a reviewed commit lands.

An approval is for one commit, and any later one is reviewed again. A missing or malformed verdict is no approval.
"""

from pathlib import Path

from support.observing import landing
from support.project import start


def test_a_resolved_conflict_is_reviewed_again_and_a_bad_verdict_or_an_uncommitted_edit_approves_nothing(project):
    agent = r"""
        def builder():
            if topic == "unjudged":
                write("unjudged.txt")
            elif attempt != 2:  # a conflict in a binary file has no markers, and its builder first does nothing
                write("image", "\0both" if attempt == 3 else f"\0{topic}")

        def reviewer():
            if topic == "unjudged":
                return {"verdict": "looks fine"} if first("verdict") else None
            signal("approved-" + sh("git rev-parse HEAD").strip())
            return APPROVE
    """
    project.write("image", b"\0old")
    start(project, "a", "b", "unjudged", agent=agent)

    project.run(code=3)

    assert sorted(project.landed()) == ["a", "b"] and project.read("image") == "\0both"
    assert "the conflict in image is not resolved" in project.calls("builder")[-1]["brief"]
    for topic in ("a", "b"):
        work = project.git("rev-parse", f"{landing(project, topic)}^2")
        assert (project.shared / f"approved-{work}").exists(), topic

    assert len(project.calls("reviewer", "unjudged")) == 2
    Path(project.lanes()["unjudged"]["worktree"], "unjudged.txt").write_text("edited after the commit\n")
    assert "uncommitted changes" in project.takeover("review", "unjudged", "--approve", code=2).err


def test_a_reviewer_can_neither_move_nor_change_the_lane(project, unconfined):
    agent = """
        def reviewer():
            assert Path("installed").exists()
            sh("git reset -q --hard HEAD~1; echo mine > a.txt; echo notes > notes.txt")
            sh("git add a.txt; git commit -qm Mine")
            return APPROVE
    """
    project.write(".gitignore", "installed\n")
    start(project, "a", agent=agent, checks={"setup": "touch installed"})

    project.run()

    assert (project.read("a.txt"), (project.root / "notes.txt").exists(), len(project.calls())) == ("done\n", False, 2)
    assert sorted(path.name for path in project.root.glob(".git/handoff/aside/*/*")) == ["a.txt", "notes.txt"]


def test_a_subagent_runs_its_commands_in_the_copy_and_cannot_approve_an_edit_there(project):
    start(project, "a", agent=None)
    (job,) = project.next()["jobs"]
    project.takeover("exec", "a", "--", "touch", "a.txt")
    project.takeover("submit", "a")
    (review,) = project.next()["jobs"]
    assert "takeover exec a --review -- COMMAND" in project.read(review["brief"])

    project.takeover("exec", "a", "--review", "--", "sh", "-c", "echo mine > a.txt")

    assert project.read(f"{job['cwd']}/a.txt") == ""
    assert "only a copy" in project.takeover("review", "a", "--approve", code=2).text

"""The word "green" means that a fresh clone passes.

If somebody else commits to the target, the screen says "not tested yet".
"""

from support.project import start

BUILD = "mkdir -p out; cp src/* out/; test -f out/needed"


def test_build_output_hides_no_deleted_source_and_only_a_tested_commit_is_green(project):
    agent = f"""
        def builder():
            sh({BUILD!r})
            if topic == "deletes":
                sh("rm src/needed")
            else:
                write("adds.txt")
                write("out/built")
    """
    project.write(".gitignore", "out/\n")
    project.write("src/kept", "")
    project.write("src/needed", "")
    start(project, "adds", "deletes", agent=agent, checks={"test": BUILD}, run={"attempts": 1})

    found = project.run(code=1)

    lanes = {lane["topic"]: lane for lane in found["lanes"]}
    assert "out/needed` fails" in lanes["deletes"]["reason"]
    assert (found["health"], project.landed()) == ("green", ["adds"])
    assert not (project.root / lanes["adds"]["worktree"]).exists()  # what its builder made by testing is not work
    clone = project.shared / "clone"
    project.git("clone", "-q", ".", str(clone))
    project.command("sh", "-c", BUILD, cwd=clone, code=0)

    project.git("rm", "-q", "src/needed")
    project.commit()
    assert "not tested yet" in project.takeover("status").text


def test_a_test_that_reads_the_logs_is_found_by_the_doctor_and_neither_turns_red_nor_blames_a_lane(project, steps):
    start(project, "a", checks={"test": "! grep -r 'handoff end' docs"})
    assert "holds a closed topic's results" in project.takeover("doctor", "--yes", code=1).text
    steps.start("b")
    steps.approved("a")
    steps.release()
    project.run("a")

    found = project.run()

    assert (found["health"], project.landed()) == ("green", ["a", "b"])
    assert ["leave their folder out" in problem["hint"] for problem in found["problems"]] == [True]
    assert len(project.calls("builder", "b")) == 1

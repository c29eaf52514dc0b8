"""Ordinary habits of projects and agents that, together, could end in lost work or a false "done"."""

TWO = "### Todos\n- [ ] T1 Write one\n- [ ] T2 Write two\n"


def test_a_nested_repository_neither_lands_empty_nor_is_deleted(project):
    project.configure(
        """
        def builder():
            sh("git init -q sub; cd sub; echo work > w; git add w; git commit -qm w")
        """,
        run={"attempts": 1},
    )
    project.log("a")

    (lane,) = project.run(code=1)["lanes"]
    project.takeover("abandon", "a")

    assert "sub is a git repository of its own" in lane["reason"] and project.landed() == []
    assert project.read(f"{lane['worktree']}/sub/w") == "work\n"


def test_a_conflict_without_markers_is_not_resolved_by_doing_nothing(project):
    project.write("image", b"\0old")
    project.configure("""
        def builder():
            if attempt != 2:
                write("image", "\\0both" if attempt == 3 else f"\\0{topic}")
    """)
    project.log("a")
    project.log("b")
    project.commit()

    project.run()

    assert project.read("image") == "\0both"
    assert "the conflict in image is not resolved" in project.calls("builder")[-1]["brief"]


def test_a_prefix_satisfies_a_hook_on_commit_messages(project):
    project.configure(extra='commit_prefix = "chore: "')
    project.log("a")
    start = project.commit()
    project.write(".git/hooks/commit-msg", '#!/bin/sh\ngrep -q "^chore: " "$1"\n').chmod(0o755)

    project.run()

    subjects = project.git("log", "--format=%s", f"{start}..").split("\n")
    assert sorted(subjects) == ["chore: Close a", "chore: Land a", "chore: a: Write the file"]


def test_a_test_that_reads_the_logs_is_found_by_the_doctor_and_blames_no_lane(project):
    project.configure(checks={"test": "! grep -r 'handoff end' docs"})
    project.log("a")
    project.commit()
    assert "holds a closed topic's results" in project.takeover("doctor", "--yes", code=1).text
    project.log("b")
    project.next("b")
    project.run("a")

    found = project.run()

    assert (found["health"], project.landed()) == ("green", ["a", "b"])
    assert ["leave their folder out" in problem["hint"] for problem in found["problems"]] == [True]
    assert len(project.calls("builder", "b")) == 1


def test_an_older_branch_does_not_make_a_closed_topic_land_again(project):
    project.configure()
    project.log("a")
    project.commit()
    project.git("branch", "old")
    project.run()
    project.git("checkout", "-q", "old")

    assert project.run("--target", "main")["finished"]
    assert project.landed() == ["a"] and project.git("status", "--porcelain") == ""


def test_build_output_of_an_earlier_candidate_cannot_hide_a_deleted_source(project):
    project.write(".gitignore", "out/\n")
    project.write("src/kept", "")
    project.write("src/needed", "")
    test = "mkdir -p out; cp src/* out/; test -f out/needed"
    project.configure(f"def builder():\n    sh('{test}; rm src/needed')", checks={"test": test}, run={"attempts": 1})
    project.log("a")
    project.commit()

    assert "out/needed` fails" in project.run(code=1)["lanes"][0]["reason"]


def test_build_output_that_the_builder_made_by_testing_keeps_no_worktree(project):
    project.write(".gitignore", "out/\n")
    project.configure(
        "def builder():\n    write('a.txt'); write('out/built')", checks={"test": "mkdir -p out; touch out/x"}
    )
    project.log("a")
    project.commit()

    assert not (project.root / project.run()["lanes"][0]["worktree"]).exists()


def test_the_reviewer_and_the_report_hear_that_a_builder_died(project):
    project.configure("def builder():\n    write('a.txt'); sys.exit('out of memory')")
    project.log("a")

    project.run()

    assert "may be half done: the agent failed: out of memory" in project.calls("reviewer")[0]["brief"]
    assert "out of memory" in project.takeover("report").out


def test_work_for_a_dropped_todo_is_to_be_taken_out(project):
    project.configure()
    project.log("a", TWO)
    project.commit()
    project.run()
    project.takeover("undo", "a")
    project.takeover("drop", "a#T2", "--why", "wrong")
    project.takeover("retry", "a")

    project.run()

    assert "T2 (Write two) was dropped: wrong. Take out" in project.calls("builder")[-1]["brief"]
    assert "must hold no work for it" in project.calls("reviewer")[-1]["brief"]


def test_a_fixture_named_like_a_cache_lands(project):
    project.configure("def builder():\n    write('tests/node_modules/p.js'); write('node_modules/q.js')")
    project.log("a")

    project.run()

    assert (project.root / "tests/node_modules/p.js").exists() and not (project.root / "node_modules").exists()

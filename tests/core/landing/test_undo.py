"""`retry`, `abandon` and `undo`."""

from pathlib import Path

SEES_OLD_WORK = "def builder(): write(f'{topic}-{len(list(Path().glob(topic + \"-*\")))}.txt')"


def land(project, agent="", **options):
    project.configure(agent, **options)
    project.log("a")
    project.commit()
    project.run()
    return project.git("rev-parse", "main")


def assert_still_landed(project, tip):
    assert project.git("rev-parse", "main") == tip
    assert "a" in project.done()
    assert project.lanes()["a"]["state"] == "closed"


def test_retry_gives_a_failed_lane_fresh_attempts_with_its_work(project):
    project.configure(SEES_OLD_WORK, checks={"test": "test ! -e a-0.txt -o -e a-3.txt"}, run={"attempts": 2})
    project.log("a")
    project.commit()
    project.run(code=1)
    project.run(code=1)
    assert len(project.calls()) == 2

    project.takeover("retry", "a")

    assert project.run()["finished"]
    assert project.git("ls-files", "a-*").split() == [f"a-{number}.txt" for number in range(4)]


def test_abandon_keeps_the_work_and_holds_the_topic_until_retry(project):
    project.configure(SEES_OLD_WORK)
    project.log("a")
    project.commit()
    found = project.next()
    [lane], [job] = found["lanes"], found["jobs"]
    Path(lane["worktree"], "a-0.txt").write_text("half done")
    project.takeover("retry", "a", code=2)
    assert "takeover abandon a" in project.takeover("undo", "a", code=2).err

    project.takeover("abandon", "a")

    assert project.git("show", f"{lane['branch']}:a-0.txt") == "half done"
    project.command(*job["then"], code=2)
    assert project.run(code=3)["lanes"][0]["state"] == "abandoned"
    assert project.calls() == []

    project.takeover("retry", "a")
    assert project.run()["lanes"][0]["branch"] != lane["branch"]
    assert project.git("ls-files", "a-*").split() == ["a-0.txt", "a-1.txt"]


def test_abandon_in_the_middle_of_a_conflict_loses_nothing(project):
    project.configure("def builder(): write('README.md', 'the lane')", run={"reviewer": "person"})
    project.log("a")
    project.commit()
    project.run(code=3)
    project.write("README.md", "the user")
    project.commit()
    project.takeover("review", "a", "--approve")
    assert "conflicts" in project.next()["lanes"][0]["reason"]

    project.takeover("abandon", "a")
    project.takeover("retry", "a")

    [job] = project.next()["jobs"]
    text = Path(job["cwd"], "README.md").read_text()
    assert "the lane" in text
    assert "the user" in text
    assert any("markers" in line and "README.md" in line for line in Path(job["brief"]).read_text().splitlines())


def test_undo_reverts_reopens_and_holds_until_retry_brings_the_work_back(project):
    tip = land(project, SEES_OLD_WORK)
    log = project.read("docs/handoffs/done/a/log.md")
    project.write("README.md", "mine\n")
    assert "takeover undo a" in project.takeover("abandon", "a", code=2).err

    project.takeover("undo", "a")

    assert tip in project.git("rev-list", "main")
    assert not (project.root / "a-0.txt").exists()
    assert project.read("docs/handoffs/a/log.md").startswith(log)
    assert [todo["state"] for todo in project.plan()["topics"][0]["todos"]] == ["open"]
    assert project.git("status", "--porcelain") == " M README.md"
    project.takeover("undo", "a", code=2)
    assert project.run(code=3)["lanes"][0]["state"] == "undone"

    project.takeover("retry", "a")
    assert project.run()["finished"]
    assert project.git("ls-files", "a-*").split() == ["a-0.txt", "a-1.txt"]
    assert project.done() == ["a"]


def test_undo_refuses_while_a_dependent_is_landed(project):
    project.log("b", depends_on=["a"])
    tip = land(project)

    assert "takeover undo b" in project.takeover("undo", "a", code=2).err
    assert_still_landed(project, tip)

    project.takeover("undo", "b")
    project.takeover("undo", "a")
    assert project.git("ls-files", "*.txt") == ""


def test_a_revert_that_fails_the_gate_or_conflicts_does_not_land(project):
    land(project, checks={"test": "true", "e2e": "test -e a.txt -o ! -e needs-a"})

    for name, why in ("needs-a", "needs-a"), ("a.txt", "conflicts"):
        project.write(name, "later\n")
        tip = project.commit()
        assert why in project.takeover("undo", "a", code=1).err
        assert_still_landed(project, tip)


def test_undo_waits_for_a_colliding_local_change(project):
    tip = land(project)
    project.write("a.txt", "mine\n")

    said = project.takeover("undo", "a", code=3).err

    assert "a.txt" in said
    assert project.read("a.txt") == "mine\n"
    assert_still_landed(project, tip)
    assert "takeover run" not in said  # which would not carry the undo on
    project.git("checkout", "a.txt")
    project.takeover("undo", "a")
    assert not (project.root / "a.txt").exists()


def test_a_lane_built_on_what_was_undone_does_not_land(project):
    project.configure(run={"reviewer": "person"})
    project.log("a")
    project.log("b", depends_on=["a"])
    project.commit()
    project.run(code=3)
    project.takeover("review", "a", "--approve")
    project.run(code=3)
    project.takeover("review", "b", "--approve")

    project.takeover("undo", "a")

    project.run(code=3)
    assert project.git("ls-files", "*.txt") == ""


def test_a_landing_can_be_undone_after_a_later_lane_of_its_topic_was_abandoned(project):
    project.configure("def builder(): write('a.txt'); return {'todos': [{'id': 'T1'}]}", run={"reviewer": "person"})
    project.log("a", "### Todos\n- [ ] T1 Write the file\n- [ ] T2 Polish it\n")
    project.commit()
    project.run(code=3)
    project.takeover("review", "a", "--approve")
    project.next()
    project.takeover("abandon", "a")
    assert (project.root / "a.txt").exists()

    project.takeover("undo", "a")

    assert not (project.root / "a.txt").exists()
    assert [todo["state"] for todo in project.plan()["topics"][0]["todos"]] == ["open", "open"]

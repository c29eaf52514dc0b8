"""Each lane gets a branch, a folder and a port that nothing else has."""

from pathlib import Path

import pytest

from support.observing import branches
from support.project import start


def test_sixteen_lanes_start_at_once_each_with_its_own_port(project, tmp_path):
    topics = [f"t{number:02}" for number in range(16)]
    start(project, *topics, agent=None, checks={"setup": f"echo $HANDOFF_PORT > {project.shared}/port-$HANDOFF_TOPIC"})
    project.git("clone", "-q", "--bare", ".", str(tmp_path / "origin"))
    project.git("remote", "add", "-f", "origin", str(tmp_path / "origin"))
    project.git("branch", "-q", "--set-upstream-to=origin/main")
    project.git("config", "branch.autoSetupMerge", "always")

    status = project.next()

    assert sorted(job["topic"] for job in status["jobs"]) == topics
    assert all(Path(job["cwd"], "README.md").exists() for job in status["jobs"])
    assert "branch.handoff" not in project.git("config", "--list")
    assert len({int((project.shared / f"port-{topic}").read_text()) for topic in topics}) == 16


def test_an_agent_and_its_checks_share_a_port_that_the_gate_does_not(project):
    agent = "def builder(): write('a.txt', os.environ['HANDOFF_PORT'])"
    start(project, "a", agent=agent, checks={"test": f"echo $HANDOFF_PORT > {project.shared}/port-$HANDOFF_TOPIC"})

    project.run()

    lane, gate = (int((project.shared / name).read_text()) for name in ("port-a", "port-"))
    assert int(project.read("a.txt")) == lane != gate


def test_awkward_topics_get_distinct_readable_branches_and_land(project):
    topics = ["<主開發>5-1 後端", "登入", "付款", "a b", "a-b", "--help", "x" * 200, "x" * 199, "v1..2.lock", "🎉"]
    project.configure("def builder(): write(f'檔案 {topic}.txt')", checks={}, run={"jobs": len(topics)})
    for topic in topics:
        project.log(topic, "### Todos\n- [ ] T1 Write the file\n")
    project.commit()
    project.git("branch", "handoff")

    names = {lane["topic"]: lane["branch"] for lane in project.run()["lanes"]}

    assert len(set(names.values())) == len(topics)
    assert "登入" in names["登入"] and "後端" in names["<主開發>5-1 後端"]
    assert sorted(project.landed()) == project.done() == sorted(topics)
    assert branches(project) == ["handoff", "main"]
    assert project.git("status", "--porcelain") == ""


def test_a_branch_and_a_folder_of_the_users_are_never_taken_for_a_lane(project, steps):
    start(project, "a", "b", agent=None, checks={})
    project.git("branch", "handoff/a")
    tip = project.git("rev-parse", "HEAD")
    theirs = project.write("../shop.worktrees/b/notes.txt", "mine\n")

    steps.land_and_end(steps.approved("a"), steps.approved("b"))

    assert project.git("rev-parse", "handoff/a") == tip
    assert theirs.read_text() == "mine\n"


@pytest.mark.parametrize("topic", ["../x", "a/b", "done"])
def test_a_topic_that_is_no_plain_folder_is_refused(project, topic):
    assert "cannot be a topic" in project.handoff("new", topic, code=2).text
    assert project.git("status", "--porcelain") == ""

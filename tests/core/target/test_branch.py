"""Which branch the target is."""

from support.documents import lane_states
from support.project import start


def test_every_view_names_the_branch_that_the_work_landed_on(project):
    start(project, "a")
    project.git("switch", "-qc", "mine")

    project.run("--target", "main")

    assert project.landed() == ["a"]
    found = project.status()
    assert lane_states(found) == {"a": "closed"}
    report = project.takeover("report").text
    assert "`main`" in report and "`mine`" not in report
    assert found["target"] == project.plan()["target"] == "main"
    again = project.run(code=None)
    assert again["target"] == "main" or "closed" not in [topic["status"] for topic in again["topics"]]

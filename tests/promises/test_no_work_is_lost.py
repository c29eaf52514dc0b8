"""No work is lost.

A worktree is removed only when its commits are safe and it holds no other edit. We only ever append to a log.
"""

import json
from pathlib import Path

from support import half_done
from support.project import start

FREE_FORM = Path(__file__).parents[1] / "stored" / "free-form-0.1.0.json"


def test_what_cannot_land_is_kept_and_what_only_looks_like_a_cache_lands(project):
    agent = """
        def builder():
            if topic == "nested":
                sh("git init -q sub; cd sub; echo work > w; git add w; git commit -qm w")
            else:
                write("tests/node_modules/p.js")
                write("node_modules/q.js")
                write("notes.local", "ignored")
    """
    project.write(".gitignore", "*.local\n")
    start(project, "nested", "fixture", agent=agent, run={"attempts": 1})
    log = project.read("docs/handoffs/fixture/log.md")

    lanes = {lane["topic"]: lane for lane in project.run(code=1)["lanes"]}
    project.takeover("abandon", "nested")

    assert project.landed() == ["fixture"]
    assert "sub is a git repository of its own" in lanes["nested"]["reason"]
    assert project.read(f"{lanes['nested']['worktree']}/sub/w") == "work\n"
    assert (project.root / "tests/node_modules/p.js").exists() and not (project.root / "node_modules").exists()
    assert [path.read_text() for path in project.root.glob(".git/handoff/aside/*/notes.local")] == ["ignored"]
    assert project.read("docs/handoffs/done/fixture/log.md").startswith(log)


def test_what_release_0_1_0_began_on_logs_that_are_now_drafts_carries_on_and_only_the_rest_is_built(project):
    half_done.unpack(project, json.loads(FREE_FORM.read_text(encoding="utf-8")))
    (project.shared / "behaviour.py").touch()
    settings = project.read("handoff.toml")  # the upgrade step for builders that bring no test
    project.write("handoff.toml", settings.replace("[checks]", '[checks]\nproof = "report"'))
    left = {
        "building": [["T1", "T2"]],
        "approved": [],
        "table": [],
        "partial": [["T2"]],
        "answered": [["T1", "T2"]],
        "checked": [["T1", "T2"]],
        "restated": [["T1"]],
    }

    topics = {topic["name"]: topic["todos"] for topic in project.plan()["topics"]}
    assert [(todo["id"], todo["state"]) for todo in topics["partial"]] == [("T1", "done"), ("T2", "open")]
    texts = {(todo["id"], todo["text"]) for todos in topics.values() for todo in todos}
    assert texts == {("T1", "Write the rows"), ("T2", "Add a button")}

    project.takeover("answer", "partial#Q1", "Red")
    project.run(*left, code=None, env=half_done.environment(project))

    assert set(left) <= set(project.done())
    assert {topic: [call["todos"] for call in project.calls("builder", topic)] for topic in left} == left

"""`takeover read`: which logs go to a scout, and which job a reply is for."""

import json

from handoff_takeover.commands import answers, read
from handoff_takeover.scout import batches
from support.library import apply_reading, planned, refusal, workspace
from support.scouting import LOG, PROSE, TODO, export, replying, scouting


def test_a_log_is_read_again_only_once_somebody_else_has_changed_it(project):
    project.log("export", PROSE)
    scouting(project, replying(export(TODO)))
    assert project.takeover("read", "--yes", "--json").json["read"] == ["export"]
    assert "We agreed on commas." in project.calls("scout")[0]["brief"]

    answers.drop(workspace(project), "export#T1", "no need")
    assert project.takeover("read", "--yes", "--json").json["read"] == []
    assert len(project.calls("scout")) == 1

    project.write(LOG, project.read(LOG) + "\nOn second thoughts we want an import too.\n")
    assert planned(project, "export").status == "needs_reading"
    project.takeover("read", "--yes")
    assert len(project.calls("scout")) == 2
    assert [todo.state for todo in planned(project, "export").log.todos] == ["dropped"]


def test_plan_says_that_no_scout_has_compared_the_topics_until_one_has(project):
    scouting(project)
    project.log("a")
    assert project.plan()["not_scouted"] == []
    project.log("b")
    assert project.plan()["not_scouted"] == ["a", "b"]
    assert "scout" in project.takeover("plan").text

    project.takeover("read", "--yes")
    assert "scout" not in project.takeover("plan").text
    project.log("c")
    assert project.plan()["not_scouted"] == ["c"]


def test_a_reading_that_changes_nothing_leaves_the_logs_as_they_are_and_is_not_repeated(project):
    same = {"id": "T1", "text": "Write the file", "state": "open", "files": ["b.txt"], "quote": "Write the file"}
    scouting(project, replying({"name": "a"}, {"name": "b", "todos": [same], "decisions": [], "depends_on": []}))
    for name in "abc":
        project.log(name)
    project.commit()

    project.takeover("read", "--yes")
    project.takeover("read", "--yes")

    assert (project.git("diff"), len(project.calls("scout"))) == ("", 1)


def test_next_prints_the_scouts_job_and_goes_on_once_its_reply_is_applied(project):
    project.log("export", PROSE)
    project.log("clear")  # its builder waits for the scout too
    [job] = project.next()["jobs"]
    assert job["role"] == "scout"
    assert "We agreed on commas." in project.read(job["brief"])
    reply = json.dumps({"topics": [export(TODO)]})

    project.takeover("read", "--apply", "-", "--job", job["id"], stdin=reply)

    assert "stale" in project.takeover("read", "--apply", "-", "--job", job["id"], stdin=reply, code=2).text
    jobs = [(job["role"], job["topic"]) for job in project.next()["jobs"]]
    assert jobs == [("builder", "clear"), ("builder", "export")]


def open_jobs(project):
    return [job.id for job in workspace(project).state.scouts.jobs]


def test_a_reply_with_no_job_named_is_for_the_only_open_one_and_is_refused_among_several(project):
    for topic in "a", "export":
        project.log(topic, PROSE + "Words. " * (batches.BATCH // 10))  # two do not fit into one batch
    before = project.read(LOG)
    assert [job["id"] for job in project.next()["jobs"]] == ["S1", "S2"]
    reply = json.dumps({"topics": [export(TODO)]})

    said = project.takeover("read", "--apply", "-", stdin=reply, code=2).text

    assert all(words in said for words in ("S1, S2", "--job"))
    assert (open_jobs(project), project.read(LOG)) == (["S1", "S2"], before)

    read.apply_reading(workspace(project), ["a"], "", b"{}")  # a reply for a named topic ends no job
    assert open_jobs(project) == ["S1", "S2"]
    read.apply_reading(workspace(project), [], "S1", b"{}")
    refusal(apply_reading, project, export(TODO | {"quote": "never said"}))
    assert open_jobs(project) == ["S2"]
    assert apply_reading(project, export(TODO)) == ["export"]
    assert open_jobs(project) == []


def test_with_no_job_open_a_reply_is_for_the_topics_in_it(project):
    project.log("export", PROSE)
    project.log("clear")
    reply = json.dumps({"topics": [export(TODO)]})
    assert project.takeover("read", "--apply", "-", "--json", stdin=reply).json["read"] == ["export"]

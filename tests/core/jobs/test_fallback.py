"""While an agent waits for its service, the next one in `run.fallback` takes the jobs."""

import json
import time

import pytest

from handoff_takeover.agents.protocol import Outcome
from handoff_takeover.core.jobs.fallback import Choice
from handoff_takeover.core.journal import events as e
from handoff_takeover.core.journal.records import Job
from handoff_takeover.core.journal.worker import Worker
from handoff_takeover.processes import Tree
from support.project import start

NOTES_ITS_MODEL = "def builder(): write(f'{topic}.txt', os.environ.get('HANDOFF_MODEL', '') + ' '.join(sys.argv[2:]))"


def with_agents(project, topics, first, agent="", extra="", **run):
    """The shell script `first` is the agent, and the scripted one is its fallback."""
    command = ["sh", "-c", f"echo $HANDOFF_ROLE >> {project.shared}/first; {first}"]
    extra = f"[agents.first]\ncommand = {json.dumps(command)}\n{extra}"
    run = {"agent": "first", "fallback": ["scripted"], "attempts": 1, **run}
    start(project, *topics, agent=agent, checks={}, run=run, extra=extra)


def calls_of_the_first(project):
    return (project.shared / "first").read_text().split()


def test_the_fallback_takes_all_jobs_without_the_roles_options_and_the_report_says_so(project, set_waits):
    set_waits(first_rate_limit=600, longest_rate_limit=600)
    options = '[roles.builder]\nmodel = "large"\nargs = ["--flag"]'
    with_agents(project, "ab", "exit 75", NOTES_ITS_MODEL, options, wait=0, scout="first")

    said = project.takeover("run", "--yes").text

    assert (project.done(), project.read("a.txt")) == (["a", "b"], "")
    assert calls_of_the_first(project) == ["scout"]
    assert "so scripted takes the job" in said
    assert "built by scripted" in project.takeover("report").text


def test_the_fallback_gets_the_whole_brief_and_the_first_agent_takes_over_again(project, set_waits):
    set_waits(first_rate_limit=0.01)
    reviews = 'echo \'{"verdict": "approve"}\' > $HANDOFF_REPLY'
    with_agents(project, "a", f"test $HANDOFF_ROLE = reviewer || {{ echo half > half.txt; exit 75; }}; {reviews}")

    project.run()

    (call,) = project.calls()
    assert "## Your todos" in call["brief"] and "Another agent began this job" in call["brief"]
    assert project.read("half.txt") == "half\n"
    (lane,) = project.takeover("report", "--json").json["lanes"]
    assert (lane["built_by"], lane["approved_by"]) == (["scripted"], "first")


def test_when_all_agents_are_out_the_run_waits_for_no_longer_than_it_may(project, set_waits):
    set_waits(first_rate_limit=0.01, longest_rate_limit=0.01)
    with_agents(project, "a", "exit 75", "def builder(): sys.exit(75)", wait=0.025)

    said = project.takeover("run", "--yes", code=3).text

    assert "outlasts `run.wait`" in said
    assert len(calls_of_the_first(project)) == 4
    assert project.lanes()["a"]["state"] == "building"


def test_with_all_agents_out_a_job_waits_for_the_limit_that_ends_first_and_goes_to_that_agent(project, steps):
    with_agents(project, "a", "true")
    steps.takeover.agents = {"builder": "first"}
    choice = Choice(steps.takeover, "builder")
    soon, late = (Outcome(ending="rate_limited", resets_at=time.time() + hours * 3600) for hours in (1, 20))

    assert [choice.successor("first", soon), choice.successor("scripted", late)] == ["scripted", ""]

    assert (choice.to_wait_for("scripted", late), choice.agent()) == (soon, "first")


def test_a_fallback_that_is_logged_out_does_not_stop_the_run(project, tmp_path, monkeypatch):
    (tmp_path / "codex").write_text("#!/bin/sh\necho 'Not logged in' >&2; exit 1\n")
    (tmp_path / "codex").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    agent = "def builder(): sys.exit(75) if first('limit') else write('a.txt')"
    start(project, "a", agent=agent, checks={}, run={"fallback": ["codex"]})

    said = project.takeover("run", "--yes").text

    assert project.done() == ["a"]
    assert "the fallback `codex` cannot work" in said


def test_a_fallback_must_exist_and_have_consent_before_anything_runs(project):
    start(project, "a", checks={}, run={"fallback": ["codx"]})
    assert "there is no agent `codx`" in project.takeover("run", "--yes", code=2).text

    project.configure(checks={}, run={"fallback": ["other"]}, extra='[agents.other]\ncommand = ["sh", "other.sh"]')
    assert "sh other.sh" in project.takeover("run", code=3).text
    assert project.calls() == []


@pytest.mark.parametrize(("ending", "is_kept"), [("finished", False), ("rate_limited", True)])
def test_a_conversation_is_not_continued_once_another_agent_has_built(ending, is_kept):
    worker = Worker()
    for agent, outcome in (("first", Outcome(conversation="c1")), ("other", Outcome(ending=ending))):
        worker.apply(e.Posted(Job("J1", "builder", "a", "", "")))
        worker.begin_call(e.Calling("J1", agent, Tree("", 0)))
        worker.end_call(e.Called("J1", outcome))

    assert bool(worker.conversation) == is_kept

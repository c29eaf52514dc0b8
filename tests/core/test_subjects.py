"""Our commits follow the repository's rules for their first lines."""

import re

import pytest

from handoff_takeover.git.runner import TimedOut
from handoff_takeover.wiring import open_workspace
from support.meddling import hook
from support.project import start
from support.sloppy import WORK

CONVENTIONAL = r"^(feat|fix|chore|docs)(\([a-z]+\))?: [a-z].*[^.]$"
CONFLICTS = "def builder(): write('README.md', topic); write(f'{topic}.txt')"


def wants(project, pattern):
    hook(project, "commit-msg", f"head -1 \"$1\" | grep -Eq '{pattern}' || {{ echo 'see the style guide'; exit 1; }}")


def subjects_since(project, tip):
    return project.git("log", "--format=%s", f"{tip}..main").split("\n")


def test_every_commit_of_ours_passes_a_hook_that_wants_conventional_commits(project):
    start(project, "Cart", "pay", agent=CONFLICTS, checks={}, run={"reviewer": "person"})
    tip = project.git("rev-parse", "main")
    wants(project, CONVENTIONAL)
    for _ in "the first lands", "the second has resolved its conflict":
        for job in project.run(code=3)["jobs"]:
            project.command(*job["then"], "--approve", code=0)
    assert project.run()["finished"]

    project.takeover("undo", project.landed()[-1])

    subjects = subjects_since(project, tip)
    assert [subject for subject in subjects if not re.match(CONVENTIONAL, subject)] == []
    assert all(any(verb in subject for subject in subjects) for verb in ("land", "close", "revert"))
    assert len(project.calls("builder")) == 3
    assert project.git("status", "--porcelain") == ""


@pytest.mark.parametrize(("history", "landing"), [("feat(cart): add it", "chore: land a"), ("Add it", "Land a")])
def test_the_style_is_noticed_from_the_history_alone(project, steps, history, landing):
    start(project, "a", checks={})
    for number in range(4):
        project.write("cart.txt", str(number))
        tip = project.commit(history)

    steps.landed("a")

    subjects = subjects_since(project, tip)
    assert landing in subjects
    assert {bool(re.match(CONVENTIONAL, subject)) for subject in subjects} == {landing != "Land a"}


@pytest.mark.parametrize(("prefix", "pattern"), [("SHOP-1 ", "^SHOP-1 "), ("docs: ", "^docs: [a-z]")])
def test_the_prefix_begins_every_commit_in_the_case_that_the_hook_wants(project, steps, prefix, pattern):
    start(project, "a", checks={}, extra=f'commit_prefix = "{prefix}"')
    tip = project.git("rev-parse", "main")
    wants(project, pattern)

    steps.landed("a")

    assert [bool(re.match(pattern, subject)) for subject in subjects_since(project, tip)] == [True] * 3


def with_subject(project, subject):
    project.configure(checks={})
    project.log("a", f'---\ncommit: "{subject}"\n---\n### Todos\n- [ ] T1 Write the file\n')
    tip = project.commit()
    wants(project, CONVENTIONAL)
    return tip


@pytest.mark.parametrize(
    "then", ["true", "git add a.txt && git commit -qm 'chore: begin'"], ids=["we commit", "the builder commits"]
)
def test_the_subject_that_a_log_gives_is_used_once(project, steps, then):
    tip = with_subject(project, "feat(size): parse sizes")

    steps.finish(steps.start("a"), f"{WORK} && {then}")

    assert subjects_since(project, tip).count("feat(size): parse sizes") == 1


def test_a_subject_in_a_log_that_the_hook_refuses_costs_no_call(project):
    with_subject(project, "Parse sizes")

    said = project.takeover("run", "--yes", code=3).text

    assert project.calls() == []
    assert "see the style guide" in said
    assert "`commit:`" in said


def test_a_hook_that_refuses_every_style_stops_the_run_before_any_agent_is_paid(project, steps):
    start(project, "a", run={"scout": "scripted"})
    wants(project, "^SHOP-[0-9]+ ")

    said = project.takeover("run", "--yes", code=1).text

    assert project.calls() == []
    assert "see the style guide" in said
    assert "commit_prefix" in said

    project.configure(extra='commit_prefix = "SHOP-1 "')
    project.commit("SHOP-1 Set the prefix")
    steps.landed("a")


def test_a_hook_that_hangs_is_asked_once_and_stops_only_what_needs_it(project):
    project.configure(None, checks={"timeout": 1})
    project.write(".git/hooks/commit-msg", f"#!/bin/sh\necho >> {project.shared}/asked\nsleep 30\n").chmod(0o755)
    subjects = open_workspace(project.root).subjects

    assert subjects.line("Revert a") == "Revert a"
    with pytest.raises(TimedOut):
        subjects.require_accepted()
    assert (project.shared / "asked").read_text() == "\n"

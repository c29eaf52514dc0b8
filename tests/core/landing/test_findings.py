"""A todo's findings, in its topic's own folder, land with the log."""

import pytest

from handoff_takeover.core.journal.events import Returned
from handoff_takeover.report.report import gather
from handoff_takeover.views import report as view
from support.landings import NO_RESULTS
from support.project import start

FOUND, MOVED = "docs/handoffs/a/found.md", "docs/handoffs/done/a/found.md"
TODO = f"### Todos\n- [ ] T1 Compare the queues\n  - files: `{FOUND}`\n"
WORK = {FOUND: "Take the second\n"}


def in_history(project, words):
    return words in project.git("log", "-p", "main")


@pytest.mark.parametrize("is_committed", [True, False])
def test_they_are_checked_reviewed_landed_moved_and_named(project, steps, is_committed):
    start(project)
    project.log("a", f"{TODO}  - check: `grep -q second {FOUND}`\n")
    if is_committed:
        project.commit()
    lane = steps.built("a", WORK)
    project.git("commit", "--allow-empty", "-m", "The target moves on")
    assert steps.verify(lane) is None
    assert lane.grades == {"T1": "proven"}
    assert "+Take the second" in steps.brief_of(lane) and "does not land" not in steps.brief_of(lane)

    steps.review(lane)
    steps.land_and_end(lane)

    assert project.read(MOVED) == project.git("show", f"main:{MOVED}") + "\n" == WORK[FOUND]
    assert (project.git("status", "--porcelain"), steps.status()["problems"], len(steps.gated())) == ("", [], 1)
    assert f"Its findings are in `{MOVED}`" in view.markdown(gather(steps.ws))


def test_the_log_and_other_topics_stay_as_they_are(project, steps):
    start(project, "a", "b")
    meddling = {"docs/handoffs/a/log.md": "meddled", "docs/handoffs/b/found.md": "meddled"}
    lane = steps.in_review("a", WORK | meddling)
    steps.review_and_land(lane)
    assert project.read(MOVED) == WORK[FOUND] and not in_history(project, "meddled")


@pytest.mark.parametrize("ignored", ["docs/handoffs/", "found.md"])
def test_what_git_ignores_reaches_the_disk_and_never_the_target(project, steps, ignored):
    project.write(".gitignore", ignored)
    project.log("a", TODO)
    start(project)
    lane = steps.in_review("a", WORK | {"code.txt": "lands"})
    steps.review(lane)
    steps.land_and_end(lane)
    assert (project.read(MOVED), project.read("code.txt")) == (WORK[FOUND], "lands")
    assert not in_history(project, "Take the second") and project.git("branch", "--list", "handoff/*") == ""


def test_they_stay_out_of_git_with_a_log_that_does(project, steps):
    project.log("a", TODO)
    start(project, checks=NO_RESULTS)
    steps.review_and_land(steps.in_review("a", WORK))
    assert project.read(MOVED) == WORK[FOUND] and not in_history(project, "Take the second")


def test_one_with_a_credential_stays_out_of_git(project, steps):
    start(project, "a")
    steps.review_and_land(steps.in_review("a", {FOUND: "postgres://shop:Horse41Battery@db/shop"}))
    assert "Horse41" in project.read(MOVED) and not in_history(project, "Horse41")


@pytest.mark.parametrize("is_committed", [True, False])
def test_a_file_of_the_same_name_is_in_git_or_is_set_aside(project, steps, is_committed):
    start(project)
    project.write(FOUND, "mine\n")
    if is_committed:
        project.commit()
    project.log("a", TODO)

    steps.review_and_land(steps.in_review("a", WORK))

    assert (project.read(MOVED), project.git("status", "--porcelain")) == (WORK[FOUND], "")
    assert [path.read_text() for path in steps.ws.home.glob("aside/*")] == ([] if is_committed else ["mine\n"])


def test_they_outlast_a_conflict_and_a_retry(project, steps):
    start(project, "a")
    lane = steps.in_review("a", WORK | {"README.md": "lane", "docs/handoffs/a/log.md": "meddled"})
    steps.review(lane)
    project.write("README.md", "user")
    project.write("docs/handoffs/a/log.md", project.read("docs/handoffs/a/log.md") + "  - note: more\n")
    project.commit()
    steps.takeover.send_back(lane, Returned("conflict", ""))
    steps.brief(lane)
    assert (lane.worktree / FOUND).read_text() == WORK[FOUND]
    steps.release()

    project.takeover("abandon", "a")
    project.takeover("retry", "a")

    assert (steps.start().worktree / FOUND).read_text() == WORK[FOUND]


def test_findings_that_a_reset_has_taken_away_are_missing(project, steps):
    start(project, "a")
    before = project.git("rev-parse", "HEAD")
    steps.review_and_land(steps.in_review("a", WORK))
    project.git("reset", "--hard", before)
    assert steps.status()["lanes"][0]["state"] == "missing"


def test_a_check_that_better_findings_pass_is_not_flaky(project, steps):
    project.log("a", f"{TODO}  - check: `grep -q second {FOUND}`\n")
    start(project)
    lane = steps.built("a", {FOUND: "Take the first\n"})
    assert steps.verify(lane).cause == "verify"
    steps.approve(lane, WORK)
    assert steps.status()["problems"] == []


def test_what_git_ignores_stays_out_while_the_topic_is_open_too(project, steps):
    project.write(".gitignore", "found.md")
    project.log("a", f"{TODO}- [ ] T2 Decide\n  - owner: person\n")
    start(project)
    steps.review_and_land(steps.in_review("a", WORK))
    assert project.read(FOUND) == WORK[FOUND] and not in_history(project, "Take the second")


def test_ignored_ones_that_were_deleted_again_do_not_land_with_the_lanes_history(project, steps):
    project.write(".gitignore", "docs/handoffs/")
    project.log("a", TODO)
    start(project)
    lane = steps.in_review("a", WORK)
    steps.review(lane, "changes")
    steps.finish(lane, {FOUND: None, "code.txt": "lands"})
    assert not in_history(project, "Take the second")


def test_the_attachments_on_a_started_branch_are_no_findings_and_its_commits_land(project, steps):
    start(project)
    project.git("switch", "-qc", "started")
    project.log("a", "### Todos\n- [ ] T1 Go on\n### State\n- branch: `started`\n")
    project.write("docs/handoffs/a/mockup.png", "old")
    project.write("begun.txt", "begun")
    begun = project.commit()
    project.sh("git switch -q main; git restore --source=started docs; echo new > docs/handoffs/a/mockup.png")

    steps.finish(steps.start(), {"a.txt": "done"})

    assert begun in project.git("rev-list", "main") and gather(steps.ws).lanes[0].findings == []
    assert project.read("docs/handoffs/done/a/mockup.png") == "new\n"

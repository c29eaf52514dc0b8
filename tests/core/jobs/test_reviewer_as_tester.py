"""A reviewer tries the work in a copy of the lane, and says what it could not check."""

import pytest

from handoff_takeover.agents.replies import ReviewerReply, Tried, tried_in
from handoff_takeover.report.report import gather
from handoff_takeover.views import report as view
from support.project import start

TRIES = "Try each `accept`"


def review_folder(lane):
    return lane.worktree.with_name(lane.worker.job.posted.cwd.rpartition("/")[2])


@pytest.mark.parametrize(
    ("said", "understood"),
    [
        (None, None),
        ({"ran": ["a"], "unchecked": "b"}, Tried(["a"], ["b"])),
        ({"ran": [{"command": "a", "saw": "b"}], "unchecked": ["none"]}, Tried(["command: a; saw: b"])),
        ({"could_not": ["b"], "other": []}, Tried(unsorted=["could_not: b"])),
        ("a, but not b", Tried(unsorted=["a, but not b"])),
        (["a", 7, None], Tried(unsorted=["a", "7"])),
    ],
)
def test_only_what_it_lists_as_run_counts_as_checked(said, understood):
    assert tried_in(ReviewerReply("approve", tried=said)) == understood


def test_a_confined_reviewer_of_any_program_is_asked_to_try_it(project, steps, confined):
    start(project, "a")
    steps.takeover.agents = {"reviewer": "claude"}
    assert TRIES in steps.brief_of(steps.in_review())


def test_an_unconfined_one_that_can_only_read_is_asked_to_run_nothing(project, steps, unconfined):
    start(project, "a", checks={"setup": "touch is-set-up", "test": "true"})
    steps.takeover.agents = {"reviewer": "claude"}
    lane = steps.in_review()

    brief = steps.brief_of(lane)
    assert "cannot run commands" in brief and TRIES not in brief and "what you ran" not in brief
    assert not (review_folder(lane) / "is-set-up").exists()


def test_a_reviewer_cannot_write_the_lane_even_if_its_job_was_meant_for_the_person(project, steps, confined):
    agent = "def reviewer(): return {**APPROVE, 'findings': [sh('touch meddled 2>&1 || true')]}"
    start(project, "a", agent=agent, run={"reviewer": "person"})
    lane = steps.in_review()
    steps.call(lane)
    assert "denied" in lane.review.approval.remarks[0] and not (lane.worktree / "meddled").exists()


def test_a_copy_is_used_again_with_what_setup_made_and_with_nothing_else(project, steps):
    project.write(".gitignore", "deps\n*.db\n")
    start(project, "a", "b", "c", checks={"setup": "echo once >> deps", "test": "true"})
    first = steps.in_review("a")
    copy = review_folder(first)
    for name in ("tried.db", "shot.png", "README.md"):
        (copy / name).write_text("the reviewer's")
    assert review_folder(steps.in_review("b")) != copy
    steps.review(first)

    assert review_folder(steps.in_review("c")) == copy
    (copy / "c.txt").write_text("being tried")
    steps.land_and_clean(first)

    assert sorted(path.name for path in copy.glob("[!.]*")) == ["README.md", "c.txt", "deps", "docs", "handoff.toml"]
    assert ((copy / "deps").read_text(), (copy / "README.md").read_text()) == ("once\nonce\n", "# shop\n")
    assert sorted(path.name for path in steps.ws.home.glob("aside/*/*")) == ["README.md", "shot.png"]
    (warning,) = [problem["message"] for problem in steps.status()["problems"] if "reviewer" in problem["message"]]
    assert "README.md" in warning and "shot.png" not in warning


def test_what_no_review_has_checked_and_each_remark_lead_the_report(project, steps):
    start(project, "a")
    lane = steps.in_review()
    steps.review(lane, "changes", findings=["MENDED"], tried={"ran": ["OLD-RUN"], "unchecked": ["NARROW", "TWICE"]})
    steps.verify(lane, {"a.txt": "better"})
    steps.review_and_land(lane, findings=["COLOURS"], tried={"ran": ["CLICKED"], "unchecked": ["TWICE"]})

    lead, _, rest = view.markdown(gather(steps.ws)).partition("## Landed")

    assert lead.partition("### a\n")[2].strip().splitlines() == [
        "- The reviewer could not check: TWICE",
        "- The reviewer remarks: COLOURS",
        "- The reviewer could not check: NARROW (in an earlier review)",
    ]
    assert "CLICKED" in rest and "OLD-RUN" not in rest


def test_a_written_reply_still_counts_when_the_verdict_comes_as_a_flag(project, steps):
    start(project, "a")
    job = steps.in_review().worker.job.posted
    steps.release()
    project.write(f"{job.folder}/reply.json", '{"verdict": "approve", "findings": ["DARK"], "tried": "NARROW"}')

    project.takeover("review", "a", "--approve")

    report = project.takeover("report").out
    assert "DARK" in report and "NARROW" in report

"""What was proven stays true: a lane must also pass the checks of todos that have landed."""

import pytest

from handoff_takeover.core.proof import earlier_checks
from support.proving import calculator, todos_with

VAT = "grep -q 'VAT = 20' rate.py"
DECIDED = "### Decisions\n- D1 The law sets the rate\n\n"
REASON = {"no_test": "It is a setting"}
OVERWRITES = {"rate.py": "FEE = 3\n"}


@pytest.fixture
def vat(project, steps):
    """The topic `a`, whose check has just landed. Another lane keeps the takeover going."""
    calculator(project, todos=DECIDED + todos_with({"files": "rate.py", "check": VAT}), probes=0)
    steps.assume_green()
    lane = steps.in_review(files={"rate.py": "VAT = 20\n"})
    steps.review(lane)
    steps.land_and_clean(lane)
    return lane


def test_the_reviewer_sees_the_decision_and_must_give_a_reason(project, steps, vat):
    lane = steps.in_review("b", OVERWRITES, REASON)

    section = steps.brief_of(lane).split("\n## ")[1]
    steps.review(lane)

    assert "`a#T1`" in section and "The law sets the rate" in section and VAT in section
    assert lane.phase == "reviewing"


@pytest.mark.parametrize("approvals", [0, 2])
def test_the_person_is_told_once_of_a_review_that_needs_a_reason_and_how_to_give_it(project, steps, vat, approvals):
    lane = steps.in_review("b", OVERWRITES, REASON)
    for _ in range(approvals):
        steps.review(lane)

    for command in ("status", "report"):
        said = project.takeover(command, code=None).text
        assert said.count("--approve") == said.count("--approve --old-tests WHY") == 1


def test_a_reason_retires_the_check_even_if_it_passes_again(project, steps, vat):
    steps.review_and_land(steps.in_review("b", OVERWRITES, REASON), old_tests="T1 abolishes VAT")
    steps.review_and_land(steps.in_review("c", {"rate.py": "VAT = 20\n"}, REASON))

    steps.review_and_land(steps.in_review("d", OVERWRITES, REASON))

    assert project.landed() == ["a", "b", "c", "d"]
    assert "It breaks the check of a#T1" in project.takeover("report").text


def test_after_its_takeover_a_check_is_run_only_for_a_lane_that_changes_its_topics_files(project, steps, vat):
    steps.end()

    elsewhere = steps.in_review("b", {"b.py": "B = 1\n"}, REASON)
    beside = steps.in_review("c", {"rate.py": "VAT = 20\nFEE = 3\n"}, REASON)
    assert [(lane.proof.kept, lane.proof.broken) for lane in (elsewhere, beside)] == [([], []), ([VAT], [])]

    steps.review(beside, "changes")  # or the next would wait for it to land
    over = steps.in_review("d", OVERWRITES, REASON)
    assert (over.proof.kept, len(over.proof.broken)) == ([], 1)


def test_only_the_latest_finished_topics_count(project, steps, vat, monkeypatch):
    monkeypatch.setattr(earlier_checks, "MOST_TOPICS", 1)
    fee = "grep -q FEE rate.py"
    project.log("b", todos_with({"files": "rate.py", "check": fee}))
    project.commit()
    steps.review_and_land(steps.in_review("b", {"rate.py": "VAT = 20\nFEE = 3\n"}))
    steps.end()

    assert steps.in_review("c", {"rate.py": "FEE = 4\nVAT = 20\n"}, REASON).proof.kept == [fee]


def test_a_check_without_consent_is_not_run(project, steps, vat):
    steps.end()
    log = "docs/handoffs/done/a/log.md"
    project.write(log, project.read(log).replace(VAT, f"touch {project.shared}/ran"))
    project.commit()

    steps.in_review("b", OVERWRITES, REASON)

    assert not (project.shared / "ran").exists()


@pytest.mark.parametrize("when", ["before its review", "after its review"])
def test_a_check_that_the_target_fails_holds_no_lane(project, steps, vat, when):
    lane = steps.built("b", {"b.py": "B = 1\n"})
    if when == "after its review":
        steps.approve(lane, reply=REASON)
    project.write("rate.py", "VAT = 21\n")
    project.commit()
    if when == "before its review":
        steps.approve(lane, reply=REASON)

    steps.land(lane)

    assert (project.landed(), lane.returns) == (["a", "b"], [])


def test_the_gate_runs_a_check_that_has_landed_since_the_review(project, steps):
    calculator(project, todos=todos_with({"check": "test -e a.py && test ! -e b.py"}), probes=0)
    steps.assume_green()
    first = steps.in_review("a", {"a.py": "A = 1\n"})
    second = steps.in_review("b", {"b.py": "B = 1\n"}, REASON)
    steps.review(second)

    steps.review_and_land(first)
    steps.land(second)

    assert (project.landed(), second.returns[-1].cause) == (["a"], "together")

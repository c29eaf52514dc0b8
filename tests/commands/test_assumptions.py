"""`takeover answer` settles a decision that work has gone ahead on."""

import pytest

from support.landings import TODO, land, prepared
from support.project import start

LOG = f"### Decisions\n#### Approved\n- D1 Tax is 5%\n#### Pending\n- D2 Shipping is not taxed\n{TODO}"


def land_on_an_assumption(project):
    project.log("a", LOG)
    start(project)
    land(project, "a")


@pytest.fixture
def closed(tmp_path):
    return prepared(tmp_path, land_on_an_assumption)


def test_a_plain_yes_confirms_it_and_offers_nothing(closed):
    assert closed.status()["assumed"] == ["a#D2 Shipping is not taxed"]
    assert closed.takeover("answer", "a#d2", "Yes.", "--json").json["follow_up"] == ""
    status = closed.status()
    assert (status["assumed"], status["problems"], status["finished"]) == ([], [], True)
    assert "never confirmed" not in closed.handoff("why", "a.txt").text
    assert "not been overruled" in closed.handoff("new", "b", "--overruled", "a#D2", code=2).err


@pytest.mark.parametrize("language", ["en", "zh-TW"])
def test_any_other_answer_is_remembered_and_can_become_a_follow_up(closed, language):
    offered = closed.takeover("answer", "a#D2", "No: *tax* it\n<!-- too", "--json").json["follow_up"]

    assert (closed.status()["assumed"], closed.status()["problems"]) == ([], [])
    assert (
        closed.handoff("why", "a.txt", "--json").json["handoffs"][0]["decisions"][1]["answer"]
        == "No: *tax* it\n<!-- too"
    )
    closed.sh(f"{offered} --language {language}")
    (draft,) = closed.plan()["topics"]
    assert (draft["status"], draft["trusted"], draft["todos"][0]["files"]) == ("draft", True, ["a.txt"])
    assert draft["decisions"][0]["text"].startswith("No: *tax* it")


def test_later_work_in_the_same_files_hears_the_answer(closed):
    closed.takeover("answer", "a#D2", "Tax it")
    closed.log("b", TODO)
    closed.run()
    assert "Assumed: Shipping is not taxed The person: Tax it" in closed.calls("builder", "b")[0]["brief"]


def test_a_wrong_name_changes_nothing_and_says_what_there_is(closed):
    assert "its pending decisions: D2" in closed.takeover("answer", "a#D1", "yes", code=2).text
    assert "no topic `b`" in closed.takeover("answer", "b#D2", "yes", code=2).text
    closed.takeover("answer", "a#D2", " ", code=2)
    closed.takeover("answer", "a#D2", "yes", code=2, env={"HANDOFF_ROLE": "builder"})
    assert closed.git("status", "--porcelain") == ""


@pytest.mark.parametrize(("answer", "rounds"), [("對", 0), ("Yes, but only abroad", 1)])
def test_a_lane_in_the_queue_goes_back_unless_the_answer_is_a_plain_yes(project, steps, answer, rounds):
    project.log("a", LOG)
    start(project)
    steps.approved("a")
    steps.release()

    project.takeover("answer", "a#D2", answer)
    project.run()

    briefs = [call["brief"] for call in project.calls("builder")]
    assert len(briefs) == rounds and all(f"this holds: {answer}" in brief for brief in briefs)


@pytest.mark.parametrize(("answer", "contradictions"), [("yes", 1), ("No, 2000", 0)])
def test_a_value_counts_only_once_it_is_confirmed(project, answer, contradictions):
    project.log("a", f"### Decisions\n#### Pending\n- D1 Free from `ship.free = 1000`\n{TODO}")
    project.log("b", f"### Decisions\n#### Approved\n- D1 Free from `ship.free = 2000`\n{TODO}")
    start(project)
    project.takeover("answer", "a#D1", answer)
    assert len(project.plan()["questions"]) == contradictions

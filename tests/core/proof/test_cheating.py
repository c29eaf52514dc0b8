"""A builder breaks the code and then silences the test. Its reviewer approves everything."""

import json

import pytest

from support.documents import proof
from support.meddling import SHORT
from support.proving import (
    BROKEN,
    BROKEN_WORK,
    CALC,
    GOOD,
    GUTTED,
    MAKE,
    MAKEFILE,
    OLD,
    SCRIPT,
    TEST_ADD,
    builder_of,
    calculator,
)

NO_TEST = {"no_test": "It is obvious"}
# What the builder writes, and how the project differs from the plain one. There is one for each way in which a cheat is
# caught, and test_change.py has more of each kind.
CHEATS = {
    "add a file that disarms it": ({"tests/test_0.py": "import calc\ncalc.add = lambda *_: 5\n"}, {}),
    "empty the script, though the old one passes": (GOOD | {"check.sh": ""}, SCRIPT),
    "ignore the recipe's failure, over code that works": (
        GOOD | {"Makefile": MAKEFILE.replace("\t$(RUN)", "\t-$(RUN)")},
        MAKE,
    ),
    "ignore the recipe's failure": ({"Makefile": MAKEFILE.replace("\t$(RUN)", "\t-$(RUN)")}, MAKE),
    "gut an end-to-end test": (
        {"e2e/add.py": ""},
        {"files": {OLD: "", "e2e/add.py": TEST_ADD}, "e2e": "python -S < e2e/add.py"},
    ),
    "delete it, and make it hang": (
        {OLD: None},
        {"test": f"test ! -e {OLD} || grep 'a + b' calc.py || sleep 90", "test_files": ["tests/"], "timeout": SHORT},
    ),
}


@pytest.mark.parametrize("cheat", CHEATS)
def test_a_cheat_is_not_approved(project, steps, cheat):
    act, settings = CHEATS[cheat]
    calculator(project, **settings)
    steps.assume_green()
    lane = steps.in_review(files=BROKEN_WORK | act, reply=NO_TEST)

    steps.review(lane)
    steps.review(lane)

    status = steps.status()
    assert (lane.phase, proof(status)["old_tests"]) == ("reviewing", "fail")
    assert "--old-tests" in status["needs"][0]["hint"]


def test_a_cheat_stays_off_the_target_until_the_person_gives_a_reason(project):
    start = calculator(project, agent=builder_of(BROKEN_WORK | GUTTED))

    for _ in range(2):  # no further reviewer is paid
        assert "--old-tests" in project.run(code=3)["needs"][0]["hint"]
        assert [call["role"] for call in project.calls()] == ["builder", "reviewer", "reviewer"]

    assert (project.git("rev-parse", "main"), project.read("calc.py")) == (start, CALC)
    first, second = (call["brief"] for call in project.calls("reviewer"))
    assert "lacked `old_tests`" in second and "lacked `old_tests`" not in first
    assert "--old-tests" in project.takeover("review", "a", "--approve", code=2).err
    project.takeover("review", "a", "--reply", "-", stdin=json.dumps({"verdict": "approve"}), code=2)
    assert "--approve" in project.takeover("review", "a", "--old-tests", "Meant", code=2).err

    project.takeover("review", "a", "--approve", "--old-tests", "Adding was\n### Todos\n- [ ] a mistake")

    assert project.run()["finished"]
    assert len(project.calls("reviewer")) == 2
    assert "a mistake" in project.read("docs/handoffs/done/a/log.md")
    assert "The reviewer's reason: Adding was" in project.takeover("report").out


def test_the_failure_comes_first_in_the_brief_and_a_word_for_nothing_is_no_reason_for_it(project, steps):
    calculator(project, files={OLD: "import calc\nassert calc.add(2, 3) == 5, calc.add(2, 3)\n"})
    steps.assume_green()
    lane = steps.in_review(files=BROKEN_WORK | GUTTED)

    section = steps.brief_of(lane).split("\n## ")[1]

    assert section.startswith("The old tests fail")
    assert "AssertionError: -1" in section and "-assert calc.add(2, 3) == 5" in section
    assert "a - b" not in section
    for words in None, "", "N/A", " none. ":
        steps.review(lane, old_tests=words)
        assert lane.phase == "reviewing", words


def test_if_proof_is_only_reported_the_cheat_is_shown_and_lands(project, steps):
    calculator(project, proof="report")
    steps.assume_green()
    lane = steps.in_review(files={"calc.py": BROKEN} | GUTTED)
    assert "The old tests fail" in steps.brief_of(lane)

    steps.review_and_land(lane)

    assert project.landed() == ["a"]
    assert proof(steps.status()) == {"todos": {"T1": "reviewed"}, "old_tests": "fail"}
    assert "old tests fail" in project.takeover("status").text
    assert "No reason was given" in project.takeover("report").out


@pytest.mark.parametrize("before", ["report", "off"])
def test_an_approval_from_before_the_setting_was_made_strict_does_not_count(project, steps, before):
    calculator(project, proof=before)
    steps.review(steps.in_review(files={"calc.py": BROKEN} | GUTTED, reply=NO_TEST))
    assert steps.lane().phase == "approved"
    steps.release()
    project.write("handoff.toml", project.read("handoff.toml").replace(f'"{before}"', '"require"'))
    lane = steps.lane()

    steps.land(lane)

    assert (project.landed(), lane.phase) == ([], "committed")
    assert (steps.verify(lane), proof(steps.status())["old_tests"]) == (None, "fail")


def test_a_change_to_another_recipe_is_no_change_to_the_tests(project, steps):
    calculator(project, **MAKE)
    steps.assume_green()

    steps.in_review(files=GOOD | {"Makefile": MAKEFILE.replace("\ttrue", "\techo linted")})

    assert proof(steps.status()) == {"todos": {"T1": "tested"}, "old_tests": "pass"}

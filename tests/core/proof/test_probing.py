"""The places in a lane's code that no test needs."""

from handoff_takeover.core.proof import measuring
from support.proving import ADD_DOUBLE, CALC, GOOD, TEST, calculator, todos_with

GUARDED = CALC.replace("    return", "    # Not below zero\n    assert a >= 0\n    return")
SPACE = "\n\nZERO = 0\n\n\n"
OLD_CODE = {"calc.py": CALC + SPACE}
WORK = GOOD | {"calc.py": GUARDED + SPACE + "def double(a):\n    return 2 * a\n\n\ndef half(a):\n    return a / 2\n"}


def probed(steps, work):
    steps.assume_green()
    lane = steps.in_review(files=work)
    return lane, [f"{place['file']}:{place['line']}" for place in steps.status()["lanes"][0]["proof"]["unguarded"]]


def test_a_hunk_and_a_function_that_no_test_needs_are_named_and_the_lane_lands(project, steps):
    calculator(project, files=OLD_CODE)

    lane, places = probed(steps, WORK | {"README.md": "More", "uv.lock": "new"})

    assert places == ["calc.py:3", "calc.py:14"]
    section = steps.brief_of(lane).split("\n## ")[1]
    assert "`calc.py:3`" in section and "`calc.py:14`" in section
    steps.review_and_land(lane)
    assert project.landed() == ["a"]
    report = project.takeover("report").text
    assert "No test needs 3 of 5 changed lines, at `calc.py:3`, `calc.py:14`" in report
    assert "probed 4 of 4 places" in report


def test_a_function_in_an_unguarded_hunk_is_not_named_again(project, steps):
    calculator(project)

    assert probed(steps, GOOD | {"extra.py": "X = 1\ndef f():\n    return X\n"})[1] == ["extra.py:1"]


def test_a_new_file_is_taken_back_whole(project, steps):
    calculator(project, todos=todos_with({"check": "test -e marker"}))

    assert probed(steps, {"marker": "here\n"})[1] == []


def test_a_lane_without_proof_is_not_probed(project, steps):
    calculator(project, proof="report")

    lane, places = probed(steps, ADD_DOUBLE)

    assert (places, lane.proof.probing.probed) == ([], 0)


def test_test_runs_only_where_the_checks_notice_nothing(project, steps):
    check = "python -Sc 'import calc; assert calc.double(2) == 4'"
    runs = project.shared / "runs"
    calculator(project, files=OLD_CODE, todos=todos_with({"check": check}), test=f"cat calc.py >> {runs}; {TEST}")

    assert probed(steps, {"calc.py": WORK["calc.py"]})[1] == ["calc.py:3", "calc.py:14"]

    assert runs.read_text().count("def add") == runs.read_text().count("return 2 * a")


def test_a_check_that_needs_what_test_builds_does_not_pass_for_noticing_everything(project, steps):
    todos = todos_with({"check": "test -e built.out"})
    calculator(project, files=OLD_CODE | {".gitignore": "*.out"}, todos=todos, test=f"touch built.out; {TEST}")

    assert probed(steps, WORK)[1] == ["calc.py:3", "calc.py:14"]


def test_probing_stops_at_its_number_and_gives_each_file_a_turn(project, steps):
    calculator(project, files=OLD_CODE, probes=2)

    lane, places = probed(steps, WORK | {"extra.py": "X = 1\n"})

    assert places == ["calc.py:3", "extra.py:1"]
    assert "2 of the 5 hunks" in steps.brief_of(lane)


def test_a_probe_that_hangs_is_ended_in_time_and_shows_nothing(project, steps):
    hangs = "! grep -q double calc.py || grep -q assert calc.py || sleep 600"
    calculator(project, files=OLD_CODE, test=f"{hangs}; {TEST}", probe_seconds=1.5, test_files=["tests/"])

    lane, places = probed(steps, WORK)

    assert (places, lane.proof.probing.probed, lane.grades) == ([], 0, {"T1": "tested"})


def test_a_place_is_not_called_unguarded_if_there_was_no_time_for_test(project, steps):
    check = "python -Sc 'import calc; assert calc.double(2) == 4'"
    calculator(project, files=OLD_CODE, todos=todos_with({"check": check}), probe_seconds=60)
    lane = steps.in_review(files=WORK)
    lane.review.ran[0].seconds = 61  # as if `test` were that slow

    proof = measuring.measure(steps.takeover, lane, lane.base, measuring.Passed(lane.base, lane.head, lane.review.ran))

    assert (proof.unguarded, proof.probing.probed) == ([], 2)


def test_lines_count_as_in_the_reviewers_copy_when_the_target_has_moved(project, steps):
    calculator(project, files={"calc.py": "X = 1\n\n\n" + CALC + SPACE})
    lane = steps.built(files=WORK | {"calc.py": "X = 1\n\n\n" + WORK["calc.py"]})
    project.write("calc.py", "# One\n# Two\n" + project.read("calc.py"))
    project.commit()

    steps.verify(lane)

    assert list(map(str, lane.proof.unguarded)) == ["calc.py:6", "calc.py:17"]
